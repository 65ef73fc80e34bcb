"""One client's share of the table: what it has acknowledged, and what it is sent next.

Each slot has its own baseline: the newest snapshot whose news of that slot was acknowledged.
A slot is mentioned for as long as its last change is newer than that.
"""

import math
from bisect import bisect_left
from typing import Any

import numpy as np

from .._game.peer import Peer
from .._wire.columns import Integers
from .._wire.snapshots import Record
from .baselines import Baselines
from .clearance import Clearance
from .composer import Draft
from .interest import Visibility
from .records import ARRIVING, LEAVING, Records
from .rings import Flags, widened
from .rows import Row
from .server_entity import ServerEntity
from .stand_ins import describe_arguments
from .table import Table

# Bytes. No slot costs less, so it bounds how many are weighed while a large world is loading.
_SMALLEST_RECORD = 2
# How many times as urgent a sprite is that comes or goes, than one that has changed.
_ANNOUNCEMENT = 8
_BY_SLOT = "shown", "_present", "entered", "left", "_announced", "_served"


class Feed:
    """The stream of snapshots to one client. With no `visibility` it is shown everything."""

    def __init__(self, table: Table, visibility: Visibility | None, peers: list[Peer]) -> None:
        self._table = table
        self._visibility = visibility
        # The client's players. Its session keeps the list up to date.
        self.peers = peers
        self.clearance = Clearance(table, peers, sees_all=visibility is None)
        # The snapshot at which its players' zones last changed, and the same until it knows that.
        self.crossed_at = self.crossing = 0
        self._zones: list[tuple[int, int]] = []
        self._version = -1
        self._first = -1
        self._loaded = False
        # The first and last snapshot of the present run in which it was shown everything.
        self._unfiltered = 0, -1
        # The id that the client should have in each slot, or 0.
        self.shown: Integers = np.zeros(0, np.int64)
        self._present: Flags = self.shown != 0
        # Snapshots: when a slot came into view, left it, or did either or changed hands.
        self.entered, self.left, self._announced = (self.shown.copy() for _ in range(3))
        # The last snapshot at which a slot was not skipped, and at which none was.
        self._served, self._all_served = self.shown.copy(), 0
        self._baselines = Baselines()
        # For each recent snapshot: how many sections are unacknowledged, and the others' covers.
        self._log: dict[int, list[Any]] = {}
        self._forgotten = table.index - 1
        # The slots that `in_view` was last given, and the snapshot since which all have been.
        self._asked: tuple[Integers | None, float] = None, 0

    @property
    def loaded(self) -> bool:
        """Whether the client has had all that was in view when it joined."""
        if not self._loaded and self._first >= 0:
            acked = self._baselines.newest()
            self._loaded = not ((self._announced == self._first) & (acked < self._first)).any()
        return self._loaded

    @property
    def has_begun(self) -> bool:
        return self._first >= 0

    def sees(self, slot: int, number: int) -> bool:
        return 0 <= slot < len(self.shown) and bool(self.shown[slot] == number)

    def draft(self, allowance: float, shared: dict[object, Draft]) -> Draft:
        """What the client lacks. It may be another client's draft, found in `shared`."""
        level, sharing = self._baselines.level, self._shares()
        simple = sharing and level is not None and level[1] >= self._unfiltered[0]
        if simple and level in shared:
            return shared[level]
        wanted = self._lacking()
        slots = wanted[0]
        draft = Draft(wanted, allowance, self._personalise, self._by_urgency, self._horizon_without)
        if len(slots) * _SMALLEST_RECORD > allowance:
            order = self._by_urgency(slots, wanted[1] * (wanted[3] <= wanted[1]))
            count = max(int(allowance / _SMALLEST_RECORD), 1)
            draft.wanted = wanted[:, np.sort(order[:count])]
            draft.leave_out(slots[order[count:]])
        elif sharing:
            np.maximum(wanted[3], wanted[2], out=wanted[3])  # Older announcements are all alike.
            return shared.setdefault(level if simple else wanted.tobytes(), draft)
        return draft

    def suits(self, draft: Draft, allowance: float) -> bool:
        """Whether a composed draft will do. Another client's must be whole, and must fit."""
        return (draft.whole and draft.size <= allowance) or draft.personalise == self._personalise

    def sent(self, draft: Draft) -> None:
        index = self._table.index
        if draft.whole:
            self._all_served = index
        else:
            for section in draft.sections:
                self._served[section.covers] = index
        self._log[index] = [len(draft.sections) if draft.whole else -1]
        while self._forgotten < index - self._table.ring.length:
            self._forgotten += 1
            self._log.pop(self._forgotten, None)

    def acknowledge(self, index: int, covers: slice | Integers) -> None:
        self._baselines.acknowledge(index, covers)
        if index >= self.crossing:
            self.crossing = 0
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

    def saw(self, index: int, slot: int) -> bool:
        return bool(_within(index, self.entered.item(slot), self.left.item(slot)))

    def in_view(self, index: int, slots: Integers) -> bool | Flags:
        # A rewind asks about the same slots many times, and mostly they have long been in view.
        if self._asked[0] is not slots:
            since = self.entered[slots].max() if self._present[slots].all() else math.inf
            self._asked = slots, float(since)
        if index >= self._asked[1]:
            return True
        found: Flags = _within(index, self.entered[slots], self.left[slots])
        return found

    def delivered(self, index: int, slots: Integers) -> bool | Flags:
        covered = self.covered(index, slots)
        return covered is not False and self.in_view(index, slots) & covered

    def make_room(self) -> None:
        if len(self.shown) < self._table.capacity:
            for name in _BY_SLOT:
                setattr(self, name, widened(getattr(self, name), self._table.capacity))
            self._baselines.grow(self._table.capacity)

    def look(self) -> None:
        """Decide what is in view. Comes before `draft`, for each snapshot."""
        table, visibility, index = self._table, self._visibility, self._table.index
        if self._first < 0:
            self._first = index
        is_stale = self._version != table.version
        if visibility is not None and visibility.restricted:
            self.make_room()
            stayed = self.shown == table.ids if is_stale else self._present
            wanted = visibility.visible(self.peers, stayed)
            if (zones := visibility.zones_of(self.peers)) != self._zones:
                self._zones, self.crossed_at = zones, index * (index > self._first)
                self.crossing = self.crossed_at
        else:
            first, last = self._unfiltered
            self._unfiltered = first if last == index - 1 else index, index
            if not is_stale:
                return
            self.make_room()
            wanted = table.ids != 0
        changed = table.ids * wanted != self.shown if is_stale else wanted != self._present
        self._present, self._asked = wanted, (None, 0)
        for slot in changed.nonzero()[0].tolist():
            arriving = wanted.item(slot)
            self.shown[slot] = arriving and table.ids.item(slot)
            self._announced[slot] = (self.entered if arriving else self.left)[slot] = index
        if is_stale:
            self._version = table.version
            np.maximum(self._announced, table.renewed * wanted, out=self._announced)

    def saw_die(self, row: Row) -> bool:
        """Whether this client may have a dead sprite's last values."""
        entity, visibility, slot = row.entity, self._visibility, row.slot
        # It may not have looked at the snapshot of the death yet, or may have looked only later.
        if not self.sees(slot, entity.id) and not (
            slot < len(self.left) and self.left.item(slot) >= row.died
        ):
            return False
        return visibility is None or (
            visibility.has_zone_of(entity, self.peers)
            and not visibility.died_unseen(entity, self.peers)
        )

    def unheard_deaths(self, rows: list[Row]) -> list[Row]:
        """Of these dead rows, those whose sprite the client may still have."""
        newest = self._baselines.newest()
        if np.min(newest, initial=rows[-1].died) >= rows[-1].died:
            return []
        margin = self._table.terms.snapshot_rate  # Its last acknowledgements may be lost too.
        return [
            row
            for row in rows
            if row.slot < len(self.shown)
            and self.entered.item(row.slot) - margin <= self._baselines.of(row.slot)[0] < row.died
            and self.saw_die(row)
        ]

    def _last_changes(self) -> tuple[Integers, Integers]:
        """The table's `edited` and `touched`, with this client's secrets."""
        edited, touched = self._table.edited, self._table.touched
        if secrets := self.clearance.last_changes():
            edited = edited.copy()
            for row, changed in secrets:
                edited[row.slot] = max(edited.item(row.slot), changed)
            touched = np.maximum(touched, edited)
        return edited, touched

    def _lacking(self) -> Integers:
        """A draft's `wanted`."""
        acked = self._baselines.newest()
        edited, touched = self._last_changes()
        slots = ((touched > acked) & self._present | (self._announced > acked)).nonzero()[0]
        wanted = np.empty((5, len(slots)), np.int64)
        wanted[0], wanted[3] = slots, self._announced[slots]
        wanted[1], wanted[2] = self._baselines.of(slots)
        wanted[4] = np.where(self._present[slots], edited[slots], LEAVING)
        return wanted

    def _shares(self) -> bool:
        """Whether another client with the same baselines would get the same bytes."""
        if self._visibility is None or self._visibility.restricted:
            return False
        for row, changed in self.clearance.last_changes():
            acked, _ = self._baselines.of(row.slot)
            if changed > acked or self._announced[row.slot] > acked:
                return False
        return True

    def _by_urgency(self, slots: Integers, base: Integers) -> Integers:
        table = self._table
        served = np.maximum(self._served[slots], self._all_served)
        urgency = (table.index - served) * table.priorities[slots]
        # Arrivals and removals go first, the oldest first, since a client builds in order.
        announced = base == 0
        urgency[announced] = (table.index - self._announced[slots[announced]] + 1) * _ANNOUNCEMENT
        order: Integers = (-urgency).argsort(kind="stable")
        return order

    def _horizon_without(self, slots: Integers) -> int:
        table, (acked, _) = self._table, self._baselines.of(slots)
        came_or_went = np.maximum(self.entered[slots], self.left[slots])
        has_record = np.maximum(self._announced[slots], self._last_changes()[0][slots]) > acked
        horizons = np.where(came_or_went > acked, came_or_went - 1, acked)
        return int(horizons[has_record].min(initial=table.index))

    def _personalise(
        self, slots: list[int], bases: list[int], records: list[Record], usual: Records
    ) -> None:
        """Secrets are added, and a prefab's arguments are described as far as one may know."""
        table = self._table
        unusual = table.with_needs.intersection(slots) if table.with_needs else set()
        for secretive, _ in self.clearance.last_changes():
            unusual.add(secretive.slot)
        for slot in unusual:
            place, row = bisect_left(slots, slot), table.rows[slot]
            if row is None or slots[place : place + 1] != [slot] or bases[place] == LEAVING:
                continue
            entity, stand_ins = row.entity, None
            if bases[place] == ARRIVING and entity.needs:
                stand_ins = describe_arguments(entity, self._may_know)
            records[place] = usual.of_row(row, bases[place], self.clearance, stand_ins)
        if table.dead_rows:
            self._add_last_values(slots, records, usual)

    def _add_last_values(self, slots: list[int], records: list[Record], usual: Records) -> None:
        """A message about a death must find the fields that the sprite died with."""
        dead_rows = self._table.dead_rows
        for slot in dead_rows.keys() & slots:
            if self.saw_die(row := dead_rows[slot]):
                acked, _ = self._baselines.of(slot)
                if record := usual.of_death(row, int(acked), self.clearance):
                    records[bisect_left(slots, slot)] = record

    def _may_know(self, entity: ServerEntity) -> bool:
        return self._visibility is None or self._visibility.rules_allow(entity, self.peers)


def _within(index: int, entered: Any, left: Any) -> Any:
    return (entered > 0) & (entered <= index) & ((left < entered) | (index < left))
