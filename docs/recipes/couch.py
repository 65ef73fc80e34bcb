"""Two players on one keyboard, alone or online. One has the arrows, the other W, A, S and D."""

import arcade

import arcade_netsync as net

COLORS = [arcade.color.AQUA, arcade.color.ORANGE, arcade.color.PINK, arcade.color.LIME]


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT, stick="leftx")
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP, stick="lefty")


class SecondKeys(Controls):
    x: float = net.axis(arcade.key.A, arcade.key.D)
    y: float = net.axis(arcade.key.S, arcade.key.W)


class Couch(net.World):
    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()

    @net.prefab
    def player(self, number):
        player = arcade.SpriteCircle(16, COLORS[number % len(COLORS)])
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        player.center_x += controls.x * 300 * dt
        player.center_y += controls.y * 300 * dt

    def on_join(self, peer):
        self.spawn(self.player(peer.id), owner=peer, position=(400, 100 + peer.id % 8 * 50))


class CouchView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager
        if manager.playback is None:
            self.second = manager.add_player("Guest", keys=SecondKeys)

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.players.draw()


if __name__ == "__main__":
    net.run(Couch, CouchView)
