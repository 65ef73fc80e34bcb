"""Drawing each shared sprite on the time of the player whom it is with, or is about to reach.

This client's players are drawn in the future, and everyone else in the past. A shared sprite is
always simulated in the future. Its *lag* says when on its own path it is drawn: 0 is there, and 1
is in the past. The lag changes by letting the sprite run fast or slow, never backwards.
"""

import copy
import math
from dataclasses import dataclass
from itertools import filterfalse

from ..._replication.replica import Replica
from ..._simulation.index import EntityIndex
from ..._simulation.poses import Point, Pose, gap
from ..._simulation.zones import are_apart
from ..._wire.inputs import View
from ..world.entity import ClientEntity, Poses
from .interpolator import Interpolator
from .paths import Paths
from .smoothing import FADE, Fade, Smoother, Track
from .time_choice import LATELY, TOUCHING, Choice, Motion, TimeChooser

# A wrong prediction counts once this client's player could soon be touched: within these pixels,
# plus the way that the sprite goes in these seconds.
_WITHIN_REACH, _SOON = 60.0, 0.5
# How much slower or faster a sprite runs while it passes. The first is the rule, the second pair is
# for being a little early, and the third for not being plainly late.
_PACE, _TO_BE_EARLY, _NOT_TO_BE_LATE = 0.35, (0.4, 0.45), (0.55, 0.9)
# The most that one runs fast which may only be passing by.
_IN_PASSING = 0.5
# In ticks.
_EARLY, _LATE = 2.0, 4.0
# Pixels a second by which it catches up at least, once our player is touching it.
_LEAST_HURRY = 120.0
# Pixels by which a late snapshot may move it with no fade.
_UNSEEN = 4.0
# Seconds for which a clear choice stands, for a sprite that lies still.
_CLEAR_FOR = 0.2


@dataclass(slots=True)
class _Time:
    """A shared sprite that is, or is to be, drawn behind the future."""

    lag: float = 0.0
    wanted: float = 0.0
    # What was wanted before the last choice.
    wanted_before: float = 0.0
    pace: float = _PACE
    # Pixels from this client's nearest player.
    distance: float = math.inf
    # In the last frame, unless it was at rest: its time in ticks, and its pose on its path.
    tick: float = 0.0
    pose: Pose | None = None
    # Which way it was going when its time was chosen.
    heading: Point = 0.0, 0.0
    # Where it was at rest in the last frame, if it was.
    at_rest: Pose | None = None
    fade: Fade | None = None


