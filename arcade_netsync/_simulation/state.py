"""The exact state of predicted entities, as bytes that are equal when the states are."""

import struct
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any

from .._errors import Malformed, UsageError
from .._game.values import Unsendable
from .._physics.approximate import MOTION, MOTION_NAMES, require_sane
from .._wire.packing import pack, shaped, unpack
from .._wire.snapshots import States
from .building import unsendable
from .entity import Entity, Pose, write_attribute
from .simulation import Simulation

_HEAD = struct.Struct("<6dHHh")
_HEAD_NAMES = (
    *("center_x", "center_y", "angle", "change_x", "change_y", "change_angle"),
    *("teleports", "sprites spawned", "engine.jumps_since_ground"),
)


def save(
    simulation: Simulation, entities: Sequence[Entity], for_owner: Callable[[Entity], bool]
) -> States:
    """Owner-only fields are left out unless `for_owner`."""
    tracked = [entity.tracked for entity in entities if entity.tracked]
    physics = simulation.physics
    bodies = iter(physics.solver.save(tracked) if tracked and physics else ())
    return {
        entity.key: pack(
            (
                _head(entity),
                _values(simulation, entity, for_owner(entity)) if entity.layout.names else (),
                entity.last_input,
                next(bodies) if entity.tracked else None,
            )
        )
        for entity in entities
    }


def restore(simulation: Simulation, states: dict[Entity, bytes]) -> None:
    bodies = {}
    for entity, state in states.items():
        head, values, last_input, body = _split(state)
        sprite, layout = entity.sprite, entity.layout
        if len(values) != len(layout.names) or (body is None) != (entity.tracked is None):
            raise Malformed("state for another layout")
        if last_input is not None and len(last_input) != simulation.rules.controls.size:
            raise Malformed("bad input in a state")
        entity.set_pose(*head[:3])
        if entity.turns:
            sprite.velocity, sprite.change_angle = head[3:5], head[5]
        entity.teleports, entity.spawned, entity.last_input = head[6], head[7], last_input
        if entity.engine is not None:
            entity.engine.jumps_since_ground = head[8]
        for number, raw in enumerate(values):
            if number not in layout.private or entity.owner is simulation.me:
                write_attribute(sprite, layout.names[number], simulation.values.from_wire(raw))
        if values:
            entity.note_written()
        if entity.tracked is not None:
            bodies[entity.tracked] = body
    if bodies and simulation.physics is not None:
        simulation.physics.solver.load(bodies, simulation.dt)
        for tracked in bodies:
            tracked.entity.body_angle = tracked.body.angle


def pose_in(state: bytes) -> Pose:
    x, y, angle = _split(state)[0][:3]
    return x, y, angle


def first_difference(entity: Entity, ours: bytes, theirs: bytes) -> tuple[str, Any, Any]:
    """The name of something that differs, with both values. Causes come before their effects."""
    sides = []
    for state in (ours, theirs):
        head, values, last_input, body = _split(state)
        motion = MOTION.unpack_from(body) if body and len(body) >= MOTION.size else ()
        sides.append(
            [
                *zip(entity.layout.names, values, strict=False),
                *zip(_HEAD_NAMES, head, strict=True),
                *zip(MOTION_NAMES, motion, strict=False),
                ("its owner's input", last_input),
            ]
        )
    for (name, our), (_, their) in zip(*sides, strict=False):
        if repr(our) != repr(their):
            return name, our, their
    return "body's contacts", None, None


def _head(entity: Entity) -> bytes:
    sprite = entity.sprite
    x, y = sprite.position
    (dx, dy), angle, spin = (
        (sprite.velocity, sprite.angle, sprite.change_angle) if entity.turns else ((0, 0), 0, 0)
    )
    jumps = entity.engine.jumps_since_ground if entity.engine else 0
    try:
        # Arcade's setters skip equal values, so the sign of a zero must not count.
        return _HEAD.pack(
            *(x + 0.0, y + 0.0, angle + 0.0, dx + 0.0, dy + 0.0, spin + 0.0),
            *(entity.teleports & 0xFFFF, entity.spawned & 0xFFFF, min(jumps, 0x7FFF)),
        )
    except (struct.error, TypeError):
        raise UsageError(f"The pose and velocity of {entity.label} must be numbers.") from None


def _values(simulation: Simulation, entity: Entity, for_owner: bool) -> list[Any]:
    layout, values = entity.layout, []
    hidden = () if for_owner else layout.private
    for number, value in enumerate(layout.read(entity.sprite)):
        try:
            values.append(None if number in hidden else simulation.values.to_wire(value))
        except Unsendable as error:
            raise unsendable(entity, layout.names[number], error) from None
    return values


def _split(state: bytes) -> tuple[tuple[Any, ...], list[Any], bytes | None, Any]:
    optional = bytes, NoneType
    head, values, last_input, body = shaped(unpack(state), bytes, list, optional, optional)
    if len(head) != _HEAD.size:
        raise Malformed("bad state")
    numbers = _HEAD.unpack(head)
    require_sane(numbers)
    return numbers, values, last_input, body
