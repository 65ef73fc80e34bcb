"""Sprites that carry others: what `set_parent` means on both sides.

A carried sprite has a `mount`. It has no place of its own and its body is out of the space: it
follows its parent as soon as that moves. Each side adds to this in a `carrying.py` of its own, and
`_client/drawing/carrying.py` draws it.
"""

import abc
import contextlib
import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile
from typing import Generic
from weakref import WeakKeyDictionary

from .._errors import UsageError
from .._physics.approximate import require_sane
from .._physics.space import launch
from .._wire.packing import shaped
from .ancestry import Tops
from .entity import Mount
from .index import E, EntityIndex
from .placement import move, place
from .poses import Point, checked_point, offset_from
from .references import References
from .scope import current_scope

# Links that follow at once when the middle of a chain is turned. If all did, bending each link
# of a long tail would cost the square of its length. The rest follow in `catch_up`.
_NEAR = 4


class Carrying(abc.ABC, Generic[E]):
    """Keeps carried sprites on their parents."""

    def __init__(self, index: EntityIndex[E], references: References[E]) -> None:
        # Each one's parent's angle when it last followed. What the game has turned it since stays.
        self.parent_angles: WeakKeyDictionary[E, float] = WeakKeyDictionary()
        # The highest ancestor of each sprite, and the nearest that a player predicts.
        self.tops = Tops(index, self.parent_of)
        self.steerers = Tops(index, lambda e: None if e.is_steered else self.parent_of(e))
        self._index = index
        self._references = references
        # Where carried sprites have been teleported in this tick. None if only with their parents.
        self._destinations: dict[E, Point | None] = {}
        # While it is set, a parent's move leaves its load behind.
        self._is_muted = False
        # Whether a link may be out of place, and whether a parent cannot tell of its moves.
        self._is_behind = self._has_silent_parents = False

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
            if self._would_be_circle(entity, carrier):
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

    def ancestors(self, entity: E) -> Iterator[E]:
        """Its parent, that one's parent, and so on. A client may see a circle for a moment."""
        seen = {entity}
        while (parent := self.parent_of(entity)) and parent not in seen:
            seen.add(entity := parent)
            yield parent

    def descendants(self, entity: E, generations: float = math.inf) -> list[E]:
        """Parents come before what they carry."""
        found, generation, loads = list[E](), [entity], self._index.loads
        while generation and generations:
            generation = [
                e for one in generation for e in loads.get(one.key, ()) if e is not entity
            ]
            found += generation
            generations -= 1
        return found

    def _would_be_circle(self, entity: E, carrier: E) -> bool:
        may_be = entity.key in self._index.loads and self.parent_of(entity) is not carrier
        return entity is carrier or (may_be and entity in self.ancestors(carrier))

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
        if self._is_behind and mount is None:
            self.catch_up()
        if former is not None:
            self.follow_parent(entity)
        self.set_mount(entity, mount)
        if (parent := self.parent_of(entity)) is not None:
            if parent is not former:
                self.parent_angles[entity] = entity.pose[2]  # So it takes the parent's.
            self.follow_parent(entity)
            return
        if entity.follower is not None and entity.simulated:
            launch(entity.body, former.body.velocity if former and former.body else (0, 0))
        if entity in self._destinations:
            if (position := self._destinations.pop(entity)) is None:
                entity.teleports += 1
            else:
                entity.host.teleport(entity, position)

    def let_go_of_load(self, parent: E) -> None:
        for child in list(self._index.loads.get(parent.key, ())):
            self.change_mount(child, None)

    def teleport(self, entity: E, position: Point) -> list[E]:
        """Returns all that have jumped. A carried sprite does only if this tick lets it go."""
        if entity in self._index.carried:
            self._destinations[entity] = position
            return []
        with self._muted():
            move(entity, position)
        family = entity.family()
        for member in family:
            member.teleports += 1
        if not self._index.loads:
            return family
        members = set(family)
        tops = (each for each in family if self.parent_of(each) not in members)
        load = [each for top in tops for each in self.descendants(top)]
        self._follow(load)
        for each in load:
            self._destinations.setdefault(each, None)
        return family + load

    # Keeping each load in its place.

    def follow_parent(self, entity: E) -> None:
        parent, mount = self.parent_of(entity), entity.mount
        if parent is None or mount is None:
            return
        self._listen_to(parent)
        pose, angle = parent.pose, entity.pose[2]
        if self.parent_angles.get(entity) != pose[2]:
            angle = pose[2] + self.turn_of(entity)
            self.parent_angles[entity] = pose[2]
        place(entity, *offset_from(pose, mount.x, mount.y), angle)
        if entity.follower is not None:
            entity.follower.radians = entity.body.angle

    def follow_parents(self) -> None:
        self._is_behind = False
        if not self._index.loads:
            return
        for parent in map(self._index.by_key.get, list(self._index.loads)):
            if parent is not None and not (parent.present and self.parent_of(parent)):
                self._follow(self.descendants(parent))

    def catch_up(self) -> None:
        """Comes between one part of the game's code and the next."""
        if self._is_behind or self._has_silent_parents:
            self.follow_parents()

    def begin_tick(self) -> None:
        self.catch_up()

    def end_tick(self) -> None:
        self.follow_parents()
        self._destinations.clear()

    def before_step(self, entity: E) -> None:
        if entity.mount is not None:  # The game may also have moved it by hand, between ticks.
            stepped = self._index.stepped
            line = self.ancestors(entity) if self._is_behind else ()
            self._follow(reversed([entity, *takewhile(lambda each: each not in stepped, line)]))

    def after_step(self, entity: E) -> None:
        if entity.mount is not None and entity.present:
            self.follow_parent(entity)  # Its step may have moved it.
        if self._has_silent_parents:
            self.after_move(entity)

    def after_move(self, parent: E) -> None:
        if self._is_muted or parent.key not in self._index.loads:
            return
        load = self.descendants(parent, _NEAR if parent.mount else math.inf)
        self._is_behind |= parent.mount is not None and len(load) >= _NEAR
        self._follow(load)

    @contextlib.contextmanager
    def moving(self, parent: E) -> Iterator[None]:
        """For an engine, which tries many places. The load follows to the last one only."""
        with self._muted():
            yield
        self.after_move(parent)

    def _follow(self, entities: Iterable[E]) -> None:
        with self._muted():
            for entity in entities:
                self.follow_parent(entity)

    @contextlib.contextmanager
    def _muted(self) -> Iterator[None]:
        was_muted, self._is_muted = self._is_muted, True
        try:
            yield
        finally:
            self._is_muted = was_muted

    def _listen_to(self, parent: E) -> None:
        """Arcade calls a sprite's `update_spatial_hash` whenever that has moved or turned."""
        own = getattr(parent.sprite, "__dict__", None)
        if own is None or not parent.has_sprite:
            self._has_silent_parents = True
        elif "update_spatial_hash" not in own:
            own["update_spatial_hash"] = partial(self._on_move, parent)

    def _on_move(self, parent: E) -> None:
        type(parent.sprite).update_spatial_hash(parent.sprite)
        self.after_move(parent)

    def turn_of(self, entity: E) -> float:
        """The angle that the game has turned a carried sprite by, from its parent's."""
        return entity.pose[2] - self.parent_angles.get(entity, 0.0)


def parse_mount(raw: object) -> Mount | None:
    if raw is None:
        return None
    mount = Mount(*shaped(list(raw) if type(raw) is tuple else raw, int, float, float))
    require_sane(mount)
    return mount
