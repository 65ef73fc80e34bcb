"""Keeping an absent player's sprites out of play, and putting them back as they were.

A *stowed* sprite is in no list, no space and no snapshot. It keeps its ranks, channels and mount,
which say where it belongs.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from .._physics.space import Part
from .._replication.server_entity import ServerEntity
from .._simulation.membership import Membership, rank_of
from .._types import Sprite, SpriteList
from .carrying import ServerCarrying
from .list_tracker import ListTracker


@dataclass
class Stowed:
    """What a sprite has been taken out of."""

    # What it had in the space.
    parts: list[Part]
    # The id that each of its lists had. A list that has taken over that id gets it back.
    list_ids: dict[SpriteList, str | None]
    borrowed: list[tuple[Sprite, SpriteList]]


class Stowage:
    """Does the part in lists, spaces and mounts. `ServerLifecycle` does the part in the match."""

    def __init__(self, lists: ListTracker, carrying: ServerCarrying) -> None:
        self.stowed: dict[ServerEntity, Stowed] = {}
        self._lists = lists
        self._carrying = carrying

    def by_key(self) -> dict[int, ServerEntity]:
        """The stowed sprites, which the simulation's index lacks."""
        return {entity.key: entity for entity in self.stowed}

    def take_out(self, entities: list[ServerEntity]) -> list[ServerEntity]:
        """Returns them in the order in which they are to leave the match."""
        carrying, leaving = self._carrying, set(entities)
        for child in [each for one in entities for each in carrying.descendants(one, 1)]:
            if child not in leaving:
                carrying.drop_for_now(child)
        for entity in entities:
            parts, physics, contents = entity.physics_parts(), entity.physics, entity.contents
            in_use = physics.in_use(parts) if physics else set()
            borrowed = contents.borrowed if contents else []
            self.stowed[entity] = Stowed(
                [part for part in parts if part in in_use],
                {},
                [(sprite, sprites) for sprite, sprites in borrowed if sprite in sprites],
            )
        for entity in entities:  # A collision handler hears of this, and may kill any of them.
            if entity.present and entity.physics is not None:
                entity.physics.withdraw(self.stowed[entity].parts)
        living = [entity for entity in entities if entity.present]
        for entity in living:
            self.unlist(entity)
            for sprite, sprites in self.stowed[entity].borrowed:
                sprites.remove(sprite)
        # A child that goes before its parent is not let go of.
        return sorted(living, key=lambda entity: -len(list(carrying.ancestors(entity))))

    def unlist(self, entity: ServerEntity) -> None:
        """Also for one that the game has put in a list meanwhile, where it will be when back."""
        for membership in _members_of(entity):
            with _unheard(membership):
                for sprites in list(membership):
                    self.stowed[entity].list_ids[sprites] = self._lists.ids.id_of(sprites)
                    sprites.remove(membership.sprite)

    def put_back(self, entities: list[ServerEntity]) -> None:
        """They are in the match again."""
        for entity in entities:
            stowed = self.stowed.pop(entity)
            for membership in _members_of(entity):
                self._relist(membership, stowed)
            for sprite, sprites in stowed.borrowed:
                if sprite not in sprites:
                    sprites.append(sprite)
            if entity.physics is not None:
                entity.physics.restore(stowed.parts)
        for entity in entities:
            if entity.mount is not None and self._carrying.parent_of(entity) is None:
                self._carrying.drop_for_now(entity)
        self._carrying.pick_up_again()

    def forget(self, entity: ServerEntity) -> bool:
        """It has been killed. True if it was stowed."""
        if self.stowed.pop(entity, None) is None:
            return False
        entity.membership.ranks.clear()
        return True

    def _relist(self, membership: Membership, stowed: Stowed) -> None:
        ids = self._lists.ids
        for sprites, rank in list(membership.ranks.items()):
            list_id = stowed.list_ids.get(sprites)
            successor = ids.find(list_id) if list_id else None
            if successor is not None and successor is not sprites:
                del membership.ranks[sprites]
                if membership.sprite not in successor:
                    successor.append(membership.sprite)
            elif membership.sprite not in sprites:
                later = (n for n, e in enumerate(sprites) if (rank_of(e, sprites) or 0) > rank)
                with _unheard(membership):
                    sprites.insert(next(later, len(sprites)), membership.sprite)
                self._lists.on_reorder(sprites)


def _members_of(entity: ServerEntity) -> list[Membership]:
    return [entity.membership, *(entity.contents.scenery if entity.contents else ())]


@contextlib.contextmanager
def _unheard(membership: Membership) -> Iterator[None]:
    """Its ranks and its placement stay as they are."""
    watcher, membership.watcher = membership.watcher, None
    try:
        yield
    finally:
        membership.watcher = watcher
