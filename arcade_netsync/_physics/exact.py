"""Bit-exact saving, restoring and stepping of a pymunk space.

A step depends on more than poses and velocities. Here each hidden input is made explicit or fixed:

- Contacts and joints are solved in the order of keys that all peers agree on, not in the order
  of the spatial index, and no search hint is carried from one step to the next.
- Each body's state holds its contacts' impulses and flags, so stacks stay up and a touch that
  has begun does not begin again.
- A group that falls asleep is linked in key order, which is the order in which it will wake.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import pymunk

from .._errors import Malformed
from . import chipmunk
from .approximate import MOTION, Tracked, require_sane
from .chipmunk import ANGLE, GROUP, MOTION_BYTES, X, Y, address_of

# A record after a body's motion: two keys, flags, and the count of the numbers that follow.
_RECORD = struct.Struct("<QQBB")
_RECORDS = [struct.Struct(f"<QQBB{count}d") for count in range(5)]
_JOINT = 128
# A shape's key is its sprite's key and then this many bits, the upper half for later additions.
_SHAPE_BITS = 20

Touches = dict[tuple[int, int], tuple[int, tuple[float, ...]]]


class _ShapeKeys(dict[int, int]):
    """A shape's address to its key. Shapes are held, so that no address is reused unnoticed."""

    def __init__(self, space: pymunk.Space, bodies: dict[int, Tracked]) -> None:
        self.shapes: dict[int, pymunk.Shape] = {}
        self._space, self._bodies = space, bodies
        self._strays: list[pymunk.Shape] = []

    def add(self, shape: pymunk.Shape, key: int) -> None:
        self[address_of(shape)], self.shapes[key] = key, shape

    def discard(self, shape: pymunk.Shape) -> None:
        self.shapes.pop(self.pop(address_of(shape), -1), None)

    def __missing__(self, address: int) -> int:
        self.name_strays()
        return self.get(address, 0)

    def name_strays(self) -> None:
        """Number the shapes that were added outside any prefab, body by body."""
        for shape in self._strays:
            self.discard(shape)
        named = set(self.shapes.values())
        self._strays = [shape for shape in self._space.shapes if shape not in named]
        counts: Counter[int] = Counter()
        for shape in self._strays:
            tracked = self._bodies.get(address_of(shape.body)) if shape.body else None
            owner = tracked.key if tracked else 0
            counts[owner] += 1
            self.add(shape, owner << _SHAPE_BITS | 1 << _SHAPE_BITS - 1 | counts[owner])


