"""The one way out to the screen: where every sprite stands when `update` returns.

Each stage may move what the ones before it have placed: interpolated and extrapolated sprites,
predicted ones, shared ones on another's time, riders, fades after a handover, and carried sprites.
"""

import math

from ..._replication.replica import Replica
from ..._simulation.entity import Mount
from ..._simulation.poses import Pose, gap, offset_from
from ..._wire.inputs import MAX_SHIFTS, SHIFT_STEPS, Shift, View
from ..news.channels import Channels
from ..world.entity import ClientEntity
from ..world.sight import Frame
from ..world.simulation import ClientSimulation
from .interpolator import Interpolator
from .riders import Riders
from .shared_times import SharedTimes
from .smoothing import Fade, Smoother

# Seconds over which a sprite passes from one time to another, when it changes hands or is let go.
_HANDOVER = 0.3


class Screen:
    """Puts the stages together, and notes the result as the `Frame` that inputs refer to."""

    def __init__(
        self,
        simulation: ClientSimulation,
        replica: Replica,
        channels: Channels,
        teleport_distance: float,
    ) -> None:
        self.interpolator = Interpolator(replica)
        self.smoother = Smoother(simulation.index.predicted, teleport_distance)
        self.shared = SharedTimes(
            simulation.index, replica, self.interpolator, self.smoother, teleport_distance
        )
        self._riders = Riders(simulation, replica, self.interpolator)
        self._simulation = simulation
        self._replica = replica
        self._channels = channels
        # Where the later stages put sprites in this frame, and in the last.
        self._moved: dict[ClientEntity, Pose] = {}
        self._moved_before: dict[ClientEntity, Pose] = {}
        # Sprites that were carried, or held where they were let go, in the last frame.
        self._carried: set[ClientEntity] = set()
        self._held: set[ClientEntity] = set()
        self._fade_from: dict[ClientEntity, Pose] = {}
        self._fades: dict[ClientEntity, Fade] = {}

    def before_handover(self, entity: ClientEntity) -> None:
        """It is about to be drawn on another time, and must not jump there."""
        if entity.present and entity not in self._carried:
            usual = self.smoother.last_drawn(entity) if entity.simulated else entity.pose
            self._fade_from[entity] = self._moved.get(entity, usual)

    def draw(self, view: View, predicted_time: float, share: float, delta_time: float) -> Frame:
        self._moved_before, self._moved = self._moved, {}
        self.interpolator.draw(view)
        self.smoother.draw(share, delta_time)
        self.shared.draw(view, predicted_time, delta_time)
        for entity, pose in self._riders.poses(view.before, delta_time).items():
            self._put(entity, pose)
        if (
            self._carried
            or self._held
            or self._simulation.index.carried
            or self._channels.drawn_carried
        ):
            mounts = self._hold_what_was_let_go()
        else:
            mounts = {}
        for entity in self._moved_before.keys() - self._moved.keys() - mounts.keys():
            if entity.slot >= 0 and not entity.simulated:
                entity.set_pose(*self.interpolator.usual_pose(entity))
        if self._fades or self._fade_from:
            self._fade(delta_time)
        for entity in sorted(mounts, key=lambda each: _depth(each, mounts)):
            self._carry(entity, *mounts[entity])
        return self._frame(view, predicted_time)

    def _put(self, entity: ClientEntity, pose: Pose) -> None:
        self._moved[entity] = pose
        if entity.simulated:
            self.smoother.show(entity, pose)
        else:
            entity.set_pose(*pose)

    def _fade(self, delta_time: float) -> None:
        for entity in list({**self._fades, **self._fade_from}):
            if not entity.present or (entity.slot < 0 and not entity.simulated):
                self._fades.pop(entity, None)
                continue
            pose = self._unfaded(entity)
            if entity in self._fade_from:
                self._fades[entity] = Fade(gap(pose, self._fade_from[entity]), _HANDOVER)
            fade = self._fades[entity]
            if not fade.advance(delta_time):
                del self._fades[entity]
            self._put(entity, fade.applied_to(pose))
        self._fade_from.clear()

    def _unfaded(self, entity: ClientEntity) -> Pose:
        if entity in self._moved:
            return self._moved[entity]
        if not entity.simulated:
            return self.interpolator.usual_pose(entity)
        return entity.pose if entity in self.shared.lags else self.smoother.last_drawn(entity)

    # Carried sprites.

    def _hold_what_was_let_go(self) -> dict[ClientEntity, tuple[ClientEntity, Mount]]:
        """Returns those that are drawn as carried, each with its parent."""
        simulation, mounts, held = self._simulation, {}, set()
        for entity in {
            *simulation.index.carried,
            *self._channels.drawn_carried,
            *self._carried,
            *self._held,
        }:
            if not entity.present:
                continue
            mount = entity.mount if self._is_prompt(entity) else entity.drawn_mount
            parent = simulation.index.by_key.get(mount.parent) if mount else None
            if mount is not None and parent is not None and parent.present:
                mounts[entity] = parent, mount
                self._fades.pop(entity, None)
                continue
            pose = self._resting_place(entity, mount)
            if pose is not None:
                held.add(entity)
                self._put(entity, pose)
            if entity in self._carried or (entity in self._held and pose is None):
                self._fade_from[entity] = self._moved_before.get(entity, entity.pose)
        self._carried, self._held = set(mounts), held
        return mounts

    def _is_prompt(self, entity: ClientEntity) -> bool:
        """Whether it is picked up and let go on this client's time, and not on that of the past."""
        by_key = self._simulation.index.by_key
        if entity.predicted_mounts or (entity.simulated and entity.predictor is not None):
            return True
        parents = (by_key.get(each.parent) for each in (entity.mount, entity.drawn_mount) if each)
        tops = ([parent, *self._simulation.ancestors(parent)][-1] for parent in parents if parent)
        return any(not top.is_interpolated for top in tops)

    def _resting_place(self, entity: ClientEntity, mount: Mount | None) -> Pose | None:
        """For one that is not drawn as carried, while its own poses still say otherwise."""
        if entity.slot < 0:
            return None
        if entity.simulated:  # Its parent is out of view, or has it only in the future.
            return self.interpolator.past_pose(entity) if entity.mount else None
        was_ours = entity.predicted_mounts or (entity.drawn_mount and entity.drawing)
        return entity.dropped_at if mount is None and was_ours else None

    def _carry(self, entity: ClientEntity, parent: ClientEntity, mount: Mount) -> None:
        pose = parent.pose
        self._put(
            entity, (*offset_from(pose, mount.x, mount.y), pose[2] + self._turned(entity, parent))
        )

    def _turned(self, entity: ClientEntity, parent: ClientEntity) -> float:
        """The angle that the game has turned it by, from its parent's."""
        track = self.smoother.tracks.get(entity)
        if entity.simulated and entity.mount is not None and track is not None:
            return track.current[2] - entity.parent_angle
        if (
            entity.drawn_mount is None
            or entity.predicted_mounts
            or min(entity.slot, parent.slot) < 0
        ):
            return 0.0
        turned = gap(self.interpolator.past_pose(parent), self.interpolator.past_pose(entity))[2]
        return turned if abs(turned) > 1.5 * self._replica.ring.scale[2] else 0.0

    # What the server is told.

    def _frame(self, view: View, predicted_time: float) -> Frame:
        simulation, poses, shifts = self._simulation, dict(self._moved), []
        for entity in simulation.index.predicted_targets:
            poses[entity] = entity.pose
        for rider, weights in self._riders.weights.items():
            carrier = max(weights, key=weights.__getitem__)
            shifts.append(Shift(rider.slot, carrier.slot, round(weights[carrier] * SHIFT_STEPS)))
        lagging = list(self.shared.lags)
        if len(shifts) + len(lagging) > MAX_SHIFTS:
            own = [each.sprite.position for each in simulation.index.avatars if each.simulated]
            lagging.sort(
                key=lambda e: (
                    not e.traits.lag_compensated,
                    min((math.dist(p, e.sprite.position) for p in own), default=0),
                )
            )
            del shifts[MAX_SHIFTS:], lagging[MAX_SHIFTS - len(shifts) :]
        for entity in lagging:
            poses[entity] = entity.pose
            shifts.append(
                Shift(entity.slot, entity.slot, round(self.shared.lags[entity] * SHIFT_STEPS))
            )
        return Frame(view, predicted_time, poses, shifts, frozenset(lagging))


def _depth(entity: ClientEntity, mounts: dict[ClientEntity, tuple[ClientEntity, Mount]]) -> int:
    depth = 0
    while entity in mounts and depth <= len(mounts):
        entity, depth = mounts[entity][0], depth + 1
    return depth
