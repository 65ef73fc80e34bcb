"""python -m tests.benchmarks.crowd [peers] [players] [client] [scaling]"""

import importlib.util
import sys
from collections import defaultdict
from statistics import fmean, median

from tests.benchmarks.crowd import colyseus, live, peers, virtual
from tests.benchmarks.crowd.games import Crowd, Players
from tests.benchmarks.release import with_released
from tests.benchmarks.tables import percentile, print_table, print_versions

SECONDS, ROUNDS = 10, 3
# The release's own copy of this benchmark knows its private names.
_RELEASED_CROWD = f"""
from statistics import fmean
from tests.benchmarks.crowd import games, live
found = live.measure(games.Crowd, 200, 32, {SECONDS})
result = found.bytes_per_snapshot, 3 * fmean(found.library)
"""


def ms(seconds):
    return f"{seconds * 1000:.2f} ms"


def against_peers():
    """The contestants take turns, so that a slow minute of the machine's hits them alike."""
    rounds = defaultdict(list)
    with with_released("arcade_netsync", "tests") as in_release:
        for _ in range(ROUNDS):
            ours = live.measure(Crowd, 200, 32, SECONDS)
            size = ours.bytes_per_snapshot
            rounds["arcade_netsync"].append((size, 3 * fmean(ours.library)))
            rounds["the floor: the same datagrams through DTLS"].append(
                (size, 3 * fmean(ours.floor))
            )
            rounds["the first release"].append(in_release(_RELEASED_CROWD))
            if colyseus.is_installed():
                rounds["Colyseus with TLS"].append(colyseus.measure(200, 32, SECONDS))
    if importlib.util.find_spec("mpgameserver"):
        for name, plain_sleep in (("as shipped", False), ("with a plain sleep", True)):
            figures = peers.measure_mpgameserver(200, 32, SECONDS, plain_sleep)
            rounds[f"mpgameserver, {name}"].append(figures)
    rounds["msgpack dict of everything, encoding once"].append(peers.measure_msgpack(200, 32, 3))
    rows = [(name, *map(median, zip(*each, strict=True))) for name, each in rounds.items()]
    cpu = rows[0][2]
    print_table(
        "200 sprites, 32 clients, 150 ms, 20 ms jitter, 5% loss",
        ["", "Bytes per snapshot per client", "Server CPU per 50 ms", "Ours / theirs"],
        [(name, f"{size:,.0f}", ms(time), f"{cpu / time:.2f}") for name, size, time in rows],
    )
    print("\nAt rest, drawn within {:.4f} px and {:.2f} degrees.".format(*ours.errors))
    print(f"The server ran {ours.ticks_a_second:.0f} ticks a second.")


def many_players():
    rows = []
    for players, count in ((64, 1000), (96, 1500), (128, 2000)):
        found = live.measure(Players, count, players, SECONDS)
        worst = percentile(found.ticks, 0.99)
        figures = ms(fmean(found.ticks)), ms(worst), f"{worst * 60:.0%}"
        rest = f"{found.bytes_per_snapshot:.0f}", f"{found.ticks_a_second:.0f}"
        rows.append((players, f"{count:,}", *figures, *rest))
    heads = "Mean tick", "99th percentile", "Of a tick period", "Bytes per snapshot", "Pace (Hz)"
    print_table("Moving players with interest management", ["Players", "Sprites", *heads], rows)


def one_client():
    rows = []
    for name, world in (("all", virtual.Stampede), ("half", Crowd)):
        ours, plain = virtual.client_frame(world)
        rows.append((name, ms(ours), ms(plain), f"{ours / plain:.1f}"))
    print_table("A client's frame, 200 sprites", ["Moving", "update", "Assigning", "Ratio"], rows)
    uploads = ", ".join(f"{virtual.hello_upload(fps):,.0f} at {fps} fps" for fps in (30, 60, 144))
    print(f"\nBytes a second that a client of hello.py uploads: {uploads}.")


def scaling():
    rows, first = [], None
    for count, clients in ((200, 4), (2000, 4), (200, 40)):
        cpu = 3 * fmean(live.measure(Crowd, count, clients, 5).library)
        memory = virtual.server_memory(count, clients)
        first = first or (cpu, memory)
        ratios = f"{cpu / first[0]:.1f}", f"{memory / first[1]:.1f}"
        rows.append(
            (f"{count:,}", clients, ms(cpu), ratios[0], f"{memory / 1e6:.1f} MB", ratios[1])
        )
    heads = ["Sprites", "Clients", "Server CPU per 50 ms", "Ratio", "Python memory", "Ratio"]
    print_table("Ten times as many", heads, rows)
    empty, idle = virtual.idle_bytes(0), virtual.idle_bytes(10_000)
    print(f"\nBytes in a snapshot: {empty:.0f} with no sprite, {idle:.0f} with 10,000 idle ones.")


PARTS = {"peers": against_peers, "players": many_players, "client": one_client, "scaling": scaling}

if __name__ == "__main__":
    if not PARTS.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    print_versions()
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
