"""A browser's keys and mouse, as the events that a desktop window would dispatch.

pyglet's own would not do: they miss the mouse on a canvas that is scaled, count the wheel in pixels
and upside down, and leave a key stuck if Shift or the focus changes while it is held.
"""

import re

from pyglet.window import key, mouse

from .._types import Window

# pyglet's names for the keys whose names in a browser are not just those in another case.
_NAMES = {
    **{f"Shift{side}": f"{side[0]}SHIFT" for side in ("Left", "Right")},
    **{f"Control{side}": f"{side[0]}CTRL" for side in ("Left", "Right")},
    **{f"Alt{side}": f"{side[0]}ALT" for side in ("Left", "Right")},
    **{f"Meta{side}": f"{side[0]}META" for side in ("Left", "Right")},
    "Quote": "APOSTROPHE",
    "Backquote": "GRAVE",
    "ContextMenu": "MENU",
}
_PREFIXES = {"Key": "", "Arrow": "", "Digit": "_", "Numpad": "NUM_"}
_MOTIONS = {
    key.UP: key.MOTION_UP,
    key.DOWN: key.MOTION_DOWN,
    key.LEFT: key.MOTION_LEFT,
    key.RIGHT: key.MOTION_RIGHT,
    key.HOME: key.MOTION_BEGINNING_OF_LINE,
    key.END: key.MOTION_END_OF_LINE,
    key.BACKSPACE: key.MOTION_BACKSPACE,
    key.DELETE: key.MOTION_DELETE,
}
# In the order of the page's bits: a browser's buttons, and Shift, Control, Alt and Meta.
_BUTTONS = mouse.LEFT, mouse.RIGHT, mouse.MIDDLE, mouse.MOUSE4, mouse.MOUSE5
_MODIFIERS = key.MOD_SHIFT, key.MOD_CTRL, key.MOD_ALT, key.MOD_COMMAND


def symbol_for(code: str, text: str) -> int:
    """A letter follows the keyboard's layout, as on a desktop. Other keys go by their place."""
    if re.fullmatch("[A-Za-z]", text):
        return ord(text.lower())
    name = _NAMES.get(code) or re.sub("|".join(_PREFIXES), lambda found: _PREFIXES[found[0]], code)
    return int(getattr(key, name.upper(), 0))


class PageEvents:
    """Positions come as fractions of the canvas, from its top left."""

    def __init__(self, window: Window) -> None:
        self._window = window
        # Each held key's symbol, by its place.
        self._keys: dict[str, int] = {}
        self._buttons = 0
        self._position: tuple[int, int] | None = None

    def key_down(self, code: str, text: str, modifier_bits: int) -> None:
        """A held key repeats its text, and not its press."""
        dispatch, modifiers = self._window.dispatch_event, _unpacked(modifier_bits, _MODIFIERS)
        is_press = code not in self._keys
        symbol = self._keys.setdefault(code, symbol_for(code, text))
        if is_press and symbol:
            dispatch("on_key_press", symbol, modifiers)
        if symbol in _MOTIONS:
            selects = modifiers & key.MOD_SHIFT
            dispatch("on_text_motion_select" if selects else "on_text_motion", _MOTIONS[symbol])
        elif text == "Enter":
            dispatch("on_text", "\r")
        elif len(text) == 1 and not _is_shortcut(modifiers):
            dispatch("on_text", text)

    def key_up(self, code: str, modifier_bits: int) -> None:
        if symbol := self._keys.pop(code, 0):
            modifiers = _unpacked(modifier_bits, _MODIFIERS)
            self._window.dispatch_event("on_key_release", symbol, modifiers)

    def pointer(self, across: float, down: float, button_bits: int, modifier_bits: int) -> None:
        """The mouse's place and buttons as they are now."""
        window, modifiers = self._window, _unpacked(modifier_bits, _MODIFIERS)
        x, y = round(across * window.width), round((1 - down) * window.height)
        last, self._position = self._position or (x, y), (x, y)
        move = x, y, x - last[0], y - last[1]
        if last != (x, y) and self._buttons:
            window.dispatch_event("on_mouse_drag", *move, self._buttons, modifiers)
        elif last != (x, y) or not (self._buttons or button_bits):
            window.dispatch_event("on_mouse_motion", *move)
        self._set_buttons(_unpacked(button_bits, _BUTTONS), modifiers)

    def scroll(self, right: float, up: float) -> None:
        """In clicks of a wheel."""
        self._window.dispatch_event("on_mouse_scroll", *(self._position or (0, 0)), right, up)

    def focus(self, has_focus: bool) -> None:
        if not has_focus:
            for code in list(self._keys):
                self.key_up(code, 0)
            self._set_buttons(0, 0)
        self._window.dispatch_event("on_activate" if has_focus else "on_deactivate")

    def _set_buttons(self, buttons: int, modifiers: int) -> None:
        changed, self._buttons = buttons ^ self._buttons, buttons
        for button in (each for each in _BUTTONS if changed & each):
            event = "on_mouse_press" if buttons & button else "on_mouse_release"
            self._window.dispatch_event(event, *(self._position or (0, 0)), button, modifiers)


def _unpacked(bits: int, flags: tuple[int, ...]) -> int:
    return sum(flag for place, flag in enumerate(flags) if bits >> place & 1)


def _is_shortcut(modifiers: int) -> bool:
    """Control together with Alt is AltGr, which types."""
    return bool(modifiers & (key.MOD_CTRL | key.MOD_COMMAND)) and not modifiers & key.MOD_ALT
