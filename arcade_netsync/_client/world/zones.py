"""Zones on a client, which has those of its players. Only the server's word moves a sprite.

`news/crossing.py` makes a door one step on screen.
"""

from functools import partial

from ..._errors import Malformed, server_only
from ..._simulation.channels import ChannelId
from ..._simulation.entity import WORLD_ID
from ..._simulation.poses import checked_point
from ..._simulation.scope import current_scope
from ..._simulation.simulation import Simulation
from ..._simulation.zone_lists import lists_among
from ..._simulation.zones import Zones
from ..._types import Raw, Value
from .channels import Feature
from .entity import ClientEntity, Life
from .timeline import Timeline


class ClientZones(Zones[ClientEntity], Feature):
    """A move waits for `make_moves`, since the prefab of its zone may not have run yet."""

    channels = ChannelId.ZONE, ChannelId.MAKER

    def __init__(self, simulation: Simulation[ClientEntity], timeline: Timeline) -> None:
        super().__init__(simulation.world, simulation.spaces, simulation.references)
        # The snapshot since which this client's players have been in the zones that it shows.
        self.crossed_at = 0
        # The sprites that a tick here has sent through a door, with that tick. They wait there.
        self.at_a_door: dict[ClientEntity, int] = {}
        self._simulation = simulation
        self._timeline = timeline
        # Each sprite whose zone has news, with the snapshot at which that is to show, if any.
        self._moves: dict[ClientEntity, int | None] = {}
        # The World's own attributes, while a View has the walls of the player's zone there.
        self._put_aside: dict[str, Value] | None = None

    def set_zone(self, sprite: object, zone: object, position: object) -> None:
        """`zone` is as a rule None here, since this client does not have it."""
        simulation = self._simulation
        if not simulation.ticking:
            if current_scope.get() is not None:
                return
            raise server_only("Outside a step function or a collision handler, set_zone()")
        entity = self._references.own_entity(sprite, "set_zone")
        if zone is (entity.zone and entity.zone.sprite):
            if zone is not None and position is not None:
                simulation.teleport(entity, checked_point(position))
        elif entity.simulated:
            self.in_use = True
            self.at_a_door.setdefault(entity, simulation.tick)
            if entity.follower is not None:
                entity.body.velocity = 0, 0

    def begin_step(self, entity: ClientEntity) -> bool:
        return entity not in self.at_a_door and super().begin_step(entity)

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if channel == ChannelId.MAKER:  # Only the builder reads it.
            return
        key, root = parse_zone(value), entity.root
        if value is None and root is not None and root.traits.is_zone:
            key = root.key  # A recording has gone back to before it left.
        if not (entity.moves_alone or entity.traits.is_zone) or entity.id == WORLD_ID:
            raise Malformed("a zone for a part")
        if entity.traits.is_zone != (key == entity.key):
            raise Malformed("a zone in a zone")
        entity.channels[channel] = key
        self._moves[entity] = snapshot if entity.is_interpolated else None

    def roll_back(self, tick: int) -> None:
        if self.at_a_door:
            self.at_a_door = {e: since for e, since in self.at_a_door.items() if since <= tick}

    def settle(self, tick: int) -> None:
        if self.at_a_door:
            self.at_a_door = {e: since for e, since in self.at_a_door.items() if since > tick}

    def forget(self, entity: ClientEntity) -> None:
        self._moves.pop(entity, None)
        self.at_a_door.pop(entity, None)

    def make_moves(self) -> bool:
        """Returns whether any bears on what is predicted."""
        moves, self._moves, bears = self._moves, {}, False
        for entity, snapshot in moves.items():
            key = entity.channels[ChannelId.ZONE]
            if snapshot is not None:
                self._timeline.add_fact(snapshot, partial(self._move_to, entity, key))
            else:
                former = entity.zone
                self._move_to(entity, key)
                bears |= entity.zone is not former and any(
                    each.simulated for each in entity.family()
                )
        return bears

    def _move_to(self, entity: ClientEntity, key: int | None) -> None:
        zone = self._simulation.index.by_key.get(key) if key else None
        if key and (zone is None or not zone.traits.is_zone):
            # The zone is yet to be built. Or one of the two has moved on, and news of that follows.
            if entity.life is not Life.GONE and entity.channels[ChannelId.ZONE] == key:
                self._moves.setdefault(entity, None)
            return
        if zone is entity.zone or entity.life is Life.GONE:
            return
        self.move(entity, zone)
        with self._spaces.muted(also=entity.physics):
            self._spaces.transfer(entity)

    def show_walls(self, zone: ClientEntity | None = None) -> None:
        """Between updates, `world.walls` are those of the player's zone, for a View to draw."""
        if zone is None and self.in_use and (me := self._simulation.me) is not None:
            zone = self.zone_of_peer(me)
        if zone is not None and lists_among(walls := getattr(zone.sprite, "walls", None)):
            self.hide_walls()
            self._put_aside = self.attributes()
            vars(self._world)["walls"] = walls

    def hide_walls(self) -> None:
        if self._put_aside is not None:
            self.set_attributes(self._put_aside)
            self._put_aside = None


def parse_zone(raw: Raw) -> int | None:
    """A zone's key, or None for no zone, which is 0 on the wire."""
    if raw is not None and type(raw) is not int:
        raise Malformed("a bad zone")
    return raw or None
