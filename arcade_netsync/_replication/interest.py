"""Which sprites each peer may know about."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .._game.peer import Peer
from .._simulation.entity import Marker
from .._wire.columns import Integers
from .rings import Flags, Floats
from .table import Table

# A sprite in view leaves only this much farther out, so that it does not flicker at the edge.
LEAVE_FACTOR = 1.15


class Visibility:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._version = -1
        self.restricted = False
        # For each slot, the square of the distance at which it enters view, and leaves it.
        self._near: Floats = np.zeros(0)
        self._far: Floats = self._near
        self._ruled: Flags = np.zeros(0, bool)
        self._unlimited = self._ruled
        self._xs: Floats = self._near
        self._ys: Floats = self._near
        self._viewpoints: WeakKeyDictionary[Peer, list[tuple[float, float]]] = WeakKeyDictionary()
        self._rules: dict[int, tuple[Any, Any]] = {}
        self._children: Integers = np.zeros(0, np.int64)
        self._parents: Integers = self._children
        self._owned: dict[int, list[int]] = {}
        self._eyes: dict[int, list[int]] = {}

    def refresh(self) -> None:
        """Comes after each capture."""
        table = self._table
        if self._version != table.version:
            self._version = table.version
            self._list_limits()
        if self.restricted:
            points = np.zeros((2, table.capacity))
            points[:, : len(table.positions)] = table.positions.T
            self._xs, self._ys = points

    def _list_limits(self) -> None:
        table = self._table
        rows = [(slot, row) for slot, row in enumerate(table.rows) if row]
        limited = [(slot, row.entity.interest) for slot, row in rows if row.entity.interest]
        self.restricted = any(each._distance or each._rule for _, each in limited)
        if not self.restricted:
            return
        self._near = np.full(table.capacity, np.inf)
        self._ruled = np.zeros(table.capacity, bool)
        slots = [slot for slot, _ in limited]
        self._near[slots] = [(each._distance or np.inf) ** 2 for _, each in limited]
        self._far, self._unlimited = self._near * LEAVE_FACTOR**2, self._near == np.inf
        self._rules = {
            slot: (interest._rule, row.entity.sprite)
            for slot, row in rows
            if (interest := row.entity.interest) and interest._rule
        }
        self._ruled[list(self._rules)] = True
        kin = [(s, root.slot) for s, row in rows if (root := row.entity.root) and root.interest]
        self._children, self._parents = np.array(kin, np.int64).reshape(-1, 2).T
        self._owned, self._eyes = {}, {}
        for slot, row in rows:
            entity = row.entity
            if row.predictor:
                self._owned.setdefault(row.predictor, []).append(slot)
            # A bullet, which a step function spawned, is no pair of eyes.
            if row.owner and entity.key == entity.id and not isinstance(entity.sprite, Marker):
                self._eyes.setdefault(row.owner, []).append(slot)

    def visible(self, peer: Peer, shown: Flags) -> Flags:
        xs, ys = self._xs, self._ys
        if slots := self._eyes.get(peer.id):
            self._viewpoints[peer] = [(xs[slot], ys[slot]) for slot in slots]
        reach, seen = np.where(shown, self._far, self._near), self._unlimited.copy()
        # A peer with no sprite, between two lives, keeps looking from where it last was.
        for x, y in self._viewpoints.get(peer, ()):
            seen |= np.square(xs - x) + np.square(ys - y) <= reach
        if self._rules:
            for slot in (seen & self._ruled).nonzero()[0].tolist():
                rule, sprite = self._rules[slot]
                seen[slot] = bool(rule(sprite, peer))
        for slot in self._owned.get(peer.id, ()):
            seen[slot] = True
        if len(self._children):
            seen[self._children] &= seen[self._parents]
        return seen
