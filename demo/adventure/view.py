"""Drawing the adventure. It never asks which map a sprite is on: this client has only one."""

import math
import random
from dataclasses import dataclass

import arcade
from arcade.types import Color

import arcade_netsync as net

from ..style import BAD, DIM, GOLD, GOOD, INK, NIGHT, Writer, load_fonts
from .rules import HEARTS, Adventure
from .things import HEIGHT, SPECIES, WIDTH, Hero, Point, texture

# Pixels of the bars above and below the map.
BAR = 40
SIZE = WIDTH, HEIGHT + 2 * BAR
TITLES = {"village": "The village", "cave": "The cave", "keep": "Slime Keep"}
GOALS = {
    "key": "Find the key in the cave, to the east.",
    "lock": "You have the key. Take it to the keep, north of the village.",
    "king": "Defeat the Slime King in the keep.",
    "star": "Take the king's star.",
    "feast": "The village is saved. A new quest begins in a moment.",
}
# For each cue: its sound, and the colour and number of its sparks.
CUES = {
    "throw": ("jump3", INK, 0),
    "hit": ("hit1", INK, 5),
    "defeat": ("explosion2", GOOD, 18),
    "hurt": ("hurt3", BAD, 10),
    "coin": ("coin1", GOLD, 6),
    "mushroom": ("upgrade1", GOOD, 10),
    "key": ("secret2", GOLD, 24),
    "open": ("rockHit2", GOLD, 16),
    "star": ("upgrade5", GOLD, 80),
}
# Seconds for which a spark lasts, and a map's name shows.
SPARK_TIME, TITLE_TIME = 0.5, 1.5


@dataclass
class Spark:
    start: Point
    velocity: Point
    color: Color
    born: float


class AdventureView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Adventure]) -> None:
        super().__init__(background_color=NIGHT)
        load_fonts()
        self.manager, self.world = manager, manager.world
        self.writer, self.camera = Writer(), arcade.Camera2D()
        self.sounds = {
            n: arcade.load_sound(f":resources:sounds/{c[0]}.wav") for n, c in CUES.items()
        }
        self.sparks: list[Spark] = []
        self.now = self.entered_at = 0.0
        self.place = ""
        self.shows_overlay = False
        self.on_resize(*self.window.size)

    def on_resize(self, width: int, height: int) -> None:
        self.camera.match_window()
        self.camera.position = WIDTH / 2, HEIGHT / 2
        self.camera.zoom = min(width / SIZE[0], height / SIZE[1]) or 1

    def on_show_view(self) -> None:
        self.on_resize(*self.window.size)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        self.shows_overlay ^= symbol == arcade.key.O

    def on_update(self, delta_time: float) -> None:
        self.manager.update(delta_time)
        self.now += delta_time
        place = self.world.levels[0].name if self.world.levels else ""
        if place != self.place:
            self.place, self.entered_at, self.sparks = place, self.now, []
        while self.world.cues:
            self.play(*self.world.cues.pop(0))
        self.sparks = [spark for spark in self.sparks if self.now - spark.born < SPARK_TIME]

    def play(self, name: str, position: Point) -> None:
        _, color, count = CUES[name]
        self.sounds[name].play(volume=0.3)
        for _ in range(count):
            angle, speed = random.uniform(0, math.tau), random.uniform(20, 60 + 5 * count)
            velocity = math.cos(angle) * speed, math.sin(angle) * speed
            self.sparks.append(Spark(position, velocity, color, self.now))

    def on_draw(self) -> None:
        world = self.world
        self.clear()
        with self.camera.activate():
            for level in world.levels:
                level.scene.draw()
            for sprites in (world.switches, world.pickups, world.monsters, world.heroes):
                sprites.draw()
            world.stones.draw()
            self.draw_labels()
            self.draw_sparks()
            self.draw_bars()
            self.draw_banner()
        self.writer.end_frame()
        if self.shows_overlay:
            self.manager.camera = self.camera
            net.draw_overlay(self.manager)

    def draw_labels(self) -> None:
        for monster in self.world.monsters:
            if (share := monster.health / SPECIES[monster.name].health) < 1:
                left, width = monster.left, monster.right - monster.left
                arcade.draw_lbwh_rectangle_filled(left, monster.top + 4, width, 5, NIGHT)
                arcade.draw_lbwh_rectangle_filled(left, monster.top + 4, width * share, 5, BAD)
        for hero in self.world.heroes:
            if (peer := net.owner(hero)) is not None and hero is not self.world.net.player:
                name = peer.name[:16] if hero.health else f"Help {peer.name[:16]} up!"
                place = hero.center_x, hero.center_y + 32
                self.writer.write(name, *place, INK, 10, "center", backed=True)

    def draw_sparks(self) -> None:
        for spark in self.sparks:
            age = self.now - spark.born
            x, y = (at + speed * age for at, speed in zip(spark.start, spark.velocity, strict=True))
            arcade.draw_point(x, y, spark.color, 7 * (1 - age / SPARK_TIME) + 1)

    def draw_bars(self) -> None:
        world, write, top = self.world, self.writer.write, HEIGHT + BAR / 2
        hero: Hero | None = world.net.player
        for number in range(HEARTS if hero else 0):
            color = arcade.color.WHITE if hero and number < hero.health else Color(70, 70, 70)
            icon = arcade.XYWH(24 + 30 * number, top, 56, 56)
            arcade.draw_texture_rect(texture("items/gemRed"), icon, color=color)
        arcade.draw_texture_rect(texture("coin"), arcade.XYWH(200, top, 48, 48))
        write(str(world.coins), 220, top, GOLD, 16)
        if world.quest == "lock":
            arcade.draw_texture_rect(texture("key"), arcade.XYWH(300, top, 48, 48))
        write(GOALS[world.quest], WIDTH - 12, top, INK, 14, "right")
        friends = (
            f"{peer.name[:16]}: {name}"
            for peer, name in world.whereabouts.items()
            if peer is not None and peer is not world.net.me
        )
        write("     ".join(friends), 12, -BAR / 2, GOOD, 12)
        hint = "The arrows or WASD walk, and space throws a stone. Esc opens the menu."
        write(hint, WIDTH - 12, -BAR / 2, DIM, 12, "right")

    def draw_banner(self) -> None:
        world, hero, text = self.world, self.world.net.player, ""
        if self.manager.playback is None and not self.manager.connected:
            text = f"{self.manager.status}..."
        elif world.quest == "feast":
            text = f"You win, with {world.coins} coins"
        elif hero is not None and not hero.health:
            text = "You have fallen. A friend can help you up."
        elif self.now - self.entered_at < TITLE_TIME:
            text = TITLES.get(self.place, "")
        elif world.gate_left and self.place == "cave":
            text = f"The gate shuts in {world.gate_left}"
        if text:
            self.writer.write(text, WIDTH / 2, 70, GOLD, 22, "center", title=True, backed=True)
