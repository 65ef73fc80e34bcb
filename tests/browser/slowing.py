"""Slows a program's match down, ticks and frames alike. A page runs this too.

python -m tests.browser.slowing FACTOR (SCRIPT | -m MODULE) ARGUMENTS
"""

import functools
import runpy
import sys

import arcade

import arcade_netsync as net


def slow_down(factor):
    update = net.NetworkManager.update
    depth = []

    def slowed(manager, delta_time):
        depth.append(manager)  # A host's update calls its server's.
        try:
            update(manager, delta_time / factor if len(depth) == 1 else delta_time)
        finally:
            depth.pop()

    net.NetworkManager.update = slowed


def main():
    factor, *sys.argv = sys.argv[1:]
    slow_down(int(factor))
    rates = dict.fromkeys(("update_rate", "draw_rate"), int(factor) / 60)
    arcade.Window.__init__ = functools.partialmethod(arcade.Window.__init__, **rates)
    if sys.argv[0] == "-m":
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


if globals().get("__name__") == "__main__":
    main()
