"""Bit-exact saving, restoring and stepping of a pymunk space.

A step depends on more than poses and velocities. Here each hidden input is made explicit or fixed:

- Contacts and joints are solved in the order of keys that all peers agree on, not in the order
  of the spatial index, and no search hint is carried from one step to the next (`keys.py`).
- Each body's state holds its contacts' impulses and flags, so stacks stay up and a touch that
  has begun does not begin again (`body_state.py`).
- A group that falls asleep is linked in the order in which it will wake (`sleeping.py`).
- Results are rounded, so that the processor and its maths library do not show (`rounding.py`).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import pymunk

from .._types import Pointer
from .approximate import CanTouch, Resting, Tracked
from .body_state import AWAKE, Links, Touches, is_asleep, joint_record, pack_state, touch_record
from .chipmunk import ANGLE, FIRST_JOINT, GROUP, RawBody, X, Y, handlers_muted
from .keys import JointKeys, ShapeKeys, is_stray
from .memory import address_of
from .raw_contacts import ENDED, read_arbiter, shapes_of, write_arbiter
from .raw_joints import RawJoint, follow_joints
from .raw_space import Collide, RawSpace
from .rounding import Rounding
from .sleeping import Sleep

# Ticks between looks for a sleeper that was made kinematic, in a space that is not being stepped.
_WAKE_EVERY = 30


class ExactSolver:
    """Steps, saves and restores one space. Its tables are keyed by Chipmunk's addresses."""

    def __init__(self, space: pymunk.Space) -> None:
        self.space = space
        # Otherwise an ended contact's impulse would linger, as state, for three more steps.
        space.collision_persistence = 1
        self._raw = RawSpace(space)
        self._bodies: dict[int, Tracked] = {}
        self._shapes = ShapeKeys(space, self._bodies)
        self._joints = JointKeys(space, self._bodies)
        self._sleep = Sleep(self._raw, self._bodies, self._joints)
        self._rounding = Rounding(self._raw)
        self._asked = 0
        self._apart: tuple[CanTouch, Callable[[], None]] | None = None

    @property
    def is_at_rest(self) -> bool:
        """Whether a step would change nothing. Ask in each tick."""
        self._asked += 1
        if not self._asked % _WAKE_EVERY:
            self._sleep.wake_kinematic()
        return not len(self._raw.bodies)

    def keep_apart(self, can_touch: CanTouch, after_all: Callable[[], None]) -> None:
        """Each pair of shapes is put to `can_touch` just before it collides."""
        self._apart = can_touch, after_all

    def track(self, tracked: Tracked) -> None:
        tracked.raw, tracked.resting = RawBody(tracked.body), None
        self._bodies[tracked.raw.address] = tracked
        self._sleep.watch(tracked.raw.address)
        if tracked.raw.words[FIRST_JOINT]:
            self._joints.outdate_strays()

    def untrack(self, tracked: Tracked) -> None:
        self._bodies.pop(tracked.raw.address, None)
        self._sleep.unwatch(tracked.raw.address)
        if tracked.raw.words[FIRST_JOINT]:
            self._joints.outdate_strays()

    def name_shapes(self, shapes: Iterable[pymunk.Shape | None], key: int) -> None:
        """Give all that one prefab made, in its order, with the key of its sprite."""
        self._shapes.name(shapes, key)

    def forget_shapes(self, shapes: Iterable[pymunk.Shape]) -> None:
        self._shapes.forget(shapes)

    def name_joints(self, joints: Iterable[pymunk.Constraint], key: int) -> None:
        """As `name_shapes`. A joint keeps its name while it is out of the space."""
        self._joints.name(joints, key)

    def forget_joints(self, joints: Iterable[pymunk.Constraint]) -> None:
        self._joints.forget(joints)

    def step(self, dt: float, repeatable: bool) -> list[tuple[Any, float, float, float]]:
        """Advance, and list the entity, x, y and angle of each body that may have moved.

        A step that no peer will repeat, or in which nothing is awake, is left to pymunk.
        """
        self._sleep.wake_kinematic()
        self._raw.prepare(dt)
        before = self._raw.bodies.as_list()
        repeatable = (repeatable or self._apart is not None) and bool(before)
        if repeatable:
            if len(self._raw.joints):
                self._order_joints()
            on_moved = partial(self._rounding.round_and_place, before)
            self._raw.intercept(self.space.step, on_moved, self._collide_in_order, search=True)
        else:
            self.space.step(dt)
        after = self._raw.bodies.as_list()
        if repeatable:
            self._rounding.round_results(after, self._awake_joints())
        stirred = after if after == before else dict.fromkeys(before + after)
        moved, new_groups = [], set()
        for tracked in filter(None, map(self._bodies.get, stirred)):
            tracked.resting = None
            if tracked.entity.simulated:
                numbers = tracked.raw.numbers
                moved.append((tracked.entity, numbers[X], numbers[Y], numbers[ANGLE]))
            if group := tracked.raw.words[GROUP]:
                new_groups.add(group)
        if repeatable:
            for group in new_groups:
                self._sleep.regroup(group)
        return moved

    def save(self, bodies: Sequence[Tracked]) -> list[bytes]:
        self._joints.refresh()
        touches: dict[int, list[bytes]] = defaultdict(list)
        stamp = self._raw.stamp
        for arbiter in self._raw.cached_arbiters():
            for body, record in self._touch_records(arbiter, stamp):
                touches[body].append(record)
        states = []
        for tracked in bodies:
            raw = tracked.raw
            motion, asleep, has_joints = raw.motion(), raw.words[GROUP], raw.words[FIRST_JOINT]
            if not (asleep or has_joints or raw.address in touches):
                states.append(motion + AWAKE)
                continue
            records = touches.get(raw.address, [])
            if asleep:
                resting = self._resting(tracked, motion)
                if not (records or has_joints):
                    states.append(resting.state)
                    continue
                records = records + resting.records
            if has_joints:
                records = records + self._joint_records(raw)
            states.append(pack_state(motion, bool(asleep), records))
        return states

    def load(self, states: dict[Tracked, bytes], dt: float) -> None:
        self._sleep.wake_kinematic()
        self._raw.prepare(dt)
        self._joints.refresh()
        self._wake_wrong_sleepers(states)
        links = Links(self._foreign_touches(states))
        loaded: dict[Tracked, bytes] = {}
        # A sleeper that is as it should be is left alone, unless something loaded leans on it.
        while waiting := [t for t in states if t not in loaded and not t.raw.words[GROUP]]:
            for tracked in waiting:
                loaded[tracked] = states[tracked]
                links.read(states[tracked])
            self._wake_touching(links.touches)
        if not loaded:
            return
        for tracked, state in loaded.items():
            tracked.raw.set_motion(state)
            tracked.resting = None
        self._set_touches(links.touches)
        for tracked, state in loaded.items():
            tracked.raw.set_idle_time(state)
            for joint in self._joints_of(tracked.raw):
                if joint.key in links.joints:
                    joint.write(links.joints[joint.key])
                elif tracked.raw.address in self._holders(joint.a, joint.b):
                    joint.write((0.0,) * len(joint.read()))
        if self._raw.sleep_enabled:
            self._sleep.restore(t.raw.address for t, state in loaded.items() if is_asleep(state))

    def touches_a_stranger(self, state: bytes) -> bool:
        """Whether a body's state has it touch a shape that is not here."""
        links = Links({})
        links.read(state)
        return any(key not in self._shapes.shapes for pair in links.touches for key in pair)

    def _collide_in_order(self, pairs: list[tuple[int, int]], collide: Collide) -> None:
        keys, space = self._shapes, self._raw.address
        ordered = [
            (first, second, a, b)
            if (first := keys[a]) < (second := keys[b])
            else (second, first, b, a)
            for a, b in pairs
        ]
        ordered.sort()
        if self._apart is None:
            for _, _, a, b in ordered:
                collide(a, b, 0, space)
            return
        can_touch, after_all = self._apart
        for first, second, a, b in ordered:
            if can_touch(keys.shapes[first], keys.shapes[second]):
                collide(a, b, 0, space)
        after_all()

    def _awake_joints(self) -> list[RawJoint]:
        if not len(self._raw.joints):
            return []
        return [self._joints[address] for address in self._raw.joints.as_list()]

    def _order_joints(self) -> None:
        self._joints.refresh()
        awake = self._awake_joints()
        ordered = sorted(awake, key=attrgetter("key"))
        if ordered != awake:
            self._raw.order_joints([joint.address for joint in ordered])

    def _joints_of(self, body: RawBody) -> list[RawJoint]:
        linked = follow_joints(body.words[FIRST_JOINT], body.address)
        return [self._joints[address] for address, _ in linked]

    def _holders(self, a: int, b: int) -> tuple[int, ...]:
        """The bodies whose states hold what is between them."""
        tracked = self._bodies.get(a)
        return (a,) if tracked is not None and tracked.shared else (a, b)

    def _touch_records(self, arbiter: Pointer, stamp: int | None) -> list[tuple[int, bytes]]:
        """A touch's record, beside each body whose state holds it."""
        a, b, body_a, body_b, flags, impulses = read_arbiter(arbiter, stamp)
        if flags == ENDED:
            return []
        first, second = self._shapes[a], self._shapes[b]
        if first > second:
            first, second, body_a, body_b = second, first, body_b, body_a
        record = touch_record(first, second, flags, impulses)
        return [(body, record) for body in self._holders(body_a, body_b)]

    def _resting(self, sleeper: Tracked, motion: bytes) -> Resting:
        """A sleeper's solid touches, which have left the space's cache but stay linked to it."""
        if sleeper.resting is None or sleeper.resting.motion != motion:
            records = [
                record
                for arbiter in sleeper.raw.arbiters()
                for body, record in self._touch_records(arbiter, None)
                if body == sleeper.raw.address
            ]
            sleeper.resting = Resting(motion, records, pack_state(motion, True, records))
        return sleeper.resting

    def _joint_records(self, body: RawBody) -> list[bytes]:
        """A slack joint has none, so a client that cannot see it is not corrected for that."""
        return [
            joint_record(joint.key, numbers)
            for joint in self._joints_of(body)
            if body.address in self._holders(joint.a, joint.b) and any(numbers := joint.read())
        ]

    def _wake_wrong_sleepers(self, states: dict[Tracked, bytes]) -> None:
        sleepers = [each for each in states if each.raw.words[GROUP]]
        if sleepers:
            for tracked, present in zip(sleepers, self.save(sleepers), strict=True):
                if present != states[tracked]:
                    tracked.body.activate()

    def _foreign_touches(self, states: dict[Tracked, bytes]) -> Touches:
        """Touches among bodies that are not being restored. They carry on as they are."""
        restored = {each.raw.address for each in states}
        if restored.issuperset(self._raw.bodies.as_list()):
            return {}
        stamp, touches = self._raw.stamp, {}
        for arbiter in self._raw.cached_arbiters():
            a, b, body_a, body_b, flags, impulses = read_arbiter(arbiter, stamp)
            if flags != ENDED and body_a not in restored and body_b not in restored:
                first, second = sorted((self._shapes[a], self._shapes[b]))
                touches[first, second] = flags, tuple(impulses)
        return touches

    def _wake_touching(self, touches: Touches) -> None:
        """Drop the touches whose shapes are not here, and wake the bodies in solid ones."""
        shapes = self._shapes.shapes
        if any(is_stray(key) for pair in touches for key in pair):
            self._shapes.name_strays()
        anything_sleeps = len(self._raw.sleeping_groups) > 0
        for (first, second), (_, impulses) in list(touches.items()):
            a, b = shapes.get(first), shapes.get(second)
            if a is None or b is None or a.space is None or b.space is None:
                del touches[first, second]
            elif impulses and anything_sleeps:
                for body in (a.body, b.body):
                    if body is not None and body.is_sleeping:
                        body.activate()

    def _set_touches(self, touches: Touches) -> None:
        shapes, keys = self._shapes.shapes, self._shapes
        pairs = [
            (address_of(shapes[a]), address_of(shapes[b]), bool(impulses))
            for (a, b), (_, impulses) in sorted(touches.items())
        ]
        place_shapes = partial(self._rounding.place_shapes, self._raw.bodies.as_list())
        with handlers_muted(self.space):
            self._raw.set_touches(pairs, place_shapes)
        for arbiter in self._raw.cached_arbiters():
            a, b = (keys[shape] for shape in shapes_of(arbiter))
            if (saved := touches.get((a, b) if a < b else (b, a))) is not None:
                write_arbiter(arbiter, *saved)
