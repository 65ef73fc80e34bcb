"""Taking images of a running server, and starting one from an image. Saves and heirs both do.

Saving: `Births` names all that `setup` and prefabs make. `Frozen` copies the state between two
ticks, and `Encoder` writes it over the next few.

Loading, in `Loader`: `Rebuilder` runs `setup` and the prefabs again, `Decoder` fills what they
made and makes the rest, and each `SaveSection` puts back the library's own state.
"""

import collections
import contextlib
import gc
import itertools
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .._errors import printable
from .._game.identity import game_name
from .._game.rules import Rules
from .._game.values import SCALARS
from .._replication.server_entity import ServerEntity
from .._server.orders import Order
from .._server.seats import Seats
from .._server.simulation import ServerSimulation
from .._simulation.entity import WORLD_ID
from .._simulation.prefabs import LARGE_LEVEL
from .._types import Value
from . import players, sections
from .births import Birth, Births
from .collector import collector_paused
from .decoding import Decoder
from .encoding import Encoder, Numbers
from .freezing import Frozen
from .game_code import GameCode
from .image import Image, ImageHeader
from .kinds import Kinds
from .loading import Loader, blaming_the_save, names_of

log = logging.getLogger("arcade_netsync")

# In the order in which they are restored.
_SECTIONS = (
    sections.Lives,
    sections.UnlistedSprites,
    sections.ZoneMembers,
    players.LastZones,
    sections.Pausing,
    sections.Dice,
    players.Bots,
    sections.Hands,
    sections.Counters,
    sections.Engines,
    sections.PlatformLists,
    sections.Components,
    players.ChosenPlayers,
    players.StowedSprites,
    sections.Mounts,
    players.DroppedSprites,
    sections.RunningTimers,
)
# Attributes that are warned of. A game that has more has been told enough.
_MOST_WARNINGS = 50


@dataclass
class _Run:
    """A run of `setup` or of a prefab that has not ended."""

    # Its id, if a load has chosen that.
    id: int
    spawned: list[Birth] = field(default_factory=list)
    counts: collections.Counter[int] = field(default_factory=collections.Counter)


