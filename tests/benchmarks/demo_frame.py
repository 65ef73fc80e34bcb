"""A client's `update` in the demo with 8 bots: `python -m tests.benchmarks.demo_frame`.

The working tree and the first release take turns, and both run the release's demo.
"""

from collections import defaultdict
from statistics import median

from arcade_netsync.testing import Match
from demo.bots import Brain
from demo.rules import Shooter
from tests.benchmarks.release import now_and_then
from tests.benchmarks.tables import cpu_time, ms, percentile, print_table, print_versions
from tests.benchmarks.tape import LOSSY

SECONDS, ROUNDS = 60, 3


def measure(seed):
    """The time includes the game's step functions and physics, which run inside `update`."""
    match = Match(type("Busy", (Shooter,), {"bots": 8}), clients=1, link=LOSSY, seed=seed)
    client, times = match.clients[0], []
    world, update, brain = client.world, client.update, Brain(client.world, seed)
    client.update = lambda dt: times.append(cpu_time(update, dt))
    for _ in range(60 * SECONDS):
        brain.steer(world.tank_of(world.net.me), client.controls)
        match.step()
    frames = median(times), percentile(times, 0.9), percentile(times, 0.99)
    return *frames, client.stats.corrections / SECONDS


def main():
    rounds = defaultdict(list)
    with now_and_then("tests.benchmarks.demo_frame") as workers:
        for seed in range(ROUNDS):
            for name, call in workers.items():
                rounds[name].append(call("measure", seed))
    figures = {name: list(map(median, zip(*each, strict=True))) for name, each in rounds.items()}
    print_versions()
    print_table(
        "A client's update in the demo, with 8 bots on a lossy link",
        ["", "Median", "90th percentile", "99th percentile", "Corrections a second"],
        [
            (name, *map(ms, frames), f"{corrections:.1f}")
            for name, (*frames, corrections) in figures.items()
        ],
    )
    ours, theirs = (each[2] for each in figures.values())
    print(f"\nThe 99th percentile is {ours / theirs:.2f} of the release's.")


if __name__ == "__main__":
    main()
