"""Chipmunk's space, and two ways into the middle of its step.

A step moves the bodies, places their shapes, finds the pairs that touch, and solves. It reaches
the second and third through the function table of its spatial index, so lending the index a table
of our own lets us act there.
"""

import contextlib
import ctypes
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pymunk

from .._types import Pointer
from .memory import (
    WORD,
    WORD_CODE,
    PointerArray,
    address_of,
    by_machine,
    ffi,
    function_at,
    lib,
    set_word,
    view,
    word,
)
from .raw_contacts import arbiter_at, contacts_of_step
from .raw_joints import set_place

# cpSpace.
SLEEP_TIME, DT = 5, by_machine(11, 10)
_STAMP, BODIES = by_machine((10, 12), (18, 22))
SLEEPING_GROUPS, SHAPE_COUNTER, STATIC_INDEX, INDEX, JOINTS = range(BODIES + 3, BODIES + 8)
CONTACT_BUFFER = BODIES + 9
# A spatial index opens with the address of its function table, which has these entries.
_TABLE = 0
_EACH, _REINDEX, _FIND_PAIRS, _TABLE_WORDS = 2, 6, 8, 11
# cpShape.
SENSOR_BYTE = by_machine(96, 88)

_word = ctypes.c_size_t
_IndexFunction = ctypes.CFUNCTYPE(None, _word, _word, _word)
_PairFunction = ctypes.CFUNCTYPE(ctypes.c_uint32, _word, _word, ctypes.c_uint32, _word)
_Visitor = ctypes.CFUNCTYPE(None, _word, _word)
_INDEX_SIGNATURE = "void(*)(uintptr_t, uintptr_t, uintptr_t)"
_PAIR_SIGNATURE = "uint32_t(*)(uintptr_t, uintptr_t, uint32_t, uintptr_t)"

# Runs the narrow phase for two shapes: collide(a, b, 0, space address).
Collide = Callable[[int, int, int, int], int]
# Runs once the bodies have moved, and must call its argument, which places their shapes.
OnMoved = Callable[[Callable[[], None]], None]
# Is given the pairs of shapes that are near each other, and collides those that it chooses.
OnPairs = Callable[[list[tuple[int, int]], Collide], None]


