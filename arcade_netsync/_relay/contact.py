"""What hosts, guests and finders share in talking to a relay: cookies, replies and complaints."""

import secrets
from typing import NamedTuple

from .._errors import ErrorKind
from .._transport.address import Address, is_loopback
from .._transport.network import Arrival, Network, Socket
from .._transport.silence import local_cause
from . import messages
from .locator import RelayLocator
from .messages import Refusal
from .pathfinder import Pathfinder
from .ways import TunnelWay, Way

# Seconds without an answer after which the relay is said not to answer.
PATIENCE = 4.0

_ERROR_KINDS: dict[Refusal | None, ErrorKind] = {
    Refusal.NO_SUCH_CODE: "no_such_code",
    Refusal.OTHER_GAME: "different_game",
    Refusal.FULL: "full",
}
_REFUSALS = {
    Refusal.NO_SUCH_CODE: (
        "No such code: the relay at {relay} knows no match {code}. Check the code, that the match "
        "is still on, and that its host uses the same relay."
    ),
    Refusal.OTHER_GAME: "The code {code} is for a match of another game. Run the same on both.",
    Refusal.FULL: "The relay is full ({relay}). Try again later, or use another relay.",
    Refusal.BUSY: "The relay is busy ({relay}). Try again in a moment.",
    Refusal.TAKEN: (
        "Another server holds the code {code} on the relay at {relay}. If it uses the same key "
        "file, stop it, or give each server a key file of its own."
    ),
}


class Moved(messages.Retry):
    """Not from the relay: we have taken another way to it, so a request must tell it that."""


class Received(NamedTuple):
    """One frame's arrivals.

    Attributes:
        messages: The relay's own.
        forwarded: What it passed on across circuits, each with its time of arrival.
        others: What came to the socket from anyone else.
    """

    messages: list[messages.Message]
    forwarded: list[tuple[bytes, float]]
    others: list[Arrival]


