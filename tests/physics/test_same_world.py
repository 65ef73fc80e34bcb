"""Every client's space holds what the server's holds: shapes, joints, gravity and engines."""

import math

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync._physics.space import Physics
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Controls, box

JOINTS = {
    "pin": (lambda a, b: pymunk.PinJoint(a, b), ["distance"]),
    "pivot": (lambda a, b: pymunk.PivotJoint(a, b, b.position * 1.1), ["anchor_a", "anchor_b"]),
    "slide": (
        lambda a, b: pymunk.SlideJoint(a, b, (0, 0), (0, 0), 0, abs(a.position - b.position)),
        ["max"],
    ),
    "spring": (
        lambda a, b: pymunk.DampedSpring(a, b, (0, 0), (0, 0), abs(a.position - b.position), 9, 1),
        ["rest_length"],
    ),
}


class Yard(net.World):
    controls = Controls

    def setup(self):
        self.space, self.balls = pymunk.Space(), arcade.SpriteList()
        self.space.gravity, self.space.damping = (0, -300), 0.2
        self.space.add(pymunk.Segment(self.space.static_body, (-9000, -920), (9000, -920), 20))

    def disc(self, *components):
        self.balls.append(sprite := box())
        sprite.body = pymunk.Body(1, 10)
        self.space.add(sprite.body, pymunk.Circle(sprite.body, 8))
        net.attach(sprite, *components, body=sprite.body)
        return sprite

    @net.prefab
    def ball(self):
        return self.disc(net.Predicted(everyone=True))

    @net.prefab
    def remote(self):
        return self.disc(net.Interpolated())

    @net.prefab
    def train(self, cars):
        parts = [self.disc(net.Interpolated(), net.Interest(distance=250)) for _ in range(cars)]
        for number, part in enumerate(parts):
            part.position = part.body.position = 100 * number, 0
        return parts[0]

    @net.prefab
    def eye(self):
        return box()

    @net.prefab
    def tie(self, kind, first, second):
        self.joint = JOINTS[kind][0](first.body if first else self.space.static_body, second.body)
        self.space.add(self.joint)
        return arcade.Sprite()


def corrections_in(match, seconds):
    before = [client.stats.corrections for client in match.clients]
    match.run(seconds)
    return [each.stats.corrections - n for each, n in zip(match.clients, before, strict=True)]


@pytest.mark.parametrize("kind", JOINTS)
def test_a_joint_has_the_servers_measurements_for_late_joiners_too(kind):
    match = Match(Yard, clients=1, link=LAG)
    world = match.server.world
    ball = world.spawn(world.ball(), position=(100, 0))
    match.run(0.5)
    world.spawn(world.tie(kind, None, ball))
    match.run(0.7)
    match.join()
    match.run(1)
    assert corrections_in(match, 1) == [0, 0]
    for client in match.clients:
        for name in JOINTS[kind][1]:
            assert getattr(client.world.joint, name) == getattr(world.joint, name)


@pytest.mark.parametrize("kind", JOINTS)
@pytest.mark.parametrize("to_ground", [True, False])
def test_a_joint_between_bodies_that_a_client_cannot_move_makes_no_nan(kind, to_ground):
    match = Match(Yard, clients=1, link=LAG)
    world, space = match.server.world, match.clients[0].world.space
    world.spawn(world.ball(), position=(-500, 0))
    first, second = (world.spawn(world.remote(), position=(x, 0)) for x in (100, 200))
    world.spawn(world.tie(kind, None if to_ground else first, second))
    match.run(1)
    assert corrections_in(match, 0.5) == [0]
    for body in (space.static_body, *space.bodies):
        assert all(map(math.isfinite, (*body.position, *body.velocity, body.angular_velocity)))


@pytest.mark.parametrize(("name", "value"), [("gravity", (50, 200)), ("damping", 0.9)])
def test_gravity_and_damping_follow_the_servers(name, value):
    match = Match(Yard, clients=1, link=LAG)
    world = match.server.world
    world.spawn(world.ball())
    setattr(world.space, name, value)
    match.join()
    match.run(1)
    assert [getattr(each.world.space, name) for each in match.clients] == [value, value]
    assert corrections_in(match, 1) == [0, 0]


