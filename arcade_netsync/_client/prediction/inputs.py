"""The player's inputs: taken once a tick, kept for replays, and sent until they are in.

The server repeats what was held, so while nothing changes most inputs are passed over.
"""

from collections import deque

from ..._game.controls import ControlCodec, Input
from ..._limits import MAX_PREDICTION
from ..._wire.inputs import HAS_VIEWS, VIEW_BYTES, View, encode_inputs, hold_ticks
from ..world.roster import Taken
from ..world.seen_frame import Frame

# Ticks for which an input is sent again. After that it is too late, unless it has a press.
_REPEATS = 5
# Packets that go out in a row once the controls change, so that a loss does not make that late.
_PACKETS_PER_CHANGE = 3
# Bytes of recent inputs and of older presses in one packet, which with the rest fill a datagram.
_RECENT_BYTES, _PRESS_BYTES = 480, 400
_OLD_PRESSES = 8
# Presses that may wait for a tick of their own.
_MAX_WAITING = 16


class Inputs:
    """One player's."""

    def __init__(self, codec: ControlCodec, live: Input) -> None:
        self.taken: dict[int, Taken] = {}
        self.acknowledged = -1
        self._codec, self._live = codec, live
        self._presses: deque[tuple[bytes, Frame | None]] = deque(maxlen=_MAX_WAITING)
        self._last, self._last_tick = (
            Taken(codec.neutral, codec.decode(codec.neutral), None, None),
            -1,
        )
        # The newest ticks that were sent, that were passed over, and that had a press.
        self._sent_tick = self._passed_tick = self._pressed_tick = -1
        self._packets_owed = 0
        self._views: dict[int, bytes] = {}
        self._reports: deque[tuple[int, int, int]] = deque(maxlen=4)

    def latch(self, frame: Frame | None) -> None:
        """Tie a press to its pointer and to the frame on screen, however long its tick takes."""
        if self._codec.is_pressing(self._live):
            self._presses.append((self._codec.take(self._live), frame))

    def forget_presses(self) -> None:
        self._presses.clear()

    def take(self, tick: int, frame: Frame | None, now: float) -> Taken:
        record = self._codec.take(self._live)
        if self._presses:
            press, frame = self._presses.popleft()
            record = self._codec.with_press(record, press)
        controls = self._last.controls
        if record != self._last.record:
            controls = self._codec.decode(record)
            self.insist()
        if self._codec.has_press(record):
            self._pressed_tick = tick
        self._last = self.taken[tick] = Taken(record, controls, frame, now)
        self._last_tick = tick
        return self._last

    def skip(self, first: int, last: int, tick_rate: int) -> None:
        """Fill in ticks that were jumped over, the way the server does when no input comes."""
        for tick in range(max(first, last - 2 * int(MAX_PREDICTION * tick_rate)), last + 1):
            record = self._codec.without_presses(self._last.record)
            if tick - self._sent_tick > hold_ticks(tick_rate):
                record = self._codec.released(record)
            self.taken[tick] = Taken(record, self._codec.decode(record), None, None)

    def report(self, index: int, checksum: int) -> None:
        self._reports.append((self._last_tick, index, checksum))
        self._packets_owed = max(self._packets_owed, 1)

    def insist(self) -> None:
        """The newest input must arrive in time."""
        self._packets_owed = _PACKETS_PER_CHANGE

    def is_due(self, flags: int, longest_gap: int) -> bool:
        """A held button may be firing, and each shot needs its own view."""
        return (
            self._packets_owed > 0
            or self._last_tick - self._sent_tick >= longest_gap
            or self._pressed_tick > self.acknowledged
            or (bool(flags & HAS_VIEWS) and self._codec.holds_a_button(self._last.record))
        )

    def pass_over(self) -> None:
        self._passed_tick = self._last_tick

    def drop_before(self, tick: int) -> None:
        while self.taken and (oldest := next(iter(self.taken))) < tick:
            del self.taken[oldest]
            self._views.pop(oldest, None)

    def packet(self, flags: int, delay: float, players: int) -> bytes | None:
        """It takes its share of a datagram that holds this many players' inputs."""
        tick, taken = self._last_tick, self.taken
        if tick == self._sent_tick or tick not in taken:
            return None
        size = self._codec.size + VIEW_BYTES
        room = max(_RECENT_BYTES // players // size, 1)
        press_room = min(_PRESS_BYTES // players // (size + 2), _OLD_PRESSES)
        needless = max(self.acknowledged, self._passed_tick)
        first = max(min(self._sent_tick + 1, tick) - _REPEATS, needless + 1, tick - room + 1)
        start = tick
        while start > first and start - 1 in taken and taken[start - 1].sent is not None:
            start -= 1
        self._sent_tick, self._packets_owed = tick, max(self._packets_owed - 1, 0)
        oldest = max(self.acknowledged + 1, next(iter(taken)))
        older = range(oldest, min(start, self._pressed_tick + 1))
        presses = [n for n in older if n in taken and self._codec.has_press(taken[n].record)]
        return encode_inputs(
            flags,
            tick,
            delay,
            [self._encode(n, flags) for n in range(start, tick + 1)],
            [(n, self._encode(n, flags)) for n in presses[max(len(presses) - press_room, 0) :]],
            [(index, checksum) for at, index, checksum in self._reports if at >= start],
        )

    def _encode(self, tick: int, flags: int) -> bytes:
        record, _, frame, _ = self.taken[tick]
        if not flags & HAS_VIEWS:
            return record
        if frame is None:
            return record + bytes(VIEW_BYTES)
        if tick not in self._views:
            self._views[tick] = View(*frame.view[:-1], tick - frame.predicted_time).encode()
        return record + self._views[tick]
