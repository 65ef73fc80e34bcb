"""Running the prefab that a spawn record names, with the sprites and peers that it was given."""

import logging
from typing import NamedTuple

from ..._errors import Malformed, NetsyncError, printable
from ..._game.peer import Peer
from ..._game.values import PEER, Reference, references_in
from ..._limits import MAX_NAME_LENGTH, MAX_STAND_IN_DEPTH
from ..._physics.approximate import require_sane
from ..._simulation import placement
from ..._simulation.channels import ChannelId
from ..._simulation.entity import PEER_SOURCE
from ..._types import Raw
from ..._wire.packing import shaped, unpack, within
from ..._wire.snapshots import Spawn, parse_values
from ..world.entity import ClientEntity, Life
from ..world.physics import as_on_server
from ..world.simulation import ClientSimulation
from ..world.zones import parse_zone

log = logging.getLogger("arcade_netsync")


class Origin(NamedTuple):
    """How a root was made. `stand_ins` describes those of its arguments that we may lack."""

    arguments: Raw
    place: Raw = None
    seed: int | None = None
    stand_ins: Raw = ()

    @classmethod
    def parse(cls, raw: Raw) -> "Origin":
        within(len(raw) if type(raw) is list else 0, 1, 4)
        origin = cls(*raw)
        if origin.place is not None:
            require_sane(shaped(origin.place, float, float))
        if not isinstance(origin.stand_ins, list | tuple):
            raise Malformed("bad stand-ins")
        return origin

    def references(self) -> list[Reference]:
        raws = self.arguments[1:] if type(self.arguments) is list else []
        return [reference for raw in raws for reference in references_in(raw)]


class ArgumentMissing(Exception):
    """The prefab needs a sprite that the server has yet to send or describe."""


class ArgumentHidden(Exception):
    """The prefab has failed for want of a sprite that an `Interest` rule hides from this client."""

    def __init__(self, keys: list[int]) -> None:
        self.keys = keys


