"""A comet with a tail, which is a component of the game's own. Arrow keys steer it."""

from collections import deque

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class Trail(net.Component):
    """Remembers where its sprite has been."""

    sync = "predicted"

    def __init__(self, length):
        self.length = length

    def on_attach(self, sprite):
        sprite.trail = deque(maxlen=self.length)

    def on_step(self, sprite, controls, dt):
        sprite.trail.append((round(sprite.center_x), round(sprite.center_y)))

    def save(self, sprite):
        return list(sprite.trail)

    def load(self, sprite, value):
        sprite.trail = deque(value, maxlen=self.length)


class Sky(net.World):
    controls = Controls

    def setup(self):
        self.comets = arcade.SpriteList()

    @net.prefab
    def comet(self):
        comet = arcade.SpriteCircle(12, arcade.color.GOLD)
        self.comets.append(comet)
        net.attach(comet, net.Predicted(self.fly), net.Interpolated(), Trail(length=20))
        return comet

    def fly(self, comet, controls, dt):
        comet.center_x += controls.x * 300 * dt
        comet.center_y += controls.y * 300 * dt

    def on_join(self, peer):
        self.spawn(self.comet(), owner=peer, position=(100 + 100 * (peer.id % 7), 300))


class SkyView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        self.clear()
        for comet in self.manager.world.comets:
            for size, (x, y) in enumerate(comet.trail, 1):
                arcade.draw_circle_filled(x, y, size / 2, arcade.color.ORANGE)
        self.manager.world.comets.draw()


if __name__ == "__main__":
    net.run(Sky, SkyView)
