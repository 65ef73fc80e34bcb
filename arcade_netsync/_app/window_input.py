"""Feeds the window's keys, mouse and pads into a manager's controls.

Events are seen as the window dispatches them, ahead of every handler. Pushed handlers would not
do: their order flips when the View changes, and a View that returns True starves later ones.
"""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

from .._game.controls import Binding, Input

# How far a stick may rest from its centre.
DEAD_ZONE = 0.15


def current_window() -> Any:
    """Arcade's window, if the game has one. Arcade is never imported for the asking."""
    arcade = sys.modules.get("arcade")
    try:
        return arcade and arcade.get_window()
    except RuntimeError:
        return None


def camera_of(window: Any, chosen: Any) -> Any:
    camera = (
        chosen or getattr(window.current_view, "camera", None) or getattr(window, "camera", None)
    )
    return camera if hasattr(camera, "unproject") else None


class _Tap:
    """Stands in for one window's `dispatch_event`."""

    def __init__(self, window: Any) -> None:
        self.readers: list[WindowInput] = []
        self._dispatch = window.dispatch_event

    def __call__(self, event: str, *args: Any) -> Any:
        for reader in self.readers:
            reader.on_event(event, args)
        return self._dispatch(event, *args)


class WindowInput:
    def __init__(
        self, window: Any, controls: Input, camera: Callable[[], Any], latch: Callable[[], None]
    ) -> None:
        self.window, self._controls, self._camera, self._latch = window, controls, camera, latch
        self._declared = controls._declared
        self._down: set[Binding] = set()
        # Down at some moment since the last tick, so that the shortest tap still counts once.
        self._tapped: set[Binding] = set()
        self._mouse: tuple[float, float] | None = None
        # Only changes are written, so that what a bot or a test has assigned is left alone.
        self._written = {name: control.neutral for name, control in self._declared.items()}
        self._pads = self._open_pads()
        tap = vars(window).get("dispatch_event")
        self._tap = window.dispatch_event = tap if isinstance(tap, _Tap) else _Tap(window)
        self._tap.readers.append(self)

    def close(self) -> None:
        self._release_all()
        self._tap.readers.remove(self)
        if not self._tap.readers and vars(self.window).get("dispatch_event") is self._tap:
            del self.window.dispatch_event
        for pad in self._pads:
            pad.remove_handlers(self)

    def on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event in ("on_mouse_motion", "on_mouse_drag", "on_mouse_press", "on_mouse_release"):
            self._mouse = args[0], args[1]
        if event in ("on_key_press", "on_mouse_press"):
            self._press(args[-2])
        elif event in ("on_key_release", "on_mouse_release"):
            self._down.discard(args[-2])
        elif event == "on_deactivate":  # The releases will go to another window.
            self._release_all()

    def on_button_press(self, pad: Any, button: str) -> None:
        self._press(button)

    def on_button_release(self, pad: Any, button: str) -> None:
        self._down.discard(button)

    def poll(self) -> None:
        down = self._down | self._tapped
        for name, control in self._declared.items():
            value: Any
            if control.kind == "axis":
                keys = (not down.isdisjoint(control.positive)) - (
                    not down.isdisjoint(control.negative)
                )
                value = float(keys) or self._stick(control.stick)
            elif control.kind == "held":
                value = not down.isdisjoint(control.positive)
            elif control.kind == "pointer" and self._mouse is not None:
                camera = camera_of(self.window, self._camera())
                value = tuple(camera.unproject(self._mouse))[:2] if camera else self._mouse
            else:
                continue
            if value != self._written[name]:
                self._written[name] = value
                setattr(self._controls, name, value)

    def after_tick(self) -> None:
        self._tapped.clear()

    def _press(self, button: Binding) -> None:
        if button in self._down:
            return
        self._down.add(button)
        self._tapped.add(button)
        names = [
            n
            for n, each in self._declared.items()
            if each.kind == "pressed" and button in each.positive
        ]
        if names:
            self.poll()
            for name in names:
                setattr(self._controls, name, True)
            self._latch()

    def _release_all(self) -> None:
        self._down.clear()
        self._tapped.clear()
        pads, self._pads = self._pads, []
        self.poll()
        self._pads = pads

    def _stick(self, name: str | None) -> float:
        tilts = (float(getattr(pad, name, 0.0)) for pad in self._pads) if name else ()
        tilt = max(tilts, key=abs, default=0.0)
        return max(-1.0, min(tilt, 1.0)) if abs(tilt) > DEAD_ZONE else 0.0

    def _open_pads(self) -> list[Any]:
        if not any(
            each.stick or any(isinstance(button, str) for button in each.positive + each.negative)
            for each in self._declared.values()
        ):
            return []
        pads = []
        # Each platform fails in its own way (no /dev/input, no permission), and keys still work.
        with contextlib.suppress(Exception):
            for pad in sys.modules["arcade"].get_controllers():
                if not pad.device.is_open:
                    pad.open()
                pad.push_handlers(self)
                pads.append(pad)
        return pads
