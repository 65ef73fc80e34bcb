"""What keeps no past and so stands where it is now: solids in the space, or `World.walls`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import pymunk

from .._errors import UsageError
from .._physics.engines import hash_in_order
from .._simulation.entity import Marker, entities_by_sprite
from .._simulation.simulation import Simulation
from .outline import hit_box_outline

# A shape to test, the live shape that it stands for, and its sprite.
Solid = tuple[Any, pymunk.Shape | None, Any]
Point = tuple[float, float]

_EVERYTHING = pymunk.ShapeFilter()
# Walls in a list above which a spatial hash pays for itself.
_HASH_FROM = 32
# Pixels of a ray that are checked first. Each later stretch is twice as long, so that the cost
# depends on the walls near the shot and not on the size of the level.
_FIRST_STRETCH = 256.0


def in_box(simulation: Simulation, box: tuple[float, float, float, float]) -> Iterator[Solid]:
    """Solids that may touch the box (left, bottom, right, top)."""
    if simulation.physics is not None:
        yield from _solids(
            simulation, simulation.physics.space.bb_query(pymunk.BB(*box), _EVERYTHING)
        )
        return
    left, bottom, right, top = box
    for wall in _walls_near(simulation.world.walls, box):
        (x, y), outline = wall.position, hit_box_outline(wall)
        entity, reach = entities_by_sprite.get(id(wall)), outline.radius
        near = left - reach <= x <= right + reach and bottom - reach <= y <= top + reach
        if near and not (entity and entity.layout.lag_compensated):
            for shape, _ in outline.posed((x, y, getattr(wall, "angle", 0.0))):
                yield shape, None, wall


def along(
    simulation: Simulation, start: Point, end: Point, radius: float
) -> Iterator[tuple[Iterable[Solid], float]]:
    """Solids that may touch the segment, by stretches, each with its reach from `start`."""
    physics, length = simulation.physics, math.dist(start, end)
    begin, stretch = 0.0, _FIRST_STRETCH
    if physics is not None and not radius:  # Mostly the first shape settles it.
        first = physics.space.segment_query_first(start, end, 0, _EVERYTHING)
        if first is None:
            return
        yield _solids(simulation, [first.shape]), first.alpha * length + 1e-6
        begin, stretch = max(first.alpha * length - 1, 0), 4 * stretch
    while begin < length:
        reach = min(begin + stretch, length)
        a, b = between(start, end, begin / length), between(start, end, reach / length)
        yield _in_stretch(simulation, a, b, radius), reach
        begin, stretch = reach, 2 * stretch


def between(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _in_stretch(simulation: Simulation, start: Point, end: Point, radius: float) -> Iterator[Solid]:
    physics = simulation.physics
    if physics is not None and not radius:  # pymunk's index takes every segment to be thin.
        crossed = physics.space.segment_query(start, end, 0, _EVERYTHING)
        return _solids(simulation, [found.shape for found in crossed])
    (left, right), (bottom, top) = sorted((start[0], end[0])), sorted((start[1], end[1]))
    return in_box(simulation, (left - radius, bottom - radius, right + radius, top + radius))


def _solids(simulation: Simulation, shapes: list[Any]) -> Iterator[Solid]:
    assert simulation.physics is not None
    for shape in shapes:
        entity = simulation.bodies.get(shape.body)
        if entity is None:
            if not shape.sensor:
                yield shape, shape, simulation.physics.engine_sprite(shape.body)
        elif not entity.layout.lag_compensated and not shape.sensor:
            yield shape, shape, None if isinstance(entity.sprite, Marker) else entity.sprite


def _walls_near(walls: Any, box: tuple[float, float, float, float]) -> Iterator[Any]:
    for sprites in [walls] if hasattr(walls, "sprite_slot") else walls or ():
        if hasattr(sprites, "hit_box"):
            yield sprites
            continue
        if not hasattr(sprites, "sprite_slot"):
            raise UsageError("World.walls must be a SpriteList, or a list of them.")
        hash_in_order(sprites, _HASH_FROM)
        grid = sprites.spatial_hash
        if grid is not None:
            left, bottom, right, top = (edge / grid.cell_size for edge in box)
            if (right - left + 2) * (top - bottom + 2) < len(sprites):
                columns = range(math.floor(left) - 1, math.ceil(right) + 1)
                rows = range(math.floor(bottom) - 1, math.ceil(top) + 1)
                near = {s for i in columns for j in rows for s in grid.contents.get((i, j), ())}
                yield from sorted(near, key=lambda sprite: sprite.position)
                continue
        yield from sprites
