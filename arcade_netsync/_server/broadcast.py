"""Taking each snapshot, and sending it to every client."""

import logging
import math
from collections import deque
from collections.abc import Callable

from .._game.settings import Config
from .._limits import MAX_ADAPTIVE_DELAY
from .._replication.composer import Draft, compose
from .._replication.records import Records
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation import state
from .._simulation.state import Saved
from .._wire.handshake import Bye
from .session import Session
from .simulation import ServerSimulation
from .verdicts import ExactState, PieceCache

log = logging.getLogger("arcade_netsync")

# Clients served at once when each needs a snapshot encoded for it alone. More are spread over the
# ticks before the next snapshot, so that no one tick carries all the work.
_ALONE_PER_TICK = 24
# Snapshots for which that goes on, since each change of it reaches the clients as jitter.
_SPREAD_FOR = 200
# Snapshots between two looks at which dead sprites some client has yet to hear of.
_FORGET_EVERY = 4
_NO_STATES = Saved({}, {})
# Seconds for which a client stays while exceptions keep every snapshot from it.
_LONGEST_FAILURE = 5

_FAILED = Bye("The game keeps failing on the server, whose log has the error.", "dropped")


class Broadcast:
    """Saves what clients predict at each snapshot, and gives each its turn to be sent one."""

    def __init__(self, simulation: ServerSimulation, config: Config) -> None:
        self._simulation = simulation
        self._dispatcher = simulation.dispatcher
        usual = max(MAX_ADAPTIVE_DELAY, 2 / config.snapshot_rate, config.interpolation_delay or 0)
        # Seconds: the longest interpolation delay that a client is believed to have.
        self._longest_delay = usual + config.input_delay
        # The clients that have yet to be sent the last snapshot.
        self.waiting: deque[Session] = deque()
        self._version = self._spread_until = -1
        # What every client predicts, and what each client predicts as its own.
        self._shared: list[ServerEntity] = []
        self._own: dict[Session, list[ServerEntity]] = {}
        self._shared_saved = self._own_saved = _NO_STATES
        # For a client that a rule allows a field of what it predicts: its own states of those.
        self._granted_saved: dict[Session, Saved] = {}
        self._for_all = ExactState({}, {}, 0, 0)
        self._pieces, self._records = PieceCache(), Records(simulation.table)

    def drop_the_unserved(self) -> None:
        """Comes before each snapshot. A client that gets none would play on in a dead world."""
        longest = _LONGEST_FAILURE * self._simulation.table.terms.snapshot_rate
        for session in self._dispatcher.sessions:
            session.unserved += session.connected
            if session.unserved > longest:
                session.ending = session.ending or _FAILED

    def capture(self, index: int) -> None:
        """If it raises, nothing of this snapshot is sent, and the next has its changes too."""
        if index % _FORGET_EVERY == 0:
            self._forget_the_dead()
        self._simulation.capture(index)
        if self._dispatcher.sessions:
            self._save_predicted()
        self._dispatcher.after_capture()
        self.waiting = deque(self._dispatcher.sessions)
        if len(self.waiting) > _ALONE_PER_TICK and self._count_alone() > _ALONE_PER_TICK:
            self._spread_until = index + _SPREAD_FOR

    def send_last(
        self, sessions: list[Session], now: float, tap: Callable[[Table], None] | None = None
    ) -> None:
        """Give these clients, and `tap`, the match as it is at this moment. It is their last."""
        simulation, table = self._simulation, self._simulation.table
        # One that is turned away as it joins is shown nothing of the match.
        sessions = [each for each in sessions if each.feed.has_begun]
        if not (sessions or tap):
            return
        while self.waiting:
            self.send(now)
        with table.previewing():
            try:
                simulation.capture(table.terms.index_at(simulation.tick) + 1)
                self._save_predicted()
                for session in sessions:
                    self._send_last_to(session, now)
                if tap is not None:
                    tap(table)
            except Exception as error:  # The next snapshot raises it, if there is one.
                log.warning("The last changes before a goodbye could not be sent: %s", error)

    def _send_last_to(self, session: Session, now: float) -> None:
        session.is_parting = True
        session.feed.look()
        index, exact = self._simulation.table.index, self._state_for(session)
        room = session.begin_snapshot(index, exact, self._pieces, now, self._longest_delay)
        self._dispatcher.send_events(session)
        self._send_drafts({session: room}, now)
        self._dispatcher.send_large_values_to(session, math.inf)

    def _forget_the_dead(self) -> None:
        """A sprite's last values are kept for a client that is cut off, until it is back."""
        table = self._simulation.table
        if rows := table.long_dead():
            kept = {r for each in self._dispatcher.sessions for r in each.feed.unheard_deaths(rows)}
            for row in rows:
                if row not in kept:
                    table.forget_dead(row)

    def _save_predicted(self) -> None:
        simulation = self._simulation
        if self._version != simulation.index.predicted.version:
            self._version = simulation.index.predicted.version
            self._sort_predicted()
        self._shared_saved = state.save(simulation, self._shared, lambda each: each.layout.secret)
        self._for_all = ExactState.of_shared(*self._shared_saved)
        self._pieces, self._records = PieceCache(), Records(simulation.table)
        own = [e for entities in self._own.values() for e in entities if not _is_alike_for_all(e)]
        self._own_saved = state.save(simulation, own, _hidden_from_owner)
        self._granted_saved = {}
        for session in self._dispatcher.sessions:
            if session.feed.clearance.has_rules:
                session.feed.clearance.review()
                self._save_granted(session)

    def send(self, now: float) -> list[Session]:
        """Serve the clients whose turn it is, and return them."""
        table, errors, allowances = self._simulation.table, self._simulation.errors, {}
        served = [self.waiting.popleft() for _ in range(self._turns())]
        for session in served:
            if session.ending is None and session.connected:
                with errors:
                    session.feed.look()
                    exact = self._state_for(session)
                    allowances[session] = session.begin_snapshot(
                        table.index, exact, self._pieces, now, self._longest_delay
                    )
            self._dispatcher.send_events(session)
        with errors:
            self._send_drafts(allowances, now)
        if table.terms.is_snapshot(self._simulation.tick):
            with errors:
                self._dispatcher.send_large_values()
        return served

    def _send_drafts(self, allowances: dict[Session, float], now: float) -> None:
        table = self._simulation.table
        shared: dict[object, Draft] = {}
        drafts = {each: each.feed.draft(room, shared) for each, room in allowances.items()}
        compose(table, list(dict.fromkeys(drafts.values())), self._records)
        own = {
            each: each.feed.draft(room, {})
            for each, room in allowances.items()
            if not each.feed.suits(drafts[each], room)
        }
        compose(table, list(own.values()), self._records)
        for session, draft in (drafts | own).items():
            session.send_snapshot(table.index, draft, now)
            session.unserved = 0

    def _save_granted(self, session: Session) -> None:
        clearance, predicted = session.feed.clearance, self._simulation.index.predicted
        hidden = {
            row.entity: clearance.hidden_fields(row)
            for row in clearance.granted_rows()
            # One that has been revived has a new row, and what its last allowed no longer counts.
            if row.entity in predicted
            and row.entity.slot == row.slot
            and (row.entity.traits.everyone or row.entity.predictor in session.peers)
        }
        if hidden:
            saved = state.save(self._simulation, list(hidden), hidden.__getitem__)
            self._granted_saved[session] = saved

    def _sort_predicted(self) -> None:
        predicted = [e for e in self._simulation.index.predicted.oldest_first() if not e.is_dormant]
        self._shared = [entity for entity in predicted if entity.traits.everyone]
        self._own = {}
        for entity in predicted:
            if entity.predictor and (session := self._dispatcher.by_peer.get(entity.predictor)):
                self._own.setdefault(session, []).append(entity)

    def _count_alone(self) -> int:
        """The clients that see their own part of the World, or that are being corrected."""
        if self._simulation.visibility.restricted:
            return len(self.waiting)
        return sum(session.verdicts.is_correcting for session in self.waiting)

    def _turns(self) -> int:
        """How many of the waiting clients are served in this tick."""
        simulation, count = self._simulation, len(self.waiting)
        table, tick = simulation.table, simulation.tick
        ticks_left = table.terms.tick_of(table.index + 1) - tick
        if table.index > self._spread_until or ticks_left == 1:
            return count
        # The tick that takes the snapshot has done much work already.
        return -(-count // (ticks_left * (4 if table.terms.is_snapshot(tick) else 1)))

    def _state_for(self, session: Session) -> ExactState:
        """All that the client predicts."""
        shared, granted = self._shared_saved, self._granted_saved.get(session, _NO_STATES)
        entities, seen = self._own.get(session, ()), self._for_all
        if self._simulation.zones.in_use:  # What it has left behind in another zone is hidden.
            entities = [e for e in entities if e.zone is None or session.feed.sees(e.slot, e.id)]
        if seen.shared and self._simulation.visibility.restricted:
            sees = session.feed.sees
            keys = [e.key for e in self._shared if sees(e.slot, e.id) or e in entities]
            seen = ExactState.of_shared({k: shared.states[k] for k in keys}, shared.checksums)
        if not (entities or granted.states):
            return seen
        own, checksum, size = {}, seen.checksum, seen.size
        keys = [*(entity.key for entity in entities), *filter(seen.state_of, granted.states)]
        for key in dict.fromkeys(keys):
            personal = granted if key in granted.states else self._own_saved
            if key in personal.states:
                own[key] = personal.states[key]
                checksum += personal.checksums[key] - shared.checksums.get(key, 0)
                size += len(own[key])
            elif key in shared.states:
                own[key] = shared.states[key]
        return ExactState(seen.shared, own, checksum & 0xFFFFFFFF, size)


def _hidden_from_owner(entity: ServerEntity) -> frozenset[int]:
    return entity.layout.secret if entity.owner is None else entity.layout.ruled


def _is_alike_for_all(entity: ServerEntity) -> bool:
    return entity.traits.everyone and not entity.layout.private
