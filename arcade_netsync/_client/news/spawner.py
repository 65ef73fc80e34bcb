"""Turns a replica's records into sprites, in the server's order.

Datagrams get lost one by one, so a record may arrive before that of an older sprite. Spawns and
removals therefore wait until their snapshot is *settled*: until all records up to it are here.
"""

from collections.abc import Callable
from functools import partial

from ..._errors import Malformed, NetworkError
from ..._game.rules import difference
from ..._game.values import Reference
from ..._replication.replica import News
from ..._simulation.channels import UNSET, ChannelId
from ..._simulation.entity import WORLD_ID
from ..._wire.snapshots import Spawn
from ..world.entity import ClientEntity, Life
from ..world.simulation import ClientSimulation
from .builder import ArgumentHidden, ArgumentMissing, Builder, Origin
from .departures import NEVER, Departure, Departures
from .mailbox import Mailbox
from .updater import Updater

# Seconds for which a prefab waits for an argument that should be on its way, or may go on raising.
_PATIENCE = 3.0


class Spawner:
    """Binds each slot's record to an entity, and lets go of it again."""

    def __init__(
        self,
        simulation: ClientSimulation,
        updater: Updater,
        mailbox: Mailbox,
        release_slot: Callable[[ClientEntity], None],
    ) -> None:
        """`release_slot` hears of each entity that is no longer to be drawn from its slot."""
        # The entities whose records the replica has.
        self.by_slot: dict[int, ClientEntity] = {}
        # Descriptions of the server's layouts, by checksum.
        self.layouts: dict[int, str] = {}
        # The snapshot up to which every spawn has been made.
        self.built_until = 0
        self._release_slot = release_slot
        self._timeline = simulation.timeline
        self._guarded = simulation.timeline.guarded
        self._simulation = simulation
        self._lifecycle = simulation.lifecycle
        self._replica = simulation.replica
        self._updater = updater
        self._builder = Builder(simulation)
        self._by_id: dict[int, ClientEntity] = {}
        # The slots that have no entity yet, each with the snapshot that brought it, oldest first.
        self._arrivals: dict[int, int] = {}
        self._departures = Departures(simulation, mailbox, self.by_slot)
        # The slots whose sprite or body takes each pose as it arrives.
        self._prompt: set[int] = set()
        # Slots that wait for a root, or for a hidden argument, by its id or key.
        self._without_root: dict[int, set[int]] = {}
        self._without_argument: dict[int, set[int]] = {}
        self._found_root: list[int] = []
        # The snapshot since which a record's prefab has raised, by its id.
        self._failing: dict[int, int] = {}
        self._lifecycle.on_unbound = self._unbind

    def take(self, news: News, at_once: bool = False) -> None:
        index, updater = None if at_once else news.index, self._updater
        if not at_once:
            updater.queue.begin(news)
        last_values = dict(news.edits) if news.removals else {}
        for slot, died in news.removals:
            if slot in last_values and slot in self.by_slot:
                dying, values = self.by_slot[slot], last_values[slot]
                self._guarded(partial(updater.edit, dying, values, index, everything=True))
            self._depart(slot, Departure(news.index, died))
        for spawn in news.spawns:
            self._guarded(partial(self._take_record, spawn, news.index, index))
        for slot, values in news.edits:
            if (entity := self.by_slot.get(slot)) is not None:
                self._guarded(partial(updater.edit, entity, values, index))
        if self._prompt and len(news.slots):
            poses = (news.poses[:, :3] * self._replica.ring.scale).tolist()
            for slot, pose in zip(news.slots.tolist(), poses, strict=True):
                if slot in self._prompt:
                    updater.place(self.by_slot[slot], pose, not self.by_slot[slot].drawing)
        self._simulation.fields.settled = news.settled

    def show_what_waits(self) -> None:
        self._updater.queue.release(everything=True)
        self._timeline.catch_up(NEVER)

    def adopt(self, entities: list[ClientEntity]) -> None:
        """An earlier server has sent these. `take_everything` gives them their slots."""
        self._by_id.update((entity.id, entity) for entity in entities)

    def take_everything(self) -> None:
        """Make the sprites match the whole replica at once, as after a seek."""
        replica, updater = self._replica, self._updater
        self.show_what_waits()
        updater.interpolator.clear()
        self._arrivals.clear()
        for slot, held in list(self.by_slot.items()):  # One that was revived has another by now.
            if slot not in replica.records or replica.records[slot].id != held.id:
                self._depart(slot, Departure(0, died=False))
        for spawn in replica.records.values():
            if (entity := self._by_id.get(spawn.id)) is not None and entity.raw_channels:
                unset = {each: raw for each, raw in UNSET.items() if each in entity.raw_channels}
                spawn = spawn._replace(values=spawn.values | (unset | spawn.values))
            self._guarded(partial(self._take_record, spawn, 0, None))
        self.built_until = 0
        self.settle(at_once=True)
        self.finish_departures(NEVER)

    def role_changed(self, entity: ClientEntity) -> None:
        self._prompt.discard(entity.slot)
        takes_poses = entity.body is not None or not entity.drawing
        if takes_poses and self.has(entity) and not entity.simulated:
            self._prompt.add(entity.slot)

    def has(self, entity: ClientEntity) -> bool:
        return self.by_slot.get(entity.slot) is entity

    def settle(self, at_once: bool = False) -> None:
        """Make the spawns and removals whose turn has come."""
        simulation = self._simulation
        self._updater.queue.release()
        ready = self._updater.queue.complete_until(self._replica.settled)
        ready = simulation.fields.complete_until(ready, builder=simulation.root)
        if ready <= self.built_until:
            return
        batch = self._due(ready)
        arguments = {r for spawn in batch if spawn.source > 0 for r in _references_of(spawn)}
        with simulation.fields.batch():
            self._departures.begin(ready, at_once, keep=arguments)  # The old level goes first.
            waiting = self._build_all(batch, at_once)
            if arguments:
                self._departures.begin(ready, at_once, keep=set())
        if simulation.zones.make_moves():
            simulation.channels.unreplayed.add(ChannelId.ZONE)
        for change in simulation.list_news.changes(built_any=bool(batch)):
            self._guarded(change)
        simulation.lists.place_again()
        self.built_until = min([ready, *(self._arrivals[spawn.slot] - 1 for spawn in waiting)])

    def finish_departures(self, drawn: int) -> None:
        """Comes at the end of a frame, after the messages and events that may name them."""
        if self._departures.waiting:
            self._departures.finish(drawn, self.built_until)
        self._lifecycle.remove_components()

    # Records, as they arrive.

    def _take_record(self, spawn: Spawn, arrived: int, index: int | None) -> None:
        entity = self.by_slot.get(spawn.slot)
        if entity is not None and entity.id == spawn.id:
            self._updater.take_record(entity, spawn, index, is_new=False)
            return
        if entity is not None:
            self._depart(spawn.slot, Departure(arrived, died=False))
        entity = self._by_id.get(spawn.id) or self._foreseen(spawn)
        if entity is not None and self.has(entity):
            # It has been dormant, retired or dead meanwhile, and the news of that has yet to come.
            self._depart(entity.slot, Departure(arrived, died=False))
        if spawn.id == WORLD_ID:
            entity = self._simulation.root
        if entity is None:
            self._arrivals.setdefault(spawn.slot, arrived)
            if index is not None:
                self._updater.queue.expect(spawn.id, spawn.values)
        else:  # No prefab has to run, so it need not wait its turn.
            self._arrivals.pop(spawn.slot, None)
            self._bind(entity, spawn, arrived, index)

    def _depart(self, slot: int, departure: Departure) -> None:
        self._arrivals.pop(slot, None)
        self._prompt.discard(slot)
        entity = self.by_slot.pop(slot, None)
        if entity is not None and entity is not self._simulation.root:
            self._departures.waiting[entity] = departure

    def _foreseen(self, spawn: Spawn) -> ClientEntity | None:
        entity = self._simulation.index.by_key.get(spawn.key)
        if entity is None or entity.id or entity.source != spawn.source:
            return None
        if entity.root is not None:
            return entity if entity.root.id == spawn.origin else None
        zone = entity.zone.key if entity.zone else 0
        if zone != spawn.values.get(ChannelId.ZONE, 0):  # It was foreseen before a door.
            return None
        return entity if entity.arguments == Origin.parse(spawn.origin).arguments else None

    def _bind(self, entity: ClientEntity, spawn: Spawn, arrived: int, index: int | None) -> None:
        self._check_layout(entity, spawn)
        is_new, was_foreseen = entity.life in (Life.BUILT, Life.ABSENT), not entity.id
        is_new |= entity.slot < 0 and entity.life is Life.LIVE  # It has been adopted.
        self._departures.waiting.pop(entity, None)
        self._release_slot(entity)
        entity.id, entity.slot, entity.first_seen = spawn.id, spawn.slot, arrived
        entity.simulated_since = arrived
        self.by_slot[spawn.slot] = self._by_id[spawn.id] = entity
        if was_foreseen and entity.contents is not None:
            self._simulation.lists.rank(entity)
        self._lifecycle.arrive(entity)
        self._simulation.index.update(entity)
        self._updater.take_record(entity, spawn, index, is_new)
        self._updater.after_role(entity)
        for slot in self._without_root.pop(spawn.id, ()):
            if slot not in self.by_slot:
                self._arrivals[slot] = arrived
                self._found_root.append(slot)
        for slot in self._without_argument.pop(entity.key, ()):
            self._build_again(slot, arrived)

    def _unbind(self, entity: ClientEntity) -> None:
        """The entity is ABSENT or GONE. If the server still has it, its record starts over."""
        if self.has(entity):
            self._prompt.discard(entity.slot)
            del self.by_slot[entity.slot]
            if entity.root is not None and entity.root not in self._departures.waiting:
                self._without_root.setdefault(entity.root.id, set()).add(entity.slot)
        if self._by_id.get(entity.id) is entity:
            del self._by_id[entity.id]
        self._departures.forget(entity)
        for feature in self._simulation.channels.features:
            feature.forget(entity)
        self._simulation.fields.stop_waiting(entity)
        self._release_slot(entity)
        entity.raw_channels.clear()
        entity.slot = -1

    def _build_again(self, slot: int, arrived: int) -> None:
        if (entity := self.by_slot.get(slot)) is not None:
            self._lifecycle.destroy(entity.root or entity)
        self._arrivals[slot] = arrived

    # Records, once they are settled.

    def _due(self, ready: int) -> list[Spawn]:
        records = self._replica.records
        if not self._arrivals or min(self._arrivals.values()) > ready:
            return []
        self._arrivals = {slot: index for slot, index in self._arrivals.items() if slot in records}
        due = (_root_id(records[slot]) for slot, index in self._arrivals.items() if index <= ready)
        # What is older than one that is due was spawned in time too, and has merely come late.
        newest = max(due, default=0)
        batch = [records[slot] for slot in self._arrivals if _root_id(records[slot]) <= newest]
        batch.sort(key=lambda spawn: (_root_id(spawn), spawn.id))
        return _after_their_zones(batch)

    def _build_all(self, batch: list[Spawn], at_once: bool) -> list[Spawn]:
        """Returns those that must wait."""
        roots: list[ClientEntity] = [self._simulation.root] if not self.built_until else []
        failed: list[Spawn] = []
        waiting: list[Spawn] = []
        sources = set[int]()
        for place, spawn in enumerate(batch):
            if spawn.source not in sources:  # It may read a field that lists those before it.
                sources.add(spawn.source)
                self._simulation.fields.flush()
            try:
                self._timeline.checked(partial(self._build, spawn, roots))
            except ArgumentMissing:
                waiting = batch[place:]
                break
            except NetworkError:
                raise
            except Exception:
                # It may need what a later prefab makes, as a hero who has outlived a level does.
                failed.append(spawn)
        if failed:
            self._simulation.fields.flush()
            self._timeline.hurry(NEVER)
            self._guarded(self._simulation.list_news.arrange_scenes)
            for spawn in failed:
                self._guarded(partial(self._build, spawn, roots))
            waiting = [*waiting, *(each for each in failed if each.slot in self._arrivals)]
        self._give_up_on_failures([each for each in failed if each.slot in self._arrivals])
        # Parts whose root has only just been built.
        for part in self._due_parts():
            self._guarded(partial(self._build, part, roots))
        for root in roots:
            self._show_together(root, at_once)
        return waiting

    def _give_up_on_failures(self, failed: list[Spawn]) -> None:
        """A prefab that raises is run again, but all that follows it cannot wait for ever."""
        index, rate = self._replica.index, self._replica.terms.snapshot_rate
        self._failing = {each.id: self._failing.get(each.id, index) for each in failed}
        if any(index - since > _PATIENCE * rate for since in self._failing.values()):
            raise NetworkError("A prefab keeps failing on this client.", kind="different_game")

    def _due_parts(self) -> list[Spawn]:
        slots, self._found_root = self._found_root, []
        return [record for record in map(self._replica.records.get, slots) if record]

    def _build(self, spawn: Spawn, roots: list[ClientEntity]) -> None:
        arrived = self._arrivals.pop(spawn.slot, None)
        if arrived is None:
            return
        try:
            entity = self._part(spawn) if spawn.source < 0 else self._root(spawn, arrived, roots)
        except Malformed:
            raise
        except Exception:
            self._arrivals[spawn.slot] = arrived
            raise
        if entity is not None:
            self._bind(entity, spawn, arrived, None)

    def _root(self, spawn: Spawn, arrived: int, roots: list[ClientEntity]) -> ClientEntity | None:
        if (foreseen := self._foreseen(spawn)) is not None:
            return foreseen
        known = self._lifecycle.built.get(spawn.key)
        if known is not None and (known.root is not None or self.has(known)):
            raise Malformed("two sprites with one key")
        if known is not None and known.life is Life.ABSENT and known.id == spawn.id:
            roots.append(known)
            return known
        if known is not None:
            self._lifecycle.destroy(known)
        age = (self._replica.index - arrived) / self._replica.terms.snapshot_rate
        patient = self._simulation.roles.predicts and age < _PATIENCE
        try:
            root, hidden = self._builder.build(spawn, patient)
            roots.append(root)
        except ArgumentHidden as error:
            root, hidden = None, error.keys
        for key in hidden:
            self._without_argument.setdefault(key, set()).add(spawn.slot)
        return root

    def _part(self, spawn: Spawn) -> ClientEntity | None:
        root = self._by_id.get(spawn.origin)
        if root is None and ChannelId.MAKER in spawn.values:
            root = self._builder.level_of(spawn)
        if root is None:
            self._without_root.setdefault(spawn.origin, set()).add(spawn.slot)
            return None
        if -spawn.source > len(root.parts):
            raise _differs(root, "the server's makes more attached sprites")
        part = root.parts[-spawn.source - 1]
        if part.life is Life.GONE or self.has(part):
            raise Malformed("a sprite that is dead or taken")
        return part

    def _show_together(self, root: ClientEntity, at_once: bool) -> None:
        """A prefab makes all its sprites, also those that are dead by now or out of view."""
        for entity in root.family():
            if entity.life is Life.BUILT and not self.has(entity):
                self._simulation.roles.assign(entity)
                self._lifecycle.set_aside(entity)
        here = [entity for entity in root.family() if self.has(entity)]
        if not at_once and root.drawing and not any(entity.simulated for entity in here):
            for entity in here:
                self._lifecycle.wait(entity)
                self._timeline.add_fact(root.first_seen, partial(self._lifecycle.appear, entity))

    def _check_layout(self, entity: ClientEntity, spawn: Spawn) -> None:
        layout, is_recording = entity.layout, not self._simulation.roles.predicts
        if layout.checksum != spawn.layout and not (
            is_recording and spawn.layout in layout.ancestors
        ):
            theirs = self.layouts.get(spawn.layout)
            how = "its fields or components are not the same"
            raise _differs(
                entity, difference(entity.layout.description, theirs) if theirs is not None else how
            )


def _root_id(spawn: Spawn) -> int:
    return int(spawn.origin) if spawn.source < 0 else spawn.id


def _after_their_zones(batch: list[Spawn]) -> list[Spawn]:
    """A sprite may be older than its zone, and its prefab needs that zone's space and walls."""
    zones = {each.key: each.id for each in batch if each.values.get(ChannelId.ZONE) == each.key}
    if not zones:
        return batch
    keys = ((each.id, each.values.get(ChannelId.ZONE)) for each in batch)
    waits_for = {number: zones.get(key, 0) for number, key in keys if type(key) is int}

    def turn(spawn: Spawn) -> tuple[int, bool]:
        root, zone = _root_id(spawn), waits_for.get(_root_id(spawn), 0)
        return max(root, zone), zone > root

    return sorted(batch, key=turn)


def _references_of(spawn: Spawn) -> list[Reference]:
    has_arguments = type(spawn.origin) is list and spawn.origin and spawn.origin[0]
    return Origin(spawn.origin[0]).references() if has_arguments else []


def _differs(entity: ClientEntity, how: str) -> NetworkError:
    return NetworkError(
        f"This game and the server differ in the fields of {entity.label}: {how}. "
        "Run the same version on both.",
        kind="different_game",
    )
