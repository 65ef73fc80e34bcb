"""Coins that vanish as you touch them, and that only one player gets. The arrows move."""

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class Coins(net.World):
    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()
        self.coins = arcade.SpriteList()

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        player.score = 0
        self.players.append(player)
        net.attach(player, net.Predicted(self.move, state=["score"]), net.Interpolated())
        return player

    @net.prefab
    def coin(self):
        coin = arcade.Sprite(":resources:images/items/coinGold.png", 0.4)
        self.coins.append(coin)
        return coin

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt
        for coin in net.check_for_collision_with_list(player, self.coins):
            coin.kill()
            player.score += 1

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))

    def on_tick(self, dt):
        if not self.coins:
            for x in (100, 200, 300, 500, 600, 700):
                self.spawn(self.coin(), position=(x, 300))


class CoinsView(arcade.View):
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
        self.window.set_caption(f"Scores: {[player.score for player in world.players]}")


if __name__ == "__main__":
    net.run(Coins, CoinsView)
