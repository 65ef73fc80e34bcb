"""A burst of sparks that everyone sees, and that costs one event. The arrows move, space bursts."""

import random

import arcade

import arcade_netsync as net

SPARKS = 30
# Seconds.
SPARK_LIFE = 0.6


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)
    burst: bool = net.pressed(arcade.key.SPACE)


class Spark(arcade.SpriteCircle):
    """An ordinary sprite, which only one client has."""

    def __init__(self, position):
        super().__init__(3, arcade.color.ORANGE)
        self.position = position
        self.drift = arcade.Vec2(random.gauss(0, 120), random.gauss(0, 120))
        self.time_left = SPARK_LIFE

    def update(self, delta_time):
        self.position = self.drift * delta_time + self.position
        self.time_left -= delta_time
        if self.time_left > 0:
            self.alpha = round(255 * self.time_left / SPARK_LIFE)
        else:
            self.kill()


class Fireworks(net.World):
    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()
        self.sparks = arcade.SpriteList()

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt
        if controls.burst:
            self.burst(player.position)

    @net.effect
    def burst(self, position):
        for _ in range(SPARKS):
            self.sparks.append(Spark(position))

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))


class FireworksView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)
        self.manager.world.sparks.update(delta_time)

    def on_draw(self):
        self.clear()
        self.manager.world.players.draw()
        self.manager.world.sparks.draw()


if __name__ == "__main__":
    net.run(Fireworks, FireworksView)
