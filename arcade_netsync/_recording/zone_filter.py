"""Watching one zone of a recording that has several, as a client in that zone would."""

from .._replication.replica import News, Replica
from .._simulation.channels import ChannelId
from .._simulation.entity import WORLD_ID
from .._wire.handshake import Terms
from .._wire.snapshots import Spawn


class ZoneFilter:
    """Passes on the news of that zone's sprites, and of those in no zone."""

    def __init__(self, terms: Terms, key: int) -> None:
        self.key = key
        self.everything = Replica(terms)
        # The slots that have been passed on, and those of parts whose root has yet to come.
        self._shown: set[int] = set()
        self._orphans: set[int] = set()
        self._slots_by_id: dict[int, int] = {}

    def apply(self, news: News) -> News:
        records, shown = self.everything.records, self._shown
        self.everything.apply(news)
        edits = [(slot, values) for slot, values in news.edits if slot in shown]
        removals = [(slot, died) for slot, died in news.removals if slot in shown]
        shown.difference_update(slot for slot, _ in removals)
        has_moves = any(ChannelId.ZONE in values for _, values in news.edits)
        for spawn in news.spawns:
            has_moves |= self._slots_by_id.get(spawn.id) == spawn.slot  # It is announced again.
            self._slots_by_id[spawn.id] = spawn.slot
        announced, spawns = {spawn.slot for spawn in news.spawns}, []
        slots, self._orphans = records.keys() if has_moves else announced | self._orphans, set()
        for slot in sorted(slots & records.keys()):
            if not self._belongs(records[slot]):
                removals += [(slot, False)] * (slot in shown)
                shown.discard(slot)
            elif slot in announced or slot not in shown:
                spawns.append(self._as_it_is_now(records[slot], news.index))
                shown.add(slot)
        return news._replace(spawns=spawns, edits=edits, removals=removals)

    def _belongs(self, record: Spawn) -> bool:
        if record.source < 0 and record.origin != WORLD_ID and ChannelId.ZONE not in record.values:
            root = self.everything.records.get(self._slots_by_id.get(record.origin, -1))
            if root is None or root.id != record.origin:
                self._orphans.add(record.slot)
                return False
            record = root
        return record.values.get(ChannelId.ZONE, 0) in (0, self.key)

    def _as_it_is_now(self, record: Spawn, index: int) -> Spawn:
        ring = self.everything.ring
        x, y, angle, jumps = ring.poses[index % ring.length, record.slot].tolist()
        return record._replace(pose=(x, y, angle, jumps), values=dict(record.values))
