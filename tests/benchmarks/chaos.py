"""Many random games: `python -m tests.benchmarks.chaos [FIRST_SEED [COUNT]]`."""

import logging
import sys
import traceback

from tests.robustness.chaos import play


def main(first=0, count=1000):
    logging.disable(logging.WARNING)
    failures = 0
    for seed in range(first, first + count):
        try:
            found = play(seed)
        except Exception:
            found = traceback.format_exc().splitlines()[-7:]
        if found:
            failures += 1
            print(f"Seed {seed}:", *found[:7], sep="\n    ", flush=True)
        if seed % 50 == 49:
            print(f"Played up to seed {seed}.", flush=True)
    print(f"{count - failures} of {count} games ended with nothing wrong.")
    return failures


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
