"""Which classes and modules are the game's own, and finding a class by its name.

A name from a file is only compared with those of classes that are loaded. Nothing is imported.
"""

import functools
import inspect
import sys
from types import ModuleType

from .._game.classes import named_by
from .._simulation.graph import is_games

_INSTALLED = "site-packages", "dist-packages"


class GameCode:
    """The code around one World class."""

    def __init__(self, world_class: type) -> None:
        self._world_class = world_class
        # One of them may be `__main__` in only some runs, so their names are not stored.
        self._world_modules = {base.__module__ for base in world_class.__mro__[:-2]}
        self._packages = {name.partition(".")[0] for name in self._world_modules}
        # Those that `setup` and prefabs have used, which win among classes of one name.
        self.used: dict[type, None] = {}

    def owns(self, cls: type) -> bool:
        return self._owns_module(str(cls.__module__))

    def name_of(self, cls: type) -> str:
        return f"{self._short(cls.__module__)}:{cls.__qualname__}"

    def has_method(self, cls: type, name: str) -> bool:
        """Whether the game's own code has given the class a method of that name."""
        base = next((each for each in cls.__mro__ if name in vars(each)), None)
        if base is None or not self.owns(base):
            return False
        return inspect.isfunction(vars(base)[name]) or isinstance(vars(base)[name], classmethod)

    def class_named(self, name: str) -> type | None:
        """The likeliest. A class of the game's may have moved to another module or function."""
        qualified = name.partition(":")[2]
        shown = {id(each) for each in (*named_by(self._world_class), *self.used)}

        def likeness(cls: type) -> tuple[bool, ...]:
            # A function makes its classes anew in each call, so their names say less.
            is_named = self.name_of(cls) == name
            return is_named and "<locals>" not in name, id(cls) in shown, is_named

        newest_first = reversed(self._loaded.get(qualified.rpartition(".")[2], []))
        is_games_name = name.startswith(":") or self._owns_module(name.partition(":")[0])
        found = (
            cls
            for cls in newest_first
            if self.owns(cls) == is_games_name or self.name_of(cls) == name
        )
        return max(found, key=likeness, default=None)

    def function_named(self, name: str) -> object:
        """One at the top of a module of the game's that is loaded, or None."""
        module, _, attribute = name.partition(":")
        found = getattr(sys.modules.get(module), "__dict__", {}).get(attribute)
        is_own = inspect.isfunction(found) and found.__module__ == module
        return found if is_own and self._owns_module(module) else None

    def globals(self) -> list[tuple[str, object]]:
        """What the World's modules hold, and the game's modules that those import."""
        modules = {name: sys.modules.get(name) for name in sorted(self._world_modules)}
        for each in named_by(self._world_class):
            if isinstance(each, ModuleType):
                modules.setdefault(each.__name__, each)
            elif inspect.isfunction(each) or issubclass(type(each), type):
                modules.setdefault(str(each.__module__), sys.modules.get(each.__module__))
        found = [
            (f"{self._short(name)}:{key}", value)
            for name, module in modules.items()
            if module is not None and self._owns_module(name)
            for key, value in vars(module).items()
            if not key.startswith("__")
        ]
        return [*((":World", base) for base in self._world_class.__mro__[:-2]), *found]

    @functools.cached_property
    def _loaded(self) -> dict[str, list[type]]:
        by_name: dict[str, list[type]] = {}
        found, seen = [object], {id(object)}
        for base in found:
            for cls in type.__subclasses__(base):
                if id(cls) not in seen:
                    seen.add(id(cls))
                    found.append(cls)
                    by_name.setdefault(cls.__name__, []).append(cls)
        return by_name

    def _short(self, module: str) -> str:
        return "" if module in self._world_modules else module

    def _owns_module(self, name: str) -> bool:
        if name.partition(".")[0] in self._packages:
            return True
        file = str(getattr(sys.modules.get(name), "__file__", ""))
        return is_games(name) and not any(folder in file for folder in _INSTALLED)
