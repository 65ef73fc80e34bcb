"""Chipmunk's bodies, pymunk's private fields, and whether this pymunk is one that we know.

The `raw_` modules beside this one do the same for the space, contacts, joints and shapes.
"""

import contextlib
import math
import re
import struct
from collections.abc import Iterator
from typing import Any

import pymunk

from .._types import Pointer
from . import raw_space
from .memory import (
    IS_KNOWN_MACHINE,
    WORD_CODE,
    address_of,
    by_machine,
    ffi,
    lib,
    number,
    view,
    word,
)
from .raw_contacts import arbiter_at, follow_arbiters, read_arbiter
from .raw_joints import BODY_A, LAYOUTS
from .raw_shapes import shape_matches

# The first and last series of pymunk whose structures have been read and tested. No other is
# touched at all, since following a guessed pointer can already crash.
KNOWN_VERSIONS = (6, 9), (7, 4)

# cpBody. It opens with two pointers, and a vector takes two numbers. The centre is that of gravity,
# and the origin is `position`.
MASS = by_machine(2, 1)
INVERSE_MASS, INVERSE_MOMENT = MASS + 1, MASS + 3
CENTRE, VELOCITY, FORCE, ANGLE, SPIN, TORQUE = (MASS + each for each in (6, 8, 10, 12, 13, 14))
X, Y = MASS + 19, MASS + 20
# The velocity and spin that push overlapping bodies apart during the next step only.
BIAS, BIAS_SPIN = MASS + 22, MASS + 24
SPACE, FIRST_ARBITER, FIRST_JOINT = by_machine((27, 29, 30), (52, 54, 55))
# A sleeping group is a linked list, and each member points to the first. Awake, both are zero.
GROUP, NEXT_IN_GROUP = by_machine((31, 32), (56, 57))
# Infinite in a static body, which is how Chipmunk knows one.
IDLE_TIME = by_machine(33, 29)
_MOTION = slice(8 * CENTRE, 8 * (TORQUE + 1))
_BIAS = slice(8 * BIAS, 8 * (BIAS_SPIN + 1))
_IDLE = slice(8 * IDLE_TIME, 8 * (IDLE_TIME + 1))
_NEVER_IDLE = struct.pack("d", math.inf)


class RawBody:
    """One body's memory."""

    def __init__(self, body: pymunk.Body) -> None:
        self.address = address_of(body)
        self._body = body  # Keeps the memory alive.
        self._bytes = view(self.address, _IDLE.stop)
        self.numbers, self.words = self._bytes.cast("d"), self._bytes.cast(WORD_CODE)

    def motion(self) -> bytes:
        """Pose, velocity, pending force, bias and idle time."""
        data = self._bytes.tobytes()  # Slices of bytes cost less than those of a view.
        idle = data[_IDLE]
        return data[_MOTION] + data[_BIAS] + (bytes(8) if idle == _NEVER_IDLE else idle)

    def set_motion(self, motion: bytes) -> None:
        self._bytes[_MOTION], self._bytes[_BIAS] = motion[:72], motion[72:96]
        lib.cpBodySetAngle(self._body._body, self.numbers[ANGLE])  # Rebuilds the transform.

    def set_idle_time(self, motion: bytes) -> None:
        """Comes last, because touching any body resets the idle time of its neighbours."""
        if self.numbers[IDLE_TIME] != math.inf:
            self._bytes[_IDLE] = motion[96:104]

    def arbiters(self) -> list[Pointer]:
        """Its solid touches."""
        linked = follow_arbiters(self.words[FIRST_ARBITER], self.address)
        return [arbiter_at(arbiter) for arbiter, _ in linked]


def is_locked(space: pymunk.Space) -> bool:
    return bool(getattr(space, "_locked", False))


def joint_count(space: pymunk.Space) -> int:
    """`len(space.constraints)`, without the copy that pymunk 6 makes."""
    return len(space._constraints)


def _allow(*_: object) -> bool:
    return True


@contextlib.contextmanager
def handlers_muted(space: pymunk.Space) -> Iterator[None]:
    """Keep the game's collision handlers from seeing what the library does to the space."""
    saved = [
        (handler, name, callback)
        for handler in getattr(space, "_handlers", {}).values()
        for name in ("_begin", "_pre_solve", "_post_solve", "_separate")
        if (callback := getattr(handler, name, None)) is not None
    ]
    for handler, name, _ in saved:
        setattr(handler, name, _allow)
    try:
        yield
    finally:
        for handler, name, callback in saved:
            setattr(handler, name, callback)


