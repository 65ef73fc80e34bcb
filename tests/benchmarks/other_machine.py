"""Playing against a Python that rounds differently: `python -m tests.benchmarks.other_machine`.

The other Python has the build that `.ci/fused` makes, unless a command for it follows. The exit
status is 1 past one correction in ten seconds, or 1.5 times the bytes of the same build.
"""

import sys

from tests.benchmarks.tables import print_table, print_versions
from tests.platforms.two_machines import FUSED, FUSED_PYTHON, SCENES, play

SECONDS = 20


def main(other_python):
    rows, holds = [], True
    for scene in SCENES:
        row = [scene]
        for role in ("client", "server"):
            same = play(scene, [sys.executable], role, SECONDS)
            found = play(scene, other_python, role, SECONDS)
            ratio = found.bytes_received / same.bytes_received
            holds = holds and found.corrections <= SECONDS / 10 and ratio <= 1.5
            row += [
                found.corrections,
                f"{found.bytes_received / SECONDS / 1000:.1f}",
                f"{ratio:.2f}",
            ]
        rows.append(row)
    print_versions()
    heads = ["Scene"]
    for role in ("client", "server"):
        heads += [f"Other as {role}: corrections", "kB/s", "Over the same build"]
    print_table(f"{SECONDS} s at 150 ms", heads, rows)
    return holds


if __name__ == "__main__":
    if not sys.argv[1:] and not FUSED.exists():
        sys.exit("Run `sh .ci/fused` first, or give the command for another Python.")
    sys.exit(not main(sys.argv[1:] or FUSED_PYTHON))
