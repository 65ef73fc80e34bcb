"""Prediction and reconciliation.

`tick` is the last tick predicted. States are saved at the ticks that end in a snapshot: `history`
holds the current belief about each, `reported` what was believed when its checksum was sent,
and `truths` what the server then said.
"""

from collections.abc import Callable

from .._replication.replica import Replica
from .._simulation import state
from .._simulation.entity import Entity
from .._wire.snapshots import States, checksum_of
from .inputs import Inputs, Taken
from .reports import Correction
from .simulation import ClientSimulation
from .smoothing import Smoother
from .spawner import Spawner


class Predictor:
    def __init__(
        self, simulation: ClientSimulation, replica: Replica, inputs: Inputs, spawner: Spawner
    ) -> None:
        self.tick = 0
        self.reported: dict[int, States] = {}
        self.corrections = 0
        self.last_correction: Correction | None = None
        self.smoother = Smoother(simulation)
        # The newest snapshot whose exact state is known, and that state.
        self.truth: tuple[int, States] = 0, {}
        # Runs a new tick. The determinism check puts itself here.
        self.run_new_tick: Callable[[int, Taken], None] = self.simulate
        self._simulation, self._replica, self._inputs, self._spawner = (
            simulation,
            replica,
            inputs,
            spawner,
        )
        self._terms = replica.terms
        self._history: dict[int, States] = {}
        self._checked: tuple[int, list[Entity]] = -1, []

    def save(self) -> States:
        return state.save(self._simulation, self._simulation.predicted, self._simulation.is_mine)

    def simulate(self, tick: int, taken: Taken) -> None:
        simulation = self._simulation
        shown = simulation.frame
        simulation.record, simulation.controls, simulation.frame = (
            taken.record,
            taken.controls,
            taken.frame or shown,
        )
        try:
            simulation.run_tick(tick)
        finally:
            simulation.frame = shown

    def predict(self, now: float) -> None:
        simulation, terms = self._simulation, self._terms
        self.tick = tick = self.tick + 1
        self.run_new_tick(tick, self._inputs.take(tick, simulation.frame, now))
        if self._checked[0] != simulation.version:
            self._checked = (
                simulation.version,
                [e for e in simulation.predicted if e.layout.server_only],
            )
        for entity in (*self._checked[1], simulation.root):
            entity.check_unwritten()
        self.smoother.note_tick()
        if terms.is_snapshot(tick):
            index = terms.index_at(tick)
            self._history[index] = self.reported[index] = states = self.save()
            self._inputs.report(tick, index, checksum_of(states))

    def jump_to(self, tick: int) -> None:
        """Move on without inputs for the ticks between, as after a stall."""
        self._inputs.skip(self.tick + 1, tick, self._terms.tick_rate)
        self.tick = tick
        self._correct(replay=True)

    def reconcile(self, index: int, truth: States, replay: bool) -> None:
        self.truth = index, truth
        tick, ours = self._terms.tick_of(index), self._history.get(index)
        for saved in (self._history, self.reported):
            for old in [each for each in saved if each <= index]:
                del saved[old]
        self._inputs.drop_before(tick - self._terms.tick_rate // 2)
        self._settle(index, tick, truth)
        if tick > self.tick:
            self.jump_to(tick)
        elif ours is None or not replay or self._differs(tick, ours, truth):
            self._correct(replay)
        for entity in [each for each in self._spawner.unsynced if each.key in truth]:
            del self._spawner.unsynced[entity]

    def roll_back(self, tick: int, states: States) -> None:
        """Undo all that happened after `tick`. Follow it with ticks, then `end_replay`."""
        simulation = self._simulation
        with simulation.quietly():
            for entity, died in list(simulation.fallen.items()):
                if died > tick:
                    simulation.show(
                        [each for each in entity.family() if each.key in simulation.entities]
                    )
            for entity, born in simulation.born.items():
                if born > tick:
                    simulation.hide(entity.family())
                    simulation.unborn[entity.key] = entity
        simulation.effects.roll_back(tick)
        simulation.tick = tick
        state.restore(
            simulation, {e: states[e.key] for e in simulation.predicted if e.key in states}
        )

    def end_replay(self) -> None:
        simulation = self._simulation
        with simulation.quietly():
            while simulation.unborn:
                entity = simulation.unborn.popitem()[1]
                if entity.id:
                    simulation.show(entity.family())
                    simulation.born.pop(entity, None)
                else:
                    simulation.destroy(entity)

    def _correct(self, replay: bool) -> None:
        (index, truth), simulation, terms = self.truth, self._simulation, self._terms
        start, shown = terms.tick_of(index), self.smoother.before_correction()
        ticks = [n for n in range(start + 1, self.tick + 1) if replay and n in self._inputs.taken]
        simulation.replaying = True
        try:
            self.roll_back(start if replay else self.tick, truth)
            if len(ticks) < 2:
                self.smoother.note_tick()
            for tick in ticks:
                self.simulate(tick, self._inputs.taken[tick])
                if terms.is_snapshot(tick):
                    self._history[terms.index_at(tick)] = self.save()
                if tick >= self.tick - 1:
                    self.smoother.note_tick()
        finally:
            simulation.replaying, simulation.tick = False, self.tick
            self.end_replay()
        if replay:
            self.smoother.after_correction(shown)

    def _settle(self, index: int, tick: int, truth: States) -> None:
        """Let the server's word stand on the spawns and kills that it has now simulated."""
        simulation = self._simulation
        for entity, born in list(simulation.born.items()):
            if born <= tick and entity.id:
                del simulation.born[entity]
                simulation.birth_states.pop(entity, None)
            elif born <= tick and entity.key not in truth:
                simulation.destroy(entity)
        for entity, died in list(simulation.fallen.items()):
            if entity.simulated:
                alive = entity.key in truth
            else:
                listed = self._spawner.by_slot.get(entity.slot) is entity
                alive = listed and self._replica.vouched_since(index, entity.slot)
            if died <= tick and alive:
                simulation.show(
                    [each for each in entity.family() if each.key in simulation.entities]
                )
        # The news of a death can be lost while the exact state, which lacks the sprite, arrives.
        for entity in simulation.predicted:
            missing = entity.key not in truth and entity.id and entity not in simulation.born
            if missing and self._spawner.unsynced.get(entity, 0) <= index:
                simulation.fallen[entity] = tick
                simulation.hide([entity])

    def _differs(self, tick: int, ours: States, truth: States) -> bool:
        """Whether to replay. It counts as a correction unless sprites merely came or went."""
        if ours == truth:
            return False
        entities, differs = self._simulation.entities, not ours.keys() <= truth.keys()
        for key, theirs in truth.items():
            entity = entities.get(key)
            if entity is None or not entity.simulated or ours.get(key) == theirs:
                continue
            differs = True
            if entity not in self._spawner.unsynced:
                found = (
                    state.first_difference(entity, ours[key], theirs) if key in ours else _REVIVED
                )
                self.corrections += 1
                self.last_correction = Correction(tick, entity.sprite, entity.label, *found)
                break
        return differs


_REVIVED = "alive", False, True