def test_parts_that_come_into_view_one_by_one_keep_their_shapes():
    match = Match(Yard, clients=1, link=BAD_WIFI)
    world, client = match.server.world, match.clients[0].world
    world.space.gravity = 0, 0
    eye = world.spawn(world.eye(), owner=world.net.peers[0], position=(-400, 0))
    world.spawn(world.train(3))
    for x, cars in ((-200, 1), (-100, 2), (0, 3), (900, 0), (0, 3)):
        eye.center_x = x
        match.run(0.8)
        assert len(client.space.shapes) - 1 == len(client.space.bodies) == len(client.balls)
        assert len(client.balls) == cars


@pytest.mark.parametrize("kept", ["attribute", "dict", "closure", "named"])
def test_an_engine_moves_platforms_once_a_tick_wherever_it_is_kept(kept):
    class Shaft(net.World):
        def setup(self):
            self.lifts, self.engines = arcade.SpriteList(), {}
            self.lifts.append(lift := arcade.SpriteSolidColor(100, 10, center_y=-500))
            lift.change_x = 1
            net.attach(lift, net.Predicted(everyone=True))

        @net.prefab
        def hero(self, number):
            hero = box()
            engine = arcade.PhysicsEnginePlatformer(hero, self.lifts, gravity_constant=0)
            if kept == "attribute":
                hero.engine = engine
            elif kept == "dict":
                self.engines[number] = engine
            step = net.Predicted(lambda *_: engine.update())
            net.attach(hero, step, engine=engine if kept == "named" else None)
            return hero

        def on_join(self, peer):
            self.spawn(self.hero(peer.id), owner=peer)

    match = Match(Shaft, clients=2, link=LAG)
    match.run(1)
    lift = match.server.world.lifts[0]
    start = lift.center_x
    assert corrections_in(match, 1) == [0, 0]
    assert lift.center_x - start == 60


def test_a_body_that_falls_for_ever_is_removed_with_a_warning(caplog):
    match = Match(Yard, clients=1)
    world = match.server.world
    world.space.damping = 1
    ball = world.spawn(world.ball(), position=(20_000, 0))
    ball.body.velocity = 0, -3e7
    match.run(10)
    assert not world.balls
    assert not match.clients[0].world.balls
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert "ball" in caplog.text


@pytest.mark.parametrize("predicted", [False, True])
def test_a_moving_platform_that_is_not_predicted_is_warned_of_once(predicted, caplog):
    class Shaft(net.World):
        def setup(self):
            self.lifts = arcade.SpriteList()
            self.lifts.append(lift := box())
            lift.change_x = 1
            net.attach(lift, net.Predicted(everyone=True) if predicted else net.Interpolated())

        @net.prefab
        def hero(self):
            hero = box()
            hero.engine = arcade.PhysicsEnginePlatformer(hero, self.lifts)
            net.attach(hero, net.Predicted(lambda *_: hero.engine.update()))
            return hero

        def on_join(self, peer):
            self.spawn(self.hero(), owner=peer)

    Match(Shaft, clients=1).run(0.3)
    assert caplog.text.count("Predicted(everyone=True)") == (not predicted)


def test_a_joint_to_a_carried_body_waits_until_that_is_let_go():
    match = Match(Yard, clients=1, link=LAG)
    world = match.server.world
    first, second, carrier = (world.spawn(world.ball(), position=(x, 0)) for x in (0, 50, 99))
    world.net.set_parent(second, carrier, (0, 30))
    world.spawn(world.tie("slide", first, second))
    for count in (0, 1):
        match.run(0.5)
        assert [len(w.space.constraints) for w in (world, match.clients[0].world)] == [count] * 2
        world.net.set_parent(second, None)


def test_what_sleeps_on_an_obstacle_wakes_when_that_stops_being_static():
    """Else Chipmunk loses their contact, and later follows it to a body that has been freed."""
    space = pymunk.Space()
    space.gravity, space.sleep_time_threshold = (0, -300), 0.1
    below, above = pymunk.Body(1, math.inf), pymunk.Body(1, math.inf)
    above.position = 0, 20
    for body in (below, above):
        space.add(body, pymunk.Poly.create_box(body, (20, 20)))
    physics = Physics(space)
    physics.set_type(below, pymunk.Body.STATIC)
    for _ in range(60):
        space.step(1 / 60)
    assert above.is_sleeping
    physics.set_type(below, pymunk.Body.KINEMATIC)
    assert not above.is_sleeping
