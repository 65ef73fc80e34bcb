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
from .._wire.reliable import BrokenLane
from .dialer import Dialer
from .prediction.players import Players
from .session import ClientSession, Tap
from .world.reports import Features, Stats
from .world.rewinder import SHOTS_KEPT
from .world.simulation import ClientSimulation

# Seconds between packets while no tick runs: sooner if there is something to acknowledge.
KEEP_ALIVE, ACK_WITHIN = 0.1, 0.015
# The kinds of error before which the server sends all that it has left to say.
_GOODBYES = "kicked", "host_gone"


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
        self.connection = Connection(
            self.dialer.send, config.send_budget, 0.0, MAX_SERVER_MESSAGE_BYTES
        )
        self.simulation = ClientSimulation(rules, config.tick_rate, self._post)
        self.players = Players(self.simulation, self.connection.outboxes[EVENTS].push)
        self.controls = self.players.controls
        self.session: ClientSession | None = None
        self._tap = tap
        self._config = config
        self._dropped = 0
        self._has_ended = False
        self._watching_until = 0.0

    @property
    def status(self) -> Literal["connecting", "connected", "reconnecting"]:
        if self.session is None or not self.session.started:
            return "connecting"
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
            parts = self.simulation, self.players, self.connection, self._tap
            self.session = ClientSession(*parts, self.dialer.welcome, self._config)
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
        connection.flush(now)
        patience = ACK_WITHIN if connection.owes_ack and not session.ticking else KEEP_ALIVE
        if now - connection.last_sent >= patience:
            connection.send(PING, b"", now)
        self._deliver(session, last=False)

    def close(self, network: WaitingNetwork | None = None) -> None:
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
        if not outbox.has_room(data):
            raise UsageError(
                f"More than {MAX_QUEUED_BYTES:,} bytes of messages are waiting to be sent, so this "
                "one was not. Send less, or more slowly."
            )
        outbox.push(data)
