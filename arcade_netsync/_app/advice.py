"""Warnings about a game's code that can have no effect. A game that has them still runs."""

import inspect
import logging
from collections.abc import Iterable
from weakref import WeakSet

from .._errors import suggestion
from .._game.controls import Input
from .._game.inspection import never_called
from .._game.world import World
from .._input.pads import BUTTONS, STICKS

log = logging.getLogger("arcade_netsync")

# What the library's decorators leave on a method.
_MARKS = "_prefab", "_effect", "_server_message", "_client_message", "_changes"

# A host has two managers, and a `Match` more.
_checked_controls: WeakSet[type[Input]] = WeakSet()


def warn_of_pad_names(controls: type[Input]) -> None:
    if controls in _checked_controls:
        return
    _checked_controls.add(controls)
    for name, control in controls._declared.items():
        label = f"{controls.__name__}.{name}"
        if control.stick and control.stick not in STICKS:
            _warn_of_pad_name(label, "stick", str(control.stick), STICKS)
        for button in control.positive + control.negative:
            if isinstance(button, str) and button not in BUTTONS:
                _warn_of_pad_name(label, "button", button, BUTTONS)


def _warn_of_pad_name(label: str, kind: str, name: str, known: tuple[str, ...]) -> None:
    log.warning(
        "%s names the %s %r, which no pad has, so it is ignored.%s A pad's %ss are %s. "
        "For a key, use a code from arcade.key.",
        label,
        kind,
        name,
        suggestion(name.lower(), known),
        kind,
        ", ".join(known),
    )


def warn_of_window_methods(world_class: type[World], events: Iterable[str]) -> None:
    """A View may pass events on to its World, so only a name that no code uses is warned of.

    Call it once there is a window: by then the View's module has loaded.
    """
    suspects = {name for name in events if _is_plain_method(world_class, name)}
    for name in sorted(suspects and never_called(world_class, suspects)):
        log.warning(
            "%s.%s is never called, because a World gets no events from the window. %s",
            world_class.__name__,
            name,
            _instead_of(name),
        )


def _instead_of(event: str) -> str:
    if event.endswith("update"):
        return "Name it on_tick(self, dt), and move players in a step function."
    if event.startswith(("on_key", "on_mouse")):
        return "Declare the controls in a net.Input class, and read them in a step function."
    return "Move it to the View."


def _is_plain_method(world_class: type[World], name: str) -> bool:
    """A handler of a message may well be called `on_text` or `on_move`."""
    versions = [vars(base)[name] for base in world_class.__mro__ if name in vars(base)]
    is_marked = any(hasattr(each, mark) for each in versions for mark in _MARKS)
    return bool(versions) and inspect.isfunction(versions[0]) and not is_marked
