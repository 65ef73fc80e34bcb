"""Asking a sprite's rules for the last time as it dies, since they are not written for the dead."""

import contextlib
from collections.abc import Collection

from .._replication.interest import Visibility
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .session import Session
from .tracker import Tracker


class SecretsTracker(Tracker):
    """Their answers decide who gets its last values, and the effects of its death."""

    def __init__(self, table: Table, visibility: Visibility, sessions: Collection[Session]) -> None:
        """`sessions` is kept up to date by its owner."""
        self._table = table
        self._visibility = visibility
        self._sessions = sessions

    def add(self, entity: ServerEntity) -> None:
        self._visibility.is_in_use |= bool(entity.interests)

    def remove(self, entity: ServerEntity) -> None:
        self._visibility.note_death(entity, (p for each in self._sessions for p in each.peers))
        if entity.layout.ruled and (row := self._table.row_of(entity)) is not None:
            for session in self._sessions:
                # The game may be halfway through a join or a leave. The last answer then stands.
                with contextlib.suppress(Exception):
                    session.feed.clearance.review_row(row, self._table.index + 1)
