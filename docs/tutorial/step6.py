"""Step 6: a shooter. Click to fire. L turns the rewind off and on, and Tab shows it."""

import math
import random
from dataclasses import dataclass

import arcade
import pymunk

import arcade_netsync as net

WIDTH, HEIGHT, SPEED = 800, 600, 300
ROBOT = ":resources:images/animated_characters/robot/robot_idle.png"
COIN = ":resources:images/items/coinGold.png"
CRATE = ":resources:images/tiles/boxCrate_double.png"


class Controls(net.Input):
    x: float = net.axis(arcade.key.A, arcade.key.D)
    y: float = net.axis(arcade.key.S, arcade.key.W)
    dash: bool = net.pressed(arcade.key.SPACE)
    fire: bool = net.pressed(arcade.MOUSE_BUTTON_LEFT)
    aim: tuple[float, float] = net.pointer()


@dataclass
class Shot:
    start: tuple[float, float]
    end: tuple[float, float]


class Player(arcade.Sprite):
    score = 0
    # Ticks until it can dash again.
    recharge = 0
    body: pymunk.Body


class Game(net.World):
    controls = Controls

    def setup(self) -> None:
        self.players = arcade.SpriteList[Player]()
        self.coin = arcade.Sprite(COIN, 0.5, 480, 300)
        net.attach(self.coin)
        self.crates = arcade.SpriteList[arcade.Sprite]()
        self.tracers: list[tuple[int, Shot]] = []
        self.space = pymunk.Space()
        self.space.damping = 0.05
        corners = [(-20, -20), (WIDTH + 20, -20), (WIDTH + 20, HEIGHT + 20), (-20, HEIGHT + 20)]
        for n in range(4):
            self.space.add(pymunk.Segment(self.space.static_body, corners[n - 1], corners[n], 20))
        if self.is_server:
            for n in range(6):
                self.spawn(self.crate(), position=(450 + n % 2 * 60, 90 + n // 2 * 60))
            self.bot = self.net.add_bot("Bot")

    @net.prefab
    def crate(self) -> arcade.Sprite:
        crate = arcade.Sprite(CRATE, 48 / 128)
        self.crates.append(crate)
        body = pymunk.Body(1, pymunk.moment_for_box(1, (48, 48)))
        self.space.add(body, pymunk.Poly.create_box(body, (48, 48)))
        net.attach(crate, net.Predicted(everyone=True), body=body)
        return crate

    @net.prefab
    def player(self) -> Player:
        player = Player(ROBOT, 0.5, 200, 300)
        self.players.append(player)
        player.body = pymunk.Body(5, math.inf)
        self.space.add(player.body, pymunk.Circle(player.body, 24))
        net.attach(
            player,
            net.Predicted(self.move, state=["recharge"]),
            net.Interpolated(),
            net.LagCompensated(),
            net.ServerAuthoritative(score=0),
            body=player.body,
        )
        return player

    def on_join(self, peer: net.Peer) -> None:
        self.spawn(self.player(), owner=peer, position=(200, 280 if peer.id == 1 else 100))

    def move(self, player: Player, controls: Controls, dt: float) -> None:
        if controls.dash and player.recharge == 0:
            player.recharge = 60
        player.recharge = max(player.recharge - 1, 0)
        speed = 3 * SPEED if player.recharge > 50 else SPEED
        wanted = pymunk.Vec2d(controls.x, controls.y) * speed
        player.body.force = (wanted - player.body.velocity) * 150
        if controls.fire:
            self.shoot(player, controls.aim)

    def shoot(self, player: Player, aim: tuple[float, float]) -> None:
        start = player.body.position
        end = start + (aim - start).normalized() * 1000
        with self.rewind(net.owner(player)) as past:
            hit = past.raycast(start, end, ignore=player)
        self.net.emit(Shot(start, hit.point if hit else end))
        if self.is_server and hit and isinstance(hit.sprite, Player):
            player.score += 1

    @net.on_client(Shot)
    def on_shot(self, shot: Shot) -> None:
        self.tracers = [*self.tracers[-20:], (self.tick, shot)]

    def on_tick(self, dt: float) -> None:
        self.bot.controls.x = math.cos(2 * self.tick * dt)
        self.bot.controls.y = math.sin(2 * self.tick * dt)
        for player in arcade.check_for_collision_with_list(self.coin, self.players):
            player.score += 1
            self.coin.position = random.randrange(WIDTH), random.randrange(HEIGHT)


class GameView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Game]) -> None:
        super().__init__(background_color=arcade.color.DARK_SLATE_GRAY)
        self.manager, self.game = manager, manager.world
        self.label = arcade.Text("", 10, HEIGHT - 28, font_size=16)
        self.show_overlay = False

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)

    def on_draw(self) -> None:
        self.clear()
        arcade.draw_sprite(self.game.coin)
        self.game.crates.draw()
        self.game.players.draw()
        for tick, shot in self.game.tracers:
            if self.game.tick - tick < 10:
                arcade.draw_line(*shot.start, *shot.end, arcade.color.YELLOW, 3)
        self.label.text = "Score: " + "  ".join(str(player.score) for player in self.game.players)
        self.label.draw()
        if self.show_overlay:
            net.draw_overlay(self.manager, position=(WIDTH - 260, HEIGHT - 10))

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol == arcade.key.TAB:
            self.show_overlay = not self.show_overlay
        elif symbol == arcade.key.L:
            self.manager.features.lag_compensation = not self.manager.features.lag_compensation


if __name__ == "__main__":
    net.run(Game, GameView, size=(WIDTH, HEIGHT))
