"""A client's clocks.

Local time is the sum of the frames' `delta_time`, in seconds. Server time counts ticks.

- The *view clock* is the server time at which remote sprites are drawn. It trails the arriving
  snapshots by just enough that the next one is nearly always there.
- The *input clock* is the server time that inputs are taken for. It leads the server by just enough
  that each is there when its tick comes. Tick T gets its input once the clock passes T - 1.
- The *prediction clock* is the server time that is being predicted. It trails the input clock by
  the input delay, which is 0 unless the game sets one.

All follow a target by running a little fast or slow, and jump only after a stall.
"""

import math
from collections import deque

from ..._limits import MAX_ADAPTIVE_DELAY
from ..._wire.connection import Connection
from ..._wire.handshake import Terms

# Seconds of samples that define a link's present level. A longer rise is a change, not a spike.
_RECENT = 0.75
# Whole seconds for which jitter, losses and spikes are remembered.
_MEMORY = 12
# Seconds by which a sample must differ from the level to mean that one side has stalled.
_STALL = 0.5
# The most that a clock runs fast or slow: gently for small errors, which come often.
_GENTLE, _URGENT, _SMALL_ERROR = 0.05, 0.085, 0.06
# The share of its error that a clock makes up per second, below those limits.
_GAIN = 4.0


class Envelope:
    """Follows a noisy delay: its `floor`, and a `ceiling` that few samples pass."""

    def __init__(self, now: float, level: float) -> None:
        self.floor = self.ceiling = level
        # Time, level, how much more than its level the sample needed, and the floor at the time.
        self._recent = deque([(now, level, 0.0, level)])
        self._peaks: deque[list[float]] = deque(maxlen=_MEMORY)

    def add(self, now: float, level: float, extra: float = 0.0) -> None:
        recent, peaks = self._recent, self._peaks
        recent.append((now, level, extra, min(self.floor, level)))
        expired = []
        while now - recent[0][0] > _RECENT:
            expired.append(recent.popleft())
        levels = [sample[1] for sample in recent]
        self.floor = min(levels)
        # A sample is judged in hindsight, when it is known whether the level rose with it.
        for time, old_level, old_extra, old_floor in expired:
            if not peaks or time >= peaks[-1][0] + 1:
                peaks.append([time, 0.0])
            peaks[-1][1] = max(peaks[-1][1], old_level + old_extra - max(old_floor, self.floor))
        # The worst second is passed over: once is an accident, twice a habit.
        usual = sorted(peak for _, peak in peaks)[-2:][:1] or [0.0]
        self.ceiling = self.floor + min(max(max(levels) - self.floor, usual[0]), MAX_ADAPTIVE_DELAY)


def _follow(value: float, target: float, step: float) -> float:
    error = target - (value + step)
    limit = _URGENT if abs(error) > _SMALL_ERROR else _GENTLE
    return value + step * (1 + max(-limit, min(error * _GAIN, limit)))


