"""What idle and greedy things cost the server: `python -m tests.benchmarks.costs`."""

import statistics
from dataclasses import dataclass

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, print_table, print_versions
from tests.games import BAD_WIFI, Walk, add_thing


def server_seconds(match, ticks, before_each=lambda: None):
    """The server's mean CPU time for a tick."""
    times, update = [], match.server.update
    match.server.update = lambda dt: times.append(cpu_time(lambda: (before_each(), update(dt))))
    match.run(ticks / 60)
    del match.server.update
    return statistics.fmean(times)


def grid_row(side):
    class Mine(Walk):
        grid = net.field([[0] * side for _ in range(side)])

    match = Match(Mine, clients=1, link=BAD_WIFI)
    grid, client = match.server.world.grid, match.clients[0]
    match.run(2)
    idle, before = server_seconds(match, 300), client.stats.bytes_received
    for number in range(40):
        grid[number * 7 % side][number * 9 % side] += 1
        match.run(0.25)
    rate = (client.stats.bytes_received - before) / 10
    return f"{side} by {side}", f"{idle * 1000:.2f} ms", f"{idle * 60:.1%}", f"{rate / 1000:.2f}"


def spawn_and_kill(idle):
    class Still(Walk):
        def on_tick(self, dt):
            pass

    match = Match(Still, clients=0)
    world, living = match.server.world, []
    for _ in range(idle):
        add_thing(match)
    match.run(0.5)
    world.things = type(world.things)()  # Arcade's own removal searches the whole list.

    def churn():
        while living:
            living.pop().kill()
        living.extend(add_thing(match) for _ in range(20))

    server_seconds(match, 60, churn)  # The tables grow, and Python collects the idle sprites once.
    return (server_seconds(match, 60, churn) - server_seconds(match, 60)) / 20


@dataclass
class Selected:
    units: list[float]


def message_share():
    """Of the server's time, while one client sends lists as fast as they are read."""

    class Army(net.World):
        @net.on_server(Selected)
        def on_selected(self, message, peer):
            send()

    def send():
        match.clients[0].world.net.send(Selected([0, 0.5] * 2500))

    match = Match(Army, clients=1)
    quiet = server_seconds(match, 120)
    send()
    match.run(5)
    return (server_seconds(match, 600) - quiet) * 60


def waiting_timers(count):
    """An idle tick with so many timers, against one with none, in turns."""

    class Alarms(Walk):
        def ring(self):
            raise AssertionError("It was to wait for the whole benchmark.")

    matches = Match(Alarms, clients=1), Match(Alarms, clients=1)
    world = matches[1].server.world
    for number in range(count):
        world.net.after(3600 + number, world.ring)
    rounds = [[server_seconds(match, 60) for match in matches] for _ in range(100)]
    return statistics.median(busy / idle for idle, busy in rounds)


def main():
    print_versions()
    heads = "Grid", "Tick while unchanged", "Of a tick period", "kB/s with four changes a second"
    print_table("A grid in a field", heads, map(grid_row, (2, 200)))
    few, many = spawn_and_kill(0), spawn_and_kill(20_000)
    print(f"\nA spawn and a kill among 20,000 idle sprites: {many / few:.2f} of that among none")
    print(f"An idle tick with 10,000 waiting timers: {waiting_timers(10_000):.3f} of one with none")
    print(f"One client's messages: {message_share():.1%} of the server's time")


if __name__ == "__main__":
    main()
