"""Bots play through the same controls as people: they hunt, shoot, and hide when it hurts."""

from __future__ import annotations

import functools
import math
import random
from collections.abc import Callable
from typing import TYPE_CHECKING

from pymunk import Vec2d

from . import maps
from .maps import Cell
from .things import Controls, Tank

if TYPE_CHECKING:
    from .rules import Shooter

# Ticks: between two decisions, in cover after a hit, and before a new tank is fair game.
THINK, HIDE, MERCY = 15, 100, 150
# A bot hides when a hit leaves it with this much health or less.
SHAKEN = 60
# Pixels: how near a bot likes to fight, how far it opens fire, and how badly it aims.
NEAR, FAR, SHAKE = 220, 520, 26


class Brain:
    def __init__(self, world: Shooter, seed: int) -> None:
        self.world, self.dice = world, random.Random(seed)
        self.route: list[Cell] = []
        self.wait = seed % THINK
        self.health = self.hide_until = 0
        self.mark = Vec2d(maps.WIDTH / 2, maps.HEIGHT / 2)

    def steer(self, tank: Tank | None, controls: Controls) -> None:
        """Call it once a tick."""
        if tank is None:
            self.route, controls.fire = [], False
            return
        self.wait -= 1
        if self.wait <= 0:
            self.wait = THINK
            self.think(tank, controls)
        if self.route and math.dist(tank.position, maps.center_of(self.route[0])) < maps.TILE / 3:
            del self.route[0]
        goal = maps.center_of(self.route[0]) if self.route else tank.position
        heading = (Vec2d(*goal) - tank.position).normalized() * 0.75
        controls.x, controls.y = heading
        controls.aim = Vec2d(*controls.aim).interpolate_to(self.mark, 0.25)

    def think(self, tank: Tank, controls: Controls) -> None:
        world, dice = self.world, self.dice
        enemies = [t.position for t in world.tanks if t is not tank and world.tick - t.born > MERCY]
        if not enemies:
            self.route, controls.fire = [], False
            return
        enemy = min(enemies, key=lambda place: math.dist(place, tank.position))
        distance = math.dist(enemy, tank.position)
        in_sight = distance < FAR and not world.wall_between(tank.position, enemy)
        # It fires once it has had a moment to turn.
        controls.fire = in_sight and self.mark.get_distance(enemy) < 150 and dice.random() < 0.6
        controls.throw = in_sight and 200 < distance < 350 and dice.random() < 0.05
        self.mark = Vec2d(dice.gauss(0, SHAKE), dice.gauss(0, SHAKE)) + enemy
        if tank.health < self.health and tank.health <= SHAKEN:
            self.hide_until = world.tick + HIDE
        self.health = tank.health
        if world.tick < self.hide_until:
            self.go(tank, lambda cell: world.wall_between(maps.center_of(cell), enemy))
        elif not in_sight or distance > 1.5 * NEAR:
            self.go(tank, lambda cell: cell == maps.cell_at(enemy))
        elif not self.route or distance < NEAR:
            here = maps.cell_at(tank.position)
            self.go(tank, lambda cell: math.dist(cell, here) >= 2 and dice.random() < 0.2)

    def go(self, tank: Tank, is_goal: Callable[[Cell], bool]) -> None:
        """Plan the shortest route to the nearest cell that will do."""
        floor, start = _floor(self.world.map_name), maps.cell_at(tank.position)
        routes: dict[Cell, list[Cell]] = {start: []}
        queue = [start]
        for cell in queue:
            if is_goal(cell):
                self.route = routes[cell]
                return
            for step in floor.get(cell, ()):
                if step not in routes:
                    routes[step] = [*routes[cell], step]
                    queue.append(step)


@functools.cache
def _floor(name: str) -> dict[Cell, list[Cell]]:
    """Each open cell's neighbours. A diagonal step needs room on both sides."""
    free = set(maps.cells(name, ".cS"))
    steps = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    return {
        (x, y): [
            (x + i, y + j) for i, j in steps if {(x + i, y + j), (x + i, y), (x, y + j)} <= free
        ]
        for x, y in free
    }
