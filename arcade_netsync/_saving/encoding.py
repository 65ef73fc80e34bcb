"""Writing what was frozen as an *image*: the bytes of a save, before they are compressed."""

import enum
import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse, repeat
from typing import Any

import numpy as np

from .._game.values import NUMPY_TYPES, SCALARS
from .._limits import MAX_SAVE_BYTES, MAX_SAVE_LISTS
from .._server.simulation import ServerSimulation
from .._simulation.entity import entity_or_none
from .._types import Memo, Raw, Value
from .._wire.packing import pack
from . import tags
from .births import Births, contents_of
from .freezing import Frozen
from .game_code import GameCode
from .kind import Gap, ThingKind
from .kinds import NUMBERS, Kinds, Sort
from .orders import packed_order
from .sprites import SpriteKind

# The work between two pauses. A unit is the writing of one value, which takes about a microsecond.
_PER_TICK = 6000
# The work on a record besides its values, and on a look at what has not changed.
_PER_RECORD, _PER_LOOK = 10, 4
# The things in a match so large that freezing it is all that its first tick does.
_LARGE = 1000
# The items from which a list is worth writing all at once.
_MANY = 50
_AN_ITEM = "[...]"
_OWN_RAW = SCALARS - {int}
_MISSING = [tags.MISSING]


class TooLarge(Exception):
    """A load would refuse it."""


class Numbers:
    """Keeps a thing's number from one image to the next, so that they compress well together."""

    def __init__(self, births: Births) -> None:
        self._births = births
        self._last: dict[int, int] = {}
        # So that no other object takes one of those addresses.
        self._kept: Frozen | None = None

    def for_image(self, frozen: Frozen, born: dict[int, int]) -> dict[int, int]:
        last, numbers = self._last, dict[int, int]()
        for batch in frozen.batches:
            for address in map(id, batch.things):
                if address not in born:
                    numbers[address] = last.get(address) or self._births.new_number()
        self._last, self._kept = numbers, frozen
        return numbers


