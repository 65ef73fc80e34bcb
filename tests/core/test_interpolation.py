import math
from dataclasses import dataclass
from itertools import pairwise

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, run_until, trace


def watching(world=Walk, link=LAG, velocity=(300, 0), dt=1 / 60, **options):
    match = Match(world, clients=1, link=link, **options)
    thing = add_thing(match, velocity=velocity)
    match.run(3, dt)
    return match, thing, match.clients[0].world.things[0]


def with_components(*components):
    return type("Game", (Walk,), {"thing_components": lambda self: components})


@pytest.mark.parametrize("fps", [30, 60, 144])
def test_a_remote_sprite_advances_evenly_in_every_frame(fps):
    match, _, drawn = watching(dt=1 / fps)
    xs = trace(match, lambda: drawn.center_x, 5, 1 / fps)
    assert [b - a for a, b in pairwise(xs)] == pytest.approx([300 / fps] * len(xs[1:]), rel=0.05)


def test_a_remote_sprite_is_drawn_100_ms_behind_what_arrives():
    match, thing, drawn = watching()
    assert (thing.center_x - drawn.center_x) / 300 == pytest.approx(0.075 + 0.1, abs=0.02)
    assert match.clients[0].stats.interpolation_delay == pytest.approx(0.1, abs=0.005)


def test_a_number_fixes_the_delay():
    match, thing, drawn = watching(link=BAD_WIFI, interpolation_delay=0.25)
    match.run(5)
    assert (thing.center_x - drawn.center_x) / 300 == pytest.approx(0.06 + 0.25, abs=0.025)


@pytest.mark.parametrize("fps", [30, 60, 144])
@pytest.mark.parametrize("rtt", [0, 0.05, 0.15, 0.3])
def test_the_measured_round_trip_is_within_a_frame_of_the_links(rtt, fps):
    match = Match(Walk, clients=1, link=net.Link(rtt=rtt))
    match.run(3, 1 / fps)
    assert match.clients[0].stats.rtt == pytest.approx(rtt, abs=1 / fps)
    assert match.server.world.net.peers[0].rtt == pytest.approx(rtt, abs=1 / fps)


def test_angles_turn_the_short_way_round():
    match, thing, drawn = watching(velocity=(0, 0))
    thing.angle = 350
    match.run(1)
    thing.angle = 10
    angles = trace(match, lambda: (drawn.angle + 180) % 360 - 180, 1)
    assert all(-10.5 <= angle <= 10.5 for angle in angles)
    assert any(-9 < angle < 9 for angle in angles)
    assert angles[-1] == pytest.approx(10, abs=0.5)


def test_nothing_is_drawn_along_a_teleport():
    match, thing, drawn = watching(link=BAD_WIFI, velocity=(0, 0))
    net.teleport(thing, (1000, 0))
    assert set(trace(match, lambda: drawn.center_x, 1)) == {0, 1000}


def test_when_snapshots_run_out_a_sprite_carries_on_briefly_and_then_holds():
    match, thing, drawn = watching()
    last_sent = thing.center_x
    match.clients[0].link = net.Link(rtt=0.15, loss=1)
    xs = trace(match, lambda: drawn.center_x, 0.9)
    assert xs == sorted(xs)
    assert last_sent < xs[-1] <= last_sent + 0.15 * 300 + 0.2
    assert xs[-1] == xs[-20]


def test_with_server_authoritative_alone_the_pose_is_shown_as_it_arrives():
    match, _, drawn = watching(with_components(net.ServerAuthoritative(health=1)))
    xs = trace(match, lambda: drawn.center_x, 1)
    assert {round(b - a) for a, b in pairwise(xs)} == {0, 15}


def test_without_interpolation_a_sprite_jumps_from_snapshot_to_snapshot():
    match, _, drawn = watching()
    match.clients[0].features.interpolation = False
    xs = trace(match, lambda: drawn.center_x, 1)
    assert {round(b - a) for a, b in pairwise(xs)} == {0, 15}


@dataclass
class Flash:
    x: float


class Eventful(Walk):
    def thing_components(self):
        fuel = net.field(0.0, interpolate=True)
        return net.Interpolated(), net.ServerAuthoritative(dead=False, fuel=fuel)

    def setup(self):
        super().setup()
        self.flashes = []

    def on_tick(self, dt):
        super().on_tick(dt)
        for thing in self.things:
            thing.fuel = thing.center_x * 2

    @net.on_client(Flash)
    def flash(self, message):
        self.flashes.append(self.things[0].center_x - message.x)


def test_an_interpolated_field_keeps_step_with_the_pose():
    match, _, drawn = watching(Eventful, link=BAD_WIFI, interpolation_delay=0.25)
    for x, fuel in trace(match, lambda: (drawn.center_x, drawn.fuel), 5):
        assert fuel == pytest.approx(2 * x, abs=0.5)


def test_a_discrete_change_shows_at_the_drawn_time():
    match, thing, drawn = watching(Eventful)
    thing.dead, where = True, thing.center_x
    run_until(match, lambda: drawn.dead)
    assert where <= drawn.center_x <= where + 20


def test_an_event_shows_once_at_the_drawn_time():
    match, thing, _ = watching(Eventful)
    match.server.world.net.emit(Flash(thing.center_x), thing)
    match.run(1)
    (late_by,) = match.clients[0].world.flashes
    assert 0 <= late_by <= 5.1


def test_a_sprite_vanishes_where_it_died():
    match, thing, drawn = watching()
    where = thing.center_x
    thing.kill()
    run_until(match, lambda: not drawn.sprite_lists)
    assert drawn.center_x == pytest.approx(where, abs=15)


def test_an_extrapolated_sprite_is_drawn_in_the_present():
    match, thing, drawn = watching(with_components(net.Extrapolated()), velocity=(300, -120))
    for error in trace(match, lambda: math.dist(thing.position, drawn.position), 2):
        assert error < 3


def test_extrapolation_stops_at_its_limit():
    match, thing, drawn = watching(with_components(net.Extrapolated(limit=0.3)))
    last_sent = thing.center_x
    match.clients[0].link = net.Link(rtt=0.15, loss=1)
    match.run(0.9)
    assert drawn.center_x == pytest.approx(last_sent + 0.3 * 300, abs=16)


def test_an_extrapolated_sprite_blends_into_a_turn():
    match, thing, drawn = watching(with_components(net.Extrapolated()))
    thing.velocity = 0, 300
    path = trace(match, lambda: drawn.position, 1.5)
    overshoot = 300 * math.sqrt(2) * 0.125
    assert max(math.dist(a, b) for a, b in pairwise(path)) < overshoot / 1.5
    assert math.dist(thing.position, drawn.position) < 3
