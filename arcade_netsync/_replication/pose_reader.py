"""Reading every sprite's position and angle for a snapshot, with no Python call for each."""

from itertools import chain

import numpy as np

from .._simulation.entity import Marker
from .._simulation.stored import quick_name
from .._types import GameSprite
from .rings import Floats

_NOBODY = Marker()


class PoseReader:
    """Has a sprite for each slot."""

    def __init__(self) -> None:
        self._positions, self._angles = _Column("position"), _Column("angle")

    def put(self, slot: int, sprite: GameSprite, turns: bool) -> None:
        """The slot is one that it has, or the next."""
        self._positions.put(slot, sprite)
        self._angles.put(slot, sprite if turns else _NOBODY)

    def clear(self, slot: int) -> None:
        self.put(slot, _NOBODY, turns=False)

    def read(self) -> tuple[Floats, Floats]:
        """Raises TypeError or ValueError if one is not made of numbers."""
        positions, angles, count = self._positions, self._angles, len(self._angles.names)
        flat = chain.from_iterable(map(getattr, positions.holders, positions.names))
        return (
            np.fromiter(flat, float, 2 * count).reshape(count, 2),
            np.fromiter(map(getattr, angles.holders, angles.names), float, count),
        )


class _Column:
    """One attribute of many sprites, with the quickest name by which each can be read."""

    def __init__(self, name: str) -> None:
        self.holders: list[object] = []
        self.names: list[str] = []
        self._name = name

    def put(self, slot: int, holder: object) -> None:
        self.holders[slot : slot + 1] = [holder]
        self.names[slot : slot + 1] = [quick_name(holder, self._name)]
