"""Places the sprites that this client does not predict, for one frame."""

import math
from collections import deque
from typing import Any

import numpy as np

from .._errors import Malformed
from .._replication.replica import Replica
from .._replication.rings import Floats
from .._replication.sampling import Curves, Sampler
from .._simulation.entity import Entity, Shown
from .._wire.columns import Integers
from .._wire.inputs import MAX_VIEW_TICKS, VIEW_STEPS, View
from .._wire.packing import shaped
from .simulation import ClientSimulation
from .spawner import Spawner

# Remote sprites that are checked each frame for writes by the game. All get their turn.
_CHECKED_PER_FRAME = 4


class Presenter:
    def __init__(self, simulation: ClientSimulation, replica: Replica, spawner: Spawner) -> None:
        self.sampler = simulation.sampler = Sampler(replica.ring, replica.delivered)
        self._simulation, self._replica, self._spawner = simulation, replica, spawner
        self._events: deque[tuple[int, Any]] = deque()
        self._version = -1
        self._gliding: list[Entity] = []
        self._reckoned: list[Entity] = []
        self._with_fields: deque[Entity] = deque()
        self._slots: Integers = np.zeros(0, np.int64)
        self._reckoned_slots: Integers = self._slots
        self._limits: Floats = np.zeros(0)
        # Which snapshots the lines below were made from, and whether more news could alter them.
        self._made_for: tuple[int, ...] = ()
        self._revision, self._final = -1, False
        self._resting: Floats = np.zeros((0, 3))
        self._moving: tuple[list[Any], Floats, Floats] = [], self._resting, self._resting
        self._turning: tuple[list[Any], Floats, Floats] = self._moving
        self._curves: Curves | None = None

    def add_event(self, parts: list[Any]) -> None:
        """An event from the server: its tick, its sprite's key, and the message."""
        tick, key, number, raw = shaped(parts, int, int, int, list)
        simulation = self._simulation
        if simulation.effects.was_predicted((number, key), tick, simulation.dt):
            return
        entity = simulation.entities.get(key)
        if entity is None or (entity.shown == Shown.INTERPOLATED and not entity.simulated):
            self._events.append((tick, [number, raw]))
        else:
            simulation.deferred.append(simulation.decode_message([number, raw]))

    def clear_events(self) -> None:
        self._events.clear()

    def view_at(self, time: float, present: float) -> View:
        """Times are rounded as they are on the wire, so that the server can follow exactly."""
        received, tick_of = self._replica.received, self._replica.terms.tick_of
        place = len(received) - 1
        while place and tick_of(received[place]) > time:
            place -= 1
        if place + 1 < len(received) and time - tick_of(received[place]) > MAX_VIEW_TICKS:
            place += 1
        before, after = received[place], received[min(place + 1, len(received) - 1)]
        offset, ahead = (
            math.floor(min(max(ticks, 0), MAX_VIEW_TICKS) * VIEW_STEPS) / VIEW_STEPS
            for ticks in (time - tick_of(before), present - time)
        )
        return View(before, after, received[-1], offset, ahead, 0)

    def newest_view(self) -> View:
        return View(self._replica.index, self._replica.index, self._replica.index, 0, 0, 0)

    def draw(self, view: View) -> None:
        time = self._replica.terms.tick_of(view.before) + view.offset
        # An event comes first, while the sprite that it is about to outlive is still there.
        while self._events and self._events[0][0] <= time:
            try:
                self._simulation.deferred.append(
                    self._simulation.decode_message(self._events.popleft()[1])
                )
            except Malformed:
                self._spawner.malformed += 1
        self._spawner.catch_up(view.before)
        self._spawner.interpolator.advance(time)
        if self._version != self._simulation.version:
            self._list_entities()
        if self._made_for != view[:2] or not (
            self._final or self._revision == self._replica.revision
        ):
            self._plan(view)
        along = self.sampler.along(view)
        sprites, start, slope = self._moving
        if sprites:
            xs, ys = (start + slope * along).tolist()
            for sprite, position in zip(sprites, zip(xs, ys, strict=True), strict=True):
                sprite.position = position
        sprites, start, slope = self._turning
        if sprites:
            for sprite, angle in zip(sprites, (start + slope * along).tolist(), strict=True):
                sprite.angle = angle
        if self._curves is not None:
            poses = self._curves.at(view, self._limits).tolist()
            for entity, pose in zip(self._reckoned, poses, strict=True):
                entity.set_pose(*pose)
        for _ in range(min(_CHECKED_PER_FRAME, len(self._with_fields))):
            self._with_fields.rotate()
            self._with_fields[0].check_unwritten()

    def _list_entities(self) -> None:
        self._version, self._made_for = self._simulation.version, ()
        remote = [
            e
            for e in self._simulation.entities.values()
            if not e.simulated and e.slot >= 0 and not e.stowed
        ]
        known = dict(zip(self._gliding, range(len(self._gliding)), strict=True))
        self._gliding = [entity for entity in remote if entity.shown == Shown.INTERPOLATED]
        self._reckoned = [entity for entity in remote if entity.shown == Shown.EXTRAPOLATED]
        self._with_fields = deque(entity for entity in remote if entity.layout.names)
        self._slots, self._reckoned_slots = (
            np.array([entity.slot for entity in group], np.int64)
            for group in (self._gliding, self._reckoned)
        )
        self._limits = np.array([entity.layout.limit for entity in self._reckoned])
        unknown = np.vstack([self._resting, [np.nan] * 3])
        self._resting = unknown[[known.get(entity, -1) for entity in self._gliding]]

    def _plan(self, view: View) -> None:
        """Work out each sprite's line between two snapshots. Those at rest are placed only once."""
        replica, entities = self._replica, self._gliding
        self._made_for, self._revision = view[:2], replica.revision
        self._final = view.after > view.before and not self._reckoned
        self._curves = self.sampler.curves(view, self._reckoned_slots) if self._reckoned else None
        if not entities:
            self._moving = self._turning = [], self._resting, self._resting
            return
        self._final = self._final and bool(np.all(replica.delivered(view.after, self._slots)))
        start, slope = self.sampler.line(view, self._slots)
        moves, turns = (slope[:, 0] != 0) | (slope[:, 1] != 0), slope[:, 2] != 0
        stale = start != self._resting
        stopped = ((stale[:, 0] | stale[:, 1]) & ~moves) | (stale[:, 2] & ~turns)
        for place in stopped.nonzero()[0].tolist():
            entities[place].set_pose(*start[place].tolist())
        self._resting = np.where(slope == 0, start, np.nan)
        self._moving = (
            [entities[n].sprite for n in moves.nonzero()[0].tolist()],
            start[moves, :2].T,
            slope[moves, :2].T,
        )
        self._turning = (
            [entities[n].sprite for n in turns.nonzero()[0].tolist()],
            start[turns, 2],
            slope[turns, 2],
        )
