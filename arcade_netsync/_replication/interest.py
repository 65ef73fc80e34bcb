"""Which sprites each peer may know about."""

from typing import Any

import numpy as np

from .._game.peer import Peer
from .._simulation.entity import Marker
from .rings import Flags, Floats
from .table import Table

# A sprite in view leaves only this much farther out, so that it does not flicker at the edge.
LEAVE_FACTOR = 1.15


class Visibility:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._version = -1
        self.restricted = False
        self._near = self._far = np.zeros(0)
        self._ruled: Flags = np.zeros(0, bool)
        self._rules: dict[int, tuple[Any, Any]] = {}
        self._children = self._parents = np.zeros(0, np.int64)
        self._owned: dict[int, list[int]] = {}
        self._eyes: dict[int, list[int]] = {}

    def refresh(self) -> None:
        table = self._table
        if self._version == table.version:
            return
        self._version = table.version
        rows = [(slot, row) for slot, row in enumerate(table.rows) if row]
        limited = [(slot, row.entity.interest) for slot, row in rows if row.entity.interest]
        self.restricted = any(each._distance or each._rule for _, each in limited)
        if not self.restricted:
            return
        self._near = np.full(len(table.rows), np.inf)
        self._ruled = np.zeros(len(table.rows), bool)
        slots = [slot for slot, _ in limited]
        self._near[slots] = [(each._distance or np.inf) ** 2 for _, each in limited]
        self._far = self._near * LEAVE_FACTOR**2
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

    def eyes_of(self, peer: Peer) -> Floats | None:
        slots = self._eyes.get(peer.id)
        return self._table.positions[slots] if slots else None

    def visible(self, peer: Peer, eyes: Floats | None, shown: Flags) -> Flags:
        table, count = self._table, len(self._near)
        reach = np.where(shown[:count], self._far, self._near)
        seen = reach == np.inf
        for x, y in () if eyes is None else eyes.tolist():
            seen |= (table.positions[:, 0] - x) ** 2 + (table.positions[:, 1] - y) ** 2 <= reach
        if self._rules:
            for slot in (seen & self._ruled).nonzero()[0].tolist():
                rule, sprite = self._rules[slot]
                seen[slot] = bool(rule(sprite, peer))
        seen[self._owned.get(peer.id, [])] = True
        if len(self._children):
            seen[self._children] &= seen[self._parents]
        return seen if count == table.capacity else _padded(seen, table.capacity)


def _padded(flags: Flags, size: int) -> Flags:
    result = np.zeros(size, bool)
    result[: len(flags)] = flags
    return result
