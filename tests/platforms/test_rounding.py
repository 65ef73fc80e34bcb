"""Exact replay between machines whose arithmetic differs in the last bit."""

import math
import os
import subprocess
import sys

import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync._physics import chipmunk
from arcade_netsync.testing import Match
from tests.games import LAG, Crates, box, on_server, wander
from tests.platforms.two_machines import FUSED, FUSED_PYTHON, SCENES, play

SECONDS = 10
FREE_FLIGHT = """
import pymunk
space, body = pymunk.Space(), pymunk.Body(1, 1)
space.gravity, space.damping = (0.3, -9.7), 0.7
space.add(body)
for _ in range(200):
    space.step(1 / 60)
    print(body.position)
"""


@pytest.fixture(scope="module")
def fused_python():
    if not FUSED.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `sh .ci/fused`")
    pythons = [sys.executable], FUSED_PYTHON
    ours, theirs = (subprocess.check_output([*python, "-c", FREE_FLIGHT]) for python in pythons)
    if ours == theirs:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("both builds round alike here")
    return FUSED_PYTHON


@pytest.mark.parametrize("scene", SCENES)
def test_a_client_that_fuses_multiplications_is_not_corrected(fused_python, scene):
    same = play(scene, [sys.executable], "client", SECONDS)
    fused = play(scene, fused_python, "client", SECONDS)
    assert fused.corrections <= SECONDS / 10
    assert fused.bytes_received <= 1.5 * same.bytes_received


class Swinging(Crates):
    """Feeds a sine into a body among crates. On a client, that sine is off by its last bit."""

    gravity = 900
    last_bit_differs = True
    feeds = "force"

    def crate_places(self):
        return super().crate_places()[:12]

    def setup(self):
        super().setup()
        sprite, kinematic = box(), self.feeds in ("kinematic", "position")
        body = pymunk.Body(5, 2000, pymunk.Body.KINEMATIC if kinematic else pymunk.Body.DYNAMIC)
        body.position = 185, 40
        sprite.body = self.add_body(body, pymunk.Poly.create_box(body, (30, 30)))
        if self.feeds == "velocity_func":
            body.velocity_func = self.blow
        if self.feeds == "motor":
            self.motor = pymunk.SimpleMotor(body, self.space.static_body, 0)
            self.motor.max_force = 1e6
            self.space.add(self.motor)
        net.attach(sprite, net.Predicted(self.swing, everyone=True), body=body)

    def sine(self):
        value = math.sin(self.tick / 20)
        return math.nextafter(value, 2) if self.last_bit_differs and not self.is_server else value

    def blow(self, body, gravity, damping, dt):
        pymunk.Body.update_velocity(body, gravity, damping, dt)
        body.velocity += 10 * self.sine(), 0
        body.force, body.torque = (0, 100 * self.sine()), 1000 * self.sine()

    def swing(self, sprite, controls, dt):
        body, sine = sprite.body, self.sine()
        if self.feeds == "force":
            body.apply_force_at_local_point((9000 * sine, 0), (0, 5))
        elif self.feeds in ("velocity", "kinematic"):
            body.velocity, body.angular_velocity = (100 * sine, 0), sine
        elif self.feeds == "position":
            body.position, body.angle = (185 + 30 * sine, 40), sine
        elif self.feeds == "motor":
            self.motor.rate = 3 * sine


@pytest.mark.parametrize(
    "feeds", ["force", "velocity", "kinematic", "position", "velocity_func", "motor"]
)
def test_a_last_bit_that_the_game_feeds_into_a_body_costs_nothing(feeds):
    def stats(differs):
        world = type("Game", (Swinging,), {"feeds": feeds, "last_bit_differs": differs})
        match = Match(world, clients=1, link=LAG)
        wander(match, 4)
        return match.clients[0].stats

    same, differing = stats(False), stats(True)
    assert differing.corrections == 0
    assert differing.bytes_received < 1.05 * same.bytes_received


