"""Saving lists, dicts, sets, deques, arrays and dice. Each is filled in place, and whole."""

import collections
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .._errors import Malformed
from .._game.values import SCALARS
from .._types import Memo, Raw, Value
from .kind import Column, Gap, Reader, ThingKind, Writer, all_found, pairs
from .objects import ObjectKind

# NumPy's letters for booleans, numbers and text: the arrays that hold no pointers.
_PLAIN_ARRAYS = "biufcSU"


class ContainerKind(ThingKind):
    """The base class's own methods are used, so a subclass of the game's runs no code."""

    is_plain = True

    def __init__(self, base: Any) -> None:
        self.base = base

    def held(self, thing: Any) -> Iterable[Value]:
        items: Iterable[Value] = self.base.__iter__(thing)
        return items

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return self.base.__new__(cls)


class ListKind(ContainerKind):
    """A list. An item that is missing stays as the game has built it, or is left out."""

    def read_all(self, things: list[Any]) -> tuple[Column, Column]:
        return Column([], [0] * len(things)), Column.of(things)

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        old, items = list(self.held(thing)), list(map(source.value, record))
        if any(item is Gap.MISSING for item in items):
            stays = len(old) == len(items)
            items = [old[n] if stays and v is Gap.MISSING else v for n, v in enumerate(items)]
        self.base.clear(thing)
        self.base.extend(thing, [item for item in items if item is not Gap.MISSING])


class DequeKind(ListKind):
    """A deque, after its greatest length."""

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        return [thing.maxlen, *out.values(held)]

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        if thing.maxlen != record[0]:
            collections.deque.__init__(thing, (), record[0])
        super().fill(source, thing, record[1:])


class SetKind(ContainerKind):
    """A set. What it holds has no path, since its order differs from run to run."""

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return iter(())

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        set.clear(thing)
        set.update(thing, all_found(source, record))


class DictKind(ContainerKind):
    """A dict, after the factory that it has if it is a defaultdict."""

    def held(self, thing: Any) -> Iterable[Value]:
        factory = thing.default_factory if self.base is collections.defaultdict else None
        return factory, *self.base.keys(thing), *self.base.values(thing)

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        if self.base is collections.defaultdict:
            yield ".default_factory", thing.default_factory
        for place, (key, item) in enumerate(self.base.items(thing)):
            spelled = repr(key) if type(key) in SCALARS or isinstance(key, tuple) else " at 0x"
            if " at 0x" in spelled:
                spelled = f"@{place}"
                yield f"[key {place}]", key
            yield f"[{spelled}]", item

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        factory, *raw = out.values(held)
        count = len(raw) // 2
        return [factory, *itertools.chain.from_iterable(zip(raw, raw[count:], strict=False))]

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        if self.base is collections.defaultdict and callable(factory := source.value(record[0])):
            thing.default_factory = factory
        old = dict(self.base.items(thing))
        self.base.clear(thing)
        for raw_key, raw in pairs(record[1:]):
            key, item = source.value(raw_key), source.value(raw)
            item = old.get(key, item) if item is Gap.MISSING else item
            if key is not Gap.MISSING and item is not Gap.MISSING:
                self.base.__setitem__(thing, key, item)


class DiceKind(ContainerKind):
    """A `random.Random`."""

    def held(self, thing: Any) -> Iterable[Value]:
        return ()

    def plain(self, thing: Any) -> Iterable[Value]:
        return random.Random.getstate(thing)[1:]

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        return [np.array(plain[0], "<u4").tobytes(), plain[1]]

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        words = tuple(np.frombuffer(record[0], "<u4").tolist())
        random.Random.setstate(thing, (random.Random.VERSION, words, record[1]))


class WithAttributes(ThingKind):
    """A subclass of a container that has attributes too."""

    is_plain = True

    def __init__(self, cls: type, inner: ThingKind) -> None:
        self._inner = inner
        self._own = ObjectKind(cls)

    def plain(self, thing: Any) -> Iterable[Value]:
        return list(self._own.plain(thing)), *self._inner.plain(thing)

    def held(self, thing: Any) -> Iterable[Value]:
        return *self._own.held(thing), *self._inner.held(thing)

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return itertools.chain(self._own.members(thing), self._inner.members(thing))

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        names, count = plain[0], len(plain[0])
        inner = self._inner.write(out, thing, plain[1:], held[count:], None) or ()
        return [self._own.write_attributes(out, names, held[:count], None), *inner]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return self._inner.make(source, cls, record[1:])

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        self._own.fill(source, thing, record[0])
        self._inner.fill(source, thing, record[1:])


class ArrayKind(ThingKind):
    """A NumPy array of numbers or text."""

    def plain(self, thing: Any) -> Iterable[Value]:
        return thing.dtype, thing.shape, thing.tobytes()

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        dtype, shape, data = plain
        if dtype.kind not in _PLAIN_ARRAYS:
            out.give_up_on(thing)
            return None
        return [dtype.str, data, *shape]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return self._array(record).copy()

    def fits(self, thing: Any, record: list[Raw]) -> bool:
        return [thing.dtype.str, *thing.shape] == [record[0], *record[2:]]

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        if thing.flags.writeable:
            thing[...] = self._array(record)

    def _array(self, record: list[Raw]) -> Any:
        code, data, *shape = record
        if type(code) is not str or code[1:2] not in _PLAIN_ARRAYS or not code[2:].isdecimal():
            raise Malformed("an array of an unknown type")
        return np.frombuffer(data, code).reshape(shape)


class BytesKind(ThingKind):
    """A bytearray."""

    def held(self, thing: Any) -> Iterable[Value]:
        return [bytes(thing)]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return bytearray()

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        thing[:] = memoryview(record[0])


class CountKind(ThingKind):
    """An `itertools.count`, which tells its state only in its `repr`, and cannot be set."""

    def plain(self, thing: Any) -> Iterable[Value]:
        return [repr(thing)]

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        words = plain[0].removeprefix("count(").removesuffix(")").split(", ")
        try:
            return out.values([int(w) if w.lstrip("-").isdecimal() else float(w) for w in words])
        except ValueError:
            out.give_up_on(thing)
            return None

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return itertools.count(*map(source.value, record))

    def fits(self, thing: Any, record: list[Raw]) -> bool:
        return False

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        pass


class NumpyDiceKind(ThingKind):
    """A NumPy `Generator` of the usual sort, from `default_rng`."""

    def held(self, thing: Any) -> Iterable[Value]:
        state = thing.bit_generator.state
        if state["bit_generator"] != "PCG64":
            return ()
        return *state["state"].values(), state["has_uint32"], state["uinteger"]

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        if not held:
            out.give_up_on(thing)
        return out.values(held) or None

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        return np.random.Generator(np.random.PCG64(0))

    def fits(self, thing: Any, record: list[Raw]) -> bool:
        return type(thing.bit_generator) is np.random.PCG64

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        state, step, has_word, word = map(source.value, record)
        thing.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": state, "inc": step},
            "has_uint32": has_word,
            "uinteger": word,
        }
