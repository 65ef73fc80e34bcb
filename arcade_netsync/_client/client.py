"""A client's connection to its server, and the messages that cross it."""

import contextlib
from collections import deque
from typing import Literal

from .._errors import Malformed, NetworkError, UsageError
from .._game.rules import Rules
from .._game.settings import Config
from .._limits import LONGEST_GOODBYE, MAX_FRAME, MAX_QUEUED_BYTES, MAX_SERVER_MESSAGE_BYTES
from .._transport.address import Address
from .._transport.identity import Identity
from .._transport.link import LinkConditioner
from .._transport.network import Network, WaitingNetwork
from .._wire.connection import EVENTS, MESSAGES, PING, SILENCE, Connection
from .._wire.handshake import Welcome
from .._wire.reliable import BrokenLane
from .dialer import Dialer
from .prediction.players import Players
from .resuming import Repeats, wind_up
from .session import ClientSession, Tap
from .world.reports import Features, Stats
from .world.rewinder import SHOTS_KEPT
from .world.simulation import ClientSimulation

# Seconds between packets while no tick runs: sooner if there is something to acknowledge.
KEEP_ALIVE, ACK_WITHIN = 0.1, 0.015
# The kinds of error before which the server sends all that it has left to say.
_GOODBYES = "kicked", "host_gone"
# Seconds of silence after which the server may be gone. One that is well sends more often.
_DOUBT = 0.3


