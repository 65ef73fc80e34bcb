"""Choosing whose time each shared sprite should be on, and how soon it must get there.

One that is travelling belongs to the player whom it will reach first. Any other belongs to the
nearest. Our own players, and rivals that this client predicts, are all on the same time.
"""

import math
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._replication.replica import Replica
from ..._replication.rings import Floats
from ..._simulation.poses import Point
from ..world.entity import ClientEntity
from .arrivals import Boxes, first_reached
from .smoothing import Smoother

# Pixels between two sprites' edges. Another player has a say within the first, and keeps it to the
# second. Within the third a player is as good as touching, and the fourth keeps a choice steady.
_NEAR, _STILL_NEAR, TOUCHING, _MARGIN = 500.0, 700.0, 12.0, 24.0
# Pixels a second from which a sprite is travelling.
_TRAVELLING = 60.0
# A traveller belongs to a player once it will arrive within this many times the gap between the two
# times. It starts sooner to catch up, since running fast shows more than running slow.
_TO_FALL_BACK, _TO_CATCH_UP = 5.0, 10.0
# Moving sprites above which those that touch are no longer kept on one time.
_MAX_GROUPED = 150


class Motion(NamedTuple):
    """A shared sprite as it is drawn. The velocity is in pixels a second."""

    place: Point
    velocity: Point
    is_lagging: bool


class Choice(NamedTuple):
    """What was chosen for one shared sprite."""

    # The other player on whose time it belongs, or None for this client's.
    player: ClientEntity | None
    # Seconds of its own motion until it is there.
    deadline: float
    # Pixels from this client's nearest player.
    distance: float
    # False if it would have to bounce first, or may only be passing by.
    is_on_course: bool


