"""Every use of pymunk's private fields and of the C structures behind them.

`layout_matches` checks the offsets below against pymunk's public getters before any is trusted.
Addresses are plain integers, and offsets count 8-byte words unless they say otherwise.
"""

import contextlib
import ctypes
import functools
import struct
from collections.abc import Callable, Iterator
from typing import Any

import pymunk

try:
    from pymunk._chipmunk_cffi import ffi, lib
except ImportError:  # layout_matches() then fails, and nothing else here runs.
    ffi = lib = None

# cpBody.
_MOTION, _BIAS, _IDLE = slice(8 * 8, 17 * 8), slice(24 * 8, 27 * 8), slice(33 * 8, 34 * 8)
ANGLE, X, Y, GROUP = 14, 21, 22, 31
_ARBITERS, _BODY_WORDS = 29, 34
MOTION_BYTES = 13 * 8
# cpSpace, and the function table of its spatial index.
_SLEEP_TIME, _DT, _AWAKE, _SHAPE_COUNTER, _STATIC_INDEX, _INDEX, _JOINTS = 5, 11, 12, 16, 17, 18, 19
_STAMP_BYTE = 80
_COUNT, _REINDEX, _FIND_PAIRS, _TABLE_WORDS = 1, 6, 8, 11
# cpShape and cpConstraint, in bytes.
_SENSOR_BYTE, _JOINT_PLACE_BYTE, _JOINT_BYTES = 96, 76, 104
# What each joint carries from step to step, after the common part. Its impulse comes last.
_JOINT_MEMORY = {
    pymunk.PinJoint: (12,),
    pymunk.SlideJoint: (13,),
    pymunk.PivotJoint: (12, 13),
    pymunk.GrooveJoint: (19, 20),
    pymunk.RotaryLimitJoint: (4,),
    pymunk.RatchetJoint: (0, 5),
    pymunk.GearJoint: (5,),
    pymunk.SimpleMotor: (0, 2),
}
IGNORED, _SEPARATED = 2, 3
REJECTED = 4

_word = ctypes.c_size_t
_PairFunction = ctypes.CFUNCTYPE(ctypes.c_uint32, _word, _word, ctypes.c_uint32, _word)
_FindPairs = ctypes.CFUNCTYPE(None, _word, _word, _word)
_Visit = ctypes.CFUNCTYPE(None, _word, _word)

# Runs the narrow phase for two shapes: collide(a, b, 0, space address).
Collide = Callable[[int, int, int, int], int]


def address_of(thing: Any) -> int:
    for name in ("_shape", "_constraint", "_body", "_space"):
        if isinstance(pointer := getattr(thing, name, None), ffi.CData):
            return int(ffi.cast("uintptr_t", pointer))
    raise AttributeError(thing)


def is_locked(space: pymunk.Space) -> bool:
    return bool(getattr(space, "_locked", False))


def _memory(address: int, size: int) -> memoryview:
    return memoryview(ffi.buffer(ffi.cast("char *", address), size))


def _words(address: int, count: int) -> memoryview:
    return _memory(address, 8 * count).cast("Q")


@functools.cache
def _function(address: int, signature: str) -> Any:
    return ffi.cast(signature, address)


