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
from .._transport.lan import LanSocket
from .._transport.network import Arrival, LocalNetwork, Socket
from . import messages
from .contact import PATIENCE, RelayContact
from .messages import DATA, DATA_HEADER, NO_ANSWER
from .paths import Challenges, worth_probing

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
    relay: Address
    connect_timeout: float
    # Whether the relay has ever introduced us. From then on the client's own timeouts apply.
    introduced: bool = False
    # The client's time, and how much of it was spent waiting for the relay, and being refused.
    now: float = 0.0
    waited: float = 0.0
    refused: float = 0.0
    # The contact that was last refused. Those of the relay's other addresses may hear nothing.
    refused_contact: RelayContact | None = None

    def check_patience(self, now: float, contact: RelayContact) -> None:
        """Raises if the relay will not bring us to the host."""
        elapsed, self.now = min(now - self.now, MAX_FRAME), now
        self.waited += elapsed
        if contact.refusal is not None:
            self.refused_contact = contact
        if self.refused_contact is not None:
            self.refused += elapsed
        # Our verdict comes before the client's own, which could not name the cause.
        patience = min(PATIENCE, 0.8 * self.connect_timeout)
        if self.refused > REFUSAL_PATIENCE or self.waited > patience:
            raise NetworkError((self.refused_contact or contact).complaint(self.code))


class GuestNetwork:
    """A `Network` for the client, whose sockets all lead to one host."""

    def __init__(self, inner: LocalNetwork, invitation: Invitation) -> None:
        self._inner, self._invitation = inner, invitation

    def listen(self, address: Address) -> Socket:
        return self._inner.listen(address)

    def open(self, towards: Address) -> "GuestSocket":
        return GuestSocket(self._inner, towards, self._invitation)

    def resolve(self, address: Address) -> Future[list[Address]]:
        return self._inner.resolve(address)


class GuestSocket:
    """A `Socket` with one circuit on the relay, and a direct path if the routers allow one."""

    def __init__(self, network: LocalNetwork, relay: Address, invitation: Invitation) -> None:
        self.inner = network.open(relay)
        self._network, self._relay, self._invitation = network, relay, invitation
        self._contact = RelayContact(self.inner, invitation.relay, relay)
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

    def receive(self, now: float) -> list[Arrival]:
        self._now = now
        arrivals = []
        for data, sender, arrived in self.inner.receive(now):
            if sender == self._relay:
                if data.startswith(self._header):
                    arrivals.append((data[DATA_HEADER:], self._relay, arrived))
                else:
                    self._take_from_relay(data)
            elif data and data[0] == messages.MESSAGE:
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
            self.inner.send(self._header + data, self._relay, delay)
        else:
            self._held = data, delay

    def close(self) -> None:
        self._close_lan()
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

    def _take_from_relay(self, data: bytes) -> None:
        message = self._contact.read(data)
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
        public = as_seen_from(self.address, host)
        if public is not None and public != self._public and worth_probing(public, self._relay):
            self._public = public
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
