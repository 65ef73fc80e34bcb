"""The platformer's looks and its flag. Its engine is tested with the other engines."""

import pytest
from arcade_netsync_demo.platformer import FLAG_OFFSET, FLAG_START, Platformer

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, on_server, run_until, trace


def look(climber):
    """The image's name after the character's, and whether it is flipped."""
    name = climber.texture.file_path.stem.rpartition("_")[2]
    plain = {frame.atlas_name for frames in climber.frames.values() for frame in frames}
    return name, climber.texture.atlas_name not in plain


def flag_offset(world, number=0):
    climber = world.scene["Climbers"][number]
    return world.flag.center_x - climber.center_x, world.flag.center_y - climber.center_y


def at_the_flag(**settings):
    match = Match(Platformer, link=BAD_WIFI, **settings)
    for client in match.clients:
        net.teleport(on_server(match, client), (FLAG_START[0], FLAG_START[1] + 20))
    match.run(0.8)
    return match


def test_a_walk_shows_all_its_frames_to_a_watcher_a_late_joiner_and_a_recording(tmp_path):
    walk = {(f"walk{n}", True) for n in range(8)}
    with Match(Platformer, link=BAD_WIFI, record=tmp_path / "match") as match:
        walker, watcher = match.clients
        net.teleport(on_server(match, walker), (330, 100))
        match.run(0.8)
        before, walker.controls.x = walker.stats.corrections, -0.3
        seen = trace(match, lambda: look(watcher.world.scene["Climbers"][0]), 1.8)
        walker.controls.x, walker.controls.jump = 0, True
        seen += trace(match, lambda: look(watcher.world.scene["Climbers"][0]), 1.4)
        assert walk | {("jump", True), ("fall", True)} <= set(seen)
        assert walker.stats.corrections == before
        assert look(match.join().world.scene["Climbers"][0]) == ("idle", True)
        match.server.world.net.paused = True
        match.run(1)
        assert match.differences() == []
    with net.NetworkManager.play(Platformer, tmp_path / "match") as manager:
        played = set()
        for _ in range(round(manager.playback.duration * 30)):
            manager.update(1 / 30)
            played.update(map(look, manager.world.scene["Climbers"][:1]))
        assert walk <= played


def test_the_flag_is_carried_exactly_on_every_screen_and_falls_when_put_down(tmp_path):
    with at_the_flag(record=tmp_path / "match") as match:
        carrier = match.clients[0]
        carrier.controls.grab = True
        match.run(0.05)
        assert flag_offset(carrier.world) == pytest.approx(FLAG_OFFSET)
        match.run(0.6)
        match.join()
        carrier.controls.x, carrier.controls.jump, carried_at = -0.4, True, match.time
        for _ in range(50):
            match.step()
            for client in match.clients:
                assert flag_offset(client.world) == pytest.approx(FLAG_OFFSET)
        carrier.controls.x, carrier.controls.grab = 0, True
        match.run(1.2)
        assert carrier.world.flag.center_y < carrier.world.net.player.center_y
        match.server.world.net.paused = True
        match.run(1)
        assert match.differences() == []
    with net.NetworkManager.play(Platformer, tmp_path / "match") as manager:
        manager.playback.seek(carried_at + 0.4)
        manager.update(1 / 60)
        assert flag_offset(manager.world) == pytest.approx(FLAG_OFFSET)


def test_of_two_who_grab_at_once_one_carries_the_flag_until_leaving():
    match = at_the_flag()
    for client in match.clients:
        client.controls.grab = True
    match.run(1)
    carrying = [client.world.net.player.carrying for client in match.clients]
    assert sorted(carrying) == [False, True]
    winner, loser = match.clients if carrying[0] else reversed(match.clients)
    loser.controls.x = -0.05
    match.run(0.4)
    loser.controls.x = 0
    assert flag_offset(loser.world, carrying.index(True)) == pytest.approx(FLAG_OFFSET)
    winner.close()
    run_until(match, lambda: len(loser.world.scene["Climbers"]) == 1)
    match.run(0.5)
    loser.controls.grab = True
    match.run(0.5)
    match.server.world.net.paused = True
    match.run(1)
    assert flag_offset(loser.world) == pytest.approx(FLAG_OFFSET)
    assert match.differences() == []
