"""Fields with `interpolate=True`, on their way from one value to the next."""

from collections import deque
from collections.abc import Iterable
from enum import Enum
from numbers import Integral, Real
from typing import NamedTuple

from ..._game.values import WITHHELD
from ..._types import Value
from ..world.entity import ClientEntity
from ..world.fields import FieldWriter, Place


class _Leg(NamedTuple):
    """From one value to the next, between two ticks."""

    start: int
    end: int
    before: Value
    after: Value


class FieldInterpolator:
    """Writes such fields in each frame, for the time at which their sprites are drawn."""

    def __init__(self, fields: FieldWriter) -> None:
        self._fields = fields
        self._legs: dict[Place, deque[_Leg]] = {}

    def add(self, entity: ClientEntity, number: int, start: int, end: int, value: Value) -> None:
        legs = self._legs.setdefault((entity, number), deque())
        before = legs[-1].after if legs else entity.layout.read(entity.holder)[number]
        if not legs and number in entity.withheld:
            before = WITHHELD  # A value that is revealed has not come from the initial one.
        legs.append(_Leg(start, end, before, value))

    def stop(self, entity: ClientEntity, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._legs.pop((entity, number), None)

    def clear(self) -> None:
        self._legs.clear()

    def advance(self, tick: float) -> None:
        for (entity, number), legs in list(self._legs.items()):
            while legs and legs[0].end <= tick:
                self._write(entity, number, legs.popleft().after, arrived=True)
            if legs:
                start, end, before, after = legs[0]
                share = max(tick - start, 0) / max(end - start, 1)
                self._write(entity, number, _mix(before, after, share), arrived=False)
            else:
                del self._legs[entity, number]

    def _write(self, entity: ClientEntity, number: int, value: Value, arrived: bool) -> None:
        if entity.id and not entity.simulated:
            self._fields.check_unwritten(entity)
            self._fields.write_glide(entity, number, value, arrived)


def _mix(before: Value, after: Value, share: float) -> Value:
    if _is_number(before) and _is_number(after):
        mixed = before + (after - before) * share
        whole = isinstance(before, Integral) and isinstance(after, Integral)
        return type(after)(round(mixed)) if whole else mixed
    if isinstance(before, tuple) and isinstance(after, tuple) and len(before) == len(after):
        items = [_mix(old, new, share) for old, new in zip(before, after, strict=True)]
        return tuple.__new__(type(after), items)
    return before


def _is_number(value: Value) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool | Enum)
