"""A client's copy of the table: plain data, with no sprite in it."""

from typing import Any, NamedTuple

import numpy as np

from .._errors import Malformed
from .._limits import MAX_SLOTS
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
    edits: list[tuple[int, dict[int, Any]]]
    removals: list[tuple[int, bool]]


class Replica:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.ring = PoseRing(terms, 0)
        self.index = -1
        # Goes up with every section.
        self.revision = 0
        # The recent snapshots of which anything has arrived, oldest first.
        self.received: list[int] = []
        self.records: dict[int, Spawn] = {}
        self._present: Flags = np.zeros(0, bool)
        self._has: Flags = np.zeros((terms.history, 0), bool)

    def reset(self) -> None:
        """Forget everything, to start again from the beginning of a recording."""
        self.index, self.received, self.records = -1, [], {}
        self._present[:] = self._has[:] = False

    def read(self, index: int, section: Section) -> News:
        """Check and decode a section. Nothing changes if it is malformed."""
        slots: Integers = np.zeros(0, np.int64)
        poses: Integers = np.zeros((0, 4), np.int64)
        if section.poses is not None:
            first, encoded = shaped(section.poses, int, list)
            slots, columns = self.ring.locate(within(first, section.start, section.stop), encoded)
            if (
                not 1 <= columns[0].min() <= columns[0].max() <= MAX_SLOTS
                or slots[-1] >= min(section.stop, len(self._present))
                or not 0 <= columns[1].min() <= (columns[1] + columns[2]).max() < self.ring.length
            ):
                raise Malformed("poses for slots or baselines that do not exist")
            poses = self.ring.decode(index, slots, columns)
        others = [spawn.slot for spawn in section.spawns]
        others += [slot for slot, _ in (*section.edits, *section.removals)]
        known = max(len(self._present), max(others, default=0) + 1)
        covers: slice | Integers = slice(section.start, min(section.stop, known))
        if not section.whole:
            covers = np.array(slots.tolist() + others, np.int64)
        return News(index, covers, slots, poses, section.spawns, section.edits, section.removals)

    def apply(self, news: News) -> None:
        self.advance(news.index)
        self.revision += 1
        covers = news.covers
        covered = covers.stop - 1 if isinstance(covers, slice) else covers.max(initial=0)
        named = [spawn.slot for spawn in news.spawns] + [slot for slot, _ in news.removals]
        self._reserve(int(max(covered, news.slots.max(initial=0), *named)) + 1)
        row, poses = news.index % self.ring.length, self.ring.poses
        poses[row, news.slots] = news.poses
        for slot, _ in news.removals:
            self.records.pop(slot, None)
            self._present[slot] = False
        for spawn in news.spawns:
            known = self.records.get(spawn.slot)
            if known is None or known.id != spawn.id:
                poses[:, spawn.slot], self._has[:, spawn.slot] = spawn.pose, False
            self.records[spawn.slot] = spawn._replace(values=dict(spawn.values))
            poses[row, spawn.slot], self._present[spawn.slot] = spawn.pose, True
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
        found: Flags = self._has[index % self.ring.length, slots]
        return found

    def last_before(self, index: int, slot: int) -> int:
        """The newest snapshot before `index` with news of the slot."""
        earlier = (n for n in reversed(self.received) if n < index)
        return next((n for n in earlier if self._has[n % self.ring.length, slot]), index - 1)

    def vouched_since(self, index: int, slot: int) -> bool:
        """Whether a snapshot from `index` on has shown the slot's sprite to be alive."""
        length = self.ring.length
        recent = range(max(index, self.index - length + 1), self.index + 1)
        return any(self._has[each % length, slot] for each in recent)

    def _reserve(self, count: int) -> None:
        if count > len(self._present):
            capacity = min(max(count, 2 * len(self._present)), MAX_SLOTS)
            self.ring.grow(capacity)
            self._present = widened(self._present, capacity)
            self._has = widened(self._has, capacity, axis=1)
