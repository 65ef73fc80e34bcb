"""A truck for whoever gets in first. The arrows move, and space gets in or out."""

import arcade

import arcade_netsync as net


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)
    door: bool = net.pressed(arcade.key.SPACE)


class Yard(net.World):
    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()
        self.truck = arcade.SpriteSolidColor(90, 50, 500, 300, arcade.color.ORANGE)
        net.attach(self.truck, net.Predicted(self.drive), net.Interpolated())

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        peer, driver = net.owner(player), net.owner(self.truck)
        if peer is not driver:
            player.center_x += controls.x * 150 * dt
            player.center_y += controls.y * 150 * dt
        if controls.door and self.is_server:
            if peer is driver:
                self.get_out(player)
            elif driver is None and net.check_for_collision(player, self.truck):
                self.get_in(player)

    def drive(self, truck, controls, dt):
        if controls is not None:
            truck.center_x += controls.x * 400 * dt
            truck.center_y += controls.y * 400 * dt

    def get_in(self, player):
        self.net.set_owner(self.truck, net.owner(player))
        self.net.set_parent(player, self.truck, offset=(20, 0))
        self.net.set_player(net.owner(player), self.truck)

    def get_out(self, player):
        self.net.set_owner(self.truck, None)
        self.net.set_parent(player, None)
        self.net.set_player(net.owner(player), player)

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))

    def on_leave(self, peer):
        if net.owner(self.truck) is peer:
            self.net.set_owner(self.truck, None)


class YardView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        arcade.draw_sprite(world.truck)
        world.players.draw()


if __name__ == "__main__":
    net.run(Yard, YardView)
