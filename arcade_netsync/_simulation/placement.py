"""Putting sprites somewhere from outside a tick's own rules, with their bodies and parts."""

import math

from .entity import Entity
from .poses import Point


def move(entity: Entity, position: Point) -> None:
    """Put a sprite somewhere. The other sprites of its prefab come along."""
    old_x, old_y = entity.sprite.position
    parts = [(part, part.sprite.position) for part in entity.parts]
    place(entity, *position)
    for part, (x, y) in parts:
        place(part, x - old_x + position[0], y - old_y + position[1])


def place(entity: Entity, x: float, y: float, angle: float | None = None) -> None:
    """The one way in which a pose enters the simulation from outside a tick's own rules."""
    entity.sprite.position = x, y
    if angle is not None and entity.turns:
        entity.sprite.angle = angle
    if entity.body is not None and entity.physics is not None:
        entity.physics.place(entity.body, x, y, None if angle is None else -math.radians(angle))
