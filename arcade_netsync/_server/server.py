"""The server's frame: read datagrams, run the ticks that are due, send."""

import logging
import math
import secrets
from collections.abc import Callable

from .._errors import Malformed
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.settings import Config
from .._limits import MAX_FRAME, MAX_HISTORY, MESSAGE_RATE
from .._replication.feed import Feed
from .._transport.address import Address, format_address
from .._transport.dtls import APPLICATION_DATA
from .._transport.keys import Key
from .._transport.listener import Listener
from .._transport.network import Socket
from .._wire.connection import BYE, EVENTS, JOIN, MESSAGES, PING, SILENCE
from .._wire.handshake import PROTOCOL_VERSION, Bye, Join, OtherProtocol, Terms, Welcome
from .._wire.packing import unpack
from .._wire.reliable import BrokenLane
from .admission import Admission
from .broadcast import Broadcast
from .inputs import InputQueue, TickClock
from .session import Route, Session
from .simulation import ServerSimulation

log = logging.getLogger("arcade_netsync")

FIRST_TICK = 0
# Seconds that an association may stay without joining, and that a goodbye is repeated on demand.
JOIN_TIMEOUT, LINGER = 12.0, 5.0
# Associations without a session. Beyond it the oldest goes, which bounds their memory.
MAX_STRANGERS = 256
# Seconds between packets to a client that gets no snapshots.
KEEP_ALIVE = 0.2
# A goodbye is never acknowledged, so it is sent this many times.
GOODBYES = 3


def terms_of(config: Config, seed: int | None) -> Terms:
    history = math.ceil(2 * (config.max_rewind + 1.1) * config.snapshot_rate)
    return Terms(
        config.tick_rate,
        config.snapshot_rate,
        config.position_precision,
        round(360 / config.angle_precision),
        min(max(history, 16), MAX_HISTORY),
        secrets.randbits(32) if seed is None else seed & 0xFFFFFFFF,
    )


