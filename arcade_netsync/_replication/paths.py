"""A shared sprite's path through a client's snapshots, at any time that they cover.

A straight line between two snapshots cuts the corner of a bounce, so a fast ball would turn short
of the paddle. Where the snapshots on both sides show one sharp turn, it is put back.
"""

from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from .._simulation.poses import Point, Pose
from .._wire.columns import Integers
from .._wire.handshake import Terms
from .._wire.inputs import View
from .rings import Steps
from .sampling import Sampler

# Whether the client has received anything of a snapshot.
Received = Callable[[int], bool]

# Pixels a tick by which the velocity changes at a corner, at least.
_SHARP = 0.5
# And how many times the change just before it. A steady force makes that 2.
_SUDDEN = 3.0
# Pixels. A corner may be learnt of late, and after a lost snapshot always is. Putting back a
# smaller one than this would only be a jolt.
_WORTH_A_JOLT, _AFTER_A_LOSS = 2.5, 6.0
# Snapshots that are searched for the way that it came.
_REACH = 6

# When a sprite turns, and how far it then is from the straight line.
Corner = tuple[float, Point]
_NO_CORNER: Corner = 0.0, (0.0, 0.0)


def view_after(view: View, ticks: float, terms: Terms, received: Received) -> View:
    """The view so many ticks later, had no more snapshots come."""
    time = terms.tick_of(view.before) + view.offset + ticks
    before, after = view.before, view.after
    while after > before and terms.tick_of(after) <= time:
        before, after = after, next(filter(received, range(after + 1, view.newest + 1)), after)
    return View(before, after, view.newest, time - terms.tick_of(before), *view[4:])


class Leg(NamedTuple):
    """One sprite's way from one snapshot to the next. Times are in ticks from the first."""

    start: Pose
    slope: Pose
    length: int
    # Its `Corner`.
    corner: float
    detour: Point

    def pose_at(self, time: float) -> Pose:
        (x, y, angle), (dx, dy, turn), length, corner, (out_x, out_y) = self
        share = min(time / corner, (length - time) / (length - corner)) if corner else 0.0
        return x + dx * time + out_x * share, y + dy * time + out_y * share, angle + turn * time


def legs_of(sampler: Sampler, view: View, slots: Integers, received: Received) -> list[Leg]:
    ring, tick_of = sampler.ring, sampler.ring.terms.tick_of
    earlier = islice(filter(received, range(view.before - 1, view.before - _REACH, -1)), 2)
    later = islice(filter(received, range(view.after + 1, view.newest + 1)), 1)
    indexes = sorted({*earlier, view.before, view.after, *later})
    # For each sprite, its poses at those snapshots.
    samples = ring.poses[[[index % ring.length for index in indexes]], slots[:, None]].tolist()
    length = tick_of(view.after) - tick_of(view.before)
    if length and sampler.has_all(view.before, view.after, slots):
        first = indexes.index(view.before)
        lines = [_line(each[first], each[first + 1], length, ring.steps) for each in samples]
    else:
        lines = list(zip(*(each.tolist() for each in sampler.line(view, slots)), strict=True))
    corners = _corners(sampler, view, slots, indexes, samples)
    return [Leg(*line, length, *corner) for line, corner in zip(lines, corners, strict=True)]


def _line(start: list[int], end: list[int], ticks: int, steps: Steps) -> tuple[Pose, Pose]:
    """What `Sampler.line` gives for one sprite that is in both snapshots."""
    (x, y, angle, jumps), (pixels, degrees, whole_turn) = start, steps
    pose = x * pixels, y * pixels, angle * degrees
    if jumps != end[3]:
        return pose, (0.0, 0.0, 0.0)
    turn = (end[2] - angle + whole_turn // 2) % whole_turn - whole_turn // 2
    across, up = (end[0] - x) * pixels, (end[1] - y) * pixels
    return pose, (across / ticks, up / ticks, turn * degrees / ticks)


def _corners(
    sampler: Sampler,
    view: View,
    slots: Integers,
    indexes: list[int],
    samples: list[list[list[int]]],
) -> list[Corner]:
    if len(indexes) < 5:
        return [_NO_CORNER] * len(slots)
    spans = [end - start for start, end in pairwise(map(sampler.ring.terms.tick_of, indexes))]
    least = _AFTER_A_LOSS if view.after > view.before + 1 else _WORTH_A_JOLT
    corners = [_corner(each, spans, sampler.precision, least) for each in samples]
    if corners.count(_NO_CORNER) == len(corners):
        return corners
    has_all = np.ones(len(slots), bool)
    for index in indexes:
        has_all &= sampler.delivered(index, slots)
    return [each if has else _NO_CORNER for each, has in zip(corners, has_all, strict=True)]


def _corner(
    samples: Sequence[list[int]], spans: list[int], precision: float, least: float
) -> Corner:
    """From one sprite's poses at five snapshots. As a rule few move, so NumPy would be slower."""
    places = [complex(x, y) * precision for x, y, _, _ in samples]
    # Velocities as complex numbers: before the last leg, in it, in this one, and in the next.
    former, coming, mean, going = [(places[n + 1] - places[n]) / spans[n] for n in range(4)]
    has_teleported = samples[1][3] != samples[4][3]
    if has_teleported or abs(coming - going) <= max(_SUDDEN * abs(coming - former), _SHARP):
        return _NO_CORNER
    # The share of the leg that is spent at the old velocity.
    share = ((mean - going) / (coming - going)).real
    if not 0 < share < 1:
        return _NO_CORNER
    detour = ((coming - mean) * share + (mean - going) * (1 - share)) * spans[2] / 2
    return (share * spans[2], (detour.real, detour.imag)) if abs(detour) >= least else _NO_CORNER
