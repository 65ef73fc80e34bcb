"""Clients that have been kicked or shut out, and whose goodbye waits for what came before it."""

import contextlib
from dataclasses import dataclass

from .._errors import Malformed
from .._limits import LONGEST_GOODBYE
from .._transport.network import WaitingNetwork
from .._wire.connection import BYE, JOIN
from .._wire.handshake import Bye
from .._wire.reliable import BrokenLane
from .endpoint import Endpoint, Route
from .session import Session


@dataclass
class _Parting:
    """Its goodbye, and the time at which that is said whatever is missing."""

    bye: Bye
    deadline: float


class Partings:
    """Their players have left the match. Only their reliable lanes go on, until they are empty."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._partings: dict[Session, _Parting] = {}
        self._by_route: dict[Route, Session] = {}

    def add(self, session: Session, bye: Bye, now: float) -> None:
        self._partings[session] = _Parting(bye, now + LONGEST_GOODBYE)
        self._by_route.update(dict.fromkeys(session.routes, session))

    def take_packet(self, route: Route, packet: bytes, arrived: float) -> bool:
        """Whether it is from one of them. Only its acknowledgements count."""
        session = self._by_route.get(route)
        if session is None:
            return False
        if packet[0] == BYE:
            self._partings[session].deadline = 0
        elif packet[0] == JOIN:
            self._endpoint.transmit(route, session.welcome)
        else:
            session.route = route
            with contextlib.suppress(Malformed, BrokenLane):
                session.connection.receive(packet, arrived, lambda payload, arrived: True)
            session.connection.messages.clear()
        return True

    def update(self, now: float) -> None:
        for session, parting in list(self._partings.items()):
            if now < parting.deadline and session.connection.has_undelivered:
                session.connection.flush(now)
                continue
            del self._partings[session]
            for route in session.routes:
                del self._by_route[route]
                self._endpoint.dismiss(route, parting.bye, now)

    def finish(self, network: WaitingNetwork | None, now: float) -> None:
        """Block until each has been told goodbye, as far as that network can wait."""
        self._endpoint.is_closing = True
        while self._partings:
            self._endpoint.flush()
            passed = network.wait() if network else 0
            now += passed
            for arrival in self._endpoint.receive(now):
                self.take_packet(*arrival)
            for session, parting in self._partings.items():
                silence = now - session.connection.last_heard
                if not (network and passed) or silence > network.patience_with(
                    session.route.address
                ):
                    parting.deadline = 0
            self.update(now)
