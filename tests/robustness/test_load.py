"""Bad networks, slow hosts and greedy clients cost what they must, and no more."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.core.test_rewind import Bodies, ask, down_through, gallery
from tests.games import BAD_WIFI, Crates, Walk, add_thing, box, run_until, trace


@pytest.mark.parametrize("loss", [0, 0.1])
def test_reordered_datagrams_are_not_loss(loss):
    match = Match(Walk, clients=1, link=net.Link(0.15, 0.06, loss))
    for number in range(300):
        add_thing(match, (number, 0), (number, 50))
    match.run(6)
    for manager in (match.server, match.clients[0]):
        assert manager.stats.loss == pytest.approx(loss, abs=0.07 if loss else 0.01)


def test_a_players_own_sprite_never_waits_for_the_crates():
    class Heap(Crates):
        gravity = 500

        def crate_places(self):
            return [(150 + n % 15 * 34, 60 + n // 15 * 40) for n in range(60)]

        @net.prefab
        def ghost(self):
            net.attach(sprite := box(), net.Predicted(self.move))
            return sprite

        def move(self, sprite, controls, dt):
            sprite.center_x += 1

        def on_join(self, peer):
            self.spawn(self.ghost(), owner=peer)

    match = Match(Heap, clients=1, link=BAD_WIFI, send_budget=8000)
    match.run(1)
    places = trace(match, lambda: match.clients[0].world.net.player.center_x, 2)
    assert all(earlier < later for earlier, later in pairwise(places))


@dataclass
class Selected:
    units: list[float]


class Army(net.World):
    def setup(self):
        self.heard = []

    @net.on_server(Selected)
    def on_selected(self, message, peer):
        self.heard.append((self.tick, peer.id, len(message.units)))


def test_one_clients_large_messages_are_spread_out_and_hold_up_nobody_else():
    match = Match(Army, clients=2)
    (greedy, modest), heard = match.clients, match.server.world.heard
    for _ in range(3):
        greedy.world.net.send(Selected([0, 0.5] * 10_000))
    run_until(match, lambda: heard)
    modest.world.net.send(Selected([1]))
    assert run_until(match, lambda: (2, 1) in [each[1:] for each in heard]) < 0.1
    run_until(match, lambda: len(heard) == 4, 30)
    ticks = [tick for tick, peer, _ in heard if peer == 1]
    assert min(later - earlier for earlier, later in pairwise(ticks)) >= 30


def test_a_join_at_the_sprite_limit_is_refused_and_the_match_goes_on(monkeypatch):
    for name, module in list(sys.modules.items()):
        if name.startswith("arcade_netsync") and hasattr(module, "MAX_ENTITIES"):
            monkeypatch.setattr(module, "MAX_ENTITIES", 40)
    match = Match(Walk, clients=1)
    with pytest.raises(net.UsageError, match="40"):
        [add_thing(match) for _ in range(40)]
    late = match.join(wait=False)
    match.run(1)
    assert "no room" in str(late.error)
    match.server.world.things[0].kill()
    match.server.world.things[0].kill()
    match.server.world.things[0].kill()
    assert match.join().connected
    assert match.clients[0].connected


@pytest.mark.parametrize(("frames", "share"), [(10, 1), (4, 1), (3, 0.75), (2, 0.5)])
def test_a_slow_host_slows_down_in_proportion(frames, share):
    with net.NetworkManager.host(Walk, "127.0.0.1:0") as host:

        def run(count, dt):
            for _ in range(count):
                host.update(dt)
                time.sleep(0.002)  # For the datagrams to cross loopback.

        world, host.controls.x = host.server.world, 1
        run(100, 1 / 60)
        run(8 * frames, 1 / frames)
        tick, x = world.tick, world.players[0].center_x
        run(6 * frames, 1 / frames)
        assert (world.tick - tick) / 360 == pytest.approx(share, abs=0.05)
        assert (world.players[0].center_x - x) / 1800 == pytest.approx(share, abs=0.05)


def test_two_matches_on_two_threads_share_nothing():
    def shoot(speed):
        match, _, drawn = gallery(Bodies, velocity=(speed, 0))

        def volley(world, past):
            return [down_through(drawn.center_x)(world, past) for _ in range(400)]

        return ask(match, volley, both=False)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(2) as pool:
            answers = list(pool.map(shoot, [0, 1]))
    finally:
        sys.setswitchinterval(interval)
    assert answers == [[True] * 400] * 2


def test_too_many_large_values_end_the_match_with_a_reason(monkeypatch):
    monkeypatch.setattr("arcade_netsync._client.world.large_values._MAX_BYTES", 5000)
    match = Match(type("Game", (Walk,), {"cells": net.field(None)}), clients=1)
    match.server.world.cells = list(range(3000))
    match.run(1)
    assert "more than 5,000 bytes" in str(match.clients[0].error)


def test_messages_get_through_while_exact_state_has_used_up_the_budget():
    class Noisy(Crates):
        gravity, heard = 500, 0

        def on_tick(self, dt):
            for crate in self.crates:
                crate.body.torque = 99  # Only here, so that every prediction is wrong.

        @net.on_client(Selected)
        def on_selected(self, message):
            self.heard += 1

    match = Match(Noisy, clients=1, link=net.Link(0.1), send_budget=3000)
    world, waits = match.clients[0].world, []
    for count in range(1, 7):
        match.server.world.net.send(Selected([]))
        waits.append(run_until(match, lambda count=count: world.heard == count))
    assert max(waits) < 0.5


LARGE_LEVEL = """
import gc, arcade, arcade_netsync as net

class Tiles(net.World):
    def setup(self):
        for _ in range(2000):
            net.attach(arcade.SpriteSolidColor(10, 10))

match = net.testing.Match(Tiles, clients=1)
before = gc.get_stats()[2]["collections"]
for _ in range(150):
    match.run(1 / 60)
    # Enough short-lived objects for Python to consider a full collection.
    len([[] for _ in range(800)])
print(gc.get_stats()[2]["collections"] - before)
"""


def test_a_large_level_leaves_no_full_garbage_collection_for_the_game():
    # In a process of its own, since what is due depends on all that a process holds.
    command = [sys.executable, "-c", LARGE_LEVEL]
    assert subprocess.check_output(command, text=True).split()[-1] == "0"
