"""Noticing which shapes a game has changed, among thousands, by their memory."""

import functools
from collections.abc import Callable, Iterable

import numpy as np
import pymunk

from .memory import WORD, Places, address_of, by_machine, number, places, read_numbers, word

# cpShape. Its centre and area follow any change of size.
_SPACE, _TYPE = 1, by_machine(18, 33)
_CENTRE, _AREA, _SENSOR = by_machine((5, 7, 12), (4, 6, 11))
_ELASTICITY, _FRICTION, _SURFACE_VELOCITY = _SENSOR + 1, _SENSOR + 2, _SENSOR + 3
# Each is watched 8 bytes at a time. The last three hold the type and the filter.
_WATCHED = (
    *(_SPACE * WORD // 8, _CENTRE, _CENTRE + 1, _AREA, _SENSOR, _ELASTICITY, _FRICTION),
    *(_SURFACE_VELOCITY, _SURFACE_VELOCITY + 1, *(_TYPE * WORD // 8 + n for n in range(3))),
)


class ShapeWatch:
    """Holds its shapes, so that their memory stays theirs.

    `reads_memory` is asked once, when the first shapes come. If not, every one counts as changed.
    """

    def __init__(self, reads_memory: Callable[[], bool]) -> None:
        self._reads_memory = functools.cache(reads_memory)
        self._shapes: list[pymunk.Shape] = []
        self._rows: dict[pymunk.Shape, int] = {}
        # A row for each shape: where its words are, and what they last were.
        self._places: Places = np.zeros((0, len(_WATCHED)), np.int64)
        self._seen = self._places.copy()

    def add(self, shapes: Iterable[pymunk.Shape]) -> None:
        """They count as changed the first time."""
        for shape in shapes:
            row = self._rows.setdefault(shape, len(self._shapes))
            if row < len(self._shapes):
                continue
            self._shapes.append(shape)
            if row == len(self._places):
                size = 2 * row + 16, len(_WATCHED)
                self._places = np.resize(self._places, size)
                self._seen = np.resize(self._seen, size)
            if self._reads_memory():
                self._places[row], self._seen[row] = places([address_of(shape)], *_WATCHED), -1

    def remove(self, shapes: Iterable[pymunk.Shape]) -> None:
        for shape in shapes:
            if (row := self._rows.pop(shape, None)) is None:
                continue
            if (last := self._shapes.pop()) is not shape:
                end = len(self._shapes)
                self._shapes[row], self._rows[last] = last, row
                self._places[row], self._seen[row] = self._places[end], self._seen[end]

    def overlook(self, shape: pymunk.Shape) -> None:
        """What has been done to it so far is no change."""
        if (row := self._rows.get(shape)) is not None and self._reads_memory():
            self._seen[row] = read_numbers(self._places[row]).view(np.int64)

    def changed(self) -> list[pymunk.Shape]:
        """Those that may have changed since the last call."""
        count = len(self._shapes)
        if not (count and self._reads_memory()):
            return list(self._shapes)
        words = read_numbers(self._places[:count]).view(np.int64)
        if words.tobytes() == (seen := self._seen[:count]).tobytes():
            return []
        differing = (words != seen).ravel().nonzero()[0].tolist()
        seen[:] = words
        return list(dict.fromkeys(self._shapes[each // len(_WATCHED)] for each in differing))


def shape_matches(shape: pymunk.Circle) -> bool:
    """Whether a shape that is in a space is laid out as expected."""
    shape.elasticity, shape.friction, shape.surface_velocity = 0.25, 0.5, (3, 4)
    shape.collision_type, shape.filter = 5, pymunk.ShapeFilter(6, 7, 8)
    address = address_of(shape)
    numbers = [number(address, at) for at in (_AREA, _ELASTICITY, _FRICTION, _SURFACE_VELOCITY)]
    words = [word(address, at) for at in (_SPACE, _TYPE, _TYPE + 1, _TYPE + 2)]
    expected = [address_of(shape.space), 5, 6, by_machine(8 << 32 | 7, 7)]
    return numbers == [shape.area, 0.25, 0.5, 3] and words == expected
