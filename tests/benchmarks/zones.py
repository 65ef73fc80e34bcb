"""What zones cost, and how doors look: `python -m tests.benchmarks.zones`."""

import gc
import sys
from statistics import median

import pymunk

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, ms, percentile, print_table, print_versions
from tests.games import BAD_WIFI, box, wander
from tests.zones import games
from tests.zones.games import go_to
from tests.zones.test_doors import census, trips

SPRITES, ZONES, PLAYERS = 100, 40, 4


class Still(games.Houses):
    """Each zone has still sprites with a field. Its players only walk."""

    names, count = ("town",), 0

    def open(self, name, key=None):
        level = super().open(name, key)
        for number in range(SPRITES):
            self.spawn(self.statue(), position=(number % 10 * 70, -number // 10 * 70), zone=level)
        return level

    @net.prefab
    def statue(self):
        self.things.append(statue := box())
        components = net.Interpolated(), net.ServerAuthoritative(health=3)
        net.attach(statue, *components, **self.solid(statue))
        return statue

    def solid(self, statue):
        return {}


class StillInOwnLists(Still, games.OwnWalls):
    pass


class StillBodies(Still, games.Spaces):
    def solid(self, statue):
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        self.space.add(body, pymunk.Circle(body, 8))
        return {"body": body}


def timed(kind, zones):
    """A match, and a list that gets the CPU time of each of its server's frames."""
    match, spent = Match(kind, clients=0, link=BAD_WIFI), []
    for _ in range(PLAYERS):
        match.join()
    for _ in range(zones - 1):
        match.server.world.open("cave")
    wander(match, 2)
    update = match.server.update
    match.server.update = lambda dt: spent.append(cpu_time(update, dt))
    return match, spent


def cost_of(kind):
    sides = [timed(kind, zones) for zones in (1, ZONES)]
    before = [match.clients[0].stats.bytes_received for match, _ in sides]
    seconds = 10
    for turn in range(seconds):
        for match, _ in sides:
            wander(match, 1, seed=turn)
    one, many = (sum(spent) / len(spent) for _, spent in sides)
    after = [match.clients[0].stats.bytes_received for match, _ in sides]
    rates = (f"{(new - old) / seconds:,.0f}" for old, new in zip(before, after, strict=True))
    return ms(one), ms(many), f"{many / one:.2f}", " and ".join(rates)


def doors(kind):
    """Each frame is checked on the way, and a bad one raises."""
    match = Match(type("Rooms", (kind,), {"count": 15}), clients=1, link=BAD_WIFI)
    [mover] = match.clients
    readings = []
    for count in (100, 100):
        waits = trips(match, mover, count)
        match.run(4)
        mover.world.killed.clear()
        readings.append((census(), sys.getallocatedblocks()))
    (objects, memory), (later_objects, later_memory) = readings
    growth = sum(later_objects) - sum(objects), f"{later_memory - memory:+,} of {memory:,}"
    return f"{median(waits) * 1000:.0f} ms", f"{percentile(waits, 1) * 1000:.0f} ms", *growth


def corrections(kind):
    """Of both clients, from 1.5 s after each of six doors, while each pushes its zone's crates."""
    count = 0
    for seed in range(6):
        match = Match(type("Crates", (kind,), {"crate_count": 9}), link=BAD_WIFI, seed=seed)
        go_to(match, match.clients[0], "cave")
        match.run(1.5)
        count -= sum(each.stats.corrections for each in match.clients)
        for direction in (-1, 1, -1, 1, -1):
            for client in match.clients:
                client.controls.x = direction
            match.run(1)
        count += sum(each.stats.corrections for each in match.clients)
    return count


def main():
    print_versions()
    levels = {
        "The World's walls": Still,
        "Walls of its own": StillInOwnLists,
        "A space, with a body for each sprite": StillBodies,
    }
    print_table(
        f"A server's frame, with {PLAYERS} players in one zone of {SPRITES} still sprites",
        ["Each zone has", "One zone", f"{ZONES} zones", "Ratio", "A client's bytes/s"],
        [(name, *cost_of(kind)) for name, kind in levels.items()],
    )
    gc.collect()
    engines = {"Simple": games.Houses, "Platformer": games.Platforms, "pymunk": games.Engines}
    print_table(
        "100 trips through a door",
        ["Engine", "Key to new zone: median", "Longest", "More objects", "More blocks of memory"],
        [(name, *doors(kind)) for name, kind in engines.items()],
    )
    spaces = {"Own": games.Spaces, "Arcade's": games.Engines, "Shared": games.SharedSpace}
    print_table("Corrections among crates", list(spaces), [map(corrections, spaces.values())])


if __name__ == "__main__":
    main()
