"""Runs a program unchanged, and prints an expression of its View after each frame is drawn."""

import json
import runpy
import sys

import arcade

import arcade_netsync as net

expression, *sys.argv = sys.argv[1:]
last = []


def report(window, delta_time):
    if window.current_view is not None:
        if not last:
            print("window", window._window)
        names = {"view": window.current_view, "net": net}
        state = json.dumps(eval(expression, names))
        if [state] != last:
            last[:] = [state]
            print("drawn", state)


# This event follows on_draw. Arcade 4 ends a frame without calling `flip`.
arcade.Window.on_refresh = report
if sys.argv[0] == "-m":
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    runpy.run_path(sys.argv[0], run_name="__main__")
