"""A server of WebSockets, and a relay's socket: that and UDP, on ports of the same number.

The far end of a WebSocket has the address `(host, 0, serial)`. Port 0 says that no datagram can
reach it directly, and keeps it apart from every UDP sender.
"""

import contextlib
import heapq
import ipaddress
import itertools
import selectors
import socket
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import cast

from websockets.http11 import Request
from websockets.server import ServerProtocol

from .address import Address, household, unmapped
from .network import Arrival
from .pipe import MAX_MESSAGE, QUIET, Pipe, send_at_once
from .udp import UdpSocket

Subnet = ipaddress.IPv4Network | ipaddress.IPv6Network
Refusal = tuple[HTTPStatus, str]

# Open connections from one household. A school has one address, so this leaves room for a class.
MAX_PER_HOUSEHOLD = 256
# Unfinished handshakes from one household. Those in all are as many as the open connections may be,
# up to `MAX_PENDING`. Past that the oldest goes, so slow ones cannot keep a quick one out.
MAX_PENDING, MAX_PENDING_PER_HOUSEHOLD = 1024, 128
# Seconds that a handshake may take, and that an open connection may send no datagram.
HANDSHAKE_TIMEOUT, IDLE_TIMEOUT = 5.0, 15.0
# Frames that are read in a second for each circuit of a connection. The rest wait.
FRAMES_PER_CIRCUIT = 1000
# Bytes read from one connection before the others have their turn.
READ_PER_TURN = 4096
# Connections in one turn: new ones, those with no circuit that are read, and those that are swept.
# A turn is thus short, and a crowd of them does not hold up the matches.
ACCEPTS_PER_TURN, OTHERS_PER_TURN, SWEPT_PER_TURN = 4, 4, 64
# Bytes that the kernel is asked to hold for a connection, each way.
KERNEL_BUFFER = 64 * 1024


@dataclass(slots=True, eq=False)
class _Connection:
    """One WebSocket, from its first byte on."""

    pipe: Pipe
    protocol: ServerProtocol
    address: Address
    # The household that it counts against. None for a trusted proxy that has not yet named one.
    home: str | None
    expires: float
    last_turn: int = 0
    paused: bool = False
    closed: bool = False


