"""Step 6, with bullets that are sprites. Click to fire. L turns the rewind off and on."""

import math

import arcade

import arcade_netsync as net

WIDTH, HEIGHT, SPEED, BULLET_SPEED = 800, 600, 300, 900
ROBOT = ":resources:images/animated_characters/robot/robot_idle.png"


class Controls(net.Input):
    x: float = net.axis(arcade.key.A, arcade.key.D)
    y: float = net.axis(arcade.key.S, arcade.key.W)
    fire: bool = net.pressed(arcade.MOUSE_BUTTON_LEFT)
    aim: tuple[float, float] = net.pointer()


class Player(arcade.Sprite):
    score = 0


class Game(net.World):
    controls = Controls

    def setup(self) -> None:
        self.players = arcade.SpriteList[Player]()
        self.bullets = arcade.SpriteList[arcade.Sprite]()
        if self.is_server:
            self.bot = self.net.add_bot("Bot")

    @net.prefab
    def player(self) -> Player:
        player = Player(ROBOT, 0.5)
        self.players.append(player)
        net.attach(
            player, net.Predicted(self.move), net.Interpolated(), net.ServerAuthoritative(score=0)
        )
        return player

    @net.prefab
    def bullet(self, velocity: arcade.Vec2) -> arcade.Sprite:
        bullet = arcade.SpriteCircle(5, arcade.color.YELLOW)
        bullet.velocity = velocity
        self.bullets.append(bullet)
        net.attach(bullet, net.Predicted(self.fly), net.Interpolated())
        return bullet

    def on_join(self, peer: net.Peer) -> None:
        self.spawn(self.player(), owner=peer, position=(400, 400 if peer.id == 1 else 150))

    def move(self, player: Player, controls: Controls, dt: float) -> None:
        player.center_x = min(max(player.center_x + controls.x * SPEED * dt, 0), WIDTH)
        player.center_y = min(max(player.center_y + controls.y * SPEED * dt, 0), HEIGHT)
        heading = arcade.Vec2(*controls.aim) - arcade.Vec2(*player.position)
        if controls.fire and heading.length():
            recipe = self.bullet(heading.normalize() * BULLET_SPEED)
            self.spawn(recipe, owner=net.owner(player), position=player.position)

    def fly(self, bullet: arcade.Sprite, controls: Controls, dt: float) -> None:
        bullet.center_x += bullet.change_x * dt
        bullet.center_y += bullet.change_y * dt
        shooter = net.owner(bullet)
        for target in net.check_for_collision_with_list(bullet, self.players):
            if net.owner(target) is not shooter:
                bullet.kill()
                if self.is_server and shooter:
                    self.net.player_of(shooter).score += 1
                return
        if not (0 <= bullet.center_x <= WIDTH and 0 <= bullet.center_y <= HEIGHT):
            bullet.kill()

    def on_tick(self, dt: float) -> None:
        self.bot.controls.x = math.cos(self.tick * dt)


class GameView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Game]) -> None:
        super().__init__(background_color=arcade.color.DARK_SLATE_GRAY)
        self.manager, self.game = manager, manager.world
        self.label = arcade.Text("", 10, HEIGHT - 28, font_size=16)

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)

    def on_draw(self) -> None:
        self.clear()
        self.game.players.draw()
        self.game.bullets.draw()
        self.label.text = "Score: " + "  ".join(str(player.score) for player in self.game.players)
        self.label.draw()

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol == arcade.key.L:
            self.manager.features.lag_compensation = not self.manager.features.lag_compensation


if __name__ == "__main__":
    net.run(Game, GameView, size=(WIDTH, HEIGHT))
