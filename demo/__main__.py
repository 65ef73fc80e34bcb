"""`netsync-demo`: a top-down shooter."""

import argparse
import sys
from collections.abc import Callable
from functools import partial

import arcade

import arcade_netsync as net

from . import hockey
from .adventure import __main__ as adventure
from .play import SIZE, PlayView
from .rules import Shooter
from .split import SplitView
from .style import load_fonts

MAX_BOTS = 16


def bot_count(text: str) -> int:
    if not (text.strip().isdecimal() and int(text) <= MAX_BOTS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {MAX_BOTS}")
    return int(text)


def make_view(manager: net.NetworkManager[Shooter]) -> PlayView:
    load_fonts()
    arcade.get_window().set_minimum_size(800, 560)
    return PlayView(manager)


def show_split() -> None:
    arcade.get_window().show_view(SplitView())


def go_to(game: Callable[[], None]) -> None:
    """A menu hosts and joins one game, so another gets a window and a menu of its own."""
    next_games.append(game)
    arcade.close_window()


next_games: list[Callable[[], None]] = []
MENU = net.Menu(
    play_label="Play against bots",
    play_at_once=True,
    buttons={
        "Split view": show_split,
        "Air hockey": partial(go_to, hockey.main),
        "Adventure": partial(go_to, adventure.main),
    },
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="netsync-demo", add_help=False)
    parser.add_argument(
        "--bots", type=bot_count, default=Shooter.bots, metavar="N", help="bots on your server (3)"
    )

    Shooter.bots = parser.parse_known_args()[0].bots
    net.run(
        Shooter, make_view, title="Crate Yard", size=SIZE, resizable=True, parser=parser, menu=MENU
    )
    for game in next_games:
        del sys.argv[1:]  # The flags were for the shooter.
        game()


if __name__ == "__main__":
    main()
