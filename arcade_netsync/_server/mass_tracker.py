"""Telling clients of a predicted body's mass and moment, once those differ from its prefab's."""

from collections import OrderedDict

from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .._simulation.index import Group
from .tracker import Tracker

# Bodies that are looked at in each snapshot, besides the players'. All get their turn.
_PER_SNAPSHOT = 32


class MassTracker(Tracker):
    """A body that no client simulates is only an obstacle there, so its mass is of no use."""

    def __init__(self, table: Table, avatars: Group[ServerEntity]) -> None:
        self._table = table
        self._avatars = avatars
        self._turns: OrderedDict[ServerEntity, None] = OrderedDict()

    def add(self, entity: ServerEntity) -> None:
        if entity.follower is not None and entity.traits.predicted:
            self._turns[entity] = None

    def remove(self, entity: ServerEntity) -> None:
        self._turns.pop(entity, None)

    def capture(self, world_entity: ServerEntity) -> None:
        if not self._turns:
            return
        due = [each for each in self._avatars if each in self._turns]
        for _ in range(min(_PER_SNAPSHOT, len(self._turns))):
            due.append(next(iter(self._turns)))
            self._turns.move_to_end(due[-1])
        for entity in due:
            assert entity.follower is not None
            mass = entity.body.mass, entity.body.moment
            if mass != entity.channels.get(ChannelId.MASS, entity.follower.built_mass):
                self._table.set_channel(entity, ChannelId.MASS, mass)
