"""Which player a shared sprite is with, or is on its way to.

Every sprite counts as an upright box. As a rule there are few, so NumPy would be slower.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import NamedTuple

from ..._simulation.poses import Point

# A player is taken to be able to step into its way at this share of the sprite's own speed.
_SIDESTEP = 0.35
# Seconds of a player's own motion that are allowed for.
_FORESIGHT = 0.3

# A sprite's centre, and half of its width and height.
Box = tuple[float, float, float, float]


def box_of(place: Sequence[float], size: Point) -> Box:
    return place[0], place[1], abs(size[0]) / 2, abs(size[1]) / 2


def swept(box: Box, velocity: Point) -> list[Box]:
    """Where it is, and two places where it will soon be."""
    x, y, half_width, half_height = box
    dx, dy = velocity[0] * _FORESIGHT, velocity[1] * _FORESIGHT
    return [(x + dx * share, y + dy * share, half_width, half_height) for share in (0, 0.5, 1)]


def least_gap(box: Box, others: Iterable[Box]) -> float:
    """Between its edge and the nearest of theirs."""
    x, y, half_width, half_height = box
    least = math.inf
    for other_x, other_y, other_half_width, other_half_height in others:
        across = abs(other_x - x) - half_width - other_half_width
        up = abs(other_y - y) - half_height - other_half_height
        if across < least and up < least:
            gap = math.hypot(across, up) if across > 0 and up > 0 else max(across, up, 0.0)
            least = min(gap, least)
    return least


class Crowd:
    """Some boxes, of which the nearest is found without measuring the gap to each."""

    def __init__(self, boxes: list[Box]) -> None:
        self._boxes = boxes
        self._centres = [box[:2] for box in boxes]
        self._reach = max(math.hypot(*box[2:]) for box in boxes)

    def nearest_to(self, box: Box) -> tuple[float, int]:
        """The gap to it, and its number."""
        distances = list(map(math.dist, repeat(box[:2]), self._centres))
        limit = min(distances) + self._reach + math.hypot(*box[2:])
        near = [number for number, distance in enumerate(distances) if not distance > limit]
        return min([(least_gap(box, [self._boxes[number]]), number) for number in near])


def touching(boxes: dict[int, Box], gap: float) -> Iterator[tuple[int, int]]:
    """The keys of each two that are within `gap` of each other."""
    from_the_left = sorted((box[0] - box[2], key) for key, box in boxes.items())
    for place, (_, key) in enumerate(from_the_left, 1):
        box = boxes[key]
        for left, other in islice(from_the_left, place, None):
            if left > box[0] + box[2] + gap:
                break
            if least_gap(box, [boxes[other]]) <= gap:
                yield key, other


class Arrival(NamedTuple):
    """When a travelling sprite reaches a player."""

    player: int
    seconds: float
    is_on_course: bool


def first_reached(box: Box, velocity: Point, reach: float, players: list[Box]) -> Arrival:
    """`reach` is the pixels that it can go before it stops.

    A player who can step into its way comes first. With none, it may yet bounce off a wall, so it
    is whoever it closes on soonest.
    """
    (x, y, half_width, half_height), (dx, dy) = box, velocity
    steering = (1 - _SIDESTEP**2) * (dx * dx + dy * dy)
    met = closed_on = math.inf, 0, math.inf
    for player, (other_x, other_y, other_half_width, other_half_height) in enumerate(players):
        across = max(abs(other_x - x) - half_width - other_half_width, 0)
        up = max(abs(other_y - y) - half_height - other_half_height, 0)
        closing = math.copysign(across, other_x - x) * dx + math.copysign(up, other_y - y) * dy
        squared_gap = across * across + up * up
        if closing > 0 and squared_gap < reach * reach:
            seconds = squared_gap / closing
            closed_on = min(closed_on, (seconds, player, seconds))
            # The root of |way - velocity * t| = sidestep * speed * t.
            if (leeway := closing * closing - steering * squared_gap) >= 0:
                met = min(met, (squared_gap / (closing + math.sqrt(leeway)), player, seconds))
    is_on_course = met[0] < math.inf
    _, player, seconds = met if is_on_course else closed_on
    return Arrival(player, seconds, is_on_course)
