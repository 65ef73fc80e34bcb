"""A client's `update` in the demo with 8 bots: `python -m tests.benchmarks.demo_frame`.

The working tree and the last release take turns, and both run the release's demo.
"""

import functools
from collections import Counter, defaultdict
from itertools import product
from statistics import fmean

from arcade_netsync.testing import Match
from demo.bots import Brain
from demo.rules import Shooter
from tests.benchmarks.release import now_and_then
from tests.benchmarks.tables import cpu_time, ms, percentile, print_table, print_versions
from tests.benchmarks.tape import LOSSY

# Each of the matches lasts this many turns, and a turn this many seconds.
MATCHES, TURNS, TURN = 3, 30, 2


class Player:
    """The time includes the game's step functions and physics, which run inside `update`."""

    def __init__(self, seed):
        self.match = Match(type("Busy", (Shooter,), {"bots": 8}), clients=1, link=LOSSY, seed=seed)
        self.client, self.times = self.match.clients[0], []
        self.brain, update = Brain(self.client.world, seed), self.client.update
        self.client.update = lambda dt: self.times.append(cpu_time(update, dt))

    def play(self):
        client, self.times = self.client, []
        corrections = client.stats.corrections
        for _ in range(60 * TURN):
            self.brain.steer(client.world.tank_of(client.world.net.me), client.controls)
            self.match.step()
        return self.times, client.stats.corrections - corrections


_player = functools.lru_cache(maxsize=1)(Player)


def take_turn(seed):
    return _player(seed).play()


def main():
    times, corrections = defaultdict(list), Counter()
    with now_and_then("tests.benchmarks.demo_frame") as workers:
        for seed, _, name in product(range(MATCHES), range(TURNS), workers):
            frames, corrected = workers[name]("take_turn", seed)
            times[name] += frames
            corrections[name] += corrected / (MATCHES * TURNS * TURN)
    print_versions()
    print_table(
        "A client's update in the demo, with 8 bots on a lossy link",
        ["", "Mean", "Median", "90th percentile", "99th percentile", "Corrections a second"],
        [
            (
                name,
                ms(fmean(each)),
                *(ms(percentile(each, at)) for at in (0.5, 0.9, 0.99)),
                f"{corrections[name]:.1f}",
            )
            for name, each in times.items()
        ],
    )
    ours, theirs = times.values()
    mean, worst = fmean(ours) / fmean(theirs), percentile(ours, 0.99) / percentile(theirs, 0.99)
    print(f"\nThe mean is {mean:.2f} of the release's, and the 99th percentile {worst:.2f}.")


if __name__ == "__main__":
    main()
