"""Numbered packets with acks, round-trip times and reliable lanes.

A connection outlives the DTLS association that carries it, so a reconnect leaves no gap.
Counters are unbounded here; only their low bits cross the wire.
"""

import struct
from collections import deque
from collections.abc import Callable
from functools import partial

from .._errors import Malformed
from .._limits import DTLS_OVERHEAD, MAX_DATAGRAM
from .packing import pack, unpack, unwrap, within
from .rate import SendBudget
from .reliable import Inbox, Outbox

# The first byte of a packet. The first three, and the last, are outside any connection.
JOIN, WELCOME, BYE, STATE, CHUNK, PING, ACKS, BUNDLE, FORWARDED, RIVAL = range(1, 11)
# Each lane is in order by itself, so that an event never waits behind a large message or field.
MESSAGES, EVENTS, VALUES, SUCCESSION = range(4)

# Seconds without a packet after which a connection counts as interrupted.
SILENCE = 1.0

# Kind, sequence, newest sequence received, 32 bits of earlier ones, milliseconds since then.
_HEADER = struct.Struct("<BHHIB")
_CHUNK = struct.Struct("<BH")
# The kind and length of each part of a BUNDLE.
_PART = struct.Struct("<BH")
_NO_TIMING = 255
MAX_PAYLOAD = MAX_DATAGRAM - DTLS_OVERHEAD - _HEADER.size
PACKET_OVERHEAD = MAX_DATAGRAM - MAX_PAYLOAD
# Packets whose fate is awaited. It bounds memory when the peer never acknowledges.
_REMEMBERED = 1024
# Seconds. A round trip this much longer than usual has mostly measured a frozen process.
_STALL = 0.3
_HEADER_ACKS = (1 << 33) - 1
# An ACKS packet reports on this many packets, for bursts that outrun the header's 33.
_WIDE = 512
_WIDE_ACKS = (1 << _WIDE) - 1
# Packets since our last one, or places out of order, at which a header is not enough.
_BURST = 16
# Seconds by which a packet may be overtaken, beyond what the jitter explains, and not be lost.
_REORDERING = 0.05

OnAck = Callable[[], None]
# Is given a STATE payload and its time of arrival, and returns False to leave it unacknowledged.
Take = Callable[[bytes, float], bool]


def _refuse_forwarded(payload: bytes) -> None:
    raise Malformed("only the server forwards inputs")


