"""Zones on the server: who is in which, which of them any client has, and going through doors.

A zone that no client has is *dormant*. It goes on running, but its sprites have no slots, so no
snapshot reads or encodes them.
"""

from collections.abc import Collection, Sequence
from weakref import WeakKeyDictionary

from .._errors import UsageError
from .._game.peer import Peer
from .._replication.interest import Visibility
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .._simulation.entity import entity_or_none
from .._simulation.poses import Point, checked_point
from .._simulation.scope import current_scope
from .._simulation.simulation import Simulation
from .._simulation.zones import Zones
from .._wire.packing import pack
from .dispatcher import Dispatcher
from .session import Session
from .tracker import Tracker


class ServerZones(Zones[ServerEntity], Tracker):
    """With `keeps_all`, as while the match is recorded, no zone is ever dormant."""

    def __init__(
        self,
        simulation: Simulation[ServerEntity],
        table: Table,
        visibility: Visibility,
        dispatcher: Dispatcher,
        trackers: Sequence[Tracker],
        keeps_all: bool,
    ) -> None:
        super().__init__(simulation.world, simulation.spaces, simulation.references)
        # Each zone in the match, with the entities in it. It is among them itself.
        self.members: dict[ServerEntity, dict[ServerEntity, None]] = {}
        self._simulation = simulation
        self._table = table
        self._visibility = visibility
        self._sessions = dispatcher.by_peer
        self._trackers = trackers
        self._keeps_all = keeps_all
        self._awake: set[ServerEntity] = set()
        # Where each peer last had a player, for the time between two lives.
        self.last_zones: WeakKeyDictionary[Peer, ServerEntity | None] = WeakKeyDictionary()
        # Those whose zone clients have yet to be told. A zone has no key until its prefab ends.
        self._untold: dict[ServerEntity, None] = {}
        # Those that a collision handler has moved, whose bodies follow when the step has ended.
        self._on_their_way: dict[ServerEntity, Point | None] = {}

    # Who is where.

    def zone_of_peer(self, peer: Peer) -> ServerEntity | None:
        player = entity_or_none(self._simulation.roster.player_of(peer))
        if player is not None:
            self.last_zones[peer] = player.zone
        zone = self.last_zones.get(peer)
        return zone if zone is not None and zone.present else None

    def sessions_in(self, zone: ServerEntity) -> set[Session]:
        return {each for peer, each in self._sessions.items() if self.zone_of_peer(peer) is zone}

    def players_in(
        self, zone: ServerEntity, stowed: Collection[ServerEntity]
    ) -> list[ServerEntity]:
        """Each peer's `player` there, absent or not, and its other sprites from that prefab."""
        simulation, found = self._simulation, list[ServerEntity]()
        for peer in (*simulation.peers.values(), *simulation.absent.values()):
            away = (e for e in stowed if e.owner is peer and not (e.root or e).is_shot)
            own = simulation.index.players_of(peer) or sorted(away, key=lambda each: each.id)
            player = entity_or_none(simulation.roster.player_of(peer)) or next(iter(own), None)
            found += (e for e in (player, *own) if e and player and e.source == player.source)
        return [entity for entity in found if entity.zone is zone and entity is not zone]

    def check_empty(self, zone: ServerEntity, stowed: Collection[ServerEntity]) -> None:
        """It is about to be killed."""
        for player in self.players_in(zone, stowed):
            zone.membership.killed = False
            whose = f" of {player.owner!r}" if player.owner else ""
            away = ", who is away," if player in stowed else ""
            raise UsageError(
                f"The zone {zone.label} cannot be killed while {player.label}{whose}{away} is in "
                "it. Move every player out first, with self.net.set_zone(), or kill their sprites."
            )

    def living(self, zone: object, caller: str) -> ServerEntity | None:
        entity = self.chosen(zone, caller)
        if entity is not None and not entity.present:
            raise UsageError(
                f"{caller}() was given the zone {entity.label}, which has been killed. Spawn it "
                "again, and use the sprite that this returns."
            )
        return entity

    # Doors.

    def set_zone(self, sprite: object, zone: object, position: object) -> None:
        entity = self._references.own_entity(sprite, "set_zone")
        place = None if position is None else checked_point(position)
        self.relocate(entity, self.living(zone, "set_zone"), place)

    def relocate(
        self, entity: ServerEntity, zone: ServerEntity | None, place: Point | None
    ) -> None:
        """Nothing has changed if it raises."""
        simulation, carrying = self._simulation, self._simulation.carrying
        if entity.zone is zone:
            if place is not None and entity in self._on_their_way:
                self._on_their_way[entity] = place
            elif place is not None:
                simulation.teleport(entity, place)
            return
        travellers = self._with_its_load(entity)
        for each in travellers:
            self._check_can_move(each, zone)
        parent = carrying.parent_of(entity)
        if parent is not None and (parent.zone is not zone or place is not None):
            carrying.change_mount(entity, None)
        for each in travellers:
            self.change_zone(each, zone)
            self._on_their_way[each] = None
        self._on_their_way[entity] = place
        if simulation.stepping is not None and current_scope.get() is None:
            self.enter(simulation.stepping.zone)
        if not any(physics.locked for physics in self._spaces.all()):
            self.finish_moves()

    def change_zone(self, root: ServerEntity, zone: ServerEntity | None) -> None:
        present = [entity for entity in root.family() if entity.present]
        for entity in present:
            self._take_out(entity)
        self.move(root, zone)
        for entity in present:
            self._put_in(entity)
        self._untold[root] = None

    def finish_moves(self) -> None:
        while self._on_their_way:
            entity = next(iter(self._on_their_way))
            place = self._on_their_way.pop(entity)
            self._spaces.transfer(entity)
            if entity.mount is None:
                self._simulation.teleport(entity, place or entity.sprite.position)

    def step_spaces(self, dt: float) -> None:
        super().step_spaces(dt)
        self.finish_moves()

    def _with_its_load(self, entity: ServerEntity) -> list[ServerEntity]:
        """It, and all that its prefab's sprites carry, and so on."""
        loads, travellers, moving = self._simulation.index.loads, [entity], set(entity.family())
        for traveller in travellers:
            for load in (each for one in traveller.family() for each in loads.get(one.key, ())):
                if load not in moving:
                    moving.update(load.family())
                    travellers.append(load)
        return travellers

    def _check_can_move(self, entity: ServerEntity, zone: ServerEntity | None) -> None:
        if not entity.id:
            raise UsageError(
                "A prefab cannot choose its sprite's zone. Pass it to spawn: "
                "self.spawn(self.monster(), zone=level)."
            )
        if entity.traits.is_zone:
            raise UsageError(f"{entity.label} is a zone, and one zone cannot be in another.")
        if entity.root is not None and not entity.moves_alone:
            raise UsageError(
                f"{entity.label} cannot go to another zone without {entity.root.label}, whose "
                "prefab made it. Move that, or give this sprite a prefab of its own."
            )
        old = entity.physics
        if old is None or not any(each.physics_parts() for each in entity.family()):
            return
        with self.entered(zone):
            new = self._spaces.find()
        needs_engine = any(old.body_of(each.sprite) for each in entity.family())
        if new is None or (needs_engine and new.engine is None):
            kind = "an arcade.PymunkPhysicsEngine" if needs_engine else "a space"
            lack = f"{zone.label} lacks" if zone else "the World lacks"
            raise UsageError(
                f"{entity.label} has a body, which needs {kind}, and {lack} one. Pass one to "
                "net.Zone(space=...), or set self.space in setup()."
            )

    # Snapshots.

    def add(self, entity: ServerEntity) -> None:
        if entity.zone is not None:
            self._put_in(entity)
            if entity.root is None or entity.traits.is_zone:
                self._untold[entity] = None
            self._spaces.note_shapes(entity)

    def remove(self, entity: ServerEntity) -> None:
        if entity.zone is not None:
            self._take_out(entity)
        if self.in_use and entity.owner is not None:
            self.zone_of_peer(entity.owner)

    def strays(self) -> list[ServerEntity]:
        """Those that have fallen off the map while dormant, in zones that are about to wake."""
        if not self.in_use or self._keeps_all:
            return []
        waking = set(map(self.zone_of_peer, self._sessions)) - self._awake
        members = (entity for zone in waking if zone for entity in self.members.get(zone, ()))
        return [entity for entity in members if self._table.is_out_of_reach(entity)]

    def capture(self, world_entity: ServerEntity) -> None:
        if not self.in_use:
            return
        self.finish_moves()
        for entity in self._untold:
            self._tell(entity)
        self._untold.clear()
        zones = {peer: zone for peer in self._sessions if (zone := self.zone_of_peer(peer))}
        self._visibility.set_zones(zones)
        awake = set(self.members if self._keeps_all else zones.values())
        changed, self._awake = awake ^ self._awake, awake
        for zone in sorted(changed, key=lambda zone: zone.id):
            for entity in self.members.get(zone, ()):
                self._set_dormant(entity)

    def _tell(self, entity: ServerEntity) -> None:
        self._table.set_channel(entity, ChannelId.ZONE, entity.zone.key if entity.zone else 0)
        if (root := entity.root) is not None and root.traits.is_zone:
            # Only its level's prefab can build it, and a client elsewhere has no record of that.
            maker = root.source, root.key, root.origin, root.owner.id if root.owner else 0
            self._table.set_channel(entity, ChannelId.MAKER, pack(maker))

    def _put_in(self, entity: ServerEntity) -> None:
        if entity.zone is not None:
            self.members.setdefault(entity.zone, {})[entity] = None
        self._set_dormant(entity)

    def _take_out(self, entity: ServerEntity) -> None:
        if (members := self.members.get(entity.zone)) is not None:
            members.pop(entity, None)
            if not members:
                del self.members[entity.zone]

    def _set_dormant(self, entity: ServerEntity) -> None:
        was_dormant = entity.is_dormant
        entity.is_dormant = entity.zone is not None and entity.zone not in self._awake
        for tracker in self._trackers if entity.is_dormant != was_dormant else ():
            tracker.dormancy_changed(entity)
        self._table.note(entity)
        self._simulation.index.update(entity)
