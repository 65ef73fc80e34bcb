"""Putting the game's messages and events, and large values, in the clients' outboxes."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .._game.peer import Peer
from .._replication.feed import Feed
from .._replication.interest import Visibility
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.layout import Layout
from .._types import Raw
from .._wire import notices
from .._wire.connection import EVENTS, MESSAGES, VALUES
from .._wire.packing import pack, pack_list
from .backlog import Backlog, first_identity
from .session import Session

# Bytes waiting on a client's values lane above which it skips changes, and later gets the whole.
_VALUES_BACKLOG = 256 * 1024


class _HeldEvent(NamedTuple):
    """An event that waits for clients who may be about to see its sprite."""

    data: bytes
    entity: ServerEntity
    sessions: set[Session]
    # Those that were in its zone, if it has one.
    among: set[Session] | None


class Dispatcher:
    """Decides who is sent what on the reliable lanes."""

    def __init__(
        self, table: Table, visibility: Visibility, tap: Callable[[int, bytes], None] | None
    ) -> None:
        self.sessions: dict[Session, None] = {}
        self.by_peer: dict[Peer, Session] = {}
        # For each client whose seat is held, by its identity.
        self.backlogs: dict[str, Backlog] = {}
        # Takes each message and event that is meant for everyone, while the match is recorded.
        self._tap = tap
        self._table = table
        self._visibility = visibility
        # What every client is told, whenever it joins.
        self._standing: dict[object, bytes] = {}
        self._held: list[_HeldEvent] = []
        self._due: list[_HeldEvent] = []

    def open(self, session: Session) -> None:
        self.sessions[session] = None
        for notice in self._standing.values():
            session.post(EVENTS, notice)

    def tell_everyone_once(self, topic: object, notice: list[Raw]) -> None:
        if topic not in self._standing:
            self.tell_everyone(topic, notice)

    def tell_everyone(self, topic: object, notice: list[Raw]) -> None:
        """Those who join later are told the last notice on each topic."""
        self._standing[topic] = data = pack(notice)
        for session in self.sessions:
            session.post(EVENTS, data)

    def describe(self, layout: Layout) -> None:
        self.tell_everyone_once(
            layout.checksum, [notices.LAYOUT, layout.checksum, layout.description]
        )

    def message(self, data: bytes, to: Iterable[Peer] | None) -> None:
        addressed = (self.by_peer.get(peer) for peer in to or ())
        for session in self.sessions if to is None else dict.fromkeys(filter(None, addressed)):
            session.post(MESSAGES, data)
        if self.backlogs:
            for identity in self.backlogs if to is None else set(map(first_identity, to)):
                if identity in self.backlogs:
                    self.backlogs[identity].add(data)
        if to is None and self._tap is not None:
            self._tap(MESSAGES, data)

    def event(self, data: bytes, entity: ServerEntity | None, among: set[Session] | None) -> None:
        """`among` are the clients in its zone, if it happens in one."""
        if entity is not None and self._visibility.can_hide(entity):
            self._held.append(_HeldEvent(data, entity, self._watchers(entity), among))
        else:
            for session in self.sessions if among is None else among:
                session.post(EVENTS, data)
        if self._tap is not None:
            self._tap(EVENTS, data)

    def after_capture(self) -> None:
        self._due, self._held = self._held, []

    def send_events(self, session: Session) -> None:
        """Comes once its feed has looked at the snapshot, which the events must follow anyway."""
        for data, entity, watchers, among in self._held if session.is_parting else self._due:
            if among is not None and session not in among:
                continue
            # The feed of a client that is cut off has not looked.
            sees = session.connected and session.feed.sees(entity.slot, entity.id)
            if sees or session in watchers:
                session.post(EVENTS, data)

    def send_large_values(self) -> None:
        """Comes in the tick of the capture."""
        for session in self.sessions:
            session.may_await_values |= bool(self._table.large)
            if session.may_await_values and session.connected:
                self.send_large_values_to(session, _VALUES_BACKLOG)

    def send_large_values_to(self, session: Session, backlog: float) -> None:
        table = self._table
        if session.connection.outboxes[VALUES].queued >= backlog:
            return
        for data in large_value_notices(table, session.feed, session.large_versions):
            session.post(VALUES, data)
        # A snapshot may have named a value that went out of the client's sight before it was sent.
        if table.index % table.terms.snapshot_rate == 0:
            session.post(VALUES, pack([notices.FORGET, 0, 0, table.index, None]))
            session.may_await_values = bool(table.large)

    def _watchers(self, entity: ServerEntity) -> set[Session]:
        """Those who see it at this very moment."""
        visibility = self._visibility
        if entity.slot < 0:
            return {each for each in self.sessions if visibility.would_see(entity, each.peers)}
        return {
            each
            for each in self.sessions
            if entity.predictor in each.peers
            or (
                each.feed.sees(entity.slot, entity.id) and visibility.still_sees(entity, each.peers)
            )
        }


def large_value_notices(table: Table, feed: Feed, sent: dict[tuple[int, int], int]) -> list[bytes]:
    """What brings one client's large values up to date. `sent` has its versions, and follows."""
    found, forgotten = [], set(sent)
    # A sprite that has died more than once has a row for each time. Only the newest counts.
    newest = {(field.row.entity.id, field.number): field for field in table.large}
    for name, field in newest.items():
        entity, large = field.row.entity, field.large
        assert large is not None
        row = field.row
        if row.died and entity.slot >= 0:
            continue  # It is back, and has a new row.
        if not (feed.saw_die(row) if row.died else feed.sees(entity.slot, entity.id)):
            continue
        if field.is_secret and field.number in feed.clearance.hidden_fields(row):
            continue
        forgotten.discard(name)
        if sent.get(name) == large.version:
            continue
        if large.patch is not None and sent.get(name) == large.previous:
            kind, payload = notices.PATCH, large.patch
        else:
            kind, payload = notices.WHOLE, pack(field.whole(table.values))
        found.append(pack_list([*map(pack, (kind, *name, large.version)), payload]))
        sent[name] = large.version
    for name in sorted(forgotten):
        found.append(pack([notices.FORGET, *name, table.index, None]))
        del sent[name]
    return found
