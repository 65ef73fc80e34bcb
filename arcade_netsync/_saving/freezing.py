"""Copying a match's state between two ticks, so that it can be written at leisure.

This is the only part of a save that holds a tick up. It copies references into a few flat lists:
thousands of small ones would bring on a full garbage collection.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from .._game.values import SCALARS
from .._replication.server_entity import Need, ServerEntity
from .._server.simulation import ServerSimulation
from .._simulation.entity import entity_or_none
from .._types import Value
from .births import Birth, Births
from .kind import ThingKind
from .kinds import Kinds, Sort
from .objects import WorldKind
from .sections import SaveSection
from .sprites import SpriteKind


@dataclass
class Readings:
    """Things of one class, with what their kind has read of each, end to end."""

    kind: ThingKind
    things: list[Value]
    plain: list[Value] = field(default_factory=list)
    held: list[Value] = field(default_factory=list)
    # For each thing, where it ends in `plain` and then in `held`.
    ends: list[int] = field(default_factory=list)

    def read(self) -> None:
        plain, held, ends = self.plain, self.held, self.ends
        read_plain, read_held = self.kind.plain, self.kind.held
        for thing in self.things:
            plain += read_plain(thing)
            held += read_held(thing)
            ends += len(plain), len(held)

    def __iter__(self) -> Iterator[tuple[Value, list[Value], list[Value]]]:
        plain_from = held_from = 0
        for thing, plain_to, held_to in zip(
            self.things, self.ends[::2], self.ends[1::2], strict=True
        ):
            yield thing, self.plain[plain_from:plain_to], self.held[held_from:held_to]
            plain_from, held_from = plain_to, held_to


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
        self.births: dict[Birth, None] = {}
        self.sections = {each.name: list(each.of_match()) for each in sections}
        self._world = simulation.world
        self._births = births
        self._kinds = kinds
        self._seen: dict[int, Value] = {}
        self._roots = [e.root or e for e in simulation.index.by_key.values()]
        waiting = list(chain.from_iterable(self.sections.values()))
        while waiting or self._roots:
            entities = self._take_roots(waiting)
            for each in sections if entities else ():
                rows = each.of_entities(entities)
                self.sections[each.name] += rows
                waiting += rows
            waiting = self._read(waiting)

    def _take_roots(self, waiting: list[Value]) -> list[ServerEntity]:
        """Returns the entities that are new here, and adds what they lead to."""
        entities = list[ServerEntity]()
        for root in self._roots:
            birth: Birth = root.records[Birth]
            if birth in self.births:
                continue
            self.births[birth] = None
            entities.append(root)
            entities += root.parts
            waiting += birth.seeds
            for need in root.needs:
                waiting.append(need.entity.sprite if isinstance(need, Need) else need)
            for sprite, kind, memo in birth.scenery:
                if kind.is_as_born(sprite, memo):
                    self._seen[id(sprite)] = sprite
                else:
                    waiting.append(sprite)
        self._roots = []
        return entities

    def _read(self, values: list[Value]) -> list[Value]:
        """Copy those that are new here. Returns what they hold."""
        by_class: dict[type, list[Value]] = defaultdict(list)
        seen = self._seen
        for value in [each for each in values if type(each) not in SCALARS]:
            if (address := id(value)) not in seen:
                seen[address] = value
                by_class[type(value)].append(value)
        held: list[Value] = []
        for cls, things in by_class.items():
            kind = self._kinds[cls]
            if kind is Sort.BUNDLE:
                held += chain.from_iterable(things)
            elif kind is Sort.METHOD:
                held += [method.__self__ for method in things]
            elif kind is Sort.OPAQUE:
                self._need_makers(things)
            elif isinstance(kind, ThingKind):
                if isinstance(kind, WorldKind):
                    things = [each for each in things if each is self._world]
                if not kind.is_makeable:
                    self._need_makers(things, isinstance(kind, SpriteKind))
                self.batches.append(batch := Readings(kind, things))
                batch.read()
                held += batch.held
        return held

    def _need_makers(self, things: Iterable[Value], are_sprites: bool = False) -> None:
        """Only their prefabs can make these again."""
        for thing in things:
            birth = self._births.of.get(id(thing))
            if birth is None and are_sprites:
                # It has been out of sight since an earlier save, as in a closure.
                entity = entity_or_none(thing)
                if entity is not None and entity.host.world is self._world:
                    self._roots.append(entity.root or entity)
            elif birth is not None and birth not in self.births and birth.root is not None:
                self._roots.append(birth.root)