class RelayContact:
    """One socket's conversation with a relay, by UDP or through a tunnel."""

    def __init__(self, socket: Socket, network: Network, locator: RelayLocator) -> None:
        self.secret = secrets.token_bytes(messages.ID_SIZE)
        self._refusal: Refusal | None = None
        self._socket, self._locator = socket, locator
        self._paths = Pathfinder(socket, network, locator)
        self._wrong_version = self._is_guest = False

    @property
    def cookie(self) -> bytes:
        return self._paths.way.cookie if self._paths.way else messages.NO_COOKIE

    @property
    def refusal(self) -> Refusal | None:
        """Why the relay turned down the latest request or tunnel, if it did."""
        full = any(each and each.full for each in self._paths.tunnels.failures.values())
        return Refusal.FULL if full else self._refusal

    @property
    def tunnelled(self) -> bool:
        return isinstance(self._paths.way, TunnelWay)

    @property
    def silent(self) -> bool:
        return self._paths.silent

    @property
    def opening(self) -> bool:
        """Whether a tunnel's first try is under way, and nothing says that it is in vain."""
        failures = self._paths.tunnels.failures.values()
        doomed = self._wrong_version or any(each and each.lasting for each in failures)
        return None in failures and not doomed

    @property
    def out_of_ways(self) -> bool:
        """Whether there is no address for UDP, and every tunnel has failed."""
        return self._locator.found_none and self._paths.tunnels.all_failed

    def receive(self, now: float) -> Received:
        """Read the socket and the tunnels. Called once a frame, before any `send`."""
        received, paths = Received([], [], []), self._paths
        for data, tunnel, arrived in paths.receive_tunnelled(now):
            self._take(data, tunnel, arrived, received)
        for arrival in self._socket.receive(now):
            if (way := paths.udp.get(arrival[1])) is None:
                received.others.append(arrival)
            else:
                self._take(arrival[0], way, arrival[2], received)
        paths.update(now)
        return received

    def send(self, request: messages.Request) -> None:
        self._is_guest = isinstance(request, messages.Connect)
        self._paths.send(messages.encode(request), is_request=True)

    def forward(self, data: bytes, delay: float) -> None:
        """Send a datagram for the other end of a circuit."""
        self._paths.send(data, delay)

    def prefer_family_of(self, peer: Address) -> None:
        """Two ends can open their routers to each other only if the relay sees both in one."""
        self._paths.prefers_ipv6 = ":" in peer[0]

    def worth_probing(self, peer: Address) -> bool:
        """A peer in a tunnel has no port. One on a distant relay's own machine would be us."""
        return peer[1] != 0 and (not is_loopback(peer[0]) or self._paths.is_local)

    def close(self) -> None:
        """The socket stays open."""
        self._paths.tunnels.close()

    @property
    def error_kind(self) -> ErrorKind:
        """That of a guest's `complaint`."""
        return _ERROR_KINDS.get(self.refusal, "unreachable")

    def complaint(self, code: str = "") -> str:
        """Why the requests have come to nothing, for the player."""
        name, locator = self._locator.name, self._locator
        if self.refusal is not None:
            return _REFUSALS[self.refusal].format(relay=name, code=code)
        if self._wrong_version:
            return (
                f"The relay at {name} speaks another version of its protocol. "
                "Install the same release of arcade_netsync on both."
            )
        for url, failure in reversed(self._paths.tunnels.failures.items()):
            if failure is not None and failure.lasting:
                return f"Cannot reach the relay at {url}. {failure.cause}"
        if locator.failure is not None and not locator.addresses:
            return f"Cannot find the relay. {locator.failure}{self._tunnel_told(locator.failure)}"
        if self._paths.is_confined:
            own_host, own_port = self._socket.address
            return (
                f"A server that listens on {own_host} cannot reach the relay at {name}. "
                f'Listen on ":{own_port}".'
            )
        return f"The relay does not answer at {name}. {self._explain_silence()}"

    def _explain_silence(self) -> str:
        failures = self._paths.tunnels.failures
        if url := self._locator.name.url:
            return failure.cause if (failure := failures.get(url)) else "Check your connection."
        # Of a name's several addresses, one that cannot be sent to explains nothing.
        errors = [way.send_error for way in self._paths.udp.values()]
        if errors and all(errors):
            return local_cause(errors[0]) or ""
        return (
            "Check its address and that netsync-relay runs there. Some school and office networks "
            "let no UDP out, and block tunnels too: try another, such as a phone's hotspot."
            f"{self._tunnel_told()}"
        )

    def _tunnel_told(self, known: Exception | None = None) -> str:
        """How the tunnel most likely to pass a firewall failed, unless for the `known` cause."""
        for url, failure in reversed(self._paths.tunnels.failures.items()):
            if failure is not None and not str(known).startswith(failure.cause):
                return f" Tunnel to {url}: {failure.cause}"
        return ""

    def _take(self, data: bytes, way: Way, arrived: float, received: Received) -> None:
        if data and data[0] == messages.DATA:
            self._paths.heard_data()
            received.forwarded.append((data, arrived))
        elif (message := self._read(data, way)) is not None:
            received.messages.append(message)

    def _read(self, data: bytes, way: Way) -> messages.Message | None:
        """The message in a datagram from the relay. None if it is junk, forged or dealt with."""
        if data == bytes([messages.WRONG_VERSION]):
            self._wrong_version = True
        message = messages.decode(data)
        if not isinstance(message, messages.Reply):
            return message
        if not secrets.compare_digest(message.secret, self.secret):
            return Moved(self.secret, way.cookie) if self._paths.take_check(message, way) else None
        self._wrong_version = False
        # A host is introduced unasked, which does not show that the relay hears it.
        if self._is_guest or not isinstance(message, messages.Introduce):
            self._paths.heard_answer(way)
        if isinstance(message, messages.Retry):
            # Several requests may be under way. Only the first answer needs acting on.
            fresh, way.cookie = message.cookie != way.cookie, message.cookie
            return message if fresh else None
        if isinstance(message, messages.Refused) and message.reason in _REFUSALS:
            self._refusal = Refusal(message.reason)
        else:
            self._refusal = None
        return message
