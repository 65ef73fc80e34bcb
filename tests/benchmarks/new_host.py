"""What a change of host costs: `python -m tests.benchmarks.new_host [PART ...]`."""

import itertools
import logging
import operator
import sys
from statistics import fmean, median

import arcade_netsync as net
from arcade_netsync._saving.image import Image
from arcade_netsync.testing import Match
from demo.bots import Brain
from demo.rules import Shooter
from tests.benchmarks.tables import cpu_time, ms, percentile, print_table, print_versions
from tests.connecting.internet import ROUTERS
from tests.games import BAD_WIFI, LAG, Walk, add_thing, run_until
from tests.lasting.games import all_play
from tests.lasting.test_across_routers import end, party, until_all_play

TRIES = 20
ENDS = {"Quits": False, "Falls silent": True}


def change_host(link, crashes, seed):
    """Seconds until every guest plays again, and seconds of play that are lost."""
    match = Match(Walk, 3, link, seed, migrate=True)
    match.run(1 + seed / TRIES / 3)
    old, start = match.server, match.time
    match.crash() if crashes else old.close()
    run_until(match, lambda: all_play(match.clients), 15)
    heir = next(each for each in match.clients if each.server)
    lost = old.world.tick - Image.parse(heir._heir._image).header.tick
    return match.time - start, lost / 60


def times():
    links = {"No lag": None, "150 ms": LAG, "150 ms, 20 ms jitter, 5% loss": BAD_WIFI}
    rows = []
    for (name, link), (how, crashes) in itertools.product(links.items(), ENDS.items()):
        waits, losses = zip(*(change_host(link, crashes, n) for n in range(TRIES)), strict=True)
        rows.append((name, how, *(f"{n:.2f} s" for n in (median(waits), max(waits), max(losses)))))
    heads = "Each guest's link", "The host", "All play again, median", "Slowest", "Most play lost"
    print_table(f"Three guests, {TRIES} tries each", heads, rows)


def routers():
    rows = []
    for how, crashes in ENDS.items():
        waits = {}
        for kinds in itertools.product(ROUTERS, repeat=2):
            internet, host, _ = party(*kinds)
            end(internet, host, crashes)
            waits[kinds] = until_all_play(internet)
        with_udp = [wait for kinds, wait in waits.items() if "no-udp" not in kinds]
        found = median(waits.values()), max(with_udp), max(waits.values())
        rows.append((how, *(f"{each:.2f} s" for each in found)))
    heads = "The host", "All play again, median", "Slowest with UDP", "Slowest with a tunnel"
    print_table("By a join code at 40 ms, behind all 36 pairs of routers", heads, rows)


def received(bots, migrate):
    match = Match(type("Busy", (Shooter,), {"bots": bots}), 1, LAG, migrate=migrate)
    client = match.clients[0]
    brain, before = Brain(client.world, 0), client.stats.bytes_received
    for _ in range(20 * 60):
        brain.steer(client.world.tank_of(client.world.net.me), client.controls)
        match.step()
    return (client.stats.bytes_received - before) / 20_000


def traffic():
    rows = []
    for bots in (Shooter.bots, 8):
        plain, heir = received(bots, False), received(bots, True)
        rows.append((bots, *(f"{each:.1f} kB/s" for each in (plain, heir, heir - plain))))
    print_table("The demo's shooter, for 20 s", ("Bots", "A guest", "An heir", "Extra"), rows)


def ticks():
    match, whole, for_heirs = Match(Walk, 2, net.Link(0.04), migrate=True), [], []
    for number in range(2000):
        add_thing(match, (number % 50 * 20, number // 50 * 20), (number % 10 == 0, 0))
    match.run(2)
    for part, found in ((match.server, whole), (match.server._serving.succession, for_heirs)):
        part.update = lambda *dt, u=part.update, f=found: f.append(cpu_time(u, *dt))
    match.run(10)
    rest = list(map(operator.sub, whole, for_heirs))
    rows = [
        (name, ms(fmean(each)), ms(percentile(each, 0.99)), ms(max(each)))
        for name, each in (("For two heirs", for_heirs), ("All else", rest), ("Together", whole))
    ]
    heads = "", "Mean", "99th percentile", "Longest"
    print_table("A host's frame with 2,000 sprites, a tenth of them moving", heads, rows)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print_versions()
    for part in (times, routers, traffic, ticks):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
