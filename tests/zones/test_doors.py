"""A door is one step on screen, and nothing collides across zones."""

import gc

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, run_until

from . import games
from .games import ENTRY, WALL_X, Houses, go_to, on_server, send_to, shown, where, whole

KINDS = [
    *(Houses, games.Hashed, games.OwnWalls, games.AssignedWalls, games.OneLine, games.Platforms),
    *(games.Spaces, games.AssignedSpace, games.SharedSpace, games.Engines),
]


def stop_of(name):
    """Where a hero stands who has walked into that level's wall."""
    return WALL_X[name] - 36


def walk_to_the_wall(match, client, name):
    client.controls.x = 1
    match.run(1)
    client.controls.x = 0
    match.run(0.5)
    for hero in (client.world.net.player, on_server(match, client)):
        assert hero.center_x == pytest.approx(stop_of(name), abs=3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_hero_is_stopped_by_the_walls_of_its_own_zone(kind, caplog):
    match = Match(kind, clients=1, link=LAG)
    [client] = match.clients
    hero = client.world.net.player
    for name in ("cave", "town"):
        client.controls.fire = True
        run_until(match, lambda name=name: where(client) == name, 1)
        walk_to_the_wall(match, client, name)
        assert shown(client.world) == whole(kind, name)
        assert client.world.net.player is hero
    go_to(match, client, "cave")
    late = match.join()
    match.run(0.5)
    send_to(match, client, "town", (0, 200))
    match.run(1)
    assert len(late.world.heroes) == 2
    assert match.differences() == []
    if kind is games.Engines:
        assert client.world.bumped == match.server.world.bumped == ("hero", "cave", True)
    assert client.stats.corrections == 0
    assert caplog.text == ""


def trips(match, client, count):
    """Runs at the wall and through a door, again and again. Returns each door's seconds."""
    client.controls.x, waits = 1, []
    for trip in range(count):
        former, frames = where(client), 0
        client.controls.fire = True
        while where(client) == former or frames < 25 + trip % 7:
            match.step()
            frames += 1
            name, hero = where(client), client.world.net.player
            if name != former and len(waits) == trip:
                waits.append(frames / 60)
            assert frames < 120
            assert shown(client.world) == whole(client.world, name)
            assert ENTRY[0] - 1 <= hero.center_x <= stop_of(name) + 6
            assert all(net.zone(each).name == name for each in client.world.heroes)
    return waits


def census():
    gc.collect()
    kinds = arcade.BasicSprite, arcade.SpriteList, pymunk.Body, pymunk.Shape, pymunk.Space
    everything = gc.get_objects()
    return [sum(issubclass(type(each), kind) for each in everything) for kind in kinds]


class Crowded(games.Engines):
    """A level takes more than one datagram."""

    count = 25


@pytest.mark.parametrize("kind", [games.Platforms, Crowded])
def test_trips_on_a_bad_link_have_no_bad_frame_and_leave_nothing_behind(kind):
    match = Match(kind, clients=1, link=BAD_WIFI)
    [client] = match.clients
    counts = []
    for count in (2, 6):
        trips(match, client, count)
        match.run(4, dt=0.05)
        counts.append(census())
    assert counts[0] == counts[1]


@pytest.mark.parametrize("kind", [games.SharedSpace, games.Engines])
def test_crates_in_two_zones_with_the_same_coordinates_need_no_correction(kind):
    match = Match(type("Crates", (kind,), {"crate_count": 9}), link=BAD_WIFI)
    mover, stayer = match.clients
    go_to(match, mover, "cave")
    match.run(1.5)
    before = [each.stats.corrections for each in match.clients]
    places = [crate.position for crate in match.server.world.crates]
    for direction in (-1, 1, -1):
        mover.controls.x = stayer.controls.x = direction
        match.run(0.7)
    assert [each.stats.corrections for each in match.clients] == before
    crates = match.server.world.crates
    pushed = {net.zone(e).name for e, at in zip(crates, places, strict=True) if e.position != at}
    assert pushed == {"town", "cave"}
