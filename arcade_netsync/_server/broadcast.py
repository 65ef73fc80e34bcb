"""Taking each snapshot, and sending it to every client."""

from collections import deque

from .._replication.composer import Draft, compose
from .._replication.server_entity import ServerEntity
from .._simulation import state
from .._simulation.state import Saved
from .._wire.snapshots import States, checksum_of
from .session import Session
from .simulation import ServerSimulation

# Clients served at once when each needs a snapshot encoded for it alone. More are spread over the
# ticks before the next snapshot, so that no one tick carries all the work.
_ALONE_PER_TICK = 24


class Broadcast:
    """Saves what clients predict at each snapshot, and gives each its turn to be sent one."""

    def __init__(self, simulation: ServerSimulation, fixed_delay: float | None) -> None:
        self._simulation = simulation
        self._dispatcher = simulation.dispatcher
        self._fixed_delay = fixed_delay
        self._waiting: deque[Session] = deque()
        self._version = -1
        # What every client predicts, and what each client predicts as its own.
        self._shared: list[ServerEntity] = []
        self._own: dict[Session, list[ServerEntity]] = {}
        self._shared_saved = self._own_saved = Saved({}, {})
        self._shared_checksum = 0

    def capture(self, index: int) -> None:
        simulation = self._simulation
        simulation.capture(index)
        self._dispatcher.after_capture()
        self._waiting = deque(self._dispatcher.sessions)
        if not self._waiting:
            return
        if self._version != simulation.index.predicted.version:
            self._version = simulation.index.predicted.version
            self._sort_predicted()
        self._shared_saved = state.save(simulation, self._shared, lambda entity: False)
        self._shared_checksum = checksum_of(self._shared_saved.checksums.values())
        own = [e for entities in self._own.values() for e in entities if not _is_alike_for_all(e)]
        self._own_saved = state.save(simulation, own, lambda entity: entity.owner is not None)

    def send(self, now: float) -> None:
        if not self._waiting:
            return
        table, allowances = self._simulation.table, {}
        for session in [self._waiting.popleft() for _ in range(self._turns())]:
            if session.ending is None and session.connected:
                session.feed.look()
                allowances[session] = session.begin_snapshot(
                    table.index, *self._states(session), now, self._fixed_delay
                )
            self._dispatcher.send_events(session)
        shared: dict[object, Draft] = {}
        drafts = {each: each.feed.draft(room, shared) for each, room in allowances.items()}
        compose(table, list(dict.fromkeys(drafts.values())))
        own = {
            each: each.feed.draft(room, {})
            for each, room in allowances.items()
            if not each.feed.suits(drafts[each], room)
        }
        compose(table, list(own.values()))
        for session, draft in (drafts | own).items():
            session.send_snapshot(table.index, draft, now)
        if table.terms.is_snapshot(self._simulation.tick):
            self._dispatcher.send_large_values()

    def _sort_predicted(self) -> None:
        predicted = self._simulation.index.predicted.oldest_first()
        self._shared = [entity for entity in predicted if entity.traits.everyone]
        self._own = {}
        for entity in predicted:
            if entity.predictor and (session := self._dispatcher.by_peer.get(entity.predictor)):
                self._own.setdefault(session, []).append(entity)

    def _turns(self) -> int:
        """How many of the waiting clients are served in this tick."""
        simulation, count = self._simulation, len(self._waiting)
        table, tick = simulation.table, simulation.tick
        ticks_left = table.terms.tick_of(table.index + 1) - tick
        if not simulation.visibility.restricted or ticks_left == 1 or count <= _ALONE_PER_TICK:
            return count
        # The tick that takes the snapshot has done much work already.
        return -(-count // (ticks_left * (4 if table.terms.is_snapshot(tick) else 1)))

    def _states(self, session: Session) -> tuple[States, int, set[int]]:
        """All that the client predicts, its checksum, and the keys of its own."""
        shared, personal = self._shared_saved, self._own_saved
        own = {entity.key for entity in self._own.get(session, ())}
        states, checksum = shared.states, self._shared_checksum
        if states and self._simulation.visibility.restricted:
            sees = session.feed.sees
            seen = [e.key for e in self._shared if sees(e.slot, e.id) or e.key in own]
            states = {key: shared.states[key] for key in seen}
            checksum = checksum_of(shared.checksums[key] for key in seen)
        if own:
            states = dict(states)
            for key in sorted(own):
                if key in personal.states:
                    checksum += personal.checksums[key] - shared.checksums.get(key, 0)
                    states[key] = personal.states[key]
        return states, checksum & 0xFFFFFFFF, own


def _is_alike_for_all(entity: ServerEntity) -> bool:
    return entity.traits.everyone and not entity.layout.private
