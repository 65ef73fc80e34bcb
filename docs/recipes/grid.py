"""Ground to dig and build on. A click uses the tool: 1 digs, 2 lays earth and 3 lays stone."""

import arcade

import arcade_netsync as net

CELL, COLUMNS, ROWS = 20, 40, 30
AIR, EARTH, STONE = range(3)
COLORS = [arcade.color.SKY_BLUE, arcade.color.BROWN, arcade.color.GRAY]


class Controls(net.Input):
    tool: int = net.choice(arcade.key.KEY_1, arcade.key.KEY_2, arcade.key.KEY_3)
    aim: tuple[float, float] = net.pointer()
    use: bool = net.pressed(arcade.MOUSE_BUTTON_LEFT)


class Ground(net.World):
    controls = Controls
    grid = net.field([[EARTH if row < 20 else AIR] * COLUMNS for row in range(ROWS)])

    def on_tick(self, dt):
        for peer in self.net.peers:
            x, y = peer.controls.aim
            row, column = int(y // CELL), int(x // CELL)
            if peer.controls.use and 0 <= row < ROWS and 0 <= column < COLUMNS:
                self.grid[row][column] = peer.controls.tool


class GroundView(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager
        self.tiles = arcade.SpriteList()
        for row in range(ROWS):
            for column in range(COLUMNS):
                x, y = (column + 0.5) * CELL, (row + 0.5) * CELL
                self.tiles.append(arcade.SpriteSolidColor(CELL, CELL, x, y))

    def on_update(self, delta_time):
        self.manager.update(delta_time)
        cells = [cell for row in self.manager.world.grid for cell in row]
        for tile, cell in zip(self.tiles, cells, strict=True):
            tile.color = COLORS[cell]

    def on_draw(self):
        self.clear()
        self.tiles.draw()


if __name__ == "__main__":
    net.run(Ground, GroundView)
