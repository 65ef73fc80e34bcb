"""One client's share of the table: what it has acknowledged, and what it is sent next.

Each slot has its own baseline: the newest snapshot whose news of that slot was acknowledged.
A slot is mentioned for as long as its last change is newer than that.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._game.peer import Peer
from .._wire.columns import Integers
from .._wire.packing import pack, pack_list
from .._wire.snapshots import MAX_PIECE
from .interest import Visibility
from .rings import Flags, Floats, widened
from .table import Table

# Bytes that a pose is taken to cost when choosing what fits in the budget.
_POSE_BYTES = 3.6
# Bytes kept free in a section, so that the personal half usually fits beside it.
_SECTION_BYTES = MAX_PIECE - 24
# Bytes. No slot costs less, so it bounds how many are weighed while a large world is loading.
_SMALLEST_RECORD = 2
_BY_SLOT = "shown", "entered", "left", "_announced", "_acked", "_older", "_served"


class Section(NamedTuple):
    data: bytes
    # The slots that it brings up to date: a range, or only those mentioned.
    covers: slice | Integers


class Feed:
    def __init__(self, table: Table, visibility: Visibility | None, peer: Peer | None) -> None:
        self._table, self._visibility, self._peer = table, visibility, peer
        self._peer_id = peer.id if peer else -1
        self._version = -1
        self._eyes: Floats | None = None
        self._first = -1
        self._loaded = False
        # The id that the client should have in each slot, or 0.
        self.shown = np.zeros(0, np.int64)
        self._present: Flags = self.shown != 0
        # The slots with owner-only fields that this client owns.
        self._mine: list[int] = []
        # Snapshots: when a slot came into view, left it, or did either or changed hands.
        self.entered, self.left, self._announced = (self.shown.copy() for _ in range(3))
        # Snapshots: the two newest acknowledged, and the last at which a slot was not skipped.
        self._acked, self._older, self._served = (self.shown.copy() for _ in range(3))
        # For each recent snapshot: how many sections are unacknowledged, and the others' covers.
        self._log: dict[int, list[Any]] = {}

    @property
    def loaded(self) -> bool:
        """Whether the client has had all that was in view when it joined."""
        if not self._loaded and self._first >= 0:
            self._loaded = not (
                (self._announced == self._first) & (self._acked < self._first)
            ).any()
        return self._loaded

    def sees(self, slot: int, number: int) -> bool:
        return 0 <= slot < len(self.shown) and bool(self.shown[slot] == number)

    def sections(self, allowance: float) -> list[Section]:
        table, index = self._table, self._table.index
        acked = self._acked
        changed = (table.touched > acked) & self._present
        slots = (changed | (self._announced > acked)).nonzero()[0]
        base = acked[slots]
        fresh = self._announced[slots] > base
        older = self._older[slots]
        useless = (older < self._announced[slots]) | (older <= index - table.ring.length)
        older[useless] = base[useless]
        base[fresh] = older[fresh] = 0
        key = None
        if self._shares():
            key = slots.tobytes(), base.tobytes(), older.tobytes()
        found: list[Section] | None = table.cache.get(key)
        if found is None or sum(len(section.data) for section in found) > allowance:
            found, whole = self._compose(slots, base, older, allowance)
            if key and whole:
                table.cache[key] = found
        else:
            whole = True
        if whole:
            self._served.fill(index)
        self._log[index] = [len(found) if whole else -1]
        while (oldest := next(iter(self._log))) <= index - table.ring.length:
            del self._log[oldest]
        return found

    def acknowledge(self, index: int, covers: slice | Integers) -> None:
        known = self._acked[covers]
        newer = known < index
        self._older[covers] = np.where(newer, known, self._older[covers])
        self._acked[covers] = np.maximum(known, index)
        if entry := self._log.get(index):
            entry[0] -= 1
            entry.append(covers)

    def has_snapshot(self, index: int) -> bool:
        return len(self._log.get(index, ())) > 1

    def covered(self, index: int, slots: Integers) -> bool | Flags:
        """Whether the client acknowledged news of these slots in that snapshot."""
        entry = self._log.get(index)
        if entry is None or len(entry) == 1:
            return False
        if not entry[0]:
            return True
        covered = np.zeros(len(self.shown), bool)
        for covers in entry[1:]:
            covered[covers] = True
        return covered[slots]

    def in_view(self, index: int, slots: Any) -> Any:
        entered, left = self.entered[slots], self.left[slots]
        return (entered > 0) & (entered <= index) & ((left < entered) | (index < left))

    def delivered(self, index: int, slots: Integers) -> Flags:
        found: Flags = self.in_view(index, slots) & self.covered(index, slots)
        return found

    def make_room(self) -> None:
        if len(self.shown) < self._table.capacity:
            for name in _BY_SLOT:
                setattr(self, name, widened(getattr(self, name), self._table.capacity))

    def look(self) -> None:
        """Decide what is in view. Comes before `sections`, for each snapshot."""
        table, visibility, index = self._table, self._visibility, self._table.index
        if self._first < 0:
            self._first = index
        self.make_room()
        if visibility is not None and visibility.restricted and self._peer is not None:
            # A peer with no sprite, between two lives, keeps looking from where it last was.
            eyes = visibility.eyes_of(self._peer)
            self._eyes = self._eyes if eyes is None else eyes
            wanted = table.ids * visibility.visible(self._peer, self._eyes, self.shown == table.ids)
        elif self._version == table.version:
            return
        else:
            wanted = table.ids.copy()
        changed = (wanted != self.shown).nonzero()[0]
        if len(changed):
            arriving = wanted[changed] != 0
            self.entered[changed[arriving]] = self.left[changed[~arriving]] = index
            self._announced[changed] = index
        self.shown, self._present = wanted, wanted != 0
        if self._version != table.version:
            self._version = table.version
            np.maximum(self._announced, table.renewed * self._present, out=self._announced)
            if table.has_private:
                self._mine = [
                    slot
                    for slot, row in enumerate(table.rows)
                    if row and row.owner == self._peer_id and row.entity.layout.private
                ]

    def _shares(self) -> bool:
        """Whether another client with the same baselines would get the same bytes."""
        if self._visibility is None or self._visibility.restricted:
            return False
        table, acked = self._table, self._acked
        for slot in self._mine:
            row = table.rows[slot]
            assert row is not None
            fresh = self._announced[slot] > acked[slot]
            if fresh or any(row.changed[n] > acked[slot] for n in row.entity.layout.private):
                return False
        return True

    def _compose(
        self, slots: Integers, base: Integers, older: Integers, allowance: float
    ) -> tuple[list[Section], bool]:
        table, whole = self._table, True
        if len(slots) * _SMALLEST_RECORD > allowance:
            keep = np.sort(
                self._by_urgency(slots, base)[: max(int(allowance / _SMALLEST_RECORD), 1)]
            )
            slots, base, older, whole = slots[keep], base[keep], older[keep], False
        moving = (base > 0) & (table.moved[slots] > base)
        noted = ((base == 0) | (table.edited[slots] > base)).nonzero()[0]
        records = [
            self._record(slot, since)
            for slot, since in zip(slots[noted].tolist(), base[noted].tolist(), strict=True)
        ]
        guess = sum(len(record) for _, record in records) + _POSE_BYTES * len(slots)
        batch = _Batch(
            table, slots, base, older, moving, dict(zip(noted.tolist(), records, strict=True))
        )
        if guess > min(allowance, _SECTION_BYTES):
            costs = moving * _POSE_BYTES
            costs[noted] += [len(record) for _, record in records]
            if costs.sum() > allowance:
                order = self._by_urgency(slots, base)
                fitting = max(int(costs[order].cumsum().searchsorted(allowance)), 1)
                keep = np.sort(order[:fitting])
                batch, costs, whole = batch.only(keep), costs[keep], False
            pieces = int(costs.sum() // (_SECTION_BYTES * 0.95)) + 1
            shares = np.arange(1, pieces) * costs.sum() / pieces
            cuts = costs.cumsum().searchsorted(shares).tolist()
        else:
            cuts = []
        if not whole:
            self._served[batch.slots] = table.index
        edges = sorted({0, *cuts, len(batch.slots)})
        spans = list(pairwise(edges)) or [(0, 0)]
        return [section for span in spans for section in batch.pack(*span, whole)], whole

    def _by_urgency(self, slots: Integers, base: Integers) -> Integers:
        table = self._table
        urgency = (table.index - self._served[slots]) * table.priorities[slots]
        # Arrivals and removals go first, above all those of the sprites that this client predicts.
        for place in (base == 0).nonzero()[0].tolist():
            row = table.rows[slots[place]]
            ours = row is not None and (
                row.predictor == self._peer_id or row.entity.layout.everyone
            )
            urgency[place] *= 64 if ours else 4
        return (-urgency).argsort(kind="stable")

    def _record(self, slot: int, since: int) -> tuple[int, bytes]:
        """Which of a section's three lists the slot's record goes in, and the record."""
        table = self._table
        row = table.rows[slot]
        if row is None or not self._present[slot]:
            return 2, pack(2 * slot + (row is None))
        for_owner = row.owner == self._peer_id or self._peer is None
        if since:
            return 1, table.edit_record(slot, since, for_owner)
        return 0, table.spawn_record(slot, for_owner)


class _Batch(NamedTuple):
    """The slots chosen for one snapshot, in order, with records by their place in `slots`."""

    table: Table
    slots: Integers
    base: Integers
    older: Integers
    moving: Flags
    records: dict[int, tuple[int, bytes]]

    def only(self, keep: Integers) -> "_Batch":
        places = enumerate(keep.tolist())
        records = {new: self.records[old] for new, old in places if old in self.records}
        arrays = self.slots[keep], self.base[keep], self.older[keep], self.moving[keep]
        return _Batch(self.table, *arrays, records)

    def pack(self, first: int, end: int, whole: bool) -> list[Section]:
        table, slots = self.table, self.slots
        start = int(slots[first]) if first else 0
        stop = int(slots[end]) if end < len(slots) else None
        places = self.moving[first:end].nonzero()[0] + first
        poses = None
        if len(places):
            poses = table.ring.encode(
                table.index, slots[places], self.base[places], self.older[places]
            )
        lists: tuple[list[bytes], ...] = [], [], []
        for place, (kind, record) in self.records.items():
            if record and first <= place < end:
                lists[kind].append(record)
        data = b"".join([b"\x97", pack((start, stop, whole, poses))[1:], *map(pack_list, lists)])
        if len(data) > _SECTION_BYTES and end - first > 1:
            middle = (first + end) // 2
            return self.pack(first, middle, whole) + self.pack(middle, end, whole)
        return [Section(data, slice(start, stop or len(table.rows)) if whole else slots[first:end])]
