"""python -m tests.benchmarks.crowd [rivals] [peers] [players] [client] [scaling]"""

import contextlib
import importlib.util
import sys
from functools import partial
from statistics import fmean, median

from tests.benchmarks.crowd import colyseus, live, peers, virtual
from tests.benchmarks.crowd.games import Crowd, Players
from tests.benchmarks.release import now_and_then
from tests.benchmarks.tables import ms, percentile, print_table, print_versions

SECONDS = 10
# Turns that each rival takes, and the seconds of one.
TURNS, TURN = 15, 2
_HEADS = ["", "Bytes per snapshot per client", "Server CPU per 50 ms", "Ours / theirs"]


def against_rivals():
    """They take short turns, since the machine's speed drifts by more than they differ."""
    with contextlib.ExitStack() as stack:
        workers = stack.enter_context(now_and_then("tests.benchmarks.crowd.taped"))
        sizes = {name: call("record", 32, TURN) for name, call in workers.items()}
        rivals = {name: partial(call, "replay") for name, call in workers.items()}
        if colyseus.is_installed():
            room = stack.enter_context(colyseus.Room(200, 32))
            rivals["Colyseus with TLS"] = partial(room.measure, TURN)
        turns = [{name: measure() for name, measure in rivals.items()} for _ in range(TURNS)]
    rows = []
    for name in rivals:
        size = sizes.get(name) or room.bytes_per_patch
        ratio = median(turn["arcade_netsync"] / turn[name] for turn in turns)
        rows.append((name, f"{size:,.0f}", ms(median(t[name] for t in turns)), f"{ratio:.2f}"))
    print_table("200 sprites and 32 clients, in turns", _HEADS, rows)


def against_peers():
    ours = live.measure(Crowd, 200, 32, SECONDS)
    cpu, size = 3 * fmean(ours.library), ours.bytes_per_snapshot
    rows = [
        ("arcade_netsync", size, cpu),
        ("the floor: the same datagrams through DTLS", size, 3 * fmean(ours.floor)),
        ("msgpack dict of everything, encoding once", *peers.measure_msgpack(200, 32, 3)),
    ]
    if importlib.util.find_spec("mpgameserver"):
        for name, plain_sleep in (("as shipped", False), ("with a plain sleep", True)):
            figures = peers.measure_mpgameserver(200, 32, SECONDS, plain_sleep)
            rows.append((f"mpgameserver, {name}", *figures))
    print_table(
        "200 sprites, 32 clients, 150 ms, 20 ms jitter, 5% loss",
        _HEADS,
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


PARTS = {
    "rivals": against_rivals,
    "peers": against_peers,
    "players": many_players,
    "client": one_client,
    "scaling": scaling,
}

if __name__ == "__main__":
    if not PARTS.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    print_versions()
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
