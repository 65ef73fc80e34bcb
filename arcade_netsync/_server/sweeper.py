"""Retiring sprites that a game is done with but never killed, as after `self.coins.clear()`.

A sprite that has left all its lists stays in the match while the World, a timer or another sprite
holds it, or while its body is in the space. A player's stays until the same prefab has made that
owner another, and one that has hidden itself stays for its step function. Putting a retired sprite
in a list brings it back.
"""

from collections.abc import Callable, Collection, Iterator

from .._game.peer import Peer
from .._physics.parts_api import is_in_space
from .._replication.server_entity import ServerEntity
from .._simulation import graph
from .._simulation.entity import WORLD_ID, entity_or_none
from .._simulation.membership import Membership
from .._simulation.simulation import Simulation
from .list_tracker import Change, ListTracker

# Objects that may be looked at for each tick since the last sweep, which bounds its share of time.
_OBJECTS_PER_TICK = 25
# Unlisted sprites above which an owner or a step function no longer keeps one.
_CROWD = 1000


class Sweeper:
    """Finds what to retire, a few times a second at most."""

    def __init__(
        self,
        simulation: Simulation[ServerEntity],
        lists: ListTracker,
        stowed: Collection[ServerEntity],
        retire: Callable[[ServerEntity], None],
    ) -> None:
        self._world = simulation.world
        self._index = simulation.index
        self._lists = lists
        self._timers = simulation.timers
        self._stowed = stowed
        self._retire = retire
        self._unlisted: dict[ServerEntity, Change] = {}
        # The newest root's id, by its prefab and its owner's id.
        self._newest: dict[tuple[int, int], int] = {}
        self._stirred = False
        self._next_tick = 0

    def on_spawn(self, root: ServerEntity) -> None:
        self._newest[_kind_of(root)] = root.id
        self._stirred = bool(self._unlisted)

    def on_moved(self, membership: Membership, change: Change) -> None:
        entity = membership.entity or membership.maker
        if self._lists.is_listed(membership):
            if membership.entity is not None:
                entity.note_listed(True, change.by_itself)
            self._unlisted.pop(entity, None)
        elif self._lists.was_listed(membership) and entity.present and entity.id != WORLD_ID:
            if membership.entity and membership.ranks:  # Its list was replaced, and not emptied.
                entity.note_listed(False, change.by_itself)
            self._unlisted[entity] = change
            self._stirred = True

    def on_leave(self, peer: Peer) -> None:
        self._newest = {kind: n for kind, n in self._newest.items() if kind[1] != peer.id}

    def forget(self, entity: ServerEntity) -> None:
        self._unlisted.pop(entity, None)

    def sweep(self, tick: int, urgent: bool = False) -> None:
        if self._unlisted and (urgent or (self._stirred and tick >= self._next_tick)):
            self._stirred, crowded = False, urgent or len(self._unlisted) > _CROWD
            roots = {entity.root or entity: since for entity, since in self._unlisted.items()}
            idle = {
                e
                for e, since in (roots | self._unlisted).items()
                if self._is_idle(e, since, crowded)
            }
            objects = self._drop_what_is_held(idle) if idle else len(self._unlisted)
            self._next_tick = tick + objects // _OBJECTS_PER_TICK
            for entity in sorted(idle, key=lambda entity: -entity.id):
                if not any(part.present for part in entity.parts):
                    self._retire(entity)

    def _is_idle(self, entity: ServerEntity, since: Change, crowded: bool) -> bool:
        contents, is_listed = entity.contents, self._lists.is_listed
        if entity.id == WORLD_ID or entity.traits.is_zone:
            return False
        if entity.mount or is_listed(entity.membership):
            return False
        parts = entity.physics_parts()
        if any(map(is_in_space, parts)) or (contents and any(map(is_listed, contents.scenery))):
            return False
        if entity.physics is not None and any(map(entity.physics.is_waiting, parts)):
            return False
        if contents and any(sprite in sprites for sprite, sprites in contents.borrowed):
            return False
        replaced = self._newest.get(_kind_of(entity.root or entity), 0) > since.last_id
        is_player = entity.owner is not None and not (entity.root or entity).is_shot
        is_kept = is_player or (entity.step is not None and not entity.cleared)
        return crowded or not is_kept or (replaced and not since.by_itself)

    def _drop_what_is_held(self, idle: set[ServerEntity]) -> int:
        """Returns how many objects it looked at."""
        timed = self._timers.running.values()
        idle -= {entity_or_none(each) for mentions in timed for each in mentions}
        holders = [entity for entity in self._index.by_key.values() if entity not in idle]
        holders += self._stowed
        starts = [graph.from_world(self._world), *map(graph.from_sprite, holders)]
        objects = len(starts) + len(timed)
        while starts:
            found = list(graph.walk(starts))
            objects += len(found)
            held = idle.intersection(_entities_among(found))
            idle -= held
            starts = list(map(graph.from_sprite, held))
        return objects


def _entities_among(found: list[graph.Found]) -> Iterator[ServerEntity]:
    return (entity_or_none(each.value) for each in found if each.kind is graph.Kind.SPRITE)


def _kind_of(root: ServerEntity) -> tuple[int, int]:
    return root.source, root.owner.id if root.owner else 0
