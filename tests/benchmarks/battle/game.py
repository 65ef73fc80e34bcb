"""The demo's rules on a map of nine yards, with no bots."""

from collections import Counter
from itertools import chain
from statistics import fmean

from demo import maps
from demo.bots import Brain
from demo.rules import Shooter
from tests.benchmarks.tables import percentile
from tests.benchmarks.tape import Clients, Tape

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


class Fighters(Clients):
    """The brains of the demo's bots are at the controls."""

    world = Battle

    def __init__(self, address, count):
        super().__init__(address, count)
        self.brains = [Brain(client.world, number) for number, client in enumerate(self.all)]

    def steer(self, number, client):
        self.brains[number].steer(client.world.tank_of(client.world.net.me), client.controls)


_tapes = []


def record(players, seconds):
    """Shots and blasts a second, and bytes a second to each player."""

    def take_news(world):
        return [type(world.news.pop()).__name__ for _ in range(len(world.news))]

    while _tapes:
        _tapes.pop().close()
    _tapes.append(tape := Tape(Fighters, players, seconds, take_news))
    news = Counter(chain.from_iterable(tape.watched))
    return news["Shot"] / seconds, news["Blast"] / seconds, tape.bytes_a_second


def replay():
    """The mean tick, its 99th percentile, and the ticks a second."""
    ticks, pace = _tapes[0].replay()
    times = [whole for whole, _ in ticks]
    return fmean(times), percentile(times, 0.99), pace
