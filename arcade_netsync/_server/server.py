"""The server's frame: read datagrams, run the ticks that are due, send."""

import math
import secrets
from collections import deque
from collections.abc import Callable, Iterable
from typing import Protocol

from .._errors import Malformed
from .._game.peer import Peer
from .._game.rules import Rules
from .._game.settings import Config
from .._limits import LONGEST_GOODBYE, MAX_FRAME, MAX_HISTORY, MAX_PLAYERS
from .._replication.table import Table
from .._transport.address import is_browser
from .._transport.network import WaitingNetwork
from .._wire import notices
from .._wire.connection import BYE, JOIN, MESSAGES, PING, RIVAL, SUCCESSION
from .._wire.handshake import Bye, Terms
from .._wire.packing import unpack
from .._wire.reliable import BrokenLane
from .broadcast import Broadcast
from .endpoint import Endpoint, Route
from .forwarding import Forwarder
from .input_delay import InputDelay
from .inputs import TickClock
from .seats import Seats
from .secret_dice import SecretBits
from .session import LEFT, Session
from .sessions import Sessions
from .simulation import ServerSimulation, Starter

FIRST_TICK = 0
# Seconds between packets to a client that gets no snapshots.
KEEP_ALIVE = 0.2
# Seconds that a message waits to share the packet of the snapshot that it must follow anyway.
LONGEST_WAIT = 0.06
# The notes and the rivals' packets that are kept of one frame, or for ever if nothing reads them.
_MOST_NOTES, _MOST_RIVALS = 4 * MAX_PLAYERS, 8
# Bytes in a client's note. The longest holds an address.
_LONGEST_NOTE = 100

_SHUT_DOWN = Bye("The server has shut down.", "host_gone")


class ServerTap(Protocol):
    """Takes the match as it is played, to record it."""

    def after_snapshot(self, table: Table) -> None: ...

    def message(self, lane: int, data: bytes) -> None: ...


