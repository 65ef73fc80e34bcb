"""pymunk, replayed to the last bit across the wire."""

import math

import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync._physics import chipmunk, space
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Crates, Lifted, box, on_server, trace, wander


def variant(base=Crates, **attributes):
    return type("Game", (base,), attributes)


def bodies(world):
    return sorted((*each.body.position, each.body.angle) for each in world.crates)


def shove(match):
    on_server(match, match.clients[0]).body.velocity += (150, 200)


def assert_exact_after_shoves(match, shoves=4, seconds=3):
    """Each shove forces a restore and a replay, after which the two sides must not drift."""
    client = match.clients[0]
    for seed in range(shoves):
        before = client.stats.corrections
        shove(match)
        wander(match, 1, seed=seed)
        settled = client.stats.corrections
        assert settled > before
        wander(match, seconds, seed=seed + 100)
        assert client.stats.corrections == settled, client.stats.last_correction


@pytest.mark.parametrize("gravity", [0, 900])
def test_shoving_24_crates_for_a_minute_needs_no_correction(gravity):
    match = Match(variant(gravity=gravity), clients=1, link=LAG)
    before = bodies(match.server.world)
    wander(match, 60)
    assert match.clients[0].stats.corrections == 0
    assert (
        sum(math.dist(a, b) > 20 for a, b in zip(before, bodies(match.server.world), strict=True))
        > 10
    )
    assert_exact_after_shoves(match, shoves=2)


@pytest.mark.parametrize("gravity", [0, 900])
def test_bad_wifi_costs_at_most_two_corrections_a_minute(gravity):
    match = Match(variant(gravity=gravity), clients=1, link=BAD_WIFI)
    wander(match, 60)
    assert match.clients[0].stats.corrections <= 2


@pytest.mark.parametrize("gravity", [0, 900])
def test_sleeping_bodies_replay_exactly(gravity):
    match = Match(variant(gravity=gravity, sleep_after=0.3), clients=1, link=LAG)
    match.run(3)
    assert any(crate.body.is_sleeping for crate in match.clients[0].world.crates)
    wander(match, 10)
    assert match.clients[0].stats.corrections == 0
    assert_exact_after_shoves(match)


def test_sleeping_bodies_cost_no_bytes_even_in_a_correction():
    def bytes_for_corrections(crates):
        places = Crates.crate_places(None)[:crates]
        world = variant(gravity=900, sleep_after=0.3, crate_places=lambda self: places)
        match = Match(world, clients=1, link=LAG)
        match.run(4)
        before = match.clients[0].stats.bytes_received
        for _ in range(20):
            on_server(match, match.clients[0]).hurt += 1
            match.run(0.1)
        return match.clients[0].stats.bytes_received - before

    assert bytes_for_corrections(24) < 1.05 * bytes_for_corrections(0)


def test_a_late_joiner_continues_exactly_whatever_the_order_of_creation():
    match = Match(variant(gravity=900), clients=0)
    world = match.server.world
    match.run(1)
    for crate in world.crates[::3]:
        place = crate.position
        crate.kill()
        match.run(0.7)  # Long enough for slots to be used again.
        world.spawn(world.crate(), position=(place[0] + 5, 300))
    match.join(link=LAG)
    wander(match, 10)
    assert match.clients[0].stats.corrections == 0


def test_a_stack_of_eight_stands():
    places = [(600, 26 + 32 * n) for n in range(8)]
    match = Match(variant(gravity=900, crate_places=lambda self: places), clients=1, link=LAG)
    for _ in range(20):
        on_server(match, match.clients[0]).hurt += 1
        match.run(1)
    assert match.clients[0].stats.corrections >= 20
    for world in (match.server.world, match.clients[0].world):
        stack = sorted((crate.position for crate in world.crates), key=lambda place: place[1])
        assert max(map(math.dist, stack, places)) <= 3


JOINTS = {
    "pin": lambda a, b: pymunk.PinJoint(a, b),
    "slide": lambda a, b: pymunk.SlideJoint(a, b, (0, 0), (0, 0), 35, 50),
    "pivot": lambda a, b: pymunk.PivotJoint(a, b, (20, 0), (-20, 0)),
    "groove": lambda a, b: pymunk.GrooveJoint(a, b, (35, 0), (60, 0), (0, 0)),
    "spring": lambda a, b: pymunk.DampedSpring(a, b, (0, 0), (0, 0), 40, 60, 2),
    "rotary spring": lambda a, b: pymunk.DampedRotarySpring(a, b, 0.3, 9000, 100),
    "rotary limit": lambda a, b: pymunk.RotaryLimitJoint(a, b, 0.1, 0.2),
    "ratchet": lambda a, b: pymunk.RatchetJoint(a, b, 0, 0.1),
    "gear": lambda a, b: pymunk.GearJoint(a, b, 0, 2),
    "motor": lambda a, b: pymunk.SimpleMotor(a, b, 2),
}


@pytest.mark.parametrize("sleep_after", [math.inf, 0.3])
@pytest.mark.parametrize("joint", JOINTS)
def test_joints_replay_exactly(joint, sleep_after):
    class Chained(Crates):
        gravity = 900

        def crate_places(self):
            self.spawn(self.chain())
            return []

        @net.prefab
        def chain(self):
            links = [pymunk.Body(1, 170) for _ in range(3)]
            for n, link in enumerate(links):
                link.position = 120 + 40 * n, 30
                self.add_body(link, pymunk.Poly.create_box(link, (30, 30)))
            self.space.add(JOINTS[joint](*links[:2]), JOINTS[joint](*links[1:]))
            net.attach(sprite := box(), net.Predicted(everyone=True), body=links[0])
            return sprite

    match = Match(variant(Chained, sleep_after=sleep_after), clients=1, link=LAG)
    assert_exact_after_shoves(match, shoves=3, seconds=1.5)


