"""Two rooms with a door between them, and players in both at once. The arrows move."""

import arcade

import arcade_netsync as net

# Each room's colour, where its wall stands, and which room its door leads to.
ROOMS = {
    "garden": (arcade.color.GREEN, 250, "cellar"),
    "cellar": (arcade.color.BROWN, 550, "garden"),
}


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class House(net.World):
    controls = Controls
    rooms = net.field({})

    def setup(self):
        self.players = arcade.SpriteList()
        self.walls = arcade.SpriteList()
        self.doors = arcade.SpriteList()
        if self.is_server:
            for name in ROOMS:
                self.rooms[name] = self.spawn(self.room(name))

    @net.prefab
    def room(self, name):
        color, wall_x, leads_to = ROOMS[name]
        self.walls.append(arcade.SpriteSolidColor(40, 400, wall_x, 300, color))
        door = arcade.SpriteSolidColor(80, 20, 400, 560, arcade.color.GOLD)
        door.leads_to = leads_to
        self.doors.append(door)
        room = arcade.Sprite()
        net.attach(room, net.Zone())
        return room

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        player.engine = arcade.PhysicsEngineSimple(player, self.walls)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        player.velocity = controls.x * 5, controls.y * 5
        player.engine.update()
        for door in net.check_for_collision_with_list(player, self.doors):
            self.net.set_zone(player, self.rooms[door.leads_to], position=(400, 100))

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300), zone=self.rooms["garden"])


class HouseView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.walls.draw()
        world.doors.draw()
        world.players.draw()


if __name__ == "__main__":
    net.run(House, HouseView)
