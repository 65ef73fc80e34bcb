"""Zones come and go, and so do players. Mistakes are named."""

from dataclasses import dataclass

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, box, run_until

from . import games
from .games import ENTRY, WALL_X, Houses, go_to, named, on_server, send_to, shown, where, whole
from .test_doors import walk_to_the_wall


def test_killing_a_zone_removes_what_is_in_it_and_its_timers():
    match = Match(games.Spaces, clients=1, link=LAG)
    server, [client] = match.server.world, match.clients
    town = server.zones["town"]
    timer = server.net.every(0.1, server.shout, town, "tick")
    server.spawn(server.crate(), zone=town)
    match.run(0.3)
    send_to(match, client, "cave")
    town.kill()
    for _ in range(30):
        match.step()
        assert shown(client.world) == whole(Houses, where(client))
    assert shown(server) == shown(client.world) == whole(Houses, "cave")
    assert (len(server.crates), timer.remaining) == (0, 0)
    with pytest.raises(net.UsageError, match="has been killed"):
        server.spawn(server.crate(), zone=town)
    with pytest.raises(net.UsageError, match="has been killed"):
        server.net.set_zone(server.heroes[0], town)
    assert match.differences() == []


def test_killing_a_zone_with_a_player_in_it_is_an_error_that_loses_nothing():
    match = Match(Houses, clients=1)
    with pytest.raises(net.UsageError, match=r"while hero of <Peer 1 .* is in it"):
        match.server.world.zones["town"].kill()
    match.run(0.3)
    assert shown(match.clients[0].world) == whole(Houses, "town")
    assert match.differences() == []


def test_an_absent_player_keeps_its_zone_and_can_be_moved(tmp_path):
    match = Match(games.Spaces, clients=0, keep_seats=True)
    server, client = match.server.world, match.join(identity_file=tmp_path / "me")
    go_to(match, client, "cave")
    hero = on_server(match, client)
    client.close()
    match.run(0.3)
    with pytest.raises(net.UsageError, match="who is away"):
        server.zones["cave"].kill()
    server.net.set_zone(hero, server.open("attic"), ENTRY)
    server.zones["cave"].kill()
    match.run(0.3)
    assert len(server.heroes) == 0
    client = match.join(identity_file=tmp_path / "me")
    assert shown(client.world) == whole(Houses, "attic")
    assert hero.body.space is not None
    assert match.differences() == []


@pytest.mark.parametrize("has_guest", [False, True])
def test_a_zone_goes_with_its_owner_unless_it_has_a_guest(has_guest):
    match = Match(Houses)
    server, (owner, guest) = match.server.world, match.clients
    server.zones["home"] = server.spawn(server.level("attic"), owner=server.net.peers[0])
    for client in (owner, guest) if has_guest else (owner,):
        go_to(match, client, "home")
    owner.close()
    match.run(0.5)
    assert ("attic" in shown(server)[0]) == has_guest
    assert match.differences() == []


def test_a_player_between_two_lives_goes_on_seeing_its_zone():
    match = Match(Houses, clients=1, link=LAG)
    server, [client] = match.server.world, match.clients
    go_to(match, client, "cave")
    server.heroes[0].kill()
    match.run(0.5)
    assert shown(client.world) == whole(Houses, "cave")
    server.on_join(server.net.peers[0])
    while client.world.net.player is None:
        assert shown(client.world) == whole(Houses, "cave")
        match.step()
    assert shown(client.world) == whole(Houses, "town")


def test_a_player_may_watch_a_sprite_in_another_zone():
    match = Match(Houses, clients=1, link=LAG)
    server, [client] = match.server.world, match.clients
    server.net.set_player(server.net.peers[0], server.things[-1])
    match.run(0.5)
    assert (shown(client.world), len(client.world.heroes)) == (whole(Houses, "cave"), 0)
    server.net.set_player(server.net.peers[0], None)
    match.run(0.5)
    walk_to_the_wall(match, client, "town")


def test_a_player_can_leave_every_zone_and_come_back():
    match = Match(games.OwnWalls, clients=1, link=LAG)
    [client] = match.clients
    assert client.world.walls is net.zone(client.world.net.player).walls
    match.server.world.net.set_zone(on_server(match, client), None)
    client.controls.x = 1
    match.run(1.2)
    assert (shown(client.world), client.world.walls) == (([], {}), None)
    assert client.world.net.player.center_x > 400
    go_to(match, client, "cave")
    walk_to_the_wall(match, client, "cave")
    assert match.server.world.walls is None


