"""Joining, resuming and finding in the lab: `python -m tests.benchmarks.homes [DELAY_MS]`.

It needs root and the lab's packages. The delay is each way on each home's line, 10 by default.
"""

import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.tables import print_table
from tests.connecting.lab import RELAY, ROLES, Lab, lacking
from tests.connecting.test_lab import code_of, wait_for_echoes
from tests.programs.running import eventually

KINDS = "public", "cone", "cgnat", "symmetric", "cgnat-sym", "leaky"
TRIES = 5


def join(kinds, delay, loss):
    """One cell of the table: how many tries joined and went direct, and the slowest."""
    with Lab(*kinds, delay=delay, loss=loss) as lab:
        lab.relay()
        code = code_of(lab.server("a", "--relay", RELAY))
        tries = lab.python("b", *ROLES, "join", code, TRIES).finish()
    joined = [each for each in tries if each["error"] is None]
    direct = sum(not each["relayed"] for each in joined)
    return f"{len(joined)}, {direct}, {max(each['seconds'] for each in tries):.2f} s"


def print_joins(delay, loss):
    with ThreadPoolExecutor(2) as pool:
        pairs = itertools.product(KINDS, repeat=2)
        cells = iter(list(pool.map(lambda kinds: join(kinds, delay, loss), pairs)))
    rows = [(host, *itertools.islice(cells, len(KINDS))) for host in KINDS]
    title = f"Of {TRIES} tries at {loss}% loss on each line: joined, direct, slowest"
    print_table(title, ["Host \\ guest", *KINDS], rows)


def print_pauses(delay):
    rows = []
    for kinds in (("symmetric", "symmetric"), ("cone", "cgnat-sym"), ("cgnat", "cgnat")):
        with Lab(*kinds, delay=delay) as lab:
            rows.append(("/".join(kinds), *pauses(lab, kinds)))
    heads = "Host/guest", "Relay killed and restarted", "Host's router forgets", "Guest's forgets"
    print_table("The longest pause in reliable echoes, none of which was lost", heads, rows)


def pauses(lab, kinds):
    relayed, relay = "sym" in "".join(kinds), lab.relay()
    guest = lab.python("b", *ROLES, "count", code_of(lab.server("a", "--relay", RELAY)))
    wait_for_echoes(guest, relayed)
    edges = [
        ("c" if "cgnat" in kind else "r") + home for kind, home in zip(kinds, "ab", strict=True)
    ]
    for router in (None, *edges):
        seen = len(guest.reports())
        if router is None:
            relay.process.kill()
            relay.process.wait()
            lab.relay()
        else:
            lab.run(router, "conntrack", "--flush")
        time.sleep(3)
        wait_for_echoes(guest, relayed)
        yield f"{max(each['pause'] for each in guest.reports()[seen:]):.2f} s"


def print_finding():
    times = []
    for default_route in (True, False):
        with Lab("cone", "cone") as lab:
            for machine in () if default_route else ("a", "a2"):
                lab.run(machine, "ip", "route", "delete", "default")
            for port in (7777, 7800):
                lab.server("a", port, "--listed", port)
            times.append(f"{max(seconds_to_find_two(lab) for _ in range(TRIES)):.2f} s")
    heads = "With a default route", "With none"
    print_table(f"Finding two idle servers of one machine, slowest of {TRIES}", heads, [times])


def print_mapping():
    with Lab("upnp", "cone") as lab:
        tries = [lab.python("a", *ROLES, "open_port").finish()[0] for _ in range(TRIES)]
    assert all(each["address"] for each in tries)
    took, frame = (max(each[name] for each in tries) for name in ("seconds", "longest_frame"))
    row = f"{took:.2f} s", f"{frame * 1000:.0f} ms"
    heads = "Until the public address", "Longest frame at 60 a second"
    print_table(f"Opening a port on miniupnpd, worst of {TRIES}", heads, [row])


def seconds_to_find_two(lab):
    finder = lab.python("a2", *ROLES, "find")
    both = eventually(lambda: [each for each in finder.reports() if len(each["games"]) == 2])
    finder.process.kill()
    return both[0]["seconds"]


if __name__ == "__main__":
    if lacking():
        sys.exit(f"The lab needs {', '.join(lacking())}.")
    milliseconds = int(sys.argv[1]) if sys.argv[1:] else 10
    print_finding()
    print_mapping()
    print_pauses(milliseconds)
    for percent in (0, 5):
        print_joins(milliseconds, percent)
