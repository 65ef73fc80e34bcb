"""A client's copy of the table: plain data, with no sprite in it."""

import operator
from typing import NamedTuple

import numpy as np

from .._errors import Malformed
from .._limits import MAX_SLOTS
from .._types import Raw
from .._wire.columns import Integers
from .._wire.handshake import Terms
from .._wire.packing import shaped, within
from .._wire.snapshots import Section, Spawn
from .rings import Flags, PoseRing, widened


class News(NamedTuple):
    """One section of a snapshot, with its poses made absolute. A recording is a list of these."""

    index: int  # type: ignore[assignment]
    # The slots that it vouches for: a range, or a list of them.
    covers: slice | Integers
    slots: Integers
    poses: Integers
    spawns: list[Spawn]
    edits: list[tuple[int, dict[int, Raw]]]
    removals: list[tuple[int, bool]]
    # With this section, the client has every spawn, edit and removal up to this snapshot.
    settled: int
    # The snapshot at which the client's zones last changed, while the server repeats that.
    crossing: int = 0


class Replica:
    """The newest record and the recent poses of each slot."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.ring = PoseRing(terms, 0)
        self.index = -1
        # Goes up with every section.
        self.revision = 0
        # The recent snapshots of which anything has arrived, oldest first.
        self.received: list[int] = []
        self.records: dict[int, Spawn] = {}
        # Each record's slot, by its sprite's id.
        self._slots: dict[int, int] = {}
        self._present: Flags = np.zeros(0, bool)
        self._has: Flags = np.zeros((terms.history, 0), bool)
        # The last snapshot at which each slot's pose was news.
        self.moved: Integers = np.zeros(0, np.int64)
        # The snapshot that brought each slot's sprite.
        self.arrived: Integers = self.moved.copy()
        self.settled = 0
        # For each slot, and last for all higher ones: the snapshot up to which it is known.
        self._known: Integers = np.zeros(1, np.int64)

    def reset(self) -> None:
        """Forget everything, to start again from the beginning of a recording."""
        self.index, self.received, self.records, self.settled = -1, [], {}, 0
        self._present[:] = self._has[:] = False
        self._slots.clear()

    def read(self, index: int, section: Section) -> News:
        """Check and decode a section, which must then be applied. A bad one changes nothing."""
        slots: Integers = np.zeros(0, np.int64)
        poses: Integers = np.zeros((0, 4), np.int64)
        if section.poses is not None:
            first, encoded = shaped(section.poses, int, list)
            slots, columns = self.ring.locate(within(first, section.start, section.stop), encoded)
            gaps, ages, older = columns[:3].tolist()
            if (
                not 1 <= min(gaps) <= max(gaps) <= MAX_SLOTS
                or slots.item(-1) >= min(section.stop, len(self._present))
                or min(ages + older) < 0
                or max(map(operator.add, ages, older)) >= self.ring.length
            ):
                raise Malformed("poses for slots or baselines that do not exist")
            poses = self.ring.decode(index, slots, columns)
        others = [spawn.slot for spawn in section.spawns]
        others += [slot for slot, _ in (*section.edits, *section.removals)]
        known = max(len(self._present), max(others, default=0) + 1)
        covers: slice | Integers = slice(section.start, min(section.stop, known))
        if section.backlog is not None:
            covers = np.array(slots.tolist() + others, np.int64)
        edits = section.edits + [
            (slot, values)
            for slot, number, values in section.last_values
            if slot in self.records and self.records[slot].id == number
        ]
        records = section.spawns, edits, section.removals
        settled = self._settled_with(section, index - (section.backlog or 0))
        return News(index, covers, slots, poses, *records, settled)

    def _settled_with(self, section: Section, horizon: int) -> int:
        if section.start == 0 and section.stop == MAX_SLOTS:
            return max(self.settled, horizon)
        edge = section.start if section.stop == MAX_SLOTS else section.stop
        if edge >= len(self._known):
            self._known = widened(self._known, edge + 1, self._known[-1])
        known = self._known[section.start : None if section.stop == MAX_SLOTS else section.stop]
        np.maximum(known, horizon, out=known)
        return max(self.settled, int(self._known.min()))

    def apply(self, news: News) -> None:
        self.advance(news.index)
        self.revision += 1
        self.settled = max(self.settled, news.settled)
        covers = news.covers
        covered = covers.stop - 1 if isinstance(covers, slice) else covers.max(initial=0)
        named = [spawn.slot for spawn in news.spawns] + [slot for slot, _ in news.removals]
        self._reserve(int(max(covered, 0, *news.slots.tolist(), *named)) + 1)
        row, poses = news.index % self.ring.length, self.ring.poses
        poses[row, news.slots] = news.poses
        self.moved[news.slots] = news.index
        for slot, _ in news.removals:
            self._drop_record(slot)
            self._present[slot] = False
        for spawn in news.spawns:
            known = self.records.get(spawn.slot)
            if known is None or known.id != spawn.id:
                poses[:, spawn.slot], self._has[:, spawn.slot] = spawn.pose, False
                self.arrived[spawn.slot] = news.index
                self._drop_record(spawn.slot)
                # One that is back in the match may be heard of before its old slot is.
                self._drop_record(self._slots.get(spawn.id, spawn.slot))
                self._slots[spawn.id] = spawn.slot
            self.records[spawn.slot] = spawn._replace(values=dict(spawn.values))
            poses[row, spawn.slot], self._present[spawn.slot] = spawn.pose, True
            self.moved[spawn.slot] = news.index
        for slot, values in news.edits:
            if slot in self.records:
                self.records[slot].values.update(values)
        self._has[row, covers] = self._present[covers]

    def advance(self, index: int) -> None:
        """Poses are carried forward, since what goes unmentioned has not moved."""
        if index <= self.index:
            return
        length, poses = self.ring.length, self.ring.poses
        newest = poses[self.index % length].copy()
        for skipped in range(max(self.index + 1, index - length + 1), index + 1):
            poses[skipped % length], self._has[skipped % length] = newest, False
        self.index = index
        self.received.append(index)
        while self.received[0] <= index - length // 2:
            del self.received[0]

    def delivered(self, index: int, slots: Integers) -> bool | Flags:
        if not self.index - self.ring.length < index <= self.index:
            return False
        found: Flags = self._has[index % self.ring.length].take(slots)
        count = found.tobytes().count(1)  # Quicker than NumPy's ways, for the usual few.
        return found if 0 < count < len(found) else bool(count)

    def is_whole(self, index: int) -> bool:
        """Whether that snapshot has brought news of every sprite."""
        return not np.count_nonzero(self._has[index % self.ring.length] < self._present)

    def newest_pose(self, slot: int) -> tuple[float, float, float]:
        return self.ring.pose_at(self.index, slot)

    def last_before(self, index: int, slot: int) -> int:
        """The newest snapshot before `index` with news of the slot."""
        earlier = (n for n in reversed(self.received) if n < index)
        return next((n for n in earlier if self._has[n % self.ring.length, slot]), index - 1)

    def _drop_record(self, slot: int) -> None:
        if (record := self.records.pop(slot, None)) is not None:
            del self._slots[record.id]

    def _reserve(self, count: int) -> None:
        if count > len(self._present):
            capacity = min(max(count, 2 * len(self._present)), MAX_SLOTS)
            self.ring.grow(capacity)
            self._present = widened(self._present, capacity)
            self.moved = widened(self.moved, capacity)
            self.arrived = widened(self.arrived, capacity)
            self._has = widened(self._has, capacity, axis=1)