class Clocks:
    """The view clock, the input clock, the prediction clock, and a guess of the server's."""

    def __init__(self, terms: Terms, fixed_delay: float | None) -> None:
        self._terms, self._fixed_delay = terms, fixed_delay
        self._rate, self._interval = terms.tick_rate, 1 / terms.snapshot_rate
        # Local time minus server time when a snapshot arrives; the reverse when an input does.
        self._down: Envelope | None = None
        self._up: Envelope | None = None
        self._up_since = 0.0
        # The newest snapshot, and the time of its arrival less the server's time in it.
        self._last_index, self._last_level = 0, 0.0
        self._frame = 1 / 60
        # In seconds of server time.
        self._view = self._input = self._present = 0.0
        self._adrift = True
        self.delay = 0.0
        # Seconds: the input delay that is in use, and the one that the server has asked for.
        self.input_delay = self.wanted_input_delay = 0.0

    @property
    def view_tick(self) -> float:
        return self._view * self._rate

    @property
    def input_tick(self) -> float:
        return self._input * self._rate

    @property
    def prediction_tick(self) -> float:
        return (self._input - self.input_delay) * self._rate

    @property
    def present_tick(self) -> float:
        """The best guess of the server's clock right now."""
        return self._present * self._rate

    def on_snapshot(self, index: int, arrived: float) -> None:
        tick_of = self._terms.tick_of
        level = arrived - tick_of(index) / self._rate
        if self._down is None or abs(level - self._down.floor) > _STALL:
            self._down, self._up, self._adrift = Envelope(arrived, level), None, True
        else:
            self._down.add(
                arrived, level, (tick_of(index) - tick_of(self._last_index)) / self._rate
            )
        self._last_index, self._last_level = index, level

    def on_input_report(self, sent: float, arrived_tick: float, now: float) -> None:
        """An input sent at local time `sent` first reached the server at `arrived_tick`."""
        level = arrived_tick / self._rate - sent
        if (
            self._up is not None
            and self._is_possible(level)  # It is not if the input came while a host stood still.
            and sent >= self._up_since
            and abs(level - self._up.floor) <= 2 * _STALL
        ):
            self._up.add(now, level)

    def advance(self, now: float, step: float, link: Connection, checks_collisions: bool) -> None:
        down, rtt, jitter, loss = self._down, link.rtt, link.jitter, link.loss
        assert down is not None
        self._frame += (min(step, 0.1) - self._frame) * 0.05
        # Local time may have lost a stall. An input clock that has fallen behind the snapshots
        # takes no inputs, so no report would ever put it right.
        if self._up is None or not self._is_possible(self._up.ceiling):
            self._up, self._up_since = Envelope(now, rtt - down.floor), now
            self._up.add(now, rtt - down.floor + 2 * jitter + 1 / self._rate)
        up, arriving = self._up, now - down.floor
        delay = self._fixed_delay
        if delay is None:
            delay = max(
                2 * self._interval, min(down.ceiling - down.floor + 0.01, MAX_ADAPTIVE_DELAY)
            )
        # An input waits up to a frame to be sent. Where packets get lost, allow one more of them.
        packet = max(self._frame, 1 / self._rate)
        lead = self._frame + 0.25 / self._rate + (packet if loss > 0.005 else 0.0) - 1 / self._rate
        view, ahead, present = arriving - delay, now + up.ceiling + lead, arriving + rtt / 2
        earlier_delay = self.input_delay
        self._follow_input_delay(step)
        # The delay comes off the prediction clock, as far as that stays ahead of the snapshots.
        # The rest goes on the input clock, so a host's inputs reach its rivals all the sooner.
        spare = max(ahead - arriving - packet, 0)
        ahead += max(self.input_delay - spare, 0)
        self._input += max(self.input_delay - spare, 0) - max(earlier_delay - spare, 0)
        if checks_collisions:  # The snapshots that a tick is drawn with must precede its input.
            view -= self.input_delay
        self._view = _follow(self._view, view, step)
        self._input = _follow(self._input, ahead, step)
        self._present = _follow(self._present, present, step)
        if self._adrift or not view - 0.4 < self._view < arriving + 0.15:
            self._view = view
        if self._adrift or not now + up.floor - 0.2 < self._input < ahead + 0.4:
            self._input = ahead
        if self._adrift or abs(self._present - present) > 0.25:
            self._present = present
        self._adrift, self.delay = False, arriving - self._view

    def _is_possible(self, up_level: float) -> bool:
        """Whether the way up and the way down add up to no less than nothing, but for rounding."""
        return up_level + self._last_level > -0.25 / self._rate

    def _follow_input_delay(self, step: float) -> None:
        most = math.inf if self._adrift else step * _GENTLE
        wanted = self.wanted_input_delay
        self.input_delay = min(max(wanted, self.input_delay - most), self.input_delay + most)