@pytest.mark.parametrize("seconds", [0.6, 4])
def test_doors_during_an_outage_show_as_one_step(seconds):
    match = Match(games.Engines, clients=1, link=LAG)
    [client] = match.clients
    for names in (["cave"], ["town", "cave"]):
        client.link = net.Link(rtt=0.15, loss=1)
        for name in names:
            send_to(match, client, name)
            match.run(seconds / len(names))
        match.change_address(client)
        client.link = BAD_WIFI
        for _ in range(120):
            match.step()
            assert shown(client.world) == whole(Houses, where(client))
        assert where(client) == "cave"
        assert match.differences() == []


@pytest.mark.parametrize("kind", [Houses, games.Spaces, games.Platforms])
def test_local_players_in_two_zones_each_have_their_own_walls(kind):
    match = Match(kind, clients=1, link=LAG)
    [client] = match.clients
    second = client.add_player()
    match.run(0.5)
    second.controls.fire = True
    match.run(0.8)
    corrections = client.stats.corrections
    client.controls.x = second.controls.x = 1
    match.run(1.2)
    assert shown(client.world) == (["cave", "town"], {"cave": 6, "town": 6})
    assert [each.center_x for each in client.world.heroes] == pytest.approx([264, 164], abs=3)
    assert client.stats.corrections == corrections
    second.leave()
    match.run(0.5)
    assert shown(client.world) == whole(Houses, "town")


@dataclass
class Travel:
    to: str


class Built(games.Spaces):
    """Levels are made when they are first needed, and spawn their own crates."""

    names = ("town",)

    def furnish(self, level, name):
        if self.is_server:
            self.spawn(self.monster("early"))
        super().furnish(level, name)
        if self.is_server:
            self.spawn(self.crate(), position=(0, 300))
            self.spawn(self.monster("everywhere"), zone=None)

    def fire(self, hero):
        if self.is_server:
            self.net.set_zone(hero, self.spawn(self.level("cave")), ENTRY)

    @net.on_server(Travel)
    def travel(self, message, peer):
        self.net.paused = True
        self.net.set_zone(self.net.player_of(peer), self.zones[message.to], ENTRY)


def test_a_level_can_be_spawned_at_the_door_and_spawn_its_own_sprites():
    match = Match(Built, clients=1, link=LAG)
    [client] = match.clients
    client.controls.fire = True
    run_until(match, lambda: where(client) == "cave")
    assert shown(client.world) == (["cave"], {"cave": 3, "early": 1, "everywhere": 2})
    assert len(client.world.crates) == 1
    walk_to_the_wall(match, client, "cave")
    client.world.net.send(Travel("town"))
    match.run(1)
    assert (where(client), client.world.net.player.position) == ("town", ENTRY)
    assert match.differences() == []


class InSetup(games.Spaces):
    """Its zones, and a lamp, are attached in `setup`."""

    names = ()

    def prepare(self):
        self.rooms = {name: named(arcade.Sprite(), name) for name in ("town", "cave")}
        for name, level in self.rooms.items():
            self.furnish(level, name)
        self.lamp = named(box(), "lamp")
        self.things.append(self.lamp)
        net.attach(self.lamp, net.Interpolated())

    def on_join(self, peer):
        self.spawn(self.hero(), owner=peer, position=ENTRY, zone=self.rooms["town"])

    def fire(self, hero):
        self.net.set_zone(hero, self.rooms["cave"], ENTRY)


def test_setup_can_attach_zones_and_its_sprites_can_enter_them():
    match = Match(InSetup, clients=1, link=LAG)
    server, [client] = match.server.world, match.clients
    server.net.set_zone(server.lamp, server.rooms["cave"])
    walk_to_the_wall(match, client, "town")
    assert len(client.world.things) == 0
    client.controls.fire = True
    run_until(match, lambda: where(client) == "cave")
    assert net.zone(client.world.things[0]) is client.world.rooms["cave"]
    walk_to_the_wall(match, client, "cave")
    assert match.differences() == []


def test_what_is_picked_up_joins_its_parents_zone_and_can_be_sent_on_alone():
    match = Match(Houses, clients=1)
    server = match.server.world
    hero, far = server.heroes[0], server.things[-1]
    server.net.set_parent(far, hero)
    assert net.zone(far) is net.zone(hero)
    server.net.set_zone(far, server.zones["cave"], (5, 6))
    match.run(0.3)
    assert (net.zone(far).name, far.position) == ("cave", (5, 6))
    assert match.differences() == []


class Treasure(games.Engines):
    """Each level's own prefab makes a chest."""

    names = "town", "cave", "attic"

    def furnish(self, level, name):
        super().furnish(level, name)
        level.chest = named(box(32), "chest")
        level.chest.position = 0, -WALL_X[name]
        self.crates.append(level.chest)
        net.attach(level.chest, net.Predicted(everyone=True), **self.add_body(level.chest, 1, 200))


