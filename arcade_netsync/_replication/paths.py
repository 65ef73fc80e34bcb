"""A shared sprite's path through a client's snapshots, at any time that they cover.

A straight line between two snapshots cuts the corner of a bounce, so a fast ball would turn short
of the paddle. Where the snapshots on both sides show one sharp turn, it is put back.
"""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._simulation.poses import Point, Pose
from .._wire.columns import Integers
from .._wire.handshake import Terms
from .._wire.inputs import View
from .rings import Floats
from .sampling import Sampler

# Whether the client has received anything of a snapshot.
Received = Callable[[int], bool]

# Pixels a tick by which the velocity changes at a corner, at least.
_SHARP = 0.5
# And how many times the change just before it. A steady force makes that 2.
_SUDDEN = 3.0
# Snapshots that are searched for the way that it came.
_REACH = 6


def view_after(view: View, ticks: float, terms: Terms, received: Received) -> View:
    """The view so many ticks later, had no more snapshots come."""
    time = terms.tick_of(view.before) + view.offset + ticks
    before, after = view.before, view.after
    while after > before and terms.tick_of(after) <= time:
        before, after = after, next(filter(received, range(after + 1, view.newest + 1)), after)
    return view._replace(before=before, after=after, offset=time - terms.tick_of(before))


class Leg(NamedTuple):
    """One sprite's way from one snapshot to the next. Times are in ticks from the first."""

    start: Pose
    slope: Pose
    length: int
    # When it turns, and how far it then is from the straight line.
    corner: float
    detour: Point

    def pose_at(self, time: float) -> Pose:
        (x, y, angle), (dx, dy, turn), length, corner, (out_x, out_y) = self
        share = min(time / corner, (length - time) / (length - corner)) if corner else 0.0
        return x + dx * time + out_x * share, y + dy * time + out_y * share, angle + turn * time


def legs_of(sampler: Sampler, view: View, slots: Integers, received: Received) -> list[Leg]:
    tick_of = sampler.ring.terms.tick_of
    length = tick_of(view.after) - tick_of(view.before)
    start, slope = sampler.line(view, slots)
    corners, detours = _corners(sampler, view, slots, received)
    rows = zip(start.tolist(), slope.tolist(), corners.tolist(), detours.tolist(), strict=True)
    return [Leg(first, pace, length, corner, detour) for first, pace, corner, detour in rows]


def _corners(
    sampler: Sampler, view: View, slots: Integers, received: Received
) -> tuple[Floats, Floats]:
    """A sprite with no corner has it at time 0."""
    none = np.zeros(len(slots)), np.zeros((len(slots), 2))
    earlier = islice(filter(received, range(view.before - 1, view.before - _REACH, -1)), 2)
    later = islice(filter(received, range(view.after + 1, view.newest + 1)), 1)
    indexes = sorted({*earlier, view.before, view.after, *later})
    if len(indexes) < 5:
        return none
    ring = sampler.ring
    samples = ring.poses[np.array(indexes)[:, None] % ring.length, slots]
    spans = np.diff([ring.terms.tick_of(index) for index in indexes])
    # Velocities as complex numbers: before the last leg, in it, in this one, and in the next.
    places = (samples[..., 0] + 1j * samples[..., 1]) * sampler.precision
    former, coming, mean, going = np.diff(places, axis=0) / spans[:, None]
    change = np.abs(coming - going)
    turns = change > np.maximum(_SUDDEN * np.abs(coming - former), _SHARP)
    if not turns.any():
        return none
    # The share of the leg that is spent at the old velocity.
    share = ((mean - going) / np.where(turns, coming - going, 1)).real
    turns &= (share > 0) & (share < 1) & (samples[1, :, 3] == samples[4, :, 3])
    for index in indexes:
        turns &= sampler.delivered(index, slots)
    detour = ((coming - mean) * share + (mean - going) * (1 - share)) * spans[2] / 2
    return share * spans[2] * turns, np.column_stack([detour.real, detour.imag])
