"""A game's values as plain lists and scalars, ready for msgpack, and back.

Anything but a scalar becomes a list that starts with its kind. A class named on the wire is only
ever looked up among the enums and named tuples that this game has shown us; nothing is imported.
"""

import contextlib
import enum
import numbers
from collections.abc import Iterable
from types import NoneType
from typing import Any, Protocol

from .._errors import Malformed, printable
from .._limits import MAX_NESTING
from .peer import Peer

LIST, TUPLE, DICT, SET, NAMED_TUPLE, ENUM, SPRITE, PEER = range(8)
_SCALARS = frozenset([NoneType, bool, int, float, str, bytes])
SENDABLE = (
    "None, bool, int, float, str, bytes, an enum, a peer, an attached sprite, "
    "or a list, tuple, set or dict of those"
)


class Unsendable(Exception):
    """Callers turn this into a UsageError that names the field or argument."""


class UnknownEnum(Malformed):
    """From a server, this is the author's mistake, and must not pass in silence."""


class References(Protocol):
    def key_of(self, sprite: object) -> int | None:
        """None for what was never attached, 0 for a dead sprite."""

    def sprite_at(self, key: int) -> Any: ...

    def peer_at(self, number: int) -> Peer | None: ...


class Values:
    def __init__(self, references: References, classes: Iterable[object]) -> None:
        self._references = references
        self._classes: dict[str, Any] = {
            each.__name__: each
            for each in classes
            if isinstance(each, enum.EnumMeta) or (type(each) is type and issubclass(each, tuple))
        }

    def to_wire(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            if kind is int and not -(1 << 63) <= value < 1 << 63:
                raise Unsendable("a whole number that does not fit in 64 bits")
            return value
        if depth >= MAX_NESTING:
            raise Unsendable(f"a value nested more than {MAX_NESTING} deep")
        if isinstance(value, enum.Enum):
            self._classes.setdefault(kind.__name__, kind)
            return [ENUM, kind.__name__, self.to_wire(value.value, depth + 1)]
        if isinstance(value, dict):
            return [DICT, *(self.to_wire(n, depth + 1) for pair in value.items() for n in pair)]
        if isinstance(value, list | tuple | set | frozenset):
            items = [self.to_wire(item, depth + 1) for item in value]
            if isinstance(value, set | frozenset):
                return [SET, *sorted(items, key=repr)]
            if kind is tuple or isinstance(value, list):
                return [TUPLE if kind is tuple else LIST, *items]
            self._classes.setdefault(kind.__name__, kind)
            return [NAMED_TUPLE, kind.__name__, *items]
        if isinstance(value, Peer):
            return [PEER, value.id]
        if isinstance(value, numbers.Integral):
            return self.to_wire(int(value))
        if isinstance(value, numbers.Real):
            return float(value)
        key = self._references.key_of(value)
        if key is None:
            raise Unsendable(f"a value of type {kind.__name__}")
        return [SPRITE, key] if key else None

    def from_wire(self, raw: Any, depth: int = 0) -> Any:
        if type(raw) in _SCALARS:
            # Whatever is let in can be sent on, or a peer could make the game's own `send` raise.
            if type(raw) is int and raw >= 1 << 63:
                raise Malformed("a whole number that does not fit in 64 bits")
            return raw
        if type(raw) is not list or not raw or depth >= MAX_NESTING:
            raise Malformed("not a value")
        kind, items = raw[0], [self.from_wire(item, depth + 1) for item in raw[1:]]
        try:
            return self._assemble(kind, items)
        except (TypeError, ValueError, LookupError) as error:
            raise Malformed("not a value") from error

    def _assemble(self, kind: Any, items: list[Any]) -> Any:
        if kind == LIST:
            return items
        if kind == TUPLE:
            return tuple(items)
        if kind == DICT:
            return dict(zip(items[::2], items[1::2], strict=True))
        if kind == SET:
            return set(items)
        if kind == NAMED_TUPLE:
            named = self._classes.get(items[0])
            if named is not None and not isinstance(named, enum.EnumMeta):
                with contextlib.suppress(TypeError):
                    return named(*items[1:])
            return tuple(items[1:])
        if kind == ENUM and items[0] not in self._classes:
            raise UnknownEnum(f"an unknown enum, {printable(str(items[0]), 60)}")
        if kind == ENUM and isinstance(self._classes[items[0]], enum.EnumMeta):
            return self._classes[items[0]](items[1])
        if kind in (SPRITE, PEER) and type(items[0]) is int:
            find = self._references.sprite_at if kind == SPRITE else self._references.peer_at
            return find(items[0])
        raise ValueError(kind)


def detached(value: Any) -> Any:
    """An equal value that shares no mutable container, so that changes in place show up."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is tuple:
        return tuple(map(detached, value))
    if isinstance(value, list):
        return list(map(detached, value))
    if isinstance(value, dict):
        return {key: detached(item) for key, item in value.items()}
    return set(value) if isinstance(value, set) else value