class PipeServer:
    """Serves the WebSockets that it is given to `take`. Call `wait` before each `receive`.

    Args:
        most_connections: How many may be open at once.
        trusted: The proxies whose X-Forwarded-For is believed.
        circuits_at: How many circuits end at an address.
    """

    def __init__(
        self,
        most_connections: int,
        trusted: Sequence[Subnet],
        circuits_at: Callable[[Address], int],
    ) -> None:
        self.connections: dict[Address, _Connection] = {}
        self.dropped = 0
        self._trusted, self._circuits_at = trusted, circuits_at
        self._most, self._most_pending = most_connections, min(most_connections, MAX_PENDING)
        self._pending: dict[Address, _Connection] = {}
        self._open_by_home: Counter[str | None] = Counter()
        self._pending_by_home: Counter[str | None] = Counter()
        self._serials = itertools.count()
        self._selector = selectors.DefaultSelector()
        self._ready: list[tuple[selectors.SelectorKey, int]] = []
        self._unswept: list[_Connection] = []
        self._now = self._last_sweep = 0.0

    def wait(self, seconds: float) -> None:
        """Sleep until there is something to do, or for this long."""
        if self._selector.get_map():  # Windows refuses to wait for nothing.
            self._ready = self._selector.select(0 if self._unswept else seconds)

    def receive(self, now: float) -> list[Arrival]:
        """One turn. It reads all that players have sent, and a little of the rest."""
        self._now, arrivals, others = now, [], []
        ready, self._ready = self._ready, []
        for key, _ in ready:
            if not isinstance(key.data, _Connection):
                arrivals += key.data(now)
            elif self._circuits_at(key.data.address):
                arrivals += self._read(key.data)
            else:
                others.append(key.data)
        for connection in heapq.nsmallest(OTHERS_PER_TURN, others, key=lambda each: each.last_turn):
            connection.last_turn = next(self._serials)
            arrivals += self._read(connection)
        self._sweep()
        return arrivals

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        if to not in self.connections or not self.connections[to].pipe.send(data, self._now):
            self.dropped += 1

    def close(self) -> None:
        for connection in [*self._pending.values(), *self.connections.values()]:
            self._close(connection)
        self._selector.close()

    def take(self, stream: socket.socket, peer: Address) -> None:
        """Start on a new connection's handshake."""
        host = unmapped(peer)[0]
        home = None if self._is_trusted(host) else household(peer)
        if home is not None and self._pending_by_home[home] >= MAX_PENDING_PER_HOUSEHOLD:
            return stream.close()
        if len(self._pending) >= self._most_pending:
            self._close(next(iter(self._pending.values())))
        protocol = ServerProtocol(max_size=MAX_MESSAGE, logger=QUIET)
        address, expires = self._new_address(host), self._now + HANDSHAKE_TIMEOUT
        connection = _Connection(Pipe(stream, protocol), protocol, address, home, expires)
        self._pending[address] = connection
        self._pending_by_home[home] += 1
        self._selector.register(stream, selectors.EVENT_READ, connection)

    def _read(self, connection: _Connection) -> list[Arrival]:
        if connection.closed:  # A newcomer has just pushed it out.
            return []
        pipe, now = connection.pipe, self._now
        datagrams = pipe.receive(now, READ_PER_TURN)
        if connection.address in self._pending:
            datagrams = []  # A client must wait for our response.
            if pipe.request is not None and not pipe.ended:
                self._answer(connection, pipe.request)
        elif datagrams:
            connection.expires = now + IDLE_TIMEOUT
        if pipe.ended:
            self._close(connection)
        elif pipe.frames > FRAMES_PER_CIRCUIT * (self._circuits_at(connection.address) or 1):
            connection.paused = True
            self._selector.unregister(pipe.stream)
        return [(data, connection.address, now) for data in datagrams]

    def _answer(self, connection: _Connection, request: Request) -> None:
        protocol, pipe = connection.protocol, connection.pipe
        address = self._new_address(self._caller(connection.address[0], request))
        home = household(address)
        refusal = self._refusal(request, home)
        try:
            response = protocol.reject(*refusal) if refusal else protocol.accept(request)
        except UnicodeEncodeError:  # websockets 16 quotes a bad header in its answer, and fails to.
            response = protocol.reject(HTTPStatus.BAD_REQUEST, "A header is not ASCII.\n")
        protocol.send_response(response)
        pipe.flush()
        if not pipe.is_open:
            pipe.ended = True
            return
        self._forget(connection)
        connection.address, connection.home = address, home
        connection.expires = self._now + IDLE_TIMEOUT
        self.connections[address] = connection
        self._open_by_home[home] += 1

    def _refusal(self, request: Request, home: str) -> Refusal | None:
        if len(self.connections) >= self._most or self._open_by_home[home] >= MAX_PER_HOUSEHOLD:
            return HTTPStatus.TOO_MANY_REQUESTS, "The relay is full.\n"
        return None

    def _caller(self, host: str, request: Request) -> str:
        """Each proxy adds its own caller on the right. What stands before that may be made up."""
        hops = ",".join(request.headers.get_all("X-Forwarded-For")).split(",")
        with contextlib.suppress(ValueError):
            while hops and self._is_trusted(host):
                ip = ipaddress.ip_address(hops.pop().strip().partition("%")[0])
                host = str(getattr(ip, "ipv4_mapped", None) or ip)
        return host

    def _is_trusted(self, host: str) -> bool:
        return any(ipaddress.ip_address(host) in subnet for subnet in self._trusted)

    def _new_address(self, host: str) -> Address:
        return cast(Address, (host, 0, next(self._serials)))

    def _sweep(self) -> None:
        """Look at each connection once a second, and at only a few in one turn."""
        if not self._unswept and self._now - self._last_sweep >= 1:
            self._last_sweep = self._now
            self._unswept = [*self._pending.values(), *self.connections.values()]
        for _ in range(min(len(self._unswept), SWEPT_PER_TURN)):
            if not (connection := self._unswept.pop()).closed:
                self._renew(connection)

    def _renew(self, connection: _Connection) -> None:
        pipe = connection.pipe
        pipe.flush()
        pipe.frames = 0
        if self._now > connection.expires or pipe.is_dead(self._now):
            self._close(connection)
        elif connection.paused:
            connection.paused = False
            self._selector.register(pipe.stream, selectors.EVENT_READ, connection)

    def _close(self, connection: _Connection) -> None:
        self._forget(connection)
        if not connection.paused:
            self._selector.unregister(connection.pipe.stream)
        connection.pipe.close()
        connection.closed = True

    def _forget(self, connection: _Connection) -> None:
        pending = connection.address in self._pending
        counts = self._pending_by_home if pending else self._open_by_home
        del (self._pending if pending else self.connections)[connection.address]
        counts[connection.home] -= 1
        if not counts[connection.home]:
            del counts[connection.home]


class Gate(PipeServer):
    """A `Socket` on which some senders are WebSockets.

    Args:
        door: A listening TCP socket, or None to take UDP alone.
    """

    def __init__(
        self,
        udp: UdpSocket,
        door: socket.socket | None,
        most_connections: int,
        trusted: Sequence[Subnet],
        circuits_at: Callable[[Address], int],
    ) -> None:
        super().__init__(most_connections, trusted, circuits_at)
        self.address = udp.address
        self._udp, self._door = udp, door
        self._selector.register(udp, selectors.EVENT_READ, udp.receive)
        if door is not None:
            door.setblocking(False)
            self._selector.register(door, selectors.EVENT_READ, self._accept)

    @property
    def send_error(self) -> OSError | None:
        return self._udp.send_error

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        if to[1]:
            self._udp.send(data, to, delay)
        else:
            super().send(data, to)

    def close(self) -> None:
        super().close()
        if self._door is not None:
            self._door.close()
        self._udp.close()

    def _accept(self, now: float) -> list[Arrival]:
        assert self._door is not None
        # An error means that none is left, or that the caller has already gone.
        with contextlib.suppress(OSError):
            for _ in range(ACCEPTS_PER_TURN):
                stream, peer = self._door.accept()
                send_at_once(stream)
                self.take(stream, peer)
        return []


def open_door(address: Address) -> socket.socket:
    """Listen for TCP where a UDP socket is bound. Raises OSError."""
    family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
    door = socket.create_server(
        address, family=family, backlog=MAX_PENDING, dualstack_ipv6=address[0] == "::"
    )
    # Connections inherit these.
    for option in (socket.SO_SNDBUF, socket.SO_RCVBUF):
        door.setsockopt(socket.SOL_SOCKET, option, KERNEL_BUFFER)
    return door
