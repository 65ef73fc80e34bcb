"""Step 0: an ordinary single-player game. W, A, S and D move you to the coin."""

import random

import arcade

WIDTH, HEIGHT, SPEED = 800, 600, 300
ROBOT = ":resources:images/animated_characters/robot/robot_idle.png"
COIN = ":resources:images/items/coinGold.png"


class Player(arcade.Sprite):
    score = 0


class Game:
    def setup(self) -> None:
        self.players = arcade.SpriteList[Player]()
        self.coin = arcade.Sprite(COIN, 0.5, 480, 300)

    def player(self) -> Player:
        player = Player(ROBOT, 0.5, 200, 300)
        self.players.append(player)
        return player

    def move(self, player: Player, x: float, y: float, dt: float) -> None:
        player.center_x = min(max(player.center_x + x * SPEED * dt, 0), WIDTH)
        player.center_y = min(max(player.center_y + y * SPEED * dt, 0), HEIGHT)

    def on_tick(self, dt: float) -> None:
        for player in arcade.check_for_collision_with_list(self.coin, self.players):
            player.score += 1
            self.coin.position = random.randrange(WIDTH), random.randrange(HEIGHT)


class GameView(arcade.View):
    def __init__(self) -> None:
        super().__init__(background_color=arcade.color.DARK_SLATE_GRAY)
        self.game = Game()
        self.game.setup()
        self.player = self.game.player()
        self.label = arcade.Text("", 10, HEIGHT - 28, font_size=16)

    def on_update(self, delta_time: float) -> None:
        keys = self.window.keyboard or dict[int, bool]()
        x, y = keys[arcade.key.D] - keys[arcade.key.A], keys[arcade.key.W] - keys[arcade.key.S]
        self.game.move(self.player, x, y, delta_time)
        self.game.on_tick(delta_time)

    def on_draw(self) -> None:
        self.clear()
        arcade.draw_sprite(self.game.coin)
        self.game.players.draw()
        self.label.text = "Score: " + "  ".join(str(player.score) for player in self.game.players)
        self.label.draw()


if __name__ == "__main__":
    arcade.Window(WIDTH, HEIGHT).run(GameView())
