import errno
import logging
import os
from dataclasses import dataclass

import pytest

import arcade_netsync as net
from arcade_netsync._game import rules
from arcade_netsync._wire import handshake
from arcade_netsync.testing import Match
from tests.games import LAG, Controls, Walk, add_thing, box, on_server, run_until


def test_joining_succeeds_in_200_of_200_tries_at_30_percent_loss():
    match = Match(Walk, clients=0, link=net.Link(0.15, 0.02, 0.3), max_players=200)
    for _ in range(20):
        clients = [match.join(wait=False) for _ in range(10)]
        run_until(match, lambda clients=clients: all(each.connected for each in clients), 10)
        for client in clients:
            client.close()
    assert len({client.world.net.me.id for client in match.clients}) == 200


def test_a_late_joiner_gets_all_of_2000_sprites():
    match = Match(Walk, clients=0, link=net.Link(0.15, 0.02, 0.1))
    places = {add_thing(match, (n, -n), (0, 0)).position for n in range(2000)}
    assert {thing.position for thing in match.join().world.things} == places


def test_a_full_server_says_so_and_has_room_again_after_a_leave():
    match = Match(Walk, max_players=2)
    with pytest.raises(net.NetworkError, match=r"full \(2 of 2 players\)"):
        match.join()
    match.clients[0].close()
    assert match.join().connected


def test_no_answer_is_explained():
    match = Match(Walk, clients=0)
    match.server.close()
    with pytest.raises(net.NetworkError, match="No server answered at .*UDP port"):
        match.join(connect_timeout=1)


@dataclass
class Wave:
    pass


class MorePrefabs(Walk):
    @net.prefab
    def dragon(self):
        return box()


class MoreControls(Walk):
    class controls(Controls):
        duck: bool = net.held()


class MoreState(Walk):
    weather = net.field("rain")


class MoreMessages(Walk):
    @net.on_server(Wave)
    def on_wave(self, wave, peer):
        pass


class MoreFields(Walk):
    def thing_components(self):
        return net.Interpolated(), net.ServerAuthoritative(health=1, mana=1), net.LagCompensated()


@pytest.mark.parametrize(
    ("world", "complaint"),
    [
        (MorePrefabs, r"prefabs: only this game has dragon\(\)"),
        (MoreControls, r"controls: only this game has duck \(held\)"),
        (MoreState, "world fields: only this game has weather"),
        (MoreMessages, r"messages: only this game has Wave\(\)"),
        (MoreFields, "fields of thing: only this game has mana"),
    ],
)
def test_different_rules_are_named(world, complaint):
    match = Match(Walk, clients=1, link=LAG)
    add_thing(match)
    with pytest.raises(net.NetworkError, match=complaint):
        match.join(world)
    match.run(1)
    assert len(match.clients[0].world.players) == 1


def test_a_different_tick_rate_is_named():
    with pytest.raises(net.NetworkError, match="tick rate is 60, but this game asks for 30"):
        Match(Walk, clients=0).join(tick_rate=30)


def test_a_different_engine_version_is_named(monkeypatch):
    match = Match(Walk, clients=0)
    monkeypatch.setattr(rules, "engine_versions", lambda: ["arcade 2.6"])
    with pytest.raises(net.NetworkError, match="engine version: .*only this game has arcade 2.6"):
        match.join()


def test_a_different_protocol_is_named(monkeypatch):
    encode = handshake.Join.encode
    monkeypatch.setattr(handshake.Join, "encode", lambda join: encode(join)[:1] + b"\x09 anything")
    with pytest.raises(net.NetworkError, match="speaks version 3 .* this game version 9"):
        Match(Walk)


@pytest.mark.parametrize(
    ("guess", "complaint"), [("", "needs a password"), ("é", "Wrong password")]
)
def test_a_password_keeps_strangers_out(guess, complaint):
    match = Match(Walk, clients=1, password="sésame")
    with pytest.raises(net.NetworkError, match=complaint):
        match.join(password=guess)
    assert len(match.server.world.net.peers) == 1


def test_wrong_guesses_from_one_address_are_slowed(monkeypatch):
    monkeypatch.setattr("arcade_netsync._server.admission.household", lambda address: "one home")
    match = Match(Walk, clients=0, password="right")
    guessers = [match.join(wait=False, password=f"guess {n}") for n in range(40)]
    match.run(9)
    assert sum("Wrong password" in str(each.error) for each in guessers) == 5


def test_the_game_can_check_a_token():
    match = Match(Walk, clients=0, check_token=lambda token: token.startswith("vip"))
    with pytest.raises(net.NetworkError, match="did not accept the join token"):
        match.join(token="guest")
    match.join(token="vip 7")
    assert [peer.token for peer in match.server.world.net.peers] == ["vip 7"]


def test_a_pinned_fingerprint_is_checked_before_the_password_is_sent():
    tokens = []
    match = Match(Walk, clients=0, check_token=lambda token: tokens.append(token) or True)
    with pytest.raises(net.NetworkError, match=f"has the fingerprint {match.server.fingerprint}"):
        match.join(fingerprint="ab" * 32, token="secret")
    assert tokens == []
    assert match.join(fingerprint=f" {match.server.fingerprint.upper()}\n").connected


def test_a_kicked_player_sees_the_reason_and_stays_out():
    match = Match(Walk, link=net.Link(0.15, 0.02, 0.3))
    world = match.server.world
    world.net.kick(net.owner(on_server(match, match.clients[0])), "Be nice\x1b[2J")
    match.run(4)
    assert str(match.clients[0].error) == "Kicked by the server: Be nice [2J"
    assert match.clients[0].status == "closed"
    assert len(world.net.peers) == len(match.clients[1].world.players) == 1


def test_a_name_cannot_steer_a_terminal_or_forge_a_log_line(caplog):
    match = Match(Walk, clients=1)
    with caplog.at_level(logging.INFO, "arcade_netsync"):
        match.join(name="\x1b[31mEve\n12:00 %s {0}\u202e\ud800" + "!" * 100)
    match.run(0.2)
    name = match.clients[0].world.net.peers[1].name
    assert name.isprintable()
    assert len(name) <= 32
    assert "Eve" in caplog.text
    assert all(record.getMessage().isprintable() for record in caplog.records)


def test_a_failed_write_of_the_key_does_not_block_the_next_start(tmp_path, monkeypatch):
    def full_disk(descriptor, mode):
        os.close(descriptor)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("arcade_netsync._transport.keys.open", full_disk, raising=False)
        with pytest.raises(net.NetworkError, match="No space left"):
            Match(Walk, clients=0, key_file=tmp_path / "key")
    assert Match(Walk, clients=0, key_file=tmp_path / "key").server.connected
