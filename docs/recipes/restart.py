"""A new round with a new level, in the same match. The arrows move, and R restarts."""

from dataclasses import dataclass

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


@dataclass
class Restart:
    pass


class Rounds(net.World):
    controls = Controls
    round = net.field(0)

    def setup(self):
        self.players = arcade.SpriteList()
        self.coins = arcade.SpriteList()
        if self.is_server:
            self.start_round()

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    @net.prefab
    def level(self):
        for _ in range(10):
            coin = arcade.Sprite(":resources:images/items/coinGold.png", 0.4)
            coin.position = self.net.random.randrange(800), self.net.random.randrange(350, 600)
            self.coins.append(coin)
            net.attach(coin)
        return arcade.Sprite()

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt
        for coin in net.check_for_collision_with_list(player, self.coins):
            coin.kill()

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))

    def start_round(self):
        self.round += 1
        self.current_level = self.spawn(self.level())
        for peer in self.net.peers:
            self.on_join(peer)

    @net.on_server(Restart)
    def on_restart(self, message, peer):
        for sprite in (self.current_level, *self.players):
            sprite.kill()
        self.start_round()


class RoundsView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.coins.draw()
        world.players.draw()
        self.window.set_caption(f"Round {world.round}")

    def on_key_press(self, symbol, modifiers):
        if symbol == arcade.key.R:
            self.manager.world.net.send(Restart())


if __name__ == "__main__":
    net.run(Rounds, RoundsView)
