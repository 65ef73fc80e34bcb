"""One player's inputs on the server: exactly one is applied each tick, whatever arrives.

A tick with no input repeats what was held, so a client need not send those that change nothing.
"""

import copy
from collections import deque
from collections.abc import Iterator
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
    """The server's last tick, and its seconds as ticks. `origin` is when tick 0 was due."""

    rate: int
    tick: int = 0
    origin: float = 0.0


class InputQueue:
    """One player's inputs, from their arrival to their tick."""

    def __init__(self, codec: ControlCodec, clock: TickClock, aim: bytes) -> None:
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
        self.record = codec.released(aim)
        self.controls: Input = codec.decode(self.record)
        # The next tick for which `advance` has anything to do.
        self.wakes_at = 0
        # Goes up whenever an input arrives that may change what is to come.
        self.revision = 0
        self._codec, self._clock = codec, clock
        self.horizon = 2 * int(MAX_PREDICTION * clock.rate) + 8
        self._hold = hold_ticks(clock.rate)
        self._queue: dict[int, Entry] = {}
        self._shifts = b""
        self._late: deque[Entry] = deque(maxlen=_MAX_LATE)
        # Bit n stands for the input n ticks before the newest.
        self._seen, self._window = 0, (1 << 3 * self.horizon) - 1
        self._held, self._held_tick, self._heard = self.record, -1, clock.tick

    @property
    def is_quiet(self) -> bool:
        """Whether this tick has no input, and the client may have passed it over."""
        return self.current is None and not self._codec.holds_a_button(self.record)

    def receive(self, payload: bytes, second: float, shifts: bytes = b"") -> None:
        self.flags, low_bits, count, delay, size, presses_at, reports_at = split_inputs(
            payload, self._codec.size
        )
        clock, horizon, newest = self._clock, self.horizon, self.newest
        tick = unwrap(low_bits, clock.tick, 16)
        if tick > clock.tick + horizon:
            raise Malformed("an input from too far in the future")
        if tick < clock.tick - horizon:
            return
        self._shifts = shifts
        arrived = (second - clock.origin) * clock.rate
        if newest is None or tick > newest:
            ahead = tick - (newest or 0)
            self._seen = self._seen << ahead & self._window if ahead < 3 * horizon else 0
            self.newest = newest = tick
            self.reported_delay = delay * DELAY_STEP
        for at in range(presses_at, reports_at, OLD_TICK.size + size):
            age = (tick - OLD_TICK.unpack_from(payload, at)[0]) & 0xFFFF
            if age <= horizon and not self._seen >> newest - tick + age & 1:
                self._accept(tick, age, payload[at + OLD_TICK.size :][:size], arrived)
        unseen = ~(self._seen >> newest - tick) & (1 << min(count, horizon)) - 1
        while unseen:
            age = unseen.bit_length() - 1
            unseen ^= 1 << age
            end = presses_at - age * size
            self._accept(tick, age, payload[end - size : end], arrived)
        for at in range(reports_at, len(payload), REPORT.size):
            index, checksum = REPORT.unpack_from(payload, at)
            self.reports[index] = checksum

    def advance(self, tick: int) -> None:
        """Call it in each tick from `wakes_at` on."""
        codec, entry = self._codec, self._queue.pop(tick, None)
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
        is_busy = entry is not None or self._queue or self._late
        self.wakes_at = tick + 1 if is_busy else self._heard + self._hold + 1

    def upcoming(self) -> Iterator[tuple[int, bytes]]:
        """Each coming tick with its record, as far as inputs have arrived and if no more do."""
        rehearsal, tick = copy.copy(self), self._clock.tick
        rehearsal._queue, rehearsal._late = self._queue.copy(), self._late.copy()
        while tick == self._clock.tick or rehearsal._queue or rehearsal._late:
            tick += 1
            rehearsal.advance(tick)
            yield tick, rehearsal.record

    def _accept(self, packet_tick: int, age: int, record: bytes, arrived: float) -> None:
        tick = packet_tick - age
        self._seen |= 1 << (self.newest or 0) - tick
        if self.tightest is None or tick - arrived < self.tightest[1]:
            self.tightest = tick, tick - arrived
        if record == self._held and not self._queue and tick > self._clock.tick:
            self._heard = max(tick, self._heard)  # It changes nothing, and needs no turn.
            return
        entry, self.wakes_at = Entry(tick, record, arrived - age, self._shifts), 0
        self.revision += 1
        if tick > self._clock.tick:
            self._queue[tick] = entry
            return
        if self._codec.has_press(record):
            self._late.append(entry)
        if tick > self._held_tick:  # Late, but still the best news of what is being held.
            self._hold_from(tick, record)

    def _hold_from(self, tick: int, record: bytes) -> None:
        self._held = self._codec.without_presses(record)
        self._held_tick, self._heard = tick, self._clock.tick
