"""Feeds arbitrary bytes to the relay, its users, a finder, a tunnel and the parsers of text.

The first byte picks a door. Valid secrets and cookies are put in where the input has zeros, so
that it gets past them.
"""

import contextlib
import re
import socket
from unittest import mock

from websockets.frames import Opcode
from websockets.uri import parse_uri
from websockets.utils import accept_key

import arcade_netsync as net
from arcade_netsync._relay import messages
from arcade_netsync._transport import websocket
from arcade_netsync._transport.address import LAN_PORT
from arcade_netsync._transport.codes import parse_code
from arcade_netsync._transport.destination import parse_destination, relay_for
from arcade_netsync._transport.network import TunnelFailure
from arcade_netsync._transport.pasted import unwrapped
from arcade_netsync._transport.pipe import MAX_MESSAGE
from arcade_netsync._transport.relay_name import RelayName
from arcade_netsync._transport.websocket import client_pipe, why_ended
from arcade_netsync._wire.packing import pack, unpack
from tests.connecting.internet import RELAY, RELAY_NAME, Internet
from tests.connecting.roles import Echo
from tests.connecting.strangers import Stranger
from tests.connecting.websockets_by_hand import REQUEST, LoopbackRelay, frame, request_from
from tests.programs.running import ROOT

KEY_FILE = ROOT / "tests" / "tools" / "format-1.key"
DOORS = 4
# Inputs after which the scene starts afresh.
LIFE = 2000
NEIGHBOUR = "192.168.1.9", 50_000
UPGRADED = (
    b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Accept: %b\r\n\r\n"
)


class Scene:
    """A listed host, a relayed guest, a finder beside the host, and a stranger."""

    def __init__(self):
        self.internet = internet = Internet()
        internet.log = []
        self.home, self.away = internet.machine("symmetric"), internet.machine()
        self.server = internet.host(self.home, Echo, listed="Ada's game", key_file=KEY_FILE)
        self.client = internet.guest(self.away, self.server, Echo)
        self.seeker = self.home.home.machine()
        self.finder = self.seeker.find(Echo, relay=RELAY_NAME)
        self.stranger = Stranger(internet.machine("public")).prove_address()
        self.stranger.ask(self.stranger.register("AAAAA-AAAAA"))
        self.traffic, internet.log = internet.log, None


def samples(name):
    if name == "codes":
        texts = "REW3K-5K6MQ", ' "rew3k 5k6mq".', "REW3K-5K6MQ@[::1]:7778", "udp://host:7777/"
        texts += ("REW3K-5K6MQ@wss://host:8443/netsync?a=b",)
        return [b"\0" + text.encode() for text in texts]
    if name == "tunnel":
        return _tunnel_samples()
    if name == "proxy":
        answers = b"200 OK", b"407 Who\r\nProxy-Authenticate: NTLM\r\nContent-Length: 2", b"403 No"
        settings = b"http://ada:p%40ss@proxy:3128/", b"[::1]:8080"
        return [b"\0HTTP/1.1 %b\r\n\r\n" % each for each in answers] + [
            b"\1" + each for each in settings
        ]
    scene = Scene()
    found = {_blanked(data) for data, _, _ in scene.traffic if not 20 <= data[0] <= 23}
    found.add(_blanked(messages.encode(messages.Unregister(bytes(8), bytes(16)))))
    found.add(_blanked(messages.encode(messages.Refused(bytes(8), 1))))
    found.add(messages.encode(messages.UnknownCircuit(bytes(8))))
    found.add(messages.encode(messages.Probe(bytes(8), bytes(8), bytes(8))))
    return [bytes([door]) + data[:300] for data in sorted(found) for door in range(DOORS)]


def _tunnel_samples():
    check = messages.encode(messages.Browse(bytes(8), bytes(16), bytes(8)))
    kinds = Opcode.BINARY, Opcode.PING, Opcode.PONG, Opcode.TEXT
    frames = [frame(check, kind, mask=False) for kind in kinds]
    frames += [
        frame(check[:9], fin=False, mask=False),
        frame(check[9:], Opcode.CONT, mask=False),
        frame(b"\x03\xe8", Opcode.CLOSE, mask=False),
    ]
    # A mask of zeros leaves the payload as it is.
    masked = [bytes([each[0], each[1] | 0x80]) + bytes(4) + each[2:] for each in frames]
    refusal = b"HTTP/1.1 403 No\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nno\r\n0\r\n\r\n"
    behind_each_door = (
        [REQUEST, request_from("192.0.2.1, 2001:db8::1%1, 127.0.0.2"), REQUEST + masked[0]],
        [*masked, b"".join(masked[4:6] + masked[:3])],
        [UPGRADED % b"", refusal],
        [*frames, b"".join(frames[4:6] + frames[:3])],
    )
    return [bytes([door]) + data for door, found in enumerate(behind_each_door) for data in found]


def _blanked(data):
    if messages.decode(data) is None:
        return data
    fields = unpack(data[3:])
    return data[:3] + pack([bytes(8), *(bytes(16) if _is_cookie(f) else f for f in fields[1:])])


def _is_cookie(field):
    return isinstance(field, bytes) and len(field) == messages.COOKIE_SIZE


class SceneTarget:
    def __init__(self):
        self.left = 0

    def __call__(self, data):
        if not data:
            return
        if self.left <= 0:
            self.scene, self.left = Scene(), LIFE
        self.left -= 1
        self.feed(self.scene, data[0] % DOORS, data[1:])


