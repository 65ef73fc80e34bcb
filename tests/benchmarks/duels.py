"""Two players on one thing, and what it costs: `python -m tests.benchmarks.duels [GAME ...]`."""

import math
import random
import statistics
import sys
import time
from unittest import mock

import arcade
import pymunk

import arcade_netsync as net
from arcade_netsync._server.forwarding import Forwarder
from tests import duels
from tests.benchmarks.tables import print_table, print_versions
from tests.games import Controls

SETTINGS = {"pong": {}, "hockey": {"input_delay": 0.05}, "sumo": {"input_delay": 0.05}}
COLUMNS = {
    "Gaps": "{own_gap:.0f}; {rival_gap:.0f} px",
    "In the air": "{air_turns:.0%}",
    "Ghosts": "{ghosts:.0f}",
    "Ball's jump": "{ball_jump:.2f}x",
    "Rival's jump; jolts": "{rival_jump:.2f}x; {rival_jolts:.2f}x",
    "Astray": "{rival_astray:.0f} px",
    "Own key": "{own_frames:.1f}",
    "Turns": "{turns:.0f}",
}


def row(game, rtt, hosted):
    runs = [getattr(duels, game)(rtt, seed, SETTINGS[game], hosted=hosted) for seed in (1, 2, 3)]
    median = {k: statistics.median(run[k] for run in runs) for k in runs[0] if k != "screens"}
    median["turns"] = min(run["turns"] for run in runs)
    place = "hosted" if hosted else "dedicated"
    return [game, f"{rtt * 1000:.0f}", place, *(each.format(**median) for each in COLUMNS.values())]


class Scrum(net.World):
    """Eight bodies that all predict each other, and a ball."""

    controls = Controls

    def setup(self):
        self.space = pymunk.Space()
        self.space.damping = 0.2
        corners = [(-300, -300), (300, -300), (300, 300), (-300, 300)]
        for n in range(4):
            self.space.add(pymunk.Segment(self.space.static_body, corners[n - 1], corners[n], 20))
        self.disc(None)

    def disc(self, step):
        sprite = arcade.SpriteCircle(24, arcade.color.RED)
        sprite.body = pymunk.Body(1, math.inf)
        self.space.add(sprite.body, pymunk.Circle(sprite.body, 24))
        net.attach(sprite, net.Predicted(step, everyone=True), body=sprite.body)
        return sprite

    @net.prefab
    def player(self):
        return self.disc(self.move)

    def move(self, sprite, controls, dt):
        sprite.body.force = controls.x * 800, controls.y * 800

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(60 * peer.id - 270, 100))


def scrum(rtt, mice):
    """Plays a second at a time, and yields a client's bytes and seconds of CPU so far."""
    match, dice = net.testing.Match(Scrum, 8, net.Link(rtt, 0.005, 0.01)), random.Random(1)
    match.run(2)
    client, spent = match.clients[0], 0.0
    update, before = client.update, client.stats

    def timed(delta_time):
        nonlocal spent
        start = time.thread_time()
        update(delta_time)
        spent += time.thread_time() - start

    client.update = timed
    while True:
        for _ in range(60):
            for each in match.clients:
                if dice.random() < 4.5 / 60:  # With repeats, four changes a second.
                    each.controls.x, each.controls.y = dice.randint(-1, 1), dice.randint(-1, 1)
                if mice:
                    each.controls.aim = dice.uniform(0, 800), dice.uniform(0, 600)
            match.step()
        stats = client.stats
        sent = stats.bytes_sent - before.bytes_sent
        yield stats.bytes_received - before.bytes_received + sent, spent


def cost(rtt, mice, seconds=15):
    """With inputs passed on and without, taking turns."""
    with_it, without = scrum(rtt, mice), scrum(rtt, mice)
    for _ in range(seconds):
        ours = next(with_it)
        with mock.patch.object(Forwarder, "read"):
            plain = next(without)
    traffic = f"{ours[0] / seconds / 1000:.1f} kB/s; {ours[0] / plain[0]:.2f}x"
    frame = f"{ours[1] / seconds / 60 * 1000:.2f} ms; {ours[1] / plain[1]:.2f}x"
    return [f"{rtt * 1000:.0f}", "keys and mice" if mice else "keys", traffic, frame]


def main(games):
    print_versions()
    if "cost" in games:
        rows = [cost(rtt, mice) for rtt in (0.08, 0.15) for mice in (False, True)]
        print_table("Eight rivals", ["RTT (ms)", "Steered by", "Bytes", "Mean update"], rows)
    if "key" in games:
        runs = [duels.pong(0.04, seed, build="everyone", seconds=3) for seed in (1, 2, 3)]
        delay = statistics.median(run["rival_ms"] for run in runs)
        print(f"\nAt 40 ms a key shows on the rival's screen after {delay:.0f} ms.")
    print_table("Duels", ["Game", "RTT (ms)", "Server", *COLUMNS], [])
    for game in filter(SETTINGS.__contains__, games):
        for rtt in (0.08, 0.15):
            for hosted in (False, True):
                print("|", " | ".join(row(game, rtt, hosted)), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["cost", "key", *SETTINGS])
