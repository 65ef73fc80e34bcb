"""Walking through the objects that a World holds, to find its lists, scenes and sprites.

A list's *name* is the way to it, such as `scene['Walls']`. Peers tell each other of lists by name.
A name from the wire is only compared with the names found here; it is never followed.
"""

import collections
import enum
import functools
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .._game.peer import Peer
from .._game.values import SCALARS
from .arcade_hooks import layers_of
from .entity import entity_or_none

_LIBRARIES = "arcade", "arcade_netsync", "pyglet", "pymunk", "numpy", "PIL", "pytiled_parser"


class Kind(enum.Enum):
    """What the walk does with an object."""

    LIST = enum.auto()
    SCENE = enum.auto()
    SPRITE = enum.auto()
    MAPPING = enum.auto()
    SEQUENCE = enum.auto()
    OBJECT = enum.auto()
    OPAQUE = enum.auto()


class Found(NamedTuple):
    """An object, and the last step of the way to it: `fetch(holder.value, key)`."""

    value: Any
    kind: Kind
    holder: "Found | None" = None
    fetch: Callable[[Any, Any], Any] = getattr
    key: Any = ""

    @property
    def name(self) -> str:
        if self.holder is None:
            return str(self.key)
        step = f".{self.key}" if self.fetch is getattr else f"[{_spelled(self.key)}]"
        return (self.holder.name + step).removeprefix(".")

    def still_leads_there(self) -> bool:
        if self.holder is None:
            return True
        try:
            same = self.fetch(self.holder.value, self.key) is self.value
        except (LookupError, AttributeError, TypeError):
            return False
        return same and self.holder.still_leads_there()


def from_world(world: object) -> Found:
    return Found(world, Kind.OBJECT)


def from_sprite(entity: Any) -> Found:
    return Found(entity.sprite, Kind.OBJECT, key=f"#{entity.key}")


def key_in(name: str) -> int | None:
    """The key of the sprite that holds the list of this name. None if the World does."""
    digits = name.partition(".")[0].removeprefix("#")
    return int(digits) if name.startswith("#") and digits.isdecimal() and len(digits) < 20 else None


def walk(starts: Iterable[Found]) -> Iterator[Found]:
    """All that they hold, nearest first, and once for each way to it. Sprites are not entered."""
    waiting = collections.deque(starts)
    entered = {id(start.value) for start in waiting}
    while waiting:
        holder = waiting.popleft()
        for fetch, key, value in _members(holder):
            kind = _kind_of(value.__class__)
            if kind is Kind.OPAQUE:
                continue
            yield (found := Found(value, kind, holder, fetch, key))
            if kind not in (Kind.LIST, Kind.SPRITE) and id(value) not in entered:
                entered.add(id(value))
                waiting.append(found)


def _item(container: Any, key: Any) -> Any:
    # A defaultdict would make what is asked for.
    return container.get(key) if isinstance(container, dict) else container[key]


def _members(holder: Found) -> Iterator[tuple[Any, Any, Any]]:
    value = holder.value
    if holder.kind is Kind.SCENE:
        yield from ((_item, name, sprites) for name, sprites in layers_of(value).items())
    elif holder.kind is Kind.MAPPING:
        if not set(map(type, value.values())) <= SCALARS:
            yield from ((_item, key, item) for key, item in value.items())
        if not set(map(type, value)) <= {*SCALARS, tuple}:
            yield from ((_item, None, key) for key in value)
    elif holder.kind is Kind.SEQUENCE:
        if not set(map(type, value)) <= SCALARS:
            yield from ((_item, place, item) for place, item in enumerate(value))
    else:
        for name in sorted([*getattr(value, "__dict__", ()), *_own_slots(value.__class__)]):
            yield getattr, name, getattr(value, name, None)


@functools.lru_cache(maxsize=4096)
def _kind_of(cls: Any) -> Kind:
    arcade = sys.modules.get("arcade")
    if arcade is not None:
        for base, kind in [
            (arcade.SpriteList, Kind.LIST),
            (arcade.Scene, Kind.SCENE),
            (arcade.BasicSprite, Kind.SPRITE),
            (arcade.TileMap, Kind.OBJECT),
        ]:
            if issubclass(cls, base):
                return kind
    if issubclass(cls, dict):
        return Kind.MAPPING
    if issubclass(cls, list | tuple | set | frozenset | collections.deque):
        return Kind.SEQUENCE
    is_games = _is_games(cls) and not issubclass(cls, type | enum.Enum)
    return Kind.OBJECT if is_games or cls is types.SimpleNamespace else Kind.OPAQUE


@functools.lru_cache(maxsize=4096)
def _own_slots(cls: type) -> list[str]:
    """A game's own slots, and the one in which Arcade keeps a sprite's `properties`."""
    return [
        name
        for base in cls.__mro__
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType)
        and (_is_games(base) or name == "_properties")
    ]


def _is_games(cls: type) -> bool:
    package = cls.__module__.partition(".")[0]
    return package not in sys.stdlib_module_names and package not in _LIBRARIES


def _spelled(key: Any) -> str:
    if isinstance(key, Peer):
        return f"peer {key.id}"
    entity = entity_or_none(key)
    return repr(key) if entity is None else f"sprite {entity.key}"
