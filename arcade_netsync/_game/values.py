"""A game's values as plain lists and scalars, ready for msgpack, and back.

Anything but a scalar becomes a list that starts with its kind. That form is called *raw*.
"""

import collections
import copy
import dataclasses
import enum
from collections.abc import Iterable, Iterator
from types import NoneType
from typing import NamedTuple, Protocol

import numpy as np

from .._errors import Malformed, printable
from .._limits import MAX_NESTING
from .._types import Raw, Value
from .classes import Classes
from .peer import Peer

# Recordings hold these numbers.
LIST, TUPLE, DICT, SET, NAMED_TUPLE, ENUM, SPRITE, PEER = range(8)
FROZEN_SET, DATACLASS, NUMPY, SUBCLASS, DEFAULT_DICT = range(8, 13)
# Not a value, but the version of a large one that travels by itself.
LARGE = 13
# The whole raw form of a field that its rule keeps from a client.
WITHHELD = [14]

SCALARS = frozenset([NoneType, bool, int, float, str, bytes])
SENDABLE = (
    "None, bool, int, float, str, bytes, an enum, a dataclass, a peer, an attached sprite, "
    "or a list, tuple, set or dict of those"
)
_SEQUENCES: dict[type, int] = {list: LIST, tuple: TUPLE}
_SETS: dict[type, int] = {set: SET, frozenset: FROZEN_SET}
_FACTORIES = {each.__name__: each for each in (bool, int, float, str, list, tuple, set, dict)}
NUMPY_TYPES = {
    np.dtype(code).name: np.dtype(code).type
    for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "U"]
}


class Unsendable(Exception):
    """Callers turn this into a UsageError that names the field or argument."""


class _MissingKey(Exception):
    """A key names what is not here. As None, it would be one with every other such key."""


class UnknownClass(Malformed):
    """From a server, this is the author's mistake, and must not pass in silence."""


class Reference(NamedTuple):
    """What a raw value points at: a sprite by its key, or a peer by its id."""

    kind: int
    number: int

    @classmethod
    def to_sprite(cls, key: int) -> "Reference":
        return cls(SPRITE, key)


class Resolver(Protocol):
    """Finds one World's sprites and peers."""

    def key_of(self, sprite: object) -> int | None:
        """None for what was never attached. A dead sprite keeps its key."""

    def check_peer(self, peer: Peer) -> None: ...

    def look_up(self, reference: Reference) -> Value: ...

    def look_up_key(self, reference: Reference) -> Value:
        """For a dict's key or a set's member. None leaves that entry out."""

    def note_key(self, peer: Peer) -> None:
        """It is being encoded as one of those."""


