"""A guest takes over when the host goes."""

import dataclasses
import random
import time

import pytest
import zstandard

import arcade_netsync as net
from arcade_netsync._saving.image import Image
from arcade_netsync._transport.dtls import Channel
from arcade_netsync._wire.connection import SUCCESSION
from arcade_netsync._wire.succession import Bequest, ImagePiece, Standing, Will, encode_note
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, add_thing, run_until, wander
from tests.lasting.games import Count, Counting, Diary, all_play, servers_of, settled

CUT = net.Link(loss=1)


def everyone(match):
    return [match._dedicated, *match.clients]


def until_all_play(match, seconds=10):
    return run_until(match, lambda: all_play(everyone(match)), seconds, 0.05)


def host_of(match):
    return next(each for each in match.clients if each.server is match.server)


def hosted(world=Diary, guests=2, link=LAG, **settings):
    """A match whose host plays too."""
    match = Match(world, guests + 1, link, migrate=True, **settings)
    match.server.close()
    until_all_play(match)
    match.run(1, 0.1)
    return match


@pytest.mark.parametrize(
    ("guests", "crashes", "limit"), [(2, False, 1.5), (1, True, 6), (2, True, 6)]
)
def test_play_resumes_in_time_with_under_a_second_lost(guests, crashes, limit):
    match = Match(Counting, guests, LAG, migrate=True)
    match.server.world.best = add_thing(match, velocity=(30, 0))
    wander(match, 1.2)
    worlds = [each.world for each in match.clients]
    before = [(w.net.me, w.net.player, w.net.peers, w.best) for w in worlds]
    old, start = match.server, match.time
    match.crash() if crashes else old.close()
    run_until(match, lambda: match.server is not old)
    image = Image.parse(host_of(match)._heir._image)
    assert 0 <= old.world.tick - image.header.tick <= (60 if crashes else 0)
    until_all_play(match)
    assert match.time - start < limit
    match.server.world.best.velocity = 0, 0
    assert settled(match) == []
    assert [each.world for each in match.clients] == worlds
    assert [(w.net.me, w.net.player, w.net.peers, w.best) for w in worlds] == before
    assert match.server.world.diary == old.world.diary[:guests]
    for heard in (world.heard for world in worlds):
        assert heard == list(range(heard[0], heard[-1] + 1))


def test_it_happens_again_and_again_until_one_player_is_left():
    match = hosted(Counting, guests=3, link=BAD_WIFI)
    added = {each: each.add_player() for each in match.clients}
    for turn in range(3):
        wander(match, 1, dt=0.05)
        host = host_of(match)
        match.crash() if turn % 2 else host.close()
        match.clients.remove(host)
        until_all_play(match)
        assert settled(match) == []
        assert [each.server is not None for each in match.clients].count(True) == 1
        assert not any(each.world.is_server for each in match.clients)
    [last] = match.clients
    assert added[last].peer.id in [
        peer.id for peer in match.server.world.net.peers if peer.connected
    ]
    assert last.world.heard == sorted(set(last.world.heard))


def test_a_host_that_quits_leaves_at_once_and_what_it_carried_stays():
    match = hosted()
    host, world = host_of(match), match.server.world
    name, flag = host.world.net.me.name, add_thing(match)
    world.net.set_parent(flag, world.heroes[name], (10, 0))
    host.close()
    until_all_play(match)
    newcomer, world = match.join(), match.server.world
    assert f"{name} leaves with 1" in world.diary
    world.net.set_parent(world.things[0], world.players[0], (0, 5))
    assert settled(match) == [] and newcomer.world.things[0].position == (400, 305)


def test_a_host_that_crashes_can_come_back_to_its_seat_in_a_full_match(tmp_path):
    match = Match(Diary, 0, LAG, migrate=True, max_players=2)
    for name in ("Ada", "Bob"):
        match.join(name=name, identity_file=tmp_path / name)
    match.server.close()
    until_all_play(match)
    match.run(1)
    name = host_of(match).world.net.me.name
    match.crash()
    until_all_play(match)
    assert match.join(identity_file=tmp_path / name).world.net.me.name == name
    assert match.server.world.diary[-1] == f"{name} returns to 1"


