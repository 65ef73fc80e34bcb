"""Twelve ways in which other netcode has got scenes and rooms wrong."""

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, box, run_until

from . import games
from .games import ENTRY, Houses, go_to, named, on_server, send_to, shown, where, whole

AWFUL = net.Link(rtt=0.15, jitter=0.03, loss=0.3)


def monsters(world, name):
    return [each for each in world.things if each.name == name and hasattr(each, "health")]


def in_both_zones(kind=Houses):
    """A match whose only client has a player in the town, and one in the cave."""
    match = Match(kind, clients=1, link=LAG)
    second = match.clients[0].add_player()
    match.run(0.5)
    send_to(match, second, "cave")
    match.run(0.5)
    return match, second


def test_a_sprite_that_moves_between_two_zones_of_one_client_stays_the_same_object():
    match, _ = in_both_zones()
    server, world = match.server.world, match.clients[0].world
    monster = monsters(world, "town")[0]
    server.net.set_zone(monsters(server, "town")[0], server.zones["cave"], (7, 8))
    for _ in range(30):
        match.step()
        assert monster in world.things
        assert (net.zone(monster).name == "cave") == (monster.position == (7, 8))
    assert net.zone(monster).name == "cave"
    assert world.killed == []
    assert match.differences() == []


@pytest.mark.parametrize("ticks", [0, 1, 4])
def test_a_death_just_after_a_door_reaches_the_old_zone_only_as_one_departure(ticks):
    match = Match(Houses, link=LAG)
    go_to(match, match.clients[1], "cave")
    match.run(0.3)
    server, left_behind = match.server.world, match.clients[0].world
    left_behind.killed.clear()
    monster, seen = monsters(server, "town")[0], monsters(left_behind, "town")[0]
    server.net.set_zone(monster, server.zones["cave"])
    match.run(ticks / 60)
    monster.health = 0
    server.shout(monster, "argh")
    monster.kill()
    match.run(0.6)
    assert (left_behind.killed, left_behind.heard, seen.health) == (["town"], [], 3)
    assert match.clients[1].world.heard == ["argh"]
    assert match.differences() == []


def test_entering_a_second_copy_of_a_level_leaves_the_first_as_it_is():
    match = Match(games.Spaces, link=LAG)
    stayer, mover = match.clients
    things = list(stayer.world.things)
    match.server.world.open("town", key="copy")
    go_to(match, mover, "copy")
    match.run(0.5)
    assert list(stayer.world.things) == things
    assert shown(mover.world) == whole(Houses, "town")
    assert [len(each.world.heroes) for each in match.clients] == [1, 1]
    assert match.differences() == []


class Shooting(games.Spaces):
    """A hero shoots for as long as it runs, and its bullets never end."""

    def prepare(self):
        super().prepare()
        self.bullets = arcade.SpriteList()

    @net.prefab
    def bullet(self):
        bullet = named(box(4), net.zone(box()).name)
        self.bullets.append(bullet)
        net.attach(bullet, net.Predicted(self.fly), net.Interpolated())
        return bullet

    def fly(self, bullet, controls, dt):
        bullet.center_y += 3

    def walk(self, hero, controls):
        if controls.run and self.tick % 3 == 0:
            self.spawn(self.bullet(), owner=net.owner(hero), position=hero.position)


@pytest.mark.parametrize("by_itself", [False, True])
def test_bullets_in_flight_stay_in_their_zone(by_itself):
    match = Match(Shooting, clients=1, link=BAD_WIFI)
    [client] = match.clients
    client.controls.run = True
    match.run(0.5)
    client.controls.fire = by_itself
    if not by_itself:
        send_to(match, client, "cave")
    for _ in range(50):
        match.step()
        assert {(e.name, net.zone(e).name) for e in client.world.bullets} <= {(where(client),) * 2}
    client.controls.run = False
    match.run(0.5)
    server = [each.name for each in match.server.world.bullets]
    assert len(client.world.bullets) == server.count("cave") > 0 < server.count("town")
    corrections = client.stats.corrections
    match.run(0.5)
    assert client.stats.corrections == corrections


class Counted(net.Component):
    def __init__(self, alive):
        self.alive = alive

    def on_attach(self, sprite):
        self.alive.append(sprite)

    def on_remove(self, sprite):
        self.alive.remove(sprite)


class Furnished(games.SharedSpace):
    def prepare(self):
        super().prepare()
        self.alive = []

    def furnish(self, level, name):
        super().furnish(level, name)
        statue = box()
        net.attach(statue, Counted(self.alive), **self.add_body(statue, 1, 100))


def test_a_level_that_is_left_and_entered_again_is_built_once_each_time():
    match = Match(Furnished, clients=1)
    [client] = match.clients
    world = client.world
    for name in ["cave", "town"] * 4:
        go_to(match, client, name)
        assert (len(world.alive), len(world.space.shapes), len(world.things)) == (1, 3, 6)
    assert len(match.server.world.alive) == 2


class Gardens(Houses):
    """Its flowers are not attached, so peers match them by their order."""

    def furnish(self, level, name):
        super().furnish(level, name)
        self.things.extend(arcade.SpriteSolidColor(8, 8, x, 0) for x in range(3))
        for flower in self.things[-3:]:
            flower.name = "flower"


