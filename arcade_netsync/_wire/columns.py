"""A table of small whole numbers as bits, by Rice coding.

Each column drops its minimum and splits the rest into `width` low bits, sent as they are, and a
high part, sent in unary. Columns that hold one value cost no bits per row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import Malformed
from .._limits import MAX_SLOTS
from .packing import shaped, within

Integers = NDArray[np.int64]

MAX_WIDTH = 44
_CONSTANT = 255
_BIT_PLACES = np.arange(64)


def zigzag(values: Integers) -> Integers:
    """0, -1, 1, -2 ... as 0, 1, 2, 3 ..."""
    return (values << 1) ^ (values >> 63)


def unzigzag(values: Integers) -> Integers:
    return (values >> 1) ^ -(values & 1)


def encode_columns(columns: Integers) -> list[Any]:
    """Takes one array row for each column, none of them negative."""
    count = columns.shape[1]
    floors = columns.min(axis=1)
    columns = columns - floors[:, None]
    totals = columns.sum(axis=1).tolist()
    widths = [max((total // count).bit_length() - 1, 0) if total else _CONSTANT for total in totals]
    varying = [number for number, total in enumerate(totals) if total]
    data = b""
    if varying:
        values, shifts = columns[varying], np.array([widths[each] for each in varying])[:, None]
        bits = np.unpackbits(values.astype("<i8").view(np.uint8), axis=1, bitorder="little")
        bits = bits.reshape(len(varying), count, 64)
        ends = ((values >> shifts) + 1).cumsum()
        unary = np.zeros(ends[-1], np.uint8)
        unary[ends - 1] = 1
        low = [bits[place, :, : widths[each]].ravel() for place, each in enumerate(varying)]
        data = np.packbits(np.concatenate([*low, unary])).tobytes()
    return [count, floors.tolist(), bytes(widths), data]


def decode_columns(encoded: Any, column_count: int) -> Integers:
    count, floors, widths, data = shaped(encoded, int, list, bytes, bytes)
    within(count, 1, MAX_SLOTS)
    if len(floors) != column_count or len(widths) != column_count:
        raise Malformed("wrong number of columns")
    columns = np.empty((column_count, count), np.int64)
    columns[:] = [[within(floor, 0, 1 << MAX_WIDTH)] for floor in floors]
    varying = [(number, width) for number, width in enumerate(widths) if width != _CONSTANT]
    bits = np.unpackbits(np.frombuffer(data, np.uint8))
    low_bits = count * sum(within(width, 0, MAX_WIDTH) for _, width in varying)
    ends = bits[low_bits:].nonzero()[0]
    if len(ends) != count * len(varying):
        raise Malformed("wrong number of rows")
    high = ends.copy()
    high[1:] -= ends[:-1] + 1
    start = 0
    for place, (number, width) in enumerate(varying):
        low = bits[start : start + count * width].reshape(count, width) @ (1 << _BIT_PLACES[:width])
        columns[number] += (high[place * count : (place + 1) * count] << width) + low
        start += count * width
    return columns
