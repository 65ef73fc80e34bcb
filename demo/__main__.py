"""`netsync-demo`: a top-down shooter."""

import argparse
import contextlib

import arcade

import arcade_netsync as net

from .menu import MenuView
from .play import SIZE
from .rules import Shooter
from .style import load_fonts

MAX_BOTS = 16


def bot_count(text: str) -> int:
    if not (text.strip().isdecimal() and int(text) <= MAX_BOTS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {MAX_BOTS}")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="netsync-demo", add_help=False)
    parser.add_argument(
        "--bots", type=bot_count, default=Shooter.bots, metavar="N", help="bots on your server (3)"
    )

    Shooter.bots = parser.parse_known_args()[0].bots
    with contextlib.ExitStack() as on_exit:

        def first_view(manager: net.NetworkManager[Shooter]) -> arcade.View:
            load_fonts()
            arcade.get_window().set_minimum_size(800, 560)
            menu = MenuView(manager)
            on_exit.callback(menu.close)
            return menu.game

        net.run(Shooter, first_view, title="Crate Yard", size=SIZE, resizable=True, parser=parser)


if __name__ == "__main__":
    main()
