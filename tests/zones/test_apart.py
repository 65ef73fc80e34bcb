"""Nothing is hit, heard or sent across zones."""

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, box, run_until

from . import games
from .games import WALL_X, Houses, go_to, named, on_server, send_to, shown, where, whole


@pytest.mark.parametrize("kind", [Houses, games.Hashed])
def test_collision_checks_on_the_server_find_only_one_zone_and_what_is_in_none(kind):
    match = Match(kind, link=LAG)
    go_to(match, match.clients[1], "cave")
    server = match.server.world
    server.spawn(server.monster("ghost"), position=(50, 400))
    for hero in server.heroes:
        net.teleport(hero, (45, 400))
    match.run(0.5)
    for hero, name in zip(server.heroes, ("town", "cave"), strict=True):
        for found in (
            net.check_for_collision_with_list(hero, server.things),
            net.check_for_collision_with_list(hero, server.things, 3),
            net.check_for_collision_with_lists(hero, [server.things, server.heroes]),
            arcade.check_for_collision_with_list(hero, server.things),
            [each for each in server.things if net.check_for_collision(each, hero)],
        ):
            assert sorted(each.name for each in found) == sorted([name, "ghost"])
        own = next(e for e in server.things if e.name == name and hasattr(e, "health"))
        assert net.check_for_collision_with_list(own, server.heroes) == [hero]
    assert len(net.check_for_collision_with_list(server.things[-1], server.heroes)) == 2


class Probing(Houses):
    def furnish(self, level, name):
        level.others = arcade.get_sprites_at_point((WALL_X["town"], 100), self.walls)
        super().furnish(level, name)

    def fire(self, hero):
        found = (arcade.get_sprites_at_point((x, 100), self.walls) for x in WALL_X.values())
        self.found = [wall.name for walls in found for wall in walls]


def test_arcades_point_queries_answer_for_the_zone_that_is_built_or_stepped():
    match = Match(Probing, clients=1)
    go_to(match, match.clients[0], "cave")
    match.clients[0].controls.fire = True
    match.run(0.2)
    assert match.server.world.found == ["cave"]
    assert match.server.world.zones["cave"].others == []


@pytest.mark.parametrize("kind", [Houses, games.OwnWalls, games.Spaces, games.SharedSpace])
def test_a_ray_meets_the_walls_and_targets_of_its_own_zone(kind):
    class Rays(kind):
        def fire(self, hero):
            with self.rewind(net.owner(hero)) as past:
                self.hits = hits(past, hero)

    def hits(past, shooter):
        wall = past.raycast((0, 50), (1000, 50), ignore=shooter)
        monsters = past.overlap_circle((50, 400), 5, ignore=shooter)
        return round(wall.point[0]), [each.sprite.name for each in monsters]

    match = Match(Rays, link=LAG)
    server = match.server.world
    go_to(match, match.clients[1], "cave")
    for client, name in zip(match.clients, ("town", "cave"), strict=True):
        expected, hero = (WALL_X[name] - 20, [name]), on_server(match, client)
        client.controls.fire = True
        match.run(0.3)
        assert server.hits == client.world.hits == expected
        with server.rewind(net.owner(hero)) as past:
            assert hits(past, None) == expected
        with server.rewind(None) as past:
            assert hits(past, hero) == expected
        with server.rewind(None, zone=net.zone(hero)) as past:
            assert hits(past, None) == expected


def test_a_ray_that_no_zone_can_stop_is_warned_of(caplog):
    with Match(games.Spaces, clients=0).server.world.rewind(None) as past:
        assert past.raycast((0, 50), (1000, 50)) is None
    assert "zone=net.zone(shooter)" in caplog.text


class Noisy(Houses):
    def fire(self, hero):
        self.shout(None, net.zone(hero).name)


def test_effects_stay_in_their_zone_and_those_of_no_zone_reach_everyone():
    match = Match(Noisy, clients=3, link=LAG)
    go_to(match, match.clients[2], "cave")
    match.clients[0].controls.fire = match.clients[2].controls.fire = True
    match.run(0.5)
    match.server.world.shout(None, "all")
    match.run(0.5)
    heard = [each.world.heard for each in match.clients]
    assert heard == [["town", "all"], ["town", "all"], ["cave", "all"]]


def test_an_effect_is_heard_only_while_its_zone_shows():
    class Listening(Houses):
        def on_tick(self, dt):
            for name, level in self.zones.items():
                self.ring(level, name)

        @net.effect
        def ring(self, level, name):
            self.heard.append((name, net.zone(self.net.player).name))

    match = Match(Listening, clients=1, link=net.Link(rtt=0.15, loss=0.2))
    for name in ("cave", "town", "cave"):
        go_to(match, match.clients[0], name)
        match.run(0.5)
    assert set(match.clients[0].world.heard) == {("town", "town"), ("cave", "cave")}


class Foggy(Houses):
    @net.prefab
    def bat(self, name):
        bat = named(box(), name)
        self.things.append(bat)
        net.attach(bat, net.Interest(distance=100))
        return bat


def test_interest_works_within_a_zone():
    match = Match(Foggy, clients=1)
    server, [client] = match.server.world, match.clients
    peer, zones = server.net.peers[0], server.zones
    for name, zone, x in [("near", "town", 150), ("far", "town", 900), ("beyond", "cave", 100)]:
        server.spawn(server.bat(name), position=(x, 100), zone=zones[zone])
    server.spawn(server.bat("pet"), owner=peer, position=(900, 100), zone=zones["cave"])
    match.run(0.3)
    assert shown(client.world)[1] == {"town": 6, "near": 1}
    go_to(match, client, "cave")
    assert shown(client.world)[1] == {"cave": 6, "beyond": 1, "pet": 1}
    assert match.differences() == []


