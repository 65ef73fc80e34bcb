"""Saving attributes by name: of the World, peers, timers and the game's own objects."""

import dataclasses
import inspect
import types
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._errors import Malformed
from .._game.peer import Peer
from .._game.timer import Timer
from .._simulation.graph import holds_sprites, own_slots
from .._types import Memo, Raw, Value
from .kind import Gap, Reader, ThingKind, Turn, Writer, pairs


class ObjectKind(ThingKind):
    """An instance of one class. An attribute that a save lacks stays as the game has built it."""

    turn = Turn.OBJECTS
    has_attributes = True
    # Attributes that are the library's or Arcade's.
    skipped: frozenset[str] = frozenset()

    def __init__(self, cls: type) -> None:
        self.is_plain = dataclasses.is_dataclass(cls) and type(self) is ObjectKind
        self._slots = own_slots(cls)
        self._has_dict = any("__dict__" in vars(base) for base in cls.__mro__)

    def attributes(self, thing: Any) -> dict[str, Value]:
        found: dict[str, Value] = vars(thing) if self._has_dict else {}
        if not self._slots:
            return found
        return found | {name: getattr(thing, name, Gap.DELETED) for name in self._slots}

    def plain(self, thing: Any) -> Iterable[Value]:
        return self.attributes(thing)

    def held(self, thing: Any) -> Iterable[Value]:
        return self.attributes(thing).values()

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        found = self.attributes(thing)
        return ((f".{name}", found[name]) for name in sorted(found) if name not in self.skipped)

    def at_birth(self, thing: Any) -> Memo:
        return tuple(self.attributes(thing))

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        return self.write_attributes(out, plain, held, born)

    def write_attributes(
        self, out: Writer, names: list[str], values: list[Value], born: Sequence[str] | None
    ) -> list[Raw]:
        record: list[Raw] = []
        for name, value in zip(names, values, strict=True):
            if name not in self.skipped:
                record += name, out.value(value, f".{name}")
        for name in set(born).difference(names) if born else ():
            record += name, out.value(Gap.DELETED)
        return record

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        base: Any = types.SimpleNamespace if issubclass(cls, types.SimpleNamespace) else object
        thing = base.__new__(cls)
        for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
            if field.name in record[::2]:
                continue
            if field.default_factory is not dataclasses.MISSING:
                self._set(thing, field.name, field.default_factory())
            elif field.default is not dataclasses.MISSING:
                self._set(thing, field.name, field.default)
        return thing

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        for name, raw in pairs(record):
            if type(name) is not str:
                raise Malformed("an attribute with no name")
            if name in self.skipped or name.startswith("__"):
                continue
            value = source.value(raw)
            if value is Gap.DELETED:
                self._delete(thing, name)
            elif value is Gap.MISSING:
                if inspect.getattr_static(thing, name, Gap.MISSING) is Gap.MISSING:
                    self._set(thing, name, None)
            elif callable(value) or not inspect.isfunction(getattr(type(thing), name, None)):
                self._set(thing, name, value)

    def _set(self, thing: Any, name: str, value: Value) -> None:
        if name in self._slots:
            object.__setattr__(thing, name, value)
        elif self._has_dict:
            vars(thing)[name] = value

    def _delete(self, thing: Any, name: str) -> None:
        if name in self._slots and hasattr(thing, name):
            object.__delattr__(thing, name)
        elif self._has_dict:
            vars(thing).pop(name, None)


class WorldKind(ObjectKind):
    """The World, which only the manager makes."""

    is_makeable = False
    skipped = frozenset(["net"])

    def lists_in(self, thing: Any, record: list[Raw]) -> Iterator[tuple[Raw, Value]]:
        built = vars(thing)
        return ((raw, built[name]) for name, raw in pairs(record) if holds_sprites(built.get(name)))

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return Gap.MISSING


class PeerKind(ObjectKind):
    """A peer's id and name, and what the game has put on it. Never its token."""

    skipped = frozenset(Peer.__annotations__)

    def at_birth(self, thing: Any) -> Memo:
        return None

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        return [thing.id, thing.name, *self.write_attributes(out, plain, held, None)]

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        super().fill(source, thing, record[2:])


class TimerKind(ThingKind):
    """A timer's count and call. Which are running is in `sections.py`."""

    def plain(self, thing: Timer) -> Iterable[Value]:
        return thing._serial, thing._start, thing._ticks, thing._calls, thing._repeats

    def held(self, thing: Timer) -> Iterable[Value]:
        return thing._method, *thing._args

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return iter(())

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        return [*plain, *out.values(held)]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return source.blank_timer()

    def fill(self, source: Reader, thing: Timer, record: list[Raw]) -> None:
        serial, start, ticks, calls, repeats, method, *args = record
        counts_fit = all(type(each) is int for each in (serial, start, calls))
        if not (counts_fit and 1 <= ticks < 1e15 and type(method) is str):
            raise Malformed("a bad timer")
        thing._serial, thing._start, thing._ticks, thing._calls = serial, start, ticks, calls
        thing._repeats, thing._method = bool(repeats), method
        thing._args = tuple(None if v is Gap.MISSING else v for v in map(source.value, args))
