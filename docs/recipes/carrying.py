"""A flag to carry. The arrows move, and space picks it up or puts it down."""

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)
    grab: bool = net.pressed(arcade.key.SPACE)


class Capture(net.World):
    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()
        self.flag = arcade.Sprite(":resources:images/items/flagRed1.png", 0.4, 500, 300)
        net.attach(self.flag, net.Interpolated())

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        player.carrying = False
        self.players.append(player)
        net.attach(player, net.Predicted(self.move, state=["carrying"]), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt
        if controls.grab:
            self.grab(player)

    def grab(self, player):
        taken = any(each.carrying for each in self.players)
        if player.carrying:
            player.carrying = False
            self.net.set_parent(self.flag, None)
        elif not taken and net.check_for_collision(player, self.flag):
            player.carrying = True
            self.net.set_parent(self.flag, player, offset=(20, 20))

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))


class CaptureView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.players.draw()
        arcade.draw_sprite(world.flag)


if __name__ == "__main__":
    net.run(Capture, CaptureView)
