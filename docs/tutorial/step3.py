"""Step 3: a predicted dash on the space bar, and a push that only the server knows of."""

import random

import arcade

import arcade_netsync as net

WIDTH, HEIGHT, SPEED = 800, 600, 300
ROBOT = ":resources:images/animated_characters/robot/robot_idle.png"
COIN = ":resources:images/items/coinGold.png"


class Controls(net.Input):
    x: float = net.axis(arcade.key.A, arcade.key.D)
    y: float = net.axis(arcade.key.S, arcade.key.W)
    dash: bool = net.pressed(arcade.key.SPACE)


class Player(arcade.Sprite):
    score = 0
    # Ticks until it can dash again.
    recharge = 0


class Game(net.World):
    controls = Controls

    def setup(self) -> None:
        self.players = arcade.SpriteList[Player]()
        self.coin = arcade.Sprite(COIN, 0.5, 480, 300)
        net.attach(self.coin)

    @net.prefab
    def player(self) -> Player:
        player = Player(ROBOT, 0.5, 200, 300)
        self.players.append(player)
        net.attach(
            player,
            net.Predicted(self.move, state=["recharge"]),
            net.ServerAuthoritative(score=0),
        )
        return player

    def on_join(self, peer: net.Peer) -> None:
        self.spawn(self.player(), owner=peer)

    def move(self, player: Player, controls: Controls, dt: float) -> None:
        if controls.dash and player.recharge == 0:
            player.recharge = 60
        player.recharge = max(player.recharge - 1, 0)
        speed = 3 * SPEED if player.recharge > 50 else SPEED
        player.center_x = min(max(player.center_x + controls.x * speed * dt, 0), WIDTH)
        player.center_y = min(max(player.center_y + controls.y * speed * dt, 0), HEIGHT)

    def on_tick(self, dt: float) -> None:
        for player in arcade.check_for_collision_with_list(self.coin, self.players):
            player.score += 1
            self.coin.position = random.randrange(WIDTH), random.randrange(HEIGHT)
            # The client cannot foresee this, so it will be corrected.
            player.center_x -= 80


class GameView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Game]) -> None:
        super().__init__(background_color=arcade.color.DARK_SLATE_GRAY)
        self.manager, self.game = manager, manager.world
        self.label = arcade.Text("", 10, HEIGHT - 28, font_size=16)

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)

    def on_draw(self) -> None:
        self.clear()
        arcade.draw_sprite(self.game.coin)
        self.game.players.draw()
        self.label.text = "Score: " + "  ".join(str(player.score) for player in self.game.players)
        self.label.draw()
        net.draw_overlay(self.manager, position=(WIDTH - 260, HEIGHT - 10))


if __name__ == "__main__":
    net.run(Game, GameView, size=(WIDTH, HEIGHT))
