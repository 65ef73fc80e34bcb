"""Warnings about a game's code that can have no effect. A game that has them still runs."""

import ast
import inspect
import logging
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from weakref import WeakSet

from .._errors import suggestion
from .._game.controls import Input
from .._game.world import World
from .._input.pads import BUTTONS, STICKS

log = logging.getLogger("arcade_netsync")

# With one of these, a game may call a method whose name is nowhere in the code that has loaded.
_INDIRECT = {"push_handlers", "set_handlers", "getattr", "import_module", "import"}
# What the library's decorators leave on a method.
_MARKS = "_prefab", "_effect", "_server_message", "_client_message"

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
    if not suspects:
        return
    try:
        trees = [ast.parse(file.read_bytes()) for file in _game_files(world_class)]
    except (OSError, SyntaxError, TypeError, ValueError):  # A frozen program has no source.
        return
    used = {name for tree in trees for name in _names_used(tree)}
    if not used.isdisjoint(_INDIRECT):
        return
    for name in sorted(suspects - used):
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


def _game_files(world_class: type[World]) -> set[Path]:
    """The World's own package, and every loaded module that is not installed."""
    installed = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    own_packages = "__main__", world_class.__module__.partition(".")[0]
    files = {Path(inspect.getfile(world_class))}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        if file.suffix != ".py" or package == "arcade_netsync":
            continue
        in_packages = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
        is_installed = in_packages or any(map(file.is_relative_to, installed))
        if package in own_packages or not is_installed:
            files.add(file)
    return files


def _names_used(tree: ast.AST) -> Iterator[object]:
    """Attributes, variables and strings, and "import" for a module that may load later."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.Name(id=name) | ast.Constant(value=str(name)):
                yield name
            case ast.FunctionDef():
                if any(isinstance(each, ast.Import | ast.ImportFrom) for each in ast.walk(node)):
                    yield "import"
