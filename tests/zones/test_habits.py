"""The ways in which a game may load a real Tiled map as a zone."""

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, box, run_until

from . import games
from .games import ENTRY, Houses, go_to, named, on_server, where
from .test_doors import walk_to_the_wall

MAPS = {"town": "level_1.json", "cave": "level_2.json"}


def load(name):
    hashed = {"Platforms": {"use_spatial_hash": True}}
    return arcade.load_tilemap(f":resources:tiled_maps/{MAPS[name]}", 0.5, hashed)


class InTheWorldsScene(Houses):
    count = 0

    def prepare(self):
        self.scene = arcade.Scene()
        self.scene.add_sprite_list("Platforms", use_spatial_hash=True)

    def furnish(self, level, name):
        self.scene["Platforms"].extend(load(name).sprite_lists["Platforms"])
        net.attach(level, net.Zone())

    def equip(self, hero):
        hero.engine = arcade.PhysicsEnginePlatformer(hero, walls=self.ground())
        return {}

    def ground(self):
        return self.scene["Platforms"]

    def walk(self, hero, controls):
        hero.change_x = controls.x * 5
        if controls.x and hero.engine.can_jump():
            hero.engine.jump(10)
        hero.engine.update()


class InItsOwnMap(InTheWorldsScene):
    """Its walls are several lists, and it attaches first."""

    def furnish(self, level, name):
        net.attach(level, net.Zone())
        level.map = load(name)
        self.walls = [level.map.sprite_lists["Platforms"], arcade.SpriteList()]

    def ground(self):
        return self.walls


class InADictOfScenes(InTheWorldsScene):
    def prepare(self):
        self.scenes = {}

    def furnish(self, level, name):
        self.scenes[name] = arcade.Scene.from_tilemap(load(name))
        level.walls = self.scenes[name]["Platforms"]
        net.attach(level, net.Zone())

    def ground(self):
        return self.walls


@pytest.mark.parametrize("kind", [InTheWorldsScene, InItsOwnMap, InADictOfScenes])
def test_a_tiled_platformer_is_predicted_on_each_map(kind, caplog):
    match = Match(kind, clients=1, link=LAG, check_determinism=True)
    [client] = match.clients
    for name in ("cave", "town"):
        client.controls.fire = True
        run_until(match, lambda name=name: where(client) == name)
        client.controls.x = 1
        match.run(0.5)
        client.controls.x = 0
        match.run(1)
        assert on_server(match, client).engine.can_jump()
        assert match.differences() == []
    assert client.stats.corrections == 0
    assert caplog.text == ""


class Lobby(games.Spaces):
    """The World has a space too. A level fills its own before it attaches its Zone."""

    def prepare(self):
        super().prepare()
        self.space = pymunk.Space()

    def furnish(self, level, name):
        space, crate = pymunk.Space(), named(box(), "crate")
        space.damping, body = 0.05, pymunk.Body(1, 50)
        body.position = 0, 400
        space.add(body, pymunk.Circle(body, 8))
        self.add_wall(space, name)
        net.attach(crate, net.Predicted(everyone=True), body=body)
        net.attach(level, net.Zone(space))

    def on_join(self, peer):
        self.spawn(self.hero(), owner=peer, position=ENTRY)


def test_a_body_passes_between_the_worlds_space_and_a_zones():
    match = Match(Lobby, clients=1, link=LAG)
    server, [client] = match.server.world, match.clients
    go_to(match, client, "cave")
    walk_to_the_wall(match, client, "cave")
    assert len(server.space.bodies) == len(client.world.space.bodies) == 0
    server.net.set_zone(server.heroes[0], None, ENTRY)
    match.run(1)
    assert len(server.space.bodies) == len(client.world.space.bodies) == 1
    assert match.differences() == []


def test_what_the_rules_change_in_an_empty_zone_shows_on_entering_it():
    class Dressed(games.Spaces):
        def furnish(self, level, name):
            super().furnish(level, name)
            level.roof = arcade.SpriteList()
            level.roof.append(box())

    match = Match(Dressed, clients=1, link=LAG)
    server, [client] = match.server.world, match.clients
    cave = server.zones["cave"]
    crate = server.spawn(server.crate(), position=(0, 500), zone=cave)
    match.run(0.2)
    cave.roof.alpha, next(iter(crate.body.shapes)).sensor = 99, True
    match.run(0.2)
    for name in ("cave", "town", "cave"):
        go_to(match, client, name)
    assert net.zone(client.world.net.player).roof.alpha == 99
    assert [shape.sensor for shape in client.world.crates[0].body.shapes] == [True]