class ExactSolver:
    def __init__(self, space: pymunk.Space) -> None:
        self.space = space
        # Otherwise an ended contact's impulse would linger, as state, for three more steps.
        space.collision_persistence = 1
        self._raw = chipmunk.RawSpace(space)
        self._bodies: dict[int, Tracked] = {}
        self._keys = _ShapeKeys(space, self._bodies)
        self._joints: list[pymunk.Constraint] = []
        self._joint_keys: dict[pymunk.Constraint, tuple[int, int]] = {}
        self._joint_places: dict[int, tuple[int, int]] = {}

    def track(self, tracked: Tracked) -> None:
        tracked.raw, tracked.resting = chipmunk.RawBody(tracked.body), None
        self._bodies[tracked.raw.address] = tracked

    def untrack(self, tracked: Tracked) -> None:
        self._bodies.pop(tracked.raw.address, None)

    def name_shapes(self, shapes: Iterable[pymunk.Shape], key: int) -> None:
        for number, shape in enumerate(shapes):
            self._keys.add(shape, key << _SHAPE_BITS | number)

    def forget_shapes(self, shapes: Iterable[pymunk.Shape]) -> None:
        for shape in shapes:
            self._keys.discard(shape)

    def step(self, dt: float, repeatable: bool) -> list[tuple[Any, float, float, float]]:
        """Advance, and list the entity, x, y and angle of each body that may have moved."""
        raw = self._raw
        before = raw.awake_bodies()
        raw.prepare(dt)
        if repeatable:
            self._order_joints()
            with raw.pairs_go_to(self._collide_in_order):
                self.space.step(dt)
        else:
            self.space.step(dt)
        after = raw.awake_bodies()
        stirred = after if after == before else dict.fromkeys(before + after)
        moved, dozed = [], defaultdict(list)
        for tracked in filter(None, map(self._bodies.get, stirred)):
            numbers, group, tracked.resting = tracked.raw.numbers, tracked.raw.words[GROUP], None
            moved.append((tracked.entity, numbers[X], numbers[Y], numbers[ANGLE]))
            if group and repeatable:
                dozed[group].append(tracked)
        for members in dozed.values():
            members[0].body.activate()
            _put_to_sleep(members)
        return moved

    def save(self, bodies: Sequence[Tracked]) -> list[bytes]:
        records: dict[int, list[bytes]] = defaultdict(list)
        stamp = self._raw.stamp
        for arbiter in self._raw.cached_arbiters():
            for body, record in self._records(arbiter, stamp):
                records[body].append(record)
        for joint, keys in self._keyed_joints().items():
            numbers, places = chipmunk.joint_memory(joint)
            record = _RECORDS[len(places)].pack(
                *keys, _JOINT, len(places), *(numbers[place] for place in places)
            )
            for body in self._speakers(address_of(joint.a), address_of(joint.b)):
                records[body].append(record)
        states = []
        for tracked in bodies:
            raw = tracked.raw
            motion, own = raw.motion(), records.get(raw.address, [])
            if raw.words[GROUP]:
                # A sleeper's solid contacts leave the cache, but stay linked to its body.
                if tracked.resting is None or tracked.resting[0] != motion:
                    linked = (pair for each in raw.arbiters() for pair in self._records(each, None))
                    tracked.resting = motion, [rec for body, rec in linked if body == raw.address]
                own = own + tracked.resting[1]
            states.append(b"".join((motion, b"\1" if raw.words[GROUP] else b"\0", *sorted(own))))
        return states

    def load(self, states: dict[Tracked, bytes], dt: float) -> None:
        raw = self._raw
        raw.prepare(dt)
        sleepers = [each for each in states if each.raw.words[GROUP]]
        for tracked, now in zip(sleepers, self.save(sleepers) if sleepers else (), strict=True):
            if now != states[tracked]:
                tracked.body.activate()
        touches, joints = self._foreign_touches(states), dict[tuple[int, int], Any]()
        loaded: dict[Tracked, bytes] = {}
        # A sleeper that is as it should be is left alone, unless something loaded leans on it.
        while waiting := [t for t in states if t not in loaded and not t.raw.words[GROUP]]:
            for tracked in waiting:
                loaded[tracked] = states[tracked]
                _parse(states[tracked], touches, joints)
            links = self._wake_touching(touches)
        if not loaded:
            return
        for tracked, state in loaded.items():
            tracked.raw.set_motion(state)
            tracked.resting = None
        self._set_touches(touches)
        for joint, keys in self._keyed_joints().items():
            numbers, places = chipmunk.joint_memory(joint)
            for place, number in zip(places, joints.get(keys, ()), strict=False):
                numbers[place] = number
            links.append((joint.a, joint.b))
        for tracked, state in loaded.items():
            tracked.raw.set_idle_time(state)
        asleep = [tracked for tracked, state in loaded.items() if state[MOTION_BYTES]]
        if asleep and raw.sleep_enabled:
            for members in _sleeping_groups(asleep, links):
                _put_to_sleep(members)

    def _collide_in_order(self, pairs: list[tuple[int, int]], collide: chipmunk.Collide) -> None:
        keys, space = self._keys, self._raw.address
        ordered = [
            (first, second, a, b)
            if (first := keys[a]) < (second := keys[b])
            else (second, first, b, a)
            for a, b in pairs
        ]
        ordered.sort()
        for _, _, a, b in ordered:
            collide(a, b, 0, space)

    def _records(self, arbiter: Any, stamp: int | None) -> list[tuple[int, bytes]]:
        a, b, body_a, body_b, flags, impulses = chipmunk.read_arbiter(arbiter, stamp)
        if flags < 0:
            return []
        first, second, count = self._keys[a], self._keys[b], len(impulses)
        if first > second:
            first, second, body_a, body_b = second, first, body_b, body_a
        record = _RECORDS[count].pack(first, second, flags, count, *impulses)
        return [(body, record) for body in self._speakers(body_a, body_b)]

    def _speakers(self, a: int, b: int) -> tuple[int, ...]:
        """The bodies whose states hold what is between them."""
        tracked = self._bodies.get(a)
        return (a,) if tracked is not None and tracked.shared else (a, b)

    def _foreign_touches(self, states: dict[Tracked, bytes]) -> Touches:
        """Touches among bodies that are not being restored. They carry on as they are."""
        restored, stamp, touches = {each.raw.address for each in states}, self._raw.stamp, {}
        if restored.issuperset(self._raw.awake_bodies()):
            return {}
        for arbiter in self._raw.cached_arbiters():
            a, b, body_a, body_b, flags, impulses = chipmunk.read_arbiter(arbiter, stamp)
            if flags >= 0 and body_a not in restored and body_b not in restored:
                first, second = sorted((self._keys[a], self._keys[b]))
                touches[first, second] = flags, tuple(impulses)
        return touches

    def _wake_touching(self, touches: Touches) -> list[tuple[Any, Any]]:
        """Drop the touches whose shapes are not here, and list the bodies in solid ones."""
        shapes, links = self._keys.shapes, []
        if any(key >> _SHAPE_BITS - 1 & 1 for pair in touches for key in pair):
            self._keys.name_strays()
        for pair, (_, impulses) in list(touches.items()):
            a, b = shapes.get(pair[0]), shapes.get(pair[1])
            if a is None or b is None or a.space is None or b.space is None:
                del touches[pair]
            elif impulses and self._raw.sleep_enabled:
                links.append((a.body, b.body))
                for body in links[-1]:
                    if body is not None and body.is_sleeping:
                        body.activate()
        return links

    def _set_touches(self, touches: Touches) -> None:
        shapes, keys = self._keys.shapes, self._keys
        self._raw.set_touches(
            [
                (address_of(shapes[a]), address_of(shapes[b]), bool(touches[a, b][1]))
                for a, b in sorted(touches)
            ]
        )
        for arbiter in self._raw.cached_arbiters():
            a, b = (keys[shape] for shape in chipmunk.read_arbiter(arbiter, -1)[:2])
            if (saved := touches.get((a, b) if a < b else (b, a))) is not None:
                chipmunk.write_arbiter(arbiter, *saved)

    def _keyed_joints(self) -> dict[pymunk.Constraint, tuple[int, int]]:
        joints = list(self.space.constraints)
        if joints != self._joints:
            self._joints, self._joint_keys = joints, {}
            counts: Counter[tuple[int, int]] = Counter()
            for joint in joints:
                ends = (self._bodies.get(address_of(body)) for body in (joint.a, joint.b))
                a, b = (tracked.key if tracked else 0 for tracked in ends)
                counts[a, b] += 1
                self._joint_keys[joint] = a, b << _SHAPE_BITS | counts[a, b]
            self._joint_places = {address_of(j): keys for j, keys in self._joint_keys.items()}
        return self._joint_keys

    def _order_joints(self) -> None:
        awake = self._raw.awake_joints()
        if len(awake) > 1:
            self._keyed_joints()
            ordered = sorted(awake, key=self._joint_places.__getitem__)
            if ordered != awake:
                self._raw.order_joints(ordered)


