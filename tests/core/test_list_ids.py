"""Peers mean the same list, whatever names a game has for it."""

from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, box


class Team:
    def __init__(self):
        self.units = arcade.SpriteList()


@dataclass(eq=False)
class Scored:
    score: int = 0


class House(net.World):
    def setup(self):
        self.a, self.b, self.scene = arcade.SpriteList(), arcade.SpriteList(), arcade.Scene()
        self.arrange()

    def arrange(self):
        pass

    def lists(self):
        return self.a, self.b

    @net.prefab
    def item(self, number):
        self.lists()[0].append(sprite := box())
        sprite.number, sprite.bag, sprite.belt = number, arcade.SpriteList(), arcade.SpriteList()
        net.attach(sprite, net.Interpolated())
        return sprite

    @net.effect
    def tell_clients(self):
        self.change()


def start(**methods):
    match = Match(type("Game", (House,), methods), clients=1, link=BAD_WIFI)
    world = match.server.world
    items = [world.spawn(world.item(number)) for number in range(2)]
    match.run(0.7)
    return match, world, items


def move(sprite, source, target):
    source.remove(sprite)
    target.append(sprite)


def assert_lists(match, *expected, join=True):
    match.run(1)
    if join:
        match.join()
    for side in (match.server, *match.clients):
        assert [[each.number for each in one] for one in side.world.lists()] == list(expected)
    assert match.differences() == []


def assign(**values):
    """A method that sets the World's attributes to what these functions of it return."""
    return lambda world: vars(world).update({name: get(world) for name, get in values.items()})


@pytest.mark.parametrize("alias", ["_current", "zone"])
def test_a_second_name_may_move_on(alias):
    match, world, items = start(
        arrange=assign(**{alias: lambda w: w.a}), change=assign(**{alias: lambda w: w.b})
    )
    world.change()
    world.tell_clients()
    match.run(1)
    move(items[0], world.a, world.b)
    assert_lists(match, [1], [0], join=False)


def test_a_second_name_for_what_holds_the_list_may_move_on():
    def arrange(world):
        world.teams = [Team(), Team()]
        world.current = world.teams[0]

    match, world, items = start(
        arrange=arrange,
        change=assign(current=lambda w: w.teams[1]),
        lists=lambda w: [each.units for each in w.teams],
    )
    world.change()
    world.tell_clients()
    match.run(1)
    move(items[0], *world.lists())
    assert_lists(match, [1], [0], join=False)


@pytest.mark.parametrize("key", [object, Team, Scored, lambda: (1, Team())])
def test_any_object_can_be_a_key(key):
    match, world, items = start(
        arrange=assign(by_key=lambda w: {key(): arcade.SpriteList() for _ in range(2)}),
        lists=lambda w: list(w.by_key.values()),
    )
    for each in world.by_key:
        if isinstance(each, Scored):
            each.score += 1
    move(items[0], *world.lists())
    assert_lists(match, [1], [0])


def test_a_key_can_hold_the_list():
    match, world, items = start(
        arrange=assign(scores=lambda w: {Team(): 0, Team(): 0}),
        lists=lambda w: [each.units for each in w.scores],
    )
    move(items[0], *world.lists())
    assert_lists(match, [1], [0])


def test_a_change_to_a_list_that_only_a_set_leads_to_is_an_error():
    match, world, items = start(arrange=assign(teams=lambda w: {Team(), Team()}))
    next(iter(world.teams)).units.append(items[0])
    with pytest.raises(net.UsageError, match="through a set"):
        match.run(0.2)


def test_a_list_may_become_a_layer_later():
    def lists(world):
        return world.a, world.scene["Late"] if "Late" in world.scene else ()  # noqa: SIM401

    match, world, items = start(lists=lists)
    world.scene.add_sprite_list("Late", sprite_list=world.b)
    move(items[0], world.a, world.b)
    assert_lists(match, [1], [0])
    assert all(each.world.scene["Late"] is each.world.b for each in match.clients)
    world.scene.remove_sprite_list_by_name("Late")
    world.scene.add_sprite("Late", items[1])
    assert_lists(match, [1], [1])


@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (assign(a=lambda w: w.b, b=lambda w: w.a), ([2], [0, 1])),
        (assign(a=lambda w: arcade.SpriteList()), ([2], [])),
        (assign(a=lambda w: arcade.SpriteList(), b=lambda w: w.a), ([2], [0, 1])),
    ],
)
def test_lists_may_be_swapped_and_replaced(change, expected, everywhere):
    match, world, _ = start(change=change)
    world.change()
    if everywhere:
        world.tell_clients()
    world.spawn(world.item(2))
    assert_lists(match, *expected)


def test_a_prefab_may_make_a_list_with_two_names():
    @net.prefab
    def floors(world):
        world.a, world.b = arcade.SpriteList(), arcade.SpriteList()
        world._current = world.a
        return arcade.Sprite()

    match, world, _ = start(floors=floors, change=assign(_current=lambda w: w.b))
    world.spawn(world.floors())
    match.run(0.5)
    item = world.spawn(world.item(5))
    world.change()
    world.tell_clients()
    match.run(1)
    move(item, world.a, world.b)
    assert_lists(match, [], [5], join=False)


def test_a_sprites_lists_may_be_swapped():
    match, _, (hero, sword) = start()
    hero.bag.append(sword)
    match.run(0.5)
    hero.bag, hero.belt = hero.belt, hero.bag
    match.run(1)
    seen = match.clients[0].world.a[0]
    assert (len(seen.bag), len(seen.belt)) == (0, 1)


def test_a_list_that_clients_make_a_little_later_is_filled():
    match, world, items = start(change=assign(extra=lambda w: arcade.SpriteList()))
    world.change()
    world.extra.append(items[0])
    world.tell_clients()
    match.run(1)
    assert [each.number for each in match.clients[0].world.extra] == [0]


def test_a_list_that_clients_lack_is_warned_of_once(caplog):
    match, world, items = start()
    world.extra = arcade.SpriteList()
    world.extra.extend(items)
    match.run(4)
    [warning] = caplog.messages
    assert "in the list extra, which this client does not have" in warning
