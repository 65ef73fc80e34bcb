"""Quantised poses by snapshot and slot, and the arithmetic that both ends do on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Raw
from .._wire.columns import Integers, decode_columns, encode_columns, unzigzag, zigzag
from .._wire.handshake import Terms
from .._wire.snapshots import TELEPORT_STEPS

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# A step of position in pixels, one of angle in degrees, and the steps in a whole turn.
Steps = tuple[float, float, int]

# Slot gap, the ages of two baselines, then x, y, angle and teleports.
_COLUMNS = 7


def widened(array: NDArray[Any], size: int, fill: Any = 0, axis: int = 0) -> NDArray[Any]:
    padding = [(0, 0)] * array.ndim
    padding[axis] = 0, size - array.shape[axis]
    return np.pad(array, padding, constant_values=fill)


class PoseRing:
    """The last `terms.history` snapshots. A pose is sent as its miss against a straight line."""

    def __init__(self, terms: Terms, capacity: int) -> None:
        self.terms = terms
        self.length = terms.history
        self.poses: NDArray[np.int32] = np.zeros((self.length, capacity, 4), np.int32)
        self.scale = np.array([terms.position_precision] * 2 + [360 / terms.angle_steps])
        self.steps: Steps = terms.position_precision, 360 / terms.angle_steps, terms.angle_steps
        self._periods = np.array([[terms.angle_steps], [TELEPORT_STEPS]])

    def grow(self, capacity: int) -> None:
        self.poses = widened(self.poses, capacity, axis=1)

    def at(self, index: int | Integers, slots: Integers) -> Integers:
        if isinstance(index, int):
            found = self.poses[index % self.length].take(slots, axis=0)
        else:
            places = index % self.length * self.poses.shape[1] + slots
            found = self.poses.reshape(-1, 4).take(places, axis=0)
        wide: Integers = found.astype(np.int64)
        return wide

    def pose_at(self, index: int, slot: int) -> tuple[float, float, float]:
        """In pixels and degrees."""
        x, y, angle, _ = self.poses[index % self.length, slot].tolist()
        pixels, degrees, _ = self.steps
        return x * pixels, y * pixels, angle * degrees

    def move_of(self, slot: int, earlier: int, later: int) -> tuple[float, float]:
        """In pixels. Zero across a teleport."""
        old_x, old_y, _, old_jumps = self.poses[earlier % self.length, slot].tolist()
        x, y, _, jumps = self.poses[later % self.length, slot].tolist()
        precision = self.steps[0] * (jumps == old_jumps)
        return (x - old_x) * precision, (y - old_y) * precision

    def encode(
        self, index: int, slots: Integers, base: Integers, older: Integers, counts: list[int]
    ) -> list[Raw]:
        """A block for each count of slots. `base` and `older` are snapshots that its client has."""
        columns, sizes = np.empty((_COLUMNS, len(slots)), np.int64), np.array(counts)
        starts = sizes.cumsum() - sizes
        columns[0, 1:] = slots[1:] - slots[:-1]
        columns[0, starts] = 1
        # An age of 0 says that the baseline has left the ring, and the pose is sent in full.
        columns[1], columns[2] = (index - base) * (base > index - self.length), base - older
        misses = self.at(index, slots).T - self._guess(slots, base, older, columns)
        half = self._periods // 2
        misses[2:] = (misses[2:] + half) % self._periods - half
        columns[3:] = zigzag(misses)
        return list(
            zip(slots[starts].tolist(), encode_columns(columns, starts, sizes), strict=True)
        )

    def locate(self, first: int, encoded: Raw) -> tuple[Integers, Integers]:
        """The slots in an encoded block, and its columns, both still to be checked."""
        columns = decode_columns(encoded, _COLUMNS)
        return first - 1 + columns[0].cumsum(), columns

    def decode(self, index: int, slots: Integers, columns: Integers) -> Integers:
        base = index - columns[1]
        poses = self._guess(slots, base, base - columns[2], columns) + unzigzag(columns[3:])
        poses[2:] %= self._periods
        return poses.T

    def _guess(self, slots: Integers, base: Integers, older: Integers, ages: Integers) -> Integers:
        guess, earlier = self.at(base, slots).T, self.at(older, slots).T
        reach = ages[1] * (guess[3] == earlier[3])
        guess[:2] += (guess[:2] - earlier[:2]) * reach // np.maximum(ages[2], 1)
        return guess if np.count_nonzero(ages[1]) == len(slots) else guess * (ages[1] > 0)

    def difference(self, later: Integers, earlier: Integers) -> Floats:
        """In pixels and degrees, turning the short way round. Zero across a teleport."""
        steps, change = self.terms.angle_steps, later - earlier
        change[:, 2] = (change[:, 2] + steps // 2) % steps - steps // 2
        result: Floats = change[:, :3] * self.scale
        if np.count_nonzero(teleports := change[:, 3]):
            result[teleports != 0] = 0
        return result
