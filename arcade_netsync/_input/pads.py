"""Gamepads, as they are plugged in and out, read alike on pyglet 2 and 3 and on every system.

A pad is known by a number: the lowest that was free when it was plugged in.
"""

import contextlib
import itertools
import sys
from collections.abc import Callable
from typing import Any

from .._types import Controller, Vec2
from .pad_sharing import HandlerLayer, has_listeners, open_shared

# How far from its centre a stick may rest, on each axis, and still read as zero.
DEAD_ZONE = 0.15
# How far a trigger goes in to count as a press, and how far back out to count as a release.
TRIGGER_DOWN, TRIGGER_UP = 0.3, 0.2
# pyglet 2 and 3 name a stick's click differently, and a game may use either name.
_SYNONYMS = ("leftstick", "leftthumb"), ("rightstick", "rightthumb")
# The names that a control may use.
STICKS = "leftx", "lefty", "rightx", "righty", "lefttrigger", "righttrigger", "dpadx", "dpady"
BUTTONS = (
    *("a", "b", "x", "y", "back", "start", "guide", "dpup", "dpdown", "dpleft", "dpright"),
    *("leftshoulder", "rightshoulder", "lefttrigger", "righttrigger"),
    *itertools.chain(*_SYNONYMS),
)

# Is given the pad's number and the button's name.
OnPress = Callable[[int, str], None]


class Pad:
    """One pad's present state, kept from its events. The d-pad and triggers count as buttons."""

    def __init__(self, controller: Controller, number: int, on_press: OnPress) -> None:
        self.controller, self.number = controller, number
        self.down: set[str] = set()
        self._tilts: dict[str, float] = {}
        self._on_press = on_press

    def tilt(self, axis: str) -> float:
        """From -1 to 1, where right and up are positive."""
        # Of pyglet's attributes, only those for x have the same sign on every system.
        before_any_event = getattr(self.controller, axis, 0.0) if axis.endswith("x") else 0.0
        tilt = float(self._tilts.get(axis, before_any_event))
        return max(-1.0, min(tilt, 1.0)) if abs(tilt) > DEAD_ZONE else 0.0

    def on_button_press(self, controller: Controller, button: str) -> None:
        self._on_button(button, True)

    def on_button_release(self, controller: Controller, button: str) -> None:
        self._on_button(button, False)

    def on_dpad_motion(self, controller: Controller, vector: Vec2) -> None:
        x, y = vector
        self._tilts.update(dpadx=x, dpady=y)
        self._set("dpleft", x < 0)
        self._set("dpright", x > 0)
        self._set("dpdown", y < 0)
        self._set("dpup", y > 0)

    # pyglet 2 says which stick or trigger has moved.

    def on_stick_motion(self, controller: Controller, stick: str, vector: Vec2) -> None:
        side = stick.removesuffix("stick")
        self._tilts[f"{side}x"], self._tilts[f"{side}y"] = vector

    def on_trigger_motion(self, controller: Controller, trigger: str, depth: float) -> None:
        self._tilts[trigger] = max(depth, 0.0)
        self._set(trigger, depth > (TRIGGER_UP if trigger in self.down else TRIGGER_DOWN))

    # pyglet 3 has an event for each.

    def on_leftstick_motion(self, controller: Controller, vector: Vec2) -> None:
        self.on_stick_motion(controller, "leftstick", vector)

    def on_rightstick_motion(self, controller: Controller, vector: Vec2) -> None:
        self.on_stick_motion(controller, "rightstick", vector)

    def on_lefttrigger_motion(self, controller: Controller, depth: float) -> None:
        self.on_trigger_motion(controller, "lefttrigger", depth)

    def on_righttrigger_motion(self, controller: Controller, depth: float) -> None:
        self.on_trigger_motion(controller, "righttrigger", depth)

    def _on_button(self, button: str, is_down: bool) -> None:
        if button.endswith("trigger"):  # On some pads they are plain switches.
            self._tilts[button] = float(is_down)
        for name in next((names for names in _SYNONYMS if button in names), [button]):
            self._set(name, is_down)

    def _set(self, button: str, is_down: bool) -> None:
        if not is_down:
            self.down.discard(button)
        elif button not in self.down:
            self.down.add(button)
            self._on_press(self.number, button)


