"""Poses for the sprites that this client does not predict, between or beyond their snapshots."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..._game.components import Drawing
from ..._replication.replica import Replica
from ..._replication.rings import Floats, widened
from ..._replication.sampling import Curves, KnownCurves, Sampler
from ..._simulation.poses import Point, Pose
from ..._types import Sprite
from ..._wire.columns import Integers
from ..._wire.inputs import MAX_VIEW_TICKS, VIEW_STEPS, View
from ..world.entity import ClientEntity, Poses


class Batch(NamedTuple):
    """A frame's poses. Most sprites only move or only turn, and there may be thousands."""

    poses: Poses
    positions: Iterable[tuple[Sprite, Point]]
    angles: Iterable[tuple[Sprite, float]]


class Interpolator:
    """Only slots that have moved lately are sampled, so sprites at rest cost nothing."""

    def __init__(self, replica: Replica) -> None:
        # The entity drawn from each slot. One that has died is drawn for a moment longer.
        self.by_slot: dict[int, ClientEntity] = {}
        # The slots that were sampled for this pair of snapshots.
        self.sampled: Integers = np.zeros(0, np.int64)
        self._replica = replica
        self._sampler = Sampler(replica.ring, replica.delivered)
        self._interpolated = np.zeros(0, bool)
        self._extrapolated: dict[int, ClientEntity] = {}
        # For each slot, what of its pose has been placed and is not changing. Else NaN.
        self._placed: Floats = np.zeros((0, 3))
        # Which snapshots the lines below were made from, and whether more news could alter them.
        self._made_for: tuple[int, ...] = ()
        self._revision, self._final = -1, False
        self._drawn_from = 0
        self._start: Floats = self._placed
        self._slope: Floats = self._placed
        self._along = 0.0
        self._moving: tuple[list[Sprite], Floats, Floats] = [], self._start, self._slope
        self._turning = self._moving
        self._curves: Curves | None = None
        # For the extrapolated sprites. None after those have changed.
        self._reckoned_slots: Integers | None = None
        self._known_curves: KnownCurves = {}
        self._limits: Floats = np.zeros(0)
        self._reckoned: dict[int, Pose] = {}

    def assign(self, entity: ClientEntity) -> None:
        """It has a slot, or a new role."""
        slot = entity.slot
        if slot >= len(self._placed):
            capacity = max(2 * slot, 64)
            self._placed = widened(self._placed, capacity, np.nan)
            self._interpolated = widened(self._interpolated, capacity)
        self._clear(slot)
        self.by_slot[slot] = entity
        if entity.is_interpolated:
            self._interpolated[slot], self._made_for = True, ()
        elif entity.drawing == Drawing.EXTRAPOLATED and not entity.simulated:
            self._extrapolated[slot], self._made_for = entity, ()
            self._reckoned_slots = None

    def release(self, entity: ClientEntity) -> None:
        if self.by_slot.get(entity.slot) is entity:
            self._clear(entity.slot)
            del self.by_slot[entity.slot]

    def start_over(self) -> None:
        self._made_for, self._drawn_from, self._reckoned_slots = (), 0, None
        self._placed[:] = np.nan

    def view_at(self, time: float, present: float) -> View:
        """Times are rounded as they are on the wire, so that the server can follow exactly."""
        received, tick_of = self._replica.received, self._replica.terms.tick_of
        place = len(received) - 1
        while place and tick_of(received[place]) > time:
            place -= 1
        if place + 1 < len(received) and time - tick_of(received[place]) > MAX_VIEW_TICKS:
            place += 1
        before, after = received[place], received[min(place + 1, len(received) - 1)]
        offset, ahead = _as_on_the_wire(time - tick_of(before)), _as_on_the_wire(present - time)
        return View(before, after, received[-1], offset, ahead, 0)

    def newest_view(self) -> View:
        return View(self._replica.index, self._replica.index, self._replica.index, 0, 0, 0)

    def poses(self, view: View) -> Batch:
        is_current = self._final or self._revision == self._replica.revision
        poses = self._plan(view) if self._made_for != view[:2] or not is_current else {}
        along = self._along = self._sampler.along(view)
        positions: Iterable[tuple[Sprite, Point]] = ()
        angles: Iterable[tuple[Sprite, float]] = ()
        sprites, start, slope = self._moving
        if sprites:
            xs, ys = (start + slope * along).tolist()
            positions = zip(sprites, zip(xs, ys, strict=True), strict=True)
        sprites, start, slope = self._turning
        if sprites:
            angles = zip(sprites, (start + slope * along).tolist(), strict=True)
        if self._curves is not None:
            reckoned = self._curves.at(view, self._limits).tolist()
            self._reckoned = dict(zip(self._extrapolated, map(tuple, reckoned), strict=True))
            poses.update(zip(self._extrapolated.values(), self._reckoned.values(), strict=True))
        return Batch(poses, positions, angles)

    def moves(self, entity: ClientEntity) -> bool:
        """Whether its past pose may differ from the last frame's."""
        return entity.slot in self._rows

    def past_pose(self, entity: ClientEntity) -> Pose:
        """Where it would be drawn in this frame if it were interpolated."""
        row = self._rows.get(entity.slot)
        if row is None:  # It was at rest then, though newer snapshots may have it moving.
            index = self._made_for[0] if self._made_for else self._replica.index
            return self._replica.ring.pose_at(index, entity.slot)
        (x, y, angle), (dx, dy, turn) = self._start[row].tolist(), self._slope[row].tolist()
        return x + dx * self._along, y + dy * self._along, angle + turn * self._along

    def usual_pose(self, entity: ClientEntity) -> Pose:
        """Where a sprite that is not simulated is drawn, unless something else has a say."""
        if entity.drawing == Drawing.INTERPOLATED:
            return self.past_pose(entity)
        reckoned = self._reckoned.get(entity.slot) if entity.drawing else None
        return reckoned or self._replica.newest_pose(entity.slot)

    @functools.cached_property
    def _rows(self) -> dict[int, int]:
        """Each sampled slot's place. Most games never ask."""
        return {slot: row for row, slot in enumerate(self.sampled.tolist())}

    def _clear(self, slot: int) -> None:
        if self._interpolated[slot]:
            self._made_for = ()
        elif self._extrapolated.pop(slot, None):
            self._made_for, self._reckoned_slots = (), None
        self._interpolated[slot], self._placed[slot] = False, np.nan

    def _plan(self, view: View) -> Poses:
        """Work out each sprite's line between two snapshots. Returns those that have stopped."""
        replica = self._replica
        self._made_for, self._revision = view[:2], replica.revision
        vars(self).pop("_rows", None)
        self._plan_curves(view)
        lately = replica.moved[: len(self._placed)] >= min(self._drawn_from, view.before) - 1
        # One that is not born yet has nothing to be sampled, and the search for it would be long.
        lately &= replica.arrived[: len(self._placed)] <= view.before
        self.sampled, self._drawn_from = lately.nonzero()[0], view.before
        self._final = view.after > view.before and not self._extrapolated
        self._moving = self._turning = [], self._start, self._slope
        if not len(self.sampled):
            self._final = False
            return {}
        self._final = self._final and replica.is_whole(view.after)
        self._start, self._slope = self._sampler.line(view, self.sampled)
        drawn = self._interpolated[self.sampled]
        slots, start, slope = self.sampled[drawn], self._start[drawn], self._slope[drawn]
        still = slope == 0
        stale = (start != self._placed[slots]) & still
        moves, turns = ~(still[:, 0] & still[:, 1]), ~still[:, 2]
        self._placed[slots] = np.where(still, start, np.nan)
        self._moving = self._sprites_in(slots[moves]), start[moves, :2].T, slope[moves, :2].T
        self._turning = self._sprites_in(slots[turns]), start[turns, 2], slope[turns, 2]
        if not np.count_nonzero(stale):
            return {}
        stopped = ((stale[:, 0] | stale[:, 1]) & ~moves) | stale[:, 2]
        resting = zip(slots[stopped].tolist(), start[stopped].tolist(), strict=True)
        return {self.by_slot[slot]: pose for slot, pose in resting}

    def _plan_curves(self, view: View) -> None:
        self._curves, self._reckoned = None, {}
        if not self._extrapolated:
            return
        if self._reckoned_slots is None:
            self._reckoned_slots, self._known_curves = (
                np.array(list(self._extrapolated), np.int64),
                {},
            )
            limits = [[each.traits.limit] for each in self._extrapolated.values()]
            self._limits = np.array(limits) * self._sampler.tick_rate
        self._curves = self._sampler.curves(view, self._reckoned_slots, self._known_curves)

    def _sprites_in(self, slots: Integers) -> list[Sprite]:
        return [self.by_slot[slot].sprite for slot in slots.tolist()]


def _as_on_the_wire(ticks: float) -> float:
    return math.floor(min(max(ticks, 0), MAX_VIEW_TICKS) * VIEW_STEPS) / VIEW_STEPS
