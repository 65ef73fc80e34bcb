"""One player's inputs on the server: exactly one is applied each tick, whatever arrives.

A tick with no input repeats what was held, so a client need not send those that change nothing.
"""

from collections import deque
from dataclasses import dataclass

from .._errors import Malformed
from .._game.controls import ControlCodec, Input
from .._limits import MAX_PREDICTION
from .._wire.inputs import DELAY_STEP, OLD_TICK, REPORT, hold_ticks, split_inputs
from .._wire.packing import unwrap

# Presses that wait for a tick of their own after arriving late.
_MAX_LATE = 32


@dataclass(slots=True)
class Entry:
    """One tick's input."""

    tick: int
    record: bytes
    # When it would have arrived had the first packet with it got through, in server ticks.
    arrived: float
    shifts: bytes


@dataclass
class TickClock:
    """Relates the server's seconds to its ticks. `origin` is the second at which tick 0 was due."""

    rate: int
    origin: float = 0.0


class InputQueue:
    """One player's inputs, from their arrival to their tick."""

    def __init__(self, codec: ControlCodec, tick: int, clock: TickClock) -> None:
        self.flags = 0
        self.reported_delay = 0.0
        # A snapshot number's low bits, to the checksum of the client's prediction for it.
        self.reports: dict[int, int] = {}
        self.newest: int | None = None
        # The input with the least time to spare since the last snapshot, and that time in ticks.
        self.tightest: tuple[int, float] | None = None
        # What the tick being simulated uses, and the input before it.
        self.current: Entry | None = None
        self.previous: Entry | None = None
        # The last input whose view was used for a rewind, and that view's time in ticks.
        self.last_view = -1, 0.0
        self.controls: Input = codec.decode(codec.neutral)
        self.record = codec.neutral
        self._codec, self._tick, self._clock = codec, tick, clock
        self.horizon = 2 * int(MAX_PREDICTION * clock.rate) + 8
        self._hold = hold_ticks(clock.rate)
        self._queue: dict[int, Entry] = {}
        self._shifts = b""
        self._late: deque[Entry] = deque(maxlen=_MAX_LATE)
        # Bit n stands for the input n ticks before the newest.
        self._seen, self._window = 0, (1 << 3 * self.horizon) - 1
        self._held, self._held_tick, self._heard = codec.neutral, -1, tick

    @property
    def is_quiet(self) -> bool:
        """Whether this tick has no input, and the client may have passed it over."""
        return self.current is None and not self._codec.holds_a_button(self.record)

    def receive(self, payload: bytes, second: float, shifts: bytes = b"") -> None:
        self.flags, low_bits, count, delay, size, presses_at, reports_at = split_inputs(
            payload, self._codec.size
        )
        tick, horizon = unwrap(low_bits, self._tick, 16), self.horizon
        if tick > self._tick + horizon:
            raise Malformed("an input from too far in the future")
        if tick < self._tick - horizon:
            return
        self._shifts = shifts
        arrived = (second - self._clock.origin) * self._clock.rate
        if self.newest is None or tick > self.newest:
            ahead = min(tick - (self.newest or 0), 3 * horizon)
            self._seen = self._seen << ahead & self._window
            self.newest, self.reported_delay = tick, delay * DELAY_STEP
        for at in range(presses_at, reports_at, OLD_TICK.size + size):
            age = (tick - OLD_TICK.unpack_from(payload, at)[0]) & 0xFFFF
            if age <= horizon and not self._seen >> self.newest - tick + age & 1:
                self._accept(tick, age, payload[at + OLD_TICK.size :][:size], arrived)
        unseen = ~(self._seen >> self.newest - tick) & (1 << min(count, horizon)) - 1
        while unseen:
            age = unseen.bit_length() - 1
            unseen ^= 1 << age
            end = presses_at - age * size
            self._accept(tick, age, payload[end - size : end], arrived)
        if reports_at < len(payload):
            self.reports.update(REPORT.iter_unpack(payload[reports_at:]))

    def advance(self, tick: int) -> None:
        codec, self._tick = self._codec, tick
        entry = self._queue.pop(tick, None)
        if entry is not None:
            record = entry.record[: codec.size]
            self._hold_from(tick, record)
        elif tick - self._heard > self._hold:
            record = self._held = codec.released(self._held)
        else:
            record = self._held
        if self._late:
            if entry is not None and codec.has_press(entry.record):
                self._late.append(entry)
            entry = self._late.popleft()
            record = codec.with_press(record, entry.record)[: codec.size]
        self.previous, self.current = self.current or self.previous, entry
        if record != self.record:
            self.record, self.controls = record, codec.decode(record)

    def _accept(self, packet_tick: int, age: int, record: bytes, arrived: float) -> None:
        tick = packet_tick - age
        self._seen |= 1 << (self.newest or 0) - tick
        if self.tightest is None or tick - arrived < self.tightest[1]:
            self.tightest = tick, tick - arrived
        entry = Entry(tick, record, arrived - age, self._shifts)
        if tick > self._tick:
            self._queue[tick] = entry
            return
        if self._codec.has_press(record):
            self._late.append(entry)
        if tick > self._held_tick:  # Late, but still the best news of what is being held.
            self._hold_from(tick, record)

    def _hold_from(self, tick: int, record: bytes) -> None:
        self._held = self._codec.without_presses(record)
        self._held_tick, self._heard = tick, self._tick
