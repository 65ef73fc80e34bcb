"""Running `setup` and the prefabs again for a load, as for a late joiner, with their saved ids.

What `setup` or a prefab spawns meanwhile takes the place of the saved sprite that the same call
made. If there is none, as when that has died, it is *surplus*, and is taken away again.
"""

import itertools
from collections.abc import Iterator

from .._errors import Malformed, printable
from .._game.methods import Recipe
from .._game.values import PEER as PEER_REFERENCE
from .._game.values import Reference, references_in
from .._physics.approximate import require_sane
from .._replication.server_entity import ServerEntity
from .._server.orders import Numbering, Order
from .._server.simulation import ServerSimulation
from .._simulation import placement
from .._simulation.entity import WORLD_ID, entity_or_none
from .._simulation.references import Mentions
from .._types import Value
from .._wire.packing import shaped
from .decoding import Decoder
from .image import Image
from .kind import pairs
from .orders import PEER, SavedOrder, prefab_name
from .sections import ZoneMembers

# Surplus sprites get ids this far above the save's, so that they use up none.
_SURPLUS = 1_000_000


class Misfit(Exception):
    """This game cannot go on from the save. The message says why."""

    def __str__(self) -> str:
        return printable(super().__str__(), 1000)


class Rebuilder:
    """Builds each saved root once."""

    def __init__(self, image: Image, simulation: ServerSimulation, decoder: Decoder) -> None:
        self.surplus: list[ServerEntity] = []
        self.built: dict[int, ServerEntity] = {}
        self._image = image
        self._simulation = simulation
        self._decoder = decoder
        self._prefabs = {each.name: each for each in simulation.rules.prefabs}
        self._parameters: dict[str, list[str]] = dict(pairs(image.header.prefabs))
        orders = image.orders.values()
        self._nested = {(e.spawner, e.prefab, e.twins): e for e in orders if e.spawner}
        self._numbers = {key: number for each in orders for key, number in pairs(each.sprites)}
        # By a sprite's number: the run that makes it, and the number of its zone.
        self._makers = {number: each for each in orders for number in each.sprites[1::2]}
        members = pairs(image.sections.get(ZoneMembers.name, ()))
        self._zones = {
            sprite[1]: zone[1] for sprite, zone in members if len(sprite) == len(zone) == 2
        }
        self._surplus_ids = itertools.count(image.header.last_id + _SURPLUS)
        self._expected: SavedOrder | None = image.orders[WORLD_ID]

    def adjust(self, order: Order, spawner: int, twins: int) -> tuple[Order, SavedOrder | None]:
        """A build is about to begin. `spawner` is the id of the one that it is inside, or 0."""
        saved, self._expected = self._expected, None
        if saved is None:
            name = prefab_name(order.source, self._simulation.rules)
            is_in_surplus = not 0 < spawner < self._image.header.last_id + _SURPLUS
            if name != PEER and name not in self._parameters and not is_in_surplus:
                return order, None  # The game has gained this prefab since.
            saved = self._nested.get((spawner, name, twins))
            if saved is None or saved.id in self.built or name == PEER:
                number = next(self._surplus_ids)
                return order._replace(
                    numbering=Numbering(number, number, number, self._surplus_ids)
                ), None
            # The call may have rolled other arguments this time.
            if not order.mentioned:
                _, arguments, mentioned, _, place, *_ = self._order_for(saved)
                order = order._replace(arguments=arguments, mentioned=mentioned, place=place)
            order = order._replace(owner=self._decoder.peers.get(saved.owner))
        if saved.key in self._simulation.index.by_key:
            self._make_way(saved)
        numbering = Numbering(saved.id, saved.key, saved.seed, iter(saved.part_ids))
        return order._replace(numbering=numbering), saved

    def note(self, root: ServerEntity, saved: SavedOrder | None) -> None:
        if saved is not None:
            self.built[saved.id] = root
        elif root.id >= self._image.header.last_id + _SURPLUS:
            self.surplus.append(root)

    def build_peers(self) -> None:
        for saved in self._image.orders.values():
            if saved.prefab == PEER:
                self._expected = saved
                self._simulation.roster.enrol(self._decoder.peers[saved.arguments[0]])

    def build_sprites(self, dead: set[int]) -> None:
        """`dead` has the numbers of the sprites that were not in the match."""
        orders = [each for _, each in sorted(self._image.orders.items())]
        living = {each.id for each in orders if each.sprites[1] not in dead}
        waiting = [each for each in orders if each.id not in self.built]
        gone = {e.prefab for e in waiting if e.id in living and e.prefab not in self._prefabs}
        if gone:
            raise Misfit(
                f"it needs the prefab {', '.join(map(repr, sorted(gone)))}, which this game no "
                "longer has. Put that back under its old name"
            )
        # One may need what a later one makes, as a player does a level that has been replaced.
        failed = list(self._build_each(self._in_order(waiting)))
        for saved, error in list(self._build_each([each for each, _ in failed])):
            if saved.id in living:
                raise Misfit(f"the prefab {saved.prefab!r} raised {error!r}") from error

    def _in_order(self, orders: list[SavedOrder]) -> list[SavedOrder]:
        """Oldest first, but each after its zone, and still after its arguments."""
        done: dict[int, SavedOrder] = {}
        begun, waiting = set[int](), orders[::-1]
        while waiting:
            if (saved := waiting[-1]).id in begun:
                done.setdefault(saved.id, waiting.pop())
                continue
            begun.add(saved.id)
            numbers = [self._numbers.get(need[0], -1) for need in saved.needs]
            numbers.append(self._zones.get(saved.sprites[1], -1))
            before = [*map(self._makers.get, numbers), self._image.orders.get(saved.spawner)]
            waiting += (each for each in before if each and each.id not in begun)
        return list(done.values())

    def _build_each(self, orders: list[SavedOrder]) -> Iterator[tuple[SavedOrder, Exception]]:
        for saved in orders:
            if saved.id in self.built or saved.prefab not in self._prefabs:
                continue
            try:
                order = self._order_for(saved)
                self._expected = saved
                self._simulation.lifecycle.create(order)
            except Exception as error:
                yield saved, error
            finally:
                self._expected = None

    def _order_for(self, saved: SavedOrder) -> Order:
        simulation, prefab = self._simulation, self._prefabs[saved.prefab]
        self._set_back(saved)
        mentioned: Mentions = {}
        for reference in (r for raw in saved.arguments[1:] for r in references_in(raw)):
            mentioned[reference] = self._look_up(reference)
        with simulation.references.resolving(mentioned):
            args = [simulation.values.from_wire(raw) for raw in saved.arguments[1:]]
        kwargs = args.pop() if args and saved.arguments[0] is True else {}
        now, then = list(prefab.signature.parameters)[1:], self._parameters[saved.prefab]
        if now != then and (set(now) >= set(then) or set(now) <= set(then)):
            given = dict(zip(then, args, strict=False)) | kwargs
            args, kwargs = [], {name: given[name] for name in now if name in given}
        source, arguments, mentioned = simulation.lifecycle.prefabs.encode_recipe(
            Recipe(prefab.run, tuple(args), kwargs, None)
        )
        place = (saved.place[0], saved.place[1]) if saved.place else None
        zone = entity_or_none(self._decoder.built(self._zones.get(saved.sprites[1], -1)))
        zone = zone if zone is not None and zone.traits.is_zone else None
        return Order(
            source, arguments, mentioned, self._decoder.peers.get(saved.owner), place, zone
        )

    def _look_up(self, reference: Reference) -> Value:
        """A sprite that died too many generations ago is None, as it is for a late joiner."""
        if reference.kind == PEER_REFERENCE:
            return self._decoder.peers.get(reference.number)
        return self._decoder.built(self._numbers.get(reference.number, -1))

    def _set_back(self, saved: SavedOrder) -> None:
        """Make the sprites among its arguments as they were when it first ran."""
        for need in saved.needs:
            key, pose, fields = shaped(need, int, list, list)
            require_sane(shaped(pose, float, float, float))
            entity = entity_or_none(self._look_up(Reference.to_sprite(key)))
            if entity is None:
                continue
            placement.place(entity, *pose)
            for name, raw in pairs(fields):
                if name in entity.layout.names and not any(references_in(raw)):
                    try:
                        value = self._simulation.values.from_wire(raw)
                    except Malformed:  # Its class has changed.
                        continue
                    setattr(entity.holder, name, value)

    def _make_way(self, saved: SavedOrder) -> None:
        """A dead sprite's key may have been given out again. The younger one keeps it."""
        self._simulation.lifecycle.bury(self._simulation.index.by_key[saved.key])