class Values:
    """Turns one World's values into raw ones and back."""

    def __init__(self, directory: Resolver, classes: Classes) -> None:
        # True while `setup` or a prefab is checked. Every peer runs those, and so sees the class.
        self.learning = False
        self._directory = directory
        self._classes = classes
        self._in_key = False

    def to_wire(self, value: Value, depth: int = 0) -> Value:
        kind = type(value)
        if kind in SCALARS:
            if kind is int and not _fits(value):
                raise Unsendable("a whole number that does not fit in 64 bits")
            return value
        if depth >= MAX_NESTING:
            raise Unsendable(f"a value nested more than {MAX_NESTING} deep")
        if kind in _SEQUENCES:
            return [_SEQUENCES[kind], *self._all_to_wire(value, depth)]
        if kind in _SETS:
            self.note_keys(value)
            return [_SETS[kind], *sorted(self._all_to_wire(value, depth), key=repr)]
        if kind is dict:
            self.note_keys(value)
            return [DICT, *self._all_to_wire([n for pair in value.items() for n in pair], depth)]
        return self._instance_to_wire(value, depth)

    def note_keys(self, keys: Iterable[Value]) -> None:
        for key in () if SCALARS.issuperset(map(type, keys)) else keys:
            if isinstance(key, Peer):
                self._directory.note_key(key)
            elif isinstance(key, tuple):
                self.note_keys(key)

    def from_wire(self, raw: Raw, depth: int = 0) -> Value:
        if type(raw) in SCALARS:
            # Whatever is let in can be sent on, or a peer could make the game's own `send` raise.
            if type(raw) is int and not _fits(raw):
                raise Malformed("a whole number that does not fit in 64 bits")
            return raw
        if type(raw) is not list or not raw or depth >= MAX_NESTING:
            raise Malformed("not a value")
        items = raw[1:]
        if not _are_plain(items):
            if raw[0] in (DICT, SET, FROZEN_SET) and not self._in_key:
                items = self._entries_from_wire(items, 2 if raw[0] == DICT else 1, depth + 1)
            else:
                items = [self.from_wire(item, depth + 1) for item in items]
        try:
            return self._assemble(raw[0], items)
        except (TypeError, ValueError, LookupError, OverflowError, AttributeError) as error:
            raise Malformed("not a value") from error

    def _entries_from_wire(self, raws: list[Raw], width: int, depth: int) -> list[Value]:
        """Each entry is `width` items, of which the first is its key."""
        items = []
        for start in range(0, len(raws), width):
            self._in_key = True
            try:
                items.append(self.from_wire(raws[start], depth))
            except _MissingKey:
                continue
            finally:
                self._in_key = False
            if width > 1 and start + 1 < len(raws):
                items.append(self.from_wire(raws[start + 1], depth))
        return items

    def _look_up(self, reference: Reference) -> Value:
        if not self._in_key:
            return self._directory.look_up(reference)
        if (found := self._directory.look_up_key(reference)) is None:
            raise _MissingKey
        return found

    def _all_to_wire(self, items: Value, depth: int) -> Iterable[Value]:
        return items if _are_plain(items) else [self.to_wire(item, depth + 1) for item in items]

    def _instance_to_wire(self, value: Value, depth: int) -> Value:
        kind = type(value)
        if kind is Reference:
            return list(value)
        if isinstance(value, Peer):
            self._directory.check_peer(value)
            return [PEER, value.id]
        if (key := self._directory.key_of(value)) is not None:
            return [SPRITE, key]
        if isinstance(value, enum.Enum):
            return [ENUM, self._name_of(kind, learn=True), self.to_wire(value.value, depth + 1)]
        if isinstance(value, np.generic):
            name = "str" if isinstance(value, str) else value.dtype.name
            if name in NUMPY_TYPES:
                return [NUMPY, name, self.to_wire(value.item())]
        elif isinstance(value, tuple):
            return [NAMED_TUPLE, self._name_of(kind), *self._all_to_wire(value, depth)]
        elif kind is collections.defaultdict:
            factory = getattr(value.default_factory, "__name__", "")
            return [DEFAULT_DICT, factory, self.to_wire(dict(value), depth + 1)]
        elif isinstance(value, list | dict | set):
            return [SUBCLASS, self._name_of(kind), self.to_wire(_plain(value), depth + 1)]
        elif is_record(value):
            return [DATACLASS, self._name_of(kind), *self._all_to_wire(_items_of(value), depth)]
        raise Unsendable(f"a value of type {kind.__name__}")

    def _name_of(self, cls: type, learn: bool = False) -> str:
        name = self._classes.add(cls) if learn or self.learning else self._classes.name_of(cls)
        if name is None:
            raise Unsendable(
                f"a {cls.__name__}, a class that clients cannot find or cannot tell from another "
                "(define it, or import it by name, at the top of the World's module)"
            )
        return name

    def _assemble(self, kind: Value, items: list[Value]) -> Value:
        if kind == LIST:
            return items
        if kind == TUPLE:
            return tuple(items)
        if kind == DICT:
            return dict(zip(items[::2], items[1::2], strict=True))
        if kind in (SET, FROZEN_SET):
            return set(items) if kind == SET else frozenset(items)
        first, *rest = items
        if kind in (SPRITE, PEER) and type(first) is int:
            return self._look_up(Reference(kind, first))
        if kind == NUMPY and type(rest[0]) in SCALARS:
            with np.errstate(all="ignore"):
                return NUMPY_TYPES[first](rest[0])
        if kind == DEFAULT_DICT:
            return collections.defaultdict(_FACTORIES.get(first), rest[0])
        return self._instance(kind, first, rest)

    def _instance(self, kind: Value, name: Value, items: list[Value]) -> Value:
        """No constructor of the game's runs: the server's has done its work already."""
        cls = self._classes.named(name)
        if kind == NAMED_TUPLE:
            fits = cls is not None and len(getattr(cls, "_fields", items)) == len(items)
            # A recording of format 1 may name a class that its game never imported.
            return tuple.__new__(cls, items) if fits else tuple(items)
        if cls is None and kind in (ENUM, DATACLASS, SUBCLASS):
            what = "enum" if kind == ENUM else "class"
            raise UnknownClass(f"an unknown {what}, {printable(str(name).split('.')[-1], 60)}")
        if kind == ENUM and issubclass(cls, enum.Enum):
            return cls(items[0])
        if kind == SUBCLASS and type(items[0]) in (list, dict, set):
            return _filled(items[0].__new__(cls), items[0])
        if kind == DATACLASS:
            record = object.__new__(cls)
            for field, item in zip(dataclasses.fields(cls), items, strict=True):
                object.__setattr__(record, field.name, item)
            return record
        raise ValueError(kind)


def is_record(value: Value) -> bool:
    """Whether it is an instance of a dataclass, and not a sprite."""
    return hasattr(type(value), "__dataclass_fields__") and not hasattr(value, "sprite_lists")


def references_in(raw: Raw) -> Iterator[Reference]:
    """The sprites and peers that a raw value names. It need not have been checked."""
    waiting = [raw]
    while waiting:
        item = waiting.pop()
        if type(item) is not list or not item:
            continue
        if item[0] in (SPRITE, PEER) and len(item) == 2 and type(item[1]) is int:
            yield Reference(*item)
        elif list in set(map(type, item)):
            waiting += item


def copy_of(value: Value) -> Value:
    """An equal value that shares nothing mutable with it, but for sprites and peers."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(copy_of, value))
    if isinstance(value, list | dict | set):
        twin = copy.copy(value)
        twin.clear()
        if isinstance(value, dict):
            return _filled(twin, {key: copy_of(item) for key, item in value.items()})
        return _filled(twin, value if isinstance(value, set) else map(copy_of, value))
    if not is_record(value):
        return value
    twin = copy.copy(value)
    for field in dataclasses.fields(value):
        object.__setattr__(twin, field.name, copy_of(getattr(value, field.name)))
    return twin


def _fits(number: int) -> bool:
    return -(1 << 63) <= number < 1 << 63


def _are_plain(items: Value) -> bool:
    """Whether many items are their own raw form, found out with no call for each."""
    if len(items) < 8:
        return False
    kinds = set(map(type, items))
    if kinds == {int}:
        return _fits(min(items)) and _fits(max(items))
    return int not in kinds and kinds <= SCALARS


def _items_of(record: Value) -> list[Value]:
    return [getattr(record, field.name) for field in dataclasses.fields(record)]


def _plain(container: Value) -> Value:
    return next(base for base in (list, dict, set) if isinstance(container, base))(container)


def _filled(container: Value, items: Value) -> Value:
    if isinstance(container, dict):
        for key, item in items.items():
            container[key] = item
    elif isinstance(container, set):
        container.update(items)
    else:
        container.extend(items)
    return container
