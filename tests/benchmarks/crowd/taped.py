"""The crowd from a tape, on any release, in turns that are short enough to alternate."""

import random
from statistics import fmean

from tests.benchmarks.crowd.games import Crowd, wander
from tests.benchmarks.tape import Clients, Tape


class Watchers(Clients):
    world = Crowd
    dice = random.Random(1)

    def steer(self, number, client):
        wander(client.controls, self.dice)


_tapes = []


def record(clients, seconds):
    """Bytes in a snapshot."""
    _tapes.append(Tape(Watchers, clients, seconds))
    return _tapes[0].bytes_a_second / 20


def replay():
    """The library's CPU seconds for each 50 ms."""
    ticks, _ = _tapes[0].replay()
    return 3 * fmean(whole - games for whole, games in ticks)
