"""16 clients come, go and fight on a bad link: `python -m tests.benchmarks.soak [MINUTES]`."""

import gc
import random
import sys
from pathlib import Path

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.benchmarks.tables import print_table, print_versions
from tests.core.test_messages import Chat, Talk
from tests.core.test_predicted_spawning import Bullets
from tests.games import add_thing, on_server, run_until

CLIENTS, FRAME = 16, 1 / 30


class Brawl(Bullets, Talk):
    life = 30
    hits = net.field(0)

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        sprite.position = sprite.center_x % 800, sprite.center_y % 600
        if controls.fire:
            with self.rewind(net.owner(sprite)) as past:
                hit = past.raycast(sprite.position, controls.aim, ignore=sprite)
            if hit and self.is_server and hit.sprite in self.players:
                hit.sprite.health, self.hits = (hit.sprite.health - 7) % 100, self.hits + 1
                net.teleport(hit.sprite, (400, 300))

    def on_tick(self, dt):
        self.heard.clear()


def join(match, dice):
    link = net.Link(0.15, 0.02, 0.2, outage=dice.uniform(0.3, 3), every=dice.uniform(40, 90))
    return match.join(wait=False, link=link, connect_timeout=30)


def play_a_minute(match, dice):
    for frame in range(round(60 / FRAME)):
        if frame % 150 == 0:
            leaver = match.clients.pop(dice.randrange(CLIENTS))
            leaver.close()
            join(match, dice)
            match.server.world.net.send(Chat("someone left"))
        for client in match.clients:
            assert client.error is None, client.error
            if client.connected and dice.random() < FRAME:
                controls, target = client.controls, dice.choice(client.world.players)
                controls.x, controls.y = dice.uniform(-1, 1), dice.uniform(-1, 1)
                controls.aim, controls.fire = target.position, True
                client.world.heard.clear()
        match.step(FRAME)


def memory():
    """Python's live blocks, and the process's resident megabytes, which include C libraries'."""
    gc.collect()
    status = Path("/proc/self/statm")
    resident = int(status.read_text().split()[1]) * 4096 / 1e6 if status.exists() else 0
    return sys.getallocatedblocks(), resident


def state(world):
    players = {
        net.owner(p).id: (round(p.center_x * 8), round(p.center_y * 8), p.health)
        for p in world.players
    }
    return players, world.hits, len(world.bullets), [thing.position for thing in world.things]


def soak(minutes):
    match, dice, rows = Match(Brawl, clients=0), random.Random(1), []
    sleeper = add_thing(match, (-500, -500))
    # One client stays throughout, so that its counters wrap and it sees the sleeper all along.
    witness = match.join(link=net.Link(0.15, 0.02, 0.2))
    match.clients.remove(witness)
    step = match.step
    match.step = lambda dt=FRAME: (step(dt), witness.update(dt), witness.world.heard.clear())
    for _ in range(CLIENTS):
        join(match, dice)
    for minute in range(1, minutes + 1):
        play_a_minute(match, dice)
        if minute % max(minutes // 6, 1) == 0:
            rows.append((minute, *memory()))
    sleeper.position = 12, 34
    for client in (*match.clients, witness):
        client.link, client.controls.x, client.controls.y = None, 0, 0
    world = match.server.world
    run_until(match, lambda: len(world.net.peers) == CLIENTS + 1, 60)
    match.run(5)
    for client in (*match.clients, witness):
        assert state(client.world) == state(world)
        assert client.world.net.player.position == on_server(match, client).position
    return rows, world.hits


if __name__ == "__main__":
    print_versions()
    rows, hits = soak(int(sys.argv[1]) if sys.argv[1:] else 60)
    print_table(
        "The server and all clients, in one process",
        ["Virtual minute", "Python blocks", "Resident"],
        [(minute, f"{blocks:,}", f"{resident:.0f} MB") for minute, blocks, resident in rows],
    )
    print(f"\n{hits:,} hits. Every client ended on the server's state.")
