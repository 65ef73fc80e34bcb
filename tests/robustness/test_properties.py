import enum
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arcade_netsync as net
from arcade_netsync._game.controls import ControlCodec
from arcade_netsync._replication.rings import PoseRing
from arcade_netsync._wire.columns import decode_columns, encode_columns
from arcade_netsync._wire.handshake import Terms
from arcade_netsync._wire.packing import pack, unpack
from arcade_netsync.testing import Match
from tests.core.test_messages import Chat, Talk
from tests.games import Controls, Walk, add_thing, on_server, run_until


class Mood(enum.Enum):
    CALM = 1


Pair = namedtuple("Pair", "left right")

keys = st.integers(-(2**63), 2**63 - 1) | st.text() | st.binary() | st.just(Mood.CALM)
values = st.recursive(
    keys | st.none() | st.floats(allow_nan=False),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.tuples(inner, inner)
        | st.builds(Pair, inner, inner)
        | st.sets(keys, max_size=3)
        | st.dictionaries(keys, inner, max_size=3)
    ),
    max_leaves=10,
)


class Holder(Walk):
    value = net.field(None)


@pytest.fixture(scope="module")
def holder():
    return Match(Holder, clients=1)


@given(values)
def test_any_sendable_value_round_trips(holder, value):
    holder.server.world.value = value
    holder.run(0.1)
    assert holder.clients[0].world.value == value


rows = st.lists(st.tuples(*[st.integers(0, 2**40) | st.integers(0, 9)] * 3), min_size=1)


@given(st.lists(rows, min_size=1, max_size=4))
def test_columns_round_trip(tables):
    counts = np.array([len(table) for table in tables])
    columns = np.concatenate(tables).T
    blocks = unpack(pack(encode_columns(columns, counts.cumsum() - counts, counts)))
    for block, table in zip(blocks, tables, strict=True):
        assert decode_columns(block, 3).T.tolist() == list(map(list, table))


steps = st.integers(-(2**31) + 1, 2**31 - 1)
poses = st.tuples(steps, steps, st.integers(0, 719), st.integers(0, 63))


@given(st.lists(st.tuples(poses, poses, poses), min_size=1, max_size=8), st.integers(1, 90))
def test_poses_round_trip_against_any_baselines(sprites, age):
    ring, slots = PoseRing(Terms(60, 20, 1 / 8, 720, 64, 0), len(sprites)), np.arange(len(sprites))
    base = np.full(len(sprites), 1000 - age)
    older = base - (age < 60)
    for index, column in zip((older[0], base[0], 1000), zip(*sprites, strict=True), strict=True):
        ring.poses[index % 64] = column
    found = ring.locate(*unpack(pack(ring.encode(1000, slots, base, older, [len(slots)])[0])))
    assert ring.decode(1000, *found).tolist() == [list(sprite[2]) for sprite in sprites]


@given(st.binary(min_size=12, max_size=12))
def test_any_bytes_are_controls_in_range(record):
    controls = ControlCodec(Controls).decode(record)
    assert max(abs(controls.x), abs(controls.y)) <= 1
    assert all(abs(number) < 1e8 for number in controls.aim)
    assert {type(controls.fire), type(controls.run)} == {bool}


links = st.builds(
    net.Link,
    rtt=st.floats(0, 0.5),
    jitter=st.floats(0, 0.2),
    loss=st.floats(0, 0.6) | st.just(1),
    burst=st.floats(1, 8),
    duplicate=st.floats(0, 0.5),
)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(links, st.floats(0.1, 2.5)), min_size=1, max_size=4),
    st.randoms(use_true_random=True),
)
def test_clients_converge_and_messages_arrive_once_in_order_on_any_network(phases, dice):
    match, sent = Match(Talk), []
    world = match.server.world
    for link, seconds in phases:
        for client in match.clients:
            client.link = link
        for _ in range(round(seconds * 10)):
            thing = add_thing(match, (dice.uniform(-999, 999), 0), (dice.uniform(-300, 300), 50))
            victim = dice.choice([thing, *world.things])
            victim.health = dice.randrange(100)
            if dice.random() < 0.6:
                victim.kill()
            sent.append(f"{len(sent)} " * dice.choice([1, 1, 600]))
            for side in (match.server, match.clients[0]):
                side.world.net.send(Chat(sent[-1]))
            match.clients[0].controls.x = dice.uniform(-1, 1)
            match.run(0.1)
    for thing in world.things:
        thing.velocity = 0, 0
    for client in match.clients:
        client.link, client.controls.x = net.Link(rtt=0.05), 0
    match.run(3)
    run_until(match, lambda: all(len(c.world.heard) == len(sent) for c in match.clients), 20)

    def state(things):
        return sorted((round(t.center_x * 8), round(t.center_y * 8), t.health) for t in things)

    assert [text for _, text in world.heard] == sent
    for client in match.clients:
        assert client.world.heard == sent
        assert state(client.world.things) == state(world.things)
        assert client.world.net.player.position == on_server(match, client).position
