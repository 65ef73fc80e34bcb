"""The enums, named tuples, dataclasses and containers that a peer may name in a value.

A name from the wire is only ever looked up here, among classes that the game has shown us by
importing or using them. Nothing is imported for it.
"""

import collections
import dataclasses
import enum
import inspect
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeGuard

import pymunk

_ALWAYS = pymunk.Vec2d, collections.Counter, collections.OrderedDict
# Arcade hands these to a game whether or not it has imported them.
_ARCADE_MODULES = "arcade.types", "pyglet.math"


class Classes:
    """One match's table of class names. Of two with one name, the later is named by its module."""

    def __init__(self, world_class: type, in_messages: Iterable[type]) -> None:
        self._by_name: dict[str, type] = {}
        self._names: dict[type, str] = {}
        own = list(_named_by(world_class))
        for each in (*in_messages, *own, *_ALWAYS, *_one_import_further(own)):
            if _is_class(each) and _holds_values(each):
                self.add(each)

    def add(self, cls: type) -> str:
        if cls not in self._names:
            taken = cls.__name__ in self._by_name
            name = f"{cls.__module__}.{cls.__qualname__}" if taken else cls.__name__
            self._names[cls], self._by_name[name] = name, cls
        return self._names[cls]

    def name_of(self, cls: type) -> str | None:
        return self._names.get(cls)

    def named(self, name: object) -> Any:
        return self._by_name.get(name) if isinstance(name, str) else None


def _is_class(thing: object) -> TypeGuard[type]:
    """On Python 3.10, an alias such as `tuple[int, int]` passes for an instance of `type`."""
    return issubclass(type(thing), type)


def _holds_values(cls: type) -> bool:
    return issubclass(cls, enum.Enum | tuple | list | dict | set) or dataclasses.is_dataclass(cls)


def _named_by(world_class: type) -> Iterator[object]:
    """All that a World's classes, their modules and their methods' closures hold."""
    for base in world_class.__mro__[:-2]:
        yield from vars(base).values()
        yield from _members(base.__module__)
        for method in filter(inspect.isfunction, vars(base).values()):
            for cell in inspect.unwrap(method).__closure__ or ():
                try:
                    yield cell.cell_contents
                except ValueError:  # A variable that has no value yet.
                    continue


def _one_import_further(found: list[object]) -> Iterator[object]:
    """The members of the modules that the game imports, or imports from."""
    modules = dict.fromkeys(_ARCADE_MODULES)
    for each in found:
        if inspect.ismodule(each):
            modules[each.__name__] = None
        elif inspect.isclass(each) or inspect.isfunction(each):
            modules[str(each.__module__)] = None
    for name in modules:
        package = name.partition(".")[0]
        if package not in sys.stdlib_module_names and package != "arcade_netsync":
            yield from _members(name)


def _members(module_name: str) -> list[object]:
    module = sys.modules.get(module_name)
    return list(vars(module).values()) if module else []