def test_two_levels_sprites_that_go_by_their_order_are_not_mixed_up():
    match = Match(Gardens, link=LAG)
    flowers = [each for each in match.server.world.things if each.name == "flower"]
    flowers[0].kill()
    flowers[5].kill()
    go_to(match, match.clients[1], "cave")
    match.run(0.3)
    left = [[e.center_x for e in c.world.things if e.name == "flower"] for c in match.clients]
    assert left == [[1, 2], [0, 1]]
    assert match.differences() == []


class ThreeRooms(games.Spaces):
    names = "town", "cave", "attic"
    count = 12


@pytest.mark.parametrize(("seed", "ticks"), list(enumerate([1, 3, 6, 12])))
def test_two_doors_in_quick_succession_under_loss(seed, ticks):
    match = Match(ThreeRooms, clients=1, link=AWFUL, seed=seed)
    [client] = match.clients
    for first, second in [("cave", "attic"), ("town", "attic")]:
        for frame in range(90):
            if frame in (0, ticks):
                send_to(match, client, second if frame else first)
            match.step()
            assert shown(client.world) == whole(ThreeRooms, where(client))
        assert where(client) == second
    assert match.differences() == []
    assert client.stats.dropped == 0


def test_owners_stay_as_they_are_when_another_zone_opens():
    match = Match(Houses, link=LAG)
    server = match.server.world
    server.net.set_owner(monsters(server, "town")[0], server.net.peers[0])
    server.open("attic")
    go_to(match, match.clients[1], "attic")
    go_to(match, match.clients[1], "town")
    for client in match.clients:
        assert net.owner(monsters(client.world, "town")[0]).id == 1
        assert net.owner(client.world.net.player) is client.world.net.me
    assert match.differences() == []


class Mine(Houses):
    """So many rocks that the news of which are gone is a large value."""

    def furnish(self, level, name):
        super().furnish(level, name)
        level.rocks = arcade.SpriteList()
        level.rocks.extend(box() for _ in range(500 if name == "cave" else 0))


def test_what_has_been_killed_in_a_level_never_shows_there():
    match = Match(Mine, clients=1, link=AWFUL)
    [client], server = match.clients, match.server.world
    for sprite in [*server.things[6:8], server.things[-1], *server.zones["cave"].rocks[:450]]:
        sprite.kill()
    for name in ("cave", "town", "cave"):
        go_to(match, client, name)
    assert shown(client.world) == (["cave"], {"cave": 3})
    assert len(net.zone(client.world.net.player).rocks) == 50


@pytest.mark.parametrize("frames", [0, 4, 9, 15])
def test_joining_during_a_change_of_zone_under_loss(frames):
    match = Match(ThreeRooms, clients=1, link=AWFUL, seed=frames)
    server, late = match.server.world, match.join(wait=False)
    run_until(match, lambda: len(server.heroes) == 2)
    match.run(frames / 60)
    level = server.open("cave", key="younger than the heroes")
    for hero in server.heroes:
        server.net.set_zone(hero, level, (hero.center_x - 100, hero.center_y))
    for _ in range(150):
        match.step()
        if late.connected:
            assert shown(late.world) == whole(ThreeRooms, where(late))
    assert where(late) == "cave"
    assert match.differences() == []


@pytest.mark.parametrize("kind", [games.Spaces, games.Engines])
def test_a_hero_goes_through_a_door_with_its_fields_its_body_and_its_load(kind):
    match = Match(kind, clients=3, link=BAD_WIFI)
    mover, stayer, waiter = match.clients
    server, hero = match.server.world, on_server(match, mover)
    crate = server.spawn(server.crate(), zone=net.zone(hero))
    server.net.set_parent(crate, hero, (0, 50))
    hero.health = 7
    go_to(match, waiter, "cave", (0, 0))
    own_crate = mover.world.crates[0]
    mover.controls.fire = True
    while where(mover) == "town":
        match.step()
        x, y = mover.world.net.player.position
        assert own_crate.position == pytest.approx((x, y + 50))
    match.run(0.5)
    assert list(mover.world.crates) == [own_crate]
    assert own_crate.position == pytest.approx((ENTRY[0], ENTRY[1] + 50))
    assert [each.health for each in waiter.world.heroes] == [7, 10]
    assert (len(stayer.world.heroes), len(stayer.world.crates)) == (1, 0)
    server.net.set_parent(crate, None)
    match.run(0.5)
    assert net.zone(crate).name == "cave"
    assert match.differences() == []


class Signposts(games.Spaces):
    @net.prefab
    def signpost(self, level, crate):
        signpost = named(box(), f"to the {level.name}, with a {crate.name}")
        self.things.append(signpost)
        return signpost


def test_spawns_events_and_references_of_another_zone_raise_nothing(caplog):
    match = Match(Signposts, clients=1, link=LAG)
    [client], server = match.clients, match.server.world
    world, cave = client.world, server.zones["cave"]
    far = server.spawn(server.monster("cave"), zone=cave)
    crate = server.spawn(server.crate(), zone=cave)
    server.spawn(server.signpost(cave, crate), zone=server.zones["town"])
    on_server(match, client).target = far
    server.shout(far, "boo")
    server.shout(cave, "drip")
    match.run(0.5)
    assert shown(world) == (["town"], {"town": 6, "to the cave, with a crate": 1})
    assert (world.heard, world.net.player.target, world.zones["cave"]) == ([], None, None)
    assert match.differences() == []
    go_to(match, client, "cave")
    assert world.net.player.target is world.things[-1]
    assert world.crates[0].body.space is world.net.player.body.space
    match.run(0.5)
    assert match.differences() == []
    assert caplog.text == ""
