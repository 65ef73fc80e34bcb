"""Chipmunk's constraints, which the rest of the library calls joints."""

from dataclasses import dataclass

import pymunk

from .memory import WORD, address_of, by_machine, ffi, number, set_number, set_word, word

# cpConstraint: its two bodies, and the next joint in the linked list of each.
BODY_A, BODY_B, _NEXT_A, _NEXT_B = 2, 3, 4, 5
# pymunk 7 keeps a joint's place among the awake ones here. pymunk 6 has padding, and in a browser
# there is no such field.
_PLACE_BYTE = 76
# Where each kind's own numbers begin.
_OWN = by_machine(13, 8)


@dataclass(frozen=True)
class JointLayout:
    """The offsets of what one kind of joint carries from step to step."""

    impulses: tuple[int, ...] = ()
    # Whether those impulses turn the bodies, where others push them.
    angular: bool = False
    # A ratchet's angle, or a motor's rate.
    settings: tuple[int, ...] = ()


# Springs carry nothing, since each step works their force out afresh.
LAYOUTS = {
    pymunk.PinJoint: JointLayout((_OWN + 12,)),
    pymunk.SlideJoint: JointLayout((_OWN + 13,)),
    pymunk.PivotJoint: JointLayout((_OWN + 12, _OWN + 13)),
    pymunk.GrooveJoint: JointLayout((_OWN + 19, _OWN + 20)),
    pymunk.RotaryLimitJoint: JointLayout((_OWN + 4,), angular=True),
    pymunk.RatchetJoint: JointLayout((_OWN + 5,), angular=True, settings=(_OWN,)),
    pymunk.GearJoint: JointLayout((_OWN + 5,), angular=True),
    pymunk.SimpleMotor: JointLayout((_OWN + 2,), angular=True, settings=(_OWN,)),
    pymunk.DampedSpring: JointLayout(),
    pymunk.DampedRotarySpring: JointLayout(),
}


class RawJoint:
    """One joint's memory, and the key by which all peers know the joint."""

    def __init__(self, joint: pymunk.Constraint) -> None:
        self.address = address_of(joint)
        self.a, self.b = word(self.address, BODY_A), word(self.address, BODY_B)
        self.key = 0, 0
        self.kind, self.layout = next(
            (kind, layout)
            for kind, (cls, layout) in enumerate(LAYOUTS.items())
            if isinstance(joint, cls)
        )
        self._carried = self.layout.settings + self.layout.impulses
        self._joint = joint  # Keeps the memory alive.

    def read(self) -> list[float]:
        return [number(self.address, offset) for offset in self._carried]

    def write(self, numbers: tuple[float, ...]) -> None:
        if len(numbers) == len(self._carried):
            for offset, value in zip(self._carried, numbers, strict=True):
                set_number(self.address, offset, value)


def set_place(joint: int, place: int) -> None:
    if WORD == 8:
        ffi.cast("int *", joint + _PLACE_BYTE)[0] = place


def follow_joints(first: int, body: int) -> list[tuple[int, int]]:
    """Each joint in a body's linked list, with the body at its other end."""
    found, joint = [], first
    while joint:
        is_a = word(joint, BODY_A) == body
        found.append((joint, word(joint, BODY_B if is_a else BODY_A)))
        joint = word(joint, _NEXT_A if is_a else _NEXT_B)
    return found


def link_joints(joints: list[int], body: int) -> int:
    """Link all of a body's joints in this order, and return the first."""
    following = 0
    for joint in reversed(joints):
        set_word(joint, _NEXT_A if word(joint, BODY_A) == body else _NEXT_B, following)
        following = joint
    return following