def test_a_step_function_that_queries_the_space_sees_the_same_after_a_restore():
    class Hovering(Crates):
        gravity = 900

        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            near = self.space.point_query(sprite.body.position, 200, pymunk.ShapeFilter())
            sprite.hurt = sum(sorted(each.distance for each in near))

    match = Match(Hovering, clients=1, link=LAG)
    for seed in range(3):
        on_server(match, match.clients[0]).body.velocity += (150, 200)
        wander(match, 1, seed=seed)
        settled = match.clients[0].stats.corrections
        wander(match, 1, seed=seed)
        assert match.clients[0].stats.corrections == settled > 0


def one_body(damping=1.0, body_type=pymunk.Body.DYNAMIC):
    class Alone(net.World):
        def setup(self):
            self.space, self.body = pymunk.Space(), pymunk.Body(1, 100, body_type)
            self.space.damping = damping
            self.space.add(self.body, pymunk.Circle(self.body, 5))
            net.attach(box(), net.Predicted(everyone=True), body=self.body)

    match = Match(Alone, clients=0)
    return match, match.server.world.body


@pytest.mark.parametrize("body_type", [pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC])
def test_typed_numbers_stay_as_they_were_typed(body_type):
    match, body = one_body(body_type=body_type)
    body.position, body.angle = (100.1, -20_000.35), 0.7
    match.run(1)
    assert (*body.position, body.angle) == (100.1, -20_000.35, 0.7)
    body.velocity, body.angular_velocity = (0.3, -33.33), 1.1
    match.run(1)
    assert (*body.velocity, body.angular_velocity) == (0.3, -33.33, 1.1)


def test_a_damped_body_keeps_to_its_offline_path_and_comes_to_rest():
    match, body = one_body(damping=0.1)
    space, offline = pymunk.Space(), pymunk.Body(1, 100)
    space.damping = 0.1
    space.add(offline)
    body.velocity = offline.velocity = 400 * math.pi, -7
    match.run(10)
    for _ in range(600):
        space.step(1 / 60)
    assert body.position.get_distance(offline.position) < 0.01
    assert body.velocity == (0, 0)


def test_shapes_that_just_touch_collide_wherever_they_are():
    """In pymunk alone that is up to the last bit, and some of these pairs have one contact."""

    class Pairs(net.World):
        def setup(self):
            self.space, self.upper = pymunk.Space(), []
            for n in range(200):
                for place in ((100 * n + 1, 7 * n), (100 * n + 1 + n % 29, 7 * n + 30)):
                    body = pymunk.Body(1, 150)
                    body.position = place
                    self.space.add(body, pymunk.Poly.create_box(body, (30, 30)))
                self.upper.append(body)

    match, contacts = Match(Pairs, clients=0), []
    match.run(0.1)
    for body in match.server.world.upper:
        body.each_arbiter(lambda arbiter: contacts.append(len(arbiter.contact_point_set.points)))
    assert contacts == [2] * 200


@pytest.mark.parametrize("version", ["6.8.1", "7.5.0", "8.0.0.dev1"])
def test_the_memory_of_an_unknown_pymunk_is_left_alone(monkeypatch, version):
    assert chipmunk.layout_matches()
    monkeypatch.setattr(pymunk, "version", version)
    monkeypatch.setattr(chipmunk, "address_of", lambda thing: pytest.fail("memory was touched"))
    assert not chipmunk.layout_matches()


@pytest.mark.parametrize("kind", [pymunk.PinJoint, pymunk.GrooveJoint, pymunk.SimpleMotor])
def test_a_joint_that_is_laid_out_otherwise_is_noticed(monkeypatch, kind):
    layout = chipmunk.LAYOUTS[kind]
    shifted = type(layout)(tuple(offset - 1 for offset in layout.impulses))
    monkeypatch.setitem(chipmunk.LAYOUTS, kind, shifted)
    assert not chipmunk.layout_matches()
