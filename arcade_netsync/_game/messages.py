"""Typed messages: dataclasses that are checked against their annotations on both ends."""

import dataclasses
import enum
import functools
import math
import typing
from collections.abc import Callable, Iterator
from types import NoneType, UnionType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._errors import Malformed, UsageError
from .._limits import MAX_NESTING
from .._types import Raw, Value
from .peer import Peer
from .values import SCALARS, Unsendable, Values, is_record

Handler = TypeVar("Handler", bound=Callable[..., object])
# A member's annotation, such as `int` or `list[str] | None`.
Hint: TypeAlias = Any
# A hint's origin and arguments, and the hint, which keeps its id from being used again.
_Parts: TypeAlias = tuple[Hint, tuple[Hint, ...], Hint]
_UNIONS = (typing.Union, UnionType)


def on_server(message: type) -> Callable[[Handler], Handler]:
    """Marks a World method `(self, message, peer)` that receives this dataclass from clients."""
    return _marker("_server_message", message)


def on_client(message: type) -> Callable[[Handler], Handler]:
    """Marks a World method `(self, message)` that receives this dataclass on clients."""
    return _marker("_client_message", message)


def _marker(attribute: str, message: type) -> Callable[[Handler], Handler]:
    if not (isinstance(message, type) and dataclasses.is_dataclass(message)):
        raise UsageError(
            f"A message is a class marked @dataclass, as in @net.on_server(Chat); got {message!r}."
        )

    def mark(handler: Handler) -> Handler:
        setattr(handler, attribute, message)
        return handler

    return mark


class MessageType:
    """One dataclass that is sent, with the number by which the wire knows it."""

    def __init__(self, cls: type, number: int) -> None:
        self.cls, self.number = cls, number
        self.server_handler: str | None = None
        self.client_handler: str | None = None
        self._hints: dict[type, dict[str, Hint]] = {}
        # By the hint's id, since hints are slow to hash.
        self._parts: dict[int, _Parts] = {}
        self.classes: list[type] = []
        self.description = self._describe(cls, cls.__name__)
        # Dataclasses of one name are told apart by their places in the annotations.
        names = [each.__name__ for each in self._hints]
        self._tags = {
            each: f"{each.__name__} {place}"
            for place, each in enumerate(self._hints)
            if names.count(each.__name__) > 1
        }

    def to_wire(self, message: object, values: Values) -> Raw:
        try:
            plain = _flatten(message, self._tags, 0)
            self._conform(plain, self.cls, self.cls.__name__, build=False)
            return values.to_wire(plain)
        except Malformed as error:
            raise UsageError(f"Cannot send the message: {error}.") from None
        except Unsendable as error:
            raise UsageError(f"Cannot send {self.cls.__name__}: it holds {error}.") from None

    def from_wire(self, raw: Raw, values: Values) -> Value:
        return self._conform(values.from_wire(raw), self.cls, self.cls.__name__, build=True)

    def _describe(self, kind: Hint, where: str, optional: bool = False) -> str:
        """Check an annotation, and spell it the same way on every Python version."""
        origin: Hint = typing.get_origin(kind)
        parts = typing.get_args(kind)
        if origin in _UNIONS:
            return "|".join(self._describe(part, where, NoneType in parts) for part in parts)
        if origin in (list, tuple, dict, set) and parts:
            inner = ("..." if part is ... else self._describe(part, where) for part in parts)
            return f"{origin.__name__}[{', '.join(inner)}]"
        if kind in (NoneType, bool, int, float, str, bytes):
            return str(kind.__name__)
        if isinstance(kind, enum.EnumMeta) or _is_named_tuple(kind):
            self.classes.append(kind)
            return str(kind.__name__)
        if _is_record_class(kind):
            if kind in self._hints:
                return str(kind.__name__)
            self._hints[kind] = hints = _annotations(kind)
            inner = (f"{n}: {self._describe(h, f'{kind.__name__}.{n}')}" for n, h in hints.items())
            return f"{kind.__name__}({', '.join(inner)})"
        if kind is Peer or _is_sprite_class(kind):
            if optional:
                return str(kind.__name__)
            raise UsageError(
                f"Annotate {where} as `{kind.__name__} | None`: "
                "it may be gone by the time the message arrives."
            )
        raise UsageError(
            f"{where} is annotated {kind!r}, which cannot be sent. Use bool, int, float, str, "
            "bytes, an enum, a dataclass, a named tuple, a union, or a typed container such as "
            "list[int]."
        )

    def _conform(self, value: Value, kind: Hint, where: str, build: bool) -> Value:
        if type(value) is kind and kind in SCALARS and (kind is not float or math.isfinite(value)):
            return value
        origin, parts, _ = self._parts.get(id(kind)) or self._take_apart(kind)
        if origin in _UNIONS:
            for part in sorted(parts, key=lambda part: part is not type(value)):
                try:
                    return self._conform(value, part, where, build)
                except Malformed:
                    continue
        elif origin is dict and isinstance(value, dict):
            keys = [self._conform(key, parts[0], where, build) for key in value]
            items = [self._conform(item, parts[1], where, build) for item in value.values()]
            return dict(zip(keys, items, strict=True))
        elif origin in (list, tuple, set) and isinstance(value, list | tuple | set):
            if origin is not tuple or parts[-1] is ...:
                if _are_all(value, parts[0]):
                    return origin(value)
                return origin(self._conform(item, parts[0], where, build) for item in value)
            if len(value) == len(parts):
                pairs = zip(value, parts, strict=True)
                return tuple(self._conform(item, part, where, build) for item, part in pairs)
        elif kind in self._hints:
            if type(value) is tuple and value[:1] in (
                (kind.__name__,),
                (self._tags.get(kind, ""),),
            ):
                return self._conform_dataclass(value[1:], kind, build)
        elif _is_named_tuple(kind):
            if isinstance(value, tuple) and (fitted := _as_named_tuple(value, kind)) is not None:
                return fitted
        elif kind is float:
            if isinstance(value, int | float) and not isinstance(value, bool):
                if not math.isfinite(value):
                    raise Malformed(f"{where} must be a finite number, not {value}")
                return float(value)
        elif origin is None and isinstance(value, kind) and (kind, type(value)) != (int, bool):
            return value
        if kind is int and type(value) is float:
            # Arcade annotates the mouse's position as int, and passes floats.
            raise Malformed(
                f"{where} must be int, not float. Annotate it as float, which a mouse's position "
                "is too, or round() it"
            )
        name = kind.__name__ if origin is None else kind
        raise Malformed(f"{where} must be {name}, not {type(value).__name__}")

    def _take_apart(self, kind: Hint) -> _Parts:
        self._parts[id(kind)] = found = typing.get_origin(kind), typing.get_args(kind), kind
        return found

    def _conform_dataclass(self, items: tuple[Value, ...], kind: type, build: bool) -> Value:
        hints = self._hints[kind]
        if len(items) != len(hints):
            raise Malformed(f"{kind.__name__} has the wrong number of fields")
        arguments = {
            name: self._conform(item, hint, f"{kind.__name__}.{name}", build)
            for item, (name, hint) in zip(items, hints.items(), strict=True)
        }
        try:
            return kind(**arguments) if build else items
        except ValueError as error:  # The game's own __post_init__ has refused it.
            raise Malformed(str(error)) from error