class Watched(net.Component):
    def save(self, sprite):
        sprite.reads = getattr(sprite, "reads", 0) + 1
        return sprite.steps

    def load(self, sprite, value):
        sprite.steps = value

    def on_attach(self, sprite):
        sprite.steps = 0

    def on_step(self, sprite, controls, dt):
        sprite.steps += 1


class Clockwork(games.Spaces):
    def furnish(self, level, name):
        super().furnish(level, name)
        level.clock = box()
        net.attach(level.clock, Watched())


def test_a_zone_with_nobody_in_it_runs_but_is_not_read():
    match = Match(Clockwork, clients=1)
    server, [client] = match.server.world, match.clients
    clock = server.zones["cave"].clock
    crate = server.spawn(server.crate(), position=(0, 300), zone=server.zones["cave"])
    crate.body.velocity = -100, 0
    reads, steps = clock.reads, clock.steps
    match.run(1)
    assert (clock.reads, clock.steps) == (reads, steps + 60)
    assert crate.center_x < -20
    go_to(match, client, "cave")
    assert net.zone(client.world.net.player).clock.steps > steps + 60


def test_a_clients_bytes_do_not_depend_on_other_zones():
    def received(others):
        class Busy(Houses):
            names = ("town",)

            def on_tick(self, dt):
                for thing in self.things:
                    thing.center_x += 1

        match = Match(Busy, clients=1)
        for _ in range(others):
            match.server.world.open("cave")
        match.run(0.5)
        before = match.clients[0].stats.bytes_received
        match.run(1)
        return match.clients[0].stats.bytes_received - before

    assert received(20) == received(0)


class Traps(games.Spaces):
    """Touching a level's wall leads to the other level, and leaves a monster behind."""

    def add_wall(self, space, name):
        super().add_wall(space, name)
        if hasattr(space, "on_collision"):
            space.on_collision(begin=self.touch)
        else:
            space.add_default_collision_handler().begin = self.touch

    def touch(self, arbiter, space, data):
        hero = next(e for e in self.heroes if e.body in (shape.body for shape in arbiter.shapes))
        assert self.space is space
        if self.is_server:
            self.spawn(self.monster("dropped"))
        self.fire(hero)
        return True


class SharedTraps(Traps, games.SharedSpace):
    pass


@pytest.mark.parametrize("kind", [Traps, SharedTraps])
def test_a_collision_handler_runs_in_its_zone_and_may_be_a_door(kind):
    match = Match(kind, clients=1, link=LAG)
    [client], server = match.clients, match.server.world
    client.controls.x = 1
    run_until(match, lambda: where(client) == "cave")
    run_until(match, lambda: where(client) == "town")
    client.controls.x = 0
    net.teleport(server.heroes[0], (-500, 0))
    match.run(3)
    assert [net.zone(e).name for e in server.things if e.name == "dropped"] == ["town", "cave"]
    assert match.differences() == []


class Lifts(games.Platforms):
    def furnish(self, level, name):
        super().furnish(level, name)
        lift = arcade.SpriteSolidColor(60, 10, -100, 300)
        lift.change_x, lift.boundary_left, lift.boundary_right = 1, -200, 0
        level.scene.add_sprite("Lifts", lift)
        net.attach(lift, net.Predicted(everyone=True))

    def equip(self, hero):
        options = super().equip(hero)
        hero.engine.platforms.append(net.zone(hero).scene["Lifts"])
        return options


def test_an_engine_gets_the_new_zones_ladders_and_moving_platforms():
    match = Match(Lifts, clients=1, link=LAG)
    [client] = match.clients
    go_to(match, client, "cave", (-WALL_X["cave"], 200))
    match.run(1)
    places = []
    for hero in (client.world.net.player, on_server(match, client)):
        assert hero.engine.is_on_ladder()
        assert list(net.zone(hero).scene["Heroes"]) == [hero]
        places.append(net.zone(hero).scene["Lifts"][0].center_x)
    assert -100 not in places
    assert client.stats.corrections == 0


def test_each_zone_has_its_own_gravity():
    match = Match(games.Spaces, link=LAG)
    go_to(match, match.clients[1], "cave")
    on_server(match, match.clients[1]).body.space.gravity = 0, -50
    match.run(0.5)
    gravities = [each.world.net.player.body.space.gravity for each in match.clients]
    assert gravities == [(0, 0), (0, -50)]


class Tethered(games.Spaces):
    """A hero has a second body on a joint."""

    def equip(self, hero):
        options = super().equip(hero)
        tail = pymunk.Body(1, 100)
        self.space.add(tail, pymunk.SlideJoint(hero.body, tail, (0, 0), (0, 0), 0, 30))
        return options


def test_a_prefabs_other_bodies_and_joints_come_along():
    match = Match(Tethered, clients=1, link=LAG)
    [client] = match.clients
    town = client.world.net.player.body.space, on_server(match, client).body.space
    send_to(match, client, "cave")
    match.run(0.6)
    client.controls.x = -1
    match.run(1)
    for hero in (client.world.net.player, on_server(match, client)):
        assert (len(hero.body.space.bodies), len(hero.body.space.constraints)) == (2, 1)
    assert [len(each.bodies) + len(each.constraints) for each in town] == [0, 0]
    assert client.stats.corrections == 0
    assert shown(client.world) == whole(Houses, "cave")
