"""The one way out to the screen: where every sprite stands when `update` returns.

Each stage returns poses, which may move what the ones before it have placed: interpolated and
extrapolated sprites, predicted ones, shared ones on another's time, riders, fades after a
handover, and carried sprites.
"""

import math

from ..._simulation.poses import Pose, gap
from ..._wire.inputs import MAX_SHIFTS, SHIFT_STEPS, Shift, View
from ..world.entity import ClientEntity, Poses
from ..world.seen_frame import Frame
from ..world.simulation import ClientSimulation
from .carrying import CarriedSprites, Mounts
from .interpolator import Batch, Interpolator
from .jumps import JumpWatch
from .riders import Riders
from .shared_times import SharedTimes
from .smoothing import Fade, Smoother

# Seconds over which a sprite passes from one time to another, when it changes hands or is let go.
_HANDOVER = 0.3


class Screen:
    """Puts the stages together, and notes the result as the `Frame` that inputs refer to."""

    def __init__(self, simulation: ClientSimulation, teleport_distance: float) -> None:
        replica, index = simulation.replica, simulation.index
        self.interpolator = interpolator = Interpolator(replica)
        self.smoother = smoother = Smoother(index.predicted, teleport_distance)
        self.shared = SharedTimes(index, replica, interpolator, smoother, teleport_distance)
        self._riders = Riders(simulation, interpolator)
        self._carried = CarriedSprites(simulation, interpolator, smoother)
        self._jumps = JumpWatch(replica)
        self._simulation = simulation
        # Where the stages from riders on have put sprites in this frame.
        self._moved: Poses = {}
        self._fade_from: Poses = {}
        self._fades: dict[ClientEntity, Fade] = {}

    def before_handover(self, entity: ClientEntity) -> None:
        """It is about to be drawn on another time, and must not jump there."""
        if entity.present and entity not in self._carried.loads.mounts:
            usual = self.smoother.last_drawn(entity) if entity.simulated else entity.pose
            self._fade_from[entity] = self._moved.get(entity, usual)

    def end_fades(self) -> None:
        """For a door, which is one step on screen."""
        self._fade_from.clear()
        self._fades.clear()

    def draw(self, view: View, predicted_time: float, share: float, delta_time: float) -> Frame:
        moved_before, self._moved = self._moved, {}
        if displaced := self._simulation.carrying.displaced:
            # One may be back on the ground by now.
            moved_before = {each: each.pose for each in displaced if each.present} | moved_before
            displaced.clear()
        self._write_batch(self.interpolator.poses(view))
        predicted = self.smoother.poses(share, delta_time)
        self.write(predicted | self.shared.poses(view, predicted_time, delta_time))
        self._move(self._riders.poses(view.before, delta_time))
        if moved_before or self._fades or self._fade_from or self._carried.is_busy:
            self._draw_loads_and_fades(moved_before, view, delta_time)
        else:
            self._jumps.note_plain_frame(view)
        return self._frame(view, predicted_time)

    def _draw_loads_and_fades(self, moved_before: Poses, view: View, delta_time: float) -> None:
        mounts, held, released = self._carried.find_loads()
        self._move(held)
        for entity, parent in released.items():
            was = moved_before.get(entity, entity.pose)
            offset = gap(self._unfaded(entity), was)
            if parent is None or not self._has_jumped(parent, offset, view):
                self._fade_from[entity] = was
        for entity in moved_before.keys() - self._moved.keys() - mounts.keys():
            if entity.slot >= 0 and not entity.simulated:
                self.write({entity: self.interpolator.usual_pose(entity)})
        if self._fades or self._fade_from:
            self._move(self._faded_poses(mounts, view, delta_time))
        if mounts:
            self._move(self._carried.poses())
        self._jumps.note_frame(view, (*mounts, *held), self._fades)

    def to_simulated(self) -> None:
        """Predicted sprites stand at their simulated poses in ticks."""
        self.write(self.smoother.simulated_poses())

    def write(self, poses: Poses) -> None:
        """With `_write_batch`, the only place where a sprite is put where it is drawn."""
        tracks = self.smoother.tracks
        for entity, pose in poses.items():
            if entity.simulated:
                if (track := tracks.get(entity)) is None:
                    continue
                track.is_displaced = pose != track.current
            entity.set_pose(*pose)

    def _write_batch(self, batch: Batch) -> None:
        if batch.poses:
            self.write(batch.poses)
        for sprite, position in batch.positions:
            sprite.position = position
        for sprite, angle in batch.angles:
            sprite.angle = angle

    def _move(self, poses: Poses) -> None:
        if poses:
            self._moved |= poses
            self.write(poses)

    def _faded_poses(self, carried: Mounts, view: View, delta_time: float) -> Poses:
        poses = {}
        for entity in list({**self._fades, **self._fade_from}):
            is_gone = not entity.present or (entity.slot < 0 and not entity.simulated)
            if is_gone or entity in carried:
                self._fades.pop(entity, None)
                continue
            pose = self._unfaded(entity)
            if self._spans_a_jump(entity, pose, view):
                self._fades.pop(entity, None)
                poses[entity] = pose
                continue
            if entity in self._fade_from:
                self._fades[entity] = Fade(gap(pose, self._fade_from[entity]), _HANDOVER)
            fade = self._fades[entity]
            if not fade.advance(delta_time):
                del self._fades[entity]
            poses[entity] = fade.applied_to(pose)
        self._fade_from.clear()
        return poses

    def _spans_a_jump(self, entity: ClientEntity, pose: Pose, view: View) -> bool:
        if entity not in self._fade_from:
            return self._jumps.has_just_jumped(entity, view)
        return self._has_jumped(entity, gap(pose, self._fade_from[entity]), view)

    def _has_jumped(self, entity: ClientEntity, offset: Pose, view: View) -> bool:
        """Whether a jump of its own explains the offset: the server's, or one made only here."""
        is_taken_back = self.smoother.is_jump_taken_back(entity, offset)
        return is_taken_back or self._jumps.lies_between(entity, view)

    def _unfaded(self, entity: ClientEntity) -> Pose:
        if entity in self._moved:
            return self._moved[entity]
        if not entity.simulated:
            return self.interpolator.usual_pose(entity)
        return entity.pose if entity in self.shared.lags else self.smoother.last_drawn(entity)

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
