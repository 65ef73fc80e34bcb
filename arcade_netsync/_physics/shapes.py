"""What a shape is set to: how it collides, its size, and whether it is in the space."""

from typing import Any

import pymunk

from .._errors import Malformed
from .._types import Value

# Attributes by name. The three parts of a filter count as three.
ShapeSettings = dict[str, Value]

# The game has taken it out of the space, and has left its body there.
REMOVED = "removed"

_FILTER = "group", "categories", "mask"
_PLAIN = "sensor", "collision_type", "friction", "elasticity", "surface_velocity", "radius"
# Chipmunk holds these in so many bits.
_BITS = {"group": 64, "categories": 32, "mask": 32, "collision_type": 64}
# Chipmunk aborts the process on a friction below 0, or a size that overflows.
_LARGEST = 1e12
_MOST_VERTICES = 4096


def settings_of(shape: Any) -> ShapeSettings:
    found = {name: getattr(shape, name) for name in _PLAIN}
    found["sensor"], found["surface_velocity"] = bool(shape.sensor), tuple(shape.surface_velocity)
    found.update(zip(_FILTER, shape.filter, strict=True))
    found["points"] = tuple(map(tuple, points_of(shape)))
    found[REMOVED] = shape.space is None and shape.body is not None and shape.body.space is not None
    return found


def points_of(shape: Any) -> list[pymunk.Vec2d]:
    """A circle's centre, a segment's ends or a polygon's corners, on its body."""
    if isinstance(shape, pymunk.Circle):
        return [shape.offset]
    return [shape.a, shape.b] if isinstance(shape, pymunk.Segment) else list(shape.get_vertices())


def changes_between(old: ShapeSettings, new: ShapeSettings) -> ShapeSettings:
    return {name: value for name, value in new.items() if value != old[name]}


def change_shape(shape: Any, changes: ShapeSettings) -> None:
    """Assign all but `REMOVED`, which is for `Physics` to do."""
    for name, value in changes.items():
        if name in _FILTER:
            shape.filter = shape.filter._replace(**{name: value})
        elif name == "radius":
            shape.unsafe_set_radius(value)
        elif name == "points":
            _set_points(shape, value)
        elif name != REMOVED:
            setattr(shape, name, value)
    if shape.space is not None and ("radius" in changes or "points" in changes):
        shape.space.reindex_shape(shape)


def check_changes(shape: pymunk.Shape, changes: Value) -> None:
    """For changes from the network."""
    if type(changes) is not dict or not all(_fits(shape, *each) for each in changes.items()):
        raise Malformed("bad settings for a shape")


def _set_points(shape: Any, points: Value) -> None:
    if isinstance(shape, pymunk.Circle):
        shape.unsafe_set_offset(*points)
    elif isinstance(shape, pymunk.Segment):
        shape.unsafe_set_endpoints(*points)
    else:
        shape.unsafe_set_vertices(points)


def _fits(shape: pymunk.Shape, name: Value, value: Value) -> bool:
    if name in _BITS:
        return type(value) is int and 0 <= value < 1 << _BITS[name]
    if name in ("sensor", REMOVED):
        return type(value) is bool
    if name in ("friction", "elasticity", "radius"):
        return type(value) is float and 0 <= value < _LARGEST
    if name == "surface_velocity":
        return _is_point(value)
    if name != "points" or type(value) is not tuple or not all(map(_is_point, value)):
        return False
    if isinstance(shape, pymunk.Poly):
        return 3 <= len(value) <= _MOST_VERTICES and abs(pymunk.area_for_poly(value)) > 1e-6
    return len(value) == len(points_of(shape))


def _is_point(value: Value) -> bool:
    is_pair = type(value) is tuple and len(value) == 2
    return is_pair and all(type(each) is float and abs(each) < _LARGEST for each in value)
