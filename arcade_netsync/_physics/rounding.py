"""Making a step end on the same bits on machines whose arithmetic differs in the last one.

Apple silicon fuses multiplications with additions, and each system has its own sine. Such noise is
about 1e-13, so every number that one step hands to the next is rounded to a grid that is millions
of times coarser. Two machines then differ only when the noise straddles a line of the grid, which
costs one correction. The rounding itself uses only operations that IEEE 754 fixes to the last bit.

Bodies' grids are decimal, so a number that was typed, such as a speed of 0.3, is left as it is.
"""

from collections.abc import Callable

import numpy as np

from .chipmunk import (
    ANGLE,
    BIAS,
    BIAS_SPIN,
    CENTRE,
    FORCE,
    INVERSE_MASS,
    INVERSE_MOMENT,
    SPIN,
    TORQUE,
    VELOCITY,
    X,
    Y,
)
from .memory import (
    Addresses,
    Numbers,
    Places,
    column,
    function_named,
    places,
    read_numbers,
    write_numbers,
)
from .raw_contacts import find_impulses
from .raw_joints import RawJoint
from .raw_space import RawSpace

# The decimal places that each field of a body keeps. Units are pixels, radians and seconds.
_POSE_DECIMALS = {CENTRE: 7, CENTRE + 1: 7, ANGLE: 9}
_MOTION_DECIMALS = {
    **{VELOCITY: 5, VELOCITY + 1: 5, SPIN: 6},
    **{BIAS: 4, BIAS + 1: 4, BIAS_SPIN: 5},
    **{FORCE: 4, FORCE + 1: 4, TORQUE: 4},
}
# The same for a motor's rate and a ratchet's angle.
_SETTING_DECIMALS = 9
# An impulse keeps about this many binary places of the change in velocity that it makes.
_IMPULSE_BITS = 14

# What is added to a number's size, in grid steps, before its fraction is cut off. Results often
# land exactly on a whole or half step, so the line must lie at no simple fraction.
_TO_NEAREST = 0.4913785
# Velocities shrink, since rounding to the nearest would keep a damped body creeping for ever.
_TOWARDS_ZERO = 0.0007319

# Whether two shapes that just touch collide would be left to the noise. So shapes are placed a few
# billionths of a pixel nearer to this point, which makes such neighbours overlap on every machine.
_PULL_TOWARDS = column(-3141.59, -2718.28)
# The share of the way. The axes differ, so that corners that meet overlap more along one.
_PULL = column(3e-11, 5e-11)
_ORIGIN = column(X, Y)


def _round(where: Places, steps_per_unit: Numbers | float, lead: float) -> None:
    values = read_numbers(where)
    values *= steps_per_unit
    values += np.copysign(lead, values)
    np.trunc(values, out=values)
    values /= steps_per_unit
    values += 0.0  # Turns -0.0, whose bytes differ, into 0.0.
    write_numbers(where, values)


def _round_impulses(impulses: Places, inverse_masses: Places) -> None:
    """`inverse_masses` has a row for each of the two bodies that an impulse acts on."""
    a, b = read_numbers(inverse_masses)
    # The grid is a power of two, so noise in a mass cannot move it. The odd factor keeps round
    # masses away from the points where it doubles.
    _, exponents = np.frexp((a + b) * 0.7713)
    _round(impulses, np.ldexp(2.0**_IMPULSE_BITS, exponents), _TO_NEAREST)


class _BodyFields:
    """Where some fields of the awake bodies are, and their grids, as flat arrays."""

    def __init__(self, bodies: Addresses, decimals: dict[int, int]) -> None:
        self.places = places(bodies, column(*decimals)).ravel()
        steps = [float(10**count) for count in decimals.values()]
        self.steps_per_unit = np.repeat(steps, len(bodies))


class _AwakeBodies:
    """What rounding needs to know of the awake bodies. It holds until one wakes or sleeps."""

    def __init__(self, addresses: list[int]) -> None:
        self.addresses = addresses
        bodies = np.array(addresses, np.int64)
        self.poses = _BodyFields(bodies, _POSE_DECIMALS)
        self.motions = _BodyFields(bodies, _MOTION_DECIMALS)
        self.origins = places(bodies, _ORIGIN)


class _AwakeJoints:
    """The same for the awake joints."""

    def __init__(self, joints: list[RawJoint]) -> None:
        self.joints = joints
        impulses, a_masses, b_masses, settings = [], [], [], []
        for joint in joints:
            mass = INVERSE_MOMENT if joint.layout.angular else INVERSE_MASS
            for offset in joint.layout.impulses:
                impulses.append(joint.address + 8 * offset)
                a_masses.append(joint.a + 8 * mass)
                b_masses.append(joint.b + 8 * mass)
            settings += [joint.address + 8 * offset for offset in joint.layout.settings]
        self.impulses = places(np.array(impulses, np.int64), 0)
        self.inverse_masses = places(np.array([a_masses, b_masses], np.int64), 0)
        self.settings = places(np.array(settings, np.int64), 0)


class Rounding:
    """Rounds what is awake in one space: poses during a step, and all else after it."""

    def __init__(self, space: RawSpace) -> None:
        self._space = space
        self._bodies = _AwakeBodies([])
        self._joints = _AwakeJoints([])

    def round_poses(self, bodies: list[int]) -> None:
        """Call between moving the bodies and placing their shapes, so that the two agree."""
        if not bodies:
            return
        poses = self._awake(bodies).poses
        _round(poses.places, poses.steps_per_unit, _TO_NEAREST)
        # Moving for no time rebuilds the transform, and wakes nothing as the setters would.
        move = function_named("cpBodyUpdatePosition", "void(*)(uintptr_t, double)")
        for body in bodies:
            move(body, 0.0)

    def place_shapes(self, bodies: list[int], place: Callable[[], None]) -> None:
        """Run `place` with the bodies pulled aside by a hair, and put them back."""
        if not bodies:
            return
        where = self._awake(bodies).origins
        origins = read_numbers(where)
        write_numbers(where, origins + (_PULL_TOWARDS - origins) * _PULL)
        place()
        write_numbers(where, origins)

    def round_results(self, bodies: list[int], joints: list[RawJoint]) -> None:
        """Round the velocities, forces and impulses that a step has left."""
        if bodies:
            motions = self._awake(bodies).motions
            _round(motions.places, motions.steps_per_unit, _TOWARDS_ZERO)
        if len(self._space.arbiters):
            impulses, pairs = find_impulses(self._space.arbiters.as_array())
            _round_impulses(impulses, places(pairs, INVERSE_MASS))
        if joints != self._joints.joints:
            self._joints = _AwakeJoints(joints)
        if self._joints.impulses.size:
            _round_impulses(self._joints.impulses, self._joints.inverse_masses)
        if self._joints.settings.size:
            _round(self._joints.settings, float(10**_SETTING_DECIMALS), _TO_NEAREST)

    def _awake(self, bodies: list[int]) -> _AwakeBodies:
        if bodies != self._bodies.addresses:
            self._bodies = _AwakeBodies(bodies)
        return self._bodies
