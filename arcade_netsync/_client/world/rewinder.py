"""Deciding this client's own rewinds and collision checks, on frames that it has drawn."""

from collections import deque

from ..._game.peer import Peer
from ..._rewind.outline import Outlines
from ..._rewind.queries import Moment, Rewind
from ..._rewind.rewinder import Rewinder
from ..._rewind.seen_frame import SeenFrame
from ..._simulation.simulation import Simulation
from ..._types import Raw
from .entity import ClientEntity
from .roster import ClientRoster
from .seen_frame import ClientSeenFrame, Frame, SeenFrames
from .zones import ClientZones

# Rays kept for the overlay.
SHOTS_KEPT = 8


class ClientRewinder(Rewinder[ClientEntity]):
    """It knows only its own players' screens. For anyone else it is the present."""

    def __init__(
        self, simulation: Simulation[ClientEntity], roster: ClientRoster, zones: ClientZones
    ) -> None:
        super().__init__(simulation, Outlines())
        # The last frame that was drawn, once there is one.
        self.frame: Frame | None = None
        # Whether a tick has asked what was on screen, since the last input was sent.
        self.used_a_view = False
        self.shots: deque[list[Raw]] | None = None
        self._inputs = roster.inputs
        self._zones = zones
        self._seen_frames: SeenFrames | None = None

    def note_frame(self, frame: Frame, seen_frames: SeenFrames) -> None:
        self.frame, self._seen_frames = frame, seen_frames

    def seen_frame_for(self, peer: Peer) -> ClientSeenFrame | None:
        taken = self._inputs.get(peer)
        frame = taken.frame if taken is not None and self._simulation.ticking else None
        frame = frame or self.frame
        if frame is None or self._seen_frames is None or taken is None:
            return None
        self.used_a_view |= self._simulation.ticking and not self._simulation.replaying
        return self._seen_frames.of(frame)

    def record_of(self, peer: Peer) -> bytes:
        return self._inputs[peer].record

    def has_seen(self, peer: Peer, seen: SeenFrame, zone: ClientEntity) -> bool:
        return seen.view.before >= self._zones.crossed_at

    def rewind(self, peer: Peer | None, chosen_zone: object) -> Rewind:
        zone = self.zone_for(peer, chosen_zone)
        seen = self.seen_frame_in(zone, peer)
        if seen is None:
            return self.past_of(Moment.now(self._index.compensated.oldest_first()), None, zone)
        shots = None if self._simulation.replaying else self.shots
        report = None if shots is None else lambda shot, _: shots.append(shot)
        return self.past_of(seen.moment(peer, self._outlines), report, zone)
