"""Keys for shapes and joints that all peers agree on, whatever order they were added in.

What a prefab made is named after the prefab's sprite. Anything else is a stray, and is numbered
among the strays of the same bodies.
"""

from collections import Counter
from collections.abc import Iterable

import pymunk

from .approximate import Tracked
from .chipmunk import joint_count
from .memory import address_of
from .raw_joints import RawJoint

# A key is a sprite's key and then this many bits, whose upper half is for strays.
_PART_BITS = 20
_STRAY = 1 << _PART_BITS - 1
# Of a stray joint's bits, those below its kind, which count the joints that are just like it.
_TWIN_BITS = 15


def is_stray(shape_key: int) -> bool:
    return bool(shape_key & _STRAY)


def _owner_key(bodies: dict[int, Tracked], body: int) -> int:
    tracked = bodies.get(body)
    return tracked.key if tracked else 0


class ShapeKeys(dict[int, int]):
    """A shape's address to its key. Shapes are held, so that no address is reused unnoticed."""

    def __init__(self, space: pymunk.Space, bodies: dict[int, Tracked]) -> None:
        self.shapes: dict[int, pymunk.Shape] = {}
        self._space, self._bodies = space, bodies
        self._strays: set[pymunk.Shape] = set()

    def name(self, shapes: Iterable[pymunk.Shape | None], key: int) -> None:
        """None holds the place of one that is in another space."""
        for count, shape in enumerate(shapes):
            if shape is not None:
                self.forget([shape])
                self._add(shape, key << _PART_BITS | count)

    def forget(self, shapes: Iterable[pymunk.Shape]) -> None:
        for shape in shapes:
            self._strays.discard(shape)
            key = self.pop(address_of(shape), -1)
            if self.shapes.get(key) is shape:
                del self.shapes[key]

    def name_strays(self) -> None:
        self.forget(list(self._strays))
        named = set(self.shapes.values())
        counts: Counter[int] = Counter()
        for shape in self._space.shapes:
            if shape not in named:
                owner = _owner_key(self._bodies, address_of(shape.body)) if shape.body else 0
                counts[owner] += 1
                self._strays.add(shape)
                self._add(shape, owner << _PART_BITS | _STRAY | counts[owner])

    def __missing__(self, address: int) -> int:
        self.name_strays()
        return self.get(address, 0)

    def _add(self, shape: pymunk.Shape, key: int) -> None:
        self[address_of(shape)] = key
        self.shapes[key] = shape


class JointKeys(dict[int, RawJoint]):
    """A joint's address to its memory and key.

    A key is two numbers. The second is zero for a named joint. A stray's key comes from its two
    bodies and its kind, so only the order of joints that share all three matters.
    """

    def __init__(self, space: pymunk.Space, bodies: dict[int, Tracked]) -> None:
        self._space, self._bodies = space, bodies
        self._strays: set[int] = set()
        # How many joints the space held when the strays were named, or None if that is outdated.
        self._counted: int | None = None

    def name(self, joints: Iterable[pymunk.Constraint], key: int) -> None:
        for count, joint in enumerate(joints):
            raw = RawJoint(joint)
            raw.key = key << _PART_BITS | count, 0
            self[raw.address] = raw
            self._strays.discard(raw.address)

    def forget(self, joints: Iterable[pymunk.Constraint]) -> None:
        for address in map(address_of, joints):
            self.pop(address, None)
            self._strays.discard(address)

    def outdate_strays(self) -> None:
        """Call when a body that has joints gains or loses its key."""
        self._counted = None

    def refresh(self) -> None:
        """Name the strays again if one of them may have left."""
        if self._strays and self._counted != joint_count(self._space):
            self._name_strays()

    def __missing__(self, address: int) -> RawJoint:
        self._name_strays()
        if address not in self:
            raise KeyError(address)
        return self[address]

    def _name_strays(self) -> None:
        while self._strays:
            del self[self._strays.pop()]
        self._counted = joint_count(self._space)
        twins: Counter[tuple[int, int, int]] = Counter()
        for joint in self._space.constraints:
            if address_of(joint) in self:
                continue
            raw = RawJoint(joint)
            a, b = _owner_key(self._bodies, raw.a), _owner_key(self._bodies, raw.b)
            twins[a, b, raw.kind] += 1
            raw.key = a, b << _PART_BITS | _STRAY | raw.kind << _TWIN_BITS | twins[a, b, raw.kind]
            self[raw.address] = raw
            self._strays.add(raw.address)
