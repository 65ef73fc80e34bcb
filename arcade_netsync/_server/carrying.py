"""Carrying on the server, which tells clients each sprite's parent."""

import logging
from weakref import WeakKeyDictionary

from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.carrying import Carrying
from .._simulation.channels import ChannelId
from .._simulation.entity import Mount, entity_or_none
from .._simulation.simulation import Simulation
from .tracker import Tracker
from .zones import ServerZones

log = logging.getLogger("arcade_netsync")


class ServerCarrying(Carrying[ServerEntity], Tracker):
    """A parent that leaves the match lets go of what it carries."""

    def __init__(
        self, simulation: Simulation[ServerEntity], table: Table, zones: ServerZones
    ) -> None:
        super().__init__(simulation.index, simulation.references)
        # The first snapshot that has each one's present mount.
        self.mounted_at: WeakKeyDictionary[ServerEntity, int] = WeakKeyDictionary()
        # Those that an absent player's sprite has let go of, each with its mount and its turn.
        self.dropped: WeakKeyDictionary[ServerEntity, tuple[Mount, float]] = WeakKeyDictionary()
        self._table = table
        self._warned: set[str] = set()
        self._zones = zones

    def change_mount(self, entity: ServerEntity, mount: Mount | None) -> None:
        if entity.present:
            parent = mount and self._index.by_key.get(mount.parent)
            if parent and parent.zone is not None:
                self._zones.relocate(entity, parent.zone, None)
            self.pick_up_or_drop(entity, mount)
            self.mounted_at[entity] = self._table.index + 1
            self._table.set_channel(entity, ChannelId.MOUNT, mount and tuple(mount))

    def set_parent(self, sprite: object, parent: object, offset: object) -> None:
        super().set_parent(sprite, parent, offset)
        if self.dropped:
            self.dropped.pop(entity_or_none(sprite), None)

    def drop_for_now(self, entity: ServerEntity) -> None:
        """Its parent gets it back on returning, unless the game has decided otherwise by then."""
        assert entity.mount is not None
        self.dropped[entity] = entity.mount, self.turn_of(entity)
        self.change_mount(entity, None)

    def pick_up_again(self) -> None:
        for entity, (mount, turn) in list(self.dropped.items()):
            parent = self._index.by_key.get(mount.parent)
            if parent is not None and entity.present:
                del self.dropped[entity]
                if not self._would_be_circle(entity, parent):
                    self.change_mount(entity, mount)
                    entity.set_pose(*entity.pose[:2], parent.pose[2] + turn)
                    self.follow_parent(entity)

    def put_back(self, entity: ServerEntity, mount: Mount | None, parent_angle: float) -> None:
        """For a load, in which it is in its place already."""
        parent = self._index.by_key.get(mount.parent) if mount else None
        if mount and parent and entity.present and not self._would_be_circle(entity, parent):
            self.set_mount(entity, mount)
            self.parent_angles[entity] = parent_angle
            self._listen_to(parent)
            self._table.set_channel(entity, ChannelId.MOUNT, tuple(mount))

    def end_tick(self) -> None:
        for entity, position in self._destinations.items():
            if position is not None and entity.present and entity.label not in self._warned:
                self._warned.add(entity.label)
                log.warning(
                    "teleport() did not move %s, since that is carried. Teleport its parent, or "
                    "let go in the same tick, with self.net.set_parent(sprite, None).",
                    entity.label,
                )
        super().end_tick()

    def remove(self, entity: ServerEntity) -> None:
        self.let_go_of_load(entity)

    def capture(self, world_entity: ServerEntity) -> None:
        self.follow_parents()
