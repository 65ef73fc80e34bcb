"""A pose is x and y in pixels, and an angle in degrees, clockwise."""

import math
from typing import Any

from .._errors import UsageError

Pose = tuple[float, float, float]
Point = tuple[float, float]


def blend(start: Pose, end: Pose, share: float) -> Pose:
    """A pose on the way from `start` to `end`, turning the short way round."""
    x, y, turn = gap(start, end)
    return start[0] + x * share, start[1] + y * share, start[2] + turn * share


def gap(start: Pose, end: Pose) -> Pose:
    return end[0] - start[0], end[1] - start[1], (end[2] - start[2] + 180) % 360 - 180


def offset_from(pose: Pose, x: float, y: float) -> Point:
    """Where a point is that sits at (x, y) from a sprite's centre and turns with it."""
    radians = math.radians(pose[2])
    cos, sin = math.cos(radians), math.sin(radians)
    return pose[0] + x * cos + y * sin, pose[1] - x * sin + y * cos


def checked_point(point: Any) -> Point:
    try:
        x, y = point
        if math.isfinite(x) and math.isfinite(y):
            return float(x), float(y)
    except (TypeError, ValueError):
        pass
    raise UsageError(f"A position is two finite numbers, (x, y), not {point!r}.")
