"""`@on_change`: a World's methods that hear of new values on clients."""

import inspect
from collections.abc import Callable

from .._errors import UsageError
from .messages import Handler
from .methods import Method

MARK = "_changes"


def on_change(name: str) -> Callable[[Handler], Handler]:
    """Marks a World method `(self, sprite, old, new)` that runs on clients when a new value shows.

    It runs at the end of the frame's update, and never in a replay or on the server. A sprite that
    arrives with another value than its prefab gave it counts as one change.

    Args:
        name: A field, or an attribute in `Predicted`'s state, of any sprite. For a field of the
            World, `sprite` is the World. For several names, mark the method several times.

    Example:
        ```python
        @net.on_change("health")
        def flash(self, sprite, old, new):
            if new < old:
                self.ouch.play()
        ```
    """
    if not isinstance(name, str):
        raise UsageError(
            f'on_change takes a field\'s name, as in @net.on_change("health"), not {name!r}.'
        )

    def mark(handler: Handler) -> Handler:
        if not inspect.isfunction(handler):
            raise UsageError(f"@net.on_change({name!r}) marks a plain method, not {handler!r}.")
        setattr(handler, MARK, {*getattr(handler, MARK, ()), name})
        return handler

    return mark


def change_handlers(world_class: type, methods: list[str]) -> dict[str, list[str]]:
    """The methods that hear of each name. One that overrides a handler need not be marked."""
    handlers: dict[str, list[str]] = {}
    for method in methods:
        versions = (vars(base).get(method) for base in world_class.__mro__)
        marks = (vars(each).get(MARK) for each in versions if inspect.isfunction(each))
        for name in sorted(next(filter(None, marks), ())):
            _check_parameters(Method(method, getattr(world_class, method)), name)
            handlers.setdefault(name, []).append(method)
    return handlers


def _check_parameters(method: Method, name: str) -> None:
    try:
        method.signature.bind("self", "sprite", "old", "new")
    except TypeError:
        raise UsageError(
            f"{method.describe()} is marked @net.on_change({name!r}), so write it as "
            f"{method.name}(self, sprite, old, new). For a World's field, `sprite` is the World."
        ) from None
