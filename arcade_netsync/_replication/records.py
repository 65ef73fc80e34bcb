"""The spawns, edits and removals of one snapshot, each packed once for all who are sent it."""

from .._limits import MAX_SLOTS
from .._types import Raw
from .._wire.columns import Integers
from .._wire.packing import pack
from .._wire.snapshots import NO_RECORD, REMOVALS, SPAWNS, Record, death_record, edit_record
from .clearance import Clearance
from .rows import Row
from .table import Table

# In place of a baseline: the client lacks the sprite, or has it and should not.
ARRIVING, LEAVING = 0, -1


def keys_for(slots: Integers, baselines: Integers) -> list[int]:
    """Plain numbers, since thousands of tuples would keep the garbage collector busy."""
    keys: list[int] = (baselines * MAX_SLOTS + slots).tolist()
    return keys


class Records(dict[int, Record]):
    """By `keys_for`: what a client is sent if it gets no secrets and needs no stand-ins."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._poses = table.ring.poses[table.index % table.ring.length]
        self._deaths: dict[tuple[Row, int], Record | None] = {}

    def __missing__(self, key: int) -> Record:
        since, slot = divmod(key, MAX_SLOTS)
        row = self._table.rows[slot]
        if row is None or since == LEAVING:
            record = REMOVALS, pack(2 * slot + (row is None and self._table.died_in(slot))), 1
        else:
            record = self.of_row(row, since)
        self[key] = record
        return record

    def of_row(
        self,
        row: Row,
        since: int,
        clearance: Clearance | None = None,
        stand_ins: list[Raw] | None = None,
    ) -> Record:
        secret = row.entity.layout.secret
        if since == ARRIVING:
            hidden = clearance.hidden_fields(row) if clearance else secret
            before_pose, after_pose = row.describe(hidden, stand_ins)
            return SPAWNS, before_pose + pack(self._poses[row.slot].tolist()) + after_pose, 1
        values = (
            clearance.changed_since(row, since) if clearance else row.changed_since(since, secret)
        )
        return edit_record(row.slot, values) if values else NO_RECORD

    def of_death(self, row: Row, since: int, clearance: Clearance) -> Record | None:
        """None if it died with no values that the client lacks."""
        is_usual = clearance.has_no_secret_of(row)
        if is_usual and (row, since) in self._deaths:
            return self._deaths[row, since]
        values = clearance.changed_since(row, since)
        record = death_record(row.slot, row.entity.id, values) if values else None
        if is_usual:
            self._deaths[row, since] = record
        return record