def _parse(state: bytes, touches: Touches, joints: dict[tuple[int, int], Any]) -> None:
    try:
        require_sane(MOTION.unpack_from(state))
        at = MOTION.size
        while at < len(state):
            layout = _RECORDS[_RECORD.unpack_from(state, at)[3]]
            a, b, flags, _, *numbers = layout.unpack_from(state, at)
            require_sane(numbers)
            if flags == _JOINT:
                joints[a, b] = numbers
            elif a < b:
                touches[a, b] = flags, tuple(numbers)
            at += layout.size
    except (struct.error, IndexError) as error:
        raise Malformed("bad body state") from error


def _sleeping_groups(asleep: list[Tracked], links: list[tuple[Any, Any]]) -> list[list[Tracked]]:
    """Bodies that touch or are joined sleep together, and not at all beside one that is awake."""
    neighbours = defaultdict(list)
    for a, b in links:
        if pymunk.Body.STATIC not in (a.body_type, b.body_type):
            neighbours[a].append(b)
            neighbours[b].append(a)
    sleepy = {each.body: each for each in asleep if each.body.body_type == pymunk.Body.DYNAMIC}
    groups, seen = [], set()
    for start in sleepy:
        if start in seen:
            continue
        group = [start]
        seen.add(start)
        for body in group:
            fresh = dict.fromkeys(other for other in neighbours[body] if other not in seen)
            seen.update(fresh)
            group += fresh
        if all(body in sleepy for body in group):
            groups.append([sleepy[body] for body in group])
    return groups


def _put_to_sleep(members: list[Tracked]) -> None:
    first, *rest = sorted(members, key=lambda tracked: tracked.key)
    first.body.sleep()
    for tracked in rest:
        tracked.body.sleep_with_group(first.body)
