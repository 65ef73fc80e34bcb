"""Walking through two Worlds side by side, to pair the lists and Scenes that they hold.

It shares nothing with the library's own walk, so that it sees what that one gets wrong.
"""

import collections
import contextlib
import enum
import sys
import types
from collections.abc import Iterator
from typing import Any

from .._game.peer import Peer
from .._game.values import SCALARS
from .._simulation.arcade_hooks import is_sprite, is_sprite_list, layers_of
from .._simulation.entity import entity_or_none

# A path, the client's object and the server's. A side that has none has None.
Pair = tuple[str, Any, Any]

_NOT_THE_GAMES = {*sys.stdlib_module_names, "arcade", "arcade_netsync", "pyglet", "pymunk"}
_NOT_THE_GAMES |= {"numpy", "PIL", "pytiled_parser"}


def is_scene(thing: object) -> bool:
    return "arcade" in sys.modules and isinstance(thing, sys.modules["arcade"].Scene)


def paired(starts: list[Pair]) -> Iterator[Pair]:
    """The lists and Scenes that they hold. A sprite is entered only if it is among `starts`."""
    waiting = collections.deque(starts)
    seen = {(id(ours), id(theirs)) for _, ours, theirs in starts}
    while waiting:
        path, ours, theirs = waiting.popleft()
        here, there = _members(ours), _members(theirs)
        for step in there | here:
            pair = (path + step).removeprefix("."), here.get(step), there.get(step)
            if (id(pair[1]), id(pair[2])) not in seen:
                seen.add((id(pair[1]), id(pair[2])))
                waiting.append(pair)
                if any(is_sprite_list(each) or is_scene(each) for each in pair[1:]):
                    yield pair


def _members(thing: Any) -> dict[str, Any]:
    """What may hold a list, by the step that leads to it."""
    found: dict[str, Any] = {}
    if isinstance(thing, dict) or is_scene(thing):
        items = thing if isinstance(thing, dict) else layers_of(thing)
        for place, (key, value) in enumerate(items.items()):
            found[f"[{_spelled(key, place)}]"], found[f"[key {place}]"] = value, key
    elif isinstance(thing, list | tuple | collections.deque | set | frozenset):
        ordered = sorted(thing, key=_words) if isinstance(thing, set | frozenset) else thing
        found = {f"[{n}]": each for n, each in enumerate(ordered) if type(each) not in SCALARS}
    elif not is_sprite_list(thing):
        found = {f".{name}": value for name, value in _attributes(thing).items()}
    return {k: v for k, v in found.items() if type(v) not in SCALARS and not is_sprite(v)}


def _attributes(thing: Any) -> dict[str, Any]:
    own = [cls for cls in type(thing).__mro__ if cls.__module__.split(".")[0] not in _NOT_THE_GAMES]
    is_holder = type(thing).__name__ == "TileMap" or isinstance(thing, types.SimpleNamespace | Peer)
    if isinstance(thing, type) or not (own or is_holder or is_sprite(thing)):
        return {}
    found = dict(getattr(thing, "__dict__", {}))
    found.pop("sprite_lists" if is_sprite(thing) else "", None)
    for name, member in (pair for cls in own for pair in vars(cls).items()):
        if isinstance(member, types.MemberDescriptorType):
            with contextlib.suppress(AttributeError):
                found[name] = member.__get__(thing)
    return found | ({"properties": getattr(thing, "_properties", None)} if is_sprite(thing) else {})


def _spelled(key: Any, place: int) -> str:
    if (entity := entity_or_none(key)) is not None:
        return f"sprite {entity.key}"
    if isinstance(key, Peer):
        return f"peer {key.id}"
    has_value = key is None or any("__eq__" in vars(cls) for cls in type(key).__mro__[:-1])
    has_value |= isinstance(key, enum.Enum | type)
    return repr(key) if has_value and " at 0x" not in repr(key) else f"@{place}"


def _words(thing: Any) -> list[str]:
    """What tells it from the others in a set, on either side."""
    return sorted(each for each in _attributes(thing).values() if type(each) is str)
