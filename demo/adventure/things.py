"""The adventure's sprites. They hold data, and `rules.py` says what happens to them."""

import functools
from pathlib import Path
from typing import NamedTuple

import arcade
from arcade.hitbox import RotatableHitBox

MAPS = Path(__file__).with_name("maps")
TILE, SCALE = 48, 0.75
WIDTH, HEIGHT = 24 * TILE, 15 * TILE
LOOKS = [
    "female_adventurer/femaleAdventurer",
    "male_adventurer/maleAdventurer",
    "robot/robot",
    "female_person/femalePerson",
]
# Ticks for which each image of a walk is shown.
FRAME_TICKS = 4

Point = tuple[float, float]


class Species(NamedTuple):
    """A kind of monster. Its speed is in pixels a tick, and its sight in pixels."""

    image: str
    scale: float
    health: int
    speed: float
    sight: float


SPECIES = {
    "bee": Species("bee", 0.3, 1, 1.3, 110),
    "frog": Species("frog", 0.36, 2, 0.9, 130),
    "slime": Species("slimeBlue", 0.38, 2, 1.2, 190),
    "guard": Species("slimePurple", 0.42, 3, 1.6, 300),
    "brood": Species("slimeGreen", 0.28, 1, 1.9, 900),
    "king": Species("slimeBlock", 0.8, 24, 0.8, 420),
}
IMAGES = {
    "coin": "items/coinGold",
    "mushroom": "tiles/mushroomRed",
    "key": "items/keyYellow",
    "star": "items/star",
    "lock": "tiles/lockYellow",
    "gate": "tiles/lockRed",
    "switch": "tiles/switchRed",
    "pressed switch": "tiles/switchRed_pressed",
}


@functools.cache
def texture(name: str) -> arcade.Texture:
    return arcade.load_texture(f":resources:images/{IMAGES.get(name, name)}.png")


class Spot(NamedTuple):
    """A point in a map's layer "Things": its class and its name in Tiled, and where it is."""

    kind: str
    name: str
    position: Point


class Level(arcade.Sprite):
    """One map. It is never drawn itself: its `scene` is."""

    def __init__(self, name: str) -> None:
        super().__init__()
        hashed = {"Walls": {"use_spatial_hash": True}}
        tiles = arcade.load_tilemap(
            MAPS / f"{name}.tmx", SCALE, hashed, hit_box_algorithm=arcade.hitbox.algo_bounding_box
        )
        self.name = name
        self.scene = arcade.Scene.from_tilemap(tiles)
        # These are `self.walls` for every sprite that is in this level.
        self.walls = self.scene["Walls"]
        self.spots = [
            Spot(each.type or "", each.name or "", (each.shape[0], each.shape[1]))  # type: ignore[arg-type]
            for each in tiles.object_lists["Things"]
        ]
        self.doors = [spot for spot in self.spots if spot.kind == "door"]
        # Where those arrive who come from each other map.
        self.entries = {spot.name: spot.position for spot in self.spots if spot.kind == "entry"}


class Hero(arcade.Sprite):
    engine: arcade.PhysicsEngineSimple
    health: int
    # Ticks until it can throw again, and for which nothing can hurt it.
    reload = shield = 0
    facing: Point = 1, 0

    def __init__(self, number: int) -> None:
        path = f"animated_characters/{LOOKS[number % len(LOOKS)]}"
        super().__init__(texture(f"{path}_idle"), 0.42)
        self.standing, self.fallen = self.texture, texture(f"{path}_fall")
        self.walking = [texture(f"{path}_walk{n}") for n in range(8)]
        # Only its lower half is solid, so it fits through a gap of one tile with ease.
        corners = (-28, -62), (28, -62), (28, 0), (-28, 0)
        self.hit_box = RotatableHitBox(corners, scale=self.scale)

    @property
    def feet(self) -> Point:
        return self.center_x, self.center_y - 13

    def animate(self, tick: int) -> None:
        frame = self.standing if self.health else self.fallen
        if self.change_x or self.change_y:
            frame = self.walking[tick // FRAME_TICKS % len(self.walking)]
        self.texture = frame.flip_left_right() if self.facing[0] < 0 else frame
        self.alpha = 110 if self.shield // FRAME_TICKS % 2 or not self.health else 255


class Monster(arcade.Sprite):
    engine: arcade.PhysicsEngineSimple
    health: int
    # Which way it strolls while it sees nobody.
    heading = 0.0, 0.0

    def __init__(self, name: str) -> None:
        self.name, species = name, SPECIES[name]
        super().__init__(texture(f"enemies/{species.image}"), species.scale)
        self.sides = self.texture, self.texture.flip_left_right()


class Prop(arcade.Sprite):
    """A pickup, a barrier or a switch."""

    def __init__(self, name: str) -> None:
        super().__init__(texture(name), TILE / 128)
        self.name = name


class Stone(arcade.SpriteCircle):
    # Ticks until it falls to the ground.
    flight = 40

    def __init__(self) -> None:
        super().__init__(6, arcade.color.LIGHT_GOLDENROD_YELLOW)