class MatchKeeper(Starter, Protocol):
    """Takes images of the match, and may start the server from one. See `_saving`."""

    @property
    def seed(self) -> int | None: ...

    def seat(self, seats: Seats) -> None: ...

    def after_tick(self) -> None: ...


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
    """The tick loop, and the way from each packet to the part that it is for."""

    def __init__(
        self,
        rules: Rules,
        config: Config,
        endpoint: Endpoint,
        seed: int | None,
        tap: ServerTap | None = None,
        keeper: MatchKeeper | None = None,
    ) -> None:
        self.now = endpoint.now
        self.socket = endpoint.socket
        self.terms = terms_of(
            config, seed if keeper is None or keeper.seed is None else keeper.seed
        )
        self.endpoint = endpoint
        self.listener = self.endpoint.listener
        self.simulation = ServerSimulation(
            rules,
            config,
            self.terms,
            FIRST_TICK,
            SecretBits.new(seed),
            tap.message if tap else None,
            keeper,
        )
        self._tap = tap
        self._keeper = keeper
        self._broadcast = Broadcast(self.simulation, config)
        self._forwarder = Forwarder(self.simulation)
        self.input_delay = InputDelay(self.simulation, config.input_delay)
        self._clock = TickClock(config.tick_rate, self.simulation.tick)
        self._sessions = Sessions(self.endpoint, self.simulation, config, self.terms, self._clock)
        self._open = self.simulation.dispatcher.sessions
        self.seats = self._sessions.seats
        self.host_token = self._sessions.host_token
        # What has come for `_migration`: on the succession lane, and from other servers.
        self.succession_notes: deque[tuple[Session, bytes]] = deque(maxlen=_MOST_NOTES)
        self.rival_packets: deque[tuple[Route, bytes]] = deque(maxlen=_MOST_RIVALS)
        self._malformed = 0
        # Ticks of time that have passed and not yet been simulated.
        self._backlog = 0.0
        self._flush_at = 0.0
        # The clients that have been given a snapshot in this frame.
        self._served: list[Session] = []
        self._with_messages: dict[Session, None] = {}
        if keeper is not None:
            keeper.seat(self.seats)
            self.seats.postpone(self.now)

    @property
    def sessions(self) -> dict[Peer, Session]:
        """Each player that has joined, with its client's session. Bots have none."""
        return self.simulation.dispatcher.by_peer

    @property
    def guests(self) -> list[Session]:
        """The clients in other programs that are not leaving, and could follow another host.

        A browser cannot, and must not be given the match's key or an image either.
        """
        staying = (each for each in self._open if not (each.ending or each.first.ending))
        others = (each for each in staying if each.first.peer.id != self.host_peer)
        return [each for each in others if not is_browser(each.route.address)]

    @property
    def host_peer(self) -> int:
        """The id of the player in this same program, or 0."""
        return self._sessions.host_peer

    @host_peer.setter
    def host_peer(self, peer_id: int) -> None:
        self._sessions.host_peer = peer_id

    @property
    def bytes_sent(self) -> int:
        return self.endpoint.bytes_sent

    @property
    def bytes_received(self) -> int:
        return self.endpoint.bytes_received

    @property
    def dropped(self) -> int:
        return self._malformed + self.endpoint.dropped + self.listener.dropped

    @property
    def idle(self) -> bool:
        return not (self.endpoint.routes or self.listener.busy)

    @property
    def until_next_tick(self) -> float:
        return (1 - self._backlog) / self.terms.tick_rate

    def update(self, delta_time: float) -> None:
        with self.simulation.errors.holding():
            self._run_frame(delta_time)

    def _run_frame(self, delta_time: float) -> None:
        simulation, terms = self.simulation, self.terms
        self.now += delta_time
        longest = max(MAX_FRAME, 2 * simulation.dt)
        if delta_time > longest:
            for session in self._open:  # Our stall is not their silence.
                session.connection.last_heard += delta_time - longest
            self.seats.postpone(delta_time - longest)
            delta_time = longest
        self._backlog += delta_time * terms.tick_rate
        self._clock.origin = self.now - (simulation.tick + self._backlog) / terms.tick_rate
        for route, packet, arrived in self.endpoint.receive(self.now):
            self.take_packet(route, packet, arrived)
        if kicked := self._sessions.kicked():
            self._broadcast.send_last(kicked, self.now)
        self._sessions.tend(self.now)
        self._sessions.partings.update(self.now)
        self.input_delay.review(self.now)
        self._forwarder.read()
        while self._backlog >= 1 - 1e-6:
            self._backlog -= 1
            self._tick()
        forwarded = self._forwarder.send(self.now)
        if self.now >= self._flush_at:
            self._flush_at = self.now + LONGEST_WAIT
            self._flush(self._open)
        elif self._served:
            if not self._broadcast.waiting:  # Each has had its turn.
                self._flush_at = self.now + LONGEST_WAIT
            self._flush(self._served)
        self._served.clear()
        if forwarded:
            self._flush(forwarded)
        self.endpoint.flush()

    def close(
        self,
        network: WaitingNetwork | None = None,
        hand_over: Callable[[], Bye | None] = lambda: None,
    ) -> None:
        """With a `network`, it blocks until the clients have all that came before.

        `hand_over` runs after the last messages. It gives the goodbye if the match goes on.
        """
        try:
            with self.simulation.errors.holding():
                for route, packet, arrived in self.endpoint.receive(self.now):
                    if packet[0] != JOIN:  # A host's own player may have sent a last message.
                        self.take_packet(route, packet, arrived)
                goodbye = None
                with self.simulation.errors:
                    goodbye = hand_over()
                staying = [each for each in self._open if not (each.ending or goodbye)]
                self._broadcast.send_last(
                    staying, self.now, self._tap.after_snapshot if self._tap else None
                )
                for session in list(self._open):
                    ending = session.ending or session.first.ending or goodbye or _SHUT_DOWN
                    self._sessions.end(session, ending, self.now)
                self._sessions.partings.finish(network, self.now)
        finally:
            self.endpoint.close()

    def take_packet(self, route: Route, packet: bytes, arrived: float) -> None:
        session = self._sessions.by_route.get(route)
        if session is None and self._sessions.partings.take_packet(route, packet, arrived):
            return
        try:
            if route.farewell is not None:
                self.endpoint.transmit(route, route.farewell)
            elif packet[0] == JOIN:
                self._sessions.take_join(route, packet, self.now)
            elif packet[0] == RIVAL:
                self.rival_packets.append((route, packet))
            elif session is None:
                raise Malformed("a packet before joining")
            elif packet[0] == BYE and session.inbox.waiting:
                session.leaves_by = session.leaves_by or self.now + LONGEST_GOODBYE
            elif packet[0] == BYE:
                session.ending = LEFT
            elif session.ending is None:
                session.route = route
                session.connection.receive(packet, arrived, session.take_inputs)
                if session.connection.messages:
                    self._read_lanes(session)
        except Malformed:
            self._malformed += 1
        except BrokenLane as error:
            assert session is not None
            session.ending = Bye(str(error), "dropped")

    def _tick(self) -> None:
        simulation = self.simulation
        self._clock.tick = simulation.tick + 1
        simulation.advance()
        self._forwarder.after_tick()
        if self.terms.is_snapshot(simulation.tick):
            self._broadcast.drop_the_unserved()
            with simulation.errors:
                self._broadcast.capture(self.terms.index_at(simulation.tick))
                if self._tap is not None:
                    self._tap.after_snapshot(simulation.table)
        if self._broadcast.waiting:
            self._served += self._broadcast.send(self.now)
        for session in list(self._with_messages):
            self._deliver(session)
            if session.leaves_by and (self.now > session.leaves_by or not session.inbox.waiting):
                session.ending = session.ending or LEFT
            if session.ending is not None or not session.inbox.waiting:
                del self._with_messages[session]
        if self._keeper is not None:
            self._keeper.after_tick()

    def _flush(self, sessions: Iterable[Session]) -> None:
        now = self.now
        for session in sessions:
            connection = session.connection
            if session.connected and connection.flush(now):
                self._flush_at = now
            if now - connection.last_sent >= KEEP_ALIVE:
                connection.send(PING, b"", now)

    def _read_lanes(self, session: Session) -> None:
        messages = session.connection.messages
        self._with_messages[session] = None
        while messages:
            lane, data = messages.popleft()
            session.inbox.count(self.now)
            if lane == MESSAGES:
                session.inbox.add(data)
                continue
            if lane == SUCCESSION:
                self.succession_notes.append((session, data[:_LONGEST_NOTE]))
                continue
            try:
                self._sessions.take_request(session, unpack(data, max_items=8))
            except Malformed as error:
                self._refuse(session, error)
        self._deliver(session)

    def _deliver(self, session: Session) -> None:
        simulation = self.simulation
        due = session.inbox.due(self.now, simulation.tick, session.first.inputs.horizon)
        while session.ending is None and session.first.ending is None:
            with simulation.errors:
                try:
                    if (incoming := next(due, None)) is None:
                        return
                    player = session.players.get(incoming.player)
                    if incoming.call.which == notices.LEAVES and incoming.player:
                        if player is not None:
                            player.ending = player.ending or LEFT
                        continue
                    handler = simulation.calls.handler(incoming.call)
                except Malformed as error:
                    self._refuse(session, error)
                    return
                if player is not None:
                    handler(player.peer)

    def _refuse(self, session: Session, error: Malformed) -> None:
        """Skipping the message would leave a silent gap in the order."""
        self._malformed += 1
        session.ending = Bye(f"The server refused a message: {error}.", "dropped")
