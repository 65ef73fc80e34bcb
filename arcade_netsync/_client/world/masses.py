"""Keeping the mass and moment of a client's predicted bodies as the server has them."""

import pymunk

from ..._errors import Malformed
from ..._physics.approximate import LARGEST
from ..._simulation.channels import ChannelId
from ..._simulation.index import Group
from ..._types import Value
from .channels import Feature, unpacked
from .entity import ClientEntity


class ClientMasses(Feature):
    """Sets them before each replay, which then repeats whatever later ticks did to them."""

    channels = replayed = (ChannelId.MASS,)

    def __init__(self, avatars: Group[ClientEntity]) -> None:
        self._avatars = avatars
        self._changed: dict[ClientEntity, None] = {}

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        unpacked(value, float, float)
        if entity.follower is None:
            raise Malformed("a mass for a sprite with no body")
        entity.channels[channel], self._changed[entity] = value, None

    def role_changed(self, entity: ClientEntity) -> None:
        if entity in self._changed:
            _weigh_as_on_server(entity)

    def roll_back(self, tick: int) -> None:
        for entity in (*self._changed, *self._avatars):
            _weigh_as_on_server(entity)

    def forget(self, entity: ClientEntity) -> None:
        self._changed.pop(entity, None)


def _weigh_as_on_server(entity: ClientEntity) -> None:
    body = entity.body
    if entity.follower is None or not entity.simulated or body.body_type != pymunk.Body.DYNAMIC:
        return
    mass, moment = wanted = entity.channels.get(ChannelId.MASS, entity.follower.built_mass)
    # Chipmunk overflows or aborts on others, such as those of a body that has been made kinematic.
    is_usable = 1 / LARGEST < mass < LARGEST and moment > 1 / LARGEST
    if is_usable and wanted != (body.mass, body.moment):
        body.mass, body.moment = wanted
