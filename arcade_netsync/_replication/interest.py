"""Which sprites each peer may know about."""

import contextlib
import math
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from .._game.components import Interest, Rule
from .._game.peer import Peer
from .._simulation.ancestry import Tops
from .._simulation.entity import entity_or_none
from .._simulation.index import EntityIndex
from .._simulation.poses import Point
from .._types import Sprite
from .._wire.columns import Integers
from .rings import Flags, Floats, widened
from .server_entity import ServerEntity
from .table import Table

# A sprite in view leaves only this much farther out, so that it does not flicker at the edge.
LEAVE_FACTOR = 1.15


class Visibility:
    """Applies each sprite's zone and `Interest`, for all slots at once.

    A sprite is also hidden with its root and with what carries it, but never from its predictor.
    """

    def __init__(self, table: Table, index: EntityIndex[ServerEntity]) -> None:
        # Whether any sprite has ever been hidden from anyone.
        self.restricted = False
        # Whether any has had an `Interest`, which is known before the snapshot that hides it.
        self.is_in_use = False
        # For a carried sprite, the nearest of its line that is more than a mere link.
        self._nearest = Tops(index, lambda e: None if _is_notable(e) else self._carrier_of(e))
        self._table = table
        self._index = index
        # For each slot, the square of the distance at which it enters view, and leaves it.
        self._near: Floats = np.zeros(0)
        self._far: Floats = np.zeros(0)
        self._ruled: Flags = np.zeros(0, bool)
        # For each slot, that of the root that can hide it, or -1; and its predictor's id.
        self._roots: Integers = np.zeros(0, np.int64)
        self._predictors: Integers = np.zeros(0, np.int64)
        # The id of each slot's zone, or 0; and the zone of each peer that has one.
        self._zones: Integers = np.zeros(0, np.int64)
        self._peers_zones: dict[Peer, ServerEntity] = {}
        self._has_zones = False
        self._rules: dict[int, tuple[Rule, Sprite]] = {}
        self._xs, self._ys = np.zeros((2, 0))
        self._filled = self._unlimited = self._ruled
        self._parts = self._roots
        # By slot, the sprites that ride on it: those that it carries, and a carried root's parts.
        self._riders: dict[int, list[ServerEntity]] = {}
        self._carriers = self._roots
        # For a dead sprite, whether each peer could see it as it died.
        self._at_death: WeakKeyDictionary[ServerEntity, dict[Peer, bool]] = WeakKeyDictionary()
        self._viewpoints: WeakKeyDictionary[Peer, list[Point]] = WeakKeyDictionary()

    def set_zones(self, zones: dict[Peer, ServerEntity]) -> None:
        """Comes before each capture, in a game with zones."""
        self._peers_zones, self._has_zones, self.restricted = zones, True, True

    def zones_of(self, peers: list[Peer]) -> list[tuple[int, int]]:
        """The ids of those that are in a zone, each with that zone's."""
        zones = self._peers_zones
        return [(peer.id, zones[peer].id) for peer in peers if peer in zones] if zones else []

    def has_zone_of(self, entity: ServerEntity, peers: list[Peer]) -> bool:
        """A zone that has just been killed counts, so that what died with it is heard of."""
        zone = entity.zone
        return zone is None or not zone.present or zone in map(self._peers_zones.get, peers)

    def refresh(self, changed: list[int]) -> None:
        """Comes after each capture, with the slots that were filled, emptied or handed over."""
        for slot in changed:
            self._on_slot(slot)
        if self.restricted:
            table = self._table
            points = np.zeros((2, table.capacity))
            points[:, : len(table.positions)] = table.positions.T
            self._xs, self._ys = points
            self._filled = table.ids != 0
            self._unlimited = self._near == np.inf
            self._parts = (self._roots >= 0).nonzero()[0]
            self._find_riders()

    def visible(self, peers: list[Peer], shown: Flags) -> Flags:
        """For the players of one client."""
        reach = np.where(shown, self._far, self._near)
        seen = self._visible_to(peers[0], reach)
        for peer in peers[1:]:
            seen |= self._visible_to(peer, reach)
        seen &= self._filled
        return seen

    def can_hide(self, entity: ServerEntity) -> bool:
        if entity.mount is None and (entity.root is None or entity.root.mount is None):
            return bool(entity.interests)
        if not self.is_in_use:
            return bool(entity.interests)
        nearest = self._nearest.of(entity)
        return bool(nearest.interests) or any(e.interests for e in self._with_holders(nearest))

    def would_see(self, entity: ServerEntity, peers: list[Peer]) -> bool:
        """At this moment, which may be between two snapshots."""
        known = {} if entity.present else self._at_death.get(entity, {})
        return any(known[p] if p in known else self._is_in_sight(entity, p) for p in peers)

    def still_sees(self, entity: ServerEntity, peers: list[Peer]) -> bool:
        """For a sprite that these players had in the last snapshot."""
        if self.restricted:
            # The game may be halfway through a join or a leave. The last answer then stands.
            with contextlib.suppress(Exception):
                return self.would_see(entity, peers)
        return True

    def note_death(self, entity: ServerEntity, peers: Iterable[Peer]) -> None:
        """It is about to leave the match."""
        if self.can_hide(entity):
            self._at_death[entity] = known = {}
            for peer in peers:
                with contextlib.suppress(Exception):
                    known[peer] = self._is_in_sight(entity, peer)

    def died_unseen(self, entity: ServerEntity, peers: list[Peer]) -> bool:
        known = self._at_death.get(entity, {})
        return not any(known.get(peer, True) for peer in peers)

    def rules_allow(self, entity: ServerEntity, peers: list[Peer]) -> bool:
        return any(
            all(_rule_allows(each, peer) for each in self._with_holders(entity, peer))
            for peer in peers
        )

    def _with_holders(self, entity: ServerEntity, peer: Peer | None = None) -> list[ServerEntity]:
        """It, its root, its carrier, theirs and so on, short of any that the peer predicts."""
        found: dict[ServerEntity, None] = {}
        waiting: list[ServerEntity | None] = [entity]
        while waiting:
            each = waiting.pop()
            if each and each not in found and (peer is None or each.predictor is not peer):
                found[each] = None
                waiting += each.root, self._carrier_of(each)
        return list(found)

    def _carrier_of(self, entity: ServerEntity) -> ServerEntity | None:
        return self._index.by_key.get(entity.mount.parent) if entity.mount else None

    def _is_in_sight(self, entity: ServerEntity, peer: Peer) -> bool:
        margin = LEAVE_FACTOR if entity.slot >= 0 else 1
        for each in self._with_holders(entity, peer):
            if (interest := each.component(Interest)) and interest._distance:
                gaps = (math.dist(eye, each.sprite.position) for eye in self._eyes_of(peer))
                if min(gaps, default=math.inf) > interest._distance * margin:
                    return False
        return self.rules_allow(entity, [peer])

    def _find_riders(self) -> None:
        self._riders = {}
        for entity in self._index.carried:
            if (
                not entity.is_dormant
                and (carrier := self._carrier_of(entity))
                and carrier.slot >= 0
            ):
                self._riders.setdefault(carrier.slot, []).append(entity)
                if parts := [each for each in entity.parts if each.present]:
                    self._riders.setdefault(entity.slot, []).extend(parts)
        self._carriers = np.fromiter(self._riders, np.int64)

    def _hide_riders(self, seen: Flags, peer: Peer) -> None:
        hidden = self._carriers[~seen[self._carriers]].tolist()
        while hidden:
            for rider in self._riders.get(hidden.pop(), ()):
                if seen[rider.slot] and all(e.predictor is not peer for e in rider.family()):
                    seen[rider.slot] = False
                    hidden.append(rider.slot)

    def _visible_to(self, peer: Peer, reach: Floats) -> Flags:
        seen = self._unlimited.copy()
        for x, y in self._eyes_of(peer):
            across, up = self._xs - x, self._ys - y
            across *= across
            up *= up
            across += up
            seen |= across <= reach
        here = None
        if self._has_zones:
            zone = self._peers_zones.get(peer)
            here = (self._zones == 0) | (self._zones == (zone.id if zone else 0))
            seen &= here
        if self._rules:
            for slot in (seen & self._ruled).nonzero()[0].tolist():
                rule, sprite = self._rules[slot]
                seen[slot] = self._allows(rule, sprite, peer)
        own = self._predictors == peer.id
        seen |= own if here is None else own & here
        if len(self._parts):
            roots = self._roots[self._parts]
            seen[roots[own[self._parts]]] = True  # A part cannot be built without its root.
            seen[self._parts] &= seen[roots]
            if here is not None:
                seen &= here
        if self._riders:
            self._hide_riders(seen, peer)
        return seen

    def _allows(self, rule: Rule, sprite: Sprite, peer: Peer) -> bool:
        """A rule that raises hides its sprite, and the snapshot goes on."""
        try:
            return bool(rule(sprite, peer))
        except Exception as error:
            if not entity_or_none(sprite).host.errors.hold(error):
                raise
            return False

    def _eyes_of(self, peer: Peer) -> list[Point]:
        """A peer with no sprite, between two lives, keeps looking from where it last was."""
        here = None, self._peers_zones.get(peer)
        eyes = [each.sprite.position for each in self._index.players_of(peer) if each.zone in here]
        if eyes:
            self._viewpoints[peer] = eyes
        return eyes or self._viewpoints.get(peer, [])

    def _on_slot(self, slot: int) -> None:
        if slot >= len(self._near):
            self._grow(self._table.capacity)
        row = self._table.rows[slot]
        interest = row.entity.component(Interest) if row else None
        root = row.entity.root if row else None
        near = (interest._distance if interest else None) or math.inf
        self._near[slot], self._far[slot] = near**2, (near * LEAVE_FACTOR) ** 2
        self._roots[slot] = root.slot if root and root.interests else -1
        self._predictors[slot] = row.predictor if row else 0
        self._zones[slot] = row.entity.zone.id if row and row.entity.zone else 0
        self._rules.pop(slot, None)
        if row and interest and interest._rule:
            self._rules[slot] = interest._rule, row.entity.sprite
        self._ruled[slot] = slot in self._rules
        self.restricted |= near < math.inf or slot in self._rules

    def _grow(self, capacity: int) -> None:
        self._near = widened(self._near, capacity, np.inf)
        self._far = widened(self._far, capacity, np.inf)
        self._ruled = widened(self._ruled, capacity)
        self._roots = widened(self._roots, capacity, -1)
        self._predictors = widened(self._predictors, capacity)
        self._zones = widened(self._zones, capacity)


def _is_notable(entity: ServerEntity) -> bool:
    """Whether anything but what carries it can hide it."""
    return bool(entity.interests or (entity.root and entity.root.mount))


def _rule_allows(entity: ServerEntity, peer: Peer) -> bool:
    interest = entity.component(Interest)
    return not (interest and interest._rule) or bool(interest._rule(entity.sprite, peer))
