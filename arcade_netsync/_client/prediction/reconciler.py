"""Deciding what a difference from the server's exact state calls for."""

import enum
import math

from ..._physics.approximate import MOTION
from ..._simulation import state
from ..._simulation.state import State
from ..._types import Value
from ..._wire.forwarded import InputChange
from ..._wire.snapshots import States
from ..drawing.shared_times import SharedTimes
from ..world.entity import ClientEntity
from ..world.reports import Correction
from ..world.simulation import ClientSimulation

# Pixels, and pixels a second. An obstacle's pose is rounded and it does not give way, so a body at
# rest against one is never quite where the server has it.
_RESTING_GAP, _RESTING_SPEED = 0.5, 2.0


class Urgency(enum.IntEnum):
    """What to do about a verdict. A higher one is more urgent.

    The three in the middle are for sprites that are drawn from snapshots, so that nothing shows.
    """

    AGREED = enum.auto()
    # They are far from this client's players, and have stopped; or one of them is still moving.
    SETTLED = enum.auto()
    LATER = enum.auto()
    # One of them is near.
    SOON = enum.auto()
    REPLAY = enum.auto()


class Reconciler:
    """Counts as a correction each verdict that changes something that the player was shown."""

    def __init__(self, simulation: ClientSimulation, shared: SharedTimes) -> None:
        self.corrections = 0
        self.last_correction: Correction | None = None
        self._simulation = simulation
        self._shared = shared

    def compare(self, tick: int, ours: States, official: States, excused: bool) -> Urgency:
        if ours == official:
            return Urgency.AGREED
        urgency = Urgency.AGREED if ours.keys() <= official.keys() else Urgency.REPLAY
        for key, theirs in official.items():
            entity, own = self._simulation.index.by_key.get(key), ours.get(key)
            if own == theirs or entity is None or not entity.simulated:
                continue
            if own is not None and self._shared.is_in_the_past(entity) and _only_moved(own, theirs):
                urgency = max(urgency, self._urgency_of_unseen(entity))
                continue
            urgency = Urgency.REPLAY
            if (
                entity.synced
                and not excused
                and (found := self._shown_difference(entity, own, theirs))
            ):
                self._count(tick, entity, *found)
                break
        return urgency

    def note_late_input(self, change: InputChange) -> None:
        index = self._simulation.index
        owned = index.owned_by(self._simulation.peers.get(change.peer_id))
        if (entity := next((each for each in owned if each in index.stepped), None)) is not None:
            self._count(change.tick, entity, "its owner's input", None, None)

    def _count(
        self, tick: int, entity: ClientEntity, name: str, ours: object, theirs: object
    ) -> None:
        self.corrections += 1
        self.last_correction = Correction(tick, entity.sprite, entity.label, name, ours, theirs)

    def _urgency_of_unseen(self, entity: ClientEntity) -> Urgency:
        if self._shared.is_coming_back(entity):
            return Urgency.REPLAY
        speed = self._shared.speed_of(entity)
        if not self._shared.is_out_of_reach(entity, speed):
            return Urgency.SOON
        return Urgency.LATER if speed > _RESTING_SPEED else Urgency.SETTLED

    def _shown_difference(
        self, entity: ClientEntity, ours: bytes | None, theirs: bytes
    ) -> tuple[str, Value, Value] | None:
        if ours is None:
            return "alive", False, True
        from_wire = self._simulation.values.from_wire
        for name, our, their in state.differences(entity, ours, theirs):
            if name in entity.layout.names:
                if state.is_elsewhere(our) or state.is_elsewhere(their):
                    return name, None, None
                our, their = from_wire(our), from_wire(their)
                if repr(our) == repr(their):  # Both name sprites that this client cannot see.
                    continue
            elif self._rests_on_obstacle(entity, State.parse(ours), State.parse(theirs)):
                return None
            return name, our, their
        return None

    def _rests_on_obstacle(self, entity: ClientEntity, ours: State, theirs: State) -> bool:
        simulation = self._simulation
        if ours.body is None or theirs.body is None or len(theirs.body) < MOTION.size:
            return False
        has_obstacles = len(simulation.spaces.bodies) > len(simulation.index.predicted_bodies)
        speed = math.hypot(*MOTION.unpack_from(theirs.body)[2:4])
        near = math.dist(ours.pose[:2], theirs.pose[:2]) < _RESTING_GAP
        near = near and abs(ours.pose[2] - theirs.pose[2]) < 1 and ours.head[6:] == theirs.head[6:]
        if not (near and speed < _RESTING_SPEED and entity.physics):
            return False
        # A body that is hidden from this client is as good as an obstacle.
        return has_obstacles or entity.physics.solver.touches_a_stranger(theirs.body)


def _only_moved(ours: bytes, theirs: bytes) -> bool:
    one, other = State.parse(ours), State.parse(theirs)
    return (one.values, one.mount) == (other.values, other.mount)
