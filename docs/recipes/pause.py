"""A pause for everyone. The arrows move, and P pauses or plays on."""

from dataclasses import dataclass

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


@dataclass
class Pause:
    paused: bool


class Timed(net.World):
    controls = Controls
    seconds = net.field(0)

    def setup(self):
        self.players = arcade.SpriteList()

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))

    def on_tick(self, dt):
        self.seconds = int(self.tick * dt)

    @net.on_server(Pause)
    def on_pause(self, message, peer):
        self.net.paused = message.paused


class TimedView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.players.draw()
        self.window.set_caption("Paused" if world.net.paused else f"{world.seconds} s")

    def on_key_press(self, symbol, modifiers):
        world = self.manager.world
        if symbol == arcade.key.P:
            world.net.send(Pause(not world.net.paused))


if __name__ == "__main__":
    net.run(Timed, TimedView)
