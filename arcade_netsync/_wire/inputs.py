"""The input packet: the newest inputs, older presses not yet acknowledged, and checksums."""

import functools
import struct
from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

from .._errors import Malformed
from .packing import pack, shaped, unpack

# Flags: inputs end in a View; the client wants to see what its shots were tested against; it has
# turned lag compensation off; the packet ends in `Extras`.
HAS_VIEWS, WANTS_SHOTS, NO_REWIND, HAS_EXTRAS = 1, 2, 4, 8
# Fractions of a tick in which a View's times are sent.
VIEW_STEPS = 512
MAX_VIEW_TICKS = 0xFFFF / VIEW_STEPS
# Seconds that one step of the reported interpolation delay stands for.
DELAY_STEP = 0.005

# Flags, newest tick, number of recent inputs, number of older presses, interpolation delay.
HEADER = struct.Struct("<BHBBB")
OLD_TICK = struct.Struct("<H")
# A snapshot's number, and the checksum of what the client predicts for it.
REPORT = struct.Struct("<BI")
_VIEW = struct.Struct("<HBBHHH")
VIEW_BYTES = _VIEW.size
_SHIFT = struct.Struct("<HHB")
SHIFT_STEPS, MAX_SHIFTS = 255, 16
_EXTRAS_LENGTH = struct.Struct("<H")


class View(NamedTuple):
    """The frame that was on screen. Times are in ticks."""

    before: int  # The newest snapshot received that is not later than the drawn time.
    after: int  # The next one received, or `before` if snapshots had run out.
    newest: int
    offset: float  # From `before` to the time at which interpolated sprites were drawn.
    ahead: float  # From that time to the time of extrapolated sprites.
    behind: float  # From the time of predicted sprites to the input's own tick.

    def encode(self) -> bytes:
        before, after, newest, offset, ahead, behind = self
        gaps = min(after - before, 255), min(newest - after, 255)
        return _VIEW.pack(before & 0xFFFF, *gaps, _steps(offset), _steps(ahead), _steps(behind))

    @classmethod
    def decode(cls, data: bytes, newest_sent: int) -> "View":
        low_bits, gap, spare, offset, ahead, behind = _VIEW.unpack(data)
        before = newest_sent - ((newest_sent - low_bits) & 0xFFFF)
        times = offset / VIEW_STEPS, ahead / VIEW_STEPS, behind / VIEW_STEPS
        return cls(before, before + gap, before + gap + spare, *times)


def _steps(ticks: float) -> int:
    return round(min(max(ticks, 0), MAX_VIEW_TICKS) * VIEW_STEPS)


class Shift(NamedTuple):
    """A sprite that was not drawn on its usual time, by slots.

    With `carrier` equal to `slot`, it is a shared sprite, drawn `steps` of the way from its
    predicted pose to its interpolated one. Otherwise it rides `carrier`, by that much.
    """

    slot: int
    carrier: int
    steps: int


def pack_shifts(shifts: list[Shift]) -> bytes:
    return b"".join(starmap(_SHIFT.pack, shifts))


def unpack_shifts(data: bytes) -> Iterator[tuple[int, int, int]]:
    return _SHIFT.iter_unpack(data)


class Extras(NamedTuple):
    """What only some clients add to their first player's packet."""

    # Each further local player's number, with an input packet of its own.
    players: list[tuple[int, bytes]]
    # Packed, since the server needs them only in the ticks that rewind.
    shifts: bytes

    def appended_to(self, payload: bytes) -> bytes:
        if not (self.players or self.shifts):
            return payload
        data = pack(self)
        flags = bytes([payload[0] | HAS_EXTRAS])
        return flags + payload[1:] + data + _EXTRAS_LENGTH.pack(len(data))

    @classmethod
    def split(cls, payload: bytes) -> tuple[bytes, "Extras"]:
        end = len(payload) - _EXTRAS_LENGTH.size
        start = end - _EXTRAS_LENGTH.unpack_from(payload, end)[0] if end > 0 else -1
        if start < 0:
            raise Malformed("short input packet")
        return payload[:start], _parse_extras(payload[start:end])


@functools.lru_cache(maxsize=256)
def _parse_extras(data: bytes) -> Extras:
    """A client's shifts are mostly those of its last packet."""
    players, shifts = shaped(unpack(data), list, bytes)
    if len(shifts) % _SHIFT.size or len(shifts) > MAX_SHIFTS * _SHIFT.size:
        raise Malformed("bad shifts")
    return Extras([tuple(shaped(each, int, bytes)) for each in players], shifts)


def encode_inputs(
    flags: int,
    tick: int,
    delay: float,
    recent: list[bytes],
    presses: list[tuple[int, bytes]],
    reports: list[tuple[int, int]],
) -> bytes:
    """`recent` holds consecutive inputs and ends with the one for `tick`."""
    steps = min(max(round(delay / DELAY_STEP), 0), 255)
    parts = [HEADER.pack(flags, tick & 0xFFFF, len(recent), len(presses), steps), *recent]
    parts += [OLD_TICK.pack(old & 0xFFFF) + record for old, record in presses]
    parts += [REPORT.pack(index & 0xFF, checksum) for index, checksum in reports]
    return b"".join(parts)


def split_inputs(payload: bytes, control_bytes: int) -> tuple[int, int, int, int, int, int, int]:
    """Flags, tick bits, recent inputs, delay steps, an input's size, and where the rest starts."""
    if len(payload) < HEADER.size:
        raise Malformed("short input packet")
    flags, tick, count, presses, delay = HEADER.unpack_from(payload)
    size = control_bytes + VIEW_BYTES if flags & HAS_VIEWS else control_bytes
    presses_at = HEADER.size + count * size
    reports_at = presses_at + presses * (OLD_TICK.size + size)
    if not count or reports_at > len(payload) or (len(payload) - reports_at) % REPORT.size:
        raise Malformed("wrong input packet size")
    return flags, tick, count, delay, size, presses_at, reports_at


def hold_ticks(tick_rate: int) -> int:
    """For how many ticks without an input the last one is still taken to be held."""
    return max(tick_rate // 4, 1)
