"""Reading and writing the C structures behind pymunk's objects.

An address is a plain integer. Unless its name says bytes, an offset counts fields of its own kind:
numbers, of 8 bytes, or words, which are as long as a pointer. Nothing here checks either:
`chipmunk.layout_matches` must have passed first.
"""

import ctypes
import functools
import struct
import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._types import Pointer

try:
    from pymunk._chipmunk_cffi import ffi, lib
except ImportError:  # layout_matches() then fails, and nothing else here runs.
    ffi = lib = None

__all__ = ["ffi", "lib"]

# A word's bytes, and its letter for `struct`.
WORD = ctypes.sizeof(ctypes.c_void_p)
WORD_CODE: Literal["Q", "I"] = "Q" if WORD == 8 else "I"
# Other 32-bit systems align numbers in other ways.
IS_KNOWN_MACHINE = WORD == 8 or sys.platform == "emscripten"
_WORD_SHIFT = WORD.bit_length() - 1
_SKIPPED_WORDS = 8 // WORD

T = TypeVar("T")
# Positions of numbers in memory, as `places` gives them, for reading or writing many in one call.
Places = NDArray[np.int64]
Numbers = NDArray[np.float64]
# Two neighbouring numbers, as one complex number: NumPy is quickest in one dimension.
Pairs = NDArray[np.complex128]


def by_machine(wide: T, wasm: T) -> T:
    """The first with 64-bit pointers, and the second in a browser."""
    return wide if WORD == 8 else wasm


def _whole_memory() -> memoryview:
    """One view of every address. It skips the first 8 bytes, as NumPy refuses a null pointer."""
    size = by_machine(2**60, 2**31) - 8
    return memoryview((ctypes.c_char * size).from_address(8)).cast("B")


_WORDS = _whole_memory().cast(WORD_CODE)
_NUMBERS = _whole_memory().cast("d")
# Only methods of the arrays are kept, since a debugger would crash on printing the arrays.
read_numbers = np.frombuffer(_WORDS, np.float64).__getitem__
write_numbers = np.frombuffer(_WORDS, np.float64).__setitem__


def place_of(address: int, offset: int) -> int:
    return (address >> 3) + offset - 1


def places(addresses: Sequence[int], *offsets: int) -> Places:
    """Where some fields of some structures are: the first field of each, then the second."""
    first_words = (np.asarray(addresses, np.int64) >> 3) - 1
    found: Places = np.add.outer(offsets, first_words).ravel()
    return found


def strided_pairs(address: int, offset: int, count: int, stride: int) -> Pairs:
    """A writable view of two numbers in each of `count` structures, `stride` bytes apart."""
    return np.ndarray(count, np.complex128, _WORDS, 8 * place_of(address, offset), stride)


def word(address: int, offset: int) -> int:
    return _WORDS[(address >> _WORD_SHIFT) + offset - _SKIPPED_WORDS]


def set_word(address: int, offset: int, value: int) -> None:
    _WORDS[(address >> _WORD_SHIFT) + offset - _SKIPPED_WORDS] = value


def number(address: int, offset: int) -> float:
    return _NUMBERS[(address >> 3) + offset - 1]


def set_number(address: int, offset: int, value: float) -> None:
    _NUMBERS[(address >> 3) + offset - 1] = value


def read_struct(address: int, layout: struct.Struct) -> tuple[Any, ...]:
    return layout.unpack_from(_WORDS, address - 8)


def view(address: int, size: int) -> memoryview:
    """`size` bytes, which can be written to."""
    return memoryview(ffi.buffer(ffi.cast("char *", address), size))


def address_of(thing: Pointer) -> int:
    """The address of a pymunk shape, joint, body or space."""
    for name in ("_shape", "_constraint", "_body", "_space"):
        if isinstance(pointer := getattr(thing, name, None), ffi.CData):
            return int(ffi.cast("uintptr_t", pointer))
    raise AttributeError(thing)


@functools.cache
def function_at(address: int, signature: str) -> Pointer:
    return ffi.cast(signature, address)


@functools.cache
def function_named(name: str, signature: str) -> Pointer:
    """One of Chipmunk's functions, retyped so that it takes addresses in place of pointers."""
    return ffi.cast(signature, ffi.addressof(lib, name))


class PointerArray:
    """One of the arrays in which a space lists its bodies, joints or contacts."""

    def __init__(self, address: int) -> None:
        self._array = ffi.cast("cpArray *", address)

    def __len__(self) -> int:
        length: int = self._array.num
        return length

    def set_length(self, length: int) -> None:
        self._array.num = length

    def as_list(self) -> list[int]:
        found: list[int] = ffi.unpack(ffi.cast("uintptr_t *", self._array.arr), self._array.num)
        return found

    def overwrite(self, addresses: list[int]) -> None:
        ffi.cast("uintptr_t *", self._array.arr)[0 : len(addresses)] = addresses