class Server:
    def __init__(
        self, rules: Rules, config: Config, socket: Socket, key: Key, seed: int | None
    ) -> None:
        self.now = 0.0
        self.bytes_sent = self.bytes_received = 0
        self.socket, self.listener = socket, Listener(socket, key)
        self.terms = terms_of(config, seed)
        self.simulation = ServerSimulation(rules, config, self.terms, FIRST_TICK)
        self.broadcast = Broadcast(self.simulation, config.interpolation_delay)
        # What the client in this same process sends as its token, to be let in regardless.
        self.host_token = secrets.token_hex(16)
        self.after_snapshot: Callable[[], None] = lambda: None
        self._config, self._admission = config, Admission(rules, config)
        self._routes: dict[Address, Route] = {}
        self._strangers: dict[Route, None] = {}
        self._outgoing: list[tuple[Route, bytes]] = []
        self._clock = TickClock(config.tick_rate)
        self._dropped = 0
        # Ticks of time that have passed and not yet been simulated.
        self._backlog = 0.0

    @property
    def sessions(self) -> dict[Peer, Session]:
        """The clients that have joined. Bots have no session."""
        return self.simulation.sessions

    @property
    def dropped(self) -> int:
        return self._dropped + self.listener.dropped

    @property
    def idle(self) -> bool:
        return not (self._routes or self.listener.busy)

    @property
    def until_next_tick(self) -> float:
        return (1 - self._backlog) / self.terms.tick_rate

    def update(self, delta_time: float) -> None:
        simulation, terms = self.simulation, self.terms
        self.now += delta_time
        if delta_time > max(MAX_FRAME, 2 * simulation.dt):
            for session in simulation.sessions.values():  # Our stall is not their silence.
                session.connection.last_heard += delta_time
            delta_time = simulation.dt
        self._backlog += delta_time * terms.tick_rate
        self._clock.origin = self.now - (simulation.tick + self._backlog) / terms.tick_rate
        self._receive()
        self._tend()
        while self._backlog >= 1 - 1e-6:
            self._backlog -= 1
            simulation.advance()
            if terms.is_snapshot(simulation.tick):
                self.broadcast.capture(terms.index_at(simulation.tick))
                self.after_snapshot()
            self.broadcast.send(self.now)
        for session in simulation.sessions.values():
            connection = session.connection
            if session.peer.connected:
                connection.flush(self.now)
            if self.now - connection.last_sent >= KEEP_ALIVE:
                connection.send(PING, b"", self.now)
        self._flush()

    def close(self) -> None:
        try:
            for session in list(self.simulation.sessions.values()):
                self._end(session, session.ending or "The server has shut down.")
        finally:
            self._flush()
            self._routes.clear()
            self.socket.close()

    def _receive(self) -> None:
        now, routes, packets = self.now, self._routes, []
        self.listener.begin_frame(now)
        for data, sender, arrived in self.socket.receive(now):
            if not data or data[0] != APPLICATION_DATA:
                if (channel := self.listener.receive(data, sender)) is not None:
                    self._add_route(
                        Route.open(channel, sender, self.terms.tick_rate, now, JOIN_TIMEOUT)
                    )
                continue
            route = routes.get(sender)
            packet = route.channel.decrypt(data) if route else None
            if route is None or not packet or not route.packets.take(now):
                self._dropped += 1
                continue
            self.bytes_received += len(data)
            packets.append((route, packet, arrived))
        for route, packet, arrived in packets:
            self.take_packet(route, packet, arrived)

    def take_packet(self, route: Route, packet: bytes, arrived: float) -> None:
        session = route.session
        try:
            if route.farewell is not None:
                self._transmit(route, route.farewell)
            elif packet[0] == JOIN:
                self._join(route, packet)
            elif session is None:
                raise Malformed("a packet before joining")
            elif packet[0] == BYE:
                session.ending = "You left."
            elif session.ending is None:
                session.route = route
                session.connection.receive(packet, arrived, session.inputs.receive)
                if session.connection.messages:
                    self._deliver(session)
        except Malformed:
            self._dropped += 1
        except BrokenLane as error:
            assert session is not None
            session.ending = str(error)

    def _deliver(self, session: Session) -> None:
        messages = session.connection.messages
        while messages:
            lane, data = messages.popleft()
            if session.ending is not None:
                continue
            if not session.message_allowance.take(self.now):
                raise BrokenLane(f"You sent more than {MESSAGE_RATE} messages a second.")
            try:
                if lane != MESSAGES:
                    raise Malformed("only the server has events")
                deliver = self.simulation.decode_message(unpack(data))
            except Malformed as error:  # Skipping it would leave a silent gap in the order.
                self._dropped += 1
                raise BrokenLane(f"The server refused a message: {error}.") from None
            deliver(session.peer)

    def _join(self, route: Route, packet: bytes) -> None:
        self.listener.forget(route.address)
        try:
            join = Join.decode(packet)
        except OtherProtocol:
            reason = (
                f"The server speaks version {PROTOCOL_VERSION} of the arcade_netsync protocol and "
                f"this game version {int.from_bytes(packet[1:2], 'big')}. "
                "Install the same release on both."
            )
            return None if route.session else self._dismiss(route, Bye(reason))
        if route.session is not None:
            return self._welcome(route, route.session)
        if join.ticket:
            return self._rejoin(route, join.ticket)
        host = secrets.compare_digest(join.token.encode(errors="replace"), self.host_token.encode())
        if not host and self._admission.must_wait(route.address, self.now):
            return None
        players = len(self.simulation.sessions)
        if (
            refusal := self._admission.refusal(join, route.address, players, self.now, host)
        ) is not None:
            cause = refusal.reason or f"Its {refusal.topic} differ."
            log.info("Refused %s: %s", format_address(route.address), cause)
            return self._dismiss(route, refusal)
        return self._admit(route, join.name, self._config.token if host else join.token)

    def _admit(self, route: Route, name: str, token: str) -> None:
        simulation, config = self.simulation, self._config
        peer = simulation.add_peer(name)
        feed = Feed(simulation.table, self.broadcast.visibility, peer)
        inputs = InputQueue(simulation.rules.controls, simulation.tick, self._clock)
        session = Session(
            peer,
            route,
            feed,
            inputs,
            self.terms,
            self._transmit,
            config.send_budget,
            self.now,
        )
        peer.token, peer.controls = token, inputs.controls
        simulation.sessions[peer] = route.session = session
        self._strangers.pop(route, None)
        for notice in simulation.layouts.values():
            session.connection.outboxes[EVENTS].push(notice)
        log.info("%r joined from %s", peer.name, format_address(route.address))
        self._welcome(route, session)
        simulation.world.on_join(peer)

    def _rejoin(self, route: Route, ticket: bytes) -> None:
        for session in self.simulation.sessions.values():
            if secrets.compare_digest(session.ticket, ticket) and session.ending is None:
                for stale in session.routes:
                    if stale is not session.route:
                        self._forget(stale)
                session.routes, route.session = [session.route, route], session
                self._strangers.pop(route, None)
                return self._welcome(route, session)
        return self._dismiss(
            route, Bye("The connection was lost, and the server no longer holds your place.")
        )

    def _welcome(self, route: Route, session: Session) -> None:
        config = self._config
        timing = self.simulation.tick, config.reconnect_grace, config.interpolation_delay
        self._transmit(
            route, Welcome(self.terms, session.peer.id, session.ticket, *timing).encode()
        )

    def _tend(self) -> None:
        now, patience = self.now, max(self._config.reconnect_grace, 2 * SILENCE)
        for session in list(self.simulation.sessions.values()):
            silence = now - session.connection.last_heard
            session.peer.connected = silence < SILENCE
            if session.ending is not None or silence > patience:
                self._end(session, session.ending or "The connection timed out.")
        for route in [route for route in self._strangers if route.expires < now]:
            self._forget(route)

    def _end(self, session: Session, reason: str) -> None:
        log.info("%r left: %s", session.peer.name, reason)
        session.ending = reason
        session.connection.flush(self.now, timeout=0)
        for route in session.routes:
            self._dismiss(route, Bye(reason))
        self.simulation.remove_peer(session.peer)

    def _dismiss(self, route: Route, bye: Bye) -> None:
        route.session, route.farewell, route.expires = None, bye.encode(), self.now + LINGER
        self._strangers[route] = None
        for _ in range(GOODBYES):
            self._transmit(route, route.farewell)

    def _add_route(self, route: Route) -> None:
        self._routes[route.address], self._strangers[route] = route, None
        while len(self._strangers) > MAX_STRANGERS:
            self._forget(next(iter(self._strangers)))

    def _forget(self, route: Route) -> None:
        self._strangers.pop(route, None)
        if self._routes.get(route.address) is route:
            del self._routes[route.address]

    def _transmit(self, route: Route, packet: bytes) -> None:
        self._outgoing.append((route, packet))

    def _flush(self) -> None:
        """Like work is done together: a system call leaves the CPU's caches cold for Python."""
        datagrams = [(r.channel.encrypt(packet), r.address) for r, packet in self._outgoing]
        self._outgoing.clear()
        for data, address in datagrams:
            if data:
                self.bytes_sent += len(data)
                self.socket.send(data, address)
