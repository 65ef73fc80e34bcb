"""The menu's look: its colours, labels, buttons and text fields."""

import sys
from collections.abc import Callable, Mapping

import arcade
from arcade import gui
from arcade.types import Color

from ..._errors import printable

INK, DIM, GOLD = Color(244, 244, 238), Color(170, 178, 190), Color(255, 208, 84)
BAD, NIGHT, SLATE = Color(255, 130, 116), Color(24, 28, 36), Color(34, 40, 52)
# Both come with Arcade.
FONT, CODE_FONT = "Liberation Sans", "Liberation Mono"
# Pixels: between widgets, the width of each of the two columns, and a button's height.
GAP, COLUMN, BUTTON_HEIGHT = 8, 350, 38
# Pixels that a button needs for an average letter.
LETTER_WIDTH = 9
# Characters that one paste adds. The longest thing to type is a password.
LONGEST_PASTE = 400

_BUTTON_STYLE = {
    state: gui.UIFlatButton.UIStyle(13, FONT, ink, fill)
    for state, ink, fill in (
        ("normal", INK, Color(58, 68, 90)),
        ("hover", NIGHT, GOLD),
        ("press", NIGHT, INK),
        ("disabled", Color(120, 127, 141), Color(40, 46, 59)),
    )
}
_PASTE_MODIFIER = arcade.key.MOD_COMMAND if sys.platform == "darwin" else arcade.key.MOD_CTRL


class Label(gui.UILabel):
    """Plain text in a box of a fixed size. With a `height` it wraps."""

    def __init__(
        self,
        text: str = "",
        color: Color = DIM,
        size: int = 12,
        *,
        width: float = COLUMN,
        height: float | None = None,
        align: str = "center",
        font: str = FONT,
    ) -> None:
        super().__init__(
            text or " ",  # An empty label has no height.
            width=width,
            height=height,
            font_name=font,
            font_size=size,
            text_color=color,
            align=align,
            multiline=height is not None,
            size_hint=None,
        )

    def say(self, text: str, color: Color | None = None) -> None:
        self.text = text or " "
        if color is not None:
            self.update_font(font_color=color)


class Button(gui.UIFlatButton):
    """A button that calls a function."""

    def __init__(self, text: str, action: Callable[[], object], width: float = COLUMN) -> None:
        super().__init__(text=text, width=width, height=BUTTON_HEIGHT, style=_BUTTON_STYLE)
        self._action = action

    def on_click(self, event: gui.UIOnClickEvent) -> None:
        self._action()

    def say(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.trigger_full_render()


class Switch(Button):
    """A button that is on or off, and says which."""

    def __init__(self, caption: str, on: bool, width: float) -> None:
        self.on, self._caption = on, caption
        super().__init__(self._wording(), self._flip, width)

    def _flip(self) -> None:
        self.on = not self.on
        self.say(self._wording())

    def _wording(self) -> str:
        return f"{self._caption}: {'yes' if self.on else 'no'}"


class TextBox(gui.UIInputText):
    """One line to type into. Unlike Arcade's own, it takes a paste and ignores Enter."""

    def __init__(self, text: str, width: float) -> None:
        super().__init__(width=width, height=30, font_name=FONT, font_size=13, text=text)
        self.with_padding(left=6, top=3)

    def on_event(self, event: gui.UIEvent) -> bool | None:
        if isinstance(event, gui.UITextInputEvent) and not event.text.isprintable():
            return None
        if self.active and _is_paste(event):
            self.caret.on_text(printable(arcade.get_window().get_clipboard_text(), LONGEST_PASTE))
            self.trigger_full_render()
            return True
        return super().on_event(event)


def row(*widgets: gui.UIWidget) -> gui.UIBoxLayout:
    return gui.UIBoxLayout(vertical=False, children=widgets, space_between=GAP, align="center")


def column(*widgets: gui.UIWidget) -> gui.UIBoxLayout:
    return gui.UIBoxLayout(children=widgets, space_between=GAP)


def buttons(actions: Mapping[str, Callable[[], object]], width: float = COLUMN) -> list[Button]:
    """Buttons that fill a row of this width. They are equal, until that would cut a text off."""
    room = width - GAP * (len(actions) - 1)
    crowded = max(map(len, actions)) * LETTER_WIDTH > room / len(actions)
    shares = {text: len(text) + 2 if crowded else 1 for text in actions}
    unit = room / sum(shares.values())
    return [Button(text, action, unit * shares[text]) for text, action in actions.items()]


def _is_paste(event: gui.UIEvent) -> bool:
    if not isinstance(event, gui.UIKeyPressEvent):
        return False
    if event.modifiers & arcade.key.MOD_ALT:  # Windows reports AltGr as Ctrl and Alt.
        return False
    return event.symbol == arcade.key.V and bool(event.modifiers & _PASTE_MODIFIER)
