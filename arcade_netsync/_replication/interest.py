"""Which sprites each peer may know about."""

import math
from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from .._game.components import Interest
from .._game.peer import Peer
from .._simulation.index import EntityIndex
from .._simulation.poses import Point
from .._types import GameSprite, Sprite
from .._wire.columns import Integers
from .rings import Flags, Floats, widened
from .server_entity import ServerEntity
from .table import Table

# A sprite in view leaves only this much farther out, so that it does not flicker at the edge.
LEAVE_FACTOR = 1.15


class Visibility:
    """Applies each sprite's `Interest`, for all slots at once."""

    def __init__(self, table: Table, index: EntityIndex[ServerEntity]) -> None:
        # Whether any sprite has ever been hidden from anyone.
        self.restricted = False
        self._table = table
        self._index = index
        # For each slot, the square of the distance at which it enters view, and leaves it.
        self._near: Floats = np.zeros(0)
        self._far: Floats = np.zeros(0)
        self._ruled: Flags = np.zeros(0, bool)
        # For each slot, that of the root that can hide it, or -1; and its predictor's id.
        self._roots: Integers = np.zeros(0, np.int64)
        self._predictors: Integers = np.zeros(0, np.int64)
        self._rules: dict[int, tuple[Callable[[GameSprite, Peer], object], Sprite]] = {}
        self._xs, self._ys = np.zeros((2, 0))
        self._filled = self._unlimited = self._ruled
        self._parts = self._roots
        self._viewpoints: WeakKeyDictionary[Peer, list[Point]] = WeakKeyDictionary()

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

    def visible(self, peers: list[Peer], shown: Flags) -> Flags:
        """For the players of one client."""
        reach = np.where(shown, self._far, self._near)
        seen = self._visible_to(peers[0], reach)
        for peer in peers[1:]:
            seen |= self._visible_to(peer, reach)
        seen &= self._filled
        return seen

    def would_see(self, entity: ServerEntity, peers: list[Peer]) -> bool:
        """For a sprite that no snapshot holds."""
        if entity.predictor in peers:
            return True
        distance = min((each._distance or math.inf for each in entity.interests), default=math.inf)
        for peer in peers:
            gaps = (math.dist(eye, entity.sprite.position) for eye in self._eyes_of(peer))
            if min(gaps, default=math.inf) <= distance and self.rules_allow(entity, [peer]):
                return True
        return False

    def rules_allow(self, entity: ServerEntity, peers: list[Peer]) -> bool:
        interests = [
            (each.component(Interest), each.sprite) for each in (entity, entity.root) if each
        ]
        rules = [(each._rule, sprite) for each, sprite in interests if each and each._rule]
        return any(
            entity.predictor is peer or all(rule(sprite, peer) for rule, sprite in rules)
            for peer in peers
        )

    def _visible_to(self, peer: Peer, reach: Floats) -> Flags:
        seen = self._unlimited.copy()
        for x, y in self._eyes_of(peer):
            across, up = self._xs - x, self._ys - y
            across *= across
            up *= up
            across += up
            seen |= across <= reach
        if self._rules:
            for slot in (seen & self._ruled).nonzero()[0].tolist():
                rule, sprite = self._rules[slot]
                seen[slot] = bool(rule(sprite, peer))
        own = self._predictors == peer.id
        seen |= own
        if len(self._parts):
            roots = self._roots[self._parts]
            seen[roots[own[self._parts]]] = True  # A part cannot be built without its root.
            seen[self._parts] &= seen[roots]
        return seen

    def _eyes_of(self, peer: Peer) -> list[Point]:
        """A peer with no sprite, between two lives, keeps looking from where it last was."""
        eyes = [each.sprite.position for each in self._index.players_of(peer)]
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
