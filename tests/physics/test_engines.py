"""Arcade's three engines, mostly through the three small games."""

import random

import arcade
import pymunk
import pytest
from arcade_netsync_demo.football import Football
from arcade_netsync_demo.maze import Maze
from arcade_netsync_demo.platformer import Platformer

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Controls, box, on_server, run_until, trace, wander


def play(match, seconds, button=None):
    client, dice = match.clients[0], random.Random(4)
    for _ in range(round(seconds * 3)):
        client.controls.x, client.controls.y = dice.choice([-1, 1, 1]), dice.choice([-1, 0, 1, 1])
        if button and dice.random() < 0.6:
            setattr(client.controls, button, True)
        match.run(1 / 3)


def test_the_maze_needs_no_correction():
    match = Match(Maze, clients=1, link=LAG)
    start = on_server(match, match.clients[0]).position
    play(match, 30)
    assert match.clients[0].stats.corrections == 0
    assert on_server(match, match.clients[0]).position != start


def test_a_new_maze_follows_the_last_coin():
    match = Match(Maze, clients=1, link=LAG)
    server, client = match.server.world, match.clients[0]
    old, chimes = {brick.position for brick in server.bricks}, []
    client.world.chime = lambda: chimes.append(1)
    for coin in list(server.coins):
        net.teleport(on_server(match, client), coin.position)
        match.run(0.4)
    match.run(1)
    new = {brick.position for brick in client.world.bricks}
    assert old != new == {brick.position for brick in server.bricks}
    assert client.world.net.player.score == 12
    settled = client.stats.corrections
    play(match, 5)
    assert client.stats.corrections == settled


def test_the_platformer_needs_no_correction():
    match = Match(Platformer, clients=1, link=LAG)
    play(match, 40, "jump")
    assert match.clients[0].stats.corrections == 0


@pytest.mark.parametrize("number", [0, 1])
def test_riding_and_jumping_from_a_moving_platform_needs_no_correction(number):
    match = Match(Platformer, clients=1, link=LAG)
    client = match.clients[0]
    platform, climber = (
        match.server.world.scene["Moving Platforms"][number],
        on_server(match, client),
    )
    net.teleport(climber, (platform.center_x, platform.top + 36))
    match.run(1)
    settled, start = client.stats.corrections, climber.position
    gaps = trace(match, lambda: climber.bottom - platform.top, 1)
    assert max(map(abs, gaps)) < 6
    assert climber.position != start
    for _ in range(4):
        client.controls.jump = True
        gaps += trace(match, lambda: climber.bottom - platform.top, 0.3)
    match.run(2)
    assert max(gaps) > 100
    assert client.stats.corrections == settled


def test_the_jump_counter_rolls_back():
    match = Match(Platformer, clients=1, link=LAG)
    client = match.clients[0]
    net.teleport(on_server(match, client), (600, 400))
    match.run(2)
    jumps = []
    client.world.play = jumps.append
    for _ in range(4):
        client.controls.jump = True
        for _ in range(4):
            on_server(match, client).score += 1
            match.run(0.05)
    assert client.stats.last_correction.field == "score"
    assert jumps.count("jump1") == 2


def test_climbing_a_ladder_needs_no_correction():
    match = Match(Platformer, clients=1, link=LAG)
    client, ladder = match.clients[0], min(match.server.world.scene["Ladders"], key=lambda s: s.top)
    net.teleport(on_server(match, client), ladder.position)
    match.run(1)
    settled, client.controls.y = client.stats.corrections, 1
    match.run(1)
    assert on_server(match, client).center_y > ladder.center_y + 100
    assert client.stats.corrections == settled


@pytest.mark.parametrize("players", [1, 2, 3])
def test_more_players_do_not_speed_a_platform_up(players):
    match = Match(Platformer, clients=players)
    ferry = match.server.world.scene["Moving Platforms"][1]
    run_until(match, lambda: ferry.change_x > 0 and 100 < ferry.center_x < 300)
    before = ferry.center_x
    match.run(0.5)
    assert ferry.center_x - before == 2 * 30


