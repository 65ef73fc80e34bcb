"""Shared bodies pass between players' times smoothly, and riders stay on what they ride."""

import math
from itertools import pairwise

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, Controls, box, trace


class Field(net.World):
    controls = Controls

    def setup(self):
        self.space, self.players = pymunk.Space(), arcade.SpriteList()

    def solid(self, size, body, *components):
        sprite = arcade.SpriteSolidColor(*size)
        sprite.body, shape = body, pymunk.Poly.create_box(body, size)
        shape.friction = 1
        self.space.add(body, shape)
        net.attach(sprite, *components, body=body)
        return sprite

    @net.prefab
    def player(self):
        body = pymunk.Body(1, math.inf)
        self.players.append(
            self.solid((30, 30), body, net.Predicted(self.move), net.Interpolated())
        )
        return self.players[-1]

    def move(self, sprite, controls, dt):
        if controls.fire:
            sprite.body.velocity += 0, 300
        if controls.x:
            sprite.body.force = controls.x * 1100, 0


@pytest.mark.parametrize("seed", range(2))
def test_a_ball_that_rolls_from_one_player_to_the_other_never_jumps_or_steps_back(seed):
    class Pass(Field):
        @net.prefab
        def ball(self):
            self.it = self.solid((20, 20), pymunk.Body(1, 10), net.Predicted(everyone=True))
            return self.it

        def on_join(self, peer):
            self.spawn(self.player(), owner=peer, position=(600 * peer.id - 600, 60))

    match = Match(Pass, clients=2, link=BAD_WIFI, seed=seed)
    world = match.server.world
    world.spawn(world.ball(), position=(-200, 0)).body.velocity = 180, 0
    match.run(1)
    frames = trace(match, lambda: [each.world.it.center_x for each in match.clients], 5)
    for places in zip(*frames, strict=True):
        steps = [later - earlier for earlier, later in pairwise(places)]
        assert 1.5 < min(steps) < max(steps) < 4.5
    # Beside its own player each screen is ahead of the server, and beside the other behind.
    assert frames[0][0] - frames[0][1] > 30
    assert frames[-1][1] - frames[-1][0] > 30


class Ferry(Field):
    velocity = 0, 0

    def setup(self):
        super().setup()
        self.space.gravity = 0, -900
        body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        body.velocity = self.velocity
        self.lift = self.solid((2000, 20), body, net.Predicted(everyone=True))

    def on_join(self, peer):
        place = self.lift.center_x + 100 * peer.id, self.lift.center_y + 60
        self.spawn(self.player(), owner=peer, position=place)


@pytest.mark.parametrize("velocity", [(0, 120), (150, 0), (-100, -60)])
def test_a_body_that_walks_and_jumps_is_drawn_on_the_body_that_it_rides(velocity):
    match = Match(type("Game", (Ferry,), {"velocity": velocity}), clients=2, link=BAD_WIFI)
    watcher, walker = match.clients[0].world, match.clients[1]

    def place_in(world):
        rider = world.players[1]
        return rider.center_x - world.lift.center_x, rider.bottom - world.lift.top

    match.run(2)
    assert math.dist(place_in(watcher), place_in(match.server.world)) < 5
    walker.controls.x = 1
    assert max(abs(y) for _, y in trace(match, lambda: place_in(watcher), 1)) < 5
    walker.controls.x, walker.controls.fire = 0, True
    heights = [y for _, y in trace(match, lambda: place_in(watcher), 1.6)]
    assert min(heights) > -8
    assert max(heights) == pytest.approx(50, abs=8)
    assert abs(heights[-1]) < 5


def test_a_player_who_jumps_off_a_lift_lands_on_the_ground_without_a_jolt():
    class Shaft(net.World):
        controls = Controls

        def setup(self):
            self.lifts, self.walls, self.heroes = (arcade.SpriteList() for _ in range(3))
            self.walls.append(arcade.SpriteSolidColor(9000, 20, 0, -60))
            self.lifts.append(lift := arcade.SpriteSolidColor(200, 20))
            lift.change_x = 2
            net.attach(lift, net.Predicted(everyone=True))

        @net.prefab
        def hero(self):
            self.heroes.append(hero := box(30))
            hero.engine = arcade.PhysicsEnginePlatformer(hero, self.lifts, 1, walls=self.walls)
            net.attach(hero, net.Predicted(self.move), net.Interpolated())
            return hero

        def move(self, hero, controls, dt):
            hero.change_x, hero.change_y = controls.x * 4, 12 if controls.fire else hero.change_y
            hero.engine.update()

        def on_join(self, peer):
            self.spawn(self.hero(), owner=peer, position=(self.lifts[0].center_x, 40))

    match = Match(Shaft, clients=2, link=BAD_WIFI)
    match.run(1.5)
    drawn, controls = match.clients[0].world.heroes[1], match.clients[1].controls
    controls.x, controls.fire = -1, True
    places = trace(match, lambda: drawn.center_x, 1)
    controls.x = 0
    places += trace(match, lambda: drawn.center_x, 1)
    assert max(abs(later - earlier) for earlier, later in pairwise(places)) < 9
    assert drawn.position == pytest.approx(match.server.world.heroes[1].position, abs=0.1)
    assert drawn.bottom == pytest.approx(-50, abs=1)
