"""What many pymunk bodies cost to spawn and to join: `python -m tests.benchmarks.bodies`."""

import gc
from statistics import median

from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, ms, print_table, print_versions
from tests.games import BAD_WIFI, Crates


def place_of(number):
    return 1000 + number % 60 * 50, 1000 + number // 60 * 50


class Field(Crates):
    """Crates that never sleep, outside the room that players are in."""

    def crate_places(self):
        return []

    def fill(self, count, speed=0):
        for number in range(count):
            self.spawn(self.crate(), position=place_of(number)).body.velocity = speed, speed


def spawning(count, collecting):
    """The server's CPU seconds, up to the end of the next snapshot."""
    match = Match(Field, clients=0)
    gc.collect()  # Earlier matches are not this one's cost.
    if not collecting:
        gc.disable()
    spent = cpu_time(lambda: (match.server.world.fill(count), match.run(0.05)))
    gc.enable()
    return spent


def few_and_many(few, collecting):
    turns = [[spawning(count, collecting) for count in (few, 10 * few)] for _ in range(7)]
    return [median(each) for each in zip(*turns, strict=True)]


def joining(count, speed):
    """Seconds of game time, and of CPU on both sides."""
    match = Match(Field, clients=0, link=BAD_WIFI)
    match.server.world.space.damping = 1
    match.server.world.fill(count, speed)
    match.run(0.2)
    start = match.time
    spent = cpu_time(match.join)
    assert len(match.clients[0].world.crates) == count
    return f"{match.time - start:.1f} s", f"{spent:.1f} s"


def main():
    print_versions()
    rows = []
    for few in (100, 300):
        (small, large), (bare_small, bare_large) = few_and_many(few, True), few_and_many(few, False)
        ratios = f"{large / small:.1f}", f"{bare_large / bare_small:.1f}"
        rows.append((few, ms(small), ms(large), *ratios))
    heads = "So many", "Ten times as many", "Ratio", "With no garbage collector"
    print_table("Spawning bodies", ["Bodies", *heads], rows)
    print_table(
        "Joining 1,000 awake bodies over a lossy link",
        ["They are", "Game time", "CPU time"],
        [("still", *joining(1000, 0)), ("moving", *joining(1000, 37))],
    )


if __name__ == "__main__":
    main()