class Client:
    """One client's frame: read packets, let its session work, and keep the connection up."""

    def __init__(
        self,
        rules: Rules,
        config: Config,
        network: Network,
        address: Address,
        conditioner: LinkConditioner,
        identity: Identity,
        tap: Tap | None = None,
    ) -> None:
        self.now = 0.0
        self.features = Features()
        self.dialer = Dialer(network, address, conditioner, rules, config, identity)
        self._config = config
        self.connection = self._new_connection()
        self.simulation = ClientSimulation(rules, config.tick_rate, self._post)
        self.players = Players(self.simulation, self._request)
        self.controls = self.players.controls
        self.session: ClientSession | None = None
        self._tap = tap
        self._repeats = Repeats()
        # Messages that wait while the server is silent, so that the next one can have them.
        self._unsent: list[bytes] = []
        self._unsent_bytes = 0
        self._has_resumed = False
        self._dropped = 0
        self._has_ended = False
        self._watching_until = 0.0

    @property
    def status(self) -> Literal["connecting", "connected", "reconnecting"]:
        if self.session is None or not self.session.started:
            return "reconnecting" if self._has_resumed else "connecting"
        if self.dialer.sequel:
            return "reconnecting"
        return "connected" if self.now - self.dialer.last_heard < SILENCE else "reconnecting"

    def stats(self) -> Stats:
        connection, dialer, session = self.connection, self.dialer, self.session
        link = connection.rtt, connection.jitter, connection.loss
        traffic = dialer.bytes_sent, dialer.bytes_received
        dropped = self._dropped + dialer.dropped
        if session is None or not session.started:
            return Stats(*link, *traffic, dropped)
        reconciler = session.predictor.reconciler
        return Stats(
            *link,
            *traffic,
            dropped + self.simulation.timeline.malformed,
            reconciler.corrections,
            reconciler.last_correction,
            session.clocks.delay,
            session.buffered,
            input_delay=session.clocks.input_delay,
        )

    def watch_shots(self) -> None:
        """Keep rays for the overlay, and ask the server for its own, for a second from now."""
        self._watching_until = self.now + 1
        if self.simulation.rewinder.shots is None:
            self.simulation.rewinder.shots = deque(maxlen=SHOTS_KEPT)

    def latch(self) -> None:
        self.players.latch()

    def update(self, delta_time: float) -> None:
        self.simulation.zones.hide_walls()
        try:
            self._update(delta_time)
        finally:
            self.simulation.zones.show_walls()

    def _update(self, delta_time: float) -> None:
        self.now = now = self.now + delta_time
        if delta_time > MAX_FRAME:  # Our stall is not the server's silence.
            self.dialer.last_heard += delta_time - MAX_FRAME
        if now > self._watching_until:
            self.simulation.rewinder.shots = None
        self.latch()
        if self.session is None:
            self.dialer.aim_at(self.simulation.rules.controls.take(self.controls))
        try:
            self.dialer.receive(now)
        except NetworkError as error:
            self._has_ended = True
            self._drain(error)  # A goodbye may follow a last message closely.
            raise
        if self.dialer.welcome is None:
            return
        if self.session is None:
            self.session = self._new_session(self.dialer.welcome)
        elif self.session.welcome is not self.dialer.welcome:
            self._resume(self.session, self.dialer.welcome)
        session, connection = self.session, self.connection
        self._take_packets(session)
        try:
            session.read_lanes()
        except Malformed as error:
            raise self._unreadable(error) from None
        try:
            with self.simulation.errors:
                session.advance(now, delta_time, self.features)
        except Malformed as error:
            raise NetworkError(
                f"The server sent a state that does not fit this game: {error}.",
                kind="different_game",
            ) from None
        if self._unsent and not self._holds_messages:
            self._send_unsent()
        connection.flush(now)
        patience = ACK_WITHIN if connection.owes_ack and not session.ticking else KEEP_ALIVE
        if now - connection.last_sent >= patience:
            connection.send(PING, b"", now)
        self._deliver(session, last=False)

    def close(self, network: WaitingNetwork | None = None) -> None:
        self._send_unsent()
        self.connection.flush(self.now, timeout=0)
        try:
            if network is not None and not self._has_ended:
                with contextlib.suppress(NetworkError, BrokenLane):
                    self._wait_for_delivery(network)
        finally:
            self.dialer.close()

    def _wait_for_delivery(self, network: WaitingNetwork) -> None:
        """The goodbye must not overtake a message, nor leave one that was lost unsent."""
        connection, dialer, deadline = self.connection, self.dialer, self.now + LONGEST_GOODBYE
        while connection.outboxes[MESSAGES].queued and dialer.line and self.now < deadline:
            is_silent = self.now - dialer.last_heard > network.patience_with(dialer.line.server)
            if is_silent or not (passed := network.wait()):
                return
            self.now += passed
            dialer.receive(self.now)
            for packet, arrived in dialer.packets:
                with contextlib.suppress(Malformed):
                    connection.receive(packet, arrived, lambda *_: True, lambda _: None)
            connection.flush(self.now)

    def _new_connection(self) -> Connection:
        budget = self._config.send_budget
        return Connection(self.dialer.send, budget, self.now, MAX_SERVER_MESSAGE_BYTES)

    def _new_session(self, welcome: Welcome) -> ClientSession:
        parts = self.simulation, self.players, self.connection, self._tap
        return ClientSession(
            *parts, self._repeats if welcome.lasts else None, welcome, self._config
        )

    def _resume(self, old: ClientSession, welcome: Welcome) -> None:
        """Another server of the match has let us in."""
        if old.started:
            self._has_resumed = True
            self._deliver(old, last=True)
        wind_up(self.simulation, old.receiver)
        self._repeats.change_server()
        self.connection = self._new_connection()
        self.players.start_over()
        self.session = self._new_session(welcome)

    def _take_packets(self, session: ClientSession) -> None:
        session.now = self.now
        for packet, arrived in self.dialer.packets:
            try:
                self.connection.receive(
                    packet, arrived, session.take_snapshot, session.take_forwarded
                )
            except Malformed:
                self._dropped += 1
            except BrokenLane as error:
                raise NetworkError(str(error), kind="dropped") from None

    def _drain(self, ending: NetworkError) -> None:
        if self.session is not None and (self.session.started or ending.kind in _GOODBYES):
            self._take_packets(self.session)
            with contextlib.suppress(Malformed), self.simulation.errors:
                self.session.show_everything(self.now, self.features)
            self._deliver(self.session, last=True)

    def _deliver(self, session: ClientSession, last: bool) -> None:
        try:
            session.deliver(last)
        except Malformed as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Malformed) -> NetworkError:
        self._dropped += 1
        return NetworkError(
            f"The server sent a message that this game cannot read: {error}.", kind="different_game"
        )

    def _post(self, data: bytes) -> None:
        outbox = self.connection.outboxes[MESSAGES]
        if outbox.queued + self._unsent_bytes + len(data) > MAX_QUEUED_BYTES:
            raise UsageError(
                f"More than {MAX_QUEUED_BYTES:,} bytes of messages are waiting to be sent, so this "
                "one was not. Send less, or more slowly."
            )
        if self._unsent or self._holds_messages:
            self._unsent.append(data)
            self._unsent_bytes += len(data)
        else:
            outbox.push(data)

    @property
    def _holds_messages(self) -> bool:
        """One that has been sent may have been handled, so no other server may get it."""
        welcome = self.dialer.welcome
        if welcome is None or not welcome.lasts:
            return False
        is_silent = self.now - self.dialer.last_heard > _DOUBT
        return is_silent or self.status == "reconnecting" or self.players.are_returning

    def _send_unsent(self) -> None:
        for data in self._unsent:
            self.connection.outboxes[MESSAGES].push(data)
        self._unsent, self._unsent_bytes = [], 0

    def _request(self, data: bytes) -> None:
        self.connection.outboxes[EVENTS].push(data)
