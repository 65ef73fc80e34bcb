"""Taking each snapshot, and sending it to every client."""

from collections import deque

from .._game.peer import Peer
from .._replication.composer import Draft, compose
from .._replication.interest import Visibility
from .._simulation import state
from .._simulation.entity import Entity
from .._wire.snapshots import States, checksum_of
from .session import Session
from .simulation import ServerSimulation

# Clients served at once when each needs a snapshot encoded for it alone. More are spread over the
# ticks before the next snapshot, so that no one tick carries all the work.
_ALONE_PER_TICK = 24


class Broadcast:
    def __init__(self, simulation: ServerSimulation, fixed_delay: float | None) -> None:
        self.visibility = Visibility(simulation.table)
        self._authority, self._fixed_delay = simulation, fixed_delay
        self._waiting: deque[Session] = deque()
        self._version = -1
        self._shared: list[Entity] = []
        self._personal: dict[Peer, list[Entity]] = {}
        self._shared_states: States = {}
        self._shared_checksum = 0
        self._personal_states: dict[Peer, States] = {}

    def capture(self, index: int) -> None:
        simulation = self._authority
        simulation.table.capture(index)
        simulation.history.after_capture()
        self._waiting = deque(s for s in simulation.sessions.values() if s.peer.connected)
        if not self._waiting:
            return
        self.visibility.refresh()
        if self._version != simulation.version:
            self._version, self._personal = simulation.version, {}
            self._shared = [entity for entity in simulation.predicted if entity.layout.everyone]
            for entity in simulation.predicted:
                alone = not entity.layout.everyone or entity.layout.private
                if alone and entity.predictor in simulation.sessions:
                    self._personal.setdefault(entity.predictor, []).append(entity)
        self._shared_states = state.save(simulation, self._shared, lambda entity: False)
        self._shared_checksum = checksum_of(self._shared_states)
        personal = [entity for entities in self._personal.values() for entity in entities]
        states = state.save(simulation, personal, lambda entity: entity.owner is not None)
        self._personal_states = {
            peer: {entity.key: states[entity.key] for entity in entities}
            for peer, entities in self._personal.items()
        }

    def send(self, now: float) -> None:
        if not self._waiting:
            return
        table, allowances = self._authority.table, {}
        for session in [self._waiting.popleft() for _ in range(self._turns())]:
            if session.ending is None:
                session.feed.look()
                states = self._states(session)
                allowances[session] = session.begin_snapshot(
                    table.index, *states, now, self._fixed_delay
                )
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

    def _turns(self) -> int:
        """How many of the waiting clients are served in this tick."""
        table, tick, count = self._authority.table, self._authority.tick, len(self._waiting)
        ticks_left = table.terms.tick_of(table.index + 1) - tick
        if not self.visibility.restricted or ticks_left == 1 or count <= _ALONE_PER_TICK:
            return count
        # The tick that takes the snapshot has done much work already.
        return -(-count // (ticks_left * (4 if table.terms.is_snapshot(tick) else 1)))

    def _states(self, session: Session) -> tuple[States, int]:
        own, shared = self._personal_states.get(session.peer, {}), self._shared_states
        if not shared:
            return own, checksum_of(own)
        if self.visibility.restricted:
            sees = session.feed.sees
            shared = {e.key: shared[e.key] for e in self._shared if sees(e.slot, e.id)}
        elif shared.keys().isdisjoint(own):
            return shared | own, (self._shared_checksum + checksum_of(own)) & 0xFFFFFFFF
        states = shared | own
        return states, checksum_of(states)
