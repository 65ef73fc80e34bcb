"""Two maps in turn, with walls and a timer. The arrows move. Add --save FILE to keep the match."""

import arcade

import arcade_netsync as net

# For each map: where its wall stands, and where its exit is.
MAPS = [((400, 400), (700, 300)), ((400, 200), (700, 100))]
START = 100, 300


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class Levels(net.World):
    controls = Controls
    number = net.field(0)

    def setup(self):
        self.players = arcade.SpriteList()
        self.walls = arcade.SpriteList()
        self.exits = arcade.SpriteList()
        if self.is_server:
            self.current = self.spawn(self.level(0))

    @net.prefab
    def level(self, number):
        wall, way_out = MAPS[number % len(MAPS)]
        self.walls.append(arcade.SpriteSolidColor(40, 400, *wall, arcade.color.GRAY))
        self.exits.append(arcade.SpriteSolidColor(40, 40, *way_out, arcade.color.GOLD))
        level = arcade.Sprite()
        level.finished = False
        return level

    @net.prefab
    def player(self):
        player = arcade.SpriteCircle(16, arcade.color.AQUA)
        player.engine = arcade.PhysicsEngineSimple(player, self.walls)
        self.players.append(player)
        net.attach(player, net.Predicted(self.move), net.Interpolated())
        return player

    def move(self, player, controls, dt):
        player.change_x, player.change_y = controls.x * 5, controls.y * 5
        player.engine.update()

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=START)

    def on_tick(self, dt):
        for player in self.players:
            if not self.current.finished and net.check_for_collision_with_list(player, self.exits):
                self.current.finished = True
                self.net.after(1, self.next_level)

    def next_level(self):
        self.number += 1
        self.current.kill()
        self.current = self.spawn(self.level(self.number))
        for player in self.players:
            net.teleport(player, START)


class LevelsView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_update(self, delta_time):
        self.manager.update(delta_time)

    def on_draw(self):
        world = self.manager.world
        self.clear()
        world.walls.draw()
        world.exits.draw()
        world.players.draw()
        self.window.set_caption(f"Level {world.number + 1}")


if __name__ == "__main__":
    net.run(Levels, LevelsView)
