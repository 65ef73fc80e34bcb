"""A server's socket that also takes guests from a relay.

The server knows each guest by one address, its public one as the relay first saw it, whichever way
its datagrams travel. The guest chooses that way, and we answer by the way that it last used.
"""

import contextlib
from dataclasses import dataclass, field
from typing import cast

from .._errors import NetworkError
from .._transport.address import LAN_PORT, Address, as_seen_from, is_loopback
from .._transport.lan import LanSocket
from .._transport.network import Arrival, LocalNetwork, Socket
from . import messages
from .messages import DATA, DATA_HEADER, NO_ANSWER
from .paths import Challenges
from .registration import Registration

# Guests that are remembered, and direct paths to each, so that no relay or guest fills our memory.
MAX_GUESTS, MAX_PATHS = 2048, 4
# Seconds for which a silent guest is remembered, beyond the time for which it keeps its place.
MEMORY = 10.0
# Seconds of silence after which a guest no longer counts as relayed, and its direct path is left.
ACTIVE = 1.0


@dataclass(slots=True, eq=False)
class _Guest:
    """One circuit, as its host sees it."""

    circuit: bytes
    known_as: Address
    last_heard: float
    # The addresses at which it has answered a challenge, and the one in use. None is the relay.
    paths: list[Address] = field(default_factory=list)
    direct: Address | None = None


class HostSocket:
    """A `Socket` for the server. Clients that dial its address pass through untouched."""

    def __init__(
        self, inner: Socket, network: LocalNetwork, registration: Registration, grace: float
    ) -> None:
        self.inner = inner
        self._network, self._registration = network, registration
        self._contact = registration.contact
        self._memory = grace + MEMORY
        self._challenges = Challenges()
        self._by_circuit: dict[bytes, _Guest] = {}
        self._by_name: dict[Address, _Guest] = {}
        self._by_path: dict[Address, _Guest] = {}
        # Hears guests in the same home. It is opened when the first one turns up.
        self._lan: LanSocket | None = None
        self._now = self._last_sweep = 0.0
        self._closed = False

    @property
    def address(self) -> Address:
        return self.inner.address

    @property
    def send_error(self) -> OSError | None:
        return self.inner.send_error

    @property
    def relayed(self) -> bool:
        """Whether any guest's traffic goes through the relay."""
        return any(
            guest.direct is None and self._now - guest.last_heard < ACTIVE
            for guest in self._by_circuit.values()
        )

    @property
    def tunnelled(self) -> bool:
        return self._contact.tunnelled

    def receive(self, now: float) -> list[Arrival]:
        self._now = now
        received, arrivals = self._contact.receive(now), []
        self._registration.update(now)
        for message in received.messages:
            if isinstance(message, messages.Introduce):
                self._meet(message)
            else:
                self._registration.take(message)
        for data, arrived in received.forwarded:
            if (guest := self._by_circuit.get(data[1:DATA_HEADER])) is not None:
                guest.direct, guest.last_heard = None, now
                arrivals.append((data[DATA_HEADER:], guest.known_as, arrived))
        for data, sender, arrived in received.others:
            if data and data[0] == messages.MESSAGE:
                self._answer_probe(data, sender)
            elif (guest := self._by_path.get(sender)) is not None:
                guest.direct, guest.last_heard = sender, now
                arrivals.append((data, guest.known_as, arrived))
            else:
                arrivals.append((data, sender, arrived))
        for data, neighbour in self._lan.receive(now) if self._lan else ():
            if (source := as_seen_from(self.address, neighbour)) is not None:
                self._answer_probe(data, source)
        if now - self._last_sweep >= 1:
            self._sweep()
        return arrivals

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        guest = self._by_name.get(to)
        if guest is None:
            self.inner.send(data, to, delay)
        elif guest.direct is not None and self._may_go_direct(guest):
            self.inner.send(data, guest.direct, delay)
        else:
            self._contact.forward(bytes([DATA]) + guest.circuit + data, delay)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._registration.close()
            if self._lan is not None:
                self._lan.close()
            self.inner.close()

    def _may_go_direct(self, guest: _Guest) -> bool:
        """If a path is cut towards us only, our silence on it sends the guest back to the relay."""
        return self._now - guest.last_heard < ACTIVE or self._contact.silent

    def _meet(self, introduction: messages.Introduce) -> None:
        public = messages.unpack_address(introduction.peer)
        reachable = as_seen_from(self.address, public)
        if introduction.circuit not in self._by_circuit:
            # Guests in tunnels from one school all have the same host, and no port.
            name = (reachable or public) if public[1] else (*public, introduction.circuit)
            self._remember(_Guest(introduction.circuit, cast(Address, name), self._now))
        if reachable is not None and self._contact.worth_probing(reachable):
            # This opens our router to the guest's probes. The guest sets the pace, by asking again.
            self._reply(introduction.circuit, self._challenges.of(reachable), NO_ANSWER, reachable)
        if introduction.nearby and self._lan is None and not is_loopback(public[0]):
            with contextlib.suppress(NetworkError):  # The guest then stays on the relay.
                self._lan = LanSocket(self._network, LAN_PORT)

    def _answer_probe(self, data: bytes, sender: Address) -> None:
        probe = messages.decode(data)
        if not isinstance(probe, messages.Probe) or probe.circuit not in self._by_circuit:
            return
        if self._challenges.is_answered(sender, probe.answer):
            self._add_path(self._by_circuit[probe.circuit], sender)
            self._reply(probe.circuit, NO_ANSWER, probe.challenge, sender)
        else:
            self._reply(probe.circuit, self._challenges.of(sender), probe.challenge, sender)

    def _reply(self, circuit: bytes, challenge: bytes, answer: bytes, to: Address) -> None:
        self.inner.send(messages.encode(messages.ProbeReply(circuit, challenge, answer)), to)

    def _add_path(self, guest: _Guest, path: Address) -> None:
        if path in self._by_path:
            self._remove_path(path)
        if len(guest.paths) == MAX_PATHS:
            self._remove_path(guest.paths[0])
        guest.paths.append(path)
        self._by_path[path] = guest

    def _remove_path(self, path: Address) -> None:
        self._by_path.pop(path).paths.remove(path)

    def _remember(self, guest: _Guest) -> None:
        if guest.known_as in self._by_name:  # Its router has given that port to a newcomer.
            self._forget(self._by_name[guest.known_as])
        if len(self._by_circuit) == MAX_GUESTS:
            self._forget(min(self._by_circuit.values(), key=lambda each: each.last_heard))
        self._by_circuit[guest.circuit] = self._by_name[guest.known_as] = guest

    def _forget(self, guest: _Guest) -> None:
        del self._by_circuit[guest.circuit], self._by_name[guest.known_as]
        for path in list(guest.paths):
            self._remove_path(path)

    def _sweep(self) -> None:
        # Our own stall is not their silence.
        stall = max(self._now - self._last_sweep - 2, 0)
        self._last_sweep = self._now
        for guest in list(self._by_circuit.values()):
            guest.last_heard = min(guest.last_heard + stall, self._now)
            if self._now - guest.last_heard > self._memory:
                self._forget(guest)
