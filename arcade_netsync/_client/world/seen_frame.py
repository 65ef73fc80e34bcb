"""What was on this client's screen, for its own rewinds and collision checks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..._game.peer import Peer
from ..._replication.paths import view_after
from ..._replication.replica import Replica
from ..._replication.rings import Floats
from ..._replication.sampling import Sampler
from ..._rewind.outline import Outline, Outlines
from ..._rewind.queries import Moment
from ..._rewind.seen_frame import Movers, SeenFrame
from ..._rewind.targets import Targets
from ..._simulation.entity import Entity
from ..._simulation.poses import Pose, blend
from ..._simulation.simulation import Simulation
from ..._wire.inputs import SHIFT_STEPS, Shift, View
from .appearance import ClientAppearance
from .entity import ClientEntity, Life

_FRAMES_KEPT = 64


class Frame(NamedTuple):
    """What was on screen."""

    view: View
    # The time in ticks at which predicted sprites were drawn.
    predicted_time: float
    # Where sprites that can be hit were drawn, if that was not where their snapshots put them.
    poses: dict[ClientEntity, Pose]
    # What the server is told of that, and the shared sprites among them.
    shifts: list[Shift]
    lagging: frozenset[ClientEntity] = frozenset()


class SeenFrames:
    """Makes a `ClientSeenFrame` for a frame, and keeps what all of them have in common."""

    def __init__(
        self,
        simulation: Simulation[ClientEntity],
        replica: Replica,
        by_slot: Mapping[int, ClientEntity],
        appearance: ClientAppearance,
    ) -> None:
        self.simulation = simulation
        self.sampler = Sampler(replica.ring, replica.delivered)
        self._appearance = appearance
        self.replica = replica
        self._by_slot = by_slot
        self._movers: tuple[object, Movers] = None, Movers([])
        self._targets: tuple[object, Targets, list[ClientEntity]] = None, Targets([]), []
        # By their frame's id. A replay asks about the same frames again.
        self._recent: dict[int, ClientSeenFrame] = {}

    def of(self, frame: Frame) -> "ClientSeenFrame":
        if id(frame) not in self._recent:
            if len(self._recent) >= _FRAMES_KEPT:
                del self._recent[next(iter(self._recent))]
            self._recent[id(frame)] = ClientSeenFrame(self, frame)
        return self._recent[id(frame)]

    def movers(self) -> Movers:
        replica = self.replica
        state = replica.revision, self.simulation.index.version, self._appearance.rescalings
        if self._movers[0] != state:
            slots = (replica.moved >= replica.received[0]).nonzero()[0].tolist()
            entities = [entity for entity in map(self._by_slot.get, slots) if entity is not None]
            if set(entities) != self._movers[1].places.keys():
                self._movers = state, Movers(entities)
            self._movers = state, self._movers[1]
            self._movers[1].remeasure()
        return self._movers[1]

    def targets(self) -> tuple[Targets, list[ClientEntity]]:
        """The lag-compensated sprites that snapshots hold, and those that none holds yet."""
        group = self.simulation.index.compensated
        if self._targets[0] != group.version:
            foreseen = [entity for entity in group.oldest_first() if entity.slot < 0]
            self._targets = group.version, Targets(e for e in group if e.slot >= 0), foreseen
        return self._targets[1:]


class ClientSeenFrame(SeenFrame):
    """One frame that this client drew."""

    def __init__(self, seen_frames: SeenFrames, frame: Frame) -> None:
        super().__init__(frame.view, seen_frames.sampler, seen_frames.sampler)
        self.frame = frame
        self._seen_frames = seen_frames
        self._rewound: tuple[Targets, Floats, Floats] | None = None
        self._later: dict[int, ClientSeenFrame] = {}

    def movers(self) -> Movers:
        return self._seen_frames.movers()

    def is_live(self, entity: ClientEntity) -> bool:
        top = self._seen_frames.simulation.carrying.tops.of(entity)
        return top.simulated and top not in self.frame.lagging

    def was_drawn(self, entity: ClientEntity) -> bool:
        """One that the server has removed is still drawn, but can no longer be hit there."""
        index = self.view.before if entity.is_interpolated else self.view.newest
        return entity.life is Life.LIVE and entity.first_seen <= index

    def exceptions(self, targets: Targets) -> dict[Entity, Pose]:
        return {e: pose for e, pose in self.frame.poses.items() if e in targets.places}

    def when_drawing(self, tick: int) -> "ClientSeenFrame":
        if tick not in self._later:
            frame, replica = self.frame, self._seen_frames.replica
            ticks = max(tick - frame.predicted_time, 0)
            view = view_after(frame.view, ticks, replica.terms, replica.received.__contains__)
            later = frame._replace(view=view, predicted_time=tick, poses=self._poses_at(view))
            self._later[tick] = ClientSeenFrame(self._seen_frames, later)
        return self._later[tick]

    def note_check(self, first: ClientEntity, second: ClientEntity, touched: bool) -> None:
        """Only the server gives advice."""

    def _poses_at(self, view: View) -> dict[ClientEntity, Pose]:
        """What was drawn off its usual place goes on as its snapshots do, or as its lag has it."""
        frame, sampler = self.frame, self._sampler
        moved = [each for each in frame.poses if each.slot >= 0 and not self.is_live(each)]
        if not moved:
            return frame.poses
        slots = np.array([each.slot for each in moved])
        lines = ((*sampler.line(each, slots), sampler.along(each)) for each in (frame.view, view))
        then, later = (start + slope * along for start, slope, along in lines)
        drawn = np.array([frame.poses[each] for each in moved]) + later - then
        poses = frame.poses | dict(zip(moved, map(tuple, drawn.tolist()), strict=True))
        lags = {shift.slot: shift.steps / SHIFT_STEPS for shift in frame.shifts}
        for entity in frame.lagging.intersection(moved):
            if lags.get(entity.slot, 1) < 1:
                poses[entity] = blend(entity.pose, later[moved.index(entity)], lags[entity.slot])
        return poses

    def moment(self, peer: Peer | None, outlines: Outlines) -> Moment:
        targets, foreseen = self._seen_frames.targets()
        if self._rewound is None or self._rewound[0] is not targets:
            radii = np.array([outlines.of(entity).radius for entity in targets.entities])
            self._rewound = targets, self.poses(targets), radii
        _, poses, radii = self._rewound
        for place, entity in enumerate(targets.entities):
            if entity.simulated and entity not in self.frame.poses:
                poses[place] = entity.pose
        own = [entity for entity in targets.entities if entity.owner is peer]

        def outline(entity: ClientEntity) -> Outline | None:
            return None if entity.owner is peer or not entity.present else outlines.of(entity)

        return Moment(own + foreseen, targets.entities, poses, radii, outline)
