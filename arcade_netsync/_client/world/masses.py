"""Keeping the mass and moment of a client's predicted bodies as the server has them."""

import math

import pymunk

from ..._errors import Malformed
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
    # Chipmunk aborts on any others, such as those of a body that the server has made kinematic.
    if wanted != (body.mass, body.moment) and 0 < mass < math.inf and moment > 0:
        body.mass, body.moment = wanted
