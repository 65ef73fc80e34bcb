"""A client's space: the server's gravity and joints, and bodies that are only obstacles here."""

import contextlib
from collections.abc import Iterator

import pymunk

from ..._errors import Malformed
from ..._physics.approximate import require_sane
from ..._physics.chipmunk import handlers_muted
from ..._physics.joints import SPACE_MEASURES, measure_names, set_measures
from ..._physics.shapes import REMOVED
from ..._physics.space import Part
from ..._simulation.channels import ChannelId
from ..._simulation.simulation import Simulation
from ..._types import Value
from .channels import Feature, unpacked
from .entity import ClientEntity


class ClientPhysics(Feature):
    """Sets those as they arrive, and again before each replay, since ticks may change them."""

    channels = ChannelId.JOINTS, ChannelId.SPACE, ChannelId.ASLEEP
    replayed = ChannelId.JOINTS, ChannelId.SPACE

    def __init__(self, simulation: Simulation[ClientEntity]) -> None:
        self._simulation = simulation
        self._with_space: dict[ClientEntity, None] = {}
        self._with_joints: dict[ClientEntity, None] = {}

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if channel == ChannelId.ASLEEP:
            require_sane(() if value is None else unpacked(value, float, float, float))
        elif channel == ChannelId.JOINTS and entity.contents is not None:
            self._take_joints(entity, value)
        elif channel == ChannelId.SPACE and (
            entity is self._simulation.root or entity.traits.is_zone
        ):
            self._set_space(entity, value)
            self._with_space[entity] = None
        else:
            raise Malformed("physics for a sprite that has none")
        entity.channels[channel] = value
        if channel == ChannelId.ASLEEP:
            _fit_body(entity)

    def role_changed(self, entity: ClientEntity) -> None:
        _fit_body(entity)

    def forget(self, entity: ClientEntity) -> None:
        self._with_space.pop(entity, None)
        self._with_joints.pop(entity, None)

    def roll_back(self, tick: int) -> None:
        for holder in self._with_space:
            self._set_space(holder, holder.channels[ChannelId.SPACE])
        for root in self._with_joints:
            self._set_joints(root, root.channels[ChannelId.JOINTS])

    def _take_joints(self, root: ClientEntity, measures: Value) -> None:
        assert root.contents is not None
        if type(measures) is not list:
            raise Malformed("bad joints")
        if len(measures) != len(root.contents.joints):
            # Its prefab had to do without an argument that this client may not see.
            self._with_joints.pop(root, None)
            return
        self._set_joints(root, measures)
        self._with_joints[root] = None

    def _set_joints(self, root: ClientEntity, measures: list[Value]) -> None:
        physics = root.physics
        if physics is None or root.contents is None:
            return
        joints = root.contents.joints
        in_use = physics.in_use(joints)
        for joint, wanted in zip(joints, measures, strict=True):
            if wanted is not None:
                set_measures(joint, measure_names(joint), wanted)
            if root.present and (joint in in_use) != (wanted is not None):
                with handlers_muted(physics.space):
                    physics.withdraw([joint]) if wanted is None else physics.restore([joint])

    def _set_space(self, holder: ClientEntity, measures: Value) -> None:
        if (physics := holder.own_physics or self._simulation.spaces.find()) is not None:
            set_measures(physics.space, SPACE_MEASURES, measures)


@contextlib.contextmanager
def as_on_server(entities: list[ClientEntity]) -> Iterator[None]:
    """Obstacles are dynamic meanwhile, since pymunk 7 refuses a joint between two of them."""
    obstacles = [each for each in entities if each.follower and not each.simulated]
    for entity in obstacles:
        assert entity.physics is not None
        entity.physics.set_type(entity.body, pymunk.Body.DYNAMIC)
    try:
        yield
    finally:
        for entity in obstacles:
            _fit_body(entity)


def _fit_body(entity: ClientEntity) -> None:
    """A body that is not simulated is an obstacle. A static one lets its neighbours sleep."""
    if entity.physics is None or entity.follower is None:
        return
    asleep_at = None if entity.simulated else entity.channels.get(ChannelId.ASLEEP)
    obstacle = pymunk.Body.STATIC if asleep_at else pymunk.Body.KINEMATIC
    entity.physics.set_type(entity.body, pymunk.Body.DYNAMIC if entity.simulated else obstacle)
    if asleep_at:
        entity.physics.place(entity.body, *asleep_at)


def parts_in_space(entity: ClientEntity) -> list[Part]:
    """What is in the space while the entity is present."""
    parts, changes = entity.physics_parts(), entity.channels.get(ChannelId.SHAPES, {})
    shapes = enumerate(entity.shapes if changes else ())
    left_out: set[Part] = {shape for place, shape in shapes if changes.get(place, {}).get(REMOVED)}
    if entity.mount is not None:
        left_out.add(entity.body)
    if entity.contents is not None:
        measures = zip(
            entity.contents.joints, entity.channels.get(ChannelId.JOINTS, ()), strict=False
        )
        left_out.update(joint for joint, measured in measures if measured is None)
    return [part for part in parts if part not in left_out]
