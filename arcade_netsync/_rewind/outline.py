"""A sprite's shapes, copied so that they can be posed anywhere without touching the live ones."""

import math
from typing import Any

import pymunk

from .._physics.shapes import points_of
from .._simulation.entity import Entity
from .._simulation.poses import Pose
from .._types import Sprite

# The class, the arguments after the body, and the live shape that it copies (if any).
Piece = tuple[Any, tuple[Any, ...], pymunk.Shape | None]

_CIRCLE_SIDES = 16
# Outlines that are kept for reuse.
_KEPT = 4096


class Outline:
    """Copies of some shapes on a body of their own, which posing moves."""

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
                points = points_of(shape)
            found.append([number for point in points for number in self.body.local_to_world(point)])
        return found

    def _corners(self) -> list[tuple[Any, float]]:
        shapes: list[Any] = [shape for shape, _ in self._copies]
        return [(point, shape.radius) for shape in shapes for point in points_of(shape)]


def place(body: pymunk.Body, pose: Pose) -> None:
    body.angle, body.position = -math.radians(pose[2]), pose[:2]


def piece_of(shape: Any) -> Piece:
    if isinstance(shape, pymunk.Circle):
        return pymunk.Circle, (shape.radius, shape.offset), shape
    if isinstance(shape, pymunk.Segment):
        return pymunk.Segment, (shape.a, shape.b, shape.radius), shape
    return pymunk.Poly, (shape.get_vertices(), None, shape.radius), shape


class Outlines:
    """One World's outlines. Posing one changes it, so no two Worlds may share any."""

    def __init__(self) -> None:
        self._hit_boxes: dict[tuple[Any, Any], Outline] = {}
        self._nothing = Outline([])

    def of(self, entity: Entity) -> Outline:
        """The entity's shapes as they are now."""
        if entity.body is None:
            return self.of_hit_box(entity.sprite) if entity.has_sprite else self._nothing
        # Area and centre are cheap to read, and change whenever a shape is resized in place.
        signature = {(s, s.area, s.center_of_gravity) for s in entity.body.shapes if not s.sensor}
        known: Outline | None = entity.records.get(Outline)
        if known is None or known.signature != signature:
            ordered = sorted(signature, key=lambda each: each[1:])
            known = Outline([piece_of(shape) for shape, _, _ in ordered], signature)
            entity.records[Outline] = known
        return known

    def of_hit_box(self, sprite: Sprite) -> Outline:
        box = sprite.hit_box
        try:
            return self._hit_boxes[box.points, box.scale]
        except (KeyError, TypeError):  # Points in lists cannot be a key.
            points, scale = key = tuple(map(tuple, box.points)), tuple(box.scale)
        if key not in self._hit_boxes:
            if len(self._hit_boxes) >= _KEPT:
                self._hit_boxes.clear()
            corners = [(x * scale[0], y * scale[1]) for x, y in points]
            pieces = [(pymunk.Poly, (corners,), None)] if len(set(corners)) > 2 else []
            self._hit_boxes[key] = Outline(pieces)  # type: ignore[arg-type]
        return self._hit_boxes[key]
