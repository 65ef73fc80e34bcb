"""What a joint is set to, and whether it can be solved."""

import math

import pymunk

from .._errors import Malformed
from .._types import Value
from .approximate import LARGEST

_ANCHORS = "anchor_a", "anchor_b"
_SPRING = "stiffness", "damping"
_COMMON = "max_force", "max_bias", "error_bias", "collide_bodies"
_MEASURES: dict[type, tuple[str, ...]] = {
    pymunk.PinJoint: (*_ANCHORS, "distance"),
    pymunk.SlideJoint: (*_ANCHORS, "min", "max"),
    pymunk.PivotJoint: _ANCHORS,
    pymunk.GrooveJoint: ("groove_a", "groove_b", "anchor_b"),
    pymunk.DampedSpring: (*_ANCHORS, "rest_length", *_SPRING),
    pymunk.DampedRotarySpring: ("rest_angle", *_SPRING),
    pymunk.RotaryLimitJoint: ("min", "max"),
    pymunk.RatchetJoint: ("phase", "ratchet"),
    pymunk.GearJoint: ("phase", "ratio"),
    pymunk.SimpleMotor: ("rate",),
}
_ROTARY = (
    pymunk.DampedRotarySpring,
    pymunk.RotaryLimitJoint,
    pymunk.RatchetJoint,
    pymunk.GearJoint,
    pymunk.SimpleMotor,
)
# Chipmunk aborts the process if one of these is below 0.
_NEVER_NEGATIVE = "max_force", "max_bias", "error_bias", "damping"

SPACE_MEASURES = "gravity", "damping"


def measure_names(joint: pymunk.Constraint) -> tuple[str, ...]:
    own = next((_MEASURES[cls] for cls in type(joint).__mro__ if cls in _MEASURES), ())
    return (*own, *_COMMON)


def measure(thing: Value, names: tuple[str, ...]) -> tuple[Value, ...]:
    """Those attributes of a joint or a space, with vectors as plain pairs."""
    found = (getattr(thing, name) for name in names)
    return tuple(tuple(each) if isinstance(each, tuple) else each for each in found)


def set_measures(thing: Value, names: tuple[str, ...], wanted: Value) -> None:
    """Only what differs is assigned, since assigning wakes bodies."""
    current = measure(thing, names)
    if type(wanted) is not tuple or len(wanted) != len(names):
        raise Malformed("the wrong number of measures")
    for name, old, new in zip(names, current, wanted, strict=True):
        if new != old:
            _check(name, old, new)
            setattr(thing, name, new)


def blank_joint(cls: type, a: pymunk.Body, b: pymunk.Body) -> pymunk.Constraint:
    """One whose measures are yet to be set. No constructor of the game's runs."""
    base = next(each for each in cls.__mro__ if each in _MEASURES)
    names = () if base is pymunk.PinJoint else _MEASURES[base]
    blanks = [
        (1.0, place) if name[-2:] in ("_a", "_b") else 1.0 for place, name in enumerate(names)
    ]
    joint: pymunk.Constraint = object.__new__(cls)
    base.__init__(joint, a, b, *blanks)  # type: ignore[misc]
    return joint


def is_solvable(joint: pymunk.Constraint) -> bool:
    """Between two bodies that it cannot move, a joint divides by zero and spreads NaN."""
    movable = [body for body in (joint.a, joint.b) if body.body_type == pymunk.Body.DYNAMIC]
    if isinstance(joint, _ROTARY):
        return any(body.moment < math.inf for body in movable)
    return bool(movable)


def _check(name: str, old: Value, new: Value) -> None:
    numbers = new if type(new) is tuple and len(new) == 2 else (new,)
    fits = type(new) is type(old) and all(type(each) in (bool, int, float) for each in numbers)
    if not fits or (type(new) is tuple) != (len(numbers) == 2):
        raise Malformed("a measure of the wrong type")
    largest = math.inf if name.startswith(("max", "min")) else LARGEST
    lowest = 0 if name in _NEVER_NEGATIVE else -largest
    if name == "collide_bodies":  # pymunk 6 gives this flag as an int.
        lowest, largest = 0, 1
    if not all(lowest <= each <= largest for each in numbers):
        raise Malformed("a measure out of range")
