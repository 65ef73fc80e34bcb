"""The exact state of predicted entities, as bytes, and a checksum of it.

The checksum is of the game's floats rounded to 2**-20. So a last bit that differs, as that of
`math.sin` does between systems, is no disagreement. The values themselves are never rounded.
"""

import math
import struct
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from types import NoneType
from typing import Any, NamedTuple

from .._errors import Malformed, UsageError
from .._game.values import LARGE, SCALARS, WITHHELD, Unsendable
from .._physics.approximate import LARGEST, MOTION, MOTION_NAMES, is_sane, require_sane
from .._types import Raw
from .._wire.packing import pack, shaped, unpack
from .._wire.snapshots import States
from .building import unsendable
from .carrying import Carrying, parse_mount
from .entity import Entity, Mount
from .poses import Pose
from .simulation import Simulation

_HEAD = struct.Struct("<6dHHh?")
_HEAD_NAMES = (
    *("center_x", "center_y", "angle", "change_x", "change_y", "change_angle"),
    *("teleports", "sprites spawned", "engine.jumps_since_ground", "cleared away"),
)
# Adding this leaves no bit below 2**-20.
_ROUNDER = 3.0 * 2**31
# Pixels, degrees or either a second. Differences below it are rounding, and cannot be seen.
_LAST_BITS = 1e-5
_EXACT = frozenset(SCALARS - {float})


class Saved(NamedTuple):
    """Entities' states, and each one's checksum, by key."""

    states: States
    checksums: dict[int, int]


class State(NamedTuple):
    """One entity's state, taken apart. A carried one has no place of its own, and no body."""

    head: tuple[Raw, ...]
    values: list[Raw]
    last_input: bytes | None
    body: bytes | None
    mount: Mount | None

    @classmethod
    def parse(cls, data: bytes) -> "State":
        optional = bytes, NoneType
        head, *rest, mount = shaped(unpack(data), bytes, list, optional, optional, object)
        if len(head) != _HEAD.size:
            raise Malformed("bad state")
        return cls(_HEAD.unpack(head), rest[0], rest[1], rest[2], parse_mount(mount))

    @classmethod
    def checked(cls, data: bytes) -> "State":
        """For one that is to be used, and not only compared."""
        state = cls.parse(data)
        require_sane(state.head)
        return state

    @property
    def pose(self) -> Pose:
        return self.head[0], self.head[1], self.head[2]


def save(
    simulation: Simulation[Any], entities: Sequence[Entity], hidden: Callable[[Any], Container[int]]
) -> Saved:
    """`hidden` gives the numbers of an entity's fields that are to be left out."""
    if not entities:
        return Saved({}, {})
    tracked = [e.follower.tracked for e in entities if e.follower and not e.mount]
    bodies, carrying = iter(simulation.spaces.save(tracked)), simulation.carrying
    states, checksums = {}, {}
    for entity in entities:
        body = next(bodies) if entity.follower and not entity.mount else None
        parts = _head_of(entity, carrying), entity.last_input, body, entity.mount, entity.key
        values = _values(simulation, entity, hidden(entity)) if entity.layout.names else []
        # Most sprites are at rest. Fields are not compared, since 1 == True but their bytes differ.
        if values or entity.last_saved[0] != parts:
            entity.last_saved = parts, *_packed(entity, values, *parts[:3])
            if simulation.is_server:
                _check_range(entity, parts[0], body)
        _, states[entity.key], checksums[entity.key] = entity.last_saved
    return Saved(states, checksums)


def restore(
    simulation: Simulation[Any],
    states: dict[Any, bytes],
    write_fields: Callable[[Any, list[Raw]], None],
) -> None:
    bodies, carried, carrying = {}, {}, simulation.carrying
    for entity, data in states.items():
        if entity.last_restored[0] != data:
            entity.last_restored = data, State.checked(data)
        state: State = entity.last_restored[1]
        last_input = state.last_input
        has_body = entity.follower is not None and state.mount is None
        if len(state.values) != len(entity.layout.names) or (state.body is not None) != has_body:
            raise Malformed("state for another layout")
        if last_input is not None and len(last_input) != simulation.rules.controls.size:
            raise Malformed("bad input in a state")
        if state.mount != entity.mount:
            carrying.set_mount(entity, state.mount)
        if state.mount is not None:
            carried[entity] = state.head[2]
        if state.head != _head_of(entity, carrying):
            _set_head(entity, state)
        entity.last_input = last_input
        if state.values:
            write_fields(entity, state.values)
        if state.body is not None:
            bodies[entity.follower.tracked] = state.body
    simulation.spaces.load(bodies, simulation.dt)
    for entity, turned in carried.items():
        carrying.parent_angles[entity] = entity.pose[2] - turned
    carrying.follow_parents()


def is_elsewhere(raw: Raw) -> bool:
    """Whether it only stands for a field's value, which is large or withheld."""
    return type(raw) is list and (raw[:1] == [LARGE] or raw == WITHHELD)


