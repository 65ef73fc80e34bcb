"""Where everything on the menu sits."""

from collections.abc import Callable, Mapping
from typing import Any

import arcade
from arcade import gui

from .panels import WIDTH as PANEL_WIDTH
from .widgets import (
    COLUMN,
    GAP,
    GOLD,
    NIGHT,
    SLATE,
    Button,
    Label,
    Switch,
    TextBox,
    buttons,
    column,
    row,
)

Action = Callable[[], object]

# Pixels.
WIDTH, PANEL_HEIGHT, CAPTION_WIDTH = 2 * COLUMN + GAP, 304, 124
HELP = (
    "To play together, one of you hosts. The others type the host's code or address, and join.\n\n"
    "A relay is a small server that gives out codes and connects different homes. You all need "
    "the same one. With none, the host can ask its router to open a port.\n\n"
    "A listed match shows under Find games, for everyone on its network or its relay."
)


class Form(gui.UIAnchorLayout):
    """Fields and buttons on the left, a panel on the right, and more buttons and a message below.

    The fields and switches start as the game's settings have them.
    """

    def __init__(
        self,
        title: str,
        settings: Mapping[str, Any],
        *,
        join: Action,
        find: Action,
        host: Action,
        resume: Action,
        more: Mapping[str, Action],
    ) -> None:
        super().__init__()
        self._fields: list[TextBox] = []
        self._left = column()
        self._name = self._add_field("Your name", settings.get("name"))
        self.password = self._add_field("Password", settings.get("password"))
        self._relay = self._add_field("Relay", settings.get("relay"))
        self.address = self._add_field("Code or address", "")
        self._left.add(row(*buttons({"Join": join, "Find games": find})))
        self._left.add(gui.UISpace(width=COLUMN, height=GAP + 4))  # type: ignore[no-untyped-call]
        half = (COLUMN - GAP) / 2
        self.listed = Switch("List my match", bool(settings.get("listed")), half)
        self.open_port = Switch("Open a port", bool(settings.get("open_port")), half)
        self._left.add(row(self.listed, self.open_port))
        self.host = self._left.add(Button("Host", host))

        self._right = gui.UIAnchorLayout(width=COLUMN, height=PANEL_HEIGHT, size_hint=None)
        self._right.with_background(color=SLATE).with_padding(all=GAP)
        self._help = Label(HELP, size=11, width=PANEL_WIDTH - 2 * GAP, height=200, align="left")
        self.show_beside(None)

        bottom = buttons({"Back to the match": resume, **more, "Quit": arcade.exit}, WIDTH)
        self.resume = bottom[0]
        self.more = dict(zip(more, bottom[1:], strict=False))
        self.resume.disabled = True
        self.message = Label(width=WIDTH, height=96)
        heading = Label(title, GOLD, 30, width=WIDTH)
        whole = column(heading, row(self._left, self._right), row(*bottom), self.message)
        self.add(whole.with_padding(all=2 * GAP).with_background(color=NIGHT))

    @property
    def can_submit(self) -> bool:
        """Whether the player is typing, and has said where to join."""
        return bool(self.address.text) and any(field.active for field in self._fields)

    def settings(self) -> dict[str, Any]:
        """What the player has typed, as settings."""
        name, relay = self._name.text.strip(), self._relay.text.strip()
        return {"name": name, "password": self.password.text, "relay": relay}

    def show_beside(self, panel: gui.UIWidget | None) -> None:
        """With no panel, the right half explains the menu."""
        self._right.clear()  # type: ignore[no-untyped-call]
        if panel is None:
            self._right.add(self._help)
        else:
            self._right.add(panel, anchor_y="top")

    def type_in(self, chosen: TextBox | None) -> None:
        for field in self._fields:
            field.deactivate()  # type: ignore[no-untyped-call]
        if chosen is not None:
            chosen.activate()  # type: ignore[no-untyped-call]

    def type_in_next(self) -> None:
        present = next((n for n, field in enumerate(self._fields) if field.active), -1)
        self.type_in(self._fields[(present + 1) % len(self._fields)])

    def _add_field(self, caption: str, text: str | None) -> TextBox:
        field = TextBox(text or "", COLUMN - CAPTION_WIDTH - GAP)
        self._fields.append(field)
        self._left.add(row(Label(caption, width=CAPTION_WIDTH, align="left"), field))
        return field
