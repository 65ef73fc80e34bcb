"""What a rewound ray costs beside moving every body back. `networks` prints it."""

import math
import random
from statistics import fmean

import pymunk

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, print_table
from tests.games import LAG, Walk, box

TARGETS, SIDE, RANGE = 64, 2000, 1000


class Arena(Walk):
    """Walls stand as densely in a large level as in a small one."""

    wall_count = 100

    def setup(self):
        super().setup()
        self.space, self.dice, self.times = pymunk.Space(), random.Random(1), []
        side = SIDE * math.sqrt(self.wall_count / 100)
        for _ in range(self.wall_count):
            x, y = self.dice.uniform(0, side), self.dice.uniform(0, side)
            self.space.add(pymunk.Segment(self.space.static_body, (x, y), (x + 40, y + 30), 4))
        self.bodies = [pymunk.Body(body_type=pymunk.Body.KINEMATIC) for _ in range(TARGETS)]
        for body in self.bodies:
            body.position = self.point()
            body.velocity = pymunk.Vec2d(30, 0).rotated(self.dice.uniform(0, math.tau))
            self.space.add(body, pymunk.Circle(body, 16))
            net.attach(box(32), net.Interpolated(), net.LagCompensated(), body=body)

    def point(self):
        return pymunk.Vec2d(self.dice.uniform(0, SIDE), self.dice.uniform(0, SIDE))

    def move(self, sprite, controls, dt):
        if controls.fire and self.is_server:
            start = self.point()
            ray = start, start + (self.point() - start).scale_to_length(RANGE)
            earlier = [body.position - body.velocity * 0.25 for body in self.bodies]
            ways = [lambda: self.ours(sprite, ray), lambda: self.plain(earlier, ray)]
            # Each goes first half of the time, and so meets cold caches as often.
            order = [0, 1] if len(self.times) % 2 else [1, 0]
            times = {way: cpu_time(ways[way]) for way in order}
            self.times.append((times[0], times[1]))

    def ours(self, sprite, ray):
        with self.rewind(net.owner(sprite)) as past:
            past.raycast(*ray, ignore=sprite)

    def plain(self, earlier, ray):
        present = [(body.position, body.angle) for body in self.bodies]
        for body, position in zip(self.bodies, earlier, strict=True):
            body.position, body.angle = position, 0
            self.space.reindex_shapes_for_body(body)
        self.space.segment_query_first(*ray, 0, pymunk.ShapeFilter())
        for body, pose in zip(self.bodies, present, strict=True):
            body.position, body.angle = pose
            self.space.reindex_shapes_for_body(body)


def print_ray_costs():
    worlds = [type("Level", (Arena,), {"wall_count": count}) for count in (100, 1000)]
    matches = [Match(world, clients=1, link=LAG) for world in worlds]
    for _ in range(2000):
        for match in matches:
            match.clients[0].controls.fire = True
            match.step()
    rows, first = [], None
    for match in matches:
        ours, plain = map(fmean, zip(*match.server.world.times, strict=True))
        first = first or ours
        figures = f"{ours * 1e6:.0f} µs", f"{plain * 1e6:.0f} µs", f"{ours / plain:.2f}"
        rows.append((match.server.world.wall_count, *figures, f"{ours / first:.2f}"))
    heads = ["Walls", "Rewind and ray", "Plain method", "Ratio", "Against 100 walls"]
    print_table(f"A ray among {TARGETS} targets, one each tick", heads, rows)
