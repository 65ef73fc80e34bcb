"""The steps of a load, in their order."""

import contextlib
from collections.abc import Iterator

from .._errors import Malformed, printable
from .._game.identity import game_name
from .._game.world import World
from .._replication.server_entity import ServerEntity
from .._server.simulation import ServerSimulation
from .._simulation.entity import entity_or_none
from .births import Birth
from .decoding import Decoder
from .image import Image
from .kind import Gap, pairs
from .orders import SavedOrder
from .rebuilding import Misfit, Rebuilder
from .sections import Lives, SaveSection, ZoneMembers, rows


class Loader:
    """Is made before `setup` runs, hears of each build, and finishes after `setup`."""

    def __init__(self, image: Image, simulation: ServerSimulation, decoder: Decoder) -> None:
        self.rebuilder = Rebuilder(image, simulation, decoder)
        self._image = image
        self._simulation = simulation
        self._decoder = decoder
        # Each dead sprite, whether it was only retired, was killed, and still had its components.
        self._dead = list(zip(*[iter(image.sections.get(Lives.name, ()))] * 4, strict=True))
        simulation.lifecycle.last_id = image.header.last_id
        simulation.roster.last_peer_id = image.header.last_peer_id

    def note(self, birth: Birth, saved: SavedOrder | None) -> None:
        if saved is not None:
            birth.spawner, birth.twins = saved.spawner, saved.twins
        self.rebuilder.note(birth.root_entity, saved)
        self._decoder.match(saved, birth)

    def finish(self, sections: list[SaveSection]) -> None:
        simulation, header = self._simulation, self._image.header
        self._check_game()
        simulation.tick = header.tick
        simulation.table.index = simulation.table.terms.index_at(header.tick)
        self.rebuilder.build_peers()
        self._restore_fields()
        self.rebuilder.build_sprites({sprite[1] for sprite, *_ in self._dead})
        with simulation.spaces.muted():
            for entity in list(simulation.index.carried):
                simulation.carrying.change_mount(entity, None)
            self._move_to_zones()
            self._clear_surplus()
            self._bury(with_components=False)
            self._clear_surplus()
            self._bury(with_components=True)  # They died since the last snapshot.
            simulation.roster.last_peer_id = header.last_peer_id
            self._decoder.fill_all()
            for section in sections:
                raws = self._image.sections.get(section.name, ())
                section.restore(list(map(self._decoder.value, raws)), header)
        owners = (entity.owner for entity in simulation.index.by_key.values() if entity.owner)
        if not all(map(simulation.references.is_seated, owners)):
            raise Malformed("an owner that is not in the match")

    def _check_game(self) -> None:
        """A game may rename its World, or change much of it, but hardly both at once."""
        header, simulation = self._image.header, self._simulation
        shared = set(header.names).intersection(names_of(simulation.world))
        if header.game != game_name(simulation.rules) and 2 * len(shared) <= len(header.names):
            raise Misfit(f"it is a match of another game, {printable(header.game, 60)}")

    def _restore_fields(self) -> None:
        """Prefabs may read the World's fields, which a late joiner has too."""
        world, fields = self._simulation.world, self._simulation.rules.fields
        things = self._image.things
        record = next(things[number] for number in things if self._decoder.built(number) is world)
        for name, raw in pairs(record[1:]):
            if name in fields and not isinstance(value := self._decoder.early_value(raw), Gap):
                setattr(world, name, value)

    def _move_to_zones(self) -> None:
        """For those that a level's prefab or `setup` has made again where they were at first."""
        simulation, decoder = self._simulation, self._decoder
        saved = map(decoder.value, self._image.sections.get(ZoneMembers.name, ()))
        zones = {row[0]: row[1] for row in rows(list(saved), ServerEntity, ServerEntity)}
        for entity in list(simulation.index.by_key.values()) if simulation.zones.in_use else ():
            zone = zones.get(entity)
            if entity.zone is not zone and entity.moves_alone and not decoder.is_new(entity.sprite):
                simulation.zones.change_zone(entity, zone if zone and zone.traits.is_zone else None)
                simulation.spaces.transfer(entity)

    def _bury(self, with_components: bool) -> None:
        dead = {
            entity: bool(retired)
            for sprite, retired, _, has_components in reversed(self._dead)
            if has_components == with_components
            and (entity := entity_or_none(self._decoder.value(sprite))) is not None
        }
        dead.pop(self._simulation.root, None)
        # A zone would take those in it along, and run the game's own `kill` for them.
        for entity in sorted(dead, key=lambda entity: entity.traits.is_zone):
            self._simulation.lifecycle.bury(entity, dead[entity])

    def _clear_surplus(self) -> None:
        simulation, surplus = self._simulation, self.rebuilder.surplus
        simulation.lifecycle.remove_components()
        while surplus:
            root = surplus.pop()
            if root.has_sprite:
                simulation.lifecycle.bury(root)
            else:
                simulation.roster.forget(simulation.peers[root.arguments[0]])
            simulation.lifecycle.remove_components()  # That may spawn more.


def names_of(world: World) -> list[str]:
    """Those of the methods, fields and attributes that the game has given it."""
    return sorted(set(dir(world)).difference(dir(World), ["net"]))


@contextlib.contextmanager
def blaming_the_save() -> Iterator[None]:
    """A save is not trusted, and may go wrong in any way."""
    try:
        yield
    except Misfit:
        raise
    except Exception as error:
        raise Misfit(f"it is damaged, or does not fit this game ({error!r})") from error
