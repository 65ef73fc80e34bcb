"""A World's entities by key, and in the groups that ticks and snapshots go through."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from .._game.peer import Peer
from .entity import Entity

E = TypeVar("E", bound=Entity)

# Above every id: what a client has spawned ahead of the server is younger than all that has one.
_FORESEEN = 1 << 60


class Group(Generic[E]):
    """Some entities. Joining and leaving cost the same however many others there are."""

    def __init__(self) -> None:
        # Goes up whenever a member comes, goes or changes, for whoever derives something from it.
        self.version = 0
        self._members: dict[E, None] = {}
        self._sorted: list[E] | None = None

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[E]:
        return iter(self._members)

    def __contains__(self, entity: object) -> bool:
        return entity in self._members

    def oldest_first(self) -> list[E]:
        """In the server's order. The list is never changed, so members may die while it is read."""
        if self._sorted is None:
            self._sorted = sorted(self._members, key=lambda e: e.id or _FORESEEN + e.foreseen)
        return self._sorted

    def keep(self, entity: E, belongs: object) -> None:
        if belongs:
            self._members[entity] = None
        elif self._members.pop(entity, True):
            return
        self.version += 1
        self._sorted = None


class EntityIndex(Generic[E]):
    """Call `update` after changing an entity's id, owner, mount, presence or role."""

    def __init__(self) -> None:
        self.version = 0
        # What references lead to. On a client, that includes sprites that are hidden for a moment.
        self.by_key: dict[int, E] = {}
        # The Predicted ones that ticks move here; those of them with a body.
        self.predicted = Group[E]()
        self.predicted_bodies = Group[E]()
        # Those of them with an `Appearance`, and with fields that only the server writes.
        self.dressed = Group[E]()
        self.with_server_fields = Group[E]()
        # Those that ticks move here, and that have a step function or a component's `on_step`.
        self.stepped = Group[E]()
        self.compensated = Group[E]()
        self.predicted_targets = Group[E]()
        self.carried = Group[E]()
        # Sprites that someone steers, as opposed to what their step functions have spawned.
        self.avatars = Group[E]()
        self._owned: dict[Peer, Group[E]] = {}
        self._owners: dict[E, Peer] = {}
        # What is carried, by its parent's key.
        self.loads: dict[int, dict[E, None]] = {}
        self._parent_keys: dict[E, int] = {}

    def add(self, entity: E) -> None:
        self.by_key[entity.key] = entity
        self.update(entity)

    def remove(self, entity: E) -> None:
        if self.by_key.get(entity.key) is entity:
            del self.by_key[entity.key]
        self.update(entity)

    def update(self, entity: E) -> None:
        self.version += 1
        traits, root = entity.traits, entity.root or entity
        present = entity.present and self.by_key.get(entity.key) is entity
        predicted = present and traits.predicted and entity.simulated
        owner = entity.owner if present and entity.has_sprite else None
        self.predicted.keep(entity, predicted)
        steps = entity.step or (entity.custom and entity.custom.has_component_steps)
        self.stepped.keep(entity, present and entity.simulated and steps)
        self.predicted_bodies.keep(entity, predicted and entity.follower)
        self.dressed.keep(entity, predicted and traits.has_appearance)
        self.with_server_fields.keep(entity, predicted and entity.layout.server_only)
        self.compensated.keep(entity, present and traits.lag_compensated)
        self.predicted_targets.keep(entity, predicted and traits.lag_compensated)
        self.carried.keep(entity, present and entity.mount)
        if entity.mount or self._parent_keys:
            self._file_load(entity)
        self.avatars.keep(entity, owner and traits.predicted and not root.is_shot)
        if (former := self._owners.pop(entity, None)) is not None:
            self._owned[former].keep(entity, former is owner)
            if not self._owned[former]:
                del self._owned[former]
        if owner is not None:
            self._owners[entity] = owner
            self._owned.setdefault(owner, Group()).keep(entity, True)

    def _file_load(self, entity: E) -> None:
        if (key := self._parent_keys.pop(entity, None)) is not None:
            del self.loads[key][entity]
            if not self.loads[key]:
                del self.loads[key]
        if entity.mount is not None and entity in self.carried:
            key = self._parent_keys[entity] = entity.mount.parent
            self.loads.setdefault(key, {})[entity] = None

    def owned_by(self, peer: Peer | None) -> list[E]:
        group = self._owned.get(peer) if peer else None
        return group.oldest_first() if group else []

    def players_of(self, peer: Peer) -> list[E]:
        """What it owns, oldest first, but for its shots and its zones."""
        return [e for e in self.owned_by(peer) if not ((e.root or e).is_shot or e.is_of_a_zone)]
