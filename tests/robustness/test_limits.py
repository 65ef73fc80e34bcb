"""Misbehaving peers, stated limits, and counters that wrap."""

import tracemalloc
from dataclasses import dataclass

import pytest

import arcade_netsync as net
from arcade_netsync._server import server, simulation
from arcade_netsync._transport import listener
from arcade_netsync._transport.dtls import Channel
from arcade_netsync._wire.connection import MESSAGES, STATE, Connection
from arcade_netsync._wire.inputs import encode_inputs
from arcade_netsync._wire.packing import pack
from arcade_netsync.testing import Match
from tests.core.test_messages import Chat, Talk
from tests.core.test_rewind import ask, down_through, gallery
from tests.games import BAD_WIFI, LAG, Walk, add_thing, on_server, run_until, trace, wander


def connection_of(client):
    return client._client.connection


def assert_only_the_first_was_dropped(match, reason):
    run_until(match, lambda: match.clients[0].error, 30)
    assert reason in str(match.clients[0].error)
    match.run(0.5)
    assert match.clients[1].connected
    assert len(match.server.world.net.peers) == 1


@pytest.mark.parametrize(
    "packet", [b"\4", b"\4" + bytes(9) + b"junk", b"\5" + bytes(12), b"\x63" * 40]
)
def test_a_malformed_packet_is_dropped_and_counted(packet):
    match = Match(Walk, clients=1)
    client = match.clients[0]
    client._client.dialer.send(packet)
    wander(match, 1)
    assert match.server.stats.dropped == 1
    assert client.connected
    assert client.stats.corrections == 0


def test_extra_inputs_buy_no_speed():
    match = Match(Walk, clients=1)
    client, run = match.clients[0], bytes(10) + b"\x7f\0"
    start = match.server.world.tick
    for _ in range(60):
        for ahead in range(10, 100, 15):
            payload = encode_inputs(0, client.world.tick + ahead, 0.1, [run] * 20, [], [])
            connection_of(client).send(STATE, payload, client._client.now)
        match.step()
    assert 400 < on_server(match, client).center_x <= 400 + 5 * (match.server.world.tick - start)


def test_a_flood_of_messages_ends_with_a_reason():
    match = Match(Talk)
    for _ in range(5000):
        match.clients[0].world.net.send(Chat("spam"))
    assert_only_the_first_was_dropped(match, "more than 200 messages a second")


def test_an_oversized_message_is_refused_by_its_first_chunk():
    match = Match(Talk)
    connection_of(match.clients[0]).outboxes[MESSAGES].push(bytes(3_000_000))
    start = match.time
    assert_only_the_first_was_dropped(match, "larger than 2,097,152 bytes")
    assert match.time - start < 1


@pytest.mark.parametrize(
    "data",
    [
        pack([0, [1, "Chat", 5]]),
        pack([99, []]),
        b"\x92\x00" + b"\x92\x00" * 500 + b"\x00",
        b"\x92\x00\xdd\xff\xff\xff\xff",
        pack([0, [0, *[[0]] * 300_000]]),
    ],
    ids=["wrong type", "unknown", "nested", "false length", "too many items"],
)
def test_an_unreadable_message_ends_the_connection_rather_than_leave_a_gap(data):
    match = Match(Talk)
    connection_of(match.clients[0]).outboxes[MESSAGES].push(data)
    assert_only_the_first_was_dropped(match, "refused a message")
    assert match.server.world.heard == []


def test_a_number_that_could_not_be_sent_on_is_not_let_in():
    @dataclass
    class Bid:
        amount: int

    class Auction(Walk):
        best = net.field(0)

        @net.on_server(Bid)
        def on_bid(self, bid, peer):
            self.best = bid.amount

    match = Match(Auction)
    for amount in (2**63 - 1, 2**63):
        connection_of(match.clients[0]).outboxes[MESSAGES].push(pack([0, [1, "Bid", amount]]))
    assert_only_the_first_was_dropped(match, "does not fit in 64 bits")
    assert match.clients[1].world.best == 2**63 - 1


def test_the_largest_message_from_a_client_can_be_passed_on():
    class Relay(Talk):
        @net.on_server(Chat)
        def on_chat(self, chat, peer):
            self.net.send(Chat(f"{peer.name}: {chat.text}"))

    match, text = Match(Relay, clients=1, send_budget=5e6), "x" * (2**21 - 14)
    match.clients[0].world.net.send(Chat(text))
    run_until(match, lambda: match.clients[0].world.heard == [f"Player 1: {text}"], 30)