def differences(entity: Entity, ours: bytes, theirs: bytes) -> Iterator[tuple[str, Raw, Raw]]:
    """The name of each thing that differs, with both raw values. Causes come before effects."""
    states = State.parse(ours), State.parse(theirs)
    for (name, our), (_, their) in zip(*(_named(entity, each) for each in states), strict=False):
        if not _is_close(our, their):
            yield name, our, their
    if (states[0].body or b"")[MOTION.size :] != (states[1].body or b"")[MOTION.size :]:
        yield "body's contacts", None, None


def _named(entity: Entity, state: State) -> Iterable[tuple[str, Raw]]:
    body = state.body
    motion = MOTION.unpack_from(body) if body and len(body) >= MOTION.size else ()
    head = list(zip(_HEAD_NAMES, state.head, strict=True))
    return [
        *zip(entity.layout.names, state.values, strict=False),
        ("its parent", state.mount),
        *(head if state.mount is None else [(name, 0) for name in _HEAD_NAMES[:3]] + head[3:]),
        ("its owner's input", state.last_input),
        *zip(MOTION_NAMES, motion, strict=False),
    ]


def _is_close(ours: Raw, theirs: Raw) -> bool:
    if type(ours) is type(theirs) is list and len(ours) == len(theirs):
        return all(map(_is_close, ours, theirs))
    if type(ours) is type(theirs) is float and abs(ours - theirs) < _LAST_BITS:
        return True
    return repr(ours) == repr(theirs)


def _head_of(entity: Entity, carrying: Carrying[Any]) -> tuple[Raw, ...]:
    """Pose, velocity and counters."""
    sprite = entity.sprite
    x, y, angle = entity.pose
    dx = dy = spin = 0.0
    if entity.turns:
        (dx, dy), spin = sprite.velocity, sprite.change_angle
    if entity.mount is not None:  # A client may have its parent at another time than the server.
        x, y, angle = 0, 0, carrying.turn_of(entity)
    jumps = entity.engine and getattr(entity.engine, "jumps_since_ground", 0)
    return x, y, angle, dx, dy, spin, entity.teleports, entity.spawned, jumps or 0, entity.cleared


def _set_head(entity: Entity, state: State) -> None:
    head = state.head
    if state.mount is None:
        entity.set_pose(*state.pose)
    if entity.turns:
        entity.sprite.velocity, entity.sprite.change_angle = head[3:5], head[5]
    entity.teleports, entity.spawned = head[6:8]
    entity.cleared = head[9]
    if hasattr(entity.engine, "jumps_since_ground"):
        entity.engine.jumps_since_ground = head[8]


def _packed(
    entity: Entity, values: list[Raw], head: Raw, last_input: bytes | None, body: bytes | None
) -> tuple[bytes, int]:
    """The state, and its checksum."""
    x, y, angle, dx, dy, spin, teleports, spawned, jumps, cleared = head
    counters = teleports & 0xFFFF, spawned & 0xFFFF, min(jumps, 0x7FFF), cleared
    try:
        # Arcade's setters skip equal values, so the sign of a zero must not count.
        exact = _HEAD.pack(x + 0.0, y + 0.0, angle + 0.0, dx + 0.0, dy + 0.0, spin + 0.0, *counters)
        checked = x, y, angle if entity.mount is None else _coarse_turn(angle), dx, dy, spin
        rounded = _HEAD.pack(*[_ROUNDER + float(number) for number in checked], *counters)
    except (struct.error, TypeError, OverflowError):
        raise UsageError(f"The pose and velocity of {entity.label} must be numbers.") from None
    data = pack((exact, values, last_input, body, entity.mount))
    if _EXACT.issuperset(map(type, values)):
        rounded += data[len(exact) + 3 :]
    else:
        rounded += pack((_rounded(values), last_input, body, entity.mount))
    return data, zlib.crc32(rounded, entity.key & 0xFFFFFFFF)


def _coarse_turn(degrees: float) -> float:
    """Whole degrees: an aim that is set outright depends on the parent's rounded angle."""
    return (degrees + 0.4321) // 1  # No round angle lies on an edge.


def _check_range(entity: Entity, head: tuple[Raw, ...], body: bytes | None) -> None:
    """Clients refuse what could overflow in a solver, and could not say whose mistake it was."""
    for names, numbers in (_HEAD_NAMES, head), (MOTION_NAMES, body and MOTION.unpack_from(body)):
        if numbers and not is_sane(numbers):
            name, number = max(zip(names, numbers, strict=True), key=lambda each: _size(each[1]))
            raise UsageError(
                f"{name} of {entity.label} is {number:.3g}, which cannot be sent. Speeds and "
                f"forces must be finite and below {LARGEST:.0e}: limit whatever makes it grow."
            )


def _size(number: float) -> float:
    return math.inf if math.isnan(number) else abs(number)


def _rounded(raw: Raw) -> Raw:
    if type(raw) is list:
        return [_rounded(item) for item in raw]
    return raw + _ROUNDER if type(raw) is float else raw


def _values(simulation: Simulation[Any], entity: Entity, hidden: Container[int]) -> list[Raw]:
    layout, values = entity.layout, list[Raw]()
    for number, value in enumerate(layout.read(entity.holder)):
        if number in hidden:
            values.append(WITHHELD if number in layout.ruled else None)
            continue
        try:
            values.append(simulation.raw_field(entity, number, value))
        except Unsendable as error:
            raise unsendable(entity, layout.names[number], error) from None
    return values