def layout_matches() -> bool:
    """Whether this pymunk is a known version, and its build is laid out as expected.

    The checks compare our offsets with pymunk's public getters. They only read, and follow no
    pointer until the fields around it have been found in their places.
    """
    oldest, newest = KNOWN_VERSIONS
    series = tuple(int(part) for part in re.findall(r"\d+", pymunk.version)[:2])
    if lib is None or not IS_KNOWN_MACHINE or not oldest <= series <= newest:
        return False
    space, body = pymunk.Space(), pymunk.Body(2, 4)
    space.sleep_time_threshold, space.iterations = 7, 9
    body.position, body.velocity, body.angle = (1, 2), (-3, -4), 0.5
    floor, ball = pymunk.Circle(space.static_body, 5), pymunk.Circle(body, 5)
    space.add(body, floor, ball)
    space.step(0.25)
    try:
        return (
            _body_matches(body, space)
            and _space_matches(space, body)
            and _touch_matches(body, floor, ball)
            and _joints_match()
            and shape_matches(ball)
        )
    finally:
        # In pymunk 6.9 a shape that is collected together with its body reads freed memory.
        space.remove(floor, ball)
        floor.body = ball.body = None


def _body_matches(body: pymunk.Body, space: pymunk.Space) -> bool:
    body.force, body.torque = (11, 12), 13
    raw = RawBody(body)
    motion = *body.position, *body.velocity, 11, 12, body.angle, body.angular_velocity, 13
    return (
        struct.unpack("9d", raw.motion()[:72]) == motion
        and [raw.numbers[at] for at in (MASS, INVERSE_MASS, INVERSE_MOMENT)] == [2, 1 / 2, 1 / 4]
        and (raw.numbers[X], raw.numbers[Y]) == body.position
        and [raw.words[at] for at in (SPACE, FIRST_JOINT, GROUP)] == [address_of(space), 0, 0]
        and number(address_of(space.static_body), IDLE_TIME) == math.inf
    )


def _space_matches(space: pymunk.Space, body: pymunk.Body) -> bool:
    address = address_of(space)
    times = number(address, raw_space.SLEEP_TIME), number(address, raw_space.DT)
    if times != (7, 0.25) or word(address, raw_space.SHAPE_COUNTER) != 2:
        return False
    raw, [arbiter] = raw_space.RawSpace(space), RawBody(body).arbiters()
    return (
        raw.stamp == 1
        and raw.bodies.as_list() == [address_of(body)]
        and len(raw.joints) == len(raw.sleeping_groups) == 0
        # An index names its static companion in its third word.
        and word(word(address, raw_space.INDEX), 2) == word(address, raw_space.STATIC_INDEX)
        and raw.contacts() == [(int(ffi.cast("uintptr_t", arbiter.contacts)), 1)]
    )


def _touch_matches(body: pymunk.Body, floor: pymunk.Shape, ball: pymunk.Shape) -> bool:
    raw, shapes = RawBody(body), [address_of(floor), address_of(ball)]
    a, b, *_, impulses = read_arbiter(raw.arbiters()[0], None)
    floor.sensor = True
    sensors = [view(shape + raw_space.SENSOR_BYTE, 1)[0] for shape in shapes]
    body.sleep()
    return (
        {a, b} == set(shapes)
        and len(impulses) == 2
        and sensors == [1, 0]
        and raw.words[GROUP] == raw.address
    )


def _joints_match() -> bool:
    """Strain one joint of each kind for a step, and look for the impulse that pymunk reports."""
    zero, space = (0, 0), pymunk.Space()
    arguments: dict[Any, tuple[Any, ...]] = {
        pymunk.PinJoint: (),
        pymunk.SlideJoint: (zero, zero, 0, 1),
        pymunk.PivotJoint: (zero,),
        pymunk.GrooveJoint: (zero, (1, 1), zero),
        pymunk.RotaryLimitJoint: (0, 1),
        pymunk.RatchetJoint: (0, 1),
        pymunk.GearJoint: (0, 1),
        pymunk.SimpleMotor: (1,),
    }
    for cls, rest in arguments.items():
        body = pymunk.Body(2, 4)
        body.position, body.velocity, body.angular_velocity = (3, 4), (5, 6), 7
        joint = cls(body, space.static_body, *rest)
        space.add(body, joint)
        space.step(0.25)
        address = address_of(joint)
        impulse = math.hypot(*(number(address, at) for at in LAYOUTS[cls].impulses))
        matches = (
            word(address, BODY_A) == address_of(body)
            and word(address_of(body), FIRST_JOINT) == address
            and impulse > 0
            and math.isclose(impulse, joint.impulse)
        )
        space.remove(joint, body)
        if not matches:
            return False
    return True
