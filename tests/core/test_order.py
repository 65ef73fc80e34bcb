"""Clients run prefabs in the server's order, and hear of things after they have happened."""

from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, on_server, run_until, trace

LOSSY = net.Link(0.15, 0.02, 0.2)


@dataclass
class Said:
    number: int
    sprite: arcade.Sprite | None = None
    peer: net.Peer | None = None


class Stagehand(Walk):
    round = net.field(0)

    def setup(self):
        super().setup()
        self.built, self.heard = [], []

    @net.prefab
    def crowd(self, number, size):
        self.built.append(number)
        for _ in range(size):
            net.attach(box())
        return arcade.Sprite()

    @net.prefab
    def tank(self, far=False):
        hull, turret = box(8), box(4)
        self.things.extend([hull, box(6), turret])
        net.attach(hull, net.Interpolated(), *[net.Interest(distance=500)] * far)
        net.attach(turret, net.Extrapolated())
        return hull

    def on_tick(self, dt):
        pass

    @net.on_client(Said)
    def on_said(self, said):
        health = getattr(said.sprite, "health", None)
        self.heard.append(
            (said, self.round, health, bool(said.sprite and said.sprite.sprite_lists))
        )


@pytest.mark.parametrize("budget", [200_000, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_prefabs_run_in_the_servers_order(seed, budget):
    match = Match(Stagehand, clients=1, link=LOSSY, seed=seed, send_budget=budget)
    world, client = match.server.world, match.clients[0]
    for number in range(12):
        crowd = world.spawn(world.crowd(number, [90, 0, 3][number % 3]))
        match.run(number % 4 / 60)
    crowd.kill()
    run_until(match, lambda: len(client.world.built) >= 11, 20)
    assert client.world.built[:11] == list(range(11))
    assert match.join(link=None).world.built == list(range(11))


@pytest.mark.parametrize("link", [None, LOSSY])
def test_a_prefabs_parts_come_and_go_in_one_frame(link):
    match = Match(Stagehand, clients=1, link=link)
    world, things = match.server.world, match.clients[0].world.things
    for _ in range(5):
        tank = world.spawn(world.tank())
        frames = trace(match, lambda: tuple(each.width for each in things), 1)
        tank.kill()
        frames += trace(match, lambda: tuple(each.width for each in things), 1)
        assert set(frames) == {(), (8, 6, 4)}


@pytest.mark.parametrize("how", ["send", "emit"])
@pytest.mark.parametrize("link", [None, LOSSY])
def test_a_message_follows_the_spawns_joins_and_fields_before_it(link, how):
    match = Match(Stagehand, clients=1, link=link)
    world, client = match.server.world, match.clients[0]
    old, own = add_thing(match), on_server(match, client)
    for number in range(1, 31):
        sprite = [add_thing(match), old, own][number % 3]
        sprite.health = world.round = 100 + number
        bot = world.net.add_bot() if number % 5 == 0 else None
        getattr(world.net, how)(Said(100 + number, sprite, bot))
        match.run(number % 4 / 20 + 1 / 60)
    run_until(match, lambda: len(client.world.heard) == 30)
    for said, round_, health, listed in client.world.heard:
        assert listed
        assert min(round_, health) >= said.number
        assert (said.peer is not None) == (said.number % 5 == 0)


@pytest.mark.parametrize("dies", [False, True])
def test_no_event_is_lost_to_interest_and_none_leaks(dies):
    match = Match(Stagehand, clients=1, link=BAD_WIFI)
    world = match.server.world
    for number in range(20):
        tank = world.spawn(world.tank(far=True), position=(400 if number % 2 else 4000, 300))
        world.net.emit(Said(number), tank)
        if dies:
            tank.kill()
        match.run(4 / 60)
    match.run(1)
    assert [said.number for said, *_ in match.clients[0].world.heard] == list(range(1, 20, 2))


def test_chat_waits_at_most_a_snapshot_in_a_busy_world():
    match = Match(Stagehand, clients=1, link=LAG)
    thing, heard = add_thing(match), match.clients[0].world.heard
    match.run(1)
    for number in range(6):
        thing.health += 1
        add_thing(match)
        match.server.world.net.send(Said(number))
        assert run_until(match, lambda number=number: len(heard) > number) <= 0.075 + 0.05 + 1 / 60
        match.step()


def test_a_late_joiner_builds_a_hero_who_has_outlived_his_first_level():
    class Quest(Walk):
        def setup(self):
            super().setup()
            self.scene = arcade.Scene()
            if self.is_server:
                self.stage = self.spawn(self.level())

        @net.prefab
        def level(self):
            self.scene.add_sprite("Walls", arcade.SpriteSolidColor(900, 20, 400, 200))
            return arcade.Sprite()

        @net.prefab
        def player(self):
            sprite = self.scene.add_sprite("Heroes", box())
            sprite.engine = arcade.PhysicsEnginePlatformer(sprite, walls=self.scene["Walls"])
            net.attach(sprite, net.Predicted(lambda hero, *_: hero.engine.update()))
            return sprite

    match = Match(Quest, clients=1)
    world = match.server.world
    world.stage.kill()
    world.stage = world.spawn(world.level())
    late = match.join()
    match.run(1.5)
    assert match.differences() == []
    assert late.world.scene["Heroes"][0].engine.walls == [late.world.scene["Walls"]]
