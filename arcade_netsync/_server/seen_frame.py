"""Rebuilding a client's screen on the server."""

import math

import numpy as np

from .._game.components import Drawing
from .._game.peer import Peer
from .._limits import MAX_FRAME
from .._replication.feed import Feed
from .._replication.paths import Received, legs_of, view_after
from .._replication.sampling import Sampler
from .._replication.server_entity import ServerEntity
from .._rewind.outline import Outline
from .._rewind.queries import Moment
from .._rewind.seen_frame import Extent, Movers, SeenFrame, reach_of
from .._rewind.targets import Targets
from .._simulation.ancestry import Tops, parents_first
from .._simulation.entity import Entity
from .._simulation.poses import Pose, offset_from
from .._wire.inputs import SHIFT_STEPS, View, unpack_shifts
from .claims import Claim
from .history import History, recall

# Pixels between a rider and what it claims to ride, beyond which the claim is passed over.
_FARTHEST_RIDE = 600


class ServerSeenFrame(SeenFrame):
    """One player's screen at one input, from what the server knows that client to have received."""

    def __init__(self, history: History, feed: Feed, peer: Peer, claim: Claim) -> None:
        ring = history.table.ring
        feed.make_room()
        if claim.accepted:
            super().__init__(claim.view, Sampler(ring, feed.covered), Sampler(ring, feed.delivered))
        else:
            super().__init__(claim.view, Sampler(ring, feed.in_view), Sampler(ring, feed.in_view))
        self._history = history
        self._feed = feed
        self._peer = peer
        self._claim = claim
        self._predicted_time = claim.predicted_time
        self._received: Received = feed.has_snapshot if claim.accepted else lambda index: True
        self._later: ServerSeenFrame | None = None
        self._tops = Tops(history.index, self._drawn_parent)
        # The view whose sprites and scales the client has when it predicts this tick.
        self._facts = claim.view
        # Shared sprites with how far into the past they were drawn, and riders with what they rode.
        self._lags: dict[ServerEntity, float] = {}
        self._rides: dict[ServerEntity, tuple[ServerEntity, float]] = {}
        for slot, carrier_slot, steps in unpack_shifts(claim.shifts):
            entity, carrier = self._entity_in(slot), self._entity_in(carrier_slot)
            if entity is None or carrier is None or not self._is_simulated(carrier):
                continue
            if entity is carrier and entity.predictor is None:
                self._lags[entity] = steps / SHIFT_STEPS
            elif not self._is_simulated(entity) and _are_near(entity, carrier):
                self._rides[entity] = carrier, steps / SHIFT_STEPS

    def movers(self) -> Movers:
        return self._history.movers()

    def is_live(self, entity: ServerEntity) -> bool:
        top = self._tops.of(entity)
        return self._is_simulated(top) and top not in self._lags

    def was_drawn(self, entity: ServerEntity) -> bool:
        if entity.slot < 0 or not entity.present:
            return False
        view, drawing = self._facts, self._drawing_of(entity)
        if not self._feed.saw(self._index_for(entity), entity.slot):
            return False
        return not self._history.table.was_teleported(
            entity, view.before if drawing else view.newest
        )

    def exceptions(self, targets: Targets) -> dict[Entity, Pose]:
        history = self._history
        unusual = *history.trails, *self._lags, *self._rides, *history.index.carried
        drawn: dict[ServerEntity, Pose] = {}
        poses = {
            e: self._exception(e, drawn) for e in unusual if e in targets.places and e.slot >= 0
        }
        return {entity: pose for entity, pose in poses.items() if pose is not None}

    def when_drawing(self, tick: int) -> "ServerSeenFrame":
        """It lasts for one tick, so one later one will do."""
        if self._later is None:
            delay, rate = self._claim.input_delay, self._sampler.tick_rate
            ticks = min(max(tick - self._predicted_time, 0), delay + MAX_FRAME * rate)
            later = self._claim._replace(view=self._view_after(ticks), predicted_time=tick)
            self._later = ServerSeenFrame(self._history, self._feed, self._peer, later)
            self._later._facts = self._view_after(delay)
        return self._later

    def note_check(self, first: ServerEntity, second: ServerEntity, touched: bool) -> None:
        self._history.late_balls.note_check(first, second, touched, self._past)

    def extent_of(self, entity: ServerEntity) -> Extent:
        return self._history.extent_at(entity, self._index_for(entity))

    def moment(self, own: list[ServerEntity]) -> Moment:
        """`own` are the peer's own lag-compensated sprites, which are not rewound."""
        targets = self._history.targets
        return Moment(
            own, targets.entities, self.poses(targets), self._history.radii, self._outline
        )

    def _outline(self, entity: ServerEntity) -> Outline | None:
        history = self._history
        if entity.owner is self._peer or entity.slot < 0 or not entity.present:
            return None
        if entity in history.trails and self.is_live(entity):
            _, teleports = recall(history.trails[entity], history.tick - self._predicted_time)
            unbroken = teleports == entity.teleports and self._feed.saw(
                self.view.newest, entity.slot
            )
            return history.outline_at(entity, history.table.index) if unbroken else None
        return (
            history.outline_at(entity, self._index_for(entity)) if self.was_drawn(entity) else None
        )

    def _exception(self, entity: ServerEntity, drawn: dict[ServerEntity, Pose]) -> Pose | None:
        """`drawn` gathers the poses of parents."""
        if (parent := self._drawn_parent(entity)) is not None and entity.mount is not None:
            for link in parents_first(parent, self._drawn_parent, drawn):
                drawn[link] = self._drawn_pose(link, drawn)
            pose = drawn[parent]
            turned = entity.pose[2] - parent.pose[2]
            return *offset_from(pose, entity.mount.x, entity.mount.y), pose[2] + turned
        if self._is_simulated(entity):
            return self._on_its_path(entity, self._lags.get(entity, 0.0))
        if entity in self._rides:
            carrier, weight = self._rides[entity]
            now, then = self._drawn_pose(carrier, drawn), self._interpolated(carrier)
            x, y, angle = self._interpolated(entity)
            return x + (now[0] - then[0]) * weight, y + (now[1] - then[1]) * weight, angle
        return None

    @property
    def _past(self) -> float:
        return self._history.table.terms.tick_of(self.view.before) + self.view.offset

    def _view_after(self, ticks: float) -> View:
        return view_after(self.view, ticks, self._history.table.terms, self._received)

    def _on_its_path(self, entity: ServerEntity, lag: float) -> Pose:
        ticks = (1 - lag) * (self._predicted_time - self._past)
        newest = self._history.table.terms.tick_of(self.view.newest)
        if not lag or ticks > max(newest - self._past, 0):
            return self._history.pose_at(entity, self._past + ticks)
        view = self._view_after(ticks)
        [leg] = legs_of(self._sampler, view, np.array([entity.slot]), self._received)
        return leg.pose_at(self._sampler.along(view))

    def _drawn_pose(self, entity: ServerEntity, drawn: dict[ServerEntity, Pose]) -> Pose:
        if entity.slot < 0:
            return entity.pose
        if (pose := self._exception(entity, drawn)) is not None:
            return pose
        x, y, angle = Targets([entity]).poses(self.view, self._sampler, self._thorough)[0].tolist()
        return x, y, angle

    def _interpolated(self, entity: ServerEntity) -> Pose:
        start, slope = self._sampler.line(self.view, np.array([entity.slot]))
        x, y, angle = (start + slope * self._sampler.along(self.view))[0].tolist()
        return x, y, angle

    def _drawn_parent(self, entity: ServerEntity) -> ServerEntity | None:
        carrying = self._history.carrying
        parent = carrying.parent_of(entity)
        if parent is None or not self._feed.sees(parent.slot, parent.id):
            return None
        steerer = carrying.steerers.of(parent)
        own = steerer.traits.predicted and steerer.predictor in self._feed.peers
        return parent if own or carrying.mounted_at.get(entity, 0) <= self._facts.before else None

    def _is_simulated(self, entity: ServerEntity) -> bool:
        traits = entity.traits
        return traits.predicted and (traits.everyone or entity.predictor in self._feed.peers)

    def _drawing_of(self, entity: ServerEntity) -> Drawing:
        return Drawing.INTERPOLATED if entity in self._lags else entity.traits.drawing

    def _index_for(self, entity: ServerEntity) -> int:
        """The snapshot whose fields and shapes the client showed for it."""
        late = self._drawing_of(entity) == Drawing.INTERPOLATED
        return self._facts.before if late else self._facts.newest

    def _entity_in(self, slot: int) -> ServerEntity | None:
        rows = self._history.table.rows
        row = rows[slot] if slot < len(rows) else None
        return row.entity if row is not None and row.entity.present else None


def _are_near(rider: ServerEntity, carrier: ServerEntity) -> bool:
    reach = reach_of(carrier.sprite) if carrier.has_sprite else 0
    return math.dist(rider.sprite.position, carrier.sprite.position) < reach + _FARTHEST_RIDE
