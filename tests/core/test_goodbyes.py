"""What was set or sent before a kick, a leave or a shutdown arrives first, in a bounded wait."""

import time
from dataclasses import dataclass

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Walk, add_thing, run_until

LOSSY = net.Link(0.1, 0.03, 0.25)


@dataclass
class Over:
    scores: list[int]


class Duel(Walk):
    winner = net.field("")
    board = net.field(list(range(500)))
    bans = False

    def setup(self):
        super().setup()
        self.heard = []

    def on_join(self, peer):
        super().on_join(peer)
        if self.bans:
            self.finish(peer)
            self.net.kick(peer)

    def on_leave(self, peer):
        self.winner = "nobody"
        self.heard.append("left")

    def finish(self, peer):
        self.winner, self.board[0], self.net.player_of(peer).health = "red", -1, 0
        self.spawn(self.thing()).health = 1
        self.fanfare()
        self.net.send(Over([1] * 3000))

    @net.effect
    def fanfare(self):
        self.heard.append("fanfare")

    @net.on_client(Over)
    def on_over(self, message):
        own, things = self.net.player, [each.health for each in self.things]
        self.heard.append((self.winner, self.board[0], own and own.health, things))

    @net.on_server(Over)
    def on_score(self, message, peer):
        self.heard.append(len(message.scores))


RESULT = ["fanfare", ("red", -1, 0, [1])]


@pytest.mark.parametrize("ending", ["kick", "close", "kick and close"])
@pytest.mark.parametrize(("link", "seed"), [(None, 0), (LOSSY, 1), (LOSSY, 2)])
def test_the_servers_last_words_find_its_last_changes(ending, link, seed):
    match = Match(Duel, clients=1, link=link, seed=seed)
    world, client = match.server.world, match.clients[0]
    doomed = add_thing(match)
    match.run(0.5 + seed / 60)
    doomed.kill()
    world.finish(world.net.peers[0])
    if "kick" in ending:
        world.net.kick(world.net.peers[0])
    if "close" in ending:
        match.server.close()
    run_until(match, lambda: client.error, 4)
    assert client.error.kind == ("kicked" if "kick" in ending else "host_gone")
    [(winner, first, health, things)] = [each for each in client.world.heard if each != "fanfare"]
    assert (winner, first, health, things[-1], len(client.world.heard)) == ("red", -1, 0, 1, 2)
    assert len(client.world.things) == 1


def test_a_kick_disturbs_nobody_else():
    match = Match(Duel, link=LAG)
    world, stayer = match.server.world, match.clients[0]
    stayer.controls.x = 1
    match.run(1 + 1 / 60)
    world.finish(world.net.peers[1])
    world.net.kick(world.net.peers[1])
    match.step()
    assert len(world.net.peers) == 1
    world.board[1], stayer.controls.x = -2, 0
    match.run(1)
    assert (match.differences(), stayer.stats.corrections) == ([], 0)


def test_a_player_who_is_kicked_at_the_door_gets_the_message_but_not_the_match():
    match = Match(type("Game", (Duel,), {"bans": True}), clients=0, link=LOSSY, seed=1)
    client = match.join(wait=False)
    run_until(match, lambda: client.error)
    assert (client.error.kind, client.world.heard) == ("kicked", [("", 0, None, [])])


@pytest.mark.parametrize("who", ["client", "local player"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_players_last_messages_come_before_its_leaving(who, seed):
    match = Match(Duel, clients=1, link=LOSSY, seed=seed)
    client, heard = match.clients[0], match.server.world.heard
    second = client.add_player()
    run_until(match, lambda: second.peer)
    for size in (5000, 1):
        (client.world.net if who == "client" else second).send(Over([1] * size))
    client.close() if who == "client" else second.leave()
    run_until(match, lambda: "left" in heard, 20)
    assert heard[:3] == [5000, 1, "left"]


def test_messages_that_wait_their_turn_on_the_server_outlast_the_goodbye():
    match = Match(Duel, clients=1, send_budget=5_000_000)
    for _ in range(4):
        match.clients[0].world.net.send(Over([1] * 190_000))
    match.clients[0].close()
    run_until(match, lambda: "left" in match.server.world.heard, 4)
    assert match.server.world.heard == [190_000] * 4 + ["left"]


@pytest.mark.parametrize("side", ["server", "client"])
def test_nobody_waits_long_for_a_peer_that_is_gone(side):
    match = Match(Duel, clients=1, link=LAG)
    match.clients[0].link, start = net.Link(loss=1), match.time
    manager = match.server if side == "server" else match.clients[0]
    manager.world.net.send(Over([]))
    manager.close()
    assert 0.5 < match.time - start < 1.2


def test_on_real_sockets_in_one_thread():
    with net.NetworkManager.host(Duel, "127.0.0.1:0") as host:
        guest, deadline = net.NetworkManager.join(Duel, host.address), time.monotonic() + 20
        while not (host.connected and guest.connected) and time.monotonic() < deadline:
            host.update(1 / 60), guest.update(1 / 60)
        world = host.server.world
        world.finish(next(each for each in world.net.peers if each.id == guest.world.net.me.id))
        host.world.net.send(Over([1]))
    while not guest.error and time.monotonic() < deadline:
        guest.update(1 / 60)
    assert (world.heard[0], guest.world.heard, guest.error.kind) == (1, RESULT, "host_gone")


def test_a_recording_ends_with_the_last_changes(tmp_path):
    with Match(Duel, clients=0, record=tmp_path / "match") as match:
        match.run(0.5)
        match.server.world.finish(match.server.world.net.add_bot())
    with net.NetworkManager.play(Duel, tmp_path / "match") as playback:
        playback.update(1)
    assert ("red", -1, None, [1]) in playback.world.heard
