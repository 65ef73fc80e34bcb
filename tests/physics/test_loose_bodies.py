"""Sleep and joints where the peers' spaces hold different things, or hold them in another order."""

import math
import subprocess
import sys
from types import SimpleNamespace

import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync._physics.approximate import Tracked
from arcade_netsync._physics.exact import ExactSolver
from arcade_netsync.testing import Match
from tests.games import LAG, box

DT = 1 / 60


def add_box(space, x, y):
    body = pymunk.Body(1, 150)
    body.position = x, y
    shape = pymunk.Poly.create_box(body, (30, 30))
    shape.friction = 0.6
    space.add(body, shape)
    return body


def new_space():
    space = pymunk.Space()
    space.gravity, space.sleep_time_threshold = (0, -500), 0.3
    floor = pymunk.Segment(space.static_body, (-500, -20), (500, -20), 20)
    floor.friction = 0.6
    space.add(floor)
    return space


class Pile(net.World):
    def setup(self):
        self.space, self.crates = new_space(), []
        for height in (15, 45):
            sprite = box(30)
            sprite.body, sprite.pokes = add_box(self.space, 0, height), 0
            net.attach(sprite, net.Predicted(everyone=True, state=["pokes"]), body=sprite.body)
            self.crates.append(sprite)


def worlds_of(match, side):
    server, client = match.server.world, match.clients[0].world
    return {"server": [server], "client": [client], "both": [server, client]}[side]


def correct_often(match):
    """Has the client restore the pile, awake and asleep."""
    for _ in range(12):
        match.server.world.crates[0].pokes += 1
        match.run(0.25)


def loose_body(side, link):
    match = Match(Pile, clients=1, link=LAG)
    loose = []
    for world in worlds_of(match, side):
        loose.append(add_box(world.space, *((0, 80) if link == "touch" else (60, 15))))
        if link == "joint":
            world.space.add(pymunk.PinJoint(world.crates[0].body, loose[-1]))
    correct_often(match)
    match.run(1)
    assert all(crate.body.is_sleeping for crate in match.server.world.crates)
    match.server.world.crates[0].body.velocity = 0, 200
    correct_often(match)
    for body in loose:
        assert body.position.y == pytest.approx(75 if link == "touch" else 15, abs=2)


def changed_while_asleep(side, change):
    match = Match(Pile, clients=1, link=LAG)
    match.run(2)
    for world in worlds_of(match, side):
        body = world.crates[0].body
        assert body.is_sleeping
        if change == "removed":
            world.space.remove(body, *body.shapes)
        else:
            body.body_type = getattr(pymunk.Body, change)
    correct_often(match)
    match.server.world.crates[1].body.velocity = 0, 200
    correct_often(match)
    height = 15 if change == "removed" and side != "client" else 45
    assert match.server.world.crates[1].center_y == pytest.approx(height, abs=1)


@pytest.mark.parametrize(
    ("case", "detail"),
    [
        ("loose_body", "touch"),
        ("loose_body", "joint"),
        ("changed_while_asleep", "removed"),
        ("changed_while_asleep", "KINEMATIC"),
    ],
)
def test_no_sleeping_group_hangs_or_aborts(case, detail):
    """In a process of its own, since a failure never returns from Chipmunk."""
    code = (
        f"from {__name__} import {case}\n"
        f"for side in 'server', 'client', 'both': {case}(side, {detail!r})"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_a_loose_body_that_both_sides_have_sleeps_on_through_corrections():
    match = Match(Pile, clients=1, link=LAG)
    loose = [add_box(world.space, 0, 80) for world in worlds_of(match, "both")]
    match.run(4)
    correct_often(match)
    match.run(1)
    settled = match.clients[0].stats.corrections
    match.run(2)
    assert all(body.is_sleeping for body in loose)
    assert match.clients[0].stats.corrections == settled


ENTITY = SimpleNamespace(simulated=True)


class Peer:
    """A row of three boxes, tied by joints that are added in the given order."""

    def __init__(self, order, named):
        self.solver = solver = ExactSolver(new_space())
        boxes = [add_box(solver.space, 40 * n, 15) for n in range(3)]
        self.bodies = [Tracked(box, n + 1, True, ENTITY) for n, box in enumerate(boxes)]
        for tracked in self.bodies:
            solver.track(tracked)
            solver.name_shapes(tracked.body.shapes, tracked.key)
        a, b, c = (tracked.body for tracked in self.bodies)
        self.joints = [
            pymunk.PinJoint(a, b, (0, 10), (0, 10)),
            pymunk.GearJoint(a, b, 0, 1),
            pymunk.PinJoint(b, c),
            pymunk.SlideJoint(a, c, (0, 0), (0, 0), 0, 80),
            pymunk.PinJoint(a, b, (0, -10), (0, -10)),
        ]
        if named:
            solver.name_joints(self.joints, 7)
        solver.space.add(*(self.joints[n] for n in order))

    def play(self):
        """Throw the row, let it fall asleep, and drop a loose box on it."""
        self.bodies[0].body.velocity = -50, 200
        states = []
        for tick in range(400):
            if tick == 250:
                assert self.bodies[1].body.is_sleeping
                add_box(self.solver.space, self.bodies[1].body.position.x + 5, 100)
            self.solver.step(DT, repeatable=True)
            states.append(self.solver.save(self.bodies))
        return states


@pytest.mark.parametrize(
    ("named", "one", "other"),
    [(True, [0, 1, 2, 3, 4], [4, 3, 2, 1, 0]), (False, [0, 1, 2, 3], [3, 2, 1, 0])],
)
def test_the_order_in_which_joints_were_added_does_not_matter(named, one, other):
    assert Peer(one, named).play() == Peer(other, named).play()


@pytest.mark.parametrize(("named", "kept"), [(True, 4), (False, 1)])
def test_a_peer_that_lacks_a_joint_restores_the_others(named, kept):
    server, client = Peer([0, kept], named), Peer([kept], named)
    server.bodies[0].body.velocity, server.bodies[0].body.angular_velocity = (-50, 200), 3
    server.solver.step(DT, repeatable=True)
    states = server.solver.save(server.bodies)
    client.solver.load(dict(zip(client.bodies, states, strict=True)), DT)
    assert client.joints[kept].impulse == server.joints[kept].impulse != 0


def test_a_spawn_and_a_kill_read_no_list_of_the_space(monkeypatch):
    peer = Peer([0, 1, 2], named=False)
    solver = peer.solver
    peer.play()
    for name in ("shapes", "constraints"):
        monkeypatch.setattr(pymunk.Space, name, property(lambda space: pytest.fail("was read")))
    body = pymunk.Body(1, math.inf)
    shape, tracked = pymunk.Circle(body, 5), Tracked(body, 9, True, ENTITY)
    solver.space.add(body, shape)
    solver.track(tracked)
    solver.name_shapes([shape], 9)
    solver.step(DT, repeatable=True)
    solver.save([*peer.bodies, tracked])
    solver.space.remove(body, shape)
    solver.forget_shapes([shape])
    solver.untrack(tracked)
    solver.step(DT, repeatable=True)
    solver.save(peer.bodies)
    monkeypatch.undo()
