"""Fields with `interpolate=True`, on their way from one value to the next."""

from collections import deque
from typing import Any

from .._simulation.entity import Entity, write_attribute


class FieldInterpolator:
    def __init__(self) -> None:
        # For an entity's field: the start tick, end tick, start value and end value of each leg.
        self._legs: dict[tuple[Entity, int], deque[tuple[int, int, Any, Any]]] = {}

    def add(self, entity: Entity, number: int, start: int, end: int, value: Any) -> None:
        legs = self._legs.setdefault((entity, number), deque())
        before = legs[-1][3] if legs else entity.layout.read(entity.holder)[number]
        legs.append((start, end, before, value))

    def clear(self) -> None:
        self._legs.clear()

    def advance(self, tick: float) -> None:
        for (entity, number), legs in list(self._legs.items()):
            while len(legs) > 1 and legs[0][1] <= tick:
                legs.popleft()
            start, end, before, after = legs[0]
            if entity.alive and not entity.simulated:
                value = (
                    after
                    if tick >= end
                    else _mix(before, after, max(tick - start, 0) / max(end - start, 1))
                )
                entity.check_unwritten()
                write_attribute(entity.holder, entity.layout.names[number], value)
                entity.note_written()
            if tick >= end:
                del self._legs[entity, number]


def _mix(before: Any, after: Any, share: float) -> Any:
    if type(before) in (int, float) and type(after) in (int, float):
        mixed = before + (after - before) * share
        return round(mixed) if type(before) is type(after) is int else mixed
    if isinstance(before, tuple) and isinstance(after, tuple) and len(before) == len(after):
        items = [_mix(old, new, share) for old, new in zip(before, after, strict=True)]
        return tuple(items) if type(after) is tuple else type(after)(*items)
    return before
