"""What keeps no past and so stands where it is now: solids in the space, or `World.walls`."""

import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import pymunk

from .._errors import UsageError
from .._physics.engines import hash_in_order
from .._physics.space import Physics
from .._simulation.arcade_hooks import is_sprite, is_sprite_list
from .._simulation.entity import Entity, entity_or_none
from .._simulation.poses import Point
from .._simulation.spaces import Spaces
from .._simulation.zone_hash import ZoneHash
from .._simulation.zones import are_apart
from .outline import Outlines

# A shape to test, the live shape that it stands for, and its sprite.
Solid = tuple[Any, pymunk.Shape | None, Any]

_EVERYTHING = pymunk.ShapeFilter()
# Walls in a list above which a spatial hash pays for itself.
_HASH_FROM = 32
# Pixels of a ray that are checked first. Each later stretch is twice as long, so that the cost
# depends on the walls near the shot and not on the size of the level.
_FIRST_STRETCH = 256.0


class Scenery:
    """Finds the solids near a place or a ray."""

    def __init__(
        self,
        physics: Physics | None,
        spaces: Spaces[Any],
        walls: Any,
        outlines: Outlines,
        zone: Entity | None,
    ) -> None:
        self._physics = physics
        self._spaces = spaces
        self._zone = zone
        self._walls = walls
        self._outlines = outlines

    def in_box(self, box: tuple[float, float, float, float]) -> Iterator[Solid]:
        """Solids that may touch the box (left, bottom, right, top)."""
        physics = self._physics
        if physics is not None:
            yield from self._solids(physics.space.bb_query(pymunk.BB(*box), _EVERYTHING))
            return
        left, bottom, right, top = box
        for wall in _walls_near(self._walls, box, self._zone):
            (x, y), outline = wall.position, self._outlines.of_hit_box(wall)
            entity, reach = entity_or_none(wall), outline.radius
            near = left - reach <= x <= right + reach and bottom - reach <= y <= top + reach
            if near and not (entity and entity.traits.lag_compensated):
                for shape, _ in outline.posed((x, y, getattr(wall, "angle", 0.0))):
                    yield shape, None, wall

    def along(
        self, start: Point, end: Point, radius: float
    ) -> Iterator[tuple[Iterable[Solid], float]]:
        """Solids that may touch the segment, by stretches, each with its reach from `start`."""
        physics, length = self._physics, math.dist(start, end)
        begin, stretch = 0.0, _FIRST_STRETCH
        if physics is not None and not radius:  # Mostly the first shape settles it.
            first = physics.space.segment_query_first(start, end, 0, _EVERYTHING)
            if first is None:
                return
            yield self._solids([first.shape]), first.alpha * length + 1e-6
            begin, stretch = max(first.alpha * length - 1, 0), 4 * stretch
        while begin < length:
            reach = min(begin + stretch, length)
            a, b = between(start, end, begin / length), between(start, end, reach / length)
            yield self._in_stretch(a, b, radius), reach
            begin, stretch = reach, 2 * stretch

    def _in_stretch(self, start: Point, end: Point, radius: float) -> Iterator[Solid]:
        physics = self._physics
        if physics is not None and not radius:  # pymunk's index takes every segment to be thin.
            crossed = physics.space.segment_query(start, end, 0, _EVERYTHING)
            return self._solids([found.shape for found in crossed])
        (left, right), (bottom, top) = sorted((start[0], end[0])), sorted((start[1], end[1]))
        return self.in_box((left - radius, bottom - radius, right + radius, top + radius))

    def _solids(self, shapes: list[Any]) -> Iterator[Solid]:
        physics = self._physics
        assert physics is not None
        for shape in shapes:
            if shape.sensor or (self._zone and are_apart(self._zone, self._spaces.zone_of(shape))):
                continue
            entity = self._spaces.bodies.get(shape.body)
            if entity is None:
                yield shape, shape, physics.engine_sprite(shape.body)
            elif not entity.traits.lag_compensated:
                yield shape, shape, entity.sprite if entity.has_sprite else None


def between(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _walls_near(
    walls: Any, box: tuple[float, float, float, float], zone: Entity | None
) -> Iterator[Any]:
    for sprites in [walls] if is_sprite_list(walls) else walls or ():
        if is_sprite(sprites):
            yield sprites
            continue
        if not is_sprite_list(sprites):
            raise UsageError("World.walls must be a SpriteList, or a list of them.")
        hash_in_order(sprites, _HASH_FROM)
        grid: Any = sprites.spatial_hash
        if not isinstance(grid, ZoneHash):
            yield from _in_cells(sprites, grid, box)
            continue
        for group, its_grid in grid.groups_for(zone, _HASH_FROM):
            yield from _in_cells(group, its_grid, box)


def _in_cells(
    sprites: Collection[Any], grid: Any, box: tuple[float, float, float, float]
) -> Iterable[Any]:
    """Those in the hash's cells around the box, unless that is more work than trying all."""
    if grid is None:
        return sprites
    left, bottom, right, top = (edge / grid.cell_size for edge in box)
    if not (right - left + 2) * (top - bottom + 2) < len(sprites):
        return sprites
    columns = range(math.floor(left) - 1, math.ceil(right) + 1)
    rows = range(math.floor(bottom) - 1, math.ceil(top) + 1)
    near = {s for i in columns for j in rows for s in grid.contents.get((i, j), ())}
    return sorted(near, key=lambda sprite: sprite.position)