def _pointer_to(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


class RawSpace:
    """One space's memory. Its arrays list only what is awake."""

    def __init__(self, space: pymunk.Space) -> None:
        self.address = address_of(space)
        self._space = space
        self._bytes = view(self.address, WORD * (CONTACT_BUFFER + 1))
        self._words, self._numbers = self._bytes.cast(WORD_CODE), self._bytes.cast("d")
        self.bodies = PointerArray(self._words[BODIES])
        self.joints = PointerArray(self._words[JOINTS])
        self.sleeping_groups = PointerArray(self._words[SLEEPING_GROUPS])
        found: list[Pointer] = []
        self._found = found

        def note_pair(a: int, b: int, hint: int, data: int) -> int:
            found.append((a, b))
            return 0

        self._note_pair = _PairFunction(note_pair)
        self._note_item = _Visitor(lambda item, data: found.append(item))
        # Callbacks live only as long as their objects, so those are kept beside their addresses.
        self._note_pair_at = _pointer_to(self._note_pair)
        self._visit = function_at(_pointer_to(self._note_item), "void(*)(cpArbiter *, void *)")
        self._hooks = {
            _EACH: _IndexFunction(self._place_shapes),
            _FIND_PAIRS: _IndexFunction(self._find_pairs),
        }
        self._table = (_word * _TABLE_WORDS)()
        self._real_table = 0
        self._callbacks: tuple[OnMoved, OnPairs] | None = None
        self._search = True

    @property
    def stamp(self) -> int:
        """The number of the last step."""
        return self._words[_STAMP] & 0xFFFF_FFFF

    @property
    def sleep_enabled(self) -> bool:
        return self._numbers[SLEEP_TIME] != math.inf

    def prepare(self, dt: float) -> None:
        # The first step scales cached impulses by the step before it, as every later one does.
        self._numbers[DT] = dt
        # A contact is recognised by a hash of shape and corner numbers, and small ones collide.
        self._words[SHAPE_COUNTER] = max(self._words[SHAPE_COUNTER], 1 << 20)

    def order_joints(self, joints: list[int]) -> None:
        self.joints.overwrite(joints)
        for place, joint in enumerate(joints):
            set_place(joint, place)

    def contacts(self) -> list[tuple[int, int]]:
        """Those of the last step, as runs: each an address and a length."""
        return contacts_of_step(self._words[CONTACT_BUFFER], self.stamp)

    def cached_arbiters(self) -> list[Pointer]:
        """Every touch, solid or not, but for the solid ones of sleeping bodies."""
        self._found.clear()
        lib.cpSpaceEachCachedArbiter(self._space._space, self._visit, ffi.NULL)
        return [arbiter_at(address) for address in self._found]

    def intercept(
        self, step: Callable[[float], None], on_moved: OnMoved, on_pairs: OnPairs, search: bool
    ) -> None:
        """Run `step(dt)`, and have it call these. Without `search`, `on_pairs` gets no pairs."""
        table, ours = word(self._words[INDEX], _TABLE), ctypes.addressof(self._table)
        if table != self._real_table:
            self._real_table = table
            ctypes.memmove(self._table, table, WORD * _TABLE_WORDS)
            for entry, hook in self._hooks.items():
                self._table[entry] = _pointer_to(hook)
        self._callbacks, self._search = (on_moved, on_pairs), search
        set_word(self._words[INDEX], _TABLE, ours)
        try:
            step(self._numbers[DT])
        finally:
            self._callbacks = None
            if word(self._words[INDEX], _TABLE) == ours:
                set_word(self._words[INDEX], _TABLE, table)

    def set_touches(self, pairs: list[tuple[int, int, bool]], on_moved: OnMoved) -> None:
        """Replace the awake touches by those of these shapes, each solid or not.

        Two steps do it, with every body and joint hidden from them: one drops the old touches,
        one makes the new. The game's collision handlers must be muted.
        """

        def touch(_: object, collide: Collide) -> None:
            for a, b, solid in pairs:
                sensor = view(a + SENSOR_BYTE, 1)
                was = sensor[0]
                sensor[0] = was or not solid
                collide(a, b, 0, self.address)
                sensor[0] = was

        with self._nothing_moves():
            self._bare_step(lambda place_shapes: None, lambda pairs, collide: None)
            self._bare_step(on_moved, touch)
        function_at(word(self._real_table, _REINDEX), "void(*)(uintptr_t)")(self._words[INDEX])

    @contextlib.contextmanager
    def _nothing_moves(self) -> Iterator[None]:
        space = self._space
        bodies, joints = len(self.bodies), len(self.joints)
        iterations, sleep_time = space.iterations, self._numbers[SLEEP_TIME]
        self.bodies.set_length(0)
        self.joints.set_length(0)
        self._bytes.cast("i")[0] = 0  # The iterations, whose setter refuses zero.
        self._numbers[SLEEP_TIME] = math.inf
        try:
            yield
        finally:
            self.bodies.set_length(bodies)
            self.joints.set_length(joints)
            space.iterations, self._numbers[SLEEP_TIME] = iterations, sleep_time

    def _bare_step(self, on_moved: OnMoved, on_pairs: OnPairs) -> None:
        self.intercept(partial(lib.cpSpaceStep, self._space._space), on_moved, on_pairs, False)

    def _place_shapes(self, index: int, place_shape: int, data: int) -> None:
        assert self._callbacks is not None
        on_moved, _ = self._callbacks
        each = function_at(word(self._real_table, _EACH), _INDEX_SIGNATURE)
        on_moved(lambda: each(index, place_shape, data))

    def _find_pairs(self, index: int, collide: int, space: int) -> None:
        assert self._callbacks is not None
        _, on_pairs = self._callbacks
        # Chipmunk tells the kinds of index apart by their tables.
        set_word(index, _TABLE, self._real_table)
        self._found.clear()
        if self._search:
            find = function_at(word(self._real_table, _FIND_PAIRS), _INDEX_SIGNATURE)
            find(index, self._note_pair_at, 0)
        on_pairs(self._found, function_at(collide, _PAIR_SIGNATURE))
