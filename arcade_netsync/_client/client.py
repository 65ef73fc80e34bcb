"""A client's connection to its server, and the messages that cross it."""

from collections import deque
from typing import Any, Literal

from .._errors import Malformed, NetworkError, UsageError
from .._game.rules import Rules
from .._game.settings import Config
from .._limits import MAX_FRAME, MAX_QUEUED_BYTES, MAX_SERVER_MESSAGE_BYTES
from .._transport.address import Address
from .._transport.link import LinkConditioner
from .._transport.network import Network
from .._wire.connection import MESSAGES, PING, SILENCE, Connection
from .._wire.packing import unpack
from .._wire.reliable import BrokenLane
from .dialer import Dialer
from .inputs import Inputs
from .reports import Features, Stats
from .session import ClientSession
from .simulation import SHOTS_KEPT, ClientSimulation

# Seconds between packets while no tick runs: sooner if there is something to acknowledge.
KEEP_ALIVE, ACK_WITHIN = 0.1, 0.015


class Client:
    def __init__(
        self,
        rules: Rules,
        config: Config,
        network: Network,
        address: Address,
        conditioner: LinkConditioner,
    ) -> None:
        self.now = 0.0
        self.features = Features()
        self.controls = rules.controls.controls()
        self.inputs = Inputs(rules.controls, self.controls)
        self.dialer = Dialer(network, address, conditioner, rules, config)
        self.connection = Connection(
            self.dialer.send, config.send_budget, 0.0, MAX_SERVER_MESSAGE_BYTES
        )
        self.simulation = ClientSimulation(rules, config.tick_rate, self._post)
        self.match: ClientSession | None = None
        # Takes the match as it arrives, while it is recorded.
        self.tap: Any = None
        self._config = config
        self._dropped = 0
        self._watching_until = 0.0

    @property
    def status(self) -> Literal["connecting", "connected", "reconnecting"]:
        if self.match is None or not self.match.started:
            return "connecting"
        return "connected" if self.now - self.dialer.last_heard < SILENCE else "reconnecting"

    def stats(self) -> Stats:
        connection, dialer, match = self.connection, self.dialer, self.match
        link = connection.rtt, connection.jitter, connection.loss
        traffic = dialer.bytes_sent, dialer.bytes_received
        dropped = self._dropped + dialer.dropped
        if match is None or not match.started:
            return Stats(*link, *traffic, dropped)
        terms, predictor = match.terms, match.predictor
        buffered = (terms.tick_of(match.replica.index) - match.clocks.view_tick) / terms.tick_rate
        corrections = predictor.corrections, predictor.last_correction
        return Stats(
            *link,
            *traffic,
            dropped + match.spawner.malformed,
            *corrections,
            match.clocks.delay,
            max(buffered, 0),
        )

    def watch_shots(self) -> None:
        """Keep rays for the overlay, and ask the server for its own, for a second from now."""
        self._watching_until = self.now + 1
        if self.simulation.shots is None:
            self.simulation.shots = deque(maxlen=SHOTS_KEPT)

    def latch(self) -> None:
        self.inputs.latch(self.simulation.frame)

    def update(self, delta_time: float) -> None:
        self.now = now = self.now + delta_time
        if delta_time > MAX_FRAME:  # Our stall is not the server's silence.
            self.dialer.last_heard += delta_time - MAX_FRAME
        if now > self._watching_until:
            self.simulation.shots = None
        self.latch()
        try:
            self.dialer.receive(now)
        except NetworkError:
            self._drain()  # A goodbye may follow a last message closely.
            raise
        if self.dialer.welcome is None:
            return
        if self.match is None:
            self.match = ClientSession(self, self.dialer.welcome, self._config)
        for packet, arrived in self.dialer.packets:
            self.take_packet(packet, arrived)
        connection = self.connection
        try:
            self.match.advance(delta_time)
        except Malformed as error:
            raise NetworkError(
                f"The server sent a state that does not fit this game: {error}."
            ) from None
        connection.flush(now)
        if now - connection.last_sent >= (
            ACK_WITHIN if connection.owes_ack and not self.match.ticking else KEEP_ALIVE
        ):
            connection.send(PING, b"", now)
        if self.match.started:
            self._deliver()

    def take_packet(self, packet: bytes, arrived: float) -> None:
        assert self.match is not None
        try:
            self.connection.receive(packet, arrived, self.match.take_snapshot)
        except Malformed:
            self._dropped += 1
        except BrokenLane as error:
            raise NetworkError(str(error)) from None
        if (
            not self.match.started
            and sum(len(data) for _, data in self.connection.messages) > MAX_QUEUED_BYTES
        ):
            raise NetworkError("The server sent too many messages before the match had loaded.")

    def close(self) -> None:
        self.connection.flush(self.now, timeout=0)
        self.dialer.close()

    def _drain(self) -> None:
        if self.match is not None and self.match.started:
            for packet, arrived in self.dialer.packets:
                self.take_packet(packet, arrived)
            self._deliver()

    def _deliver(self) -> None:
        assert self.match is not None
        messages, simulation = self.connection.messages, self.simulation
        while messages:
            lane, data = messages.popleft()
            try:
                if lane == MESSAGES:
                    simulation.deferred.append(simulation.decode_message(unpack(data)))
                elif not self.match.take_notice(unpack(data)):
                    continue
            except Malformed as error:
                self._dropped += 1
                raise NetworkError(
                    f"The server sent a message that this game cannot read: {error}."
                ) from None
            if self.tap is not None:
                self.tap.message(lane, data)
        simulation.run_deferred()

    def _post(self, data: bytes) -> None:
        outbox = self.connection.outboxes[MESSAGES]
        if not outbox.has_room(data):
            raise UsageError(
                f"More than {MAX_QUEUED_BYTES:,} bytes of messages are waiting to be sent, so this "
                "one was not. Send less, or more slowly."
            )
        outbox.push(data)
