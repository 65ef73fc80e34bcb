"""Which secret fields one client may have: its players' owner-only ones, and what rules allow.

A client that may not have a field hears nothing of it: not even that it has changed, or who else
has it.
"""

from dataclasses import dataclass, field

from .._game.peer import Peer
from .._game.values import WITHHELD
from .._wire.packing import pack
from .rows import Row
from .table import Table

_PACKED_WITHHELD = pack(WITHHELD)


@dataclass
class _Grant:
    """What one row's rules have said of this client."""

    allowed: frozenset[int] = frozenset()
    # For each field whose rule has been true, the last snapshot at which its answer changed.
    turned: dict[int, int] = field(default_factory=dict)


class Clearance:
    """With `sees_all`, as for the server's recording, nothing is secret."""

    def __init__(self, table: Table, peers: list[Peer], sees_all: bool) -> None:
        self._table = table
        self._peers = peers
        self._sees_all = sees_all
        self._grants: dict[Row, _Grant] = {}

    @property
    def has_rules(self) -> bool:
        """Whether any field's rule bears on it, or has done."""
        return bool(self._table.ruled_rows or self._grants)

    def review(self) -> None:
        """Ask every rule. It comes right after a capture, so that answers and values match."""
        table = self._table
        for row in table.ruled_rows:
            self.review_row(row, table.index)
        for row in [each for each in self._grants if each not in table.ruled_rows]:
            if table.dead_rows.get(row.slot) is not row:
                del self._grants[row]

    def review_row(self, row: Row, index: int) -> None:
        allowed, grant = row.entity.allowed_fields(self._peers), self._grants.get(row)
        if allowed and grant is None:
            grant = self._grants[row] = _Grant()
        if grant is not None and allowed != grant.allowed:
            grant.turned.update(dict.fromkeys(allowed ^ grant.allowed, index))
            grant.allowed = allowed

    def granted_rows(self) -> list[Row]:
        """Those of which a rule allows it a field."""
        return [row for row, grant in self._grants.items() if grant.allowed]

    def has_no_secret_of(self, row: Row) -> bool:
        return not (self._sees_all or row in self._grants or row.entity.owner in self._peers)

    def hidden_fields(self, row: Row) -> frozenset[int]:
        layout = row.entity.layout
        if self._sees_all:
            return frozenset()
        hidden = layout.ruled if row.entity.owner in self._peers else layout.secret
        return hidden - self._grants[row].allowed if row in self._grants else hidden

    def changed_since(self, row: Row, since: int) -> list[tuple[int, bytes]]:
        """As the row's own, and with the fields that this client has gained or lost since."""
        hidden = self.hidden_fields(row)
        values = dict(row.changed_since(since, hidden))
        for number, index in self._grants[row].turned.items() if row in self._grants else ():
            if index > since and number in hidden:
                values[number] = _PACKED_WITHHELD
            elif index > since and number in row.fields:
                values[number] = row.fields[number].packed
        return list(values.items())

    def last_changes(self) -> list[tuple[Row, int]]:
        """Each row whose secrets it has or has had, with the last snapshot that changed those."""
        table, found = self._table, []
        if self._sees_all:
            rows = (row for row in table.rows if row and row.entity.layout.secret)
            return [(row, _last_change(row, row.entity.layout.secret)) for row in rows]
        for peer in self._peers if table.private_rows else ():
            for row in table.private_rows.get(peer.id, ()):
                found.append((row, row.private_changed))
        for row, grant in self._grants.items():
            found.append((row, max(_last_change(row, grant.allowed), *grant.turned.values())))
        return found


def _last_change(row: Row, numbers: frozenset[int]) -> int:
    return max((row.fields[n].changed for n in numbers if n in row.fields), default=0)