class RelayTarget(SceneTarget):
    def feed(self, scene, door, data):
        stranger, relay = scene.stranger, scene.internet.relay
        if door:
            data = data.replace(bytes(16), stranger.cookie, 1)
        if door > 1:
            data = data.replace(bytes(8), stranger.secret, 1)
        if door > 2 and isinstance(request := messages.decode(data), messages.Register):
            data = messages.encode(stranger.register(request.code, request.listing))
        sender = stranger.socket.address if door else ("198.51.100.250", 1)
        scene.internet.log = []
        scene.internet._relay_socket.waiting.append((data, sender, scene.internet.time))
        scene.internet.time += 0.001
        relay.update(scene.internet.time)
        if not door:
            assert sum(len(reply) for reply, _, _ in scene.internet.log) <= len(data)
        directory = relay.directory
        assert directory.rooms[scene.server.code].fingerprint == scene.server.fingerprint
        assert {room.address: room for room in directory.rooms.values()} == directory.hosts


class PeerTarget(SceneTarget):
    """A host and a guest, fed as if by the relay and as if by a neighbour."""

    def feed(self, scene, door, data):
        guest = scene.client._client.dialer.line.socket.inner
        host = scene.server._publicity.socket
        side, machine = (host, scene.home) if door % 2 else (guest, scene.away)
        from_relay = door < 2
        data = data.replace(bytes(8), side._contact.secret if from_relay else guest._circuit, 1)
        machine.sockets[0].waiting.append((data, RELAY if from_relay else NEIGHBOUR, 0))
        side.receive(side._now)
        assert all(isinstance(problem, str) for problem in scene.server.problems)


class FinderTarget(SceneTarget):
    """A finder, fed as if by the relay and as if by a host, and a host that is asked."""

    def feed(self, scene, door, data):
        lan, relay = scene.seeker.sockets
        if door == 0:
            beacon = next(each for each in scene.home.sockets if each.address[1] == LAN_PORT)
            beacon.waiting.append((data, NEIGHBOUR, 0))
            scene.server._publicity.update(0)
        elif door == 1:
            lan.waiting.append((data, NEIGHBOUR, 0))
        else:
            secret = scene.finder._searches[1]._contact.secret
            relay.waiting.append((data.replace(bytes(8), secret, 1), RELAY, 0))
        earlier = set(scene.finder.games)
        scene.finder.update(0.01)
        for game in set(scene.finder.games) - earlier:
            assert game.title.isprintable()
            assert len(game.title) <= 48
            parse_destination(game.address)
        assert all(problem.isprintable() for problem in scene.finder.problems)


class TunnelTarget:
    """The relay's end of a WebSocket and a player's, each before and after the handshake."""

    def __init__(self):
        self.relay = LoopbackRelay(trusted=["127.0.0.0/8"])

    def __call__(self, data):
        if not data:
            return
        door, cut = data[0] % DOORS, 1 + data[0] // DOORS * 4
        ours, theirs = socket.socketpair()
        feed = self.feed_relay if door < 2 else self.feed_player
        with ours:
            feed(ours, theirs, door % 2, [piece for piece in (data[1:cut], data[cut:]) if piece])

    def feed_relay(self, ours, theirs, opened, pieces):
        gate = self.relay.gate
        gate.take(theirs, ("127.0.0.1", 1))
        for piece in [REQUEST] * opened + pieces:
            with contextlib.suppress(ConnectionError):
                ours.sendall(piece)
            self.relay.step(0.001, wait=0)
        ours.close()
        self.relay.step(wait=0)
        self.relay.step(wait=0)
        assert theirs.fileno() == -1
        assert not (gate.connections or gate._open_by_home or gate._pending_by_home)

    def feed_player(self, ours, theirs, opened, pieces):
        pipe = client_pipe(theirs, "ws://relay")
        key = re.search(rb"Key: (\S+)", ours.recv(4096))[1].decode()
        for piece in [UPGRADED % accept_key(key).encode()] * opened + pieces:
            ours.sendall(piece)
            assert all(len(each) <= MAX_MESSAGE for each in pipe.receive(0, 1 << 16))
            pipe.send(b"datagram", 0)
        assert pipe.has_opened == opened
        assert why_ended(pipe).cause.isprintable()
        pipe.close()


class ProxyTarget:
    """A proxy's answer to CONNECT, and the setting that names a proxy."""

    def __call__(self, data):
        setting, answer = b"ada:secret@proxy", b"HTTP/1.1 407 Who\r\n\r\n"
        setting, answer = (data[1:], answer) if data and data[0] % 2 else (setting, data[1:])
        proxies = {"https": setting.decode(errors="surrogateescape")}
        ours, theirs = socket.socketpair()
        with (
            ours,
            theirs,
            mock.patch("urllib.request.getproxies", lambda: proxies),
            mock.patch("urllib.request.proxy_bypass", lambda host: False),
            mock.patch.object(websocket, "_connect", lambda *_: theirs),
        ):
            ours.sendall(answer)
            ours.shutdown(socket.SHUT_WR)
            opened = websocket.open_pipe("ws://relay")
        if isinstance(opened, TunnelFailure):
            assert opened.cause.isprintable() and "secret" not in opened.cause


class CodeTarget:
    def __call__(self, data):
        text = data[1:].decode(errors="surrogateescape")
        code = parse_code(text)
        assert code is None or (len(code), parse_code(code.lower())) == (11, code)
        with contextlib.suppress(net.UsageError):
            found = parse_destination(text, RELAY_NAME * (len(data) % 2))
            assert found.code in ("", parse_code(unwrapped(text).partition("@")[0]))
            for url in RelayName.parse(relay_for(text, RELAY_NAME)).tunnel_urls:
                assert parse_uri(url).host


TARGETS = {
    "relay": RelayTarget,
    "peers": PeerTarget,
    "finder": FinderTarget,
    "tunnel": TunnelTarget,
    "proxy": ProxyTarget,
    "codes": CodeTarget,
}
