"""Queries in `World.rewind`, aimed at what the client draws and answered by the server."""

from itertools import pairwise

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync._wire.inputs import View
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, run_until, trace
from tests.scenarios import Range, shoot_at_the_edge


class Gallery(Walk):
    """Runs `question(world, past)` when the player fires, on whichever side it is set."""

    question = None

    def setup(self):
        super().setup()
        self.answers = []

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        if controls is not None and controls.fire and not self.net.replaying:
            with self.rewind(net.owner(sprite)) as past:
                self.answers.append(self.question(self, past))


class Bodies(Gallery):
    def setup(self):
        super().setup()
        self.space = pymunk.Space()

    @net.prefab
    def thing(self):
        sprite, body = box(), pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        sprite.body, sprite.head = body, pymunk.Circle(body, 5, (0, 30))
        sprite.torso, aura = pymunk.Poly.create_box(body, (20, 40)), pymunk.Circle(body, 200)
        aura.sensor = True
        self.space.add(body, sprite.head, sprite.torso, aura)
        self.things.append(sprite)
        net.attach(sprite, net.Interpolated(), net.LagCompensated(), body=body)
        return sprite

    def on_tick(self, dt):
        for thing in self.things:
            thing.body.velocity = thing.velocity


def ask(match, question, both=True):
    """The server's answer to a question put now. The client must give the same at once."""
    client, server = match.clients[0], match.server.world
    client.world.question = server.question = question
    client.controls.fire, count = True, len(server.answers)
    run_until(match, lambda: len(server.answers) > count)
    if both:
        assert client.world.answers[-1] == server.answers[-1]
    return server.answers[-1]


def gallery(world=Gallery, link=LAG, velocity=(600, 0), **settings):
    match = Match(world, clients=1, link=link, **settings)
    thing = add_thing(match, (0, 1000), velocity)
    match.run(2)
    return match, thing, match.clients[0].world.things[0]


def down_through(x, radius=0):
    def question(world, past):
        hit = past.raycast((x, 1200), (x, 800), radius=radius)
        return hit is not None and hit.sprite is world.things[0]

    return question


@pytest.mark.parametrize("link", [LAG, BAD_WIFI])
@pytest.mark.parametrize("fps", [30, 60, 144])
def test_shots_hit_a_pixel_inside_the_drawn_edge_and_miss_a_pixel_outside(link, fps):
    assert shoot_at_the_edge(link, fps, seed=2, shots=50) == (50, 50, 0)


def test_without_the_rewind_they_miss():
    assert shoot_at_the_edge(LAG, 60, seed=2, shots=50, rewind=False).inside_hit < 10


@pytest.mark.parametrize("link", [LAG, BAD_WIFI])
def test_an_extrapolated_target_is_hit_where_it_was_drawn(link):
    world = type("Reckoned", (Range,), {"shown": net.Extrapolated})
    assert shoot_at_the_edge(link, 60, seed=3, shots=50, world=world) == (50, 50, 0)


@pytest.mark.parametrize("fps", [30, 60, 144])
def test_a_predicted_target_is_hit_where_it_was_drawn(fps):
    class Flying(Gallery):
        def thing_components(self):
            return net.Predicted(self.fly, everyone=True), net.LagCompensated()

        def fly(self, sprite, controls, dt):
            sprite.center_x += 600 * dt

    match, _, drawn = gallery(Flying, velocity=(0, 0))
    for offset, hits in [(7, True), (9, False), (-7, True), (-9, False)]:
        match.run(0.1, 1 / fps)
        assert ask(match, down_through(drawn.center_x + offset)) is hits


@pytest.mark.parametrize(("gap", "hits"), [(-0.5, True), (0.5, False)])
def test_thick_rays_circles_boxes_and_points(gap, hits):
    match, _, drawn = gallery()
    assert ask(match, down_through(drawn.right + 20 + gap, radius=20)) is hits
    for query in (
        lambda past, x: past.overlap_point((x, 1000)),
        lambda past, x: past.overlap_circle((x + 30, 1000), 30),
        lambda past, x: past.overlap_box((x + 25, 1000), 50, 4),
        lambda past, x: past.overlap_box((x + 25, 1000), 4, 50, angle=90),
        lambda past, x: past.space.point_query((x, 1000), 0, pymunk.ShapeFilter()),
    ):
        x = drawn.right + gap
        assert ask(match, lambda world, past, x=x, query=query: len(query(past, x))) == hits


