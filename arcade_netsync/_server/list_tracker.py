"""Telling clients what the server does to its SpriteLists, beyond what prefabs do by themselves.

A sprite's *placement* is how its lists differ from what its prefab left: the ids of those that it
has left, and the id and rank of each that it has joined or been moved within.
"""

import logging
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._errors import UsageError
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.arcade_hooks import layers_of
from .._simulation.channels import ChannelId
from .._simulation.list_ids import Binding, ListIds
from .._simulation.membership import RANK_STEP, Membership, membership_of, rank_of, rekeyed
from .._simulation.simulation import Simulation
from .._types import Scene, SpriteList, Value
from .tracker import Tracker

log = logging.getLogger("arcade_netsync")


class Change(NamedTuple):
    """When a sprite's lists last changed, and by whom."""

    # The last id that had been given out by then.
    last_id: int
    # Whether its own step function did it.
    by_itself: bool = False


class ListTracker:
    """Hears of each change at once, and works out the placements at the next snapshot."""

    def __init__(
        self,
        simulation: Simulation[ServerEntity],
        table: Table,
        on_moved: Callable[[Membership, Change], None],
        trackers: Sequence[Tracker],
    ) -> None:
        # The id that was given out last. What is added to a list later ranks above it.
        self.last_id = 0
        # Hears of each sprite whose lists have changed, before its placement is sent.
        self._on_moved = on_moved
        self._trackers = trackers
        self._simulation = simulation
        self._table = table
        self.ids = ListIds(simulation.world, simulation.index, self._on_lost)
        self._changed: dict[Membership, Change] = {}
        self._relisted: dict[Membership, None] = {}
        self._disordered: dict[SpriteList, None] = {}

    def register(self, root: ServerEntity) -> None:
        """Rank what a prefab has just listed."""
        assert root.contents is not None
        self.ids.bind(root)
        for sprites, own in root.contents.by_list.items():
            binding = self.ids.of(sprites)
            for place, membership in enumerate(own):
                rank = root.id + place * RANK_STEP
                membership.given[sprites] = membership.ranks[sprites] = rank
                membership.origins[binding] = rank
            binding.ranked += len(own)
            before = rank_of(sprites[-len(own) - 1], sprites) if len(sprites) > len(own) else 0
            if sprites[-len(own)] is not own[0].sprite or (before or 0) >= root.id:
                self._disordered[sprites] = None
        for sprite, sprites in root.contents.borrowed:
            older = membership_of(sprite)
            if older is not None and sprites in older.ranks and older.watcher is self:
                older.origins[self.ids.of(sprites)] = older.ranks[sprites]

    def on_change(self, membership: Membership, sprites: SpriteList, added: bool) -> None:
        stepping = self._simulation.stepping
        self._changed[membership] = Change(self.last_id, stepping is membership.entity)
        binding = self.ids.of(sprites)
        if not added:
            binding.ranked -= membership.ranks.pop(sprites, None) is not None
            if membership.entity is not None and not membership.ranks:
                membership.entity.note_listed(False, stepping is membership.entity)
            return
        if (entity := membership.entity) is not None:
            entity.note_listed(True, stepping is entity)
            if not entity.present:
                self._relisted[membership] = None
        before = rank_of(sprites[-2], sprites) if len(sprites) > 1 else None
        membership.ranks[sprites] = max(self.last_id + 0.5, (before or 0) + RANK_STEP)
        binding.ranked += 1
        if sprites[-1] is not membership.sprite:
            self._disordered[sprites] = None

    def take_relisted(self) -> list[Membership]:
        """The dead and retired sprites that have been put in a list since the last time."""
        if not self._relisted:
            return []
        relisted, self._relisted = self._relisted, {}
        return [m for m in relisted if m.sprite.sprite_lists is m and self.is_listed(m)]

    def on_reorder(self, sprites: SpriteList) -> None:
        self._disordered[sprites] = None

    def move_between(
        self, moves: dict[SpriteList, SpriteList], entities: list[ServerEntity]
    ) -> None:
        bindings = {self.ids.of(old): self.ids.of(new) for old, new in moves.items()}
        for entity in entities:
            if entity.contents is not None:
                entity.contents.by_list = rekeyed(entity.contents.by_list, moves)
        for each in dict.fromkeys(m for entity in entities for m in entity.memberships()):
            each.given, each.origins = rekeyed(each.given, moves), rekeyed(each.origins, bindings)
            for sprites in [sprites for sprites in each if sprites in moves]:
                sprites.remove(each.sprite)
                if each.sprite not in moves[sprites]:
                    moves[sprites].append(each.sprite)

    def is_listed(self, membership: Membership) -> bool:
        """Whether it is in any list that clients have too."""
        return any(self.ids.of(sprites).id is not None for sprites in membership.ranks)

    def was_listed(self, membership: Membership) -> bool:
        return any(binding.id is not None for binding in membership.origins)

    def capture(self, world_entity: ServerEntity) -> None:
        if self.ids.scenes:
            for layer in [
                each for one in self.ids.scenes for each in layers_of(one.value).values()
            ]:
                self.ids.of(layer)
        for binding in self.ids.check():
            if binding.ranked and not binding.warned and len(binding.value) > binding.ranked:
                self._warn_of_strangers(binding)
        for sprites in self._disordered:
            self._rank_anew(sprites)
            for tracker in self._trackers:
                tracker.reordered(sprites)
        self._disordered.clear()
        if self._changed:
            self.ids.look_among_sprites(
                binding
                for each in self._changed
                for binding in (*map(self.ids.of, each), *each.origins)
            )
            changed, self._changed = self._changed, {}
            for membership, change in changed.items():
                if membership.sprite.sprite_lists is membership:
                    with self._simulation.errors:
                        self._on_moved(membership, change)
                        self._send(membership)
        if self.ids.scenes:
            scenes = {each.id: self._layers_of(each.value) for each in self.ids.scenes}
            self._table.set_channel(world_entity, ChannelId.SCENES, scenes)

    def _layers_of(self, scene: Scene) -> tuple[str | tuple[str, str], ...]:
        """Their names. A list that had an id before it became this layer comes with that id."""
        layers: list[str | tuple[str, str]] = []
        for name, sprites in layers_of(scene).items():
            binding = self.ids.of(sprites)
            is_own = any(
                w.key == name and w.holder and w.holder.value is scene for w in binding.ways
            )
            layers.append(name if is_own or binding.id is None else (name, binding.id))
        return tuple(layers)

    def _on_lost(self, sprites: SpriteList) -> None:
        for membership in map(membership_of, sprites):
            if membership is not None and membership.watcher is self:
                self._changed[membership] = Change(int(membership.maker.id))

    def _rank_anew(self, sprites: SpriteList) -> None:
        """Give new ranks to as few sprites as will put the ranks in the list's order."""
        members = [m for m in map(membership_of, sprites) if m is not None and sprites in m.ranks]
        ranks = [membership.ranks[sprites] for membership in members]
        for membership, old, new in zip(members, ranks, _ascending(ranks), strict=True):
            if new != old:
                membership.ranks[sprites] = new
                self._changed.setdefault(membership, Change(self.last_id))

    def _send(self, membership: Membership) -> None:
        now = {self.ids.of(sprites): rank for sprites, rank in membership.ranks.items()}
        origins = {each: rank for each, rank in membership.origins.items() if each.id}
        left = tuple(each.id for each in origins if each not in now)
        joined = tuple((e.id, r) for e, r in now.items() if e.id and origins.get(e) != r)
        for each in now.keys() | origins.keys() if now else ():
            if each.ways and now.get(each) != origins.get(each) and not each.ways[0].is_ordered:
                raise UsageError(
                    f"The server has changed the list {each.id}, which clients cannot find: the "
                    "way to it leads through a set, whose order differs from peer to peer. Keep "
                    "it in a list or a dict."
                )
        if membership.entity is not None:
            placement = (left, joined) if left or joined else None
            self._table.set_channel(membership.entity, ChannelId.LISTS, placement)
        elif now:
            self._send_scenery(membership, (left, joined))
        else:  # In no list at all. True says that its body is still in Arcade's engine.
            self._send_scenery(membership, bool(getattr(membership.sprite, "physics_engines", ())))

    def _send_scenery(self, membership: Membership, placement: Value) -> None:
        """Scenery is known by its place among the sprites that its prefab put in one list."""
        root = membership.maker
        pairs = zip(membership.given.items(), membership.origins, strict=False)
        for (sprites, rank), binding in pairs:
            if binding.id is not None:
                scenery = root.channels.get(ChannelId.SCENERY) or {}
                places = scenery.setdefault((binding.id, len(root.contents.by_list[sprites])), {})
                place = round((rank - root.id) / RANK_STEP)
                places[place] = placement
                if placement == ((), ()):
                    del places[place]
                self._table.set_channel(root, ChannelId.SCENERY, scenery)
                return

    def _warn_of_strangers(self, binding: Binding) -> None:
        binding.warned = True
        if any(membership_of(sprite) is None for sprite in binding.value):
            log.warning(
                "The server has put a sprite that no prefab made in the list %s, so no client has "
                "it. Make it in a @prefab method, and call self.spawn().",
                binding.ways[0].name,
            )


def _ascending(ranks: list[float]) -> list[float]:
    """Ranks in ascending order that keep the longest run of the old ones."""
    ends: list[int] = []
    before = [-1] * len(ranks)
    for place, rank in enumerate(ranks):
        length = bisect_left(ends, rank, key=ranks.__getitem__)
        before[place] = ends[length - 1] if length else -1
        ends[length : length + 1] = [place]
    result, above = list(ranks), len(ranks)
    kept = ends[-1] if ends else -1
    while above > 0:
        count = above - kept - 1
        high = ranks[above] if above < len(ranks) else ranks[kept] + (count + 1) * RANK_STEP
        low = ranks[kept] if kept >= 0 else high - count - 1
        for step in range(1, count + 1):
            result[kept + step] = low + (high - low) * step / (count + 1)
        above, kept = kept, before[kept] if kept >= 0 else -1
    has_room = all(map(float.__lt__, map(float, result), map(float, result[1:])))
    return result if has_room else [float(place - len(ranks)) for place in range(len(ranks))]
