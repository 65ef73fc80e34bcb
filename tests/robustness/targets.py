"""Feeds arbitrary bytes to a server or a client behind the encryption, as a joined peer could.

The first byte picks a door. Some doors add valid headers, so that the rest reaches deep parsers.
"""

import contextlib
import itertools
import math
import struct
from unittest import mock

import arcade_netsync as net
from arcade_netsync._errors import Malformed
from arcade_netsync._server.inbox import MessageInbox
from arcade_netsync._transport.dtls import Channel
from arcade_netsync._wire import handshake
from arcade_netsync._wire.connection import BUNDLE, CHUNK, FORWARDED, MESSAGES, STATE, _parts_of
from arcade_netsync._wire.packing import pack, unpack
from arcade_netsync._wire.reliable import Inbox
from arcade_netsync.testing import Match
from tests.core.test_messages import Chat, Order, Team
from tests.robustness.target_games import Everything, Rooms

PACKET, PAYLOAD, MESSAGE, OTHER, RIVALS = DOORS = range(5)
GAMES = Everything, Rooms
# Packets after which the match starts afresh, so that it stays near the samples' ticks.
LIFE = 250
AWKWARD = [None, True, "", "x", b"", [], [[]], [0], 0.5, 1e300, math.nan, -math.inf, -1, 0, 1, 2]
AWKWARD += [255, 65535, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, 2**64 - 1, 1e-307]
_HEADER = struct.Struct("<BHHIB")


def new_match(game):
    return Match(game, clients=1, interpolation_delay=0.05)


def samples(direction):
    """Real traffic towards the "server" or the "client", for each door."""
    return [sample for game in GAMES for sample in _samples_of(game, direction)]


def _samples_of(game, direction):
    packets, encrypt = [], Channel.encrypt

    def overhear(channel, packet):
        packets.append((channel, packet))
        return encrypt(channel, packet)

    # Compressed states would only ever test zlib's checksum.
    uncompressed = mock.patch("arcade_netsync._wire.snapshots._COMPRESS_FROM", 1 << 20)
    with mock.patch.object(Channel, "encrypt", overhear), uncompressed:
        match = new_match(game)
        client = match.clients[0]
        order = Order(Team.RED, [(1.0, 2.0)], {"a": Chat("b")}, None, None)
        for frame in range(120):
            client._client.watch_shots()
            client.controls.fire, client.controls.x = frame % 7 == 0, frame // 20 % 3 - 1
            if frame % 30 == 0:
                client.world.net.send(order)
                match.server.world.net.send(order)
                match.server.world.sprites[0].note = str(frame)
            match.step()
        own = client._client.dialer.line.channel
        match.close()
    found = []
    for channel, packet in packets:
        if (channel is own) == (direction == "server"):
            found.append(bytes([PACKET]) + packet)
            found += _behind_doors(packet[0], packet[_HEADER.size :], direction)
            if packet[0] < STATE and direction == "server":
                found.append(bytes([OTHER]) + packet)
    return found


def _behind_doors(kind, body, direction):
    if kind == STATE:
        yield bytes([PAYLOAD]) + (body if direction == "server" else body[4:])
    elif kind == CHUNK:
        length = int.from_bytes(body[3:7], "little")
        yield bytes([MESSAGE if body[0] == MESSAGES else OTHER]) + body[7:][:length]
    elif kind == FORWARDED:
        yield bytes([RIVALS]) + body
    elif kind == BUNDLE:
        for part in _parts_of(body):
            yield from _behind_doors(*part, direction)


def mutated(data, dice):
    """Change one value inside the msgpack that `data` ends in, or else one byte."""
    for start in (1, 3, 4):
        with contextlib.suppress(Malformed):
            if type(tree := unpack(data[start:])) is list:
                return data[:start] + pack(_changed(tree, dice))
    return _flipped(data, dice)


def _changed(value, dice):
    if type(value) is list and value and dice.random() < 0.93:
        at = dice.choices(range(len(value)), [len(pack(item)) ** 0.5 for item in value])[0]
        middle = (
            [_changed(value[at], dice)]
            if dice.random() < 0.9
            else [value[at]] * dice.choice([0, 2])
        )
        return [*value[:at], *middle, *value[at + 1 :]]
    if type(value) is bytes and value and dice.random() < 0.9:
        return mutated(b"\0" + value, dice)[1:]
    if type(value) is int and abs(value) < 2**62 and dice.random() < 0.5:
        return value + dice.choice([-2, -1, 1, 2, 64])
    return dice.choice(AWKWARD)


def _flipped(data, dice):
    at = dice.randrange(len(data))
    return data[:at] + bytes([dice.choice([0, 127, 255, dice.randrange(256)])]) + data[at + 1 :]


def header(connection):
    """A next packet that acknowledges everything."""
    numbers = (connection._received + 1) & 0xFFFF, connection._sequence & 0xFFFF
    return _HEADER.pack(STATE, *numbers, 0xFFFFFFFF, 0)


class Target:
    def __init__(self):
        self.left, self.games = 0, itertools.cycle(GAMES)

    def __call__(self, data):
        if len(data) < 2:
            return
        if self.left <= 0:
            self.match, self.left = new_match(next(self.games)), LIFE
        self.left -= 1
        self.feed(data[0] % len(DOORS), data[1:])


class ServerTarget(Target):
    def feed(self, door, data):
        server = self.match.server._server
        (session,) = server.sessions.values()
        if door == MESSAGE:
            with contextlib.suppress(Malformed):
                inbox = MessageInbox(0)
                inbox.add(data)
                for incoming in inbox.due(0, 0, 0):
                    server.simulation.calls.handler(incoming.call)(session.first.peer)
        elif door == OTHER:
            with contextlib.suppress(Malformed, handshake.OtherProtocol):
                server._sessions.admission.refusal(
                    handshake.Join.decode(data), ("127.0.0.1", 1), 1, 0, False
                )
        else:
            packet = header(session.connection) + data if door == PAYLOAD else data
            server.take_packet(session.route, packet, server.now)
            if session.ending is not None:  # As good as joining again, and far quicker.
                session.ending, session.inbox = None, MessageInbox(server.now)
                session.connection._inboxes = [Inbox(1 << 21) for _ in session.connection.outboxes]
                session.connection.messages.clear()
            session.connection.last_heard = server.now
            self.match.server.update(1 / 60)


class ClientTarget(Target):
    def feed(self, door, data):
        manager = self.match.clients[0]
        client = manager._client
        with contextlib.suppress(Malformed, net.NetworkError):
            if door == MESSAGE:
                client.session.receiver.mailbox.add_message(unpack(data))
                client.session.receiver.deliver(1 << 60)
            elif door == OTHER and data[1:2] in b"\x08\x09\x0a":
                client.session.receiver.take_large_value(unpack(data))
            elif door == OTHER:
                client.session.take_notice(unpack(data))
            elif door == RIVALS:
                client.session.take_forwarded(data)
            elif door == PACKET and data[0] < STATE:
                (handshake.Welcome if data[0] % 2 == 0 else handshake.Bye).decode(data)
        if door == PAYLOAD:
            index = (client.session._assembler.index + 1) & 0xFFFFFF
            data = header(client.connection) + index.to_bytes(4, "little") + data
        if door in (PACKET, PAYLOAD):
            client.dialer.receive = client.connection._transmit = lambda _: None
            client.dialer.packets, client.dialer.last_heard = [(data, client.now)], client.now
            manager.controls.fire = self.left % 16 == 0
            manager.update(1 / 60)
            if manager.error is not None:
                self.left = 0


TARGETS = {"server": ServerTarget, "client": ClientTarget}
