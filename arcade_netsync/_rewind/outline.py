"""A sprite's shapes, copied so that they can be posed anywhere without touching the live ones."""

import functools
import math
from typing import Any

import pymunk

from .._simulation.entity import Entity, Marker, Pose

# The class, the arguments after the body, and the live shape that it copies (if any).
Piece = tuple[Any, tuple[Any, ...], pymunk.Shape | None]

_CIRCLE_SIDES = 16


class Outline:
    def __init__(self, pieces: list[Piece], signature: object = None) -> None:
        self.pieces, self.signature = pieces, signature
        self.body, self._copies = self.copy()
        self.radius = max((math.hypot(*point) + r for point, r in self._corners()), default=0.0)

    def copy(self) -> tuple[pymunk.Body, list[tuple[pymunk.Shape, pymunk.Shape | None]]]:
        body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        return body, [(cls(body, *arguments), live) for cls, arguments, live in self.pieces]

    def posed(self, pose: Pose) -> list[tuple[pymunk.Shape, pymunk.Shape | None]]:
        """The copies, each with its live shape, good until the next call."""
        place(self.body, pose)
        for shape, _ in self._copies:
            shape.cache_bb()
        return self._copies

    def polygons(self, pose: Pose) -> list[list[float]]:
        """For drawing: each shape's corners as x, y, x, y ..."""
        found = []
        for shape, _ in self.posed(pose):
            if isinstance(shape, pymunk.Circle):
                turns = (math.tau * side / _CIRCLE_SIDES for side in range(_CIRCLE_SIDES))
                points = [shape.offset + pymunk.Vec2d(shape.radius, 0).rotated(t) for t in turns]
            else:
                points = _points(shape)
            found.append([number for point in points for number in self.body.local_to_world(point)])
        return found

    def _corners(self) -> list[tuple[Any, float]]:
        shapes: list[Any] = [shape for shape, _ in self._copies]
        return [(point, shape.radius) for shape in shapes for point in _points(shape)]


def place(body: pymunk.Body, pose: Pose) -> None:
    body.angle, body.position = -math.radians(pose[2]), pose[:2]


def piece_of(shape: Any) -> Piece:
    if isinstance(shape, pymunk.Circle):
        return pymunk.Circle, (shape.radius, shape.offset), shape
    if isinstance(shape, pymunk.Segment):
        return pymunk.Segment, (shape.a, shape.b, shape.radius), shape
    return pymunk.Poly, (shape.get_vertices(), None, shape.radius), shape


def outline_of(entity: Entity) -> Outline:
    """The entity's shapes as they are now."""
    if entity.body is None:
        return _NOTHING if isinstance(entity.sprite, Marker) else hit_box_outline(entity.sprite)
    # Area and centre are cheap to read, and change whenever a shape is resized in place.
    signature = {(s, s.area, s.center_of_gravity) for s in entity.body.shapes if not s.sensor}
    if entity.outlines and entity.outlines[-1][1].signature == signature:
        known: Outline = entity.outlines[-1][1]
        return known
    ordered = sorted(signature, key=lambda each: each[1:])
    return Outline([piece_of(shape) for shape, _, _ in ordered], signature)


def remember_outline(entity: Entity, index: int, oldest: int) -> Outline:
    """Note the shapes at snapshot `index`, and forget those that ended before `oldest`."""
    outline, history = outline_of(entity), entity.outlines
    if not history or history[-1][1] is not outline:
        history.append((index, outline))
    while len(history) > 1 and history[1][0] <= oldest:
        del history[0]
    return outline


def outline_at(entity: Entity, index: int) -> Outline:
    history = entity.outlines
    found: Outline = next((each for at, each in reversed(history) if at <= index), history[0][1])
    return found


def hit_box_outline(sprite: Any) -> Outline:
    box = sprite.hit_box
    try:
        return _polygon(box.points, box.scale)
    except TypeError:  # Points in lists cannot be a cache's key.
        return _polygon(tuple(map(tuple, box.points)), tuple(box.scale))


@functools.lru_cache(maxsize=4096)
def _polygon(points: tuple[Any, ...], scale: tuple[float, float]) -> Outline:
    corners = [(x * scale[0], y * scale[1]) for x, y in points]
    return Outline([(pymunk.Poly, (corners,), None)] if len(set(corners)) > 2 else [])


def _points(shape: Any) -> list[Any]:
    if isinstance(shape, pymunk.Circle):
        return [shape.offset]
    return [shape.a, shape.b] if isinstance(shape, pymunk.Segment) else shape.get_vertices()


_NOTHING = Outline([])
