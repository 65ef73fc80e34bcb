"""python -m tests.benchmarks.battle [FIRST] [STEP]

The working tree and the last release take turns, with more players until neither carries them.
"""

import sys
from itertools import count
from statistics import median

from tests.benchmarks.release import now_and_then
from tests.benchmarks.tables import ms, print_table, print_versions

SECONDS, REPLAYS = 8, 3


def main(first=24, step=8):
    rows = []
    with now_and_then("tests.benchmarks.battle.game") as workers:
        carried = dict.fromkeys(workers, 0)
        for players in count(first, step):
            played = {name: call("record", players, SECONDS) for name, call in workers.items()}
            turns = [{n: call("replay") for n, call in workers.items()} for _ in range(REPLAYS)]
            for name, (shots, blasts, size) in played.items():
                mean, worst, pace = map(median, zip(*(each[name] for each in turns), strict=True))
                game = f"{shots:.0f}", f"{blasts:.1f}", f"{size / 1000:.0f}"
                rows.append((name, players, ms(mean), ms(worst), f"{pace:.0f}", *game))
                print(*rows[-1], file=sys.stderr)
                if worst < 1 / 60:
                    carried[name] = players
                else:
                    workers = {other: call for other, call in workers.items() if other != name}
            if not workers:
                break
    print_versions()
    heads = "Mean tick", "99th percentile", "Pace (Hz)", "Shots/s", "Blasts/s", "kB/s a player"
    print_table("The demo's rules on a large map", ["", "Players", *heads], sorted(rows))
    print("\nPlayers that one core carries:", carried)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