class SharedTimes:
    """Moves every sprite that all clients predict and nobody owns between the two times."""

    def __init__(
        self,
        index: EntityIndex[ClientEntity],
        replica: Replica,
        interpolator: Interpolator,
        smoother: Smoother,
        teleport_distance: float,
    ) -> None:
        # Those that are drawn away from their predicted pose in this frame, with their lags.
        self.lags: dict[ClientEntity, float] = {}
        self.busy_frame = False
        self.paths = Paths(replica, teleport_distance)
        self._index = index
        self._replica = replica
        self._interpolator = interpolator
        self._smoother = smoother
        self._chooser = TimeChooser(replica, smoother)
        self._times: dict[ClientEntity, _Time] = {}
        self._chosen_at = -1
        self._has_bounced = False
        # Sprites that lie plainly nearer to one side, by the snapshot of their next choice.
        self._left_until: dict[ClientEntity, int] = {}
        self._clear_for = round(_CLEAR_FOR * replica.terms.snapshot_rate)
        self._precision, self._angle_precision, _ = replica.ring.steps
        # The replica's, when the last frame was drawn.
        self._revision = -1

    def is_in_the_past(self, entity: ClientEntity) -> bool:
        """Whether nothing of its prediction is on screen."""
        time = self._times.get(entity)
        return time is not None and time.lag >= self._lag_at(self.paths.newest) > 0

    def is_coming_back(self, entity: ClientEntity) -> bool:
        """For one that is in the past: whether its prediction is about to be on screen."""
        return self._times[entity].wanted < 1

    def is_out_of_reach(self, entity: ClientEntity, speed: float) -> bool:
        """For one that is in the past."""
        return self._times[entity].distance > _WITHIN_REACH + speed * _SOON

    def speed_of(self, entity: ClientEntity) -> float:
        """Pixels a second, by the newest snapshots."""
        replica, slot = self._replica, entity.slot
        earlier = replica.last_before(replica.index, slot)
        moved = math.dist(replica.newest_pose(slot)[:2], replica.ring.pose_at(earlier, slot)[:2])
        return moved * replica.terms.snapshot_rate / (replica.index - earlier)

    def tick_of(self, entity: ClientEntity) -> float:
        """The time at which it is drawn."""
        return self._tick_at(self.lags.get(entity, 0.0))

    def poses(self, view: View, predicted_time: float, delta_time: float) -> Poses:
        self.paths.begin_frame(view, predicted_time)
        for entity in list(filterfalse(self._is_shared, self._times)):
            self._forget(entity)
        if self._is_time_to_choose():
            self._choose(view)
        self.lags, poses = {}, {}
        for entity, time in list(self._times.items()):
            track = self._smoother.tracks[entity]
            is_still = track.previous == track.current == time.at_rest and not track.fade
            if is_still and time.lag == time.wanted == 1 and not self._interpolator.moves(entity):
                continue
            if self._rests(entity, track):
                time.lag, time.pose, time.fade = time.wanted, None, None
                time.at_rest = self._smoother.last_drawn(entity)
            elif time.lag or time.wanted:
                poses[entity] = self._pass(entity, time, track, delta_time)
            if not (time.lag or time.wanted):
                self._forget(entity)
        self._revision = self._replica.revision
        return poses

    @property
    def _span(self) -> float:
        """Ticks between the two times."""
        return max(self.paths.future - self.paths.past, 1)

    def _lag_at(self, tick: float) -> float:
        return min(max((self.paths.future - tick) / self._span, 0), 1)

    def _tick_at(self, lag: float) -> float:
        past = self.paths.past
        return past + (1 - lag) * (self.paths.future - past)

    def _is_shared(self, entity: ClientEntity) -> bool:
        is_free = entity.predictor is None and entity.mount is None
        return is_free and entity.slot >= 0 and entity.simulated and entity in self._smoother.tracks

    def _forget(self, entity: ClientEntity) -> None:
        del self._times[entity]
        self.paths.forget(entity)

    # Passing from one time to the other.

    def _rests(self, entity: ClientEntity, track: Track) -> bool:
        """Whether it is in one place at both times, and has not merely come back there."""
        if math.dist(track.previous[:2], track.current[:2]) > 2 * self._precision:
            return False
        past = self._interpolator.past_pose(entity)

        def is_there(pose: Pose) -> bool:
            x, y, turn = gap(past, pose)
            return math.hypot(x, y) <= self._precision and abs(turn) <= self._angle_precision

        if not is_there(self._smoother.last_drawn(entity)):
            return False
        return is_there(self.paths.pose_at(entity, self._tick_at(0.5)))

    def _pass(self, entity: ClientEntity, time: _Time, track: Track, delta_time: float) -> Pose:
        last = self._fade_corrections(entity, time, track, delta_time)
        step = time.pace * delta_time * self._replica.terms.tick_rate / self._span
        time.lag = min(max(time.wanted, time.lag - step), time.lag + step)
        if last is not None and time.lag > time.wanted:
            self._skip_stillness(entity, time, last, delta_time)
        time.at_rest, time.tick = None, self._tick_at(time.lag)
        time.pose = pose = self.paths.pose_at(entity, time.tick)
        if last is not None:
            along = (pose[0] - last[0]) * time.heading[0] + (pose[1] - last[1]) * time.heading[1]
            self._has_bounced |= along < 0
        if time.lag:
            self.lags[entity] = time.lag
        else:
            track.fade = time.fade
        return time.fade.applied_to(pose) if time.fade else pose

    def _fade_corrections(
        self, entity: ClientEntity, time: _Time, track: Track, delta_time: float
    ) -> Pose | None:
        """Returns where its path now has it in the last frame."""
        jumped, track.jumped = track.jumped, False
        if time.fade and not time.fade.advance(delta_time):
            time.fade = None
        if time.pose is None:
            time.fade = copy.copy(track.fade) if not time.lag else None
            return None
        is_as_it_was = self._revision == self._replica.revision and time.tick <= self.paths.newest
        if is_as_it_was or time.tick < self.paths.earliest:
            return time.pose
        pose = self.paths.pose_at(entity, time.tick)
        # The server can rebuild a path of snapshots for a rewind, but not a fade.
        unseen = _UNSEEN if time.lag == 1 else 1e-6
        if max(map(abs, gap(pose, time.pose))) > unseen:
            offset = gap(pose, time.fade.applied_to(time.pose) if time.fade else time.pose)
            is_jump = jumped or math.hypot(*offset[:2]) > self.paths.jump
            time.fade = None if is_jump else Fade(offset, FADE)
        return pose

    def _skip_stillness(
        self, entity: ClientEntity, time: _Time, last: Pose, delta_time: float
    ) -> None:
        """A stretch in which it hardly moved need not be played out."""
        is_touched = time.distance <= TOUCHING
        most = _LEAST_HURRY * delta_time if is_touched else self._precision
        while time.lag > time.wanted:
            lag = max(time.lag - 1 / self._span, time.wanted)
            x, y, turn = gap(last, self.paths.pose_at(entity, self._tick_at(lag)))
            if max(math.hypot(x, y), abs(turn)) > most:
                return
            time.lag = lag

    # Choosing.

    def _is_time_to_choose(self) -> bool:
        """Once a snapshot, in a frame that has not had to build sprites or replay, if one comes."""
        was_busy, self.busy_frame = self.busy_frame, False
        behind = self._replica.index - self._chosen_at
        return self._has_bounced or (bool(behind) and not (was_busy and behind == 1))

    def _choose(self, view: View) -> None:
        index = self._replica.index
        self._chosen_at, self._has_bounced = index, False
        self._left_until = left = {
            e: until for e, until in self._left_until.items() if until > index and self._lies(e)
        }
        for entity, each in self._times.items():
            if entity not in left:
                each.wanted_before = each.wanted
                each.wanted, each.pace, each.heading = 0.0, _PACE, (0.0, 0.0)
        players = [each for each in self._index.avatars if each.slot >= 0]
        if all(each.simulated for each in players):
            return
        due = filterfalse(left.__contains__, self._index.predicted)
        shared = (each for each in due if self._is_shared(each) and each.has_sprite)
        motions = {entity: self._motion_of(entity) for entity in shared}
        for zone in dict.fromkeys(entity.zone for entity in motions):
            here = {entity: motion for entity, motion in motions.items() if entity.zone is zone}
            near = [each for each in players if not are_apart(zone, each.zone)]
            if not all(each.simulated for each in near):
                self._choose_among(here, near, view)

    def _choose_among(
        self, motions: dict[ClientEntity, Motion], players: list[ClientEntity], view: View
    ) -> None:
        paths, rate = self.paths, self._replica.terms.tick_rate
        choices = self._chooser.choose(motions, players, paths.future / rate, self._span / rate)
        # The lag of another player, by how that player is drawn.
        lags = self._lag_at(paths.newest), 1.0, self._lag_at(paths.past + view.ahead)
        for (entity, motion), choice in zip(motions.items(), choices, strict=True):
            is_theirs = choice.is_theirs(was_theirs=motion.is_lagging)
            if choice.is_clear and self._lies(entity):
                self._left_until[entity] = self._replica.index + self._clear_for
            if is_theirs and entity not in self._times:
                track, self._times[entity] = self._smoother.tracks[entity], _Time()
                paths.follow(entity, track.previous, track.current)
            if (time := self._times.get(entity)) is not None:
                time.wanted = lags[choice.other.drawing] if is_theirs else 0.0
                time.distance, time.heading = choice.distance, motion.velocity
                time.pace = _PACE if time.wanted == time.lag else self._pace_for(time, choice)

    def _lies(self, entity: ClientEntity) -> bool:
        """Whether it is still, in the prediction and in the last snapshots."""
        replica, track = self._replica, self._smoother.tracks.get(entity)
        is_still = track is not None and track.previous == track.current and entity.slot >= 0
        return is_still and replica.moved.item(entity.slot) <= replica.index - LATELY

    def _motion_of(self, entity: ClientEntity) -> Motion:
        time, track = self._times.get(entity), self._smoother.tracks[entity]
        start, end, is_lagging = track.previous, track.current, time is not None and time.lag > 0
        if time is not None and time.pose is not None and is_lagging:
            tick = min(self._tick_at(time.lag), self.paths.future - 1)
            start, end = (self.paths.pose_at(entity, each) for each in (tick, tick + 1))
        if start == end:
            return Motion(start[:2], (0.0, 0.0), is_lagging)
        x, y = end[0] - start[0], end[1] - start[1]
        rate = self._replica.terms.tick_rate * (math.hypot(x, y) <= self.paths.jump)
        return Motion(start[:2], (x * rate, y * rate), is_lagging)

    def _pace_for(self, time: _Time, choice: Choice) -> float:
        """Time that it gains shortens the journey on screen, and time that it loses adds to it."""
        to_lose = (time.wanted - time.lag) * self._span
        is_fast = to_lose < 0
        journey = choice.deadline * self._replica.terms.tick_rate

        def needed(way: float, ticks: float) -> float:
            return abs(way) / max(ticks + way, 1)

        early = min(needed(to_lose, journey - _EARLY), _TO_BE_EARLY[is_fast])
        most_of_it = math.copysign(max(abs(to_lose) - _LATE, 0), to_lose)
        is_sure = choice.is_on_course and time.wanted == time.wanted_before
        most = _IN_PASSING if is_fast and not is_sure else _NOT_TO_BE_LATE[is_fast]
        return max(_PACE, early, min(needed(most_of_it, journey), most))