def test_the_heir_has_what_was_hidden_from_it():
    class Hidden(Diary):
        def thing_components(self):
            return (net.Interest(distance=50),)

    match = Match(Hidden, 2, LAG, migrate=True)
    add_thing(match, (5000, 0))
    for number, hero in enumerate(match.server.world.players):
        hero.gold = 7 + number
    match.run(1)
    match.crash()
    until_all_play(match)
    newcomer = match.join()
    net.teleport(match.server.world.players[-1], (5000, 0))
    assert settled(match) == [] and len(newcomer.world.things) == 1
    assert [each.world.net.player.gold for each in match.clients] == [7, 8, 0]


@pytest.mark.parametrize(("guests", "link"), [(1, CUT), (1, net.Link(outage=5, every=6)), (2, CUT)])
def test_an_heirs_own_outage_makes_no_second_match(guests, link):
    match = Match(Diary, guests, migrate=True)
    first, match.clients[0].link = match.server, link
    for _ in range(70):
        match.step(0.1)
        assert servers_of(everyone(match)) == [first]
    match.clients[0].link = None
    until_all_play(match)
    assert match.server is first


def test_an_heir_that_cannot_tell_its_own_outage_waits_for_a_witness(monkeypatch):
    monkeypatch.setattr("arcade_netsync._migration.surroundings.Uplink.is_cut", lambda *_: False)
    match = Match(Diary, 2, migrate=True)
    first, match.clients[0].link = match.server, CUT
    match.run(5, 0.1)
    match.clients[0].link = None
    assert servers_of(everyone(match)) == [first]
    match.run(1.5)
    match.crash()  # Its door has been open and shut, and it can still take over.
    assert until_all_play(match) < 4 and match.server is match.clients[0].server


def test_a_lone_heir_that_has_guessed_wrong_gives_way(monkeypatch):
    match = Match(Diary, 1, migrate=True)
    monkeypatch.setattr("arcade_netsync._migration.surroundings.Uplink.is_cut", lambda *_: False)
    first, match.server.link = match.server, CUT
    match.run(6, 0.1)
    assert len(servers_of(everyone(match))) == 2
    first.link = None
    until_all_play(match)
    assert match.server is first and settled(match) == []


@pytest.mark.parametrize(
    ("guests", "trouble"), [(2, "frozen"), (1, "cut off"), (1, "frozen for long")]
)
def test_a_host_that_was_replaced_comes_back_as_a_guest(guests, trouble):
    match = hosted(guests=guests, password="open", reconnect_grace=8)
    host, world = host_of(match), host_of(match).world
    server, me, seconds = host.server, world.net.me, 13 if "long" in trouble else 6
    if trouble == "cut off":
        server.link = CUT
    else:
        match.freeze(host, seconds)
    match.run(seconds + 0.1, 0.1)
    server.link = None
    until_all_play(match)
    assert host.server is None and server.status == "closed" and host.error is None
    assert settled(match) == [] and host.world is world and world.net.player is not None
    assert (world.net.me is me) == (seconds < 8)


@pytest.mark.parametrize("seconds", [3.3])
def test_a_freeze_of_about_the_heirs_patience_leaves_one_match(seconds):
    match = hosted(guests=3, link=BAD_WIFI)
    match.freeze(host_of(match), seconds)
    match.run(seconds + 1, 0.05)
    until_all_play(match)
    assert settled(match, 1.5) == [] and all(each.connected for each in match.clients)


