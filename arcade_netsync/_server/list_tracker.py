"""Telling clients what the server does to its SpriteLists, beyond what prefabs do by themselves.

A sprite's *placement* is how its lists differ from what its prefab left: the names of those that it
has left, and the name and rank of each that it has joined or been moved within.
"""

import logging
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation import graph
from .._simulation.arcade_hooks import layers_of
from .._simulation.channels import Channel
from .._simulation.membership import RANK_STEP, Membership, membership_of, rank_of
from .._simulation.simulation import Simulation

log = logging.getLogger("arcade_netsync")

# Lists that are checked at each snapshot for still being where they were found.
_CHECKED = 64


@dataclass(eq=False)
class Listing:
    """What one list is called, for as long as it is found under that name."""

    name: str | None = None
    found: graph.Found | None = None
    # False once the World no longer holds the list there.
    holds: bool = True
    searched: bool = False
    # How many of its sprites clients know of.
    ranked: int = 0
    warned: bool = False


class Change(NamedTuple):
    """When a sprite's lists last changed, and by whom."""

    # The last id that had been given out by then.
    last_id: int
    # Whether its own step function did it.
    by_itself: bool = False


class ListTracker:
    """Hears of each change at once, and works out the placements at the next snapshot."""

    def __init__(self, simulation: Simulation[ServerEntity], table: Table) -> None:
        # The id that was given out last. What is added to a list later ranks above it.
        self.last_id = 0
        # Hears of each sprite whose lists have changed, before its placement is sent.
        self.on_moved: Callable[[Membership, Change], None] = lambda membership, change: None
        self._simulation = simulation
        self._table = table
        self._listings: WeakKeyDictionary[Any, Listing] = WeakKeyDictionary()
        self._in_world: list[Listing] = []
        self._scenes: list[graph.Found] = []
        self._must_search = True
        self._turn = 0
        self._changed: dict[Membership, Change] = {}
        self._disordered: dict[Any, None] = {}

    def register(self, root: ServerEntity) -> None:
        """Rank what a prefab has just listed."""
        assert root.contents is not None
        if any(sprites not in self._listings for sprites in root.contents.by_list):
            self._name(graph.walk(graph.from_sprite(each) for each in root.family()))
        for sprites, own in root.contents.by_list.items():
            listing = self._listing(sprites)
            for place, membership in enumerate(own):
                rank = root.id + place * RANK_STEP
                membership.given[sprites] = membership.ranks[sprites] = rank
                membership.origins[listing] = rank
            listing.ranked += len(own)
            before = rank_of(sprites[-len(own) - 1], sprites) if len(sprites) > len(own) else 0
            if sprites[-len(own)] is not own[0].sprite or (before or 0) >= root.id:
                self._disordered[sprites] = None
        for sprite, sprites in root.contents.borrowed:
            older = membership_of(sprite)
            if older is not None and sprites in older.ranks and older.watcher is self:
                older.origins[self._listing(sprites)] = older.ranks[sprites]

    def on_change(self, membership: Membership, sprites: Any, added: bool) -> None:
        stepping = self._simulation.stepping
        self._changed[membership] = Change(self.last_id, stepping is membership.entity)
        listing = self._listing(sprites)
        if not added:
            listing.ranked -= membership.ranks.pop(sprites, None) is not None
            return
        before = rank_of(sprites[-2], sprites) if len(sprites) > 1 else None
        membership.ranks[sprites] = max(self.last_id + 0.5, (before or 0) + RANK_STEP)
        listing.ranked += 1
        if sprites[-1] is not membership.sprite:
            self._disordered[sprites] = None

    def on_reorder(self, sprites: Any) -> None:
        self._disordered[sprites] = None

    def is_listed(self, membership: Membership) -> bool:
        """Whether it is in any list that clients have too."""
        return any(self._listing(sprites).name is not None for sprites in membership.ranks)

    def was_listed(self, membership: Membership) -> bool:
        return any(listing.name is not None for listing in membership.origins)

    def capture(self, world_entity: ServerEntity) -> None:
        self._check_names()
        for sprites in self._disordered:
            self._rank_anew(sprites)
        self._disordered.clear()
        if self._changed:
            self._name_the_rest()
            changed, self._changed = self._changed, {}
            for membership, change in changed.items():
                if membership.sprite.sprite_lists is membership:
                    self.on_moved(membership, change)
                    self._send(membership)
        if self._scenes:
            scenes = {found.name: tuple(layers_of(found.value)) for found in self._scenes}
            self._table.set_channel(world_entity, Channel.SCENES, scenes)

    def _listing(self, sprites: Any) -> Listing:
        listing = self._listings.get(sprites)
        if listing is None:
            listing = self._listings[sprites] = Listing()
            self._must_search = True
        return listing

    def _check_names(self) -> None:
        self._turn = self._turn + _CHECKED if self._turn + _CHECKED < len(self._in_world) else 0
        for listing in self._in_world[self._turn : self._turn + _CHECKED]:
            assert listing.found is not None
            if not listing.found.still_leads_there():
                self._must_search = True
            elif len(listing.found.value) > listing.ranked and not listing.warned:
                self._warn_of_strangers(listing)
        if self._must_search or not all(scene.still_leads_there() for scene in self._scenes):
            self._search_world()

    def _search_world(self) -> None:
        for listing in self._in_world:
            assert listing.found is not None
            if not listing.found.still_leads_there():  # As after `self.coins = SpriteList()`.
                sprites, listing.holds = listing.found.value, False
                self._listings[sprites] = Listing(ranked=listing.ranked, searched=True)
                for membership in map(membership_of, sprites):
                    if membership is not None and membership.watcher is self:
                        self._changed[membership] = Change(int(membership.maker.id))
        found = list(graph.walk([graph.from_world(self._simulation.world)]))
        self._in_world = [each for each in self._in_world if each.holds] + self._name(found)
        scenes = {id(each.value): each for each in reversed(found) if each.kind is graph.Kind.SCENE}
        self._scenes = list(scenes.values())
        self._must_search = False

    def _name_the_rest(self) -> None:
        """A list that the World does not hold may be a sprite's, such as its inventory."""
        used = {self._listing(sprites) for membership in self._changed for sprites in membership}
        nameless = [each for each in used if each.name is None and not each.searched]
        if nameless:
            self._name(graph.walk(map(graph.from_sprite, self._simulation.index.by_key.values())))
            for listing in nameless:
                listing.searched = True

    def _name(self, everything: Any) -> list[Listing]:
        named = []
        for found in everything:
            if found.kind is graph.Kind.LIST:
                listing = self._listings.setdefault(found.value, Listing())
                if listing.name is None:
                    listing.name = found.name
                    # Only the World's are kept, or this would keep every sprite's lists alive.
                    listing.found = found if graph.key_in(listing.name) is None else None
                    named.append(listing)
        return named

    def _rank_anew(self, sprites: Any) -> None:
        """Give new ranks to as few sprites as will put the ranks in the list's order."""
        members = [m for m in map(membership_of, sprites) if m is not None and sprites in m.ranks]
        ranks = [membership.ranks[sprites] for membership in members]
        for membership, old, new in zip(members, ranks, _ascending(ranks), strict=True):
            if new != old:
                membership.ranks[sprites] = new
                self._changed.setdefault(membership, Change(self.last_id))

    def _send(self, membership: Membership) -> None:
        now = {self._listing(sprites): rank for sprites, rank in membership.ranks.items()}
        origins = {each: rank for each, rank in membership.origins.items() if each.name}
        left = tuple(each.name for each in origins if each not in now)
        joined = tuple((e.name, r) for e, r in now.items() if e.name and origins.get(e) != r)
        if membership.entity is not None:
            placement = (left, joined) if left or joined else None
            self._table.set_channel(membership.entity, Channel.LISTS, placement)
        elif now:
            self._send_scenery(membership, (left, joined))
        else:  # In no list at all. True says that its body is still in Arcade's engine.
            self._send_scenery(membership, bool(getattr(membership.sprite, "physics_engines", ())))

    def _send_scenery(self, membership: Membership, placement: Any) -> None:
        """Scenery is known by its place among the sprites that its prefab put in one list."""
        root = membership.maker
        pairs = zip(membership.given.items(), membership.origins, strict=False)
        for (sprites, rank), listing in pairs:
            if listing.name is not None:
                scenery = root.channels.get(Channel.SCENERY) or {}
                places = scenery.setdefault((listing.name, len(root.contents.by_list[sprites])), {})
                place = round((rank - root.id) / RANK_STEP)
                places[place] = placement
                if placement == ((), ()):
                    del places[place]
                self._table.set_channel(root, Channel.SCENERY, scenery)
                return

    def _warn_of_strangers(self, listing: Listing) -> None:
        assert listing.found is not None
        listing.warned = True
        if listing.ranked and any(membership_of(sprite) is None for sprite in listing.found.value):
            log.warning(
                "The server has put a sprite that no prefab made in the list %s, so no client has "
                "it. Make it in a @prefab method, and call self.spawn().",
                listing.name,
            )
        else:
            listing.warned = bool(listing.ranked)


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
