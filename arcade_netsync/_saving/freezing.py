"""Copying a match's state between two ticks, so that it can be written at leisure.

This is the only part of a save that holds a tick up, so it leaves loops to C where it can. It
copies references into a few flat lists, since thousands of small ones would bring on a full
garbage collection.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, compress, pairwise
from operator import attrgetter, not_

from .._game.values import SCALARS
from .._replication.server_entity import Need, ServerEntity
from .._server.simulation import ServerSimulation
from .._simulation.entity import entity_or_none
from .._types import Value
from .births import Birth, Births
from .kind import Column, ThingKind
from .kinds import Kinds, Sort
from .objects import WorldKind
from .sections import SaveSection
from .sprites import SpriteKind

_holder_of = attrgetter("__self__")


class Readings:
    """Things of one class, with what their kind has read of each."""

    def __init__(self, kind: ThingKind, things: list[Value]) -> None:
        self.kind, self.things = kind, things
        self.plain, self.held = kind.read_all(things)

    def __iter__(self) -> Iterator[tuple[Value, list[Value], list[Value]]]:
        return zip(self.things, _pieces(self.plain), _pieces(self.held), strict=False)


class Frozen:
    """All that the World, the sprites in the match and the sections lead to, nearest first."""

    def __init__(
        self,
        simulation: ServerSimulation,
        births: Births,
        kinds: Kinds,
        sections: list[SaveSection],
    ) -> None:
        self.batches: list[Readings] = []
        # The runs of `setup` and of prefabs that a load must repeat, dead sprites' too.
        self.births = dict(births.living)
        # By `id`: plain bodies, shapes and scenery. They are read only as they are written.
        self.put_off = dict(births.living_put_off)
        self.sections = {each.name: list(each.of_match()) for each in sections}
        self._world = simulation.world
        self._births = births
        self._kinds = kinds
        self._dead: list[ServerEntity] = []
        waiting = list(chain.from_iterable(self.sections.values()))
        for birth in births.living_with_more:
            waiting += self._seeds_of(birth)
        self._seen = births.living_sprites | self.put_off
        entities = [*simulation.index.by_key.values(), *births.lost_parts]
        waiting += self._read(_by_class(births.living_sprites.values()))
        while waiting or entities:
            for each in sections if entities else ():
                rows = each.of_entities(entities)
                self.sections[each.name] += rows
                waiting += rows
            waiting = self._read(self._new_among(waiting))
            entities = self._take_dead(waiting)

    @property
    def size(self) -> int:
        return len(self._seen)

    def _seeds_of(self, birth: Birth) -> list[Value]:
        """What is saved with it, but for its attached sprites."""
        needs = birth.root_entity.needs
        seeds = [*birth.seeds, *(n.entity.sprite if isinstance(n, Need) else n for n in needs)]
        for sprite in birth.scenery.with_other_attributes():
            del self.put_off[id(sprite)]
            seeds.append(sprite)
        return seeds

    def _take_dead(self, waiting: list[Value]) -> list[ServerEntity]:
        """Returns the entities of the roots that have turned out to be needed."""
        entities = list[ServerEntity]()
        while self._dead:
            root = self._dead.pop()
            if (birth := root.records[Birth]) not in self.births:
                self.births[birth] = None
                self.put_off.update(birth.put_off)
                entities += root.family()
                waiting += *self._seeds_of(birth), *(each.sprite for each in root.family())
                self._seen.update(each for each in birth.put_off.items() if each[0] in self.put_off)
        return entities

    def _new_among(self, values: list[Value]) -> dict[type, list[Value]]:
        is_new = map(not_, map(self._seen.__contains__, map(id, values)))
        by_class, seen = _by_class(compress(values, is_new)), self._seen
        for cls, things in by_class.items():
            kind = self._kinds[cls]
            if kind is Sort.METHOD or kind is Sort.IGNORED:
                continue
            new = dict(zip(map(id, things), things, strict=True))
            if isinstance(kind, WorldKind):
                new = {address: each for address, each in new.items() if each is self._world}
            seen.update(new)
            things[:] = new.values()
            if kind is Sort.OPAQUE or (isinstance(kind, ThingKind) and not kind.is_makeable):
                self._need_makers(things, isinstance(kind, SpriteKind))
        return by_class

    def _read(self, by_class: dict[type, list[Value]]) -> list[Value]:
        """Returns what they hold."""
        held: list[Value] = []
        for cls, things in by_class.items():
            kind = self._kinds[cls]
            if kind is Sort.BUNDLE:
                held += chain.from_iterable(things)
            elif kind is Sort.METHOD:
                held += map(_holder_of, things)
            elif isinstance(kind, ThingKind) and things:
                self.batches.append(batch := Readings(kind, things))
                held += batch.held.cells
        return held

    def _need_makers(self, things: Iterable[Value], are_sprites: bool) -> None:
        """Only their prefabs can make these again."""
        for thing in things:
            birth = self._births.of.get(id(thing))
            if birth is None and are_sprites:
                # It has been out of sight since an earlier save, as in a closure.
                entity = entity_or_none(thing)
                if entity is not None and entity.host.world is self._world:
                    self._dead.append(entity.root or entity)
            elif birth is not None and birth not in self.births and birth.root is not None:
                self._dead.append(birth.root)


def _by_class(values: Iterable[Value]) -> dict[type, list[Value]]:
    """Scalars are left out."""
    by_class: dict[type, list[Value]] = defaultdict(list)
    for value in values:
        if (cls := type(value)) not in SCALARS:
            by_class[cls].append(value)
    return by_class


def _pieces(column: Column) -> Iterator[list[Value]]:
    return (column.cells[start:end] for start, end in pairwise(chain([0], column.ends)))