class Encoder:
    """Writes one image. `lost` then has the path and type of each thing that it could not hold."""

    def __init__(
        self,
        simulation: ServerSimulation,
        births: Births,
        code: GameCode,
        kinds: Kinds,
        frozen: Frozen,
    ) -> None:
        self.lost: dict[str, str] = {}
        self._simulation = simulation
        self._births = births
        self._code = code
        self._kinds = kinds
        self._frozen = frozen
        self._numbers: dict[int, int] = {}
        self._memos: dict[int, Memo] = {}
        self._constants: dict[int, str] = {}
        # By each thing's `id`: the first to hold it, and under which name. They give its path.
        self._holders: dict[int, Value] = {}
        self._labels: dict[int, str] = {}
        self._holder: Value = None
        self._depth = self._lists = 0

    def steps(self, header: list[Raw], numbers: Numbers, is_urgent: bool) -> Iterator[bytes | None]:
        """None after each tick's share of the work, and at last the image."""
        chunks, work, is_large = [pack(header)], 0, self._frozen.size > _LARGE
        if is_large:
            yield None
        for chunk, cost in self._records(numbers):
            chunks.append(chunk)
            work += cost
            if work >= _PER_TICK and (is_large or not is_urgent):
                work = 0
                yield None
        image = b"".join(chunks)
        if len(image) > MAX_SAVE_BYTES:
            raise TooLarge(f"it takes more than {MAX_SAVE_BYTES // 2**20} MB")
        yield image

    def value(self, value: Value, label: str = _AN_ITEM) -> Raw:
        cls = type(value)
        if cls in _OWN_RAW or (cls is int and -(1 << 63) <= value < 1 << 63):
            return value
        self._lists += 1
        kind = self._kinds[cls]
        if isinstance(kind, ThingKind):
            return self._thing(value, label)
        if kind is Sort.BUNDLE:
            return self._bundle(value, label)
        if kind is Sort.SIMPLE:
            return self._simple(value, label)
        if kind is Sort.TEXTURE:
            if value.image_data.hash not in self._births.images:
                self._lose(value, label)
            return [tags.TEXTURE, value.image_data.hash, value.atlas_name, *value.size]
        if kind is Sort.METHOD:
            return self._method(value, label)
        return _MISSING if kind is Sort.IGNORED else self._opaque(value, label)

    def values(self, values: Sequence[Value]) -> Sequence[Raw]:
        kinds = set(map(type, values))
        if kinds <= _OWN_RAW or (
            kinds == {int} and -(1 << 63) <= min(values) <= max(values) < 1 << 63
        ):
            return values
        if len(values) > _MANY and all(isinstance(self._kinds[e], ThingKind) for e in kinds):
            addresses = list(map(id, values))
            if None not in (numbers := list(map(self._numbers.get, addresses))):
                self._note_all_held(addresses)
                return list(zip(repeat(tags.THING), numbers))
        return list(map(self.value, values))

    def give_up_on(self, thing: object) -> None:
        self.lost.setdefault(self._path_to(thing), type(thing).__name__)

    def is_stepped(self, body: Any) -> bool:
        entity = self._simulation.spaces.bodies.get(body)
        return entity is not None and entity.follower is not None and body.space is not None

    def _records(self, numbers: Numbers) -> Iterator[tuple[bytes, int]]:
        """Each packed, with the work that it took."""
        frozen = self._frozen
        for birth in sorted(frozen.births, key=operator.attrgetter("first")):
            self._numbers.update(birth.numbers)
            self._memos.update(birth.memos)
            work = _PER_LOOK if birth.record else _PER_RECORD + len(birth.names) // 4
            birth.record = birth.record or packed_order(birth, self._simulation.rules)
            self._count_lists(8)
            yield birth.record, work
        self._numbers.update(self._births.constants.numbers)
        self._numbers.update(numbers.for_image(frozen, self._numbers))
        for name, values in frozen.sections.items():
            for start in range(0, len(values), _PER_TICK // 2):
                some = values[start : start + _PER_TICK // 2]
                yield pack(["section", name, *self.values(some)]), len(some)
        for address, thing in frozen.put_off.items():
            kind: Any = self._kinds[type(thing)]
            if isinstance(kind, SpriteKind) and kind.is_as_born(thing, self._memos[address]):
                yield b"", _PER_LOOK
            else:
                yield self._record(kind, thing, list(kind.plain(thing)), list(kind.held(thing)))
        for batch in frozen.batches:
            for thing, plain, held in batch:
                yield self._record(batch.kind, thing, plain, held)
        yield pack(["constants", *(each for pair in self._constants.items() for each in pair)]), 0

    def _record(
        self, kind: ThingKind, thing: Value, plain: list[Value], held: list[Value]
    ) -> tuple[bytes, int]:
        self._holder, address, constants = thing, id(thing), self._births.constants
        record = kind.write(self, thing, plain, held, self._memos.get(address))
        if address in constants.numbers:
            self._note_constant(thing, constants.memos[address], [*plain, *held])
        work = _PER_RECORD + len(plain) // 2 + min(len(held), 20) + len(held) // 4
        if record is None:
            return b"", work
        self._count_lists(3)
        return pack([self._numbers[address], self._code.name_of(type(thing)), *record]), work

    def _thing(self, thing: Value, label: str) -> Raw:
        if (number := self._numbers.get(address := id(thing))) is None:
            return self._lose(thing, label)
        if address not in self._holders:
            self._holders[address], self._labels[address] = self._holder, label
        return [tags.THING, number]

    def _note_all_held(self, addresses: list[int]) -> None:
        """What `value` notes of each thing in a long list, which is written within one tick."""
        self._lists += len(addresses)
        unheld = list(filterfalse(self._holders.__contains__, addresses))
        self._holders.update(dict.fromkeys(unheld, self._holder))
        self._labels.update(dict.fromkeys(unheld, _AN_ITEM))

    def _opaque(self, thing: Value, label: str) -> Raw:
        address, constants = id(thing), self._births.constants
        if inspect.isclass(thing) and self._code.owns(thing):
            return [tags.CLASS, self._code.name_of(thing)]
        if inspect.isclass(thing) and tags.FACTORIES.get(thing.__name__) is thing:
            return [tags.CLASS, thing.__name__]
        if address not in self._numbers and inspect.isfunction(thing):
            name = f"{thing.__module__}:{thing.__name__}"
            if self._code.function_named(name) is thing:
                return [tags.FUNCTION, name]
        if address not in self._holders:
            born = self._memos.get(address, constants.memos.get(address))
            if born is not None and born != contents_of(thing):
                self._lose(thing, label)
            if address in constants.numbers:
                self._note_constant(thing, [], [])
        return self._thing(thing, label)

    def _note_constant(self, thing: Value, then: list[Value], now: list[Value]) -> None:
        """One that has not changed is left as the game's code has it. A `+` marks the others."""
        constants = self._births.constants
        number = constants.numbers[id(thing)]
        is_same = len(then) == len(now) and all(map(_is_same, then, now))
        self._constants[number] = ("=" if is_same else "+") + constants.names[number]

    def _bundle(self, value: Value, label: str) -> Raw:
        self._count_lists(0)  # Tuples that share tuples could take for ever.
        cls = type(value)
        if self._depth >= tags.MAX_DEPTH or (cls is not frozenset and isinstance(value, frozenset)):
            return self._lose(value, label)
        self._depth += 1
        is_plain = _OWN_RAW.issuperset(map(type, value))
        items = value if is_plain else [self.value(item, label) for item in value]
        self._depth -= 1
        if cls is tuple or cls is frozenset:
            return [tags.TUPLE if cls is tuple else tags.FROZEN_SET, *items]
        names = " ".join(getattr(cls, "_fields", ()))
        return [tags.NAMED_TUPLE, self._code.name_of(cls), names, *items]

    def _simple(self, value: Value, label: str) -> Raw:
        cls = type(value)
        if cls is int:
            return [tags.BIG_NUMBER, hex(value)]
        if cls is Gap:
            return [tags.DELETED]
        if cls in NUMBERS:
            return [
                tags.NUMBER,
                cls.__name__,
                *(self.value(getattr(value, n)) for n in NUMBERS[cls]),
            ]
        if isinstance(value, enum.Enum):
            bits = self.value(value.value) if isinstance(value, enum.Flag) else None
            return [tags.ENUM, self._code.name_of(cls), value.name, bits]
        name = "str" if isinstance(value, np.str_) else value.dtype.name
        if name in NUMPY_TYPES:
            return [tags.NUMPY, name, self.value(value.item())]
        return self._lose(value, label)

    def _method(self, method: Callable[..., object], label: str) -> Raw:
        holder, function = method.__self__, method.__func__  # type: ignore[attr-defined]
        if self._kinds[type(holder)] is Sort.IGNORED:
            return _MISSING
        cls = holder if inspect.isclass(holder) else type(holder)
        for name in (getattr(function, "__name__", ""), *dir(cls)):
            found = inspect.getattr_static(cls, name, None)
            if getattr(found, "__func__", found) is function and self._code.has_method(cls, name):
                return [tags.METHOD, self.value(holder, label), name]
        # A library's method, such as `self.sound.play`, is as the game has built it or is lost.
        return self._opaque(method, label)

    def _lose(self, value: Value, label: str) -> Raw:
        what = "lambda" if getattr(value, "__name__", "") == "<lambda>" else type(value).__name__
        self.lost.setdefault(self._path_to(self._holder) + label, what)
        return _MISSING

    def _path_to(self, thing: Value) -> str:
        steps, seen = "", set[int]()
        while thing is not None and id(thing) not in seen:
            seen.add(id(thing))
            if thing is self._simulation.world:
                return f"self{steps}"
            if (entity := entity_or_none(thing)) is not None:
                return f"{entity.label}{steps}"
            if self._holders.get(id(thing)) is None:
                break
            thing, steps = self._holders[id(thing)], self._labels[id(thing)] + steps
        return f"{type(thing).__name__}{steps}" if thing is not None else f"a timer{steps}"

    def _count_lists(self, count: int) -> None:
        self._lists += count
        if self._lists > MAX_SAVE_LISTS:
            raise TooLarge(f"it has more than about {MAX_SAVE_LISTS // 4:,} objects")


def _is_same(then: Value, now: Value) -> bool:
    return then is now or (type(then) is type(now) and type(now) in SCALARS and bool(then == now))
