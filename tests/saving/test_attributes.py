"""What games keep in plain attributes."""

import array
import collections
import dataclasses
import enum
import fractions
import itertools
import random
import threading
import types
import typing

import arcade
import numpy as np
import pymunk
import pytest

import arcade_netsync as net

from ..games import Walk
from .comparing import assert_go_on_alike, mismatches


class Side(enum.Flag):
    LEFT = 1
    RIGHT = 2


class Spot(typing.NamedTuple):
    x: int
    near: list


@dataclasses.dataclass(frozen=True)
class Cell:
    x: int = 0


class Slotted:
    __slots__ = "first", "never_set"

    def __init__(self, first):
        self.first = first


class Bag(list):
    def __init__(self, owner, items):
        super().__init__(items)
        self.owner = owner


class Link:
    def __init__(self, after):
        self.after = after


SWORD = types.SimpleNamespace(name="sword", damage=[1, 6])
PRICES = {"sword": 5}


def double(number):
    return 2 * number


def ring():
    first = [1]
    first.append({"again": first})
    return first


VALUES = {
    "scalars": lambda w: [
        None,
        True,
        -1,
        2**200,
        -(2**64),
        0.1,
        -0.0,
        float("inf"),
        "\ud800",
        b"x",
    ],
    "tuples": lambda w: (1, (2, [3]), Spot(1, [w.things[0]]), pymunk.Vec2d(1, 2), arcade.color.RED),
    "sets": lambda w: [{1, "a", (2, 3), Cell(4)}, frozenset([Cell(1), Cell(2)])],
    "keys": lambda w: {Cell(1): 1, Cell(2): 2, w.things[0]: 3, w.net.peers[0]: 4, (1, 2): 5},
    "object with a frozenset": lambda w: Link(frozenset([Cell(1), Cell(2)])),
    "enums": lambda w: [Side.LEFT, Side.LEFT | Side.RIGHT, Side(0)],
    "deque": lambda w: collections.deque([1, w.things[0]], maxlen=3),
    "collections": lambda w: [
        collections.Counter("aab"),
        collections.OrderedDict(b=1, a=2),
        collections.defaultdict(list, a=[1]),
    ],
    "dice": lambda w: [dice := random.Random(5), dice.gauss(0, 1), dice],
    "numpy": lambda w: [np.arange(6.0).reshape(2, 3).T, np.array(["ab"]), np.zeros(0, bool)],
    "numbers": lambda w: [range(1, 9, 2), itertools.count(4, 2), bytearray(b"ab")],
    "own classes": lambda w: [Slotted([1]), Bag("me", [1, 2]), types.SimpleNamespace(a=w)],
    "a ring": lambda w: ring(),
    "methods": lambda w: [w.move, Slotted(1).__init__],
    "a timer": lambda w: w.net.after(5, w.on_leave, w.net.peers[0]),
    "a list of sprites": lambda w: (made := arcade.SpriteList(), made.append(w.things[0]))[0],
    "an engine": lambda w: arcade.PhysicsEnginePlatformer(w.players[0], walls=w.things),
    "a dead sprite": lambda w: (w.things[0], w.things[0].kill())[0],
}


def started(saves, world=Walk):
    match = saves.start(world)
    match.server.world.net.add_bot("Robo")
    match.server.world.spawn(match.server.world.thing(), position=(500, 0))
    return match, match.server.world


@pytest.mark.parametrize("name", VALUES)
def test_a_value_comes_back_on_the_world_a_sprite_and_a_peer(saves, caplog, name):
    unbroken, world = started(saves)
    world.kept = world.players[0].kept = world.net.peers[0].kept = VALUES[name](world)
    loaded = saves.fork(unbroken)
    assert_go_on_alike(unbroken, loaded, 1)
    assert "lack" not in caplog.text


def test_a_long_chain_is_written_over_some_ticks_but_as_it_was_in_one(saves):
    match, world = started(saves)
    links = list(itertools.accumulate(range(3000), lambda last, _: Link(last)))
    world.chain = links[-1]
    file = saves.take(match)
    assert not file.exists()
    for link in links[1:]:
        link.after = None
    while not file.exists():
        match.step()
    link, length = saves.start(Walk, file).server.world.chain, 0
    while link:
        link, length = link.after, length + 1
    assert length == 2999


