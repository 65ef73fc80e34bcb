"""Where a shared sprite is at any time from the drawn past to the predicted future.

Up to the newest snapshot that is the server's word. After it, it is this client's prediction.
"""

import math
from collections.abc import Iterable

import numpy as np

from ..._replication.paths import Leg, legs_of, view_after
from ..._replication.replica import Replica
from ..._replication.sampling import Sampler
from ..._simulation.poses import Pose, blend
from ..._wire.inputs import View
from ..world.entity import ClientEntity

# A pose at each predicted tick, with the count of teleports by then.
Trail = dict[int, tuple[Pose, int]]
# Ticks back that a new trail is guessed for, from its last move. Its first frame may need them.
_GUESSED = 3, 2, 1, 0


class Paths:
    """Keeps a trail for each sprite that it is asked to follow."""

    def __init__(self, replica: Replica, teleport_distance: float) -> None:
        # Times in ticks: of interpolated sprites, of the newest snapshot, and of predicted ones.
        self.past = self.newest = self.future = 0.0
        self.jump = teleport_distance or math.inf
        self._replica = replica
        self._sampler = Sampler(replica.ring, replica.delivered)
        self._view = View(0, 0, 0, 0, 0, 0)
        self._trails: dict[ClientEntity, Trail] = {}
        # By the two snapshots that they lie between, and how much was known of the next.
        self._legs: dict[tuple[int, int, int], dict[ClientEntity, Leg]] = {}

    def follow(self, entity: ClientEntity, previous: Pose, current: Pose) -> None:
        tick, teleports = math.ceil(self.future), entity.teleports
        self._trails[entity] = {
            tick - back: (blend(current, previous, back), teleports) for back in _GUESSED
        }
        self._legs.clear()

    def forget(self, entity: ClientEntity) -> None:
        del self._trails[entity]

    def note_tick(self, tick: int) -> None:
        """Call it after each tick, in replays too."""
        for entity, trail in self._trails.items():
            trail[tick] = entity.pose, entity.teleports

    def begin_frame(self, view: View, predicted_time: float) -> None:
        tick_of, last = self._replica.terms.tick_of, self._view
        self.past, self.newest = tick_of(view.before) + view.offset, tick_of(view.newest)
        self._view, self.future = view, predicted_time
        if view.before != last.before and self._trails:
            self._legs = {key: legs for key, legs in self._legs.items() if key[0] >= view.before}
            for trail in self._trails.values():
                while (oldest := next(iter(trail))) < self.past and len(trail) > 2:
                    del trail[oldest]

    @property
    def earliest(self) -> float:
        """The oldest time that `pose_at` knows."""
        return self.past - self._view.offset

    def pose_at(self, entity: ClientEntity, time: float) -> Pose:
        if time <= max(self.newest, self.past):
            return self._from_snapshots(entity, time)
        trail, tick = self._trails[entity], math.ceil(time)
        end, teleports = trail.get(tick) or _nearest(trail, tick)
        start, teleports_before = trail.get(tick - 1) or (end, teleports)
        if teleports != teleports_before or math.dist(start[:2], end[:2]) > self.jump:
            return end
        return blend(end, start, tick - time)

    def _from_snapshots(self, entity: ClientEntity, time: float) -> Pose:
        replica, view = self._replica, self._view
        if time != self.past:
            view = view_after(view, time - self.past, replica.terms, replica.received.__contains__)
        key = view.before, view.after, replica.revision * (view.newest <= view.after + 1)
        if key not in self._legs:
            self._legs[key] = self._legs_of(view, self._trails)
        leg = self._legs[key].get(entity)
        if leg is None:
            return replica.ring.pose_at(view.before, entity.slot)
        return leg.pose_at(self._sampler.along(view))

    def _legs_of(self, view: View, entities: Iterable[ClientEntity]) -> dict[ClientEntity, Leg]:
        """Of those that have moved lately."""
        moved, received = self._replica.moved, self._replica.received.__contains__
        moving = [e for e in entities if e.slot >= 0 and moved.item(e.slot) >= view.before - 1]
        if not moving:
            return {}
        legs = legs_of(self._sampler, view, np.array([each.slot for each in moving]), received)
        return dict(zip(moving, legs, strict=True))


def _nearest(trail: Trail, tick: int) -> tuple[Pose, int]:
    return trail[min(trail, key=lambda known: abs(known - tick))]