@pytest.mark.parametrize("link", [None, LAG])
@pytest.mark.parametrize("seconds", [0.5, 0.8, 1.1])
def test_a_host_whose_window_has_stalled_can_still_steer(seconds, link):
    match = hosted(guests=1, link=link)
    host = host_of(match)
    wander(match, 1)
    host.controls.x = 0.123  # An input is on its way as the stall begins.
    match.step()
    match.freeze(host, seconds)
    match.run(seconds + 1.5)
    sprite = match.server.world.net.player_of(match.server.world.net.peers[0])
    assert net.owner(sprite).id == host.world.net.me.id
    start, corrections = sprite.center_x, host.stats.corrections
    host.controls.x, host.controls.y = 1, 0
    match.run(0.5)
    assert sprite.center_x - start > 50 and host.stats.corrections == corrections


def test_a_frozen_server_with_no_player_ends_with_a_reason():
    match = Match(Diary, 2, migrate=True)
    first = match.server
    match.freeze(first, 5)
    match.run(9, 0.1)
    assert "taken this match over" in str(first.error) and all_play(everyone(match))


def test_the_next_heir_takes_over_if_the_first_has_gone_too():
    match = Match(Diary, 3, LAG, migrate=True)
    match.crash(match.clients[0])
    match.crash()
    until_all_play(match)
    assert match.server is match.clients[1].server and settled(match) == []
    assert [each.world.net.me.id for each in match.clients[1:]] == [2, 3]


def test_with_no_heir_left_the_match_ends_with_a_reason():
    match = Match(Diary, 1, migrate=True)
    guest = match.join(migrate=False)
    match.crash(match.clients[0])
    match.crash()
    match.run(17, 0.1)
    assert "No other player who could take over" in str(guest.error)


def test_a_host_with_no_willing_guest_ends_the_match():
    match = Match(Diary, 0, migrate=True)
    guest = match.join(migrate=False)
    match.server.close()
    match.run(0.2)
    assert guest.error.kind == "host_gone"


def test_a_guest_cannot_unseat_a_host_that_is_well(monkeypatch):
    """The heir takes over though the others hear the host, and claims to have them all."""
    match = Match(Diary, 3, migrate=True)
    first, liar, encode = match.server, match.clients[0]._heir, Standing.encode
    monkeypatch.setattr(liar, "_is_our_turn", lambda *_: True)
    monkeypatch.setattr(liar, "_may_take_over", lambda *_: True)
    monkeypatch.setattr(
        Standing,
        "encode",
        lambda s: encode(Standing(99, True, 0, 1 << 62, 1, s.proof) if s.generation else s),
    )
    match.run(4, 0.1)
    assert first.connected
    assert all(each.fingerprint == first.fingerprint for each in match.clients[1:])


def test_the_heir_gets_no_token_and_not_the_key_but_keeps_the_door_shut(tmp_path, monkeypatch):
    seen, decrypt = [], Channel.decrypt
    settings = {"key_file": tmp_path / "key", "password": "open", "migrate": True}
    match = Match(Diary, 0, check_token=lambda token: token.startswith("secret"), **settings)
    heir = match.join(token="secret of Ada", check_token=None)
    monkeypatch.setattr(Channel, "decrypt", lambda *a: seen.append(decrypt(*a)) or seen[-1])
    match.join(token="secret of Bob", check_token=None)
    old, seen[:] = match.server, []
    match.crash()
    until_all_play(match)
    assert seen and not any(b"secret of" in each for each in filter(None, seen))
    assert b"secret of" not in heir._heir._image
    assert {peer.token for peer in heir.server.world.net.peers} == {""}
    assert heir.fingerprint != old.fingerprint
    with pytest.raises(net.NetworkError, match="Wrong password"):
        match.join(password="shut")
    with pytest.raises(net.NetworkError, match="token"):
        match.join(token="secret of Cy")


def test_messages_to_the_host_are_handled_at_most_once_and_wait_for_the_heir():
    match = Match(Counting, 2, LAG, migrate=True)
    sender = match.clients[1].world
    for number in range(100):
        sender.net.send(Count(number))
        match.crash() if number == 30 else match.run(0.05)
    match.run(1)
    heard = match.server.world.heard
    assert heard == sorted(set(heard)) and heard[-60:] == list(range(40, 100))
    assert 0 < len(set(range(100)) - set(heard)) <= 20


