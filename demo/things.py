"""What the shooter is made of: its controls, its messages and its sprites."""

from dataclasses import dataclass

import arcade
import pymunk
from arcade import key

import arcade_netsync as net

from .maps import Point

IMAGES = ":resources:images"
COLORS = ["blue", "red", "green", "dark"]
TANK_RADIUS, CRATE_SIZE, GRENADE_RADIUS = 20, 40, 7
FULL_HEALTH, FULL_GRENADES = 100, 3
MAX_CHAT = 80


class Controls(net.Input):
    x: float = net.axis((key.A, key.LEFT), (key.D, key.RIGHT), stick="leftx")
    y: float = net.axis((key.S, key.DOWN), (key.W, key.UP), stick="lefty")
    aim: Point = net.pointer()
    fire: bool = net.held(arcade.MOUSE_BUTTON_LEFT)
    throw: bool = net.pressed(arcade.MOUSE_BUTTON_RIGHT, key.SPACE)


@dataclass
class Shot:
    shooter: net.Peer | None
    start: Point
    end: Point
    on_target: bool


@dataclass
class Blast:
    center: Point
    radius: float


@dataclass
class Chat:
    text: str


@dataclass
class Notice:
    """A line for the feed: a kill, an arrival, or what somebody said."""

    text: str
    spoken: bool = False


class Tank(arcade.Sprite):
    health: int
    grenades: int
    # Ticks until the rifle can fire again.
    reloading = 0
    # The tick at which it appeared. Only the server knows it.
    born = 0

    def __init__(self, color: str) -> None:
        super().__init__(f"{IMAGES}/topdown_tanks/tank_{color}.png")
        self.body = pymunk.Body(4, float("inf"))
        self.shape = pymunk.Circle(self.body, TANK_RADIUS)


class Crate(arcade.Sprite):
    def __init__(self, place: Point) -> None:
        super().__init__(f"{IMAGES}/tiles/boxCrate_double.png", CRATE_SIZE / 128, *place)
        size = CRATE_SIZE, CRATE_SIZE
        self.body = pymunk.Body(2, pymunk.moment_for_box(2, size))
        self.shape = pymunk.Poly.create_box(self.body, size)
        self.shape.friction, self.shape.elasticity = 0.5, 0.4


class Grenade(arcade.Sprite):
    # Ticks until it goes off.
    fuse = 55

    def __init__(self) -> None:
        super().__init__(f"{IMAGES}/tiles/bomb.png", 0.2)
        self.color = 70, 70, 80
        self.body = pymunk.Body(0.3, float("inf"))
        self.shape = pymunk.Circle(self.body, GRENADE_RADIUS)
        self.shape.elasticity = 0.9


class Drone(arcade.Sprite):
    def __init__(self) -> None:
        super().__init__(f"{IMAGES}/space_shooter/playerShip1_orange.png", 0.45)
