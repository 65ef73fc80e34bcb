"""Carrying on the server, which tells clients each sprite's parent."""

from weakref import WeakKeyDictionary

from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.carrying import Carrying
from .._simulation.channels import ChannelId
from .._simulation.entity import Mount
from .._simulation.simulation import Simulation
from .tracker import Tracker


class ServerCarrying(Carrying[ServerEntity], Tracker):
    """A parent that leaves the match lets go of what it carries."""

    def __init__(self, simulation: Simulation[ServerEntity], table: Table) -> None:
        super().__init__(simulation.index, simulation.references)
        # The first snapshot that has each one's present mount.
        self.mounted_at: WeakKeyDictionary[ServerEntity, int] = WeakKeyDictionary()
        self._table = table

    def change_mount(self, entity: ServerEntity, mount: Mount | None) -> None:
        if entity.present:
            self.pick_up_or_drop(entity, mount)
            self.mounted_at[entity] = self._table.index + 1
            self._table.set_channel(entity, ChannelId.MOUNT, mount and tuple(mount))

    def descendants(self, entity: ServerEntity) -> list[ServerEntity]:
        return [each for each in self._index.carried if entity in self.ancestors(each)]

    def remove(self, entity: ServerEntity) -> None:
        for child in [each for each in self._index.carried if self.parent_of(each) is entity]:
            self.change_mount(child, None)

    def capture(self, world_entity: ServerEntity) -> None:
        self.follow_parents()
