"""Drawing each shared sprite on the time of the player who is nearest to it.

This client's players are drawn in the future, and everyone else in the past. A shared sprite is
always simulated in the future. Its *lag* says where it is drawn: 0 there, 1 in the past. The lag
changes only by as much as makes the sprite run a little fast or slow.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._replication.replica import Replica
from ..._replication.rings import Floats
from ..._simulation.index import EntityIndex
from ..._simulation.poses import Pose, blend
from ..world.entity import ClientEntity
from .interpolator import Interpolator
from .smoothing import Smoother

# Pixels between two sprites' edges. Another player has a say within the first, and keeps it to the
# second. Within the third a player is as good as touching, and the fourth keeps a choice steady.
_NEAR, _STILL_NEAR, _TOUCHING, _MARGIN = 500.0, 700.0, 12.0, 24.0
# A wrong prediction counts once this client's player could soon be touched: within these pixels,
# plus the way that the sprite goes in these seconds.
_WITHIN_REACH, _SOON = 60.0, 0.5
# Seconds of a player's motion that are allowed for.
_FORESIGHT = 0.3
# How much faster or slower a sprite runs while it passes. It may hurry to meet our own player.
_PACE, _HURRY = 0.35, 0.9
# Pixels a second by which it catches up at least, once our player is touching it.
_LEAST_HURRY = 120.0
# Seconds after a jump for which the two times are too far apart to pass between.
_AFTER_JUMP = 0.6
# Moving sprites above which those that touch are no longer kept on one time.
_MAX_GROUPED = 150


@dataclass(slots=True)
class _Time:
    """A shared sprite that is, or is to be, drawn behind the future."""

    lag: float = 0.0
    wanted: float = 0.0
    # Pixels from this client's nearest player.
    distance: float = math.inf
    # Its two poses in the last frame, unless it was at rest.
    future: Pose | None = None
    past: Pose | None = None
    # Where it was at rest in the last frame, if it was.
    at_rest: Pose | None = None
    blocked: float = 0.0


class SharedTimes:
    """Chooses the time of every sprite that all clients predict and nobody owns."""

    def __init__(
        self,
        index: EntityIndex[ClientEntity],
        replica: Replica,
        interpolator: Interpolator,
        smoother: Smoother,
    ) -> None:
        # Those that are drawn away from their predicted pose in this frame, with their lags.
        self.lags: dict[ClientEntity, float] = {}
        self.busy_frame = False
        self._index = index
        self._replica = replica
        self._interpolator = interpolator
        self._smoother = smoother
        self._times: dict[ClientEntity, _Time] = {}
        self._chosen_at = -1

    def is_in_the_past(self, entity: ClientEntity) -> bool:
        """Whether nothing of its prediction is on screen."""
        time = self._times.get(entity)
        return time is not None and time.lag == time.wanted == 1

    def is_out_of_reach(self, entity: ClientEntity, speed: float) -> bool:
        """For one that is in the past."""
        return self._times[entity].distance > _WITHIN_REACH + speed * _SOON

    def speed_of(self, entity: ClientEntity) -> float:
        """Pixels a second, by the newest snapshots."""
        replica, slot = self._replica, entity.slot
        earlier = replica.last_before(replica.index, slot)
        moved = math.dist(replica.newest_pose(slot)[:2], replica.ring.pose_at(earlier, slot)[:2])
        return moved * replica.terms.snapshot_rate / (replica.index - earlier)

    def draw(self, delta_time: float, lags_by_drawing: tuple[float, float, float]) -> None:
        """`lags_by_drawing` is the lag of another player who is drawn in each of those ways."""
        if self._is_time_to_choose():
            self._chosen_at = self._replica.index
            self._choose(lags_by_drawing)
        self.lags = {}
        for entity, time in list(self._times.items()):
            track = self._smoother.tracks.get(entity)
            if track is None or entity.slot < 0 or entity.owner or entity.mount:
                del self._times[entity]
                continue
            if track.jumped:
                track.jumped, time.blocked = False, _AFTER_JUMP
            is_still = track.previous == track.current == time.at_rest and not track.fade
            if is_still and time.lag == time.wanted == 1 and not self._interpolator.moves(entity):
                continue
            future, past = self._smoother.last_drawn(entity), self._interpolator.past_pose(entity)
            self._pass(time, future, past, delta_time)
            if time.lag and time.future is not None:
                self.lags[entity] = time.lag
                self._smoother.show(
                    entity, past if time.lag == 1 else blend(future, past, time.lag)
                )
            elif not time.wanted:
                del self._times[entity]

    def _is_time_to_choose(self) -> bool:
        """Once a snapshot, in a frame that has not had to build sprites or replay, if one comes."""
        was_busy, self.busy_frame = self.busy_frame, False
        behind = self._replica.index - self._chosen_at
        return bool(behind) and not (was_busy and behind == 1)

    def _pass(self, time: _Time, future: Pose, past: Pose, delta_time: float) -> None:
        scale, apart = self._replica.ring.scale, math.dist(future[:2], past[:2])
        if apart <= scale[0] and abs((future[2] - past[2] + 180) % 360 - 180) <= scale[2]:
            time.lag, time.future, time.past, time.at_rest = time.wanted, None, None, future
            return
        time.at_rest = None
        time.blocked = max(time.blocked - delta_time, 0.0)
        if time.blocked:
            time.lag = float(time.lag == 1)
        elif time.lag != time.wanted and time.future is not None and time.past is not None:
            moved = math.dist(
                blend(future, past, time.lag)[:2], blend(time.future, time.past, time.lag)[:2]
            )
            pixels = _PACE * moved
            if time.wanted < time.lag and time.distance <= _TOUCHING:
                pixels = max(_HURRY * moved, _LEAST_HURRY * delta_time)
            step = pixels / apart if apart > scale[0] else delta_time
            time.lag = min(max(time.wanted, time.lag - step), time.lag + step)
        time.future, time.past = future, past

    def _choose(self, lags_by_drawing: tuple[float, float, float]) -> None:
        players = [each for each in self._index.avatars if each.slot >= 0]
        others = [each for each in players if not each.simulated]
        shared = [
            each
            for each in (self._index.predicted if others else ())
            if each.predictor is None and each.slot >= 0 and each.has_sprite and not each.mount
        ]
        for each in self._times.values():
            each.wanted = 0.0
        if not shared:
            return
        halves, newest = _half_sizes(shared), self._newest_places(shared)
        to_others = _gaps(newest, halves, self._newest_places(others), _half_sizes(others))
        theirs = to_others.min(axis=1)
        ours = self._distances_to_own(
            [each for each in players if each.simulated], shared, halves, newest
        )
        lags = np.array([lags_by_drawing[each.drawing] for each in others])[
            to_others.argmin(axis=1)
        ]
        self._group_what_touches(shared, halves, newest, ours, theirs)
        for entity, own, their, lag in zip(
            shared, ours.tolist(), theirs.tolist(), lags.tolist(), strict=True
        ):
            time = self._times.get(entity)
            was_theirs = time is not None and time.lag > 0
            margin, near = (-_MARGIN, _STILL_NEAR) if was_theirs else (_MARGIN, _NEAR)
            if own > _TOUCHING and their < near and their + min(margin, own / 2) < own:
                time = self._times[entity] = time or _Time()
                time.wanted = lag
                if (track := self._smoother.tracks.get(entity)) and not was_theirs:
                    track.jumped = (
                        track.jumped and self._replica.moved[entity.slot] >= self._chosen_at - 10
                    )
            if time is not None:
                time.distance = own

    def _distances_to_own(
        self, own: list[ClientEntity], shared: list[ClientEntity], halves: Floats, newest: Floats
    ) -> Floats:
        if not own:
            return np.full(len(shared), np.inf)
        tracks, ticks = self._smoother.tracks, _FORESIGHT * self._replica.terms.tick_rate
        now = np.array([each.sprite.position for each in own])
        speeds = np.array([tracks[each].steady if each in tracks else (0, 0) for each in own])
        places = np.concatenate([now, now + speeds * ticks / 2, now + speeds * ticks])
        sizes = np.tile(_half_sizes(own), (3, 1))
        predicted = np.array([self._smoother.last_drawn(each)[:2] for each in shared])
        both = np.minimum(
            _gaps(predicted, halves, places, sizes), _gaps(newest, halves, places, sizes)
        )
        distances: Floats = both.min(axis=1)
        return distances

    def _group_what_touches(
        self,
        shared: list[ClientEntity],
        halves: Floats,
        places: Floats,
        ours: Floats,
        theirs: Floats,
    ) -> None:
        """A row of crates, or a lift and its load, are as near to a player as any of them is."""
        replica = self._replica
        moving = (replica.moved[[each.slot for each in shared]] > replica.index - 8).nonzero()[0]
        if not 1 < len(moving) <= _MAX_GROUPED:
            return
        touches = (
            _gaps(places[moving], halves[moving], places[moving], halves[moving]) <= _TOUCHING / 2
        )
        for distances in (ours, theirs):
            for _ in range(len(moving)):
                nearest = np.where(touches, distances[moving], np.inf).min(axis=1)
                if (nearest == distances[moving]).all():
                    break
                distances[moving] = nearest

    def _newest_places(self, entities: list[ClientEntity]) -> Floats:
        ring, slots = self._replica.ring, np.array([each.slot for each in entities])
        places: Floats = ring.at(self._replica.index, slots)[:, :2] * ring.scale[:2]
        return places


def _half_sizes(entities: list[ClientEntity]) -> Floats:
    halves: Floats = np.abs(np.array([each.sprite.size for each in entities], float)) / 2
    return halves


def _gaps(places: Floats, halves: Floats, other_places: Floats, other_halves: Floats) -> Any:
    """Between the edges of each of some upright boxes and each of some others."""
    apart = np.abs(places[:, None] - other_places) - halves[:, None] - other_halves
    np.maximum(apart, 0, out=apart)
    return np.hypot(apart[..., 0], apart[..., 1])
