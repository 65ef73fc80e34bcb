"""Putting sprites somewhere from outside a tick's own rules, and keeping them on their parents."""

import math
from typing import Generic

from .._physics.space import Physics
from .entity import Mount
from .index import E, EntityIndex
from .poses import Point, offset_from


class Placement(Generic[E]):
    """The part of a simulation that moves a sprite together with its body, parts and children."""

    def __init__(self) -> None:
        self.index = EntityIndex[E]()
        self.physics: Physics | None = None

    def teleport(self, entity: E, position: Point) -> None:
        self.move(entity, position)
        for member in entity.family():
            member.teleports += 1

    def move(self, entity: E, position: Point) -> None:
        """Put a sprite somewhere. The other sprites of its prefab come along."""
        old_x, old_y = entity.sprite.position
        self.place(entity, *position)
        for part in entity.parts:
            x, y = part.sprite.position
            self.place(part, x - old_x + position[0], y - old_y + position[1])

    def place(self, entity: E, x: float, y: float, angle: float | None = None) -> None:
        """The one way in which a pose enters the simulation from outside a tick's own rules."""
        entity.sprite.position = x, y
        if angle is not None and entity.turns:
            entity.sprite.angle = angle
        if entity.body is not None and self.physics is not None:
            self.physics.place(entity.body, x, y, None if angle is None else -math.radians(angle))

    def parent_of(self, entity: E) -> E | None:
        return self.index.by_key.get(entity.mount.parent) if entity.mount else None

    def ancestors(self, entity: E) -> list[E]:
        """Its parent, that one's parent, and so on. A client may see a circle for a moment."""
        found: list[E] = []
        while (parent := self.parent_of(found[-1] if found else entity)) and parent not in found:
            found.append(parent)
        return found

    def set_mount(self, entity: E, mount: Mount | None) -> None:
        """Nothing moves yet. A carried sprite's body is out of the space."""
        was_carried, entity.mount = entity.mount is not None, mount
        self.index.update(entity)
        if self.physics is not None and entity.body is not None and entity.present:
            if mount is not None:
                self.physics.withdraw([entity.body])
            elif was_carried:
                self.physics.restore([entity.body])

    def pick_up_or_drop(self, entity: E, mount: Mount | None) -> None:
        former = self.parent_of(entity)
        if former is not None:
            self.follow_parent(entity)
        self.set_mount(entity, mount)
        if (parent := self.parent_of(entity)) is not None:
            if parent is not former:
                entity.parent_angle = entity.pose[2]  # So it takes the parent's.
            self.follow_parent(entity)
        elif entity.follower is not None and entity.simulated:
            carried_at = former.body.velocity if former and former.body else (0, 0)
            entity.body.velocity, entity.body.angular_velocity = carried_at, 0

    def follow_parent(self, entity: E) -> None:
        parent, mount = self.parent_of(entity), entity.mount
        if parent is None or mount is None:
            return
        pose = parent.pose
        angle = pose[2] + (entity.pose[2] - entity.parent_angle)
        entity.parent_angle = pose[2]
        self.place(entity, *offset_from(pose, mount.x, mount.y), angle)
        if entity.follower is not None:
            entity.follower.radians = entity.body.angle

    def follow_parents(self) -> None:
        if carried := self.index.carried:
            for entity in sorted(carried, key=lambda entity: len(self.ancestors(entity))):
                self.follow_parent(entity)
