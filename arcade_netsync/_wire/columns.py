"""Tables of small whole numbers as bits, by Rice coding.

Each column drops its minimum and splits the rest into `width` low bits, sent as they are, and a
high part, sent in unary. Columns that hold one value cost no bits per row. All low bits come
first, column by column, then all high parts; bytes fill from their lowest bit.

A table is its number of rows, a *head* for each column, and the bytes. A head is -1 minus the one
value, or else the minimum times 45, plus the width.
"""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import Malformed
from .._limits import MAX_SLOTS
from .._types import Raw
from .packing import shaped, within

Integers = NDArray[np.int64]

# With a shift of up to 7 bits, a value of this width is still exact as a float.
MAX_WIDTH = 44
_WIDTHS = MAX_WIDTH + 1
# The type is spelled out, since the default of NumPy 1 on Windows has only 32 bits.
_BIT_VALUES = 1 << np.arange(MAX_WIDTH, dtype=np.int64)


def zigzag(values: Integers) -> Integers:
    """0, -1, 1, -2 ... as 0, 1, 2, 3 ..."""
    return (values << 1) ^ (values >> 63)


def unzigzag(values: Integers) -> Integers:
    return (values >> 1) ^ -(values & 1)


def encode_columns(columns: Integers, starts: Integers, counts: Integers) -> list[list[Raw]]:
    """Encode several tables at once, since NumPy's cost is mostly per call.

    `columns` has an array row for each column, with no negative number. The tables lie side by
    side in it, at `starts`, and none is empty.
    """
    floors = np.minimum.reduceat(columns, starts, axis=1)
    columns = columns - floors.repeat(counts, axis=1)
    totals = np.add.reduceat(columns, starts, axis=1)
    widths = np.maximum(np.frexp(totals // counts)[1] - 1, 0).astype(np.int64)
    varying = totals > 0
    heads = np.where(varying, floors * _WIDTHS + widths, -1 - floors).T.tolist()
    used = varying.any(axis=1)
    data, edges = _rice_code(columns[used], widths[used], varying[used], starts, counts)
    tables = zip(counts.tolist(), heads, pairwise(edges), strict=True)
    return [[count, *head, data[start:end]] for count, head, (start, end) in tables]


def _rice_code(
    columns: Integers, widths: Integers, varying: Any, starts: Integers, counts: Integers
) -> tuple[bytes, list[int]]:
    """The bytes of all tables, and the edges between them."""
    shifts, sent = widths.repeat(counts, axis=1), varying.repeat(counts, axis=1)
    high = columns >> shifts
    lengths = np.concatenate([shifts, high + sent])
    # Bits in each column of each table, and from those, where each value ends.
    sizes = np.add.reduceat(lengths, starts, axis=1)
    edges = [0, *accumulate(bits + 7 >> 3 for bits in sizes.sum(axis=0).tolist())]
    origins = sizes.cumsum(axis=0) - sizes.cumsum(axis=1) + [8 * edge for edge in edges[:-1]]
    ends = lengths.cumsum(axis=1)
    ends += origins.repeat(counts, axis=1)
    low_ends, high_ends = ends[: len(columns)], ends[len(columns) :]
    low, places = columns - (high << shifts), low_ends - shifts
    data = _bytes_with(low.ravel(), places.ravel(), edges[-1], int(widths.max(initial=0)))
    stops = np.zeros(8 * len(data), bool)
    stops[high_ends[sent] - 1] = True
    data |= np.packbits(stops, bitorder="little")
    return data.tobytes(), edges


def _bytes_with(values: Integers, places: Integers, size: int, widest: int) -> NDArray[np.uint8]:
    """Each value at its bit's place. No two overlap, so adding them up sets their bits."""
    sums = np.bincount(places >> 3, values << (places & 7), size + 1)
    spread = sums.astype("<u8").view(np.uint8).reshape(-1, 8)
    data = spread[:, 0].copy()
    for byte in range(1, (widest + 14) // 8):
        data[byte:] |= spread[:-byte, byte]
    return data


def decode_columns(encoded: Raw, column_count: int) -> Integers:
    count, *heads, data = shaped(encoded, int, *[int] * column_count, bytes)
    within(count, 1, MAX_SLOTS)
    floors = [head // _WIDTHS if head >= 0 else -1 - head for head in heads]
    columns = np.empty((column_count, count), np.int64)
    columns[:] = [[within(floor, 0, 1 << MAX_WIDTH)] for floor in floors]
    varying = [(number, head % _WIDTHS) for number, head in enumerate(heads) if head >= 0]
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    low_bits = count * sum(width for _, width in varying)
    ends = bits[low_bits:].nonzero()[0]
    if len(ends) != count * len(varying):
        raise Malformed("wrong number of rows")
    high = ends.copy()
    high[1:] -= ends[:-1] + 1
    start = 0
    for place, (number, width) in enumerate(varying):
        low = bits[start : start + count * width].reshape(count, width) @ _BIT_VALUES[:width]
        columns[number] += (high[place * count : (place + 1) * count] << width) + low
        start += count * width
    return columns
