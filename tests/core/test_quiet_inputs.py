"""A client passes over inputs that change nothing, and the game cannot tell."""

import random

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from docs.hello import Arena
from tests.games import BAD_WIFI, LAG, Walk, add_thing, on_server, wander


@pytest.mark.parametrize("world", [Arena, Walk])
@pytest.mark.parametrize("held", [0, 1])
def test_unchanged_controls_upload_under_2_kb_a_second(world, held):
    match = Match(world, clients=1, link=BAD_WIFI)
    client = match.clients[0]
    client.controls.x = held
    match.run(1)
    before, start = client.stats.bytes_sent, on_server(match, client).center_x
    match.run(10)
    assert client.stats.bytes_sent - before < 20_000
    assert on_server(match, client).center_x - start == pytest.approx(held * 3000)
    assert client.stats.corrections == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_change_after_a_quiet_spell_is_in_time_despite_loss(seed):
    match = Match(Walk, clients=1, link=BAD_WIFI, seed=seed)
    wander(match, 30)
    assert match.clients[0].stats.corrections <= 1


class Turret(Walk):
    """The test tracks a target with the pointer, or lets it cross the line of fire."""

    def setup(self):
        super().setup()
        self.hits = {}

    def move(self, sprite, controls, dt):
        if self.is_firing(controls) and not self.net.replaying:
            with self.rewind(net.owner(sprite)) as past:
                self.hits[self.tick] = past.raycast((0, 1200), (0, 800)) is not None


class HeldFire(Turret):
    def is_firing(self, controls):
        return controls.run


class AxisFire(Turret):
    def is_firing(self, controls):
        return controls.x > 0


class ServerFire(Turret):
    """Only the server rewinds, so the client cannot know that its views are needed."""

    def is_firing(self, controls):
        return self.is_server


@pytest.mark.parametrize("world", [HeldFire, AxisFire, ServerFire])
@pytest.mark.parametrize("link", [LAG, BAD_WIFI])
def test_steady_fire_hits_in_the_ticks_in_which_the_target_is_seen_in_the_line(world, link):
    match, dice = Match(world, clients=1, link=link), random.Random(1)
    client, thing = match.clients[0], add_thing(match, (-100, 1000), (400, 0))
    client.controls.run, client.controls.x = world is HeldFire, int(world is AxisFire)
    match.run(1)
    offsets = {}
    for _ in range(900):
        if abs(thing.center_x) > 60:
            thing.change_x = dice.uniform(200, 500) * (-1 if thing.center_x > 0 else 1)
        drawn, tick = client.world.things[0].center_x, client.world.tick
        match.step()
        if client.world.tick == tick + 1:
            offsets[tick + 1] = abs(drawn)
    hits = match.server.world.hits
    plain = {n: offset < 8 for n, offset in offsets.items() if n in hits and abs(offset - 8) > 1}
    assert sum(plain.values()) > 50
    assert sum(hits[tick] != inside for tick, inside in plain.items()) <= len(plain) / 200