def test_an_heir_saves_to_its_own_file_but_never_over_another_match(tmp_path):
    Match(Diary, 0, seed=5, save=tmp_path / "other").close()
    other = (tmp_path / "other").read_bytes()
    match = Match(Diary, 0, migrate=True, save=tmp_path / "host")
    first, second = (match.join(save=tmp_path / name) for name in ("other", "own"))
    add_thing(match)
    match.server.close()
    until_all_play(match)
    assert "holds another match" in first.problems[0]
    match.run(1)
    first.close()
    until_all_play(match)
    second.close()
    assert (tmp_path / "other").read_bytes() == other
    assert len(Match(Diary, 0, save=tmp_path / "own").server.world.things) == 1


def test_an_image_that_does_not_load_leaves_it_to_the_next_heir(caplog):
    match = Match(Diary, 3, migrate=True)
    match.crash()
    match.run(1)
    match.clients[0]._heir._image = b"scribbles"
    until_all_play(match)
    assert match.server is match.clients[1].server and "cannot take over" in caplog.text


@pytest.mark.parametrize(
    "note",
    [
        encode_note(ImagePiece(b"scribbles", True)),
        encode_note(ImagePiece(zstandard.compress(b"x")[:4] + b"\xe0" + b"\x7f" * 20, True)),
        encode_note(Bequest(b"", 0, [["tick_rate", 1e9]], False, False, False)),
        encode_note(Will([[1, "example.org", 80]], 1, 0, "", False)),
        random.Random(0).randbytes(40),
    ],
    ids=["damaged", "huge", "settings", "name", "noise"],
)
def test_a_bad_note_only_makes_its_guest_decline(note):
    match = Match(Diary, 2, migrate=True)
    for session in match.server._server.guests[:1]:
        session.post(SUCCESSION, note)
    match.clients[0]._client.connection.outboxes[SUCCESSION].push(note)
    assert settled(match) == []
    match.server.close()
    until_all_play(match)
    assert match.server is match.clients[1].server


def test_on_real_sockets_a_host_quits_and_a_newcomer_joins_the_heir():
    def run_until_all_play(least):
        start = last = time.perf_counter()
        while last - start < least or not all_play(managers):
            assert last - start < 20
            time.sleep(0.01)
            now = time.perf_counter()
            for each in managers:
                each.update(now - last)
            last = now

    with net.NetworkManager.host(Diary, "127.0.0.1:0", migrate=True) as host:
        managers = [host, *(net.NetworkManager.join(Diary, host.address) for _ in range(2))]
        run_until_all_play(0)
        run_until_all_play(0.5)
    try:
        run_until_all_play(0)
        [heir] = [each for each in managers[1:] if each.server]
        assert heir.address.startswith("127.0.0.1:")
        managers.append(net.NetworkManager.join(Diary, heir.address))
        run_until_all_play(0)
        assert sum("joins" in line for line in heir.server.world.diary) == 4
    finally:
        for each in managers:
            each.close()


def test_a_guest_that_reads_the_will_and_the_goodbye_in_one_frame_follows():
    match = Match(Diary, 1, migrate=True)
    late = match.join(wait=False)
    run_until(match, lambda: late.world.net.me)
    match.freeze(late, 1.5)
    match.server.close()
    until_all_play(match)
    assert late.connected and settled(match) == []


def test_of_two_heirs_that_each_think_themselves_alone_one_gives_way():
    match = Match(Diary, 2, migrate=True)
    match.crash()
    for client in match.clients:
        will = client._heir._will
        own = [each for each in will.heirs if each.peer_id == client.world.net.me.id]
        client._heir._will = dataclasses.replace(will, heirs=own, guests=1)
    run_until(match, lambda: len(servers_of(match.clients)) == 2)
    until_all_play(match)
    assert settled(match) == [] and all(each.connected for each in match.clients)
