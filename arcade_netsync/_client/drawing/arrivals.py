"""Which player each shared sprite is with, or is on its way to.

Places and velocities are rows of x and y. Every sprite counts as an upright box.
"""

from typing import NamedTuple

import numpy as np

from ..._replication.rings import Floats
from ..._wire.columns import Integers

# A player is taken to be able to step into its way at this share of the sprite's own speed.
_SIDESTEP = 0.35
# Seconds of a player's own motion that are allowed for.
_FORESIGHT = 0.3


class Boxes(NamedTuple):
    """Some sprites' centres, and half of their widths and heights."""

    places: Floats
    halves: Floats

    def some(self, rows: Integers | slice) -> "Boxes":
        return Boxes(self.places[rows], self.halves[rows])

    def swept(self, velocities: Floats) -> "Boxes":
        """Each of them where it is, and at two places where it will soon be."""
        way = velocities * _FORESIGHT
        places = np.concatenate([self.places, self.places + way / 2, self.places + way])
        return Boxes(places, np.concatenate([self.halves] * 3))

    def gaps_to(self, others: "Boxes") -> Floats:
        """Between the edges of each of these and each of the others."""
        places = self.places[..., None, :]
        apart = np.abs(others.places - places) - self.halves[:, None] - others.halves
        np.maximum(apart, 0, out=apart)
        gaps: Floats = np.hypot(apart[..., 0], apart[..., 1])
        return gaps

    def ways_to(self, others: "Boxes") -> Floats:
        """The same gaps, as vectors."""
        apart = others.places - self.places[:, None]
        between = np.abs(apart) - self.halves[:, None] - others.halves
        ways: Floats = np.copysign(np.maximum(between, 0), apart)
        return ways


def first_reached(
    sprites: Boxes, velocities: Floats, ranges: Floats, players: Boxes
) -> tuple[Integers, Floats, Integers]:
    """For each sprite, the player that it reaches first, the seconds, and whether it is on course.

    `ranges` are the pixels that each can go before it stops. A player who can step into its way
    comes first. With none, it may yet bounce off a wall, so it is whoever it closes on soonest.
    """
    ways = sprites.ways_to(players)
    squared_gaps = (ways * ways).sum(axis=2)
    closing = (ways * velocities[:, None]).sum(axis=2)
    squared_speeds = (velocities * velocities).sum(axis=1)[:, None]
    approaches = (closing > 0) & (squared_gaps < ranges[:, None] ** 2)
    closing = np.where(approaches, closing, 1)
    seconds = np.where(approaches, squared_gaps / closing, np.inf)
    # The root of |way - velocity * t| = sidestep * speed * t.
    leeway = closing**2 - (1 - _SIDESTEP**2) * squared_speeds * squared_gaps
    meets = approaches & (leeway >= 0)
    meeting = np.where(meets, squared_gaps / (closing + np.sqrt(np.abs(leeway))), np.inf)
    is_on_course = meets.any(axis=1)
    first = np.where(is_on_course, meeting.argmin(axis=1), seconds.argmin(axis=1))
    return first, seconds[np.arange(len(first)), first], is_on_course
