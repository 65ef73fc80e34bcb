"""A client's way to a host that it knows only by its join code.

To the client the host seems to sit at the relay's address. Datagrams start through the relay, take
a direct path once the host has confirmed one, and return to the relay if that falls silent.
"""

import math
import secrets
from concurrent.futures import Future
from dataclasses import dataclass

from .._errors import NetworkError
from .._limits import MAX_FRAME
from .._transport.address import Address, as_seen_from, is_loopback
from .._transport.family_sockets import FamilySockets
from .._transport.lan import LanSocket
from .._transport.network import Arrival, LocalNetwork, Socket
from .._transport.relay_name import RelayName
from . import messages
from .contact import PATIENCE, Moved, RelayContact
from .locator import RelayLocator
from .messages import DATA, DATA_HEADER, NO_ANSWER
from .paths import Challenges

# Seconds between two tries for a path: at first, and once `EAGER_FOR` seconds have brought none.
EAGER_INTERVAL, LAZY_INTERVAL, EAGER_FOR = 0.1, 3.0, 3.0
# Seconds of silence on a direct path after which the relay is used again.
DIRECT_SILENCE = 0.5
# Seconds for which a refusal must stand. After the relay restarts, a host is back within one.
REFUSAL_PATIENCE = 1.5


@dataclass
class Invitation:
    """What a guest joins, and how its wait for the relay stands. It outlasts any one socket."""

    code: str
    game: bytes
    relay: RelayName
    connect_timeout: float
    # Whether the relay has ever introduced us. From then on the client's own timeouts apply.
    introduced: bool = False
    # The client's time, and how much of it was spent waiting for the relay, and being refused.
    now: float = 0.0
    waited: float = 0.0
    refused: float = 0.0

    def check_patience(self, now: float, contact: RelayContact) -> None:
        """Raises if the relay will not bring us to the host."""
        elapsed, self.now = min(now - self.now, MAX_FRAME), now
        self.waited += elapsed
        if contact.refusal is not None:
            self.refused += elapsed
        # Our verdict comes before the client's own, which could not name the cause.
        patience = 0.8 * self.connect_timeout
        if not (contact.opening or contact.tunnelled):
            patience = min(patience, PATIENCE)
        if self.refused > REFUSAL_PATIENCE or self.waited > patience or contact.out_of_ways:
            raise NetworkError(contact.complaint(self.code), kind=contact.error_kind)


class GuestNetwork:
    """A `Network` for the client, whose sockets all lead to one host."""

    def __init__(self, inner: LocalNetwork, invitation: Invitation) -> None:
        self._inner, self._invitation = inner, invitation
        self._locator = RelayLocator(inner, invitation.relay)

    def listen(self, address: Address) -> Socket:
        return self._inner.listen(address)

    def open(self, towards: Address) -> "GuestSocket":
        return GuestSocket(self._inner, self._locator, self._invitation)

    def resolve(self, address: Address) -> Future[list[Address]]:
        """Each socket finds the relay itself, since a proxy may know a name that we do not."""
        found: Future[list[Address]] = Future()
        found.set_result([self._invitation.relay.address])
        return found


