"""Turns what clients lack into the sections of their snapshots.

All the drafts of one tick lie end to end in the same arrays, because NumPy's cost is mostly per
call. A *place* is a position in those arrays.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from .._wire.columns import Integers
from .._wire.snapshots import MAX_PIECE, NO_RECORD, Record, pack_section
from .records import LEAVING, Records, keys_for
from .table import Table

# Bytes that a pose is taken to cost when choosing what fits in the budget.
_POSE_BYTES = 3.6
# Bytes kept free in a section, so that the personal half usually fits beside it.
_SECTION_BYTES = MAX_PIECE - 24

EVERY_SLOT = slice(0, None)


class PackedSection(NamedTuple):
    """A section, ready to send."""

    data: bytes
    # The slots that it brings up to date: a range, or only those mentioned.
    covers: slice | Integers


@dataclass(eq=False)
class Draft:
    """What one client lacks, or several that lack the same."""

    # Rows: the slots in order, their two newest acknowledged snapshots, and the snapshots of their
    # last announcement and of their last edit that this client may see, which is LEAVING for those
    # that it should not have.
    wanted: Integers
    allowance: float
    # Given slots, their baselines and the usual records, it puts in those for this client alone.
    personalise: Callable[[list[int], list[int], list[Record], Records], None]
    # Orders slots, given their baselines, with the most urgent first.
    by_urgency: Callable[[Integers, Integers], Integers]
    # The newest snapshot up to which no record is missing, if these slots are left out.
    horizon_without: Callable[[Integers], int]
    # None until anything is left out. Then the least of those.
    horizon: int | None = None
    sections: list[PackedSection] = field(default_factory=list)
    size: int = 0

    @property
    def whole(self) -> bool:
        return self.horizon is None

    def leave_out(self, slots: Integers) -> None:
        horizon = self.horizon_without(slots)
        self.horizon = horizon if self.horizon is None else min(horizon, self.horizon)


class _Span(NamedTuple):
    """The places that go in one section, and the slots that it speaks for."""

    draft: Draft
    first: int
    end: int
    start_slot: int
    stop_slot: int | None


def compose(table: Table, drafts: list[Draft], records: Records) -> None:
    """Fill in each draft's sections."""
    if not drafts:
        return
    batch = _Batch(table, drafts, records)
    edges = pairwise(accumulate((draft.wanted.shape[1] for draft in drafts), initial=0))
    spans = [s for draft, edge in zip(drafts, edges, strict=True) for s in batch.cut(draft, *edge)]
    while spans:
        spans = batch.pack(spans)


class _Batch:
    """The drafts of one tick, end to end."""

    def __init__(self, table: Table, drafts: list[Draft], records: Records) -> None:
        wanted = np.concatenate([each.wanted for each in drafts], axis=1)
        slots, base, older, announced, edited = wanted
        known = announced <= base
        usable = (older >= announced) & (older > table.index - table.ring.length)
        self._table, self._slots = table, slots
        self._base, self._older = base * known, np.where(usable, older, base) * known
        self._moving = known & (table.moved[slots] > base)
        self._chosen = np.ones(len(slots), bool)
        noted = (~known | (edited > base)).nonzero()[0]
        noted_slots = slots[noted]
        noted_bases = np.where(edited[noted] == LEAVING, LEAVING, self._base[noted])
        # The places that have a record; and for each, its slot, its baseline and the record.
        self._noted: list[int] = noted.tolist()
        self._noted_slots, self._noted_bases = noted_slots.tolist(), noted_bases.tolist()
        self._records = list(map(records.__getitem__, keys_for(noted_slots, noted_bases)))
        self._usual = records

    def cut(self, draft: Draft, first: int, end: int) -> list[_Span]:
        """Leave out what is beyond the allowance, and share the rest among sections."""
        noted = self._noted_among(first, end)
        records = self._records[noted]
        draft.personalise(self._noted_slots[noted], self._noted_bases[noted], records, self._usual)
        self._records[noted] = records
        sizes = [len(record[1]) for record in records]
        if sum(sizes) + _POSE_BYTES * (end - first) <= min(draft.allowance, _SECTION_BYTES):
            return [_Span(draft, first, end, 0, None)]
        costs = self._moving[first:end] * _POSE_BYTES
        costs[[place - first for place in self._noted[noted]]] += sizes
        if costs.sum() > draft.allowance:
            order = draft.by_urgency(self._slots[first:end], self._base[first:end])
            skipped = order[max(int(costs[order].cumsum().searchsorted(draft.allowance)), 1) :]
            costs[skipped] = 0
            draft.leave_out(self._slots[first + skipped])
            self._chosen[first + skipped] = self._moving[first + skipped] = False
            for number in range(noted.start, noted.stop):
                if not self._chosen[self._noted[number]]:
                    self._records[number] = NO_RECORD
        pieces = int(costs.sum() // (_SECTION_BYTES * 0.95)) + 1
        cuts = first + costs.cumsum().searchsorted(np.arange(1, pieces) * costs.sum() / pieces)
        return self._split(_Span(draft, first, end, 0, None), sorted({*cuts.tolist()} - {first}))

    def pack(self, spans: list[_Span]) -> list[_Span]:
        """Encode the spans. Those that turn out too large come back in halves."""
        again = []
        for span, poses in zip(spans, self._poses(spans), strict=True):
            draft, first, end, start, stop = span
            records = self._records[self._noted_among(first, end)]
            backlog = None if draft.horizon is None else self._table.index - draft.horizon
            data = pack_section(poses, records, start, stop, backlog)
            if len(data) > _SECTION_BYTES and end - first > 1:
                again += self._split(span, [(first + end) // 2])
                continue
            draft.size += len(data)
            if draft.whole:
                covers = slice(start, stop) if start or stop is not None else EVERY_SLOT
                draft.sections.append(PackedSection(data, covers))
            else:
                draft.sections.append(
                    PackedSection(data, self._slots[first:end][self._chosen[first:end]])
                )
        return again

    def _noted_among(self, first: int, end: int) -> slice:
        return slice(bisect_left(self._noted, first), bisect_left(self._noted, end))

    def _split(self, span: _Span, cuts: list[int]) -> list[_Span]:
        places, slots = [span.first, *cuts, span.end], self._slots[cuts].tolist()
        parts = zip(
            pairwise(places), [span.start_slot, *slots], [*slots, span.stop_slot], strict=True
        )
        return [_Span(span.draft, first, end, start, stop) for (first, end), start, stop in parts]

    def _poses(self, spans: list[_Span]) -> list[object]:
        """Each span's encoded poses, or None where nothing in it moved."""
        places = self._moving.nonzero()[0]
        bounds = places.searchsorted([span[1:3] for span in spans]).tolist()
        groups = [places[low:high] for low, high in bounds if high > low]
        if not groups:
            return [None] * len(spans)
        places, table = np.concatenate(groups), self._table
        rows = self._slots[places], self._base[places], self._older[places]
        blocks = iter(table.ring.encode(table.index, *rows, [len(group) for group in groups]))
        return [next(blocks) if high > low else None for low, high in bounds]
