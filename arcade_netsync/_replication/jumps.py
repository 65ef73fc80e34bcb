"""Telling a sprite that has jumped, as when it wraps round the screen, from one that is fast.

A move is a jump if it is longer than `teleport_distance`, longer than the sprite's last steady
move, and that far off both from the last steady move and from the very last move. So speeding up
and bouncing are no jumps, and neither is fast motion that goes on.
"""

import math

import numpy as np

from .._simulation.poses import Point
from .._wire.columns import Integers
from .._wire.handshake import Terms
from .rings import Floats, widened

# Snapshots a second at which `teleport_distance` holds as it stands. With fewer it grows.
_USUAL_RATE = 20
# A bounce is at most this many times as long as the move before it.
_BOUNCE = 1.1
# A new sprite's speed is not known yet, so its first move may be this many times as long.
FIRST_MOVE = 3


def is_jump(move: Point, steady: Point, last: Point, distance: float) -> bool:
    length = math.hypot(*move)
    if not length > max(distance, _BOUNCE * math.hypot(*steady)):
        return False
    return math.dist(move, steady) > distance and math.dist(move, last) > distance


class JumpDetector:
    """Counts each slot's jumps from one snapshot to the next. A `distance` of 0 turns it off."""

    def __init__(self, distance: float, terms: Terms) -> None:
        self.counts: Integers = np.zeros(0, np.int64)
        self._distance = (distance or math.inf) * max(_USUAL_RATE / terms.snapshot_rate, 1)
        # NaN where a sprite is too new to have one, which makes every comparison false.
        self._positions: Floats = np.zeros((0, 2))
        self._last, self._steady = self._positions.copy(), self._positions.copy()

    def grow(self, capacity: int) -> None:
        self.counts = widened(self.counts, capacity)
        for name in ("_positions", "_last", "_steady"):
            setattr(self, name, widened(getattr(self, name), capacity, np.nan))

    def restart(self, slot: int) -> None:
        self._positions[slot] = self._last[slot] = self._steady[slot] = np.nan

    def update(self, positions: Floats) -> None:
        count = len(positions)
        moves = positions - self._positions[:count]
        steady = moves.copy()
        long = np.abs(moves) > self._distance / math.sqrt(2)
        for slot in set(long.nonzero()[0].tolist()) if long.any() else ():
            if self._is_jumping(slot, tuple(positions[slot].tolist())):
                self.counts[slot] += 1
                steady[slot] = np.nan_to_num(self._steady[slot])
        self._positions[:count], self._last[:count], self._steady[:count] = positions, moves, steady

    def _is_jumping(self, slot: int, position: Point) -> bool:
        """Whether the move from the last snapshot to there is a jump."""
        x, y = self._positions[slot].tolist()
        move = position[0] - x, position[1] - y
        if not math.hypot(*move) > self._distance:
            return False
        steady, last = self._steady[slot].tolist(), self._last[slot].tolist()
        if math.isnan(steady[0]):
            return math.hypot(*move) > FIRST_MOVE * self._distance
        return is_jump(move, steady, last, self._distance)
