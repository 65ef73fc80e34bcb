"""For one client and each slot: the two newest snapshots whose news of it were acknowledged."""

from typing import Any

import numpy as np

from .._wire.columns import Integers
from .composer import EVERY_SLOT
from .rings import widened


class Baselines:
    """What one client is known to have."""

    def __init__(self) -> None:
        # While snapshots fit in one datagram, all slots have the same two: the arrays can wait.
        self.level: tuple[int, int] | None = 0, 0
        self._newest, self._flat = 0, True
        self._acked: Integers = np.zeros(0, np.int64)
        self._older: Integers = self._acked.copy()

    def grow(self, capacity: int) -> None:
        self._acked, self._older = widened(self._acked, capacity), widened(self._older, capacity)

    def _arrays(self) -> tuple[Integers, Integers]:
        if self.level is not None:
            self._acked.fill(self.level[0])
            self._older.fill(self.level[1])
        return self._acked, self._older

    def newest(self) -> int | Integers:
        """For every slot: one number if they all have the same."""
        return self.level[0] if self.level else self._acked

    def of(self, slots: int | Integers) -> tuple[Any, Any]:
        """The newest and the one before it."""
        return self.level or (self._acked[slots], self._older[slots])

    def acknowledge(self, index: int, covers: slice | Integers) -> None:
        everything = covers is EVERY_SLOT
        if everything and self._flat:
            if index > self._newest:
                self.level, self._newest = (index, self._newest), index
            return
        acked, older = self._arrays()
        known = acked[covers]
        older[covers] = np.where(known < index, known, older[covers])
        acked[covers] = np.maximum(known, index)
        self.level, self._flat = None, everything and index >= self._newest
        self._newest = max(self._newest, index)
