"""Colours, fonts and text for the shooter's screens."""

import arcade
from arcade.types import Color

INK, DIM, GOLD = Color(244, 244, 238), Color(170, 178, 190), Color(255, 208, 84)
GOOD, BAD = Color(120, 220, 130), Color(255, 110, 96)
NIGHT, PANEL = Color(24, 28, 36), Color(18, 21, 28, 215)
TITLE_FONT, BODY_FONT = "Kenney Future", "Liberation Sans"


def load_fonts() -> None:
    arcade.resources.load_kenney_fonts()
    arcade.resources.load_liberation_fonts()


class Writer:
    """Draws text like `arcade.draw_text`, but lays each line out only when it changes."""

    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], arcade.Text] = {}
        self._used: dict[tuple[object, ...], arcade.Text] = {}

    def write(
        self,
        text: str,
        x: float,
        y: float,
        color: Color = INK,
        size: float = 12,
        anchor: str = "left",
        *,
        title: bool = False,
        backed: bool = False,
    ) -> float:
        """Returns the text's width. `backed` puts a dark strip behind it."""
        key = text, color, size, anchor, title
        label = self._used.get(key) or self._kept.get(key)
        if label is None:
            font = TITLE_FONT if title else BODY_FONT
            label = arcade.Text(
                text, x, y, color, size, font_name=font, anchor_x=anchor, anchor_y="center"
            )
        self._used[key] = label
        if label.position != (round(x), round(y)):
            label.position = round(x), round(y)
        if backed:
            strip = label.left - 6, label.right + 6, y - size, y + size
            arcade.draw_lrbt_rectangle_filled(*strip, PANEL)
        label.draw()
        return label.content_width

    def end_frame(self) -> None:
        self._kept, self._used = self._used, {}
