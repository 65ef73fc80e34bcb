"""Whether what players see is what counts: `python -m tests.benchmarks.seen [SEEDS]`."""

import statistics
import sys

import arcade

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, print_table, print_versions
from tests.games import LAG, Walk, add_thing, box
from tests.sights import Trial, bullets, dodging, riding, watching

# Round trips in seconds, and frames a second.
CONDITIONS = [(0.15, 60), (0.05, 60), (0.25, 60), (0.15, 30), (0.15, 144)]


def row(rtt, fps, seeds):
    """The worst of the seeds, for each measure."""
    trials = [Trial(seed, rtt, fps, seconds=20) for seed in range(1, seeds + 1)]
    cells = [f"{rtt * 1000:.0f} ms", fps]
    for measure in (bullets, dodging):
        hits, misses = map(min, zip(*map(measure, trials), strict=True))
        cells.append(f"{hits:.0%}; {misses:.0%}")
    for fighting in (False, True):
        results = (watching(trial, fighting=fighting) for trial in trials)
        gap, jolts, watcher, dribbler = map(max, zip(*results, strict=True))
        cells.append(f"{gap:.1f} px; {jolts:.2f}x; {watcher:.1f}; {dribbler:.1f}")
    return [*cells, f"{max(map(riding, trials)):.1f} px"]


def cost_against_arcade():
    """The server's time for 50 bullets against 200 moving targets, as a ratio to Arcade's."""
    ratios = []

    class Barrage(Walk):
        @net.prefab
        def bullet(self):
            net.attach(sprite := box(6), net.Predicted())
            return sprite

        def on_tick(self, dt):
            super().on_tick(dt)
            checks = net.check_for_collision_with_list, arcade.check_for_collision_with_list
            ours, arcades = (cpu_time(self.check_all, check) for check in checks)
            ratios.append(ours / arcades if shots else 0)

        def check_all(self, check):
            for bullet in shots:
                check(bullet, self.things)

    shots = []
    match = Match(Barrage, clients=1, link=LAG)
    world = match.server.world
    for n in range(200):
        add_thing(match, (n % 20 * 50, n // 20 * 60), (20, 5))
    for n in range(50):
        shots.append(
            world.spawn(world.bullet(), owner=world.net.peers[0], position=(n * 21, n * 11))
        )
    match.run(4)
    return statistics.median(ratios[-120:]), statistics.fmean(ratios[-120:])


def main(seeds=3):
    print_versions()
    print("Cost against Arcade's check: median {:.2f}, mean {:.2f}".format(*cost_against_arcade()))
    heads = ["Round trip", "Frames", "Bullets", "Dodging", "Watching", "Fighting", "Riding"]
    print_table("What is seen", heads, [])
    for rtt, fps in CONDITIONS:
        print("|", " | ".join(map(str, row(rtt, fps, seeds))), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