def test_football_needs_no_correction_and_a_goal_counts_once():
    match = Match(Football, clients=1, link=LAG)
    client, sounds = match.clients[0], []
    client.world.play = sounds.append
    client.controls.x = 1
    ball, player = client.world.ball, client.world.net.player
    run_until(match, lambda: ball.center_x - player.center_x < 45)
    client.controls.kick, client.controls.x = True, 0
    run_until(match, lambda: client.world.score == (1, 0))
    match.run(2)
    assert client.world.score == (1, 0)
    assert sounds == ["hit2", "upgrade1"]
    assert client.stats.corrections == 0
    play(match, 30, "kick")
    assert client.stats.corrections == 0


def test_two_footballers_end_where_the_server_has_them():
    match = Match(Football, link=LAG)
    wander(match, 10)
    match.run(15)
    truth = [sprite.position for sprite in match.server.world.movers]
    for client in match.clients:
        for sprite, place in zip(client.world.movers, truth, strict=True):
            assert sprite.position == pytest.approx(place, abs=0.1)


def test_is_on_ground_is_right_after_a_restore():
    class Hopper(net.World):
        controls = Controls

        def setup(self):
            self.space, self.grounded = arcade.PymunkPhysicsEngine(gravity=(0, -1500)), {}
            self.space.add_sprite(arcade.SpriteSolidColor(4000, 20), body_type=pymunk.Body.STATIC)

        @net.prefab
        def player(self):
            self.space.add_sprite(sprite := box(32), moment_of_inertia=self.space.MOMENT_INF)
            net.attach(sprite, net.Predicted(self.hop), net.ServerAuthoritative(age=0))
            self.sprite = sprite
            return sprite

        def hop(self, sprite, controls, dt):
            grounded = self.space.is_on_ground(sprite)
            self.grounded.setdefault(self.tick, set()).add(grounded)
            if grounded and self.tick % 10 == 0:
                self.space.apply_impulse(sprite, (0, 200))
            sprite.age += self.is_server

        def on_join(self, peer):
            self.spawn(self.player(), owner=peer, position=(0, 60))

    match = Match(Hopper, clients=1, link=LAG)
    match.run(5)
    ours, theirs = match.clients[0].world.grounded, match.server.world.grounded
    ticks = sorted(ours.keys() & theirs.keys())
    assert {*map(frozenset, theirs.values())} == {frozenset([True]), frozenset([False])}
    assert [ours[tick] for tick in ticks] == [theirs[tick] for tick in ticks]


@pytest.mark.parametrize(
    ("game", "button"), [(Maze, None), (Platformer, "jump"), (Football, "kick")]
)
def test_each_small_game_passes_the_determinism_check(game, button):
    match = Match(game, clients=1, link=LAG, check_determinism=True)
    play(match, 6, button)
    assert match.clients[0].stats.corrections == 0


def test_engines_kept_by_the_world_among_more_than_1500_walls():
    class Tower(net.World):
        controls = Controls

        def setup(self):
            self.engines, self.walls, self.lifts = {}, arcade.SpriteList(), arcade.SpriteList()
            self.walls.extend(arcade.SpriteSolidColor(32, 32, 32 * n) for n in range(-800, 800))
            self.lifts.append(lift := arcade.SpriteSolidColor(64, 8, 0, 500))
            lift.change_x = 1
            net.attach(lift, net.Interpolated())

        @net.prefab
        def player(self):
            sprite = box()
            self.engines[sprite] = arcade.PhysicsEnginePlatformer(
                sprite, self.lifts, 1, None, self.walls
            )
            self.engines[sprite].enable_multi_jump(3)
            net.attach(sprite, net.Predicted(self.move), net.Interpolated())
            return sprite

        def move(self, sprite, controls, dt):
            sprite.change_x = 4 * controls.x
            if controls.fire and self.engines[sprite].can_jump():
                self.engines[sprite].jump(12)
            self.engines[sprite].update()

        def on_join(self, peer):
            self.spawn(self.player(), owner=peer, position=(0, 60))

    match = Match(Tower, link=LAG)
    lift = match.server.world.lifts[0]
    start = lift.center_x
    play(match, 6, "fire")
    assert lift.center_x - start == 360
    assert match.clients[0].stats.corrections == 0
