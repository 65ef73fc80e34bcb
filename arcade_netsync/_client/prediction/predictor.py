"""Prediction and reconciliation.

`tick` is the last tick predicted. States are saved at the ticks that end in a snapshot: `history`
holds the current belief about each, `reported` what was believed when its checksum was sent,
and `truth` what the server last said.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..._physics.chipmunk import handlers_muted
from ..._simulation import state
from ..._simulation.state import Saved
from ..._wire.snapshots import States, checksum_of
from ..drawing.receiver import Receiver
from ..drawing.smoothing import FADE
from ..world.entity import ClientEntity
from ..world.simulation import ClientSimulation
from .judge import Judge, Ruling
from .players import Players
from .rivals import RivalInputs
from .verdicts import Truth

# Seconds from the last replay that each ruling waits for the next.
_PATIENCE = {
    Ruling.AGREED: math.inf,
    Ruling.SETTLED: 0.5,
    Ruling.LATER: 2.0,
    Ruling.SOON: 0.15,
    Ruling.REPLAY: 0.0,
}
# After a pause, the ticks that were missed are made up over this many times as long.
_CATCHING_UP = 3
# Ticks from one replay to the next for a rival's input, which bounds the cost of many rivals.
_RIVAL_PATIENCE = 2


class Report(NamedTuple):
    """What was predicted for a snapshot, and the checksum that was sent for it."""

    states: States
    checksum: int


class Predictor:
    """Runs ticks ahead of the server, and runs them again when it turns out to differ."""

    def __init__(self, simulation: ClientSimulation, receiver: Receiver, players: Players) -> None:
        self.tick = 0
        self.reported: dict[int, Report] = {}
        self.truth = Truth(0, {})
        self.judge = Judge(simulation, receiver.screen.shared)
        self.rivals = RivalInputs(simulation)
        self.smoother = receiver.screen.smoother
        # Runs a new tick. The determinism check puts itself here.
        self.run_new_tick: Callable[[int], None] = self.simulate
        self._simulation = simulation
        self._players = players
        self._shared = receiver.screen.shared
        self._spawner = receiver.spawner
        self._updater = receiver.updater
        self._terms = receiver.replica.terms
        self._history: dict[int, States] = {}
        self._replayed_at = 0

    def save(self) -> Saved:
        simulation = self._simulation
        return state.save(simulation, simulation.index.predicted.oldest_first(), simulation.is_mine)

    def simulate(self, tick: int) -> None:
        self._players.use_inputs_of(tick)
        self.rivals.use_inputs_of(tick)
        self._simulation.run_tick(tick)
        self._shared.paths.note_tick(tick)

    def predict(self) -> None:
        simulation, terms = self._simulation, self._terms
        self.tick = tick = self.tick + 1
        self.run_new_tick(tick)
        for entity in simulation.index.with_server_fields:
            simulation.fields.check_unwritten(entity)
        self.smoother.note_tick()
        if terms.is_snapshot(tick):
            simulation.fields.check_unwritten(simulation.root)
            index, saved = terms.index_at(tick), self.save()
            checksum = checksum_of(saved.checksums.values())
            self._history[index], self.reported[index] = (
                saved.states,
                Report(saved.states, checksum),
            )
            self._players.first.report(index, checksum)

    def jump_to(self, tick: int) -> None:
        """Move on without inputs for the ticks between, as after a stall."""
        self._players.skip_to(tick, self._terms.tick_rate)
        self.tick = tick
        self._correct(replay=True)

    @property
    def owes_a_replay(self) -> bool:
        """Whether a rival's input has come late, and it is time to act on that."""
        return bool(self.rivals.late) and self.tick - self._replayed_at >= _RIVAL_PATIENCE

    def replay_for_rivals(self) -> None:
        self.judge.note_late_input(self.rivals.late[0])
        self.smoother.to_simulated()
        self._correct(replay=True)

    def can_wait_for_replay(self, truth: Truth) -> bool:
        """Whether it differs from what was predicted, and only in the state of the same sprites."""
        ours = self._history.get(truth.snapshot)
        if ours is None or self._updater.channels.must_replay or self.rivals.late:
            return False
        return ours != truth.states and ours.keys() == truth.states.keys()

    def reconcile(self, truth: Truth, replay: bool) -> None:
        index, channels = truth.snapshot, self._updater.channels
        tick, ours = self._terms.tick_of(index), self._history.get(index)
        speaks_for = partial(self._speaks_for, truth)
        if truth.received is not None:
            truth = truth._replace(states=self._completed(truth, ours or {}))
        self.truth = truth
        self._forget_up_to(index)
        self._settle(truth, tick)
        ruling = Ruling.REPLAY
        if ours is not None:
            ruling = self.judge.compare(tick, ours, truth.states, excused=channels.pause_changed)
        waited = (self.tick - self._replayed_at) / self._terms.tick_rate
        if tick > self.tick:
            self.jump_to(tick)
        elif waited >= _PATIENCE[ruling] or channels.must_replay or not replay:
            self._correct(replay)
        for entity in self._simulation.index.predicted:
            entity.synced = entity.synced or (entity.key in truth.states and speaks_for(entity))
        self._updater.has_state(index, speaks_for)

    def roll_back(self, tick: int, states: States) -> None:
        """Undo all that happened after `tick`. Follow it with ticks, then `end_replay`."""
        simulation = self._simulation
        simulation.roll_back(tick)
        self._updater.channels.reset_physics()
        known = {
            e: states[e.key] for e in simulation.index.predicted.oldest_first() if e.key in states
        }
        if simulation.physics is None:
            simulation.restore(known)
        else:
            with handlers_muted(simulation.physics.space):
                simulation.restore(known)

    def end_replay(self) -> None:
        self._simulation.lifecycle.end_replay()

    def _speaks_for(self, truth: Truth, entity: ClientEntity) -> bool:
        if truth.received is None or entity.key in truth.received:
            return True
        return entity.predictor in self._simulation.inputs

    def _completed(self, truth: Truth, ours: States) -> States:
        """What has not come is taken to be as this client believes."""
        states, by_key = {}, self._simulation.index.by_key
        for key in {**ours, **truth.states}:
            entity = by_key.get(key)
            source = truth.states if entity is None or self._speaks_for(truth, entity) else ours
            if key in source:
                states[key] = source[key]
        return states

    def _forget_up_to(self, index: int) -> None:
        for saved in (self._history, self.reported):
            for old in [each for each in saved if each <= index]:
                del saved[old]
        self._players.drop_before(self._terms.tick_of(index) - self._terms.tick_rate // 2)

    def _settle(self, truth: Truth, tick: int) -> None:
        """Let the server's word stand on all that it has now simulated."""
        spawner, simulation = self._spawner, self._simulation
        self.rivals.settle(tick)
        simulation.effects.settle(tick)
        known_tick = self._terms.tick_of(min(spawner.built_until, truth.snapshot))

        def has(entity: ClientEntity) -> bool | None:
            if not entity.simulated:
                return spawner.has(entity) if (entity.died or 0) <= known_tick else None
            if entity.key in truth.states:
                return self._speaks_for(truth, entity) or None
            is_known = entity.simulated_since <= truth.snapshot and self._speaks_for(truth, entity)
            return False if is_known else None

        simulation.lifecycle.settle(tick, spawner.built_until, has)
        simulation.settle(known_tick)

    def _correct(self, replay: bool) -> None:
        simulation, terms, channels = self._simulation, self._terms, self._updater.channels
        start = terms.tick_of(self.truth.snapshot)
        ticks = [
            n for n in range(start + 1, self.tick + 1) if replay and n in self._players.first.taken
        ]
        resumed = channels.pause_changed and not simulation.paused
        channels.must_replay = channels.pause_changed = False
        self._replayed_at, self._shared.busy_frame = self.tick, True
        self.rivals.late.clear()
        self.smoother.before_correction()
        simulation.replaying = True
        try:
            self.roll_back(start if replay else self.tick, self.truth.states)
            if len(ticks) < 2:
                self.smoother.note_tick()
            for tick in ticks:
                self.simulate(tick)
                if terms.is_snapshot(tick):
                    self._history[terms.index_at(tick)] = self.save().states
                if tick >= self.tick - 1:
                    self.smoother.note_tick()
        finally:
            simulation.replaying, simulation.tick = False, self.tick
            self.end_replay()
        seconds = max(_CATCHING_UP * len(ticks) * simulation.dt, FADE) if resumed else FADE
        self.smoother.after_correction(len(ticks), seconds if replay else None)
