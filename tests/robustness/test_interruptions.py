"""Outages, changes of address and frozen processes."""

from itertools import pairwise

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.core.test_messages import Chat, Talk
from tests.games import LAG, Walk, add_thing, on_server, run_until, trace, wander

CUT = net.Link(loss=1)


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("seconds", [0, 2, 12])
def test_a_client_gets_its_player_back_and_no_message_is_lost(seconds, moved):
    match = Match(Talk, link=LAG)
    client, world = match.clients[0], match.server.world
    player, peer, thing = client.world.net.player, world.net.peers[0], add_thing(match)
    client.link, statuses = CUT, set()
    if moved:
        match.change_address(client)
    texts = [str(n) for n in range(4 * (seconds + 3))]
    for n, text in enumerate(texts):
        if n == 4 * seconds:
            client.link = LAG
        client.world.net.send(Chat(text))
        world.net.send(Chat(text))
        thing.center_x += 8
        statuses.update(trace(match, lambda: (client.status, peer.connected), 0.25))
    wander(match, 1)
    match.run(1)
    assert (("reconnecting", False) in statuses) == bool(moved or seconds)
    assert client.connected
    assert client.world.net.player is player
    assert player.position == on_server(match, client).position != (400, 300)
    assert client.world.things[0].position == thing.position
    assert client.world.heard == [text for _, text in world.heard] == texts


def test_past_the_grace_period_both_sides_give_up_with_a_reason():
    match = Match(Walk, link=LAG, reconnect_grace=3)
    lost, late = match.clients
    lost.link = late.link = CUT
    match.run(3.3)
    late.link = LAG
    match.run(3)
    assert "Lost the connection" in str(lost.error)
    assert "timed out" in str(late.error) or "no longer holds" in str(late.error)
    assert not match.server.world.players


@pytest.mark.parametrize("seconds", [2, 10])
@pytest.mark.parametrize("frozen", ["client", "server"])
def test_a_frozen_side_recovers_without_fast_forwarding(frozen, seconds):
    class Counting(Walk):
        steps = 0

        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            self.steps += not self.net.replaying

    match = Match(Counting, clients=1, link=LAG)
    client, thing = match.clients[0], add_thing(match, velocity=(60, 0))
    client.controls.x = 1
    match.run(1)
    match.freeze(client if frozen == "client" else match.server, seconds)
    steps = trace(match, lambda: (client.world.steps, match.server.world.steps), seconds + 3)
    assert max(after[n] - before[n] for before, after in pairwise(steps) for n in (0, 1)) <= 16
    assert client.connected
    assert thing.center_x - client.world.things[0].center_x == pytest.approx(60 * 0.175, abs=4)
    settled = client.stats.corrections
    wander(match, 3)
    assert client.stats.corrections == settled
    assert client.stats.rtt == pytest.approx(0.15, abs=1 / 60)


@pytest.mark.parametrize(("link", "rate"), [(None, 20), (None, 60), (LAG, 20)])
@pytest.mark.parametrize("seconds", [1 / 60, 2 / 60, 0.1, 0.3, 0.45])
def test_a_client_whose_game_has_not_counted_a_stall_can_still_steer(seconds, link, rate):
    match = Match(Walk, clients=1, link=link, snapshot_rate=rate)
    wander(match, 1)
    client = match.clients.pop()  # As when a game caps its `delta_time`.
    match.run(seconds)
    match.clients.append(client)
    match.run(3)
    start, corrections = on_server(match, client).center_x, client.stats.corrections
    client.controls.x, client.controls.y = 1, 0
    match.run(0.5)
    assert on_server(match, client).center_x - start > 50
    assert client.stats.corrections == corrections


def test_a_server_that_closes_tells_its_clients():
    match = Match(Walk, link=LAG)
    match.server.close()
    run_until(match, lambda: all(client.error for client in match.clients), 0.2)
    assert str(match.clients[0].error) == "The server has shut down."


def test_a_megabyte_message_does_not_stall_snapshots():
    match = Match(Talk, clients=1, link=net.Link(0.15, 0.02, 0.05))
    client, text = match.clients[0], "0123456789" * 100_000
    add_thing(match, velocity=(300, 0))
    match.run(3)
    client.world.net.send(Chat(text))
    match.server.world.net.send(Chat(text))
    drawn = trace(match, lambda: client.world.things[0].center_x, 10)
    assert all(4.5 <= after - before <= 5.5 for before, after in pairwise(drawn))
    assert (client.world.heard, match.server.world.heard) == ([text], [(1, text)])


def test_an_exception_in_the_games_code_keeps_its_traceback():
    class Faulty(Walk):
        def move(self, sprite, controls, dt):
            sprite.center_x /= 1 - controls.x

    match = Match(Faulty, clients=1)
    match.clients[0].controls.x = 1
    with pytest.raises(ZeroDivisionError) as caught:
        match.run(1)
    assert caught.traceback[-1].name == "move"