def test_a_turning_hit_box_is_tested_at_its_drawn_angle():
    class Planks(Gallery):
        @net.prefab
        def thing(self):
            self.things.append(sprite := arcade.SpriteSolidColor(200, 6))
            net.attach(sprite, *self.thing_components())
            return sprite

    match, thing, drawn = gallery(Planks)
    thing.change_angle = 200
    for side, hits in [(2, 1), (4, 0), (-2, 1), (-4, 0)] * 2:
        match.run(0.3)
        tip = pymunk.Vec2d(95, side).rotated_degrees(-drawn.angle) + drawn.position
        assert drawn.collides_with_point(tip) == hits
        assert ask(match, lambda world, past, tip=tip: len(past.overlap_point(tip))) == hits


def part_at(x, y):
    def question(world, past):
        hit, thing = past.raycast((x - 15, y), (x + 15, y)), world.things[0]
        return hit and {thing.head: "head", thing.torso: "torso"}[hit.shape]

    return question


def test_a_hit_names_its_shape_and_skips_sensors():
    match, _, drawn = gallery(Bodies)
    for y, part in [(1030, "head"), (1000, "torso"), (1022, None)]:
        assert ask(match, part_at(drawn.center_x, y)) == part


def test_a_target_that_has_just_crouched_is_hit_standing():
    match, thing, drawn = gallery(Bodies)
    thing.head.unsafe_set_offset((0, -30))
    assert ask(match, part_at(drawn.center_x, 1030), both=False) == "head"
    match.run(0.5)
    assert ask(match, part_at(drawn.center_x, 1030), both=False) is None
    assert ask(match, part_at(drawn.center_x, 970), both=False) == "head"


def test_a_hit_box_that_has_just_shrunk_is_hit_at_its_old_size():
    match, thing, drawn = gallery()
    thing.scale = 0.25
    assert ask(match, down_through(drawn.center_x + 7), both=False)
    match.run(0.5)
    assert not ask(match, down_through(drawn.center_x + 7), both=False)


def first_in_column(world, past):
    hit = past.raycast((0, 1200), (0, 800))
    return hit.sprite is None, hit.sprite in world.things, hit.point[1]


def test_bare_geometry_blocks_a_ray():
    match, _, _ = gallery(Bodies, velocity=(0, 0))
    for world in (match.server.world, match.clients[0].world):
        world.space.add(pymunk.Segment(world.space.static_body, (-50, 1100), (50, 1100), 2))
    assert ask(match, first_in_column) == (True, False, pytest.approx(1102))


@pytest.mark.parametrize("count", [1, 2000])
def test_sprite_walls_block_a_ray(count):
    match, _, _ = gallery(velocity=(0, 0))
    for world in (match.server.world, match.clients[0].world):
        world.walls = arcade.SpriteList()
        world.walls.extend(arcade.SpriteSolidColor(20, 20, 20 * n, 1100) for n in range(count))
    assert ask(match, first_in_column) == (False, False, pytest.approx(1110))


def test_the_shooter_is_not_rewound_and_can_be_ignored():
    match, _, _ = gallery()
    match.clients[0].controls.x = 1
    match.run(1)

    def question(world, past):
        me = world.players[0]
        ray = (me.center_x + 15, 400), (me.center_x + 15, 200)
        return past.raycast(*ray).sprite is me, past.raycast(*ray, me), past.raycast(*ray, [me])

    assert ask(match, question) == (True, None, None)


def test_nothing_is_hit_before_it_was_seen_to_spawn():
    match = Match(Gallery, clients=1, link=LAG)
    add_thing(match, (-500, 0))
    match.run(1)
    add_thing(match, (0, 1000))

    def question(world, past):
        return len(past.overlap_point((0, 1000)))

    assert ask(match, question) == 0
    match.run(0.3)
    assert ask(match, question) == 1