def test_what_the_comparison_cannot_see(saves):
    unbroken, world = started(saves, Workshop)
    world.kept = [
        np.float32(1.5),
        fractions.Fraction(1, 3),
        1j,
        Link,
        mismatches,
        double,
        SWORD,
        SWORD.damage,
    ]
    world.counts = collections.defaultdict(collections.deque)
    world.cells, world.dice = {Cell(3)}, np.random.default_rng(4)
    world.dice.random()
    again = saves.fork(unbroken).server.world
    assert list(map(type, again.kept)) == list(map(type, world.kept))
    assert again.kept == world.kept
    assert again.kept[-2] is SWORD
    assert again.kept[-1] is SWORD.damage
    assert again.counts["new"] == collections.deque()
    assert Cell(3) in again.cells
    assert again.dice.random() == world.dice.random()


def test_a_global_that_the_world_holds_and_has_changed_is_put_back(saves, monkeypatch):
    unbroken, world = started(saves, Workshop)
    world.prices = PRICES
    monkeypatch.setitem(PRICES, "sword", 9)
    file = saves.take(unbroken)
    PRICES["sword"] = 5
    assert saves.start(Workshop, file).server.world.prices is PRICES
    assert PRICES["sword"] == 9


class Workshop(Walk):
    def setup(self):
        super().setup()
        self.lock, self.tools = threading.Lock(), [lambda: "saw", lambda: "drill"]
        self.tool, self.doomed = self.tools[0], 1
        self.faces = [arcade.make_soft_circle_texture(8, color) for color in [(9, 0, 0), (0, 9, 0)]]
        self.waves, self.turns = (n for n in range(9)), itertools.cycle("ab")
        self.heights, self.tally = array.array("i", [1]), collections.defaultdict(lambda: 7)
        hits = self.hits = []
        self.note = lambda hit: hits.append(hit)


def test_what_cannot_be_saved_is_found_again_where_setup_made_it(saves):
    unbroken, world = started(saves, Workshop)
    world.tool, world.tools = world.tools[1], world.tools[::-1]
    world.things[0].texture = world.face = world.faces[1].flip_top_bottom()
    world.note("first")
    del world.doomed
    again = saves.fork(unbroken).server.world
    assert mismatches(world, again) == []
    assert (again.tool(), again.tools[1](), again.tally["x"]) == ("drill", "saw", 7)
    again.note("second")
    assert again.hits == ["first", "second"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda w: setattr(w, "tool", lambda: "new"), "self.tool"),
        (lambda w: w.hits.append({"by": Link(threading.Lock())}), "self.hits[...][...].after"),
        (lambda w: setattr(w.things[0], "plan", iter([1])), "thing.plan"),
        (lambda w: setattr(w, "ghost", arcade.Sprite()), "self.ghost"),
        (lambda w: setattr(w, "art", arcade.make_circle_texture(9, (1, 2, 3))), "self.art"),
        (lambda w: setattr(w, "table", np.array([None])), "self.table"),
        (lambda w: next(w.waves), "self.waves"),
        (lambda w: w.heights.append(2), "self.heights"),
    ],
)
def test_one_that_has_changed_and_cannot_be_saved_is_named_once(saves, caplog, change, named):
    match, world = started(saves, Workshop)
    del world.turns
    saves.take(match)
    assert "lack" not in caplog.text
    change(world)
    saves.take(match)
    again = saves.fork(match).server.world
    assert caplog.text.count("lack") == caplog.text.count(f"lack {named},") == 1
    assert again.tool() == "saw"


def test_saving_with_no_file_says_what_to_pass(caplog):
    match = net.testing.Match(Walk, 1)
    match.server.world.net.save()
    assert "--save FILE" in caplog.text
    with pytest.raises(net.UsageError, match="only on the server"):
        match.clients[0].world.net.save()
