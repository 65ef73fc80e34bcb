"""What the server keeps of the recent past, beyond the table's poses, for rewinds."""

from collections import deque

import numpy as np

from .._game.settings import Config
from .._replication.rings import Floats
from .._replication.rows import SentField
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._rewind.outline import Outline, Outlines
from .._rewind.seen_frame import Extent, Movers, reach_of_box
from .._rewind.targets import Targets
from .._simulation.channels import ChannelId
from .._simulation.index import EntityIndex
from .._simulation.poses import Pose, blend
from .._types import Value
from .carrying import ServerCarrying
from .late_balls import LateBalls
from .tracker import Tracker

# Values by the snapshot from which each held, oldest first.
Changes = list[tuple[int, Value]]


class History(Tracker):
    """Shapes, hit boxes and, for what clients predict, the pose at each tick."""

    def __init__(
        self,
        table: Table,
        index: EntityIndex[ServerEntity],
        carrying: ServerCarrying,
        longest: float,
        config: Config,
    ) -> None:
        self.table = table
        self.index = index
        self.carrying = carrying
        self.outlines = Outlines()
        self.late_balls = LateBalls(index, config.tick_rate, config.teleport_distance)
        # The lag-compensated sprites at the last snapshot, and the reach of all their shapes.
        self.targets = Targets([])
        self.radii: Floats = np.zeros(0)
        # For targets that a shooter may predict: their pose and teleports at each recent tick.
        self.trails: dict[ServerEntity, deque[tuple[Pose, int]]] = {}
        self.tick = 0
        self._longest = longest
        self._version = -1
        self._shapes: dict[ServerEntity, Changes] = {}
        self._extents: dict[ServerEntity, Changes] = {}
        self._resized: dict[ServerEntity, int] = {}
        self._movers: tuple[int, Movers] = -1, Movers([])

    def after_tick(self, tick: int) -> None:
        self.tick = tick
        self.late_balls.after_tick(tick)
        for entity, trail in self.trails.items():
            trail.append((entity.pose, entity.teleports))

    def after_capture(self, edited: list[SentField], shared_clients: bool) -> None:
        """`shared_clients` is whether any client has several players, who predict each other."""
        for field in edited:
            if field.number in (ChannelId.SCALE, ChannelId.HIT_BOX):
                self._note_extent(field.row.entity)
        group = self.index.compensated
        if self._version != group.version:
            sent = [entity for entity in group if not entity.is_dormant]
            self._version, self.targets = group.version, Targets(sent)
            self._shapes = {entity: self._shapes.get(entity, []) for entity in sent}
            self.trails = {
                e: self.trails.get(e) or deque([(e.pose, e.teleports)], int(self._longest) + 2)
                for e in sent
                if e.traits.predicted
                and (e.traits.everyone or e.predictor is not e.owner or shared_clients)
            }
        radii = []
        for entity in self.targets.entities:
            shapes = self._remember(self._shapes[entity], self.outlines.of(entity))
            radii.append(
                max(each.radius for _, each in shapes) if shapes[1:] else shapes[0][1].radius
            )
        self.radii = np.array(radii)

    def players_changed(self) -> None:
        self._version = -1

    def remove(self, entity: ServerEntity) -> None:
        self._extents.pop(entity, None)
        self._resized.pop(entity, None)

    def movers(self) -> Movers:
        table = self.table
        if self._movers[0] != table.index:
            oldest = table.terms.index_at(self.tick - self._longest) - 2
            rows = (
                table.rows[slot]
                for slot in (table.moved[: len(table.rows)] > oldest).nonzero()[0].tolist()
            )
            self._resized = {e: n for e, n in self._resized.items() if n > oldest and e.slot >= 0}
            entities = dict.fromkeys([*(row.entity for row in rows if row), *self._resized])
            self._movers = table.index, Movers(entities)
            self._movers[1].past_reaches = {
                entity: max(reach_of_box(extent) for _, extent in self._extents[entity])
                for entity in self._resized
            }
        return self._movers[1]

    def outline_at(self, entity: ServerEntity, index: int) -> Outline:
        outline: Outline = _at(self._shapes[entity], index)
        return outline

    def extent_at(self, entity: ServerEntity, index: int) -> Extent:
        now, extents = Extent.of(entity.sprite), self._extents.get(entity)
        then: Extent = _at(extents, index) if extents else now
        # A texture is noted only with a hit box, and matters only for its size.
        return now._replace(scale=then.scale) if then.points is now.points else then

    def pose_at(self, entity: ServerEntity, time: float) -> Pose:
        """The true pose at a time in ticks: exact from a trail, or else from snapshots."""
        if (trail := self.trails.get(entity)) is not None:
            return recall(trail, self.tick - time)[0]
        table, tick_of = self.table, self.table.terms.tick_of
        index = min(table.terms.index_at(time), table.index)
        start, end, span = table.ring.pose_at(index, entity.slot), entity.pose, self.tick
        if index < table.index:
            end, span = table.ring.pose_at(index + 1, entity.slot), tick_of(index + 1)
        share = (time - tick_of(index)) / max(span - tick_of(index), 1)
        return blend(start, end, min(share, 1))

    def _note_extent(self, entity: ServerEntity) -> None:
        entity.sprite.update_spatial_hash()  # As clients do. Arcade does not, for a new hit box.
        self._remember(self._extents.setdefault(entity, []), Extent.of(entity.sprite))
        self._resized[entity] = self.table.index

    def _remember(self, changes: Changes, value: Value) -> Changes:
        index = self.table.index
        if not changes or changes[-1][1] is not value:
            changes.append((index, value))
        while len(changes) > 1 and changes[1][0] <= index - self.table.ring.length:
            del changes[0]
        return changes


def recall(trail: Value, age: float) -> tuple[Pose, int]:
    """The pose `age` ticks before the trail's end, and the teleports up to then."""
    age = max(age, 0)
    whole = min(int(age), len(trail) - 1)
    later, teleports = trail[-1 - whole]
    earlier, teleports_before = trail[max(-2 - whole, -len(trail))]
    jumped = teleports != teleports_before
    return (later if jumped else blend(later, earlier, min(age - whole, 1))), teleports


def _at(changes: Changes, index: int) -> Value:
    return next((value for since, value in reversed(changes) if since <= index), changes[0][1])
