"""Rebuilding what a client saw, after checking that it could have seen it."""

from collections import deque
from typing import Any

import numpy as np

from .._replication.rings import Floats
from .._replication.sampling import Sampler
from .._replication.table import Table
from .._rewind.outline import Outline, outline_at, remember_outline
from .._rewind.past import Moment
from .._rewind.targets import Targets
from .._simulation.entity import Entity, Pose, Shown, blend
from .._wire.inputs import VIEW_BYTES, View
from .._wire.snapshots import TELEPORT_STEPS
from .session import Session

# Seconds by which a claimed view may differ from the server's estimate, on a steady link.
TOLERANCE = 0.15


class History:
    def __init__(self, table: Table, max_rewind: float, control_bytes: int) -> None:
        self.compensated: dict[Entity, None] = {}
        self._table, self._terms = table, table.terms
        self._longest = max_rewind * table.terms.tick_rate
        self._control_bytes = control_bytes
        self._version = -1
        self._targets = Targets([])
        self._radii: Floats = np.zeros(0)
        # For sprites that a shooter may predict: their pose and teleports at each recent tick.
        self._trails: dict[Entity, deque[tuple[Pose, int]]] = {}

    def after_tick(self) -> None:
        for entity, trail in self._trails.items():
            trail.append((entity.pose, entity.teleports))

    def after_capture(self) -> None:
        table = self._table
        if self._version != table.version:
            self._version = table.version
            self._targets = Targets(list(self.compensated))
            self._trails = {
                entity: self._trails.get(entity)
                or deque([(entity.pose, entity.teleports)], int(self._longest) + 2)
                for entity in self.compensated
                if entity.layout.everyone or entity.predictor is not entity.owner
            }
        oldest, radii = table.index - table.ring.length, []
        for entity in self._targets.entities:
            radius = remember_outline(entity, table.index, oldest).radius
            radii.append(
                max(o.radius for _, o in entity.outlines) if entity.outlines[1:] else radius
            )
        self._radii = np.array(radii)

    def moment(self, session: Session | None, tick: int, own: list[Entity]) -> Moment:
        """`own` are the peer's own lag-compensated sprites, which are not rewound."""
        chosen = self._choose_view(session, tick) if session and self._longest else None
        if session is None or chosen is None:
            return Moment.now(list(self.compensated))
        (view, input_tick, honest), feed, ring = chosen, session.feed, self._table.ring
        feed.make_room()
        if honest:
            samplers = Sampler(ring, feed.covered), Sampler(ring, feed.delivered)
        else:
            samplers = (Sampler(ring, feed.in_view),) * 2
        targets, peer = self._targets, session.peer
        poses = targets.poses(view, *samplers)
        jumps: dict[Entity, int] = {}
        age = min(max(tick - 1 - input_tick + view.behind, 0), self._longest)
        for entity, trail in self._trails.items():
            if entity.layout.everyone or entity.predictor is peer:
                poses[targets.places[entity]], jumps[entity] = _recall(trail, age)

        def outline(entity: Entity) -> Outline | None:
            late = entity.shown == Shown.INTERPOLATED and entity not in jumps
            index = view.before if late else view.newest
            if not entity.alive or entity.owner is peer or not feed.saw(index, entity.slot):
                return None
            if entity in jumps:
                return entity.outlines[-1][1] if jumps[entity] == entity.teleports else None
            drawn = view.before if entity.shown else view.newest
            if (
                ring.poses.item(drawn % ring.length, entity.slot, 3)
                != entity.teleports % TELEPORT_STEPS
            ):
                return None
            return outline_at(entity, index)

        return Moment(own, targets.entities, poses, self._radii, outline)

    def _choose_view(self, session: Session, tick: int) -> tuple[View, int, bool] | None:
        """The view, its input's tick, and whether it is the client's own. None is the present."""
        terms, entry, connection = self._terms, session.inputs.current, session.connection
        if entry is not None and len(entry.record) != self._control_bytes + VIEW_BYTES:
            return None
        delay = 2 / terms.snapshot_rate if session.delay is None else session.delay
        estimate = (
            (entry.arrived if entry else tick) - (connection.rtt + delay) * terms.tick_rate - 1
        )
        if entry is not None:
            view = self._decode(entry.record)
            claimed = terms.tick_of(view.before) + view.offset
            slack = (TOLERANCE + 4 * connection.jitter) * terms.tick_rate
            floor = self._floor(session, entry.tick)
            if (
                abs(claimed - estimate) <= slack
                and claimed >= floor
                and self._is_possible(session, view)
            ):
                session.last_view = entry.tick, claimed
                if claimed >= tick - self._longest:
                    latest = max(tick - claimed, 0)
                    return (
                        view if view.ahead <= latest else view._replace(ahead=latest),
                        entry.tick,
                        True,
                    )
                estimate = claimed
        time = max(estimate, tick - self._longest)
        before = terms.index_at(time)
        if before >= self._table.index:
            return None
        newest = min(terms.index_at(time + delay * terms.tick_rate), self._table.index)
        ahead = min((delay + connection.rtt / 2) * terms.tick_rate, tick - time)
        view = View(
            before, before + 1, max(newest, before + 1), time - terms.tick_of(before), ahead, 1
        )
        return view, tick, False

    def _decode(self, record: bytes) -> View:
        return View.decode(record[self._control_bytes :], self._table.index)

    def _floor(self, session: Session, input_tick: int) -> float:
        """The time that earlier inputs have claimed, behind which this one cannot fall."""
        used_tick, used_time = session.last_view
        floor, previous = used_time if used_tick < input_tick else 0.0, session.inputs.previous
        if (
            previous
            and used_tick < previous.tick < input_tick
            and len(previous.record) > self._control_bytes
        ):
            view = self._decode(previous.record)
            floor = max(floor, self._terms.tick_of(view.before) + view.offset)
        return floor

    def _is_possible(self, session: Session, view: View) -> bool:
        has, tick_of = session.feed.has_snapshot, self._terms.tick_of
        if not (has(view.before) and has(view.after) and has(view.newest)):
            return False
        if view.after == view.before:
            return view.newest == view.before
        between = range(view.before + 1, view.after)
        return view.offset <= tick_of(view.after) - tick_of(view.before) and not any(
            map(has, between)
        )


def _recall(trail: Any, age: float) -> tuple[Pose, int]:
    """The pose `age` ticks before the trail's end, and the teleports up to then."""
    whole = min(int(age), len(trail) - 1)
    (later, jumps), (earlier, jumps_before) = trail[-1 - whole], trail[max(-2 - whole, -len(trail))]
    return (blend(later, earlier, age - whole) if jumps == jumps_before else later), jumps
