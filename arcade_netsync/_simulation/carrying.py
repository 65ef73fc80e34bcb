"""Sprites that carry others: what `set_parent` means on both sides.

A carried sprite has a `mount`. It has no place of its own and its body is out of the space: it
follows its parent after each tick. Each side adds to this in a `carrying.py` of its own, and
`_client/drawing/carrying.py` draws it.
"""

import abc
from typing import Generic
from weakref import WeakKeyDictionary

from .._errors import UsageError
from .._physics.approximate import require_sane
from .._wire.packing import shaped
from .entity import Mount
from .index import E, EntityIndex
from .placement import place
from .poses import checked_point, offset_from
from .references import References
from .scope import current_scope


class Carrying(abc.ABC, Generic[E]):
    """Keeps carried sprites on their parents."""

    def __init__(self, index: EntityIndex[E], references: References[E]) -> None:
        # Each one's parent's angle when it last followed. What the game has turned it since stays.
        self.parent_angles: WeakKeyDictionary[E, float] = WeakKeyDictionary()
        self._index = index
        self._references = references

    @abc.abstractmethod
    def change_mount(self, entity: E, mount: Mount | None) -> None:
        """The game has asked for it."""

    def set_parent(self, sprite: object, parent: object, offset: object) -> None:
        entity, mount = self._references.own_entity(sprite, "set_parent"), None
        if (scope := current_scope.get()) is not None:  # Its sprites have no keys yet.
            scope.mounts.append((sprite, parent, offset))
            return
        if parent is not None:
            carrier = self._references.own_entity(parent, "set_parent")
            if entity in (carrier, *self.ancestors(carrier)):
                raise UsageError(
                    f"{entity.label} cannot have {carrier.label} as its parent: that would make a "
                    "circle of parents. Let go first, with set_parent(sprite, None)."
                )
            if self._index.by_key.get(carrier.key) is carrier:
                mount = Mount(carrier.key, *checked_point(offset))
        if mount != entity.mount:
            self.change_mount(entity, mount)

    def mount_as_built(self, root: E) -> None:
        """Do what the prefab asked of `set_parent`, now that its sprites are in the match."""
        assert root.contents is not None
        mounts, root.contents.mounts = root.contents.mounts, []
        token = current_scope.set(None)
        try:
            for mount in mounts:
                self.set_parent(*mount)
        finally:
            current_scope.reset(token)

    def parent_of(self, entity: E) -> E | None:
        return self._index.by_key.get(entity.mount.parent) if entity.mount else None

    def ancestors(self, entity: E) -> list[E]:
        """Its parent, that one's parent, and so on. A client may see a circle for a moment."""
        found: list[E] = []
        while (parent := self.parent_of(found[-1] if found else entity)) and parent not in found:
            found.append(parent)
        return found

    def set_mount(self, entity: E, mount: Mount | None) -> None:
        """Nothing moves yet. A carried sprite's body is out of the space."""
        was_carried, entity.mount = entity.mount is not None, mount
        self._index.update(entity)
        if entity.physics is not None and entity.body is not None and entity.present:
            if mount is not None:
                entity.physics.withdraw([entity.body])
            elif was_carried:
                entity.physics.restore([entity.body])

    def pick_up_or_drop(self, entity: E, mount: Mount | None) -> None:
        former = self.parent_of(entity)
        if former is not None:
            self.follow_parent(entity)
        self.set_mount(entity, mount)
        if (parent := self.parent_of(entity)) is not None:
            if parent is not former:
                self.parent_angles[entity] = entity.pose[2]  # So it takes the parent's.
            self.follow_parent(entity)
        elif entity.follower is not None and entity.simulated:
            carried_at = former.body.velocity if former and former.body else (0, 0)
            entity.body.velocity, entity.body.angular_velocity = carried_at, 0

    def follow_parent(self, entity: E) -> None:
        parent, mount = self.parent_of(entity), entity.mount
        if parent is None or mount is None:
            return
        pose = parent.pose
        angle = pose[2] + self.turn_of(entity)
        self.parent_angles[entity] = pose[2]
        place(entity, *offset_from(pose, mount.x, mount.y), angle)
        if entity.follower is not None:
            entity.follower.radians = entity.body.angle

    def follow_parents(self) -> None:
        if carried := self._index.carried:
            for entity in sorted(carried, key=lambda entity: len(self.ancestors(entity))):
                self.follow_parent(entity)

    def turn_of(self, entity: E) -> float:
        """The angle that the game has turned a carried sprite by, from its parent's."""
        return entity.pose[2] - self.parent_angles.get(entity, 0.0)


def parse_mount(raw: object) -> Mount | None:
    if raw is None:
        return None
    mount = Mount(*shaped(list(raw) if type(raw) is tuple else raw, int, float, float))
    require_sane(mount)
    return mount
