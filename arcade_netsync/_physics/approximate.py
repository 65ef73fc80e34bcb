"""Saving and restoring bodies through pymunk's public API alone. Replays come close, no more."""

import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pymunk

from .._errors import Malformed, UsageError
from .._types import Raw

# Position, velocity, force, angle, spin, torque, three overlap velocities, idle time; asleep.
MOTION = struct.Struct("<13d?")
MOTION_NAMES = [
    f"body.{name}"
    for name in ["position"] * 2 + ["velocity"] * 2 + ["force"] * 2 + ["angle", "angular_velocity"]
] + ["body.torque", *["body's overlap"] * 3, "body's idle time", "body.is_sleeping"]
# Beyond this, a number from the network could overflow inside the solver.
LARGEST = 1e30

CanTouch = Callable[[pymunk.Shape, pymunk.Shape], bool]


class Resting(NamedTuple):
    """A sleeper's motion and solid touches, read once, and its state if it has no other links."""

    motion: bytes
    records: list[bytes]
    state: bytes


@dataclass(eq=False)
class Tracked:
    """A body that belongs to a sprite."""

    body: pymunk.Body
    key: int
    # Whether every client predicts it, so that it can speak for both sides of a contact.
    shared: bool
    entity: Any
    raw: Raw = None
    shapes: list[pymunk.Shape] = field(default_factory=list)
    resting: Resting | None = None


def is_sane(numbers: Sequence[float]) -> bool:
    return sum(map(abs, numbers)) < LARGEST


def require_sane(numbers: Sequence[float]) -> None:
    if not is_sane(numbers):
        raise Malformed("a number out of range")


class ApproximateSolver:
    """Stands in for `ExactSolver` under an unknown pymunk. It needs no names for anything."""

    def __init__(self, space: pymunk.Space) -> None:
        self.space = space
        self._tracked: dict[Tracked, None] = {}

    @property
    def is_at_rest(self) -> bool:
        return False

    def keep_apart(self, can_touch: CanTouch, after_all: Callable[[], None]) -> None:
        raise UsageError(
            f"With pymunk {pymunk.version}, zones cannot share World.space. Give each one a space "
            "of its own: net.Zone(space=pymunk.Space())."
        )

    def track(self, tracked: Tracked) -> None:
        self._tracked[tracked] = None

    def untrack(self, tracked: Tracked) -> None:
        self._tracked.pop(tracked, None)

    def name_shapes(self, shapes: Iterable[pymunk.Shape | None], key: int) -> None:
        pass

    def forget_shapes(self, shapes: Iterable[pymunk.Shape]) -> None:
        pass

    def name_joints(self, joints: Iterable[pymunk.Constraint], key: int) -> None:
        pass

    def forget_joints(self, joints: Iterable[pymunk.Constraint]) -> None:
        pass

    def step(self, dt: float, repeatable: bool) -> list[tuple[Any, float, float, float]]:
        """Advance, and list the entity, x, y and angle of each body that may have moved."""
        self.space.step(dt)
        return [(each.entity, *each.body.position, each.body.angle) for each in self._tracked]

    def save(self, bodies: Sequence[Tracked]) -> list[bytes]:
        return [
            MOTION.pack(
                *(*b.position, *b.velocity, *b.force, b.angle, b.angular_velocity, b.torque),
                *(0, 0, 0, 0, False),
            )
            for b in (each.body for each in bodies)
        ]

    def load(self, states: dict[Tracked, bytes], dt: float) -> None:
        for tracked, state in states.items():
            if len(state) < MOTION.size:
                raise Malformed("short body")
            body, numbers = tracked.body, MOTION.unpack_from(state)
            require_sane(numbers)
            body.angle, body.angular_velocity, body.torque = numbers[6:9]
            body.position, body.velocity, body.force = numbers[0:2], numbers[2:4], numbers[4:6]
            self.space.reindex_shapes_for_body(body)

    def touches_a_stranger(self, state: bytes) -> bool:
        return False
