"""Choosing whose time each shared sprite should be on, and how soon it must get there.

One that is travelling belongs to the player whom it will reach first. Any other belongs to the
nearest. Our own players, and rivals that this client predicts, are all on the same time.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..._replication.replica import Replica
from ..._simulation.poses import Point
from ..world.entity import ClientEntity
from .arrivals import Box, Crowd, box_of, first_reached, least_gap, swept, touching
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
# Snapshots for which one counts as moving after its last move.
LATELY = 8
# Pixels by which one side is nearer, from which players need a while to change that.
_CLEAR = 150.0


class Motion(NamedTuple):
    """A shared sprite as it is drawn. The velocity is in pixels a second."""

    place: Point
    velocity: Point
    is_lagging: bool


@dataclass(slots=True)
class Choice:
    """What was chosen for one shared sprite. Distances are between edges, in pixels."""

    # The other player with the best claim to it.
    other: ClientEntity
    # How far that player and ours count as being from it.
    theirs: float
    ours: float
    # How far this client's nearest player really is.
    distance: float
    # Seconds of its own motion until it is with the player whom it belongs to.
    deadline: float
    # False if it would have to bounce first, or may only be passing by.
    is_on_course: bool

    @property
    def is_clear(self) -> bool:
        return abs(self.ours - self.theirs) > _CLEAR

    def is_theirs(self, was_theirs: bool) -> bool:
        """Whether it belongs on the other player's time."""
        margin, near = (-_MARGIN, _STILL_NEAR) if was_theirs else (_MARGIN, _NEAR)
        ours, theirs = self.ours, self.theirs
        return ours > TOUCHING and theirs < near and theirs + min(margin, ours / 2) < ours


class _Players:
    """The players that some shared sprites are among, each with its box."""

    def __init__(self, players: list[ClientEntity], replica: Replica, smoother: Smoother) -> None:
        self.own = [each for each in players if each.simulated]
        self.others = [each for each in players if not each.simulated]
        self.drawn = [box_of(e.sprite.position, e.sprite.size) for e in self.own + self.others]
        self._replica = replica
        self._newest = [box_of(replica.newest_pose(e.slot), e.sprite.size) for e in self.others]
        self.crowd = Crowd(self._newest)
        self.own_ways: list[Box] = []
        rate = replica.terms.tick_rate
        for player, box in zip(self.own, self.drawn, strict=False):
            dx, dy = smoother.tracks[player].steady if player in smoother.tracks else (0, 0)
            self.own_ways += swept(box, (dx * rate, dy * rate))

    def is_dribbled(self, box: Box) -> bool:
        """Whether one of the others touches it, or is about to."""
        pairs = zip(self.others, self._newest, strict=True)
        ways = (way for e, newest in pairs for way in swept(newest, self._velocity_of(e)))
        return least_gap(box, ways) <= TOUCHING

    def _velocity_of(self, other: ClientEntity) -> Point:
        replica, earlier = self._replica, self._replica.received[-2:][0]
        dx, dy = replica.ring.move_of(other.slot, earlier, replica.index)
        rate = replica.terms.snapshot_rate / max(replica.index - earlier, 1)
        return dx * rate, dy * rate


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
        replica, among = self._replica, _Players(players, self._replica, self._smoother)
        former, elapsed = self._velocities, now - self._chosen_at
        self._velocities, self._chosen_at = {}, now
        choices: list[Choice] = []
        moving: dict[int, Box] = {}
        for entity, motion in motions.items():
            newest = box_of(replica.newest_pose(entity.slot), entity.sprite.size)
            predicted = box_of(self._smoother.last_drawn(entity), entity.sprite.size)
            soon = ours = least_gap(predicted, among.own_ways)
            if replica.moved.item(entity.slot) > replica.index - LATELY:
                moving[len(choices)] = newest
            if len(choices) in moving or math.dist(newest, predicted) > 1:
                ours = min(soon, least_gap(newest, among.own_ways))
            theirs, nearest = among.crowd.nearest_to(newest)
            is_touched = ours <= TOUCHING
            deadline = 0 if is_touched else math.inf
            choice = Choice(among.others[nearest], theirs, ours, ours, deadline, is_touched)
            choices.append(choice)
            if math.hypot(*motion.velocity) >= _TRAVELLING:
                self._velocities[entity] = velocity = motion.velocity
                reach = _range_of(velocity, former.get(entity, velocity), elapsed)
                _send_ahead(choice, motion, newest, reach, among, apart, soon <= TOUCHING)
        if 1 < len(moving) <= _MAX_GROUPED:
            _group_what_touches(choices, moving)
        return choices


def _send_ahead(
    choice: Choice,
    motion: Motion,
    newest: Box,
    reach: float,
    among: _Players,
    apart: float,
    is_at_our_feet: bool,
) -> None:
    """Give a traveller to the player whom it will reach first, if that is soon enough."""
    drawn = *motion.place, *newest[2:]
    player, seconds, is_on_course = first_reached(drawn, motion.velocity, reach, among.drawn)
    is_ours = player < len(among.own)
    # One that another player is dribbling our way is still that player's.
    if seconds == math.inf or (is_ours and among.is_dribbled(newest)):
        return
    choice.is_on_course |= is_on_course
    if seconds > apart * (_TO_CATCH_UP if is_ours or motion.is_lagging else _TO_FALL_BACK):
        return
    if is_ours:
        choice.theirs, choice.deadline = math.inf, seconds
    elif not is_at_our_feet:
        choice.other, choice.deadline = among.others[player - len(among.own)], seconds
        choice.theirs, choice.ours = min(choice.theirs, TOUCHING), math.inf


def _group_what_touches(choices: list[Choice], moving: dict[int, Box]) -> None:
    """A row of crates, or a lift and its load, are as near to a player as any of them is."""
    pairs = [(choices[one], choices[other]) for one, other in touching(moving, TOUCHING / 2)]
    while uneven := [(a, b) for a, b in pairs if (a.ours, a.theirs) != (b.ours, b.theirs)]:
        for a, b in uneven:
            a.ours = b.ours = min(a.ours, b.ours)
            a.theirs = b.theirs = min(a.theirs, b.theirs)


def _range_of(velocity: Point, former: Point, elapsed: float) -> float:
    """Pixels until it stops, if it is slowing down by friction. A bounce also changes its way."""
    ratio = complex(*velocity) / complex(*former)
    is_slowing = 0 < ratio.real < 0.99 and abs(ratio.imag) < 0.05
    return math.hypot(*velocity) * elapsed / -math.log(ratio.real) if is_slowing else math.inf