class TimeChooser:
    """Looks at all shared sprites and players at once, about once a snapshot."""

    def __init__(self, replica: Replica, smoother: Smoother) -> None:
        self._replica = replica
        self._smoother = smoother
        # Each traveller's velocity at the last choice, and the time of that, to see it slow down.
        self._velocities: dict[ClientEntity, Point] = {}
        self._chosen_at = 0.0

    def choose(
        self,
        motions: Mapping[ClientEntity, Motion],
        players: list[ClientEntity],
        now: float,
        apart: float,
    ) -> list[Choice]:
        """`apart` is the seconds between the two times. Some of the players are not simulated."""
        shared = list(motions)
        own = [each for each in players if each.simulated]
        others = [each for each in players if not each.simulated]
        boxes = self._newest_boxes(shared + others)
        newest, other_boxes = boxes.some(slice(len(shared))), boxes.some(slice(len(shared), None))
        to_others = newest.gaps_to(other_boxes)
        nearest, theirs = to_others.argmin(axis=1), to_others.min(axis=1)
        predicted = _rows(self._smoother.last_drawn(each)[:2] for each in shared)
        ours_soon, ours_now = self._distances_to(own, newest, predicted)
        distances = np.minimum(ours_soon, ours_now)
        on_course = distances <= TOUCHING
        ours, deadlines = distances.copy(), np.where(on_course, 0, np.inf)
        for row, player, seconds, meets in self._travellers(motions, boxes, own, others, now):
            on_course[row] |= meets
            is_urgent = player < len(own) or motions[shared[row]].is_lagging
            if seconds > apart * (_TO_CATCH_UP if is_urgent else _TO_FALL_BACK):
                continue
            if player < len(own):
                theirs[row], deadlines[row] = np.inf, seconds
            elif ours_soon[row] > TOUCHING:
                nearest[row], deadlines[row] = player - len(own), seconds
                theirs[row], ours[row] = min(theirs[row], TOUCHING), np.inf
        self._group_what_touches(shared, newest, ours, theirs)
        columns = (
            each.tolist() for each in (ours, theirs, nearest, deadlines, distances, on_course)
        )
        return [
            Choice(others[other] if _is_theirs(our, their, motion.is_lagging) else None, *rest)
            for motion, our, their, other, *rest in zip(motions.values(), *columns, strict=True)
        ]

    def _distances_to(self, own: list[ClientEntity], newest: Boxes, predicted: Floats) -> Floats:
        """Two rows: from where the shared sprites are predicted, and from their newest places."""
        if not own:
            return np.full((2, len(predicted)), np.inf)
        tracks = self._smoother.tracks
        moves = np.array([tracks[each].steady if each in tracks else (0, 0) for each in own])
        swept = _drawn_boxes(own).swept(moves * self._replica.terms.tick_rate)
        both = Boxes(np.array([predicted, newest.places]), newest.halves)
        distances: Floats = both.gaps_to(swept).min(axis=-1)
        return distances

    def _travellers(
        self,
        motions: Mapping[ClientEntity, Motion],
        newest: Boxes,
        own: list[ClientEntity],
        others: list[ClientEntity],
        now: float,
    ) -> list[tuple[int, int, float, bool]]:
        """Each one's row, and what `first_reached` says of it among both lists of players.

        `newest` has the shared sprites, and then the others.
        """
        former, elapsed = self._velocities, now - self._chosen_at
        self._velocities, self._chosen_at = {}, now
        rows, moving, ranges = [], [], []
        for row, (entity, motion) in enumerate(motions.items()):
            if math.hypot(*motion.velocity) >= _TRAVELLING:
                self._velocities[entity] = velocity = motion.velocity
                rows.append(row)
                moving.append(motion)
                ranges.append(_range_of(velocity, former.get(entity, velocity), elapsed))
        if not rows:
            return []
        boxes = newest.some(np.array(rows))
        places, velocities = (np.array([each[part] for each in moving]) for part in (0, 1))
        players = _drawn_boxes(own + others)
        first, seconds, meets = first_reached(
            Boxes(places, boxes.halves), velocities, np.array(ranges), players
        )
        # One that another player is dribbling our way is still that player's.
        swept = newest.some(slice(len(motions), None)).swept(self._velocities_of(others))
        is_free = (boxes.gaps_to(swept).min(axis=1) > TOUCHING) | (first >= len(own))
        found = zip(rows, first.tolist(), seconds.tolist(), meets.tolist(), strict=True)
        return [each for each, free in zip(found, is_free.tolist(), strict=True) if free]

    def _group_what_touches(
        self, shared: list[ClientEntity], boxes: Boxes, ours: Floats, theirs: Floats
    ) -> None:
        """A row of crates, or a lift and its load, are as near to a player as any of them is."""
        replica = self._replica
        moving = (replica.moved[[each.slot for each in shared]] > replica.index - 8).nonzero()[0]
        if not 1 < len(moving) <= _MAX_GROUPED:
            return
        touches = boxes.some(moving).gaps_to(boxes.some(moving)) <= TOUCHING / 2
        for distances in (ours, theirs):
            for _ in range(len(moving)):
                nearest = np.where(touches, distances[moving], np.inf).min(axis=1)
                if (nearest == distances[moving]).all():
                    break
                distances[moving] = nearest

    def _newest_boxes(self, entities: list[ClientEntity]) -> Boxes:
        ring, slots = self._replica.ring, np.array([each.slot for each in entities])
        return Boxes(ring.at(self._replica.index, slots)[:, :2] * ring.scale[:2], _halves(entities))

    def _velocities_of(self, entities: list[ClientEntity]) -> Floats:
        replica, slots = self._replica, np.array([each.slot for each in entities])
        ring, earlier = replica.ring, replica.received[-2:][0]
        moves = ring.difference(ring.at(replica.index, slots), ring.at(earlier, slots))[:, :2]
        return moves * (replica.terms.snapshot_rate / max(replica.index - earlier, 1))


def _range_of(velocity: Point, former: Point, elapsed: float) -> float:
    """Pixels until it stops, if it is slowing down by friction. A bounce also changes its way."""
    ratio = complex(*velocity) / complex(*former)
    is_slowing = 0 < ratio.real < 0.99 and abs(ratio.imag) < 0.05
    return math.hypot(*velocity) * elapsed / -math.log(ratio.real) if is_slowing else math.inf


def _is_theirs(ours: float, theirs: float, was_theirs: bool) -> bool:
    margin, near = (-_MARGIN, _STILL_NEAR) if was_theirs else (_MARGIN, _NEAR)
    return ours > TOUCHING and theirs < near and theirs + min(margin, ours / 2) < ours


def _drawn_boxes(entities: list[ClientEntity]) -> Boxes:
    return Boxes(_rows(each.sprite.position for each in entities), _halves(entities))


def _halves(entities: list[ClientEntity]) -> Floats:
    halves: Floats = np.abs(_rows(each.sprite.size for each in entities)) / 2
    return halves


def _rows(points: Iterable[Point]) -> Floats:
    """It takes half as long as `np.array`, which has to find out the shape."""
    return np.fromiter(chain.from_iterable(points), float).reshape(-1, 2)
