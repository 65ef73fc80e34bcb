"""What references, parents and teleports cost at ten times the size.

Run `python -m tests.benchmarks.growth`. Each figure is the CPU time of a server and one client.
"""

import gc
from itertools import pairwise

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, ms, print_table, print_versions
from tests.games import Walk, box

FEW, TURNS = 150, 2
# Seconds in which a change reaches the client's screen.
SETTLING = 0.3


class Horde(Walk):
    """A player who checks for hits in each tick, and a field for references."""

    wave = net.field([])

    @net.prefab
    def banner(self, things):
        return box()

    @net.effect
    def burst(self, thing):
        pass

    def move(self, sprite, controls, dt):
        sprite.center_x += 1
        net.check_for_collision_with_list(sprite, self.things)


def spawn(world, count):
    return [world.spawn(world.thing(), position=(20 * n, 900)) for n in range(count)]


def chain(match, count, head=None):
    world = match.server.world
    things = spawn(world, count)
    for parent, child in pairwise([*filter(None, [head]), *things]):
        world.net.set_parent(child, parent, (-20, 0))
    return things


def come_and_go(hold):
    def case(match, count):
        world = match.server.world
        yield
        hold(world, things := spawn(world, count))
        match.run(SETTLING)
        for thing in things:
            thing.kill()

    return case


def each_dies_with_an_effect(match, count):
    things = spawn(match.server.world, count)
    yield
    for thing in things:
        match.server.world.burst(thing)
        thing.kill()


def chain_comes_and_goes(match, count):
    yield
    things = chain(match, count)
    match.run(SETTLING)
    net.teleport(things[0], (0, 500))
    for thing in reversed(things):
        thing.kill()


def chain_on_a_player(match, count):
    chain(match, count, head=match.server.world.players[0])
    yield


def chain_that_bends(match, count):
    things = chain(match, count)
    match.server.world.on_tick = lambda dt: [thing.turn_left(0.01) for thing in things]
    yield


def pairs_teleport(match, count):
    world = match.server.world
    pairs = list(zip(spawn(world, count // 2), spawn(world, count // 2), strict=True))
    for parent, child in pairs:
        world.net.set_parent(child, parent, (0, 20))
    yield
    for parent, child in pairs:
        net.teleport(parent, (parent.center_x, 500))
        world.net.set_parent(child, None)


def differences_of_a_chain(match, count):
    chain(match, count)
    yield
    for _ in range(5):
        match.differences()


# Each case prepares, yields, and then does what is timed, up to when the client shows it.
CASES = {
    "Sprites come and go": come_and_go(lambda world, things: None),
    "The same, in a field's list": come_and_go(
        lambda world, things: setattr(world, "wave", things)
    ),
    "The same, in a field's dict": come_and_go(
        lambda world, things: setattr(world, "wave", dict(enumerate(things)))
    ),
    "The same, as a prefab's argument": come_and_go(
        lambda world, things: world.spawn(world.banner(things))
    ),
    "Each dies with an effect": each_dies_with_an_effect,
    "A chain comes, teleports and goes": chain_comes_and_goes,
    "A player drags a chain": chain_on_a_player,
    "Each link of a chain turns in each tick": chain_that_bends,
    "Carriers teleport and let go": pairs_teleport,
    "`differences()` with a chain": differences_of_a_chain,
}


def cost(case, count):
    match = Match(Horde, clients=1, send_budget=4_000_000)
    steps = case(match, count)
    next(steps)
    match.run(SETTLING)
    gc.collect()
    return cpu_time(lambda: (next(steps, None), match.run(SETTLING)))


def main():
    print_versions()
    rows = []
    for name, case in CASES.items():
        turns = [[cost(case, count) for count in (FEW, 10 * FEW)] for _ in range(TURNS)]
        few, many = map(min, zip(*turns, strict=True))
        rows.append((name, ms(few), ms(many), f"{many / few:.1f}"))
    heads = ["Case", f"{FEW} sprites", f"{10 * FEW:,} sprites", "Ratio"]
    print_table("References, parents and teleports", heads, rows)


if __name__ == "__main__":
    main()
