"""Football for two teams, on `arcade.PymunkPhysicsEngine`.

Run it with `python -m arcade_netsync_demo.football`. The arrow keys or WASD run, and the space
bar kicks.
"""

import math
from collections.abc import Callable
from typing import Any

import arcade
import pymunk
from arcade import key
from arcade.hitbox import RotatableHitBox
from arcade.types import Color

import arcade_netsync as net

WIDTH, HEIGHT = 960, 600
CENTER = WIDTH / 2, HEIGHT / 2
FENCE, GOAL_DEPTH, GOAL_WIDTH = 40, 50, 180
RUN_FORCE, KICK, REACH = 5000, 520, 48
# Ticks from a goal to the next kick-off.
CELEBRATION = 60
TEAMS = [Color(240, 90, 80), Color(80, 150, 250)]


class Controls(net.Input):
    x: float = net.axis((key.LEFT, key.A), (key.RIGHT, key.D), stick="leftx")
    y: float = net.axis((key.DOWN, key.S), (key.UP, key.W), stick="lefty")
    kick: bool = net.pressed(key.SPACE, "a")


class Disc(arcade.SpriteCircle):
    """The engine makes a body from the hit box, and Arcade's for a circle has few corners."""

    def __init__(self, radius: int, color: Color) -> None:
        super().__init__(radius, color)
        turns = [math.tau * n / 16 for n in range(16)]
        corners = [(round(radius * math.cos(t), 2), round(radius * math.sin(t), 2)) for t in turns]
        self.hit_box = RotatableHitBox(corners)


class Ball(Disc):
    kick_off_in = 0


class Football(net.World):
    controls = Controls
    space: arcade.PymunkPhysicsEngine
    score = net.field((0, 0))

    def setup(self) -> None:
        self.space = engine = arcade.PymunkPhysicsEngine(damping=0.5)
        self.pitch: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        self.movers: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        # The View puts its own here, so a World with no View stays silent.
        self.play: Callable[[str], object] = lambda name: None
        for y in (0, HEIGHT):
            self.add_fence(WIDTH / 2, y, WIDTH, 2 * FENCE)
        for x, color in zip((0, WIDTH), TEAMS, strict=True):
            goal = arcade.SpriteSolidColor(2 * FENCE + GOAL_DEPTH, GOAL_WIDTH, x, HEIGHT / 2, color)
            self.pitch.append(goal)
            engine.add_sprite(goal, body_type=engine.STATIC, collision_type="goal")
            shape = engine.get_physics_object(goal).shape
            assert shape is not None
            shape.sensor = True
            self.add_fence(x, HEIGHT / 2, 2 * FENCE, HEIGHT)
            for y in (0, HEIGHT):
                self.add_fence(x, y, 2 * (FENCE + GOAL_DEPTH), HEIGHT - GOAL_WIDTH)
        self.ball = ball = Ball(12, Color(255, 255, 255))
        ball.position = CENTER
        self.movers.append(ball)
        engine.add_sprite(ball, elasticity=0.8, max_velocity=900, collision_type="ball")
        engine.add_collision_handler("ball", "goal", begin_handler=self.on_goal)
        net.attach(ball, net.Predicted(self.roll, state=["kick_off_in"], everyone=True))

    def add_fence(self, x: float, y: float, width: int, height: int) -> None:
        fence = arcade.SpriteSolidColor(width, height, x, y, Color(24, 60, 36))
        self.pitch.append(fence)
        self.space.add_sprite(fence, elasticity=1, body_type=self.space.STATIC)

    @net.prefab
    def player(self, team: int) -> Disc:
        player = Disc(20, TEAMS[team])
        self.movers.append(player)
        self.space.add_sprite(
            player, mass=4, moment_of_inertia=self.space.MOMENT_INF, elasticity=0.4, damping=0.02
        )
        # Every client predicts every player, so that they all meet the ball in the same present.
        net.attach(player, net.Predicted(self.run, everyone=True))
        return player

    def run(self, player: Disc, controls: Controls, dt: float) -> None:
        heading = pymunk.Vec2d(controls.x, controls.y)
        self.space.apply_force(player, heading * RUN_FORCE / max(heading.length, 1))
        ball = self.space.get_physics_object(self.ball).body
        assert ball is not None
        offset = ball.position - player.position
        if controls.kick and offset.length < REACH:
            ball.apply_impulse_at_world_point(offset.normalized() * KICK, ball.position)
            self.thud()

    @net.effect
    def thud(self) -> None:
        self.play("hit2")

    def roll(self, ball: Ball, controls: None, dt: float) -> None:
        if ball.kick_off_in == 1:
            self.space.set_velocity(ball, (0, 0))
            net.teleport(ball, CENTER)
        ball.kick_off_in = max(ball.kick_off_in - 1, 0)

    def on_goal(self, ball: Ball, goal: arcade.Sprite, *details: Any) -> bool:
        if not ball.kick_off_in:
            ball.kick_off_in = CELEBRATION
            self.net.once(self.play, "upgrade1")
            if self.is_server:
                red, blue = self.score
                self.score = (red + 1, blue) if goal.center_x > CENTER[0] else (red, blue + 1)
        return True

    def on_join(self, peer: net.Peer) -> None:
        row, team = divmod(peer.id - 1, 2)
        place = WIDTH * (0.25 + team / 2), HEIGHT / 2 + (0, 90, -90, 180, -180)[row % 5]
        self.spawn(self.player(team), owner=peer, position=place)


class FootballView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Football]) -> None:
        super().__init__(background_color=(52, 130, 70))
        self.manager = manager
        self.score = arcade.Text("", WIDTH / 2, HEIGHT - 30, font_size=20, anchor_x="center")
        names = "hit2", "upgrade1"
        sounds = {name: arcade.load_sound(f":resources:sounds/{name}.wav") for name in names}
        manager.world.play = lambda name: sounds[name].play()

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)

    def on_draw(self) -> None:
        world, chalk = self.manager.world, (150, 200, 160)
        self.clear()
        arcade.draw_line(WIDTH / 2, 0, WIDTH / 2, HEIGHT, chalk, 2)
        arcade.draw_circle_outline(*CENTER, 70, chalk, 2)
        world.pitch.draw()
        world.movers.draw()
        if (own := world.net.player) is not None:
            arcade.draw_circle_outline(own.center_x, own.center_y, 22, arcade.color.WHITE, 2)
        self.score.text = "{} : {}".format(*world.score)
        self.score.draw()


if __name__ == "__main__":
    net.run(Football, FootballView, size=(WIDTH, HEIGHT))
