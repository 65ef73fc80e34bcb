from itertools import pairwise
from pathlib import Path

import pytest
from arcade_netsync_demo.rules import Shooter

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.core.test_messages import Chat, Talk
from tests.games import BAD_WIFI, Walk, add_thing, wander
from tests.tools.pinned import Pinned

Manager = net.NetworkManager
PINNED = Path(__file__).with_name("format-1.netsync")


def play_to_the_end(manager, dt=1 / 60):
    while manager.playback.time < manager.playback.duration:
        manager.update(dt)


def poses(*lists):
    return [
        n
        for sprites in lists
        for pose in sorted((round(s.center_x * 8), round(s.center_y * 8)) for s in sprites)
        for n in pose
    ]


def to_the_next_snapshot(match):
    while match.server.world.tick % 3:
        match.step()


@pytest.fixture(scope="module")
def battle(tmp_path_factory):
    file = tmp_path_factory.mktemp("recordings") / "battle"
    with Match(Shooter, clients=1, link=BAD_WIFI, record=file) as match:
        wander(match, 25)
        to_the_next_snapshot(match)
        world = match.server.world
        return file, dict(world.scores), poses(world.tanks, world.crates, world.grenades)


@pytest.mark.parametrize("how", ["play", "fast", "seek", "back and forth"])
def test_a_recording_ends_on_the_same_score_and_positions(battle, how):
    file, scores, places = battle
    manager = Manager.play(Shooter, file)
    if how in ("seek", "back and forth"):
        for time in (20, 3, 11, 0, 24) if how != "seek" else ():
            manager.playback.seek(time)
            manager.update(0.3)
        manager.playback.seek(1e9)
    manager.playback.speed = 100 if how == "fast" else 4
    play_to_the_end(manager)
    world = manager.world
    assert manager.playback.complete
    assert world.scores == scores
    assert sum(kills for kills, _ in scores.values()) > 0
    assert poses(world.tanks, world.crates, world.grenades) == places


@pytest.fixture
def drift(tmp_path):
    """A thing that moves at 120 pixels a second for 4 s, with a message each second."""
    file = tmp_path / "drift"
    with Match(Talk, clients=0, record=file) as match:
        add_thing(match, velocity=(120, 0))
        for n in range(4):
            match.run(0.5)
            match.server.world.net.send(Chat(str(n)))
            match.run(0.5)
    return file


def test_pause_seek_and_speed(drift):
    manager = Manager.play(Talk, drift)
    playback, thing, xs = manager.playback, manager.world.things[0], []
    for paused, speed in [(False, 1), (True, 1), (False, 0.25), (False, 3)]:
        playback.paused, playback.speed = paused, speed
        xs.append(thing.center_x)
        manager.update(0.4)
    steps = [after - before for before, after in pairwise([*xs, thing.center_x])]
    assert steps == pytest.approx([48, 0, 12, 144], abs=0.1)
    assert manager.world.heard == ["0", "1"]
    playback.seek(1)
    assert manager.world.things[0].center_x == pytest.approx(xs[0] + 120, abs=0.1)


def test_a_client_can_record_what_it_saw(tmp_path):
    match = Match(Walk, clients=1, link=BAD_WIFI)
    client = match.join(name="Ada", record=tmp_path / "seen")
    wander(match, 2)
    match.run(1)
    places = poses(match.server.world.players)
    client.close()
    manager = Manager.play(Walk, tmp_path / "seen")
    play_to_the_end(manager)
    assert poses(manager.world.players) == places
    assert net.owner(manager.world.net.player).name == "Ada"


def test_a_file_cut_anywhere_plays_up_to_the_cut(drift):
    data, durations = drift.read_bytes(), []
    for size in range(0, len(data), 7):
        drift.write_bytes(data[:size])
        try:
            manager = Manager.play(Talk, drift)
        except net.RecordingError as error:
            assert "ends before the match begins" in str(error)
            assert not durations
            continue
        play_to_the_end(manager, dt=0.5)
        durations.append(manager.playback.duration)
        assert manager.world.things[0].center_x == pytest.approx(6 + 120 * durations[-1], abs=0.1)
    assert durations == sorted(durations)
    assert durations[-1] > 3.5
    assert not manager.playback.complete


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda data: b"\x89PNG\r\n\x1a\n" + data[50:], "not an arcade_netsync recording"),
        (lambda data: data[:12] + b"\2\0" + data[14:], "format 2.*Upgrade arcade_netsync"),
        (lambda data: data.replace(b"\r\n", b"\n"), "copied as text"),
    ],
)
def test_a_foreign_or_newer_file_gets_a_clear_error(drift, change, complaint):
    drift.write_bytes(change(drift.read_bytes()))
    with pytest.raises(net.RecordingError, match=complaint):
        Manager.play(Talk, drift)


def test_another_games_recording_and_a_missing_file_are_named(drift):
    with pytest.raises(net.RecordingError, match="another game.*only the recording has Chat"):
        Manager.play(Walk, drift)
    with pytest.raises(net.RecordingError, match="Cannot read .*absent"):
        Manager.play(Walk, drift.with_name("absent"))


def test_a_recording_never_overwrites_a_file(drift):
    before = drift.read_bytes()
    with pytest.raises(net.RecordingError, match="exists already"):
        Match(Talk, record=drift)
    assert drift.read_bytes() == before


def test_the_committed_recording_of_format_1_still_plays():
    manager = Manager.play(Pinned, PINNED)
    world = manager.world
    manager.playback.seek(1)
    assert [peer.name for peer in world.net.peers] == ["Ada", "Player 2"]
    play_to_the_end(manager)
    (walker,), (coin,) = world.walkers, world.coins
    assert manager.playback.complete
    assert (world.score, world.heard) == ({"Ada": [3, (1.5, b"x")]}, ["news", "event"])
    assert (walker.position, walker.angle, walker.heat) == ((-40.125, 70), 45, 2.5)
    assert (net.owner(walker).name, walker.shade, walker.friend) == ("Ada", "dark", coin)
    assert coin.position == (10, 20)
    assert len(world.net.peers) == 1


def test_the_committed_key_file_keeps_its_fingerprint():
    match = Match(Walk, clients=0, key_file=PINNED.with_name("format-1.key"))
    assert (
        match.server.fingerprint
        == "691933b2b6b193fe0cf8cb817515fe6227b34287417b8d33e5988ec7030c49e4"
    )


def test_a_seek_finds_a_revived_sprite_whose_old_slot_another_has_taken(tmp_path):
    with Match(Walk, clients=0, record=tmp_path / "match") as match:
        world = match.server.world
        revived = world.spawn(world.thing(), position=(1, 0))
        match.run(0.5)
        revived.kill()
        match.run(0.2)
        world.things.append(revived)
        match.run(4, dt=0.1)
        world.spawn(world.thing(), position=(2, 0))
        match.run(0.5)
    player = net.NetworkManager.play(Walk, tmp_path / "match")
    player.playback.seek(0.3)
    player.playback.seek(player.playback.duration)
    assert [each.center_x for each in player.world.things] == [1, 2]
