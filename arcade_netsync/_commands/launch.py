"""How `run` hands a game over to a page."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .._app.manager import NetworkManager
from .._game.world import World
from .._ui.menu.options import Menu

if TYPE_CHECKING:
    import arcade


@dataclasses.dataclass(eq=False)
class Launch(BaseException):
    """What the game has passed to `run`.

    In a browser `run` cannot block, and must not return either, since the lines after it are for
    when the game is over. So it raises this, and the page catches it.
    """

    world: type[World]
    make_view: Callable[[NetworkManager[Any]], arcade.View]
    title: str
    size: tuple[int, int]
    resizable: bool
    menu: Menu | None
    settings: Mapping[str, Any]
