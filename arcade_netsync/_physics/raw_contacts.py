"""Chipmunk's arbiters: each holds what is known about two shapes that touch.

An arbiter has one or two contacts, each with the impulses that the next step starts from. pymunk
declares both structures to cffi, so their offsets are asked for and not assumed.
"""

import functools
import struct

import pymunk

from .._types import Pointer
from .memory import WORD, WORD_CODE, Pairs, by_machine, ffi, read_struct, strided_pairs, word

# A touch's flags: Chipmunk's state in the low two bits, and one of our own.
_STATE_MASK, _IGNORED, _SEPARATED = 3, 2, 3
_REJECTED = 4
ENDED = -1
# pymunk 7 lets a handler switch a touch off until it ends.
_HAS_PROCESS_FLAG = hasattr(pymunk.Arbiter, "process_collision")
# A space keeps its contacts in a ring of buffers. Each opens with the stamp of the step that
# filled it, the next buffer, and the count of the contacts that follow.
_BUFFER_HEADER = struct.Struct(by_machine("=I4xQI4x", "=III4x"))


@functools.cache
def _offset(structure: str, field: str, size: int = WORD) -> int:
    offset: int = ffi.offsetof(structure, field) // size
    return offset


@functools.cache
def _arbiter_format() -> struct.Struct:
    text, end = "=", 0
    for name, code in (("a", 4 * WORD_CODE), ("count", "i"), ("stamp", "I"), ("state", "i")):
        start = ffi.offsetof("cpArbiter", name)
        text, end = f"{text}{start - end}x{code}", start + struct.calcsize(f"={code}")
    return struct.Struct(text)


def read_arbiter(
    arbiter: Pointer, stamp: int | None
) -> tuple[int, int, int, int, int, list[float]]:
    """Two shapes, their bodies, the touch's flags or `ENDED`, and its impulses.

    Given the space's stamp, impulses from before the last step are left out.
    """
    a, b, body_a, body_b, count, used, flags = _arbiter_format().unpack_from(ffi.buffer(arbiter))
    impulses: list[float] = []
    if count and stamp in (None, used):
        for contact in arbiter.contacts[0:count]:
            impulses += contact.jnAcc, contact.jtAcc
    if flags >= _SEPARATED:
        flags = ENDED
    elif not count and _HAS_PROCESS_FLAG and not arbiter.processCollision:
        flags |= _REJECTED
    return a, b, body_a, body_b, flags, impulses


def shapes_of(arbiter: Pointer) -> tuple[int, int]:
    a, b, *_ = _arbiter_format().unpack_from(ffi.buffer(arbiter))
    return a, b


def write_arbiter(arbiter: Pointer, flags: int, impulses: tuple[float, ...]) -> None:
    arbiter.state = min(flags & _STATE_MASK, _IGNORED)
    if flags & _REJECTED and _HAS_PROCESS_FLAG:
        arbiter.processCollision = 0
    if 2 * arbiter.count == len(impulses):
        for place in range(arbiter.count):
            contact = arbiter.contacts[place]
            contact.jnAcc, contact.jtAcc = impulses[2 * place : 2 * place + 2]


def arbiter_at(address: int) -> Pointer:
    return ffi.cast("cpArbiter *", address)


def follow_arbiters(first: int, body: int) -> list[tuple[int, int]]:
    """Each arbiter in a body's linked list, with the body on its other side."""
    body_a, body_b = _offset("cpArbiter", "body_a"), _offset("cpArbiter", "body_b")
    next_a, next_b = _offset("cpArbiter", "thread_a"), _offset("cpArbiter", "thread_b")
    found, arbiter = [], first
    while arbiter:
        is_a = word(arbiter, body_a) == body
        found.append((arbiter, word(arbiter, body_b if is_a else body_a)))
        arbiter = word(arbiter, next_a if is_a else next_b)
    return found


def clear_masses(arbiter: int) -> None:
    """Zero what a step works out anew. In contacts that fall asleep it is left over by chance."""
    raw = arbiter_at(arbiter)
    for contact in raw.contacts[0 : raw.count]:
        contact.nMass = contact.tMass = 0


def contacts_of_step(newest_buffer: int, stamp: int) -> list[tuple[int, int]]:
    """The address and length of each run of contacts that the step with this stamp has made."""
    runs, buffer = [], newest_buffer
    while True:
        filled, following, count = read_struct(buffer, _BUFFER_HEADER)
        if count and filled == stamp:
            runs.append((buffer + _BUFFER_HEADER.size, count))
        if following == newest_buffer:
            return runs
        buffer = following


@functools.lru_cache(maxsize=256)
def impulses_and_masses(first: int, count: int) -> tuple[Pairs, Pairs]:
    """Views of a run of contacts: their impulses, and the masses that those act on.

    Each pair has one number for the push along the normal and one for the friction.
    """
    contact = "struct cpContact"
    size = ffi.sizeof(contact)
    return (
        strided_pairs(first, _offset(contact, "jnAcc", 8), count, size),
        strided_pairs(first, _offset(contact, "nMass", 8), count, size),
    )