class Builder:
    """What this client lacks of a prefab's arguments is built as a hidden *stand-in*."""

    def __init__(self, simulation: ClientSimulation) -> None:
        self._simulation = simulation
        self._built = simulation.lifecycle.built

    def build(self, spawn: Spawn, patient: bool) -> tuple[ClientEntity, list[int]]:
        """The root, and the keys of the arguments that it had to do without."""
        origin = Origin.parse(spawn.origin)
        described = _by_reference(origin.stand_ins)
        unknown = [r for r in origin.references() if r not in described and not self._have(r)]
        if patient and unknown:
            raise ArgumentMissing
        hidden = [r.number for r in origin.references() if len(described.get(r, ())) == 1]
        hidden = [key for key in hidden if key not in self._built]
        zone = self._zone(spawn.values.get(ChannelId.ZONE), spawn.key, None)
        names = spawn.source, spawn.id, spawn.key, spawn.owner
        try:
            root = self._run(*names, origin, described, 0, zone)
        except (Malformed, NetsyncError):
            raise
        except Exception as error:
            if not hidden:
                raise
            log.warning(
                "The prefab %r failed with %r, since one of its arguments is None here: an "
                "Interest rule hides that sprite from this client. Allow for None, or give both "
                "sprites the same rule.",
                self._simulation.rules.prefabs[spawn.source - 1].name,
                error,
            )
            raise ArgumentHidden(hidden) from None
        return root, hidden

    def level_of(self, part: Spawn) -> ClientEntity | None:
        """A stand-in for the zone whose prefab made a sprite that has since left it."""
        [packed] = shaped([part.values[ChannelId.MAKER]], bytes)
        source, key, origin, owner = shaped(unpack(packed), int, int, list, int)
        entry = [source, key, part.origin, key, origin, owner, [0.0] * 3, [], key]
        level = self._sprite(key, entry, {}, 0, None)
        if level is None:
            log.warning(
                "A sprite has left the zone whose prefab made it, and that prefab fails here for "
                "want of an argument, so the sprite is not shown. Give it a prefab of its own."
            )
        elif not level.traits.is_zone or level.id != part.origin:
            raise Malformed("a maker that is no zone")
        return level

    def _zone(self, raw: Raw, root_key: int, otherwise: ClientEntity | None) -> ClientEntity | None:
        """The zone for a prefab to run in. A zone's own runs in none."""
        key = parse_zone(raw)
        if key is None or key == root_key:
            return None
        zone = self._built.get(key)
        return zone if zone is not None and zone.traits.is_zone else otherwise

    def _have(self, reference: Reference) -> bool:
        return reference.number in (
            self._simulation.peers if reference.kind == PEER else self._built
        )

    def _run(
        self,
        source: int,
        number: int,
        key: int,
        owner: int,
        origin: Origin,
        described: dict[Reference, list[Raw]],
        depth: int,
        zone: ClientEntity | None,
    ) -> ClientEntity:
        simulation = self._simulation
        mentioned: dict[Reference, Raw] = {}
        entities = []
        for reference in origin.references():
            entry = described.get(reference)
            if reference.kind == PEER:
                mentioned[reference] = simulation.peers.get(reference.number) or self._peer(entry)
            elif (
                entity := self._sprite(reference.number, entry, described, depth, zone)
            ) is not None:
                mentioned[reference] = entity.sprite if entity.has_sprite else None
                entities.append(entity)
        makers = list(dict.fromkeys(entity.root or entity for entity in entities))
        peer = simulation.roster.peer_numbered(owner) if owner else None
        scope = simulation.prefabs.new_scope(peer, within(origin.seed or key, 1, 1 << 42), zone)
        with (
            simulation.lifecycle.shown(makers + [each for each in entities if each.root]),
            as_on_server([each for one in entities for each in one.family()]),
        ):
            root = simulation.prefabs.run(source, origin.arguments, mentioned, scope, lambda _: key)
        root.id, root.is_shot = number, key != number
        if source == PEER_SOURCE:
            root.records[Peer] = self._peer([source, *shaped(origin.arguments, int, str)])
        if origin.place is not None:
            placement.move(root, tuple(origin.place))
        simulation.lifecycle.adopt(root, makers)
        return root

    def _peer(self, entry: list[Raw] | None) -> Peer | None:
        if entry is None:
            return None
        _, number, name = shaped(entry, int, int, str)
        peer = self._simulation.roster.peer_numbered(within(number, 1, 1 << 40))
        peer.name = printable(name, MAX_NAME_LENGTH)
        peer.connected = number in self._simulation.peers
        return peer

    def _sprite(
        self,
        key: int,
        entry: list[Raw] | None,
        described: dict[Reference, list[Raw]],
        depth: int,
        near: ClientEntity | None,
    ) -> ClientEntity | None:
        """A stand-in for one in a zone that this client lacks is built in the zone `near`."""
        if key in self._built or entry is None or len(entry) == 1 or depth >= MAX_STAND_IN_DEPTH:
            return self._built.get(key)
        source, _, number, root_key, raw, owner, pose, values = shaped(
            entry[:8], int, int, int, int, list, int, list, list
        )
        require_sane(shaped(pose, float, float, float))
        if root_key in self._built or source <= PEER_SOURCE:
            return None
        simulation, origin = self._simulation, Origin.parse(raw)
        zone_key = entry[8] if entry[8:] else None
        zone = self._zone(zone_key, root_key, near)
        try:
            root = self._run(source, number, root_key, owner, origin, described, depth + 1, zone)
        except (Malformed, NetsyncError):
            raise
        except Exception:
            is_at_home = zone_key in (None, root_key, zone and zone.key)
            if is_at_home and all(map(self._have, origin.references())):
                raise
            return None  # Its own arguments or its zone are too long gone, or hidden.
        for member in root.family():
            simulation.roles.assign(member)
        if (entity := self._built.get(key)) is not None:
            placement.place(entity, *pose)
            for field, value in parse_values(values).items():
                simulation.fields.write(
                    entity, within(field, 0, len(entity.layout.names) - 1), value
                )
        for member in root.family():
            simulation.lifecycle.set_aside(member)
        assert root.life is Life.ABSENT
        return entity


def _by_reference(stand_ins: Raw) -> dict[Reference, list[Raw]]:
    described = {}
    for entry in stand_ins:
        if type(entry) is not list or not entry or not all(type(n) is int for n in entry[:2]):
            raise Malformed("a bad stand-in")
        if len(entry) == 1:
            described[Reference.to_sprite(entry[0])] = entry
        else:
            described[
                Reference(PEER, entry[1]) if len(entry) == 3 else Reference.to_sprite(entry[1])
            ] = entry
    return described