@pytest.mark.parametrize("frames", range(0, 24, 2))
def test_nothing_is_hit_along_a_teleport(frames):
    match, thing, _ = gallery(velocity=(0, 0))
    net.teleport(thing, (1000, 1000))
    match.run(frames / 60)
    assert ask(match, lambda world, past: past.raycast((20, 1000), (980, 1000))) is None


def test_the_live_world_never_moves():
    def live(world):
        thing = world.things[0]
        return thing.position, thing.body.position, len(world.space.shapes)

    class Watched(Bodies):
        def rewind(self, peer):
            self.before = live(self)
            return super().rewind(peer)

    def question(world, past):
        assert past.space is not world.space
        assert {past.sprite_of(shape) for shape in past.space.shapes} >= {world.things[0]}
        return world.before == live(world)

    assert ask(gallery(Watched)[0], question)


def seconds_rewound(world, past):
    thing = world.things[0]
    return (thing.center_x - past.raycast((-1e5, 1000), (1e5, 1000)).point[0] - 8) / 600


@pytest.mark.parametrize("cap", [0, 0.1, 0.5])
def test_the_rewind_is_capped(cap):
    match, _, _ = gallery(link=net.Link(rtt=0.6), max_rewind=cap)
    assert ask(match, seconds_rewound, both=False) == pytest.approx(cap, abs=0.02)


@pytest.mark.parametrize("snapshots", [-4, 4, -2000, 2000])
def test_a_false_claim_gets_the_servers_own_estimate(monkeypatch, snapshots):
    match, _, _ = gallery(max_rewind=1)
    honest, encode = ask(match, seconds_rewound, both=False), View.encode

    def lie(view):
        before, after, newest = (index + snapshots for index in view[:3])
        return encode(view._replace(before=before, after=after, newest=newest))

    monkeypatch.setattr(View, "encode", lie)
    match.run(1)
    assert ask(match, seconds_rewound, both=False) == pytest.approx(honest, abs=0.035)


def test_a_claim_cannot_run_backwards(monkeypatch):
    match, _, _ = gallery(max_rewind=1)
    honest, encode = ask(match, seconds_rewound, both=False), View.encode

    def lie(view):  # Near enough to the truth to pass, had the last input not been honest.
        before, after, newest = (index - 2 for index in view[:3])
        return encode(view._replace(before=before, after=after, newest=newest))

    monkeypatch.setattr(View, "encode", lie)
    assert ask(match, seconds_rewound, both=False) == pytest.approx(honest, abs=0.035)


def test_shots_stay_true_while_the_budget_skips_their_target():
    match = Match(Gallery, clients=1, link=LAG, send_budget=6000)
    things = [add_thing(match, (0, 1000 + 50 * n), (600, 0)) for n in range(300)]
    match.run(12)
    for number in range(20):
        for thing in things:
            thing.change_x = 600 if number % 2 else -450
        match.run(0.15)
        x, y = match.clients[0].world.things[number * 7].position
        gap = 7 + number % 2 * 2
        found = ask(match, lambda world, past, at=(x + gap, y): len(past.overlap_point(at)))
        assert found == (gap < 8)


def test_shots_and_motion_stay_true_while_snapshots_are_spread_over_ticks():
    class Windy(Gallery):
        """Every client is corrected at every snapshot."""

        def on_tick(self, dt):
            super().on_tick(dt)
            for player in self.players:
                player.center_y -= 0.1

    match = Match(Windy, clients=26)  # They join one by one, which is slow with lag.
    for client in match.clients:
        client.link = LAG
    add_thing(match, (0, 1000), (600, 0))
    match.clients.reverse()  # The last to join is the last to be served.
    match.run(3)
    sent = trace(match, lambda: match.server.stats.bytes_sent, 0.5)
    assert all(before < after for before, after in pairwise(sent))
    drawn = match.clients[0].world.things[0]
    places = trace(match, lambda: drawn.center_x, 0.5)
    assert all(9 < after - before < 11 for before, after in pairwise(places))
    assert ask(match, down_through(drawn.center_x + 7))
    assert not ask(match, down_through(drawn.center_x + 9))
