"""A client's `update` in the demo with 8 bots: `python -m tests.benchmarks.demo_frame`."""

from statistics import median

from arcade_netsync_demo.bots import Brain
from arcade_netsync_demo.rules import Shooter

from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, percentile, print_table, print_versions
from tests.games import BAD_WIFI, LAG

SECONDS = 120


def measure(link):
    """The time includes the game's step functions and physics, which run inside `update`."""
    match = Match(type("Busy", (Shooter,), {"bots": 8}), clients=1, link=link)
    client, times = match.clients[0], []
    world, update, brain = client.world, client.update, Brain(client.world, 0)
    client.update = lambda dt: times.append(cpu_time(update, dt))
    for _ in range(60 * SECONDS):
        brain.steer(world.tank_of(world.net.me), client.controls)
        match.step()
    figures = (median(times), percentile(times, 0.9), percentile(times, 0.99))
    return *(
        f"{each * 1000:.2f} ms" for each in figures
    ), f"{client.stats.corrections / SECONDS:.1f}"


if __name__ == "__main__":
    print_versions()
    print_table(
        "A client's update in the demo, with 8 bots",
        ["Link", "Median", "90th percentile", "99th percentile", "Corrections a second"],
        [("150 ms", *measure(LAG)), ("150 ms, jitter and loss", *measure(BAD_WIFI))],
    )
