"""Everything that the server keeps for one connected client."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._errors import UsageError
from .._game.peer import Peer
from .._limits import (
    MAX_ADAPTIVE_DELAY,
    MAX_DATAGRAM,
    MAX_MESSAGE_BYTES,
    MAX_PREDICTED_BYTES,
    MESSAGE_BURST,
    MESSAGE_RATE,
    PACKET_BURST,
    PACKET_RATE,
)
from .._replication.composer import Draft
from .._replication.feed import Feed
from .._transport.address import Address
from .._transport.dtls import Channel
from .._wire.connection import MESSAGES, STATE, Connection
from .._wire.handshake import Terms
from .._wire.packing import pack
from .._wire.rate import Bucket
from .._wire.snapshots import MAX_PIECE, MAX_PIECES, SLACK_STEPS, States, cut_piece, encode_states
from .inputs import InputQueue

# The share of the budget that snapshots leave to reliable messages while any are waiting.
_MESSAGE_SHARE = 0.5
# Bytes of sprites' news that go out even when the exact state has used up the budget.
_LEAST_ALLOWANCE = 120
# Bytes in one snapshot. More datagrams than this would outrun the acks that one packet carries.
_MOST_ALLOWANCE = 24 * MAX_PIECE
# Seconds per second by which a client's interpolation delay is believed to change.
_DELAY_DRIFT = 0.15
_NO_SECTION: Any = None, None


@dataclass(eq=False)
class Route:
    """An established DTLS association. A session has two for a moment when it reconnects."""

    channel: Channel
    address: Address
    packets: Bucket
    # Until it has a session, or once it has been told goodbye: when to forget it.
    expires: float
    session: Session | None = None
    farewell: bytes | None = None

    @classmethod
    def open(
        cls, channel: Channel, address: Address, tick_rate: int, now: float, life: float
    ) -> Route:
        return cls(channel, address, Bucket(PACKET_RATE + tick_rate, PACKET_BURST, now), now + life)


class Session:
    def __init__(
        self,
        peer: Peer,
        route: Route,
        feed: Feed,
        inputs: InputQueue,
        terms: Terms,
        transmit: Callable[[Route, bytes], None],
        send_budget: float,
        now: float,
    ) -> None:
        self.peer, self.feed, self.inputs = peer, feed, inputs
        self.route, self.routes = route, [route]
        self.ticket = secrets.token_bytes(16)
        self.connection = Connection(
            lambda packet: transmit(self.route, packet), send_budget, now, MAX_MESSAGE_BYTES
        )
        self.message_allowance = Bucket(MESSAGE_RATE, MESSAGE_BURST, now)
        # Set when the session must end, which happens between ticks.
        self.ending: str | None = None
        # Seconds: the client's interpolation delay, as far as the server believes it.
        self.delay: float | None = None
        # The last input whose view was used for a rewind, and that view's time in ticks.
        self.last_view = -1, 0.0
        self._terms = terms
        self._sent_states: dict[int, States] = {}
        self._baseline = 0
        # Of the snapshot under way: its personal half, and whether that has a verdict.
        self._personal = b"", False

    def begin_snapshot(
        self, index: int, states: States, checksum: int, now: float, fixed: float | None
    ) -> float:
        """Work out the personal half, and return the bytes that are left for sprites."""
        connection, inputs, terms = self.connection, self.inputs, self._terms
        budget = connection.budget
        budget.adapt(now, connection.rtt, connection.loss)
        self.peer.rtt = connection.rtt
        self._follow_delay(fixed)
        tick = terms.tick_of(index)
        verdict = self._verdict(index, states, checksum)
        tightest, inputs.tightest = inputs.tightest, None
        personal = pack(
            (
                None if inputs.newest is None else max(inputs.newest - tick, -0xFFFF),
                tightest and tightest[0] - tick,
                int(tightest[1] * SLACK_STEPS // 1) if tightest else 0,
                verdict,
            )
        )
        allowance = budget.tokens
        if connection.outboxes[MESSAGES].queued:
            allowance = max(allowance, budget.rate / terms.snapshot_rate) * (1 - _MESSAGE_SHARE)
        allowance = min(allowance * MAX_PIECE / MAX_DATAGRAM, _MOST_ALLOWANCE) - len(personal)
        self._personal = personal, verdict is not None
        return max(allowance, _LEAST_ALLOWANCE)

    def send_snapshot(self, index: int, draft: Draft, now: float) -> None:
        (personal, judged), (*sections, last) = self._personal, draft.sections
        self.feed.sent(draft)
        if len(personal) + len(last.data) >= MAX_PIECE:
            sections, last = draft.sections, _NO_SECTION
        for number, section in enumerate(sections):
            self._send_piece(index, number, None, section, False, now)
        self._send_piece(index, len(sections), personal, last, judged, now)

    def _send_piece(
        self, index: int, number: int, own: bytes | None, section: Any, judged: bool, now: float
    ) -> None:
        payloads = cut_piece(index, number % MAX_PIECES, own, section[0])
        on_ack = partial(self._acknowledge, [len(payloads)], index, section[1], judged)
        for payload in payloads:
            self.connection.send(STATE, payload, now, on_ack)

    def _acknowledge(self, missing: list[int], index: int, covers: Any, judged: bool) -> None:
        missing[0] -= 1
        if missing[0]:
            return
        if covers is not None:
            self.feed.acknowledge(index, covers)
        if judged and index > self._baseline:
            self._baseline = index

    def _verdict(self, index: int, states: States, checksum: int) -> object:
        """The exact state of what the client predicts, unless it has shown that it knows it."""
        reported = self.inputs.reports.pop(index & 0xFF, None)
        self.inputs.reports.pop(index + 128 & 0xFF, None)
        if not self.feed.loaded:
            return None
        sent, oldest = self._sent_states, max(self._baseline, index - self._terms.history // 2)
        while sent and (first := next(iter(sent))) < oldest:
            del sent[first]
        verdict: object = True
        if reported != checksum:
            if sum(map(len, states.values())) + 16 * len(states) > MAX_PREDICTED_BYTES:
                raise UsageError(
                    f"One client predicts {len(states):,} sprites, whose state is larger than "
                    f"{MAX_PREDICTED_BYTES:,} bytes. Make fewer of them Predicted(everyone=True), "
                    "or give them an Interest(distance=...)."
                )
            baseline = sent.get(self._baseline)
            age = 0 if baseline is None else index - self._baseline
            verdict = encoded = encode_states(states, baseline or {}, age)
            if len(encoded[2]) > MAX_PIECE and self.connection.budget.tokens <= 0:
                return None  # It goes whole with a later snapshot, once this debt is paid.
        sent[index] = states
        return verdict

    def _follow_delay(self, fixed: float | None) -> None:
        """A cheat could pick a delay for each shot, so the report is followed only slowly."""
        if self.inputs.newest is None or self.delay == self.inputs.reported_delay:
            return
        longest = max(MAX_ADAPTIVE_DELAY, 2 / self._terms.snapshot_rate, fixed or 0)
        wanted, step = (
            min(self.inputs.reported_delay, longest),
            _DELAY_DRIFT / self._terms.snapshot_rate,
        )
        known = wanted if self.delay is None else self.delay
        self.delay = min(max(wanted, known - step), known + step)
