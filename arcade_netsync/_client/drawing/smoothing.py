"""Draws predicted sprites between their last two ticks, and fades corrections out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..._limits import MAX_PREDICTION
from ..._replication.jumps import FIRST_MOVE, is_jump
from ..._simulation.index import Group
from ..._simulation.poses import Point, Pose, blend, gap
from ..world.entity import ClientEntity, Poses

# Seconds over which a correction fades.
FADE = 0.1
_STILL = 0.0, 0.0
# Seconds within which the server has answered any tick that was predicted here.
_UNANSWERED = MAX_PREDICTION + 0.5


@dataclass(slots=True)
class Fade:
    """An offset from where a sprite belongs, which shrinks to nothing."""

    offset: Pose
    seconds: float
    left: float = 1.0

    def advance(self, delta_time: float) -> bool:
        """Whether any of it is left."""
        self.left = max(self.left - delta_time / self.seconds, 0.0)
        return bool(self.left)

    def applied_to(self, pose: Pose) -> Pose:
        (x, y, angle), (dx, dy, turn), left = pose, self.offset, self.left
        return x + dx * left, y + dy * left, angle + turn * left


@dataclass(slots=True)
class Track:
    """One predicted sprite's last two ticks."""

    previous: Pose
    current: Pose
    teleports: int
    # Its last move in a tick, and the last that was no jump. None while it is new.
    last: Point | None = None
    steady: Point = _STILL
    jumped: bool = False
    fade: Fade | None = None
    # Whether the sprite stands anywhere but at `current`.
    is_displaced: bool = False


class _Before(NamedTuple):
    """A track as a correction found it, and where that had it drawn."""

    track: Track
    pose: Pose


class Smoother:
    """Sprites stand at their drawn poses between frames, and at their simulated ones in ticks."""

    def __init__(self, predicted: Group[ClientEntity], teleport_distance: float) -> None:
        self.tracks: dict[ClientEntity, Track] = {}
        self._predicted = predicted
        self._distance = teleport_distance or math.inf
        self._share = 1.0
        self._before: dict[ClientEntity, _Before] = {}
        # For each that has jumped, the seconds for which the server may yet disagree.
        self._jumps: dict[ClientEntity, float] = {}

    def simulated_poses(self) -> Poses:
        """Of those that stand elsewhere."""
        tracks = self.tracks.items()
        return {e: track.current for e, track in tracks if track.is_displaced and e.simulated}

    def note_tick(self) -> None:
        """Call after a tick. Only the last two before a frame matter."""
        old, self.tracks = self.tracks, {}
        for entity in self._predicted:
            track, pose = old.get(entity), entity.pose
            if track is None:
                track = self._new_track(entity, pose)
            elif track.teleports != entity.teleports:
                track = Track(pose, pose, entity.teleports)
                self._note_jump(entity, track)
            elif pose != track.current or track.last != _STILL:
                self._note_move(entity, track, pose)
            else:
                track.previous = pose
            self.tracks[entity] = track

    def before_correction(self) -> None:
        self._before = {e: _Before(track, self._drawn(track)) for e, track in self.tracks.items()}
        self.tracks = {}

    def after_correction(self, ticks: int, seconds: float | None) -> None:
        """`ticks` were replayed. The change fades over `seconds`, or with None shows at once."""
        before, self._before = self._before, {}
        for entity, track in self.tracks.items():
            if entity not in before or seconds is None:
                continue
            old, was = before[entity]
            track.jumped = old.jumped
            offset = gap(self._drawn(track), was)
            # What a wrong guess of its motion can explain is faded. More than that is a jump.
            explained = (math.hypot(*old.steady) + math.hypot(*track.steady)) * ticks
            far = math.hypot(*offset[:2]) > self._distance + explained and entity.synced
            if old.teleports != track.teleports or far:
                self._note_jump(entity, track)
            elif any(offset):
                remaining = old.fade.seconds * old.fade.left if old.fade else 0.0
                track.fade = Fade(offset, max(seconds, remaining))

    def poses(self, share: float, delta_time: float) -> Poses:
        """`share` is how far the frame is from the tick before the last to the last."""
        self._share, poses = share, {}
        if self._jumps:
            self._jumps = {e: left - delta_time for e, left in self._jumps.items() if left > 0}
        for entity, track in self.tracks.items():
            if track.fade or track.previous != track.current or track.is_displaced:
                if track.fade and not track.fade.advance(delta_time):
                    track.fade = None
                if entity.active:
                    poses[entity] = self._drawn(track)
        return poses

    def last_drawn(self, entity: ClientEntity) -> Pose:
        track = self.tracks.get(entity)
        return entity.pose if track is None else self._drawn(track)

    def is_jump_taken_back(self, entity: ClientEntity, offset: Pose) -> bool:
        """Whether a jump that only this client made explains its offset from the server's pose."""
        return entity in self._jumps and math.hypot(*offset[:2]) > self._distance

    def _new_track(self, entity: ClientEntity, pose: Pose) -> Track:
        track = Track(pose, pose, entity.teleports)
        if (before := self._before.get(entity)) is not None:
            # A replay repeats the last move. If that was a jump, it must count as one again.
            track.steady = before.track.steady
            track.last = None if before.track.last is None else track.steady
        elif entity.teleports:  # Perhaps in this very tick, its first here.
            self._jumps[entity] = _UNANSWERED
        return track

    def _note_move(self, entity: ClientEntity, track: Track, pose: Pose) -> None:
        move = pose[0] - track.current[0], pose[1] - track.current[1]
        if track.last is None:
            jumped = math.hypot(*move) > FIRST_MOVE * self._distance
        else:
            jumped = is_jump(move, track.steady, track.last, self._distance)
        track.previous, track.current, track.last = pose if jumped else track.current, pose, move
        if jumped:
            self._note_jump(entity, track)
        else:
            track.steady = move

    def _note_jump(self, entity: ClientEntity, track: Track) -> None:
        track.jumped, track.fade = True, None
        self._jumps[entity] = _UNANSWERED

    def _drawn(self, track: Track) -> Pose:
        pose = track.current
        if track.previous != pose:
            pose = blend(pose, track.previous, 1 - self._share)
        return track.fade.applied_to(pose) if track.fade else pose
