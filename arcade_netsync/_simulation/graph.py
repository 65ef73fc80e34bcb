"""Walking through the objects that a World holds, to find its lists, scenes and sprites.

A *path* is the way to one of them, spelled out, such as `scene['Walls']`.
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
    # Its key's place in a dict.
    place: int = 0

    @property
    def name(self) -> str:
        """Its path."""
        if self.holder is None:
            return str(self.key)
        step = f".{self.key}" if self.fetch is getattr else f"[{self._spelled_key()}]"
        return (self.holder.name + step).removeprefix(".")

    @property
    def is_ordered(self) -> bool:
        """False if the way leads through a set, whose order differs from peer to peer."""
        if self.holder is None:
            return True
        is_set = isinstance(self.holder.value, set | frozenset) and len(self.holder.value) > 1
        return not is_set and self.holder.is_ordered

    def _spelled_key(self) -> str:
        if self.fetch is _member:
            is_key = self.holder is not None and self.holder.kind is Kind.MAPPING
            return f"key {self.place}" if is_key else str(self.place)
        if isinstance(self.key, Peer):
            return f"peer {self.key.id}"
        if (entity := entity_or_none(self.key)) is not None:
            return f"sprite {entity.key}"
        spelled = repr(self.key)
        return f"@{self.place}" if " at 0x" in spelled else spelled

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


def walk(starts: Iterable[Found], entered: set[int] | None = None) -> Iterator[Found]:
    """All that they hold, nearest first, and once for each way to it. Sprites are not entered."""
    waiting = collections.deque(starts)
    entered = entered or set()
    entered.update(id(start.value) for start in waiting)
    while waiting:
        holder = waiting.popleft()
        for place, (fetch, key, value) in _members(holder):
            kind = _kind_of(value.__class__)
            if kind is Kind.OPAQUE:
                continue
            yield (found := Found(value, kind, holder, fetch, key, place))
            if kind not in (Kind.LIST, Kind.SPRITE) and id(value) not in entered:
                entered.add(id(value))
                waiting.append(found)


def holds_sprites(thing: Any) -> bool:
    """Whether it is a SpriteList or a Scene."""
    return _kind_of(thing.__class__) in (Kind.LIST, Kind.SCENE)


def _item(container: Any, key: Any) -> Any:
    # A defaultdict would make what is asked for.
    return container.get(key) if isinstance(container, dict) else container[key]


def _member(container: Any, item: Any) -> Any:
    return item if item in container else None


def _members(holder: Found) -> Iterator[tuple[int, tuple[Any, Any, Any]]]:
    """Each with its place, and as `(fetch, key, value)`."""
    value = holder.value
    if holder.kind is Kind.SCENE:
        yield from enumerate((_item, name, each) for name, each in layers_of(value).items())
    elif holder.kind is Kind.MAPPING:
        if not set(map(type, value.values())) <= SCALARS:
            yield from enumerate((_item, key, item) for key, item in value.items())
        if not set(map(type, value)) <= {*SCALARS, tuple}:
            yield from enumerate((_member, key, key) for key in value)
    elif holder.kind is Kind.OBJECT:
        for name in sorted([*getattr(value, "__dict__", ()), *own_slots(value.__class__)]):
            yield 0, (getattr, name, getattr(value, name, None))
    elif isinstance(value, set | frozenset):
        yield from enumerate((_member, item, item) for item in value if type(item) not in SCALARS)
    elif not set(map(type, value)) <= SCALARS:
        yield from enumerate((_item, place, item) for place, item in enumerate(value))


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
    is_own = is_games(cls.__module__) and not issubclass(cls, type | enum.Enum)
    return Kind.OBJECT if is_own or cls is types.SimpleNamespace else Kind.OPAQUE


@functools.lru_cache(maxsize=4096)
def own_slots(cls: type) -> list[str]:
    """A game's own slots, and the one in which Arcade keeps a sprite's `properties`."""
    return [
        name
        for base in cls.__mro__
        for name, member in vars(base).items()
        if isinstance(member, types.MemberDescriptorType)
        and (is_games(base.__module__) or name == "_properties")
    ]


def is_games(module: str) -> bool:
    package = module.partition(".")[0]
    return package not in sys.stdlib_module_names and package not in _LIBRARIES
