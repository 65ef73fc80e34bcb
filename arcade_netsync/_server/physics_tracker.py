"""Telling clients what the space and its joints are set to, and which obstacles are asleep."""

import math

from .._physics.joints import SPACE_MEASURES, measure, measure_names
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .tracker import Tracker


class PhysicsTracker(Tracker):
    """Reads those at each snapshot."""

    def __init__(self, table: Table) -> None:
        self._table = table
        # The zones that have a space of their own.
        self._with_space: dict[ServerEntity, None] = {}
        self._with_joints: dict[ServerEntity, None] = {}
        # Bodies that some clients do not simulate.
        self._obstacles: dict[ServerEntity, None] = {}

    def add(self, entity: ServerEntity) -> None:
        if entity.traits.is_zone and entity.own_physics is not None:
            self._with_space[entity] = None
        if entity.contents is not None and entity.contents.joints:
            self._with_joints[entity] = None
        if entity.follower is not None and not entity.traits.everyone:
            self._obstacles[entity] = None

    def remove(self, entity: ServerEntity) -> None:
        self._with_space.pop(entity, None)
        self._with_joints.pop(entity, None)
        self._obstacles.pop(entity, None)

    def capture(self, world_entity: ServerEntity) -> None:
        send, may_sleep = self._table.set_channel, False
        for holder in (world_entity, *self._with_space):
            if not holder.is_dormant and (physics := holder.physics) is not None:
                send(holder, ChannelId.SPACE, measure(physics.space, SPACE_MEASURES))
                may_sleep |= physics.space.sleep_time_threshold < math.inf
        for root in self._with_joints:
            if root.is_dormant or root.physics is None or root.contents is None:
                continue
            joints = root.contents.joints
            in_use = root.physics.in_use(joints)
            measures = [measure(j, measure_names(j)) if j in in_use else None for j in joints]
            send(root, ChannelId.JOINTS, measures)
        for entity in self._obstacles if may_sleep else ():
            if entity.is_dormant:
                continue
            if (body := entity.body).is_sleeping:
                send(entity, ChannelId.ASLEEP, (*body.position, body.angle))
            elif entity.channels.get(ChannelId.ASLEEP):
                send(entity, ChannelId.ASLEEP, None)
