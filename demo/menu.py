"""The menu: play, host or join. The match that was being played goes on behind it."""

from collections.abc import Callable

import arcade
from arcade import gui

import arcade_netsync as net

from .play import PlayView
from .rules import Shooter
from .split import SplitView
from .style import BAD, BODY_FONT, DIM, GOLD, INK, NIGHT, TITLE_FONT

WIDTH, GAP = 440, 10
BUTTONS = {
    state: gui.UIFlatButton.UIStyle(14, BODY_FONT, ink, fill)
    for state, ink, fill in (
        ("normal", INK, (58, 68, 90, 255)),
        ("hover", NIGHT, GOLD),
        ("press", NIGHT, INK),
        ("disabled", (95, 102, 116, 255), (38, 43, 55, 255)),
    )
}


class MenuView(gui.UIView):
    def __init__(self, manager: net.NetworkManager[Shooter]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.background_color = NIGHT
        self.game = PlayView(manager, self.open)
        # True from a click until the match that it asked for has loaded.
        self.starting = False
        self.column = gui.UIBoxLayout(space_between=GAP)
        self.column.add(_label("Crate Yard", GOLD, 36, TITLE_FONT))
        self.column.add(_label("An arcade_netsync demo", DIM, 13))
        self.resume = self.add_buttons({"Back to the match": self.show_game})[0]
        self.name = self.add_field("Your name")
        self.add_buttons({"Play against bots": lambda: self.start("play")})
        self.address = self.add_field("Address")
        self.password = self.add_field("Password")
        self.add_buttons({"Host": lambda: self.start("host"), "Join": lambda: self.start("join")})
        self.add_buttons({"Split view": self.show_split, "Quit": arcade.exit})
        self.message = self.column.add(_label(" ", DIM, 12, multiline=True, height=76))
        panel = self.column.with_padding(all=24).with_background(color=NIGHT)
        self.ui.add(gui.UIAnchorLayout(children=[panel]))

    def add_field(self, caption: str) -> gui.UIInputText:
        row = self.column.add(gui.UIBoxLayout(vertical=False))
        row.add(_label(caption, DIM, 13, width=110, align="left"))
        field = gui.UIInputText(width=WIDTH - 110, height=32, font_name=BODY_FONT, font_size=14)
        return row.add(field.with_padding(left=6, top=3))

    def add_buttons(self, actions: dict[str, Callable[[], None]]) -> list[gui.UIFlatButton]:
        row = self.column.add(gui.UIBoxLayout(vertical=False, space_between=GAP))
        width, buttons = (WIDTH + GAP) / len(actions) - GAP, []
        for text, action in actions.items():
            button = row.add(gui.UIFlatButton(text=text, width=width, height=42, style=BUTTONS))
            button.push_handlers(on_click=lambda event, action=action: action())
            buttons.append(button)
        return buttons

    def open(self) -> None:
        self.say("To join, type the host's address. To host, leave it empty, or type a port.")
        self.window.show_view(self)

    def say(self, text: str, color: arcade.types.Color = DIM) -> None:
        self.message.text = text
        self.message.update_font(font_color=color)

    def start(self, mode: str) -> None:
        if mode == "host":  # The present match may hold the port.
            self.close()
        settings = net.Settings(name=self.name.text.strip(), password=self.password.text)
        try:
            if mode == "join":
                manager = net.NetworkManager.join(Shooter, self.address.text, **settings)
            else:
                address = self.address.text if mode == "host" else "127.0.0.1:0"
                manager = net.NetworkManager.host(Shooter, address, **settings)
        except net.NetsyncError as error:
            return self.say(str(error), BAD)
        self.close()
        self.game, self.starting = PlayView(manager, self.open), True
        self.say(f"Connecting to {manager.address}...")

    def close(self) -> None:
        """Leave the present match."""
        self.game.manager.close()
        self.game.manager.error, self.starting = None, False

    def show_game(self) -> None:
        self.starting = False
        self.window.show_view(self.game)

    def show_split(self) -> None:
        self.close()
        self.window.show_view(SplitView(self.open))

    def on_update(self, delta_time: float) -> None:
        manager = self.game.manager
        self.game.advance(delta_time, steering=False)
        self.resume.disabled = not manager.connected
        if manager.error is not None:
            self.say(str(manager.error), BAD)
            self.close()
        elif self.starting and manager.connected:
            self.show_game()

    def on_draw_before_ui(self) -> None:
        self.game.draw_arena()
        arcade.draw_rect_filled(self.window.rect, NIGHT.replace(a=150))

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol == arcade.key.ESCAPE and self.game.manager.connected:
            self.show_game()


def _label(
    text: str,
    color: arcade.types.Color,
    size: int,
    font: str = BODY_FONT,
    *,
    width: float = WIDTH,
    height: float | None = None,
    align: str = "center",
    multiline: bool = False,
) -> gui.UILabel:
    return gui.UILabel(
        text,
        width=width,
        height=height,
        font_name=font,
        font_size=size,
        text_color=color,
        align=align,
        multiline=multiline,
        size_hint=None,
    )
