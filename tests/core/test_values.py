"""Values keep their type and order, and large ones send only what has changed."""

import collections
import random
from dataclasses import dataclass, field
from fractions import Fraction

import arcade
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, on_server, run_until


@dataclass
class Stats:
    strength: int
    bag: list = field(default_factory=list, compare=False)


@dataclass
class Paint:
    at: arcade.Vec2
    color: arcade.types.Color
    amount: int
    wet: bool


class Holder(Walk):
    value = net.field(None)

    @net.on_client(Paint)
    def on_paint(self, paint):
        self.paint = paint


KEPT = [
    arcade.Vec2(1, 2.5),
    arcade.color.RED,
    arcade.LBWH(1, 2, 3, 4),
    Stats(3, [Stats(4), arcade.Vec2(0, 0)]),
    [np.float32(0.1), np.int64(7), np.bool_(True), np.uint8(200), np.float64(2)],
    frozenset([1]),
    collections.Counter("aab"),
    collections.OrderedDict(b=1, a=2),
    collections.defaultdict(list, a=[1]),
    {"b": 1, "a": 2},
]


@pytest.mark.parametrize("value", KEPT, ids=lambda value: type(value).__name__)
def test_a_value_keeps_its_type_and_causes_one_correction_at_most(value):
    match = Match(Holder, clients=1, link=LAG)
    client = match.clients[0]
    match.server.world.value = on_server(match, client).health = value
    match.run(1.5)
    assert repr(client.world.value) == repr(client.world.net.player.health) == repr(value)
    assert client.stats.corrections == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [(1, True), (0, 0.0), ((255, 0, 0, 255), arcade.color.RED), ([{1: 0, 2: 0}], [{2: 0, 1: 0}])],
)
def test_a_change_to_an_equal_value_is_sent(before, after):
    match = Match(Holder, clients=1)
    for value in (before, after):
        match.server.world.value = value
        match.run(0.2)
    assert repr(match.clients[0].world.value) == repr(after)


def test_a_dataclass_changed_in_place_is_sent():
    match = Match(Holder, clients=1)
    match.server.world.value = stats = Stats(1)
    match.run(0.2)
    stats.bag.append("rope")
    match.run(0.2)
    assert match.clients[0].world.value.bag == ["rope"]


def test_a_message_takes_numpys_scalars_and_arcades_tuples():
    match = Match(Holder, clients=1)
    match.server.world.net.send(Paint((np.float32(1), 2), arcade.color.RED, np.int64(3), np.True_))
    match.run(0.2)
    expected = Paint(arcade.Vec2(1.0, 2), arcade.color.RED, 3, True)
    assert repr(match.clients[0].world.paint) == repr(expected)


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (Fraction(1, 3), "Fraction"),
        (np.zeros(3), "ndarray"),
        (collections.namedtuple("Stranger", "a")(1), "Stranger.*import it by name"),
        ([0.5] * 500_000, "may take at most 4,000,000"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_kept_is_refused_by_name(value, name):
    match = Match(Holder, clients=0)
    match.server.world.value = value
    with pytest.raises(net.UsageError, match=f"'value' of the World.*{name}"):
        match.run(0.1)


def test_four_changes_a_second_in_a_large_grid_cost_under_2_kb():
    match, dice = Match(Holder, clients=1, link=BAD_WIFI), random.Random(1)
    client = match.clients[0]
    grid = match.server.world.value = [[dice.randrange(9) for _ in range(200)] for _ in range(200)]
    run_until(match, lambda: client.world.value == grid)
    match.run(1)
    before, live = client.stats.bytes_received, client.world.value
    for _ in range(20):
        grid[dice.randrange(200)][dice.randrange(200)] = 9
        match.run(0.25)
    assert (client.stats.bytes_received - before) / 5 <= 2000
    assert match.join().world.value == grid
    assert client.world.value is live
    assert live == grid


@pytest.mark.parametrize("whose", ["a remote sprite's", "the client's own"])
def test_a_sprites_large_field_is_sent_as_changes_too(whose):
    match = Match(Holder, clients=1, link=LAG)
    client = match.clients[0]
    sprite = add_thing(match) if whose == "a remote sprite's" else on_server(match, client)
    sprite.health = {(x, y): random.Random(x * y).random() for x in range(60) for y in range(60)}
    match.run(2)
    before = client.stats.bytes_received
    for number in range(8):
        sprite.health[number, -1] = sprite.health.pop((number, 5))
        match.run(0.25)
    match.run(0.5)
    assert client.stats.bytes_received - before < 10_000
    assert match.differences() == []


def test_a_large_field_that_is_for_its_owner_reaches_nobody_else():
    class Cards(Holder):
        @net.prefab
        def thing(self):
            self.things.append(sprite := box())
            net.attach(sprite, net.ServerAuthoritative(hand=net.field([], owner_only=True)))
            return sprite

    match = Match(Cards)
    world, dice = match.server.world, random.Random(1)
    hand = [dice.randbytes(15) for _ in range(2000)]  # They cannot be compressed.
    world.spawn(world.thing(), owner=world.net.peers[0]).hand = hand
    match.run(1)
    assert [len(client.world.things[0].hand) for client in match.clients] == [2000, 0]
    assert match.clients[1].stats.bytes_received < 10_000


def test_a_large_dict_keeps_its_order_when_a_key_moves_to_the_end():
    match = Match(Holder, clients=1)
    match.server.world.value = value = dict.fromkeys(range(400), 0)
    match.run(0.5)
    value[7] = value.pop(7) + 1
    match.run(0.5)
    assert list(match.clients[0].world.value.items()) == list(value.items())


def change(value, dice):
    key = dice.randrange(400)
    item = dice.choice([key, str(key), [key], {key: None}, {key}, Stats(key)])
    if isinstance(value, set):
        value ^= {key}
    elif isinstance(value, dict):
        value.pop(dice.randrange(400), None)
        value[key] = item
    elif dice.random() < 0.3:
        value[key : key + dice.randrange(3)] = [item] * dice.randrange(2)
    elif dice.random() < 0.3:
        value[:] = [*value[1:], item]
    elif isinstance(inner := value[key % len(value)], list | dict | set) and inner:
        change(inner, dice)
    else:
        value[key % len(value)] = item


@settings(max_examples=12)
@given(st.sampled_from([list, set, dict.fromkeys]), st.integers(0, 999))
def test_any_changes_to_a_large_value_arrive(kind, seed):
    match, dice = Match(Holder, clients=1, link=BAD_WIFI, seed=seed), random.Random(seed)
    match.server.world.value = value = kind(range(400))
    for _ in range(40):
        change(value, dice)
        match.run(dice.randrange(5) / 60)
    match.run(1.5)
    assert match.clients[0].world.value == value
    assert match.differences() == []
