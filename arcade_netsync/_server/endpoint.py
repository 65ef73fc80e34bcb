"""The server's socket: it turns datagrams into each association's packets, and back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._limits import PACKET_BURST, PACKET_RATE
from .._transport.address import Address, is_browser
from .._transport.network import Socket
from .._transport.secure import PACKET, Key, SecureConnection
from .._wire.handshake import Bye
from .._wire.rate import Bucket

if TYPE_CHECKING:
    from .._transport.browsers import Browsers

# Seconds that an association may stay without joining, and that a goodbye is repeated on demand.
JOIN_TIMEOUT, LINGER = 12.0, 5.0
# Associations without a session. Beyond it the oldest goes, which bounds their memory.
MAX_STRANGERS = 256
# A goodbye is never acknowledged, so it is sent this many times.
GOODBYES = 3


@dataclass(eq=False)
class Route:
    """An established association. A session has two for a moment when it reconnects."""

    channel: SecureConnection
    address: Address
    packets: Bucket
    # Until it has a session, or once it has been told goodbye: when to forget it.
    expires: float
    farewell: bytes | None = None
    # Who has proved to be at the other end, and when.
    identity: str = ""
    identified_at: float = 0.0

    def identify(self, proof: bytes, now: float) -> str:
        """Empty if the proof is false. A true one is checked only once."""
        if not self.identity:
            self.identity, self.identified_at = self.channel.identify(proof) or "", now
        return self.identity


class Endpoint:
    """Knows routes, and nothing of what their packets mean."""

    def __init__(
        self, socket: Socket, key: Key, tick_rate: int, browsers: "Browsers | None" = None
    ) -> None:
        self.socket = socket
        # The time of its last frame, on the clock that its socket knows.
        self.now = 0.0
        self.listener = key.accept_on(socket)
        self.routes: dict[Address, Route] = {}
        self.bytes_sent = self.bytes_received = self.dropped = 0
        # Nobody new is answered any more.
        self.is_closing = False
        self._browsers = browsers
        self._packet_rate = PACKET_RATE + tick_rate
        self._strangers: dict[Route, None] = {}
        self._outgoing: list[tuple[Route, bytes]] = []

    def receive(self, now: float) -> list[tuple[Route, bytes, float]]:
        """Each packet with its route and its time of arrival."""
        self.now, routes, packets = now, self.routes, []
        self.listener.begin_frame(now)
        for data, sender, arrived in self.socket.receive(now):
            if not data or data[0] != PACKET:
                channel = None if self.is_closing else self._greet(data, sender)
                if channel is not None:
                    self._open(channel, sender, now)
                continue
            route = routes.get(sender)
            packet = route.channel.decrypt(data) if route else None
            if route is None or not packet or not route.packets.take(now):
                self.dropped += 1
                continue
            self.bytes_received += len(data)
            packets.append((route, packet, arrived))
        for stranger in list(self._strangers):
            if stranger.expires < now:
                self.forget(stranger)
        return packets

    def transmit(self, route: Route, packet: bytes) -> None:
        self._outgoing.append((route, packet))

    def flush(self) -> None:
        """Like work is done together: a system call leaves the CPU's caches cold for Python."""
        if not self._outgoing:
            return
        datagrams = [(r.channel.encrypt(packet), r.address) for r, packet in self._outgoing]
        self._outgoing.clear()
        for data, address in datagrams:
            if data:
                self.bytes_sent += len(data)
                self.socket.send(data, address)

    def keep(self, route: Route) -> None:
        """It has joined, so it no longer expires."""
        self._strangers.pop(route, None)
        if self._browsers is not None and is_browser(route.address):
            self._browsers.admit(route.address)

    def is_on_its_way_back(self, route: Route) -> bool:
        """A page that is reloaded can take longer to start than a silent client is waited for."""
        return self._browsers is not None and self._browsers.is_loading(route.identity)

    def dismiss(self, route: Route, bye: Bye, now: float) -> None:
        route.farewell, route.expires = bye.encode(), now + LINGER
        self._strangers[route] = None
        for _ in range(GOODBYES):
            self.transmit(route, route.farewell)

    def forget(self, route: Route) -> None:
        self._strangers.pop(route, None)
        if self.routes.get(route.address) is route:
            del self.routes[route.address]
        if self._browsers is not None:
            self._browsers.dismiss(route.address)

    def close(self) -> None:
        self.flush()
        self.routes.clear()
        self.socket.close()

    def _greet(self, data: bytes, sender: Address) -> SecureConnection | None:
        if self._browsers is not None and is_browser(sender):
            return self._browsers.greet(data, sender)
        return self.listener.receive(data, sender)

    def _open(self, channel: SecureConnection, address: Address, now: float) -> None:
        packets = Bucket(self._packet_rate, PACKET_BURST, now)
        route = self.routes[address] = Route(channel, address, packets, now + JOIN_TIMEOUT)
        self._strangers[route] = None
        while len(self._strangers) > MAX_STRANGERS:
            self.forget(next(iter(self._strangers)))
