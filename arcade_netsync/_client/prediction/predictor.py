"""Prediction and reconciliation.

`tick` is the last tick predicted. States are saved at the ticks that end in a snapshot: `history`
holds the current belief about each, `reported` what was believed when its checksum was sent,
and `official` what the server last said.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..._simulation.channels import ChannelId
from ..._simulation.state import Saved
from ..._wire.snapshots import States, checksum_of
from ..drawing.receiver import Receiver
from ..drawing.smoothing import FADE
from ..world.entity import ClientEntity
from ..world.simulation import ClientSimulation
from .players import Players
from .reconciler import Reconciler, Urgency
from .rivals import RivalInputs
from .verdicts import ServerState

# Seconds from the last replay that each urgency waits for the next.
_PATIENCE = {
    Urgency.AGREED: math.inf,
    Urgency.SETTLED: 0.5,
    Urgency.LATER: 2.0,
    Urgency.SOON: 0.15,
    Urgency.REPLAY: 0.0,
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
        self.official = ServerState(0, {})
        self.reconciler = Reconciler(simulation, receiver.screen.shared)
        self.rivals = RivalInputs(simulation)
        self._smoother = receiver.screen.smoother
        self._screen = receiver.screen
        self._channels = simulation.channels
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
        return simulation.roles.save(simulation.index.predicted.oldest_first())

    def simulate(self, tick: int) -> None:
        self._players.use_inputs_of(tick)
        self.rivals.use_inputs_of(tick)
        self._simulation.run_tick(tick)
        self._shared.paths.note_tick(tick)

    def predict(self, run_tick: Callable[[int], None]) -> None:
        """`run_tick` is `simulate`, or a check that calls it."""
        simulation, terms = self._simulation, self._terms
        self.tick = tick = self.tick + 1
        run_tick(tick)
        for entity in simulation.index.with_server_fields:
            simulation.fields.check_unwritten(entity)
        self._smoother.note_tick()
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
        self.reconciler.note_late_input(next(iter(self.rivals.late.values())))
        self._screen.to_simulated()
        self._correct(replay=True)

    def can_wait_for_replay(self, official: ServerState) -> bool:
        """Whether it differs from what was predicted, and only in the state of the same sprites."""
        ours = self._history.get(official.snapshot)
        if ours is None or self._channels.unreplayed or self.rivals.late:
            return False
        return ours != official.states and ours.keys() == official.states.keys()

    def reconcile(self, official: ServerState, replay: bool) -> None:
        index, unreplayed = official.snapshot, self._channels.unreplayed
        tick, ours = self._terms.tick_of(index), self._history.get(index)
        speaks_for = partial(self._speaks_for, official)
        if official.received is not None:
            official = official._replace(states=self._completed(official, ours or {}))
        self.official = official
        self._forget_up_to(index)
        self._settle(official, tick)
        urgency = Urgency.REPLAY
        if ours is not None:
            excused = ChannelId.PAUSE in unreplayed or ChannelId.ZONE in unreplayed
            urgency = self.reconciler.compare(tick, ours, official.states, excused)
        waited = (self.tick - self._replayed_at) / self._terms.tick_rate
        if tick > self.tick:
            self.jump_to(tick)
        elif waited >= _PATIENCE[urgency] or unreplayed or not replay:
            self._correct(replay)
        for entity in self._simulation.index.predicted:
            entity.synced = entity.synced or (entity.key in official.states and speaks_for(entity))
        self._updater.has_state(index, speaks_for)

    def roll_back(self, tick: int, states: States) -> None:
        """Undo all that happened after `tick`. Follow it with ticks, then `end_replay`."""
        simulation = self._simulation
        simulation.roll_back(tick)
        known = {
            e: states[e.key] for e in simulation.index.predicted.oldest_first() if e.key in states
        }
        with simulation.spaces.muted():
            simulation.roles.restore(known)

    def end_replay(self) -> None:
        self._simulation.lifecycle.end_replay()

    def _speaks_for(self, official: ServerState, entity: ClientEntity) -> bool:
        if official.received is None or entity.key in official.received:
            return True
        return entity.predictor in self._simulation.roster.inputs

    def _completed(self, official: ServerState, ours: States) -> States:
        """What has not come is taken to be as this client believes."""
        states, by_key = {}, self._simulation.index.by_key
        for key in {**ours, **official.states}:
            entity = by_key.get(key)
            source = (
                official.states if entity is None or self._speaks_for(official, entity) else ours
            )
            if key in source:
                states[key] = source[key]
        return states

    def _forget_up_to(self, index: int) -> None:
        for saved in (self._history, self.reported):
            for old in [each for each in saved if each <= index]:
                del saved[old]
        self._players.drop_before(self._terms.tick_of(index) - self._terms.tick_rate // 2)

    def _settle(self, official: ServerState, tick: int) -> None:
        """Let the server's word stand on all that it has now simulated."""
        spawner, simulation = self._spawner, self._simulation
        self.rivals.settle(tick)
        simulation.messenger.effects.settle(tick)
        known_tick = self._terms.tick_of(min(spawner.built_until, official.snapshot))

        def has(entity: ClientEntity) -> bool | None:
            if not entity.simulated:
                died = simulation.lifecycle.predicted_death_of(entity)
                return spawner.has(entity) if died <= known_tick else None
            if entity.key in official.states:
                return self._speaks_for(official, entity) or None
            is_known = entity.simulated_since <= official.snapshot and self._speaks_for(
                official, entity
            )
            return False if is_known else None

        simulation.lifecycle.settle(tick, spawner.built_until, has)
        for feature in self._channels.features:
            feature.settle(known_tick)

    def _correct(self, replay: bool) -> None:
        simulation, terms, unreplayed = self._simulation, self._terms, self._channels.unreplayed
        start = terms.tick_of(self.official.snapshot)
        ticks = [
            n for n in range(start + 1, self.tick + 1) if replay and n in self._players.first.taken
        ]
        resumed = ChannelId.PAUSE in unreplayed and not simulation.paused
        unreplayed.clear()
        self._replayed_at, self._shared.busy_frame = self.tick, True
        self.rivals.late.clear()
        self._smoother.before_correction()
        simulation.replaying = True
        try:
            self.roll_back(start if replay else self.tick, self.official.states)
            if len(ticks) < 2:
                self._smoother.note_tick()
            for tick in ticks:
                self.simulate(tick)
                if terms.is_snapshot(tick):
                    self._history[terms.index_at(tick)] = self.save().states
                if tick >= self.tick - 1:
                    self._smoother.note_tick()
        finally:
            simulation.replaying, simulation.tick = False, self.tick
            self.end_replay()
        seconds = max(_CATCHING_UP * len(ticks) * simulation.dt, FADE) if resumed else FADE
        self._smoother.after_correction(len(ticks), seconds if replay else None)
