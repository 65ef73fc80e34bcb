"""A sprite's life on the server: it is in the match, dead, or *retired*. See `Sweeper`."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

import pymunk

from .._errors import TooManySprites
from .._game.components import Predicted
from .._game.peer import Peer
from .._game.values import Unsendable
from .._game.zone import Default
from .._limits import LARGE_VALUE_BYTES
from .._replication import stand_ins
from .._replication.server_entity import Need, ServerEntity
from .._replication.table import Table
from .._simulation import placement
from .._simulation.channels import ChannelId
from .._simulation.entity import WORLD_ID, derived_key, entity_or_none
from .._simulation.membership import Membership
from .._simulation.poses import checked_point
from .._simulation.prefabs import Prefabs
from .._simulation.scope import Scope, current_scope
from .._simulation.simulation import Simulation
from .._types import GameSprite, Value
from .._wire.packing import pack
from .carrying import ServerCarrying
from .dispatcher import Dispatcher
from .list_tracker import Change, ListTracker
from .orders import BuildWatcher, Order
from .stowage import Stowage
from .sweeper import Sweeper
from .tracker import Tracker
from .zones import ServerZones

log = logging.getLogger("arcade_netsync")


class ServerLifecycle:
    """Brings sprites into the match and takes them out, and tells the table and each tracker."""

    def __init__(
        self,
        simulation: Simulation[ServerEntity],
        table: Table,
        dispatcher: Dispatcher,
        carrying: ServerCarrying,
        zones: ServerZones,
        trackers: Sequence[Tracker],
        most_sprites: int,
        watcher: BuildWatcher | None,
    ) -> None:
        self._simulation = simulation
        self._index = simulation.index
        self._table = table
        self._dispatcher = dispatcher
        self._zones = zones
        self._trackers = trackers
        self._most_sprites = most_sprites
        self._watcher = watcher
        self._lists = ListTracker(simulation, table, self._on_moved, trackers)
        self.list_ids = self._lists.ids
        self.prefabs = Prefabs(simulation, ServerEntity, self._lists)
        self.stowage = Stowage(self._lists, carrying)
        self._sweeper = Sweeper(simulation, self._lists, self.stowage.stowed, self._sweep_away)
        # Those whose components have yet to hear of their removal.
        self._removed: deque[ServerEntity] = deque()

    @property
    def last_id(self) -> int:
        return self._lists.last_id

    @last_id.setter
    def last_id(self, number: int) -> None:
        self._lists.last_id = number

    def run_setup(self) -> ServerEntity:
        self.last_id = max(self.last_id, WORLD_ID)
        return self._watched(Order(0, [], {}), self._build_world)

    def before_snapshot(self) -> None:
        for entity in (*self._table.strays(), *self._zones.strays()):
            log.warning(
                "%s has fallen or drifted off the map, to %s, and was removed. Kill sprites that "
                "leave the world, or put them back.",
                entity.label,
                entity.sprite.position,
            )
            self.destroy(entity)
        self._lists.capture(self._simulation.root)
        self._sweeper.sweep(self._simulation.tick)
        self.remove_components()

    def clear_away(self, peer: Peer) -> None:
        """Remove what a departing peer owns."""
        for entity in list(self._index.by_key.values()):
            if entity.is_of_a_zone and entity.owner is peer:
                continue
            if entity.owner is peer:
                self.destroy(entity)
            elif entity.predictor is peer:
                self.hand_over(entity, None)
        for entity in self._index.owned_by(peer):  # Its zones. One with guests stays, for them.
            has_guests = entity.traits.is_zone and self._zones.players_in(
                entity, self.stowage.stowed
            )
            if entity.owner is peer:
                self.hand_over(entity, None) if has_guests else self.destroy(entity)
        self._sweeper.on_leave(peer)

    def stow(self, peer: Peer, others: Sequence[ServerEntity] = ()) -> None:
        """Take what an absent peer owns out of play, and these others too."""
        leaving = dict.fromkeys(others)
        for entity in list(self._index.by_key.values()):
            if entity.is_of_a_zone:  # Others may be in it.
                continue
            if entity.owner is peer:
                leaving.update((each, None) for each in entity.family() if each.present)
            elif entity.predictor is peer:
                self.hand_over(entity, None)
        for entity in self.stowage.take_out(list(leaving)):
            self._retire(entity)

    def unstow(self, entities: Iterable[ServerEntity]) -> None:
        """Bring back those that are stowed, each with its parts."""
        family = {each for entity in entities for each in entity.family()}
        returning = sorted(family & self.stowage.stowed.keys(), key=lambda entity: entity.id)
        for entity in returning:
            self._enter(entity)
        self.stowage.put_back(returning)

    def spawn(
        self, recipe: object, owner: Peer | None, position: object, zone: object
    ) -> GameSprite:
        source, arguments, mentioned = self.prefabs.encode_recipe(recipe)
        place = None if position is None else checked_point(position)
        owner = self._simulation.references.checked_owner(owner)
        home = self._zones.living(zone, "spawn")
        # Lists are found by their paths from the World, so no zone's walls may stand there.
        with self._zones.entered(None):
            self._make_room()
            root = self.create(
                Order(source, arguments, mentioned, owner, place, home, zone is Default.HERE)
            )
        return root.sprite

    def killed(self, entity: ServerEntity) -> None:
        """A game's own `kill` has led here, and does not run again."""
        if entity.present:
            if entity.traits.is_zone:
                self._zones.check_empty(entity, self.stowage.stowed)
                self._empty(entity)
            self._remove(entity)
            self._dismantle(entity)
        elif entity.retired:
            entity.retired = False
            if self.stowage.forget(entity) and entity.custom is not None:
                self._removed.append(entity)
            self._dismantle(entity)
        else:
            type(entity.sprite).remove_from_sprite_lists(entity.sprite)

    def destroy(self, entity: ServerEntity) -> None:
        if entity.present or entity.retired:
            with self._simulation.errors:
                entity.sprite.kill()
        if entity.present or entity.retired:  # It has no `__dict__`, or a `kill` that stops short.
            self.killed(entity)

    def bring_back_relisted(self) -> None:
        """Comes before each tick, and before whatever needs a sprite to be in the match."""
        for membership in self._lists.take_relisted():
            entity = membership.entity
            if not (entity.present or entity in self.stowage.stowed):
                self._bring_back(entity, warns=False)

    def hand_over(self, entity: ServerEntity, peer: Peer | None) -> None:
        if entity in self.stowage.stowed:
            self.unstow([entity.root or entity, entity])
        self.bring_back_relisted()
        self._say_if_shot(entity.root or entity, peer)
        if not entity.present:  # For when it is listed again.
            entity.owner, entity.membership.killed = peer, False
        for member in entity.family():
            if peer is not None and (predicted := member.component(Predicted)) is not None:
                member.step = predicted._step
            if member.present:
                member.owner = member.predictor = peer
                member.last_input = None
                self._index.update(member)
                self._table.note(member)

    def set_hands(
        self, entity: ServerEntity, owner: Peer | None, predictor: Peer | None, is_shot: bool
    ) -> None:
        """For a load, which has the values for each part."""
        entity.owner, entity.predictor, entity.is_shot = owner, predictor, is_shot
        self._index.update(entity)
        if entity.present:
            self._table.note(entity)
        if entity.root is None:
            self._say_if_shot(entity, owner)

    def bury(self, entity: ServerEntity, retired: bool = False) -> None:
        """For a load. It had left the match, and the game's own `kill` does not run again."""
        if retired and entity.present:
            self._retire(entity)
        elif not retired:
            for member in reversed(entity.family()):
                is_spared = member is not entity and member.has_left_its_level
                if (member.present or member.retired) and not is_spared:
                    self.killed(member)

    def create(self, order: Order) -> ServerEntity:
        return self._watched(order, self._build)

    def _watched(self, order: Order, build: Callable[[Order], ServerEntity]) -> ServerEntity:
        return build(order) if self._watcher is None else self._watcher.watch(order, build)

    def _build_world(self, order: Order) -> ServerEntity:
        root = self.prefabs.run_setup()
        self._register(root, WORLD_ID, None, order.numbering and order.numbering.part_ids)
        self._lists.capture(root)  # Lists are named now, while clients have the very same.
        return root

    def _build(self, order: Order) -> ServerEntity:
        source, arguments, mentioned, owner, place, zone, joins_builder, given = order
        number, spawner = given.id if given else self._next_id(), self._simulation.stepping
        guess = derived_key(spawner.key, spawner.spawned & 0xFFFF) if spawner else number
        guess = given.seed if given else guess
        scope = self.prefabs.new_scope(owner, guess, zone)
        needs = [self._need_for(each) for each in mentioned.values()]

        def choose_key(root: ServerEntity) -> int:
            if spawner is None or not root.traits.predicted:
                return given.key if given else number
            spawner.spawned += 1
            return number if guess in self._index.by_key else guess

        try:
            root = self.prefabs.run(source, arguments, mentioned, scope, choose_key)
        except Exception:
            for entity in scope.attached:
                if entity.traits.is_zone:
                    self._empty(entity.zone)
            raise
        if place is not None:
            placement.move(root, place)
        # What stands still is collided with, so clients need its place to the last bit.
        still = not (root.traits.drawing or root.traits.predicted) or bool(root.parts)
        if still or (root.body is not None and root.body.body_type == pymunk.Body.STATIC):
            root.place = place
        if scope.dice is not None and guess != root.key:
            root.seed = guess
        root.needs, root.is_shot = needs, spawner is not None and spawner.shoots(root)
        if root.is_shot and owner is not None:
            self._simulation.fresh_shots.append(root)
        for need in needs:
            if isinstance(need, Need):
                maker = need.entity.root or need.entity
                maker.needed_by = maker.needed_by or WeakKeyDictionary()
                maker.needed_by[root] = None
        inherited = spawner.predictor if spawner and root.key != number else None
        self._register(root, number, owner or inherited, given and given.part_ids)
        if scope.spawned or joins_builder:
            self._gather(root, scope, joins_builder)
        self.prefabs.run_effects(scope, root)
        return root

    def _gather(self, root: ServerEntity, scope: Scope, joins_builder: bool) -> None:
        """A prefab may spawn sprites before it has attached its `Zone`."""
        if root.traits.is_zone:
            for each in scope.spawned:
                if each.present:
                    self._zones.change_zone(each, root)
                    self._simulation.spaces.transfer(each)
        elif joins_builder and (builder := current_scope.get()) is not None:
            builder.spawned += root, *scope.spawned

    def _empty(self, zone: ServerEntity) -> None:
        """A game's own `kill` may spawn more there, for which it does not run."""
        self.bring_back_relisted()
        for entity in [each for each in self.stowage.stowed if each.zone is zone]:
            self.destroy(entity)
        for remove in (self.destroy, self.killed):
            for entity in list(self._zones.members.get(zone, ())):
                if entity.present and zone not in (entity, entity.root):
                    remove(entity)

    def _need_for(self, argument: Value) -> Need | Peer:
        if isinstance(argument, Peer):
            return argument
        entity, values = entity_or_none(argument), list[Value]()
        for number, value in enumerate(entity.layout.read(entity.holder)):
            try:
                raw = self._simulation.values.to_wire(value)
            except Unsendable:  # The next snapshot says so, by the field's name.
                continue
            if number not in entity.layout.secret and len(pack(raw)) <= LARGE_VALUE_BYTES:
                values += number, raw
        x, y, angle = map(float, entity.pose)
        return Need(entity, (x, y, angle), values)

    def _next_id(self) -> int:
        self._lists.last_id += 1
        return self._lists.last_id

    def _make_room(self) -> None:
        if len(self._index.by_key) - len(self._simulation.peers) >= self._most_sprites:
            self._lists.capture(self._simulation.root)
            self._sweeper.sweep(self._simulation.tick, urgent=True)
        if len(self._index.by_key) - len(self._simulation.peers) >= self._most_sprites:
            raise TooManySprites(
                f"A match can hold at most {self._most_sprites:,} networked sprites. Kill those "
                "that are done with, and leave scenery that never changes unattached."
            )

    def _register(
        self,
        root: ServerEntity,
        number: int,
        predictor: Peer | None,
        part_ids: Iterator[int] | None,
    ) -> None:
        for entity in root.family():
            saved_id = next(part_ids, 0) if part_ids and entity is not root else 0
            entity.id = number if entity is root else saved_id or self._next_id()
            entity.predictor = predictor
            self._enter(entity)
            self._dispatcher.describe(entity.layout)
        self._lists.register(root)
        self._sweeper.on_spawn(root)
        self._say_if_shot(root, root.owner)
        self._simulation.carrying.mount_as_built(root)

    def _say_if_shot(self, root: ServerEntity, owner: Peer | None) -> None:
        """Unless they are told, clients take a root for a shot if its key is not its id."""
        if owner is not None and root.is_shot != (root.key != root.id):
            self._table.set_channel(root, ChannelId.SHOT, root.is_shot)

    def _enter(self, entity: ServerEntity) -> None:
        entity.present, entity.retired = True, False
        self._index.add(entity)
        self._table.note(entity)
        for tracker in self._trackers:
            tracker.add(entity)

    def _remove(self, entity: ServerEntity) -> None:
        """Take it out of the match, and leave the sprite as it is."""
        for tracker in self._trackers:
            tracker.remove(entity)
        entity.present = False
        self._index.remove(entity)
        self._table.note(entity)
        self._sweeper.forget(entity)
        if entity.custom is not None and entity not in self.stowage.stowed:
            self._removed.append(entity)
        if entity.needed_by:
            for dependant in stand_ins.dependants_of(entity):
                self._table.note(dependant, announce=True)
        if entity.needs:
            stand_ins.forget_distant_ancestors(entity)

    def remove_components(self) -> None:
        """It waits for the snapshot, since a sprite that is listed again by then has not gone."""
        while self._removed:
            entity = self._removed.popleft()
            if entity.custom is not None and not entity.present:
                with self._simulation.errors:
                    entity.custom.remove_components()

    def _dismantle(self, entity: ServerEntity) -> None:
        for part in entity.parts:
            if not part.has_left_its_level:
                self.destroy(part)
        if entity.physics is not None:
            entity.engine_entry = entity.physics.release(entity.sprite)
        self.prefabs.dismantle(entity)

    def _sweep_away(self, entity: ServerEntity) -> None:
        if (physics := entity.physics) is not None:
            # Or they would return with that body, on the server alone.
            entity.loose_parts = parked = list(physics.in_use(entity.physics_parts()))
            physics.withdraw(parked)
        self._retire(entity)

    def _retire(self, entity: ServerEntity) -> None:
        entity.retired = True
        self._remove(entity)

    def _on_moved(self, membership: Membership, change: Change) -> None:
        entity: ServerEntity = membership.entity or membership.maker
        hooked = hasattr(entity.sprite, "__dict__")
        if entity.present and membership.killed and not hooked and membership is entity.membership:
            self.killed(entity)  # A sprite with slots only cannot tell us any sooner.
        elif entity in self.stowage.stowed:
            self.stowage.unlist(entity)
        elif not entity.present and self._lists.is_listed(membership):
            self._bring_back(entity)
        self._sweeper.on_moved(membership, change)

    def _bring_back(self, entity: ServerEntity, warns: bool = True) -> None:
        """The game has put a dead or retired sprite in a list, so clients must have it again."""
        if entity.root is not None and entity.root.retired:
            self._bring_back(entity.root, warns)
        if (obstacle := _obstacle_to_return(entity)) is not None:
            if warns:
                log.warning(obstacle, entity.label)
            return
        if not entity.retired and (physics := entity.physics) is not None:
            parts = entity.physics_parts()
            physics.claim(parts, entity.key)
            physics.reinstate(entity.sprite, entity.engine_entry)
            physics.restore(parts)
            self._simulation.spaces.link(entity)
        elif entity.loose_parts and entity.physics is not None:
            entity.physics.restore(list(entity.loose_parts))
        entity.loose_parts = ()
        lists = entity.membership
        # In a list that its prefab did not put it in, a killed sprite is a wreck or a trophy.
        is_remains = lists.killed and bool(lists.given) and lists.given.keys().isdisjoint(lists)
        if entity.owner and (is_remains or not self._simulation.references.is_seated(entity.owner)):
            entity.owner = None
            entity.step = entity.step if entity.traits.everyone else None
        entity.predictor, entity.membership.killed = entity.owner, False
        if entity.mount is not None:  # It died while carried, and its parent may be gone by now.
            entity.mount = None
            self._table.set_channel(entity, ChannelId.MOUNT, None)
        self._enter(entity)
        if entity.custom is not None:
            with self._simulation.errors:
                entity.custom.attach_components()


def _obstacle_to_return(entity: ServerEntity) -> str | None:
    """The warning, if no client can have it again."""
    if entity.zone is not None and not entity.zone.present:
        return (
            "%s was put in a list after its zone was killed, so no client has it. Spawn a new "
            "one, or first move it with self.net.set_zone()."
        )
    made_more = entity.parts or (entity.contents and entity.contents.scenery)
    if (entity.root and not entity.root.present) or (made_more and not entity.retired):
        return (
            "%s was killed and then put in a list again, but its prefab cannot be run for it "
            "alone, so no client has it. To move a sprite, use the list's remove()."
        )
    return None
