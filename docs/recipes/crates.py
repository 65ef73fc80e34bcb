"""Crates that every player can push, in pymunk. The arrows move."""

import arcade
import pymunk

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class Yard(net.World):
    controls = Controls

    def setup(self):
        self.space = pymunk.Space()
        self.space.damping = 0.02
        self.boxes = arcade.SpriteList()
        if self.is_server:
            for x in (300, 400, 500):
                self.spawn(self.crate(), position=(x, 300))

    def box(self, color):
        box = arcade.SpriteSolidColor(40, 40, color=color)
        box.body = pymunk.Body(1, pymunk.moment_for_box(1, (40, 40)))
        self.space.add(box.body, pymunk.Poly.create_box(box.body, (40, 40)))
        self.boxes.append(box)
        return box

    @net.prefab
    def crate(self):
        crate = self.box(arcade.color.ORANGE)
        net.attach(crate, net.Predicted(everyone=True), body=crate.body)
        return crate

    @net.prefab
    def player(self):
        player = self.box(arcade.color.AQUA)
        net.attach(player, net.Predicted(self.move), net.Interpolated(), body=player.body)
        return player

    def move(self, player, controls, dt):
        player.body.force = controls.x * 1500, controls.y * 1500

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(100, 230 + peer.id % 5 * 60))


class YardView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        self.clear()
        self.manager.world.boxes.draw()


if __name__ == "__main__":
    net.run(Yard, YardView)