class Connection:
    """One end of the numbered traffic between a server and a client."""

    def __init__(
        self, transmit: Callable[[bytes], None], ceiling: float, now: float, largest_message: int
    ) -> None:
        self.budget = SendBudget(ceiling, now)
        self.outboxes = Outbox(), Outbox(), Outbox(), Outbox()
        self.messages: deque[tuple[int, bytes]] = deque()
        self.rtt = self.jitter = self.loss = 0.0
        self.last_heard = self.last_sent = now
        self.owes_ack = False
        self._transmit = transmit
        self._inboxes = [Inbox(largest_message) for _ in self.outboxes]
        self._sequence = 0
        self._awaited: dict[int, tuple[float, OnAck | None]] = {}
        # Bit n of a mask stands for the packet n before the newest.
        self._received = self._received_mask = 0
        self._received_at = -1.0
        self._acked = self._acked_mask = 0
        self._timings = 0
        # The newest packet that has been counted as delivered or as lost.
        self._judged = 0
        self._since_sent = self._wide_acks_owed = 0
        # Packets that came too late to be used. They are no sign of a full link.
        self._unused: deque[int] = deque(maxlen=128)
        # The packet under way: its parts, and the bytes that they take in a BUNDLE.
        self._parts: list[tuple[int, bytes, OnAck | None]] = []
        self._parts_size = 0

    @property
    def has_undelivered(self) -> bool:
        """Whether anything on a reliable lane has yet to be acknowledged."""
        return any(outbox.queued for outbox in self.outboxes)

    def send(self, kind: int, payload: bytes, now: float) -> None:
        """A packet of its own, at once."""
        self._send_packet(kind, payload, now, None)

    def add(self, kind: int, payload: bytes, now: float, on_ack: OnAck | None = None) -> None:
        """A part that shares a packet where it fits. It has left after the next `flush`."""
        size = _PART.size + len(payload)
        if self._parts_size + size > MAX_PAYLOAD:
            self._send_parts(now)
        self._parts.append((kind, payload, on_ack))
        self._parts_size += size

    def receive(
        self,
        packet: bytes,
        arrived: float,
        take: Take,
        take_forwarded: Callable[[bytes], None] = _refuse_forwarded,
    ) -> None:
        if len(packet) < _HEADER.size:
            raise Malformed("short packet")
        kind, low_bits, ack, earlier, held = _HEADER.unpack_from(packet)
        ahead = ((low_bits - self._received + 0x8000) & 0xFFFF) - 0x8000
        if arrived > self.last_heard:
            self.last_heard = arrived
        mask = earlier << 1 | 1
        if mask != self._acked_mask or ack != self._acked & 0xFFFF:
            self._take_acks(unwrap(ack, self._sequence, 16), mask, held, arrived)
        payload, used = packet[_HEADER.size :], True
        for part_kind, part in _parts_of(payload) if kind == BUNDLE else [(kind, payload)]:
            if part_kind == STATE:
                used &= take(part, arrived)
            elif part_kind == CHUNK:
                self._take_chunk(part)
            elif part_kind == FORWARDED:
                take_forwarded(part)
            elif part_kind == ACKS:
                self._take_wide_acks(unwrap(ack, self._sequence, 16), part)
            elif part_kind != PING:
                raise Malformed("unknown packet kind")
        if not used:
            self._unused.append(low_bits)
            self._wide_acks_owed = 2
            return
        if ahead > 0:
            self._received += ahead
            self._received_mask = (self._received_mask << ahead | 1) & _WIDE_ACKS
            self._received_at = arrived
        elif ahead > -_WIDE:
            self._received_mask |= 1 << -ahead
        self.owes_ack = True
        self._since_sent += 1
        if self._since_sent > _BURST or ahead < -_BURST:
            self._wide_acks_owed = 2

    def flush(self, now: float, timeout: float | None = None) -> bool:
        """Send what has been added, and the chunks that are due. True if some have to wait."""
        messages, events, values, succession = self.outboxes
        has_backlog = False
        if messages.queued or events.queued or values.queued or succession.queued:
            self._add_chunks(now, timeout)
            has_backlog = any(outbox.has_unsent for outbox in self.outboxes)
        self._send_parts(now)
        if self._wide_acks_owed:
            self._send_wide_acks(now)
        return has_backlog

    def _send_packet(self, kind: int, payload: bytes, now: float, on_ack: OnAck | None) -> None:
        self._sequence = sequence = self._sequence + 1
        self._awaited[sequence] = now, on_ack
        self._awaited.pop(sequence - _REMEMBERED, None)
        held = int((now - self._received_at) * 1000 + 0.5)
        held = 0 if held < 0 else held if held < _NO_TIMING else _NO_TIMING
        newest, earlier = self._received & 0xFFFF, self._received_mask >> 1 & 0xFFFFFFFF
        self._transmit(_HEADER.pack(kind, sequence & 0xFFFF, newest, earlier, held) + payload)
        self.budget.spend(len(payload) + PACKET_OVERHEAD)
        self.last_sent, self.owes_ack, self._since_sent = now, False, 0

    def _send_parts(self, now: float) -> None:
        parts, self._parts, self._parts_size = self._parts, [], 0
        if len(parts) == 1:
            kind, payload, on_ack = parts[0]
            self._send_packet(kind, payload, now, on_ack)
        elif parts:
            payload = b"".join([_PART.pack(kind, len(data)) + data for kind, data, _ in parts])
            self._send_packet(BUNDLE, payload, now, partial(_call, [part[2] for part in parts]))

    def _add_chunks(self, now: float, timeout: float | None) -> None:
        if timeout is None:
            timeout = (self.rtt or 0.2) + 4 * self.jitter + 0.08
        reserve = self.budget.reserve
        self.budget.refill(now)
        reserve.refill(now)
        for lane in (EVENTS, VALUES, MESSAGES, SUCCESSION):
            outbox = self.outboxes[lane]
            if not outbox.queued:
                continue
            due = outbox.due(now, timeout)
            while self._can_afford_a_chunk() and (found := next(due, None)):
                number, chunk = found
                payload = _CHUNK.pack(lane, number & 0xFFFF) + chunk
                reserve.tokens = max(reserve.tokens - len(payload) - PACKET_OVERHEAD, -MAX_DATAGRAM)
                self.add(CHUNK, payload, now, partial(outbox.delivered, number))

    def _can_afford_a_chunk(self) -> bool:
        return self.budget.tokens > self._parts_size or self.budget.reserve.tokens > 0

    def _take_chunk(self, payload: bytes) -> None:
        if len(payload) <= _CHUNK.size or payload[0] > SUCCESSION:
            raise Malformed("bad chunk")
        lane, number = _CHUNK.unpack_from(payload)
        for message in self._inboxes[lane].receive(number, payload[_CHUNK.size :]):
            self.messages.append((lane, message))

    def _send_wide_acks(self, now: float) -> None:
        self.send(
            ACKS, pack([self._received_mask.to_bytes(_WIDE // 8, "little"), *self._unused]), now
        )
        self._wide_acks_owed -= 1
        if not self._wide_acks_owed:
            self._unused.clear()

    def _take_wide_acks(self, newest: int, payload: bytes) -> None:
        parts = unpack(payload, padded=True)
        if type(parts) is not list or not parts or type(parts[0]) is not bytes:
            raise Malformed("bad acks")
        for low_bits in parts[1:]:
            self._awaited.pop(unwrap(within(low_bits, 0, 0xFFFF), self._sequence, 16), None)
        mask = int.from_bytes(parts[0][: _WIDE // 8], "little")
        for sequence in [n for n in self._awaited if n <= newest and mask >> newest - n & 1]:
            if (on_ack := self._awaited.pop(sequence)[1]) is not None:
                on_ack()

    def _take_acks(self, newest: int, mask: int, held: int, arrived: float) -> None:
        if newest > self._sequence:
            raise Malformed("ack for a packet that was never sent")
        ahead, sent = newest - self._acked, None
        if ahead > 0:
            known = self._acked_mask << ahead
            self._acked, self._acked_mask = newest, (known | mask) & _HEADER_ACKS
            sent = self._awaited[newest][0] if newest in self._awaited else None
            if held != _NO_TIMING and sent is not None:
                self._time(max(arrived - sent - held / 1000, 0.0))
        else:
            known = self._acked_mask >> -ahead
            self._acked_mask |= mask << -ahead & _HEADER_ACKS
        fresh = mask & ~known
        while fresh:
            age = fresh.bit_length() - 1
            fresh ^= 1 << age
            on_ack = self._awaited.pop(newest - age, (0.0, None))[1]
            if on_ack is not None:
                on_ack()
        if sent is not None:
            self._count_losses(newest, sent - _REORDERING - 4 * self.jitter)

    def _count_losses(self, newest: int, overdue: float) -> None:
        """A packet is lost once one that was sent well after it has arrived."""
        judged, loss = max(self._judged, newest - _REMEMBERED), self.loss
        while judged < newest:
            awaited = self._awaited.get(judged + 1)
            if awaited is not None and awaited[0] > overdue:
                break
            loss += ((awaited is not None) - loss) / 48
            judged += 1
        self._judged, self.loss = judged, loss

    def _time(self, sample: float) -> None:
        self._timings += 1
        weight = max(1 / self._timings, 0.1)
        if self._timings > 1:
            sample = min(sample, self.rtt + _STALL)
            self.jitter += (abs(sample - self.rtt) - self.jitter) * weight
        self.rtt += (sample - self.rtt) * weight


def _parts_of(bundle: bytes) -> list[tuple[int, bytes]]:
    parts, end = [], 0
    while end < len(bundle):
        start = end + _PART.size
        kind, size = _PART.unpack_from(bundle, end) if start <= len(bundle) else (0, 0)
        end = start + size
        if kind not in (STATE, CHUNK, FORWARDED) or end > len(bundle):
            raise Malformed("bad bundle")
        parts.append((kind, bundle[start:end]))
    return parts


def _call(callbacks: list[OnAck | None]) -> None:
    for callback in filter(None, callbacks):
        callback()
