"""The determinism check: every tick is run, undone and run again, and the results compared."""

from ..._errors import UsageError
from ..._game.values import copy_of, is_record
from ..._simulation.state import differences
from ..._types import Value
from ..world.simulation import ClientSimulation
from .predictor import Predictor

Attributes = dict[tuple[str, int, str], Value]

_PLAIN = (bool, int, float, str, bytes, tuple, list, dict, set, type(None))
_WORLD = "the World"


def checked_tick(simulation: ClientSimulation, predictor: Predictor, tick: int) -> None:
    start, before = predictor.save().states, _attributes(simulation)
    predictor.simulate(tick)
    first, after_first = predictor.save().states, _attributes(simulation)
    simulation.replaying = True
    try:
        predictor.roll_back(tick - 1, start)
        restored = _attributes(simulation)
        predictor.simulate(tick)
    finally:
        simulation.replaying = False
        predictor.end_replay()
    second, after_second = predictor.save().states, _attributes(simulation)
    # An attribute that is worked out afresh each tick is not restored either, and does no harm.
    kept = [
        where for where in before if where in restored and _differ(restored[where], before[where])
    ]
    drifting = [
        w for w in kept if w[0] != _WORLD and _differ(after_first.get(w), after_second.get(w))
    ]
    if not drifting and first == second:
        return
    for label, _, name in drifting or sorted(kept, key=lambda where: where[0] == _WORLD):
        advice = f"Add it: Predicted(state=(..., {name!r}))."
        if label == _WORLD:
            advice = "Keep it on a sprite, and list it in that sprite's Predicted(state=...)."
        raise UsageError(
            f"Tick {tick} changed {name!r} of {label}, which does not roll back. {advice}"
        )
    key = next(key for key in first | second if first.get(key) != second.get(key))
    entity = simulation.index.by_key.get(key)
    what = "whether a sprite exists"
    if entity is not None and key in first and key in second:
        name = next(differences(entity, first[key], second[key]), ["a last bit"])[0]
        what = f"{name!r} of {entity.label}"
    raise UsageError(
        f"Tick {tick} gave two results for {what} from the same state and input. Use "
        "self.net.random and self.tick, not the random module or the clock, "
        "and no global variables."
    )


def _attributes(simulation: ClientSimulation) -> Attributes:
    holders = [(e.label, e.key, e.sprite) for e in simulation.index.predicted] + [
        (_WORLD, 0, simulation.world)
    ]
    found: Attributes = {}
    for label, key, holder in holders:
        slots = (
            name
            for cls in type(holder).__mro__
            if not cls.__module__.startswith("arcade.")
            for name in getattr(cls, "__slots__", ())
        )
        for name in (*getattr(holder, "__dict__", ()), *slots, "properties"):
            value = getattr(holder, name, None)
            if isinstance(value, _PLAIN) or hasattr(value, "_value_") or is_record(value):
                found[label, key, name] = copy_of(value)
    return found


def _differ(one: Value, other: Value) -> bool:
    return bool(one != other) and repr(one) != repr(other)
