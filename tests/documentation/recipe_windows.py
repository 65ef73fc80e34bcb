"""Starts the named recipes as programs, one after the other in one window, to save time."""

import runpy
import sys

import arcade

import arcade_netsync as net
from tests.programs.running import ROOT

# A key that a recipe's View handles, and what must then be true of the World.
KEYS = {
    "lobby": (arcade.key.ENTER, lambda world: world.started),
    "pause": (arcade.key.P, lambda world: world.net.paused),
    "restart": (arcade.key.R, lambda world: world.round == 2),
    "couch": (arcade.key.D, lambda world: len(world.net.peers) == 2),
    "cards": (arcade.key.SPACE, lambda world: len(world.cards) == 7),
}


def play(world, view, **settings):
    """Stands in for `net.run`."""
    match = net.testing.Match(world, clients=1, **settings)
    shown = view(match.clients[0])
    window.show_view(shown)
    shown.on_draw()
    symbol, holds = KEYS.get(name, (arcade.key.SPACE, lambda world: True))
    shown.on_key_press(symbol, 0)
    match.run(0.4)
    shown.on_update(1 / 60)
    shown.on_draw()
    assert holds(match.clients[0].world), name
    assert len(arcade.get_image().getcolors(1 << 20)) > 1, name
    print(name, "was drawn")


if __name__ == "__main__":
    window, net.run = arcade.Window(800, 600), play
    for name in sys.argv[1:]:
        runpy.run_path(str(ROOT / "docs" / "recipes" / f"{name}.py"), run_name="__main__")
