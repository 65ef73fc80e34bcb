"""Many random games: `python -m tests.benchmarks.chaos [FIRST_SEED [COUNT]]`."""

import argparse
import logging
import sys
import textwrap
import time

from tests.robustness.chaos import play, shrink
from tests.robustness.chaos.shrinker import gist


def parse_arguments():
    parser = argparse.ArgumentParser(description="Play random games, and shrink those that fail.")
    parser.add_argument("first", nargs="?", type=int, default=0, help="the first seed")
    parser.add_argument("count", nargs="?", type=int, default=1000, help="how many games")
    parser.add_argument("--always", nargs="+", default=(), help="features for every game")
    parser.add_argument("--without", nargs="+", default=(), help="features for no game")
    parser.add_argument("--stop", type=int, default=3, help="stop after this many failures")
    parser.add_argument("--tries", type=int, default=400, help="games to spend on each shrinking")
    return parser.parse_args()


def report(game, tries):
    script, faults = game.script, game.faults
    if tries:
        script, faults = shrink(script, faults[0], tries)
    lines = [*faults[:3], "", str(script)] if tries else faults[:1]
    print(f"Seed {script.seed}:", textwrap.indent("\n".join(lines), "    "), sep="\n", flush=True)


def main():
    arguments = parse_arguments()
    logging.disable(logging.WARNING)
    played, failures, seconds, gists = 0, 0, 0.0, set()
    for seed in range(arguments.first, arguments.first + arguments.count):
        start = time.process_time()
        game = play(seed, arguments.without, arguments.always)
        played, seconds = played + 1, seconds + time.process_time() - start
        if game.faults:
            failures += 1
            report(game, 0 if gist(game.faults[0]) in gists else arguments.tries)
            gists.add(gist(game.faults[0]))
        if failures >= arguments.stop:
            break
        if seed % 100 == 99:
            print(f"Played up to seed {seed}.", flush=True)
    print(f"{played - failures} of {played} games ended with nothing wrong.")
    print(f"A game took {seconds / played:.2f} s of CPU.")
    return failures


if __name__ == "__main__":
    sys.exit(bool(main()))
