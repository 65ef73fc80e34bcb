"""Draws predicted sprites between their last two ticks, and fades corrections out."""

from dataclasses import dataclass

from .._simulation.entity import Entity, Pose, blend
from .simulation import ClientSimulation

# Seconds over which a correction fades.
FADE = 0.1


@dataclass(slots=True)
class _Track:
    previous: Pose
    current: Pose
    teleports: int
    # What is added to the simulated pose when a fade starts, and the share of it that is left.
    offset: Pose = (0.0, 0.0, 0.0)
    left: float = 0.0
    # Whether the sprite stands anywhere but at `current`.
    displaced: bool = False


class Smoother:
    def __init__(self, simulation: ClientSimulation) -> None:
        self._simulation = simulation
        self._tracks: dict[Entity, _Track] = {}
        self._share = 1.0

    def to_simulated(self) -> None:
        for entity, track in self._tracks.items():
            if track.displaced and entity.simulated:
                entity.set_pose(*track.current)
            track.displaced = False

    def note_tick(self) -> None:
        """Call after a tick. Only the last two before a frame matter."""
        old, self._tracks = self._tracks, {}
        for entity in self._simulation.predicted:
            track, pose = old.get(entity), entity.pose
            if track is None or track.teleports != entity.teleports:
                track = _Track(pose, pose, entity.teleports)
            track.previous, track.current = track.current, pose
            self._tracks[entity] = track

    def before_correction(self) -> dict[Entity, tuple[Pose, int]]:
        shown = {
            entity: (self._drawn(track), track.teleports) for entity, track in self._tracks.items()
        }
        self._tracks = {}
        return shown

    def after_correction(self, shown: dict[Entity, tuple[Pose, int]]) -> None:
        for entity, track in self._tracks.items():
            was, jumps = shown.get(entity, (track.current, -1))
            now = self._drawn(track)
            if jumps == track.teleports and was != now:
                turn = (was[2] - now[2] + 180) % 360 - 180
                track.offset, track.left = (was[0] - now[0], was[1] - now[1], turn), 1.0

    def draw(self, share: float, delta_time: float) -> None:
        """`share` is how far the frame is from the tick before the last to the last."""
        self._share = share
        for entity, track in self._tracks.items():
            if track.left or track.previous != track.current or track.displaced:
                track.left = max(track.left - delta_time / FADE, 0.0)
                if entity.active:
                    self.displace(entity, self._drawn(track))

    def displace(self, entity: Entity, pose: Pose) -> None:
        if (track := self._tracks.get(entity)) is not None:
            track.displaced = pose != track.current
            entity.set_pose(*pose)

    def _drawn(self, track: _Track) -> Pose:
        pose = track.current
        if track.previous != pose:
            pose = blend(pose, track.previous, 1 - self._share)
        if not track.left:
            return pose
        (x, y, angle), (dx, dy, turn), left = pose, track.offset, track.left
        return x + dx * left, y + dy * left, angle + turn * left