def test_what_a_level_made_can_be_carried_out_of_it_and_outlive_it():
    match = Match(Treasure, link=LAG)
    server, (mover, waiter) = match.server.world, match.clients
    town, hero = server.zones["town"], on_server(match, mover)
    chest, shown_chest = town.chest, mover.world.crates[0]
    go_to(match, waiter, "cave", (0, 900))
    server.net.set_parent(chest, hero, (-50, 0))
    for name in ("cave", "town", "attic", "cave"):
        go_to(match, mover, name)
        assert shown(mover.world) == whole(Houses, name)
        assert shown_chest in mover.world.crates
        match.run(0.3)
        assert match.differences() == []
    town.kill()
    server.net.set_parent(chest, None)
    match.run(0.6)
    corrections, mover.controls.x = mover.stats.corrections, -1
    match.run(0.6)
    mover.controls.x = 0
    assert chest.center_x < ENTRY[0] - 60
    match.run(3)
    assert mover.stats.corrections == corrections
    server.on_join = lambda peer: server.spawn(
        server.hero(), owner=peer, position=(0, 700), zone=net.zone(hero)
    )
    late = match.join()
    assert len(late.world.crates) == 2
    assert match.differences() == []
    chest.kill()
    match.run(0.5)
    assert match.differences() == []


@pytest.mark.parametrize("kills_the_town", [False, True])
def test_a_save_keeps_who_is_where_and_what_is_dead(kills_the_town, tmp_path):
    settings, me = {"save": tmp_path / "match", "clients": 0}, {"identity_file": tmp_path / "me"}
    with Match(Treasure, **settings) as match:
        server, client = match.server.world, match.join(**me)
        server.net.set_parent(server.zones["town"].chest, server.heroes[0], (-50, 0))
        for coin in [each for each in server.things if each.name == "cave"][:2]:
            coin.kill()
        go_to(match, client, "cave")
        if kills_the_town:
            server.zones.pop("town").kill()
    with Match(Treasure, **settings) as match:
        client = match.join(**me)
        assert shown(client.world) == (["cave"], {"cave": 4})
        assert len(client.world.crates) == 2
        walk_to_the_wall(match, client, "cave")
        assert match.differences() == []


def test_calls_that_cannot_work_say_what_to_write():
    match = Match(games.Spaces, clients=1)
    server, world = match.server.world, match.clients[0].world
    hero, cave, set_zone = server.heroes[0], server.zones["cave"], server.net.set_zone
    for text, call in {
        "has a net.Zone": lambda: set_zone(hero, "cave"),
        r"net.zone\(sprite\) gives": lambda: server.spawn(server.crate(), zone=hero),
        "one zone cannot be in another": lambda: set_zone(cave, server.zones["town"]),
        "the World lacks one": lambda: set_zone(hero, None),
        "two finite numbers": lambda: set_zone(hero, cave, (1, None)),
        "another World": lambda: set_zone(hero, world.levels[0]),
        "set_zone": lambda: world.net.set_zone(world.heroes[0], None),
    }.items():
        with pytest.raises(net.UsageError, match=text):
            call()
    match.run(0.2)
    assert where(match.clients[0]) == "town"
    assert match.differences() == []


def add_first(world, level):
    world.add_wall(world.space, "town")
    net.attach(level, net.Zone(pymunk.Space()))


def reuse(world, level):
    world.spare = getattr(world, "spare", None) or pymunk.Space()
    net.attach(level, net.Zone(world.spare))


@pytest.mark.parametrize(
    ("text", "furnish"),
    [
        ("cannot have an Interest", lambda w, level: net.attach(level, net.Zone(), net.Interest())),
        ("does not return", lambda world, level: net.attach(box(), net.Zone())),
        ("must be a pymunk.Space", lambda world, level: net.attach(level, net.Zone(space=3))),
        ("Attach the Zone first", add_first),
        ("which no other zone has had", reuse),
    ],
)
def test_a_level_that_cannot_work_says_why(text, furnish):
    class Wrong(games.SharedSpace):
        def furnish(self, level, name):
            furnish(self, level)

    with pytest.raises(net.UsageError, match=text):
        Match(Wrong, clients=0)


def test_levels_that_replace_each_others_scene_are_warned_of(caplog):
    class Replacing(Houses):
        def furnish(self, level, name):
            self.scene = arcade.Scene()
            self.scene.add_sprite("Walls", box())
            super().furnish(level, name)

    Match(Replacing, clients=0)
    assert "level.scene" in caplog.text


def test_differences_notices_a_wrong_zone_and_a_zones_wrong_space():
    class Lopsided(games.Spaces):
        def add_wall(self, space, name):
            super().add_wall(space, name if self.is_server else "attic")

    match = Match(Lopsided, clients=1)
    assert "the space of level (id 2) lacks a Segment" in match.differences()[0]
    match = Match(Houses, clients=1)
    match.server.world.net.set_zone(match.server.world.things[3], None)
    assert ["the zone of monster" in each for each in match.differences()] == [True]
