"""Making a step end on the same bits on machines whose arithmetic differs in the last one.

Apple silicon fuses multiplications with additions, and each system has its own sine. Such noise is
about 1e-13, so every number that one step hands to the next is rounded to a grid that is millions
of times coarser. Two machines then differ only when the noise straddles a line of the grid, which
costs one correction. The rounding itself uses only operations that IEEE 754 fixes to the last bit.

Bodies' grids are decimal, so a number that was typed, such as a speed of 0.3, is left as it is.
A call of NumPy costs more here than its arithmetic, so the code makes few, on flat arrays.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from .memory import Numbers, ffi, lib, place_of, places, read_numbers, write_numbers
from .raw_contacts import impulses_and_masses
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

# What is added to a number, in grid steps, before its fraction is cut off. Results often land
# exactly on a whole or half step, so the line between two steps must lie at no simple fraction.
_TO_NEAREST = np.array(0.4913785)
_TOWARDS_ZERO = np.array(0.0007319)
_ZERO = np.array(0.0)
_NO_TIME = itertools.repeat(0.0)

# A mass times this has a last bit that is worth about 2**-12 of the mass, and that is the grid of
# an impulse on it. The odd factor keeps round masses away from where the grid doubles.
_SHIFT_PER_MASS = 0.7713 * 2.0**41
# Moves an impulse off a half step.
_TIE_BREAKER = 1 + 1.3719e-7

# Whether two shapes that just touch collide would be left to the noise. So shapes are placed with
# their bodies' x and y scaled by these, which makes such neighbours overlap on every machine. The
# two differ, so that corners that meet overlap more along one axis.
_SQUEEZE = 1 - 3e-11, 1 - 5e-11


class _Grid:
    """Some fields of some structures, and the decimal grid of each."""

    def __init__(self, addresses: list[int], decimals: dict[int, int]) -> None:
        self._places = places(addresses, *decimals)
        steps = np.array([10**count for count in decimals.values()], np.float64)
        self._steps_per_unit = steps.repeat(len(addresses))

    def round_to_nearest(self) -> None:
        values = read_numbers(self._places)
        values *= self._steps_per_unit
        values += _TO_NEAREST
        np.floor(values, values)
        values /= self._steps_per_unit
        write_numbers(self._places, values)

    def round_towards_zero(self) -> None:
        """For velocities: to the nearest, a damped body would creep on for ever."""
        values = read_numbers(self._places)
        values *= self._steps_per_unit
        values += np.copysign(_TOWARDS_ZERO, values)
        np.trunc(values, values)
        values /= self._steps_per_unit
        values += _ZERO  # Turns -0.0, whose bytes differ, into 0.0.
        write_numbers(self._places, values)


@functools.cache
def _impulse_factors(dtype: np.dtype[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """As arrays of the right type, which NumPy would otherwise make anew in each call."""
    return np.array(_SHIFT_PER_MASS, dtype), np.array(_TIE_BREAKER, dtype)


def _round_impulses(impulses: NDArray[Any], masses: NDArray[Any]) -> None:
    """Adding a far larger number drops an impulse's low bits, whatever that number's own are."""
    shift_per_mass, tie_breaker = _impulse_factors(impulses.dtype)
    shifts = masses * shift_per_mass
    impulses *= tie_breaker
    impulses += shifts
    impulses -= shifts


class _AwakeBodies:
    """What rounding needs to know of the awake bodies. It holds until one wakes or sleeps."""

    def __init__(self, addresses: list[int]) -> None:
        self.addresses = addresses
        self._pointers = [ffi.cast("cpBody *", address) for address in addresses]
        self._poses = _Grid(addresses, _POSE_DECIMALS)
        self.motions = _Grid(addresses, _MOTION_DECIMALS)
        self._origins = places(addresses, X, Y)
        self._squeeze: Numbers = np.repeat(_SQUEEZE, len(addresses))

    def round_poses(self) -> None:
        self._poses.round_to_nearest()
        # Moving for no time rebuilds the transform, and wakes nothing as the setters would.
        list(map(lib.cpBodyUpdatePosition, self._pointers, _NO_TIME))

    def place_shapes(self, place: Callable[[], None]) -> None:
        """Run `place` with the bodies squeezed together by a hair, and put them back."""
        origins = read_numbers(self._origins)
        write_numbers(self._origins, origins * self._squeeze)
        place()
        write_numbers(self._origins, origins)


class _AwakeJoints:
    """The same for the awake joints."""

    def __init__(self, joints: list[RawJoint]) -> None:
        self.joints = joints
        impulses, a_masses, b_masses, settings = [], [], [], []
        for joint in joints:
            mass = INVERSE_MOMENT if joint.layout.angular else INVERSE_MASS
            for offset in joint.layout.impulses:
                impulses.append(place_of(joint.address, offset))
                a_masses.append(place_of(joint.a, mass))
                b_masses.append(place_of(joint.b, mass))
            settings += [joint.address + 8 * offset for offset in joint.layout.settings]
        self._impulses = np.array(impulses, np.int64)
        self._inverse_masses = np.array(a_masses, np.int64), np.array(b_masses, np.int64)
        self._settings = _Grid(settings, {0: _SETTING_DECIMALS}) if settings else None

    def round(self) -> None:
        a, b = map(read_numbers, self._inverse_masses)
        impulses = read_numbers(self._impulses)
        # The least inverse mass is for a joint that can move neither of its bodies.
        _round_impulses(impulses, 1 / np.maximum(a + b, 1e-100))
        write_numbers(self._impulses, impulses)
        if self._settings is not None:
            self._settings.round_to_nearest()


class Rounding:
    """Rounds what is awake in one space: poses during a step, and all else after it."""

    def __init__(self, space: RawSpace) -> None:
        self._space = space
        self._bodies = _AwakeBodies([])
        self._joints = _AwakeJoints([])
        # A replay wakes the same bodies again. Only addresses are kept, so no entry goes stale.
        self._recent = functools.lru_cache(maxsize=8)(lambda bodies: _AwakeBodies(list(bodies)))

    def round_and_place(self, bodies: list[int], place: Callable[[], None]) -> None:
        """Round the poses of bodies that have just moved, before `place` places their shapes."""
        awake = self._awake(bodies)
        awake.round_poses()
        awake.place_shapes(place)

    def place_shapes(self, bodies: list[int], place: Callable[[], None]) -> None:
        """Place the shapes of restored bodies just as a step does."""
        self._awake(bodies).place_shapes(place)

    def round_results(self, bodies: list[int], joints: list[RawJoint]) -> None:
        """Round the velocities, forces and impulses that a step has left."""
        self._awake(bodies).motions.round_towards_zero()
        for first, count in self._space.contacts():
            _round_impulses(*impulses_and_masses(first, count))
        if joints:
            if joints != self._joints.joints:
                self._joints = _AwakeJoints(joints)
            self._joints.round()

    def _awake(self, bodies: list[int]) -> _AwakeBodies:
        if bodies != self._bodies.addresses:
            self._bodies = self._recent(tuple(bodies))
        return self._bodies
