"""The demo's rules on a map of nine yards, with no bots."""

from demo import maps
from demo.rules import Shooter

YARDS = 3


def _enlarge_the_map():
    """Lays the first map's inside side by side and above itself, within one outer wall."""
    inside = [row[1:-1] for row in maps.MAPS["Yard"].split()[1:-1]]
    rows = [f"#{row * YARDS}#" for row in inside * YARDS]
    wall = "#" * len(rows[0])
    maps.MAPS = {"Yards": "\n".join([wall, *rows, wall])}
    maps.COLUMNS, maps.ROWS = len(wall), len(rows) + 2
    maps.WIDTH, maps.HEIGHT = maps.COLUMNS * maps.TILE, maps.ROWS * maps.TILE


_enlarge_the_map()


class Battle(Shooter):
    bots = 0