def test_kinematic_platforms_pending_forces_and_velocity_functions_replay_exactly():
    class Machines(Lifted):
        def add_body(self, body, shape):
            def drag(body, gravity, damping, dt):
                pymunk.Body.update_velocity(body, gravity, 0.99, dt)
                body.force = 40, 0  # Left pending over the end of the tick.

            if body.body_type == pymunk.Body.DYNAMIC:
                body.velocity_func = drag
            return super().add_body(body, shape)

    assert_exact_after_shoves(Match(Machines, clients=1, link=LAG))


def test_bodies_spawned_and_removed_inside_the_replayed_span():
    class Thrower(Crates):
        gravity = 900

        @net.prefab
        def ball(self):
            sprite, body = box(), pymunk.Body(1, 30)
            sprite.body, sprite.age = self.add_body(body, pymunk.Circle(body, 8)), 0
            net.attach(sprite, net.Predicted(self.roll, state=["age"]), body=body)
            return sprite

        def roll(self, sprite, controls, dt):
            sprite.age += 1
            if sprite.age == 17:
                sprite.kill()

        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            if self.tick % 7 == 0 and controls.x:
                place = sprite.body.position + pymunk.Vec2d(0, 30)
                ball = self.spawn(self.ball(), owner=net.owner(sprite), position=place)
                ball.body.velocity = 600, -50

    assert_exact_after_shoves(Match(Thrower, clients=1, link=LAG))


def test_a_crate_that_the_server_adds_or_removes_settles_within_a_second():
    match = Match(variant(gravity=900), clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    world.crates[0].kill()
    world.spawn(world.crate(), position=(220, 200))
    wander(match, 1)
    settled = client.stats.corrections
    wander(match, 4)
    assert client.stats.corrections == settled


def test_another_player_is_an_obstacle_that_only_the_server_can_push():
    match = Match(variant(crate_places=lambda self: []), link=LAG)
    pusher, pushed = match.clients
    pusher.controls.y = 1
    match.run(1.5)
    pusher.controls.y = 0
    match.run(5)
    assert on_server(match, pushed).center_y > 130
    for client in match.clients:
        truth = on_server(match, client).position
        assert client.world.net.player.position == pytest.approx(truth, abs=0.1)


def test_a_sleeping_body_can_change_hands():
    places = [(60, 58)]
    world = variant(gravity=900, sleep_after=0.3, crate_places=lambda self: places)
    match = Match(world, clients=1, link=LAG)
    client, server = match.clients[0], match.server.world
    net.teleport(on_server(match, client), (60, 26))
    net.teleport(server.crates[0], places[0])
    match.run(3)
    assert client.world.net.player.body.is_sleeping
    server.net.set_owner(on_server(match, client), None)
    match.run(1)
    server.crates[0].body.velocity = 300, 0
    match.run(4)
    assert client.world.crates[0].position == server.crates[0].position != places[0]


def test_a_correction_fades_in_100_ms_and_a_teleport_snaps():
    match = Match(variant(crate_places=lambda self: []), clients=1, link=LAG)
    client = match.clients[0]
    match.run(1)
    on_server(match, client).body.position = 120, 40
    drawn = trace(match, lambda: client.world.net.player.center_x, 0.5)
    assert drawn == sorted(drawn)
    assert 4 <= sum(60.001 < x < 119.999 for x in drawn) <= 6
    net.teleport(on_server(match, client), (500, 40))
    assert set(trace(match, lambda: client.world.net.player.center_x, 0.5)) == {120, 500}


def test_one_replay_is_capped_at_a_second():
    class Counting(Crates):
        steps = 0

        def move(self, sprite, controls, dt):
            self.steps += 1

    match = Match(Counting, clients=1, link=LAG)
    client = match.clients[0]
    client.link = net.Link(rtt=3)
    counts = []
    for _ in range(360):
        shove(match)
        client.world.steps = 0
        match.step()
        counts.append(client.world.steps)
    assert 30 < max(counts) <= 125


def test_an_unknown_pymunk_warns_once_and_converges(monkeypatch):
    monkeypatch.setattr(chipmunk, "_MOTION", slice(7 * 8, 16 * 8))
    space.solver_class.cache_clear()
    try:
        with pytest.warns(RuntimeWarning, match="approximate") as caught:
            match = Match(Crates, clients=1, link=LAG)
    finally:
        space.solver_class.cache_clear()
    assert len(caught) == 1
    shove(match)
    wander(match, 5)
    match.run(6)
    ours, theirs = bodies(match.clients[0].world), bodies(match.server.world)
    assert max(map(math.dist, ours, theirs)) < 0.1


def test_a_client_joins_a_pile_of_1000_awake_bodies_within_5_seconds():
    class Heap(Crates):
        gravity = 900

        def setup(self):
            super().setup()
            self.space.add(pymunk.Segment(self.space.static_body, (900, 0), (9000, 0), 10))

        def crate_places(self):
            return [(1000 + n % 200 * 32, 26 + n // 200 * 32) for n in range(1000)]

    match = Match(Heap, clients=0, link=BAD_WIFI)
    match.run(0.2)
    start = match.time
    assert len(match.join().world.crates) == 1000
    assert match.time - start < 5