class Keeper:
    """Give one to a `Server`.

    Args:
        image: What the server goes on from, if anything.
        holds_seats: Whether those who were playing stay in the match for `reconnect_grace`.
    """

    def __init__(self, rules: Rules, image: bytes | None = None, holds_seats: bool = False) -> None:
        self._rules = rules
        with blaming_the_save():
            self._image = None if image is None else Image.parse(image)
        self._holds_seats = holds_seats
        self._code = GameCode(rules.world_class)
        self._kinds = Kinds(self._code)
        self._runs: list[_Run] = []
        self._loader: Loader | None = None
        # The image that the game has last asked for with `net.save()`, until someone takes it.
        self.asked_for: Iterator[bytes | None] | None = None
        self._warned: set[str] = set()

    @property
    def seed(self) -> int | None:
        return self._image.header.seed if self._image else None

    def set_up(self, simulation: ServerSimulation) -> ServerEntity:
        self._simulation = simulation
        self._births = Births(simulation.world, self._code, self._kinds)
        simulation.trackers.append(self._births)
        self._numbers = Numbers(self._births)
        self._humans = players.Humans(simulation)
        self._sections: list[sections.SaveSection] = [each(simulation) for each in _SECTIONS]
        # Absent players' bodies leave the space first, so that the others wake no more.
        self._sections += self._humans, sections.Bodies(simulation)
        simulation.spaces.always_repeatable = True
        image, self._image = self._image, None
        if image is None:
            return simulation.run_setup()
        with collector_paused():
            with blaming_the_save():
                decoder = Decoder(image, simulation, self._births, self._code, self._kinds)
                self._loader = Loader(image, simulation, decoder)
            simulation.run_setup()
            with blaming_the_save():
                self._loader.finish(self._sections)
        self._loader = None
        if len(simulation.index.by_key) >= LARGE_LEVEL:
            gc.collect()  # It is due, and would stall the game later.
        return simulation.root

    @property
    def interrupted(self) -> list[str]:
        """The identities of those who were playing when the image was taken."""
        return self._humans.interrupted

    def seat(self, seats: Seats) -> None:
        self._humans.seat(seats, self._holds_seats)

    def after_tick(self) -> None:
        if self._simulation.wants_save:
            self._simulation.wants_save = False
            self.asked_for = self.take_image(is_urgent=True)

    def take_image(self, is_urgent: bool = False) -> Iterator[bytes | None]:
        """Of the match as it is now, between two ticks.

        Ask once a tick for the next item. That is None until the image is whole. With
        `is_urgent`, that of a small match is whole at once.

        Raises:
            TooLarge: From the iterator.
        """
        simulation, births = self._simulation, self._births
        prefabs = [(e.name, list(e.signature.parameters)[1:]) for e in self._rules.prefabs]
        header = ImageHeader(
            game_name(self._rules),
            names_of(simulation.world),
            list(itertools.chain.from_iterable(prefabs)),
            simulation.seed,
            simulation.table.terms.tick_rate,
            simulation.tick,
            simulation.lifecycle.last_id,
            simulation.roster.last_peer_id,
        )
        with collector_paused():
            frozen = Frozen(simulation, births, self._kinds, self._sections)
        encoder = Encoder(simulation, births, self._code, self._kinds, frozen)
        births.keep_only(frozen.births)
        return self._write(encoder, header, is_urgent)

    def watch(self, order: Order, build: Callable[[Order], ServerEntity]) -> ServerEntity:
        """`setup` or a prefab is about to run."""
        outer = self._runs[-1] if self._runs else _Run(0)
        twins = outer.counts[order.source]
        outer.counts[order.source] += 1
        if (loader := self._loader) is None:
            return self._run(order, build, outer, twins).root_entity
        with blaming_the_save():
            order, saved = loader.rebuilder.adjust(order, outer.id, twins)
        # A mistake in the game's own `setup` comes out as it would with no save.
        with blaming_the_save() if self._runs and saved else contextlib.nullcontext():
            birth = self._run(order, build, outer, twins)
        with blaming_the_save():
            loader.note(birth, saved)
        return birth.root_entity

    def _run(
        self, order: Order, build: Callable[[Order], ServerEntity], outer: _Run, twins: int
    ) -> Birth:
        world, begun_at = self._simulation.world, self._births.next_number
        before = _glance_at(world)
        self._runs.append(run := _Run(order.numbering.id if order.numbering else WORLD_ID))
        try:
            root = build(order)
        finally:
            self._runs.pop()
        starts = [("world", world)] if root.id == WORLD_ID else _put_in(world, before)
        birth = self._births.note(root, order.owner, starts, begun_at)
        birth.place, birth.twins = order.place, twins
        outer.spawned.append(birth)
        for each in run.spawned:
            each.spawner = root.id
        return birth

    def _write(
        self, encoder: Encoder, header: ImageHeader, is_urgent: bool
    ) -> Iterator[bytes | None]:
        steps, step = encoder.steps(list(header), self._numbers, is_urgent), None
        while step is None:
            with collector_paused():
                step = next(steps)
            for path, what in encoder.lost.items() if step else ():
                if path not in self._warned and len(self._warned) < _MOST_WARNINGS:
                    self._warned.add(path)
                    log.warning(
                        "A saved match will lack %s, since that has changed and a %s cannot be "
                        "saved. Make it in setup() or a prefab, or keep a name or a number from "
                        "which it can be made again.",
                        printable(path, 200),
                        what,
                    )
            yield step


def _glance_at(world: object) -> dict[str, tuple[Value, int]]:
    return {
        name: (value, len(value) if type(value) in (list, dict) else 0)
        for name, value in vars(world).items()
        if type(value) not in SCALARS
    }


def _put_in(world: object, before: dict[str, tuple[Value, int]]) -> list[tuple[str, Value]]:
    """What a prefab has assigned to the World, or added to one of its lists or dicts."""
    found = []
    for name, (value, length) in _glance_at(world).items():
        old, old_length = before.get(name, (None, 0))
        if value is not old:
            found.append((f"world.{name}", value))
        elif length > old_length:
            items = reversed(value.values() if type(value) is dict else value)
            added = itertools.islice(items, length - old_length)
            found += ((f"world.{name}[-{place}]", item) for place, item in enumerate(added, 1))
    return found
