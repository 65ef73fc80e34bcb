"""A race for coins through a random maze, on `arcade.PhysicsEngineSimple`.

Run it with `python -m arcade_netsync_demo.maze`. The arrow keys or WASD move.
"""

import random
from collections.abc import Callable

import arcade
from arcade import key
from arcade.types import Color

import arcade_netsync as net

TILE, COLUMNS, ROWS = 48, 19, 13
WIDTH, HEIGHT, BAR = COLUMNS * TILE, ROWS * TILE, 36
START = 1.5 * TILE, 1.5 * TILE
COINS = 12
# Pixels a tick: Arcade's Simple engine takes no account of time.
SPEED = 4
COLORS = [Color(110, 200, 255), Color(255, 130, 150), Color(150, 240, 140), Color(200, 160, 255)]

Cell = tuple[int, int]


class Controls(net.Input):
    x: float = net.axis((key.LEFT, key.A), (key.RIGHT, key.D), stick="leftx")
    y: float = net.axis((key.DOWN, key.S), (key.UP, key.W), stick="lefty")


class Runner(arcade.SpriteCircle):
    engine: arcade.PhysicsEngineSimple
    score = 0


def dig(dice: random.Random) -> set[Cell]:
    """The open cells of a maze in which every one can be reached."""
    trail, dug = [(1, 1)], {(1, 1)}
    while trail:
        x, y = trail[-1]
        ahead = [
            (to_x, to_y)
            for to_x, to_y in ((x + 2, y), (x - 2, y), (x, y + 2), (x, y - 2))
            if 0 < to_x < COLUMNS and 0 < to_y < ROWS and (to_x, to_y) not in dug
        ]
        if ahead:
            to_x, to_y = dice.choice(ahead)
            dug |= {(to_x, to_y), ((x + to_x) // 2, (y + to_y) // 2)}
            trail.append((to_x, to_y))
        else:
            trail.pop()
    return dug


def tile(image: str, cell: Cell) -> arcade.Sprite:
    x, y = cell
    return arcade.Sprite(
        f":resources:images/{image}", TILE / 128, (x + 0.5) * TILE, (y + 0.5) * TILE
    )


class Maze(net.World):
    controls = Controls

    def setup(self) -> None:
        self.bricks: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList(use_spatial_hash=True)
        self.coins: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        self.runners: arcade.SpriteList[Runner] = arcade.SpriteList()
        # The View puts its own here, so a World with no View stays silent.
        self.chime: Callable[[], object] = lambda: None
        if self.is_server:
            self.level = self.spawn(self.maze())

    @net.prefab
    def maze(self) -> arcade.Sprite:
        # Every peer rolls the same numbers here, so no wall crosses the wire.
        dice = self.net.random
        dug = dig(dice)
        cells = [(x, y) for x in range(COLUMNS) for y in range(ROWS)]
        self.bricks.extend([tile("tiles/brickGrey.png", cell) for cell in cells if cell not in dug])
        for cell in dice.sample(sorted(dug - {(1, 1)}), COINS):
            coin = tile("items/coinGold.png", cell)
            self.coins.append(coin)
            net.attach(coin)
        return arcade.Sprite()

    @net.prefab
    def runner(self, number: int) -> Runner:
        runner = Runner(14, COLORS[number % len(COLORS)])
        # In a list, because Arcade drops a bare SpriteList that is empty between two levels.
        runner.engine = arcade.PhysicsEngineSimple(runner, [self.bricks])
        self.runners.append(runner)
        net.attach(runner, net.Predicted(self.move, state=["score"]), net.Interpolated())
        return runner

    def move(self, runner: Runner, controls: Controls, dt: float) -> None:
        runner.change_x, runner.change_y = controls.x * SPEED, controls.y * SPEED
        runner.engine.update()
        for coin in net.check_for_collision_with_list(runner, self.coins):
            coin.kill()
            runner.score += 1
            self.net.once(self.chime)

    def on_join(self, peer: net.Peer) -> None:
        self.spawn(self.runner(peer.id - 1), owner=peer, position=START)

    def on_tick(self, dt: float) -> None:
        if not self.coins:
            self.level.kill()
            self.level = self.spawn(self.maze())
            for runner in self.runners:
                net.teleport(runner, START)


class MazeView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Maze]) -> None:
        super().__init__(background_color=(28, 32, 44))
        self.manager = manager
        self.scores = arcade.Text("", 12, HEIGHT + 11, font_size=14)
        manager.world.chime = arcade.load_sound(":resources:sounds/coin1.wav").play

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)

    def on_draw(self) -> None:
        world = self.manager.world
        self.clear()
        world.bricks.draw()
        world.coins.draw()
        world.runners.draw()
        self.scores.text = "     ".join(
            f"{peer.name}: {runner.score}"
            for runner in world.runners
            if (peer := net.owner(runner))
        )
        self.scores.draw()


if __name__ == "__main__":
    net.run(Maze, MazeView, size=(WIDTH, HEIGHT + BAR))