def _pointer_to(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


class RawBody:
    def __init__(self, body: pymunk.Body) -> None:
        self.address = address_of(body)
        self._body = body  # Keeps the memory alive.
        self._bytes = _memory(self.address, 8 * _BODY_WORDS)
        self.numbers, self.words = self._bytes.cast("d"), self._bytes.cast("Q")

    def motion(self) -> bytes:
        """Pose, velocity, pending force, the velocity that undoes overlaps, and idle time."""
        data = self._bytes
        return b"".join((data[_MOTION], data[_BIAS], data[_IDLE]))

    def set_motion(self, motion: bytes) -> None:
        self._bytes[_MOTION], self._bytes[_BIAS] = motion[:72], motion[72:96]
        lib.cpBodySetAngle(self._body._body, self.numbers[ANGLE])  # Rebuilds the transform.

    def set_idle_time(self, motion: bytes) -> None:
        """Comes last, because touching any body resets the idle time of its neighbours."""
        self._bytes[_IDLE] = motion[96:104]

    def arbiters(self) -> list[Any]:
        found, arbiter = [], ffi.cast("cpArbiter *", self.words[_ARBITERS])
        while arbiter:
            found.append(arbiter)
            first = arbiter.body_a == self._body._body
            arbiter = arbiter.thread_a.next if first else arbiter.thread_b.next
        return found


def joint_memory(joint: pymunk.Constraint) -> tuple[Any, tuple[int, ...]]:
    """A joint's numbers, and which of them to save."""
    places = next((_JOINT_MEMORY[cls] for cls in type(joint).__mro__ if cls in _JOINT_MEMORY), ())
    return ffi.cast("double *", address_of(joint) + _JOINT_BYTES), places


@functools.cache
def _arbiter_format() -> struct.Struct:
    text, end = "=", 0
    for name, code in (("a", "QQQQ"), ("count", "i"), ("stamp", "I"), ("state", "i")):
        start = ffi.offsetof("cpArbiter", name)
        text, end = f"{text}{start - end}x{code}", start + struct.calcsize(f"={code}")
    return struct.Struct(text)


@functools.cache
def _has_process_flag() -> bool:
    return hasattr(pymunk.Arbiter, "process_collision")


def read_arbiter(arbiter: Any, stamp: int | None) -> tuple[int, int, int, int, int, list[float]]:
    """Two shapes, their bodies, the touch's flags (-1 once it has ended), and its impulses."""
    a, b, body_a, body_b, count, used, flags = _arbiter_format().unpack_from(ffi.buffer(arbiter))
    impulses: list[float] = []
    if count and stamp in (None, used):
        for contact in arbiter.contacts[0:count]:
            impulses += contact.jnAcc, contact.jtAcc
    if flags >= _SEPARATED:
        flags = -1
    elif not count and _has_process_flag() and not arbiter.processCollision:
        flags |= REJECTED
    return a, b, body_a, body_b, flags, impulses


def write_arbiter(arbiter: Any, flags: int, impulses: tuple[float, ...]) -> None:
    arbiter.state = min(flags & 3, IGNORED)
    if flags & REJECTED and _has_process_flag():
        arbiter.processCollision = 0
    if 2 * arbiter.count == len(impulses):
        for place in range(arbiter.count):
            contact = arbiter.contacts[place]
            contact.jnAcc, contact.jtAcc = impulses[2 * place : 2 * place + 2]


class RawSpace:
    def __init__(self, space: pymunk.Space) -> None:
        self.address = address_of(space)
        self._space = space
        self._bytes = _memory(self.address, 8 * (_JOINTS + 1))
        self._words, self._numbers = self._bytes.cast("Q"), self._bytes.cast("d")
        self._awake = ffi.cast("cpArray *", self._words[_AWAKE])
        self._joints = ffi.cast("cpArray *", self._words[_JOINTS])
        found: list[Any] = []
        self._found = found

        def note_pair(a: int, b: int, hint: int, data: int) -> int:
            found.append((a, b))
            return 0

        self._note_pair = _PairFunction(note_pair)
        self._note_item = _Visit(lambda item, data: found.append(item))
        self._intercept = _FindPairs(self._find_pairs)
        self._table = (_word * _TABLE_WORDS)()
        self._real_table = self._real_find = 0
        self._on_pairs: Callable[[list[tuple[int, int]], Collide], None] | None = None
        self._search = True

    @property
    def stamp(self) -> int:
        return int.from_bytes(self._bytes[_STAMP_BYTE : _STAMP_BYTE + 4], "little")

    @property
    def sleep_enabled(self) -> bool:
        return self._numbers[_SLEEP_TIME] != float("inf")

    def prepare(self, dt: float) -> None:
        # The first step scales cached impulses by the step before it, as every later one does.
        self._numbers[_DT] = dt
        # A contact is recognised by a hash of shape and corner numbers, and small ones collide.
        self._words[_SHAPE_COUNTER] = max(self._words[_SHAPE_COUNTER], 1 << 20)

    def awake_bodies(self) -> list[int]:
        return _addresses(self._awake)

    def awake_joints(self) -> list[int]:
        return _addresses(self._joints)

    def order_joints(self, joints: list[int]) -> None:
        ffi.cast("uintptr_t *", self._joints.arr)[0 : len(joints)] = joints
        for place, joint in enumerate(joints):  # pymunk 7 keeps it here; 6 has padding.
            ffi.cast("int *", joint + _JOINT_PLACE_BYTE)[0] = place

    def cached_arbiters(self) -> list[Any]:
        self._found.clear()
        visit = _function(_pointer_to(self._note_item), "void(*)(cpArbiter *, void *)")
        lib.cpSpaceEachCachedArbiter(self._space._space, visit, ffi.NULL)
        return [ffi.cast("cpArbiter *", address) for address in self._found]

    @contextlib.contextmanager
    def pairs_go_to(
        self, on_pairs: Callable[[list[tuple[int, int]], Collide], None], search: bool = True
    ) -> Iterator[None]:
        """During one step, `on_pairs` decides which nearby shapes collide, and in which order."""
        index = _words(self._words[_INDEX], 1)
        if index[0] != self._real_table:
            self._real_table = index[0]
            ctypes.memmove(self._table, index[0], 8 * _TABLE_WORDS)
            self._real_find = self._table[_FIND_PAIRS]
            self._table[_FIND_PAIRS] = _pointer_to(self._intercept)
        self._on_pairs, self._search = on_pairs, search
        index[0] = ctypes.addressof(self._table)
        try:
            yield
        finally:
            index[0], self._on_pairs = self._real_table, None

    def _find_pairs(self, index: int, collide: int, space: int) -> None:
        _words(index, 1)[0] = self._real_table  # Chipmunk tells index types apart by this pointer.
        self._found.clear()
        if self._search:
            find = _function(self._real_find, "void(*)(uintptr_t, uintptr_t, uintptr_t)")
            find(index, _pointer_to(self._note_pair), 0)
        if self._on_pairs is not None:
            signature = "uint32_t(*)(uintptr_t, uintptr_t, uint32_t, uintptr_t)"
            self._on_pairs(self._found, _function(collide, signature))

    def set_touches(self, pairs: list[tuple[int, int, bool]]) -> None:
        """Replace the awake contacts by those of these shapes, each solid or not.

        Two steps do it, with every body and joint hidden from them: one drops the old contacts,
        one makes the new.
        """

        def touch(_: object, collide: Collide) -> None:
            for a, b, solid in pairs:
                sensor = _memory(a + _SENSOR_BYTE, 1)
                was, sensor[0] = sensor[0], sensor[0] or not solid
                collide(a, b, 0, self.address)
                sensor[0] = was

        space, numbers = self._space, self._numbers
        saved = self._awake.num, self._joints.num, space.iterations, numbers[_SLEEP_TIME]
        self._awake.num = self._joints.num = self._bytes.cast("i")[0] = 0
        numbers[_SLEEP_TIME] = float("inf")
        try:
            with handlers_muted(space):
                for on_pairs in (lambda *_: None, touch):
                    with self.pairs_go_to(on_pairs, search=False):
                        lib.cpSpaceStep(space._space, numbers[_DT])
        finally:
            self._awake.num, self._joints.num, space.iterations, numbers[_SLEEP_TIME] = saved
        index = self._words[_INDEX]
        _function(self._table[_REINDEX], "void(*)(uintptr_t)")(index)


def _addresses(array: Any) -> list[int]:
    found: list[int] = ffi.unpack(ffi.cast("uintptr_t *", array.arr), array.num)
    return found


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
    """Whether this pymunk is laid out as expected. Reads come first, calls only after them."""
    try:
        return ctypes.sizeof(_word) == 8 and _probe()
    except Exception:
        return False


def _probe() -> bool:
    space, body = pymunk.Space(), pymunk.Body(2, 3)
    space.sleep_time_threshold, space.iterations = 7, 9
    floor, ball = pymunk.Circle(space.static_body, 5), pymunk.Circle(body, 5)
    body.position, body.velocity, body.angle = (1, 2), (-3, -4), 0.5
    motor = pymunk.SimpleMotor(body, space.static_body, 6)
    space.add(body, floor, ball, motor)
    space.step(0.25)
    body.force, body.torque = (11, 12), 13
    raw, own, words = RawSpace(space), RawBody(body), _words(address_of(space), _JOINTS + 1)
    seen = *body.position, *body.velocity, 11, 12, body.angle, body.angular_velocity, 13
    if (
        struct.unpack("9d", own.motion()[:72]) != seen
        or (own.numbers[X], own.numbers[Y]) != body.position
        or (own.words[27], own.words[GROUP], own.words[30]) != (raw.address, 0, address_of(motor))
        or (raw._numbers[_SLEEP_TIME], raw._numbers[_DT], raw.stamp) != (7, 0.25, 1)
        or words[_SHAPE_COUNTER] != 2
        or (raw.awake_bodies(), raw.awake_joints()) != ([own.address], [address_of(motor)])
        or _words(words[_INDEX], 3)[2] != words[_STATIC_INDEX]
        or not _joints_match(body, space.static_body)
    ):
        return False
    floor.sensor = True
    if [_memory(address_of(shape) + _SENSOR_BYTE, 1)[0] for shape in (floor, ball)] != [1, 0]:
        return False
    floor.sensor = False
    count = _words(_words(words[_INDEX], 1)[0], _TABLE_WORDS)[_COUNT]
    if _function(count, "int(*)(uintptr_t)")(words[_INDEX]) != 1:
        return False
    raw.set_touches([(address_of(floor), address_of(ball), True)])
    (arbiter,) = own.arbiters()
    write_arbiter(arbiter, 1, (2.0, 3.0))
    touch = read_arbiter(raw.cached_arbiters()[0], raw.stamp)
    body.sleep()
    return touch[4:] == (1, [2.0, 3.0]) and own.words[GROUP] == own.address


def _joints_match(a: pymunk.Body, b: pymunk.Body) -> bool:
    zero, one = (0, 0), (1, 1)
    arguments = (), (zero, zero, 0, 1), (zero,), (zero, one, zero), (0, 1), (0, 1), (0, 1), (1,)
    for cls, rest in zip(_JOINT_MEMORY, arguments, strict=True):
        joint = cls(a, b, *rest)
        numbers, places = joint_memory(joint)
        if _words(address_of(joint), 4)[2] != address_of(a) or numbers[places[-1]]:
            return False
        numbers[places[-1]] = 5.0
        if joint.impulse != 5.0:
            return False
    return True