def never_acknowledge(client):
    connection_of(client).receive = lambda *packet: None


def test_a_client_that_never_acknowledges_cannot_grow_the_server(monkeypatch):
    monkeypatch.setattr("arcade_netsync._wire.connection._REMEMBERED", 64)  # To fill it sooner.
    match = Match(Walk, clients=1)
    for n in range(20):
        add_thing(match, velocity=(n, 1))
    never_acknowledge(match.clients[0])
    tracemalloc.start()
    try:
        match.run(15)
        before = tracemalloc.get_traced_memory()[0]
        match.run(20)
        assert tracemalloc.get_traced_memory()[0] - before < 15_000
    finally:
        tracemalloc.stop()
    assert match.server.world.net.peers[0].connected


def test_a_client_that_lets_messages_pile_up_is_dropped():
    match = Match(Talk)
    never_acknowledge(match.clients[0])
    for _ in range(9):
        match.server.world.net.send(Chat("x" * 1_000_000), to=match.server.world.net.peers[0])
    assert_only_the_first_was_dropped(match, "bytes of messages were waiting")


def test_too_many_sprites_is_an_error(monkeypatch):
    monkeypatch.setattr(simulation, "MAX_ENTITIES", 50)
    match = Match(Walk, clients=0)
    with pytest.raises(net.UsageError, match="at most 50 networked sprites"):
        for _ in range(50):
            add_thing(match)


def test_a_hello_costs_no_memory_and_gets_no_larger_reply():
    match, hello = Match(Walk, clients=0), Channel.dial().last_flight
    strangers = [match._network.open(("", 0)) for _ in range(1000)]
    for stranger in strangers:
        stranger.send(hello, match.server._server.socket.address)
    match.step()
    replies = [data for stranger in strangers for data, _, _ in stranger.receive(match.time)]
    assert len(replies) == listener.WORK_PER_FRAME
    assert max(map(len, replies)) <= len(hello)
    assert match.server._server.idle


@pytest.mark.parametrize("tick", [2**16, 3 * 2**16, 3 * 2**32])
def test_ticks_and_snapshot_numbers_wrap(monkeypatch, tick):
    monkeypatch.setattr(server, "FIRST_TICK", tick - 200)
    match, _, drawn = gallery()
    assert match.server.world.tick < tick
    while match.server.world.tick < tick + 100:
        match.clients[0].controls.x = 1 - match.clients[0].controls.x
        assert ask(match, down_through(drawn.center_x + 7))
    assert match.clients[0].stats.corrections == match.server.stats.dropped == 0


def test_packet_and_chunk_numbers_wrap(monkeypatch):
    init = Connection.__init__

    def start_late(connection, *args):
        init(connection, *args)
        connection._sequence = connection._received = connection._acked = 2**16 - 100
        for lane in (*connection.outboxes, *connection._inboxes):
            lane._next = 2**16 - 20

    monkeypatch.setattr(Connection, "__init__", start_late)
    match = Match(Talk, clients=1, link=BAD_WIFI)
    client, texts = match.clients[0], [str(n) for n in range(60)]
    for text in texts:
        client.world.net.send(Chat(text))
        match.server.world.net.send(Chat(text))
        match.run(0.1)
    match.run(1)
    assert client.world.heard == [text for _, text in match.server.world.heard] == texts
    assert client.stats.rtt == pytest.approx(0.15, abs=0.02)


def test_the_teleport_counters_wrap():
    match = Match(Walk, clients=1, link=LAG)
    client, thing = match.clients[0], add_thing(match)
    on_server(match, client).remove_from_sprite_lists.__self__.teleports = 2**16 - 35
    match.run(1)
    for n in range(70):
        net.teleport(thing, (n % 2 * 1000, 0))
        net.teleport(on_server(match, client), (n % 2 * 1000, 0))
        drawn = trace(match, lambda: (client.world.things[0], client.world.net.player), 0.05)
        assert {sprite.center_x for sprites in drawn for sprite in sprites} <= {0, 400, 1000}


def test_a_sprite_idle_for_longer_than_the_history_still_replicates():
    match = Match(Walk, clients=1, tick_rate=240, snapshot_rate=120)
    thing = add_thing(match)
    match.run(5, dt=0.05)
    thing.position, thing.health = (50, 60), 3
    match.run(1)
    drawn = match.clients[0].world.things[0]
    assert (drawn.position, drawn.health) == ((50, 60), 3)
