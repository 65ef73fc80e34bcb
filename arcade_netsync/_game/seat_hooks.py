"""`@on_absent` and `@on_return`: a World's methods that hear of players who keep their seats."""

import inspect
from typing import Literal

from .._errors import UsageError
from .messages import Handler
from .methods import Method

Hook = Literal["on_absent", "on_return"]


def on_absent(handler: Handler) -> Handler:
    """Marks a World method `(self, peer)` that runs on the server when a player keeps their seat.

    It runs in place of `on_leave`, just before the player's sprites go out of play. It also runs
    just before `on_return` for a player whose game crashed, and who is back before being missed.
    """
    return _marked(handler, "on_absent")


def on_return(handler: Handler) -> Handler:
    """Marks a World method `(self, peer)` that runs on the server when a player is back in a seat.

    It runs in place of `on_join`, once the player's sprites are in play. Their game may have been
    started anew, so send again any message that `on_join` sends.
    """
    return _marked(handler, "on_return")


def marked_methods(world_class: type, hook: Hook) -> list[str]:
    """Their names. A method that overrides a marked one need not be marked."""
    members = (pair for base in reversed(world_class.__mro__) for pair in vars(base).items())
    names = (name for name, each in members if inspect.isfunction(each) and hook in vars(each))
    return list(dict.fromkeys(names))


def _marked(handler: Handler, hook: Hook) -> Handler:
    if not inspect.isfunction(handler):
        raise UsageError(f"@net.{hook} marks a method, with no parentheses. It got {handler!r}.")
    try:
        Method(handler.__name__, handler).signature.bind("self", "peer")
    except TypeError:
        raise UsageError(
            f"{handler.__name__} is marked @net.{hook}, so write it as "
            f"{handler.__name__}(self, peer)."
        ) from None
    setattr(handler, hook, True)
    return handler