class Pads:
    """The pads that are plugged in. They are open for as long as anyone listens."""

    def __init__(self) -> None:
        self._pads: dict[int, Pad] = {}
        self._listeners: list[OnPress] = []
        self._handlers = HandlerLayer()
        self._manager: Any = None
        # Which device had which number when the last listener left, as when a player types.
        self._remembered: dict[int, Any] = {}

    def listen(self, on_press: OnPress) -> None:
        self._listeners.append(on_press)
        if len(self._listeners) == 1:
            self._start()

    def stop_listening(self, on_press: OnPress) -> None:
        self._listeners.remove(on_press)
        if not self._listeners:
            self._stop()

    def plugged_in(self) -> list[Pad]:
        for pad in list(self._pads.values()):
            # The game may have closed a pad that it shares with us.
            if not _opens(pad.controller):
                self.on_disconnect(pad.controller)
        return list(self._pads.values())

    def on_connect(self, controller: Controller) -> None:
        if self._find(controller) is None:
            self._add(controller, next(n for n in itertools.count() if n not in self._pads))

    def on_disconnect(self, controller: Controller) -> None:
        if (pad := self._find(controller)) is not None:
            pad.controller.remove_handlers(pad)
            del self._pads[pad.number]

    def _start(self) -> None:
        arcade, controllers = sys.modules["arcade"], []
        # Each system fails in its own way (no /dev/input, no permission), and keys still work.
        with self._handlers.collecting():
            with contextlib.suppress(Exception):
                self._manager = arcade.ControllerManager()
                controllers = self._manager.get_controllers()
            with contextlib.suppress(Exception):
                # On macOS, pyglet 3 finds some pads only in this way.
                controllers = controllers or arcade.get_controllers()
        if self._manager is not None:
            self._manager.push_handlers(self)
        for controller in controllers:
            for number, device in self._remembered.items():
                if device == _identity(controller):
                    self._add(controller, number)
        for controller in controllers:
            self.on_connect(controller)

    def _stop(self) -> None:
        self._remembered = {n: _identity(pad.controller) for n, pad in self._pads.items()}
        self._handlers.remove()
        for pad in list(self._pads.values()):
            self.on_disconnect(pad.controller)
            with contextlib.suppress(Exception):
                if not has_listeners(pad.controller.device):
                    pad.controller.close()
        if self._manager is not None:
            self._manager.remove_handlers(self)
            # On Linux, the event loop would watch it for ever.
            loop = sys.modules["pyglet"].app.platform_event_loop
            getattr(loop, "select_devices", set()).discard(self._manager)
            self._manager = None

    def _add(self, controller: Controller, number: int) -> None:
        if _opens(controller):
            self._pads[number] = Pad(controller, number, self._on_press)
            controller.push_handlers(self._pads[number])

    def _find(self, controller: Controller) -> Pad | None:
        device = _identity(controller)
        return next((p for p in self._pads.values() if _identity(p.controller) == device), None)

    def _on_press(self, number: int, button: str) -> None:
        for listener in list(self._listeners):
            listener(number, button)


def _identity(controller: Controller) -> Any:
    """The same for any two `Controller`s of one pad: its file on Linux, its handle on macOS."""
    device = controller.device
    return getattr(device, "_filename", None) or getattr(device, "device", device)


def _opens(controller: Controller) -> bool:
    """Open a pad unless it is open. False if it is gone, or is not ours to read."""
    if not controller.device.is_open:
        try:
            open_shared(controller)
        except Exception:
            return False
    return True


# One for the process, as the hardware is.
all_pads = Pads()
