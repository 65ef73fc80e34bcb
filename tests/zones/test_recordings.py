"""A recording of a match with zones."""

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI

from . import games
from .games import go_to, shown, where, whole


class Rooms(games.OwnWalls):
    count = 15


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """A hero goes to the cave and back, and each zone has a shout."""
    folder = tmp_path_factory.mktemp("zones")
    with Match(Rooms, clients=0, link=BAD_WIFI, record=folder / "server") as match:
        server, client = match.server.world, match.join(record=folder / "client")
        server.open("cave", key="copy")
        for name in ["cave", "town"] * 3:
            go_to(match, client, name)
            server.shout(server.zones[name], name)
            match.run(0.5)
    return folder


def test_a_clients_recording_has_each_door_as_one_step(recordings):
    manager = net.NetworkManager.play(Rooms, recordings / "client")
    playback, world = manager.playback, manager.world
    playback.seek(0.4)
    while playback.time < playback.duration:
        manager.update(1 / 60)
        assert shown(world) == whole(Rooms, where(manager))
    assert world.heard == ["cave", "town"] * 3
    for tenths in range(round(playback.duration * 10), 4, -1):
        playback.seek(tenths / 10)
        assert shown(world) == whole(Rooms, where(manager))


def test_a_servers_recording_shows_any_zone(recordings):
    manager = net.NetworkManager.play(Rooms, recordings / "server")
    playback, world = manager.playback, manager.world
    playback.seek(playback.duration)
    assert playback.zones == ["level('town')", "level('cave')", "level('cave') 2"]
    assert (playback.zone, shown(world)[0]) == (None, ["cave", "cave", "town"])
    playback.zone, visits = "level('cave')", [0]
    playback.seek(0)
    while playback.time < playback.duration:
        manager.update(1 / 60)
        assert shown(world) == whole(Rooms, "cave")
        visits += [len(world.heroes)] * (visits[-1] != len(world.heroes))
    assert (visits, world.heard) == ([0, 1] * 3 + [0], ["cave"] * 3)
    assert world.walls is world.levels[0].walls
    playback.zone = "level('town')"
    assert (shown(world), len(world.heroes)) == (whole(Rooms, "town"), 1)
    with pytest.raises(net.UsageError, match="has no zone 'attic'"):
        playback.zone = "attic"
