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
    """One match's table of class names, which is the same whatever was used first.

    A class goes by its qualified name. Its module's comes before that unless it is the first of
    that name among those that the World's code shows at the start.
    """

    def __init__(self, world_class: type, in_messages: Iterable[type], qualifies: bool) -> None:
        self._by_name: dict[str, type] = {}
        self._names: dict[type, str] = {}
        # False for recordings of formats 1 and 3, which give bare names in the order of first use.
        self._qualifies = qualifies
        # One of them may be `__main__` on only some peers.
        self._own_modules = {base.__module__ for base in world_class.__mro__[:-2]}
        own = list(named_by(world_class))
        shown = list(filter(_is_class, (*in_messages, *own, *_ALWAYS, *_one_import_further(own))))
        for each in filter(_holds_values, _with_nested(shown) if qualifies else shown):
            self.add(each, at_start=True)

    def add(self, cls: type, at_start: bool = False) -> str | None:
        """None if another class has its name, and peers could not tell the two apart."""
        if cls in self._names:
            return self._names[cls]
        module = "" if self._qualifies and cls.__module__ in self._own_modules else cls.__module__
        short = cls.__qualname__ if self._qualifies else cls.__name__
        long = f"{module}.{cls.__qualname__}"
        name = long if short in self._by_name or (self._qualifies and not at_start) else short
        while self._qualifies and at_start and name in self._by_name:
            name += "'"
        # A class that is defined in a prefab is made anew in each call.
        if self._qualifies and _shape_of(self._by_name.get(name, cls)) != _shape_of(cls):
            return None
        self._names[cls], self._by_name[name] = name, cls
        self._by_name.setdefault(long, cls)  # Another peer may not have known it at the start.
        return name

    def name_of(self, cls: type) -> str | None:
        return self._names.get(cls)

    def named(self, name: object) -> Any:
        return self._by_name.get(name) if isinstance(name, str) else None


def _is_class(thing: object) -> TypeGuard[type]:
    """On Python 3.10, an alias such as `tuple[int, int]` passes for an instance of `type`."""
    return issubclass(type(thing), type)


def _holds_values(cls: type) -> bool:
    return issubclass(cls, enum.Enum | tuple | list | dict | set) or dataclasses.is_dataclass(cls)


def _shape_of(cls: type) -> list[str]:
    names = "__members__", "_fields", "__dataclass_fields__"
    return [each for name in names for each in getattr(cls, name, ())]


def _with_nested(classes: list[type]) -> list[type]:
    found = list(dict.fromkeys(classes))
    for outer in found:
        inner = filter(_is_class, vars(outer).values())
        found += (each for each in inner if each.__qualname__.startswith(f"{outer.__qualname__}."))
    return found


def named_by(world_class: type) -> Iterator[object]:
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
