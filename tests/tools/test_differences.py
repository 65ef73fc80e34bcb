"""`Match.differences()` is empty for a sound game, and names each way in which one is not."""

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Crates, Walk, add_thing, box


def quietly_change_a_field(world):
    vars(world.things[0])["health"] = 3


def new_list(world):
    world.extra = arcade.SpriteList()
    world.extra.append(world.things[0])


def widen(sprite):
    sprite.hit_box = arcade.hitbox.RotatableHitBox([(0, 0), (90, 0), (0, 90)])


FAULTS = {
    "a list of its own": (Walk, new_list, "extra is not on the server"),
    "a list too few": (Walk, lambda world: delattr(world, "players"), "players is missing"),
    "a hit box": (Walk, lambda world: widen(world.things[0]), "hit box of thing"),
    "a scale": (Walk, lambda world: setattr(world.things[0], "scale", 2), "hit box of thing"),
    "a stray sprite": (Walk, lambda world: world.things.append(world.players[0]), "things"),
    "a missing sprite": (Walk, lambda world: world.things.pop(), "things"),
    "another order": (Walk, lambda world: world.things.reverse(), "things"),
    "a field": (Walk, quietly_change_a_field, "health"),
    "a place": (Walk, lambda world: setattr(world.things[0], "center_x", 77), "thing"),
    "gravity": (Crates, lambda world: setattr(world.space, "gravity", (0, 5)), "gravity"),
    "a shape": (Crates, lambda world: world.space.remove(*world.crates[0].body.shapes), "Poly"),
}


@pytest.mark.parametrize(("game", "spoil", "word"), FAULTS.values(), ids=FAULTS)
def test_a_difference_is_named(game, spoil, word):
    class Still(game):
        def crate_places(self):
            return [(300, 300)]

    match = Match(Still, clients=2, link=LAG)
    if game is Walk:
        add_thing(match, (10, 0))
        add_thing(match, (50, 0))
    match.run(1)
    assert match.differences() == []
    spoil(match.clients[1].world)
    found = match.differences()
    assert found
    assert word in found[0]


class Cellar(Walk):
    def setup(self):
        super().setup()
        self.team = object()
        self.walls, self.by_team = arcade.SpriteList(), {self.team: arcade.SpriteList()}
        self.walls.append(wall := box())
        self.zone, wall.shelf = self.walls, arcade.SpriteList()

    def thing_components(self):
        return [net.ServerAuthoritative(face=net.field("", owner_only=True))]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda world: setattr(world.things[0], "face", "ace"), "'face' of thing (id 4) is owner"),
        (lambda world: widen(world.walls[0]), "hit box of an unattached"),
        (lambda world: world.by_team[world.team].extend(world.things), "by_team[@0] has thing"),
        (lambda world: setattr(world, "zone", world.things), "zone lacks"),
        (lambda world: world.walls[0].shelf.extend(world.things), "shelf has thing"),
    ],
)
def test_nothing_is_out_of_its_sight(spoil, words):
    match = Match(Cellar, clients=1)
    add_thing(match).face = "ace"
    match.run(0.5)
    assert match.differences() == []
    spoil(match.clients[0].world)
    assert words in match.differences()[0]


def test_a_side_may_have_its_own_name_for_a_list_and_a_client_a_list_of_particles():
    match = Match(Walk, clients=1)
    world, seen = match.server.world, match.clients[0].world
    world.targets, seen.sparks = world.players, arcade.SpriteList()
    seen.sparks.append(box())
    assert match.differences() == []


class Sparks(Walk):
    @net.effect
    def burst(self):
        self.things.extend(box() for _ in range(3))


def test_what_an_effect_lists_is_the_clients_own():
    match = Match(Sparks, link=LAG)
    add_thing(match)
    match.server.world.burst()
    match.run(1)
    assert [len(client.world.things) for client in match.clients] == [4, 4]
    assert match.differences() == []


@pytest.mark.parametrize(("copies", "words"), [(0, ["lacks"]), (1, []), (2, ["has"])])
def test_sprites_that_no_prefab_made_are_compared_if_the_server_lists_some(copies, words):
    match = Match(Walk, clients=1)
    match.server.world.things.append(box())
    match.clients[0].world.things.extend(box() for _ in range(copies))
    match.run(1)
    assert [each.split()[5] for each in match.differences()] == words
