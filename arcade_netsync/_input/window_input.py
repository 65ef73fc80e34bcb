"""Feeds the window's keys, mouse and pads into a manager's controls.

Events are seen as the window dispatches them, ahead of every handler. Pushed handlers would not
do: their order flips when the View changes, and a View that returns True starves later ones.
"""

import sys
from collections.abc import Callable
from typing import Any

from .._game.controls import MAX_CLICKS, Binding, Control, Input
from .._types import Window
from .pads import Pad, all_pads


def current_window() -> Any:
    """Arcade's window, if the game has one. Arcade is never imported for the asking."""
    arcade = sys.modules.get("arcade")
    try:
        return arcade and arcade.get_window()
    except RuntimeError:
        return None


def camera_of(window: Window, chosen: Any) -> Any:
    camera = (
        chosen or getattr(window.current_view, "camera", None) or getattr(window, "camera", None)
    )
    return camera if hasattr(camera, "unproject") else None


class _Tap:
    """Stands in for one window's `dispatch_event`."""

    def __init__(self, window: Window) -> None:
        self.readers: list[WindowInput] = []
        self._dispatch = window.dispatch_event

    def __call__(self, event: str, *args: Any) -> Any:
        for reader in self.readers:
            reader.on_event(event, args)
        return self._dispatch(event, *args)


class WindowInput:
    """Writes one player's controls.

    `latch` is called at each press of a `pressed` control. `is_our_pad` says, given a pad's number,
    whether to read it. `bindings` stands in for the keys that the controls declare.
    """

    def __init__(
        self,
        window: Window,
        controls: Input,
        camera: Callable[[], Any],
        latch: Callable[[], None],
        is_our_pad: Callable[[int], bool],
        bindings: dict[str, Control] | None = None,
    ) -> None:
        self.window, self._controls, self._camera, self._latch = window, controls, camera, latch
        self._declared = controls._declared if bindings is None else bindings
        # A touchpad scrolls by fractions of a click, which add up.
        self._scrolled = 0.0
        # Keys and mouse buttons. Each pad keeps its own.
        self._down: set[Binding] = set()
        # Down at some moment since the last tick, so that the shortest tap still counts once.
        self._tapped: set[Binding] = set()
        self._mouse = _last_mouse_position(window)
        self._mouse_used = False
        # Only changes are written, so that what a bot or a test has assigned is left alone.
        self._written = {name: control.neutral for name, control in self._declared.items()}
        self._is_our_pad = is_our_pad
        self._reads_pads = any(
            each.stick or any(isinstance(button, str) for button in each.positive + each.negative)
            for each in self._declared.values()
        )
        if self._reads_pads:
            all_pads.listen(self._on_pad_press)
        tap = vars(window).get("dispatch_event")
        self._tap = window.dispatch_event = tap if isinstance(tap, _Tap) else _Tap(window)
        self._tap.readers.append(self)

    def close(self) -> None:
        if self._reads_pads:
            all_pads.stop_listening(self._on_pad_press)
            self._reads_pads = False
        self._release_all()
        self._tap.readers.remove(self)
        if not self._tap.readers and vars(self.window).get("dispatch_event") is self._tap:
            del self.window.dispatch_event

    def on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event in ("on_mouse_motion", "on_mouse_drag", "on_mouse_press", "on_mouse_release"):
            self._mouse, self._mouse_used = (args[0], args[1]), True
        elif event == "on_mouse_enter":  # It also comes when the window opens under the mouse.
            self._mouse = args[0], args[1]
        if event in ("on_key_press", "on_mouse_press"):
            if args[-2] not in self._down:
                self._down.add(args[-2])
                self._press(args[-2])
        elif event in ("on_key_release", "on_mouse_release"):
            self._down.discard(args[-2])
        elif event == "on_mouse_scroll":
            self._scroll(args[3])
        elif event == "on_deactivate":  # The releases will go to another window.
            self._release_all()

    def poll(self) -> None:
        self._poll_buttons()
        self._poll_pointers()

    def after_tick(self) -> None:
        self._tapped.clear()

    def _poll_buttons(self) -> None:
        pads = self._pads()
        down = self._down.union(self._tapped, *(pad.down for pad in pads))
        for name, control in self._declared.items():
            if control.kind == "axis":
                forward = not down.isdisjoint(control.positive)
                back = not down.isdisjoint(control.negative)
                self._write(name, float(forward - back) or _tilt(pads, control.stick))
            elif control.kind == "held":
                self._write(name, not down.isdisjoint(control.positive))

    def _poll_pointers(self) -> None:
        for name, control in self._declared.items():
            if control.kind != "pointer":
                continue
            # A game that aims in another way, as with a stick, is not overruled by an idle mouse.
            is_assigned = getattr(self._controls, name) != self._written[name]
            if self._mouse_used or not is_assigned:
                self._write(name, self._pointer())

    def _pointer(self) -> tuple[float, ...]:
        on_screen = self._mouse or (self.window.width / 2, self.window.height / 2)
        camera = camera_of(self.window, self._camera())
        return tuple(camera.unproject(on_screen))[:2] if camera else on_screen

    def _write(self, name: str, value: Any) -> None:
        if value != self._written[name]:
            self._written[name] = value
            setattr(self._controls, name, value)

    def _press(self, button: Binding) -> None:
        self._tapped.add(button)
        for name, control in self._declared.items():
            if control.kind == "choice" and button in control.positive:
                setattr(self._controls, name, control.positive.index(button))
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

    def _scroll(self, amount: float) -> None:
        self._scrolled += amount
        clicks = int(self._scrolled)
        self._scrolled -= clicks
        for name, control in self._declared.items():
            if control.kind == "wheel":
                total = getattr(self._controls, name) + clicks
                setattr(self._controls, name, max(-MAX_CLICKS, min(total, MAX_CLICKS)))

    def _release_all(self) -> None:
        self._down.clear()
        self._tapped.clear()
        self._poll_buttons()

    def _pads(self) -> list[Pad]:
        plugged_in = all_pads.plugged_in() if self._reads_pads else []
        return [pad for pad in plugged_in if self._is_our_pad(pad.number)]

    def _on_pad_press(self, number: int, button: str) -> None:
        if self._is_our_pad(number):
            self._press(button)


def _last_mouse_position(window: Window) -> tuple[float, float] | None:
    """Where the window last saw the mouse, as in a menu. pyglet has no public way to ask."""
    x, y = getattr(window, "_mouse_x", 0), getattr(window, "_mouse_y", 0)
    scale = getattr(window, "_mouse_scale", 1)  # Windows keeps them in the screen's pixels.
    return (x / scale, y / scale) if x or y else None


def _tilt(pads: list[Pad], axis: str | None) -> float:
    """That of the pad which is pushed the furthest."""
    return max((pad.tilt(axis) for pad in pads), key=abs, default=0.0) if axis else 0.0