class GuestSocket:
    """A `Socket` with one circuit on the relay, and a direct path if the routers allow one."""

    def __init__(
        self, network: LocalNetwork, locator: RelayLocator, invitation: Invitation
    ) -> None:
        self.inner = FamilySockets(network)
        self._network, self._relay, self._invitation = network, invitation.relay.address, invitation
        self._contact = RelayContact(self.inner, network, locator)
        self._circuit = secrets.token_bytes(messages.ID_SIZE)
        self._header = bytes([DATA]) + self._circuit
        self._challenges = Challenges()
        # The host as the relay sees it, once introduced, and the last path that it confirmed.
        self._public: Address | None = None
        self._direct: Address | None = None
        self._introduced = False
        # Looks for a host that shares our public address, since few routers loop that back.
        self._lan: LanSocket | None = None
        # The client's latest datagram, while there is no circuit to carry it.
        self._held: tuple[bytes, float] | None = None
        self._now = 0.0
        self._heard_directly = self._last_try = -math.inf
        self._trying_since: float | None = None

    @property
    def address(self) -> Address:
        return self.inner.address

    @property
    def send_error(self) -> OSError | None:
        return None  # A probe that cannot be sent explains nothing. `Invitation` names real causes.

    @property
    def relayed(self) -> bool:
        return self._now - self._heard_directly > DIRECT_SILENCE

    @property
    def tunnelled(self) -> bool:
        return self.relayed and self._contact.tunnelled

    @property
    def awaits_relay(self) -> bool:
        """Whether it is still finding its way, which a new socket would have to start afresh."""
        return not self._invitation.introduced or self._contact.opening

    def receive(self, now: float) -> list[Arrival]:
        self._now = now
        received = self._contact.receive(now)
        for message in received.messages:
            self._take_from_relay(message)
        arrivals = [
            (data[DATA_HEADER:], self._relay, arrived)
            for data, arrived in received.forwarded
            if data.startswith(self._header)
        ]
        for data, sender, arrived in received.others:
            if data and data[0] == messages.MESSAGE:
                self._take_probe_reply(data, sender)
            elif sender == self._direct:
                self._heard_directly = now
                arrivals.append((data, self._relay, arrived))
        for data, neighbour in self._lan.receive(now) if self._lan else ():
            if self._probe_reply_in(data) is not None:
                self._probe(neighbour)
        if not self._invitation.introduced:
            self._invitation.check_patience(now, self._contact)
        self._seek_path()
        return arrivals

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        if self._direct is not None and not self.relayed:
            self.inner.send(data, self._direct, delay)
        elif self._introduced:
            self._contact.forward(self._header + data, delay)
        else:
            self._held = data, delay

    def close(self) -> None:
        self._close_lan()
        self._contact.close()
        self.inner.close()

    def _seek_path(self) -> None:
        """Ask for an introduction and probe, until there is a direct path."""
        if not self.relayed:
            self._trying_since = None
            return self._close_lan()
        if self._trying_since is None:
            self._trying_since = self._now
        eager = not self._introduced or self._now - self._trying_since < EAGER_FOR
        if self._now - self._last_try >= (EAGER_INTERVAL if eager else LAZY_INTERVAL):
            self._connect()
            # Neither needs the relay, which may be gone.
            for address in {self._public, self._direct}:
                if address is not None:
                    self._probe(address)

    def _connect(self) -> None:
        contact, invitation, self._last_try = self._contact, self._invitation, self._now
        room = invitation.code, invitation.game
        contact.send(messages.Connect(contact.secret, contact.cookie, *room, self._circuit))

    def _take_from_relay(self, message: messages.Message) -> None:
        if isinstance(message, Moved):
            self._trying_since = self._now  # The new way may allow a direct path.
        if isinstance(message, messages.Retry):
            self._connect()
        elif isinstance(message, messages.Introduce):
            self._meet(message)
        elif message == messages.UnknownCircuit(self._circuit):
            self._trying_since = self._now

    def _meet(self, introduction: messages.Introduce) -> None:
        self._introduced = self._invitation.introduced = True
        if self._held is not None:
            (data, delay), self._held = self._held, None
            self.send(data, self._relay, delay)
        host = messages.unpack_address(introduction.peer)
        public = as_seen_from(("::" if ":" in host[0] else "0.0.0.0", 0), host)
        if public is not None and public != self._public and self._contact.worth_probing(public):
            self._public = public
            self._contact.prefer_family_of(public)
            self._probe(public)
        if introduction.nearby and self.relayed and not is_loopback(host[0]):
            self._lan = self._lan or LanSocket(self._network)
            self._lan.broadcast(
                messages.encode(messages.Probe(self._circuit, NO_ANSWER, NO_ANSWER))
            )

    def _probe(self, address: Address, answer: bytes = NO_ANSWER) -> None:
        probe = messages.Probe(self._circuit, self._challenges.of(address), answer)
        self.inner.send(messages.encode(probe), address)

    def _probe_reply_in(self, data: bytes) -> messages.ProbeReply | None:
        reply = messages.decode(data)
        if isinstance(reply, messages.ProbeReply) and reply.circuit == self._circuit:
            return reply
        return None

    def _take_probe_reply(self, data: bytes, sender: Address) -> None:
        reply = self._probe_reply_in(data)
        if reply is None or not self.relayed:
            return
        if reply.challenge != NO_ANSWER:
            self._probe(sender, reply.challenge)
        elif self._challenges.is_answered(sender, reply.answer):
            self._direct, self._heard_directly = sender, self._now

    def _close_lan(self) -> None:
        if self._lan is not None:
            self._lan.close()
            self._lan = None
