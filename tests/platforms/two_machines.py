"""A match between this Python and another, in lockstep over loopback UDP at 150 ms.

Each side is a generator that yields a line of text after every frame, and is sent the other's.
"""

import contextlib
import math
import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pymunk

import arcade_netsync as net
from tests.games import Crates, Lifted, box

ROOT = Path(__file__).parents[2]
FUSED = Path(sys.prefix, "fused-pymunk")
# `.ci/fused` builds it.
FUSED_PYTHON = ["env", f"PYTHONPATH={FUSED}", sys.executable]
WARM_UP_FRAMES = 180


class Stacks(Crates):
    gravity = 900


class Asleep(Stacks):
    sleep_after = 0.5


class Heap(Stacks):
    """Balls, capsules and polygons, light and heavy, some bouncy and some lopsided."""

    def crate_places(self):
        for n in range(40):
            self.spawn(self.piece(n), position=(130 + n // 4 * 50, 40 + n % 4 * 50))
        return []

    @net.prefab
    def piece(self, n):
        sprite, body = box(32), pymunk.Body()
        sides = 3 + n % 6
        turns = [side * math.tau / sides for side in range(sides)]
        if n % 5 == 0:
            shape = pymunk.Circle(body, 15, offset=(3, 0))
        elif n % 5 == 1:
            shape = pymunk.Segment(body, (-12, 0), (12, 0), 8)
        else:
            shape = pymunk.Poly(body, [(20 * math.cos(t), 20 * math.sin(t)) for t in turns])
        shape.density, shape.elasticity = 0.001 * (1 + n % 3 * 10), n % 2 * 0.8
        net.attach(sprite, net.Predicted(everyone=True), body=self.add_body(body, shape))
        return sprite


JOINTS = [
    lambda a, b: pymunk.PinJoint(a, b),
    lambda a, b: pymunk.SlideJoint(a, b, (0, 0), (0, 0), 35, 50),
    lambda a, b: pymunk.PivotJoint(a, b, (20, 0), (-20, 0)),
    lambda a, b: pymunk.GrooveJoint(a, b, (35, 0), (60, 0), (0, 0)),
    lambda a, b: pymunk.DampedSpring(a, b, (0, 0), (0, 0), 40, 60, 2),
    lambda a, b: pymunk.DampedRotarySpring(a, b, 0.3, 9000, 100),
    lambda a, b: pymunk.RotaryLimitJoint(a, b, 0.1, 0.2),
    lambda a, b: pymunk.RatchetJoint(a, b, 0.03, 0.1),
    lambda a, b: pymunk.GearJoint(a, b, 0, 2),
    lambda a, b: pymunk.SimpleMotor(a, b, 2),
]


class Chain(Asleep):
    """A row of boxes with a joint of every kind."""

    def crate_places(self):
        self.spawn(self.chain())
        return []

    @net.prefab
    def chain(self):
        links = [pymunk.Body(1, 170) for _ in range(len(JOINTS) + 1)]
        for n, link in enumerate(links):
            link.position = 120 + 40 * n, 30
            self.add_body(link, pymunk.Poly.create_box(link, (30, 30)))
        for join, a, b in zip(JOINTS, links, links[1:], strict=False):
            self.space.add(join(a, b))
        net.attach(sprite := box(), net.Predicted(everyone=True), body=links[0])
        return sprite


class Lift(Lifted):
    """A kinematic floor, and a wind in every velocity function, both driven by `math.sin`."""

    def add_body(self, body, shape):
        def blow(body, gravity, damping, dt):
            pymunk.Body.update_velocity(body, gravity, damping, dt)
            body.force = 40 * math.sin(body.position.y), 0

        if body.body_type == pymunk.Body.DYNAMIC:
            body.velocity_func = blow
        return super().add_body(body, shape)


SCENES = {
    "top-down": Crates,
    "stacks": Stacks,
    "asleep": Asleep,
    "heap": Heap,
    "chain": Chain,
    "lift": Lift,
}


class Result(NamedTuple):
    corrections: int
    bytes_received: int


def serve(scene):
    with net.NetworkManager.serve(SCENES[scene], "127.0.0.1:0") as server:
        while True:
            yield server.address
            server.update(1 / 60)


def join(scene, seconds):
    dice, address = random.Random(1), (yield "ready")
    with net.NetworkManager.join(SCENES[scene], address, link=net.Link(rtt=0.15)) as client:
        for frame in range(-WARM_UP_FRAMES, 60 * seconds):
            if frame == 0:
                before = client.stats
            if frame >= 0 and frame % 25 == 0:
                client.controls.x = dice.choice([-1, 1, 1])
                client.controls.y = dice.choice([-1, 0, 1])
            client.update(1 / 60)
            yield "frame"
        assert client.connected, client.error
        after = client.stats
    corrections = after.corrections - before.corrections
    yield f"done {corrections} {after.bytes_received - before.bytes_received}"


def side(role, scene, seconds):
    return serve(scene) if role == "server" else join(scene, int(seconds))


def play(scene, other_python, other_role, seconds):
    """What the client counted, with `other_python` in the role "server" or "client"."""
    ours = side("client" if other_role == "server" else "server", scene, seconds)
    command = [*other_python, "-m", __name__, other_role, scene, str(seconds)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with contextlib.closing(ours), subprocess.Popen(command, cwd=ROOT, **pipes) as other:
        next(ours)
        for heard in map(str.strip, other.stdout):
            said = heard if heard.startswith("done") else ours.send(heard)
            if said.startswith("done"):
                other.communicate()
                return Result(*map(int, said.split()[1:]))
            print(said, file=other.stdin)
    raise RuntimeError("The other Python ended early.")


if __name__ == "__main__":
    with contextlib.closing(side(*sys.argv[1:])) as ours:
        print(next(ours), flush=True)
        for heard in sys.stdin:
            print(ours.send(heard.strip()), flush=True)
