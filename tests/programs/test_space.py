"""The space shooter's rules, with no window."""

import itertools
import math

from arcade_netsync_demo import space
from arcade_netsync_demo.space import HEIGHT, Pause, Restart, Space

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, on_server, run_until, trace
from tests.programs.running import spied

LISTS = "ships", "bullets", "rocks"


class Calm(Space):
    """No rocks come but those that the test adds."""

    def start_wave(self):
        pass


def add_rock(match, size, place, velocity=(0, 0)):
    world = match.server.world
    rock = world.spawn(world.rock(size), position=place)
    rock.velocity, rock.change_angle = velocity, 0
    return rock


def differences_in_a_pause(match):
    match.clients[0].world.net.send(Pause(True))
    match.run(1.5)
    return match.differences()


def poses(world):
    sprites = *world.ships, *world.bullets, *world.rocks
    return [(*sprite.position, sprite.angle, sprite.alpha) for sprite in sprites]


def test_ships_bullets_and_rocks_wrap_without_crossing_the_screen():
    match = Match(Calm, link=BAD_WIFI)
    add_rock(match, 0, (100, 100), (-5, 0))
    pilot = match.clients[0]
    pilot.controls.thrust = pilot.controls.fire = True
    last, moves = {}, {(client, name): [] for client in match.clients for name in LISTS}
    for _ in range(240):
        match.step()
        for (client, name), found in moves.items():
            for sprite in getattr(client.world, name):
                found.append(math.dist(sprite.position, last.get(sprite, sprite.position)))
                last[sprite] = sprite.position
    for found in moves.values():
        # After a lost snapshot, a bullet comes back in a little way from the edge.
        assert max(found) > HEIGHT - 100
        assert [move for move in found if 60 < move < HEIGHT - 100] == []
    assert differences_in_a_pause(match) == []


def test_a_hit_on_a_moving_rock_counts_and_splits_it():
    match = Match(Calm, link=BAD_WIFI)
    shooter, watcher = match.clients
    sounds = {client: [] for client in match.clients}
    for client in match.clients:
        client.world.play = sounds[client].append
    ship = shooter.world.net.player
    add_rock(match, 1, (ship.center_x - 330, ship.center_y + 110), (5, 0))
    run_until(match, lambda: shooter.world.rocks)
    rock = shooter.world.rocks[0]
    run_until(match, lambda: rock.center_x > ship.center_x - 45)
    shooter.controls.fire = True
    match.run(0.05)
    shooter.controls.fire = False
    # Sooner than the server could answer.
    run_until(match, lambda: not shooter.world.rocks, 0.15)
    match.run(0.7)
    assert watcher.world.scores == {1: 20, 2: 0}
    assert [piece.splits for piece in watcher.world.rocks] == [0, 0]
    assert sounds[shooter] == sounds[watcher] == ["laser2", "explosion2"]
    assert differences_in_a_pause(match) == []


def test_a_crashed_ship_fades_in_at_home_on_every_screen():
    match = Match(Calm, link=BAD_WIFI)
    pilot, watcher = match.clients
    on_server(match, pilot).fading = 0
    home = on_server(match, pilot).home
    add_rock(match, 2, (home[0], home[1] + 150))
    match.run(0.6)
    pilot.controls.thrust = True
    run_until(match, lambda: pilot.world.net.player.lives == 2)
    pilot.controls.thrust = False
    seen = watcher.world.ships[0]
    run_until(match, lambda: seen.lives == 2)
    for ship, alphas in zip(
        (pilot.world.net.player, seen),
        zip(*trace(match, lambda: (pilot.world.ships[0].alpha, seen.alpha), 2.8), strict=True),
        strict=True,
    ):
        assert list(alphas) == sorted(alphas)
        assert alphas[0] < 60 and alphas[-1] == 255 and len(set(alphas)) > 30
        assert math.dist(ship.position, home) < 1
    assert match.differences() == []


def test_a_pause_holds_everything_for_a_late_joiner_too_and_a_restart_ends_it():
    match = Match(Space, clients=1, link=BAD_WIFI)
    first = match.clients[0]
    first.controls.thrust, first.controls.fire, first.controls.turn = True, True, 0.3
    match.run(1.5)
    assert differences_in_a_pause(match) == []
    before = poses(first.world)
    late = match.join()
    match.run(1)
    assert late.world.net.paused and late.world.bullets
    assert [pose for pose in poses(first.world) if pose[3]] == before
    assert match.differences() == []
    first.controls.thrust = first.controls.fire = False
    match.server.world.scores[1] = 50
    late.world.net.send(Restart())
    match.run(1.2)
    for client in match.clients:
        world = client.world
        assert (world.wave, world.scores, world.net.paused) == (1, {1: 0, 2: 0}, False)
        assert (len(world.ships), len(world.bullets), len(world.rocks)) == (2, 0, 3)
    assert differences_in_a_pause(match) == []


def test_two_players_on_one_keyboard_and_a_remote_one_are_not_corrected():
    match = Match(Calm, link=net.Link(rtt=0.15))
    couch, remote = match.clients
    second = couch.add_player("Sam", keys=space.SecondKeys)
    match.run(1)
    before = [client.stats.corrections for client in match.clients]
    for player, turn in ((couch, 0.2), (second, -0.4), (remote, 0.6)):
        player.controls.turn, player.controls.thrust, player.controls.fire = turn, True, True
    match.run(2)
    assert {net.owner(bullet).id for bullet in remote.world.bullets} == {1, 2, 3}
    assert [client.stats.corrections for client in match.clients] == before
    second.leave()
    assert differences_in_a_pause(match) == []
    assert len(remote.world.ships) == 2


def test_a_busy_match_ends_alike_everywhere_and_plays_back_with_its_looks(tmp_path):
    with Match(Space, link=BAD_WIFI, record=tmp_path / "match") as match:
        second = match.clients[0].add_player(keys=space.SecondKeys)
        for player, turn in zip((*match.clients, second), (0.3, -0.2, 0.5), strict=True):
            player.controls.turn, player.controls.fire = turn, True
        second.controls.thrust = True
        match.run(6)
        assert differences_in_a_pause(match) == []
        live = match.server.world
        scores, rocks = dict(live.scores), [rock.texture.file_path for rock in live.rocks]
        assert sum(scores.values()) >= 50
    with net.NetworkManager.play(Space, tmp_path / "match") as manager:
        world, alphas, sounds = manager.world, [], []
        world.play = sounds.append
        for _ in range(round(manager.playback.duration * 20) + 5):
            manager.update(1 / 20)
            alphas += [ship.alpha for ship in world.ships[:1]]
        assert len(list(itertools.groupby(alphas))) > 30
        assert world.scores == scores and world.net.paused
        assert [rock.texture.file_path for rock in world.rocks] == rocks
        assert set(sounds) == {"laser2", "explosion2"}


def test_two_play_on_one_keyboard_and_pause_in_a_window(display):
    match = """{
        "angles": [ship.angle for ship in view.manager.world.ships],
        "banner": view.banner.text,
    }"""
    with spied(match, "-m", "arcade_netsync_demo.space", "--lag", "150", env=display) as game:
        game.until(lambda state: state["angles"] == [0])
        game.focus()
        game.xdotool("key", "2")
        game.until(lambda state: len(state["angles"]) == 2)
        game.xdotool("keydown", "d")
        game.until(lambda state: state["angles"][0] == 0 < state["angles"][-1])
        game.xdotool("key", "p")
        game.until(lambda state: state["banner"] == "Paused")
