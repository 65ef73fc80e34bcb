"""A server's WebSockets from browsers. The match's own frames poll them."""

import heapq
import itertools
import socket
from collections import deque
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import cast

from websockets.http11 import Request

from .._limits import MAX_BROWSERS
from .address import BROWSER, Address, is_browser
from .gate import PipeServer, Refusal, Subnet
from .network import Arrival, Socket
from .plain import HELLO, LOADING, PlainConnection, identity_of

# Connections that may wait for the match's next frame, and those that one frame takes.
MAX_WAITING, TAKEN_PER_FRAME = 64, 4
# Seconds for which a page may be loading. It can say nothing while its Python starts.
LONGEST_LOAD = 300.0


class BrowserPipes(PipeServer):
    """Lets in only our own pages. When it is full, one that has not joined makes room.

    Attributes:
        players: The addresses that have been let into the match.
    """

    def __init__(self, trusted: Sequence[Subnet], is_our_page: Callable[[Request], bool]) -> None:
        self.players: set[Address] = set()
        super().__init__(MAX_BROWSERS, trusted, self.players.__contains__)
        self._is_our_page = is_our_page

    def allow_silence(self, address: Address, seconds: float) -> None:
        if (connection := self.connections.get(address)) is not None:
            connection.expires = self._now + seconds

    def _refusal(self, request: Request, home: str) -> Refusal | None:
        if not self._is_our_page(request):
            return HTTPStatus.FORBIDDEN, "Only the game's own page may join.\n"
        if len(self.connections) < MAX_BROWSERS:
            return None
        strangers = [each for each in self.connections.values() if each.address not in self.players]
        if not strangers:
            return HTTPStatus.TOO_MANY_REQUESTS, "There is no room for another browser.\n"
        self._close(max(strangers, key=lambda each: self._open_by_home[each.home]))
        return None

    def _new_address(self, host: str) -> Address:
        return cast(Address, (host, 0, BROWSER, next(self._serials)))


class Browsers:
    """A `Socket` that adds browsers to another's senders, and answers their handshakes."""

    def __init__(self, inner: Socket, pipes: BrowserPipes, fingerprint: str) -> None:
        self.address = inner.address
        self._inner, self._pipes, self._fingerprint = inner, pipes, fingerprint
        self._waiting: deque[tuple[socket.socket, Address]] = deque()
        self._greeted: set[Address] = set()
        # The pages that are loading, each with the identity that it will join with.
        self._loading: dict[Address, str | None] = {}
        self._delayed: list[tuple[float, int, bytes, Address]] = []
        self._serials = itertools.count()
        self._now = 0.0

    @property
    def send_error(self) -> OSError | None:
        return self._inner.send_error

    def hand_in(self, stream: socket.socket, peer: Address) -> None:
        """Take a connection whose request has not been read. Any thread may call this."""
        if len(self._waiting) < MAX_WAITING:
            self._waiting.append((stream, peer))
        else:
            stream.close()

    def receive(self, now: float) -> list[Arrival]:
        # On average a datagram has waited half a frame.
        half_frame, self._now = min(now - self._now, 0.1) / 2, now
        pipes = self._pipes
        pipes.wait(0)
        arrivals = [(data, sender, now - half_frame) for data, sender, _ in pipes.receive(now)]
        for _ in range(min(len(self._waiting), TAKEN_PER_FRAME)):
            pipes.take(*self._waiting.popleft())
        while self._delayed and self._delayed[0][0] <= now + half_frame:
            pipes.send(*heapq.heappop(self._delayed)[2:])
        self._forget_the_closed()
        return self._inner.receive(now) + arrivals

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        if not is_browser(to):
            self._inner.send(data, to, delay)
        elif delay:
            heapq.heappush(self._delayed, (self._now + delay, next(self._serials), data, to))
        else:
            self._pipes.send(data, to)

    def close(self) -> None:
        self.hang_up()
        self._inner.close()

    def hang_up(self) -> None:
        """Close the WebSockets alone."""
        while self._delayed:
            self._pipes.send(*heapq.heappop(self._delayed)[2:])
        while self._waiting:
            self._waiting.popleft()[0].close()
        self._pipes.close()

    def greet(self, data: bytes, sender: Address) -> PlainConnection | None:
        """Take a datagram that is no packet. Returns the connection that it established, if any."""
        if data.startswith(LOADING):
            self._loading[sender] = identity_of(data[1:])
            self._pipes.allow_silence(sender, LONGEST_LOAD)
        elif data == HELLO:
            connection = PlainConnection(self._fingerprint)
            self.send(connection.last_flight, sender)
            if sender not in self._greeted:
                self._greeted.add(sender)
                return connection
        return None

    def admit(self, address: Address) -> None:
        self._pipes.players.add(address)

    def dismiss(self, address: Address) -> None:
        self._pipes.players.discard(address)

    def is_loading(self, identity: str) -> bool:
        """Whether that player's page has been reloaded, and is on its way back."""
        return identity in self._loading.values()

    def _forget_the_closed(self) -> None:
        still_open = self._pipes.connections.keys()
        self._greeted &= still_open
        self._pipes.players.intersection_update(still_open)
        for address in self._loading.keys() - still_open:
            del self._loading[address]
