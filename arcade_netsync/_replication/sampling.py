"""Where sprites are drawn for a View.

A client calls this to draw, and the server calls it with what it knows that client to have
received. Running the same code on the same numbers is what makes a rewind exact.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._limits import MAX_OVERRUN
from .._wire.columns import Integers
from .._wire.inputs import View
from .rings import Flags, Floats, PoseRing

# Whether the client has these slots' poses for a snapshot: one answer for all, or one each.
Delivered = Callable[[int, Integers], bool | Flags]

# Snapshots between the samples that dead reckoning uses. Closer ones would amplify rounding.
_SPACING = 2
# Snapshots searched for such a sample.
_REACH = 8
# How many times its former size an acceleration is believed to be.
_GROWTH = 2.0
_CURVES_KEPT = 32


class Curve(NamedTuple):
    """Some sprites' motion at one sample of each."""

    time: Integers
    pose: Floats
    velocity: Floats
    half_acceleration: Floats
    teleports: Integers


# By the snapshots that each was made from. Most views, and most clients, need the same few.
KnownCurves = dict[tuple[int, ...], Curve]


class Sampler:
    """Reads poses between snapshots from a ring, using only those that a client has."""

    def __init__(self, ring: PoseRing, delivered: Delivered) -> None:
        self.ring, self.delivered = ring, delivered
        self._terms = ring.terms
        self.tick_rate = ring.terms.tick_rate
        self.precision = ring.terms.position_precision

    def line(self, view: View, slots: Integers) -> tuple[Floats, Floats]:
        """Interpolated poses as `start + slope * self.along(view)`."""
        ring, tick_of = self.ring, self._terms.tick_of
        before = self._last(view.before, view, slots)
        start = ring.at(before, slots)
        if view.after > view.before:
            other = self._search(range(view.after, view.newest + 1), slots, before)
        else:
            earlier = range(view.before - 1, view.before - _REACH, -1)
            other = np.where(before == view.before, self._search(earlier, slots, before), before)
        span = tick_of(other) - tick_of(before)
        slope = ring.difference(ring.at(other, slots), start) / _column(span + (span == 0))
        lead = tick_of(view.before) - tick_of(before)
        origin = start[:, :3] * ring.scale
        if not isinstance(lead, int) or lead:
            origin += slope * _column(lead)
        return origin, slope

    def along(self, view: View) -> float:
        if view.after > view.before:
            return view.offset
        return min(view.offset, MAX_OVERRUN * self._terms.tick_rate)

    def has_all(self, before: int, after: int, slots: Integers) -> bool:
        """True only where it is known without looking at each slot."""
        return self.delivered(before, slots) is True and self.delivered(after, slots) is True

    def newest(self, view: View, slots: Integers) -> Floats:
        poses = self.ring.at(self._last(view.newest, view, slots), slots)
        result: Floats = poses[:, :3] * self.ring.scale
        return result

    def jumps(self, index: int, view: View, slot: int) -> int:
        """A sprite's count of jumps at that snapshot."""
        slots = np.array([slot])
        return int(self.ring.at(self._last(index, view, slots), slots)[0, 3])

    def curves(self, view: View, slots: Integers, known: KnownCurves) -> "Curves":
        """`known` is for these very slots."""
        before = self._last(view.before, view, slots)
        after = self._search(range(view.after, view.newest + 1), slots, before)
        ends = []
        for latest in (before, after):
            samples = [latest]
            for _ in range(4):
                samples.append(self._earlier(samples[-1], slots))
            if set(map(type, samples)) != {int}:
                ends.append(self._curve(np.array(np.broadcast_arrays(*samples, slots)[:-1]), slots))
                continue
            if (name := tuple(samples)) not in known:
                if len(known) >= _CURVES_KEPT:
                    del known[next(iter(known))]
                known[name] = self._curve(np.array(samples)[:, None].repeat(len(slots), 1), slots)
            ends.append(known[name])
        return Curves(ends[0], ends[1], self.ring)

    def _curve(self, indexes: Integers, slots: Integers) -> Curve:
        """`indexes` has a row for the latest sample, and for each of four before it."""
        ring = self.ring
        poses, times = ring.at(indexes, slots), self._terms.tick_of(indexes)[..., None]
        spans = times[:-1] - times[1:]
        moves = ring.difference(poses[:-1].reshape(-1, 4), poses[1:].reshape(-1, 4))
        velocities = moves.reshape(4, -1, 3) / np.maximum(spans, 1)
        accelerations = velocities[::2] - velocities[1::2]
        accelerations *= 2 / np.maximum(spans[::2] + spans[1::2], 1)
        accelerations[..., 2] = 0  # A turn's rate is too noisy to have a rate of its own.
        # A bounce shows in only one of the two, and is not a force that goes on acting.
        recent, former = np.hypot(accelerations[..., 0], accelerations[..., 1])
        trust = np.minimum(_GROWTH * former / np.maximum(recent, 1e-12), 1)
        trust *= (poses[0, :, 3] == poses[4, :, 3]) & (indexes[4] < indexes[3])
        trust *= velocities[0, :, :2].any(axis=1)  # What has stopped does not start backwards.
        acceleration = accelerations[0] * _column(trust)
        velocity = velocities[0] + acceleration * spans[0] / 2
        return Curve(
            times[0], poses[0, :, :3] * ring.scale, velocity, acceleration / 2, poses[0, :, 3]
        )

    def _earlier(self, samples: int | Integers, slots: Integers) -> Any:
        if isinstance(samples, int):
            order = [*range(samples - _SPACING, samples - _REACH, -1), samples - 1]
            return self._search(order, slots, samples)
        found = samples.copy()
        for sample in set(samples.tolist()):
            chosen = samples == sample
            found[chosen] = self._earlier(sample, slots[chosen])
        return found

    def _last(self, index: int, view: View, slots: Integers) -> Any:
        """Each slot's latest sample up to `index`. One with none keeps its oldest known pose."""
        oldest = min(max(view.newest - self.ring.length // 2, 0), index)
        return self._search(range(index, oldest, -1), slots, oldest)

    def _search(self, indexes: Iterable[int], slots: Integers, default: Any) -> Any:
        """The first of `indexes` that each slot has a sample at: one number, or one for each."""
        found, missing = default, None
        for index in indexes:
            has = self.delivered(index, slots)
            if has is False:
                continue
            if has is True or has.all():
                return index if missing is None else np.where(missing, index, found)
            found = np.where(has if missing is None else has & missing, index, found)
            missing = ~has if missing is None else missing & ~has
            if not missing.any():
                break
        return found


class Curves:
    """Dead reckoning from two samples. The later one takes over gradually, so nothing pops."""

    def __init__(self, earlier: Curve, later: Curve, ring: PoseRing) -> None:
        self._terms = ring.terms
        self._time = np.array([earlier.time, later.time])
        self._pose = np.array([earlier.pose, later.pose])
        self._velocity = np.array([earlier.velocity, later.velocity])
        self._half_acceleration = np.array([earlier.half_acceleration, later.half_acceleration])
        unbroken = earlier.teleports == later.teleports
        self._pace = _column(unbroken) / np.maximum(later.time - earlier.time, 1)

    def at(self, view: View, limits: Floats) -> Floats:
        """`limits` are the ticks for which each is reckoned at most, as a column."""
        drawn = self._terms.tick_of(view.before) + view.offset
        elapsed = np.minimum(drawn + view.ahead - self._time, limits)
        start, end = self._pose + (self._velocity + self._half_acceleration * elapsed) * elapsed
        change = end - start
        change[:, 2] = (change[:, 2] + 180) % 360 - 180
        share = np.minimum(np.maximum((drawn - self._time[0]) * self._pace, 0), 1)
        result: Floats = start + change * share
        return result


def _column(values: Any) -> Any:
    return values[:, None] if isinstance(values, np.ndarray) and values.ndim else values
