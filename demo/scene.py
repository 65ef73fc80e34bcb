"""Draws one World of the shooter, with its tracers, blasts and sounds."""

import functools
import math
import random

import arcade
from arcade.types import Color

import arcade_netsync as net

from . import maps
from .rules import Shooter
from .style import BAD, GOLD, GOOD, INK, NIGHT, Writer
from .things import FULL_HEALTH, IMAGES, Blast, Notice, Shot

# Seconds for which each kind of news stays on screen.
LIFE = {Shot: 0.25, Blast: 0.45, Notice: 7.0}
FIRE = Color(255, 140, 40)


@functools.cache
def _sound(name: str) -> arcade.Sound:
    return arcade.load_sound(f":resources:sounds/{name}.wav")


class Scene:
    def __init__(self, world: Shooter, volume: float = 0) -> None:
        self.world, self.volume = world, volume
        self.time = 0.0
        self.showing: list[tuple[float, Shot | Blast | Notice]] = []
        self._names = Writer()
        self._ground = arcade.SpriteList[arcade.Sprite]()
        dice = random.Random(0)
        for x in range(maps.COLUMNS):
            for y in range(maps.ROWS):
                image = f"{IMAGES}/topdown_tanks/tileSand{dice.choice('12')}.png"
                self._ground.append(arcade.Sprite(image, maps.TILE / 63, *maps.center_of((x, y))))

    @property
    def notices(self) -> list[Notice]:
        return [event for _, event in self.showing if isinstance(event, Notice)]

    def update(self, delta_time: float) -> None:
        self.time += delta_time
        self.showing = [(at, e) for at, e in self.showing if self.time - at < LIFE[type(e)]]
        while self.world.news:
            event = self.world.news.popleft()
            self.showing.append((self.time, event))
            if isinstance(event, Shot):
                mine = event.shooter is self.world.net.me
                self._play("hit3" if mine and event.on_target else "laser2", 0.7 if mine else 0.15)
            elif isinstance(event, Blast):
                self._play("explosion2", 0.5)
            elif event.spoken:
                self._play("coin2", 0.4)

    def draw(self) -> None:
        """Draws in world coordinates, so activate a camera first."""
        world = self.world
        for sprites in (self._ground, world.stones, world.crates):
            sprites.draw()
        if (own := world.tank_of(world.net.me)) is not None:
            arcade.draw_circle_filled(*own.position, 31, (255, 255, 255, 130))
        world.tanks.draw()
        world.grenades.draw()
        for drone in world.drones:
            arcade.draw_circle_filled(drone.center_x + 10, drone.center_y - 16, 15, (0, 0, 0, 45))
        world.drones.draw()
        for at, event in self.showing:
            left = 1 - (self.time - at) / LIFE[type(event)]
            if isinstance(event, Shot):
                self._draw_shot(event, left)
            elif isinstance(event, Blast):
                _draw_blast(event, left)
        for tank in world.tanks:
            x, y, share = tank.center_x, tank.center_y + 31, tank.health / FULL_HEALTH
            arcade.draw_lbwh_rectangle_filled(x - 21, y - 1, 42, 7, NIGHT)
            arcade.draw_lbwh_rectangle_filled(
                x - 20, y, 40 * share, 5, GOOD if share > 0.4 else BAD
            )
            if (peer := net.owner(tank)) is not None:
                self._names.write(peer.name, x, y + 15, NIGHT, 11, "center")
        self._names.end_frame()

    def _draw_shot(self, shot: Shot, left: float) -> None:
        (x, y), alpha = shot.end, round(255 * left)
        arcade.draw_line(*shot.start, x, y, FIRE.replace(a=alpha), 1 + 4 * left)
        arcade.draw_circle_filled(*shot.start, 9 * left, GOLD)
        arcade.draw_circle_filled(x, y, 2 + 5 * left, (GOLD if shot.on_target else INK)[:3])
        if shot.on_target and shot.shooter is self.world.net.me:
            corners = [(-1, -1), (-1, 1), (1, -1), (1, 1)]
            marker = [(x + i * reach, y + j * reach) for i, j in corners for reach in (6, 16)]
            arcade.draw_lines(marker, NIGHT, 6)
            arcade.draw_lines(marker, INK, 3)

    def _play(self, name: str, loudness: float) -> None:
        if self.volume:
            _sound(name).play(self.volume * loudness)


def _draw_blast(blast: Blast, left: float) -> None:
    radius, alpha = blast.radius * math.sqrt(1.05 - left), round(220 * left)
    arcade.draw_circle_filled(*blast.center, radius, FIRE.replace(a=alpha))
    arcade.draw_circle_filled(*blast.center, radius * 0.6, GOLD.replace(a=alpha))
    arcade.draw_circle_outline(*blast.center, radius, INK.replace(a=alpha), 3)
