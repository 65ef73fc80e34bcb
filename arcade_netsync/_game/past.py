"""The queries that a game makes inside `World.rewind`. `_rewind` answers them."""

from __future__ import annotations

import abc
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pymunk

from .._types import GameSprite

if TYPE_CHECKING:
    import arcade

    Ignored = arcade.BasicSprite | Iterable[arcade.BasicSprite] | None

Point = tuple[float, float]


@dataclass(frozen=True)
class Hit:
    """What a query found.

    Attributes:
        sprite: The sprite, or None for bare geometry.
        point: Where it was touched, in the rewound world.
        normal: The direction out of its surface there.
        distance: Pixels from the ray's start, or from the area's centre.
        shape: The game's own pymunk shape, to tell head from torso. None for a hit box.
    """

    sprite: GameSprite
    point: tuple[float, float]
    normal: tuple[float, float]
    distance: float
    shape: pymunk.Shape | None


class Past(abc.ABC):
    """The world as one player saw it. `World.rewind` gives one.

    Sensors are skipped. Every query's `ignore` takes a sprite or several.
    """

    @abc.abstractmethod
    def raycast(
        self, start: Point, end: Point, ignore: Ignored = None, *, radius: float = 0
    ) -> Hit | None:
        """The first thing on the way from `start` to `end`, or None. `radius` thickens the ray."""

    @abc.abstractmethod
    def overlap_circle(self, center: Point, radius: float, ignore: Ignored = None) -> list[Hit]:
        """The sprites within `radius` of a point, nearest first. Walls do not shield them."""

    def overlap_point(self, point: Point, ignore: Ignored = None) -> list[Hit]:
        """The sprites that cover a point."""
        return self.overlap_circle(point, 0, ignore)

    @abc.abstractmethod
    def overlap_box(
        self,
        center: Point,
        width: float,
        height: float,
        ignore: Ignored = None,
        *,
        angle: float = 0,
    ) -> list[Hit]:
        """The sprites that touch a box, nearest first. `angle` is in degrees, clockwise."""

    @property
    @abc.abstractmethod
    def space(self) -> pymunk.Space:
        """A separate space with a copy of every shape as it stood, for any pymunk query.

        It is built on first use and costs far more than the queries above.
        """

    @abc.abstractmethod
    def sprite_of(self, shape: pymunk.Shape) -> GameSprite:
        """The sprite that a shape in `space` belongs to, or None."""