def _annotations(cls: type) -> dict[str, Hint]:
    try:
        hints = typing.get_type_hints(cls)
    except NameError as error:
        raise UsageError(f"Cannot read the annotations of {cls.__name__}: {error}.") from None
    return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}


def _is_sprite_class(kind: Hint) -> bool:
    return isinstance(kind, type) and hasattr(kind, "remove_from_sprite_lists")


def _is_record_class(kind: Hint) -> bool:
    return isinstance(kind, type) and dataclasses.is_dataclass(kind) and not _is_sprite_class(kind)


def _is_named_tuple(kind: Hint) -> bool:
    return type(kind) is type and kind is not tuple and issubclass(kind, tuple)


@functools.lru_cache(maxsize=256)
def _hints_of(named_tuple: type) -> dict[str, Hint]:
    try:
        return typing.get_type_hints(named_tuple)
    except NameError:
        return {}


def _as_named_tuple(items: tuple[Value, ...], kind: Hint) -> Value:
    """A Vec2, a Color or the like, or None if these items do not make one."""
    hints = _hints_of(kind)
    for name, item in zip(getattr(kind, "_fields", ()), items, strict=False):
        if hints.get(name, float) in (int, float, float | int):
            if name in hints and not (type(item) in (int, float) and math.isfinite(item)):
                return None
        elif hints[name] in SCALARS and type(item) is not hints[name]:
            return None
    try:
        return kind(*items)
    except (TypeError, ValueError):
        return None


def _are_all(items: Value, kind: Hint) -> bool:
    """Whether all are of one scalar type, found out with no call for each."""
    if kind not in SCALARS or set(map(type, items)) != {kind}:
        return False
    return kind is not float or all(map(math.isfinite, items))


def _flatten(value: Value, tags: dict[type, str], depth: int) -> Value:
    """Dataclasses as tuples that start with their name, and NumPy's scalars as Python's."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, np.generic):
        return value.item()
    if depth > MAX_NESTING:
        raise Unsendable(f"a value nested more than {MAX_NESTING} deep")
    if is_record(value):
        items: Iterator[Value] = (
            _flatten(getattr(value, field.name), tags, depth + 1)
            for field in dataclasses.fields(value)
            if field.init
        )
        return (tags.get(type(value), type(value).__name__), *items)
    if isinstance(value, dict):
        return {
            _flatten(k, tags, depth + 1): _flatten(v, tags, depth + 1) for k, v in value.items()
        }
    if isinstance(value, list | tuple | set):
        plain = set(map(type, value)) <= SCALARS
        items = iter(value) if plain else (_flatten(item, tags, depth + 1) for item in value)
        return tuple(items) if isinstance(value, tuple) else list(items)
    return value
