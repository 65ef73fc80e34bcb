"""Putting bodies to sleep so that they wake alike on every peer.

Bodies that touch or are joined sleep as one group, and Chipmunk hangs if a part of one is left
awake. So groups are read from Chipmunk's own lists, which also hold the loose bodies: those that
the game added outside any prefab, and that no sprite tracks.
"""

import array
import math
from collections.abc import Iterable

import numpy as np

from .approximate import Tracked
from .chipmunk import FIRST_ARBITER, FIRST_JOINT, GROUP, IDLE_TIME, MASS, NEXT_IN_GROUP, SPACE
from .keys import JointKeys
from .memory import function_named, number, place_of, read_numbers, set_number, set_word, word
from .raw_contacts import clear_masses, follow_arbiters
from .raw_joints import follow_joints, link_joints
from .raw_space import RawSpace


class Sleep:
    """The sleeping groups of one space. Bodies are given by their addresses."""

    def __init__(self, space: RawSpace, bodies: dict[int, Tracked], joints: JointKeys) -> None:
        self._space, self._bodies, self._joints = space, bodies, joints
        # The tracked bodies, and where their masses are, so that one call can read them all.
        self._watched: list[int] = []
        self._masses = array.array("q")
        self._index_of: dict[int, int] = {}
        # The masses when they were last looked through.
        self._checked = b""

    def watch(self, body: int) -> None:
        self._checked = b""
        if body not in self._index_of:
            self._index_of[body] = len(self._watched)
            self._watched.append(body)
            self._masses.append(place_of(body, MASS))

    def unwatch(self, body: int) -> None:
        if body in self._index_of:
            # The last one fills the gap.
            index, last, mass = self._index_of.pop(body), self._watched.pop(), self._masses.pop()
            if last != body:
                self._index_of[last], self._watched[index], self._masses[index] = index, last, mass

    def wake_kinematic(self) -> None:
        """Wake the bodies that were made kinematic while asleep.

        Chipmunk leaves them in their groups, and then aborts or hangs when it meets one.
        """
        if not len(self._space.sleeping_groups):
            self._checked = b""
            return
        masses = read_numbers(np.frombuffer(self._masses, np.int64))
        checked, self._checked = self._checked, masses.tobytes()
        if self._checked == checked:
            return
        [indexes] = np.isinf(masses).nonzero()
        kinematic = [self._watched[index] for index in indexes.tolist()]
        stuck = [body for body in kinematic if word(body, GROUP)]
        for body in stuck:
            set_number(body, MASS, 1)  # Only a dynamic body can be woken.
        for body in stuck:
            _wake(body)
        for body in stuck:
            set_number(body, MASS, math.inf)

    def regroup(self, first: int) -> None:
        """Relink a group that Chipmunk has just put to sleep, given its first member."""
        members = [first]
        while following := word(members[-1], NEXT_IN_GROUP):
            members.append(following)
        if all(word(body, SPACE) == self._space.address for body in members):
            _wake(first)
            self._put_to_sleep(members)

    def restore(self, sleepers: Iterable[int]) -> None:
        """Put these awake bodies to sleep, with the loose bodies that they hold still.

        A group stays awake if another tracked body, or a kinematic one, belongs to it.
        """
        wanted, seen = dict.fromkeys(sleepers), set[int]()

        def may_sleep(body: int) -> bool:
            return (body in wanted or body not in self._bodies) and self._can_sleep(body)

        for body in wanted:
            if body not in seen:
                members = _connected_to(body)
                seen.update(members)
                if all(map(may_sleep, members)):
                    self._put_to_sleep(members)

    def _can_sleep(self, body: int) -> bool:
        is_dynamic = number(body, MASS) != math.inf
        return is_dynamic and word(body, SPACE) == self._space.address and not word(body, GROUP)

    def _put_to_sleep(self, members: list[int]) -> None:
        """Link bodies and their joints in key order, which is the order in which they will wake."""
        sleep = function_named("cpBodySleepWithGroup", "void(*)(uintptr_t, uintptr_t)")
        first = 0
        for body in sorted(members, key=self._rank):
            joints = [joint for joint, _ in follow_joints(word(body, FIRST_JOINT), body)]
            joints.sort(key=lambda joint: self._joints[joint].key)
            set_word(body, FIRST_JOINT, link_joints(joints, body))
            for arbiter, _ in follow_arbiters(word(body, FIRST_ARBITER), body):
                clear_masses(arbiter)
            sleep(body, first)
            first = first or body

    def _rank(self, body: int) -> float:
        tracked = self._bodies.get(body)
        return tracked.key if tracked else math.inf


def _wake(body: int) -> None:
    function_named("cpBodyActivate", "void(*)(uintptr_t)")(body)


def _connected_to(start: int) -> list[int]:
    """A body and all that it reaches through solid touches and joints. Static bodies end a path."""
    members, seen = [start], {start}
    for body in members:
        touches = follow_arbiters(word(body, FIRST_ARBITER), body)
        joints = follow_joints(word(body, FIRST_JOINT), body)
        for _, other in touches + joints:
            if other not in seen and number(other, IDLE_TIME) != math.inf:
                seen.add(other)
                members.append(other)
    return members
