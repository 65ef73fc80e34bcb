"""Turns a replica's news into sprites: builds them, sets their fields and removes them.

Changes to an interpolated sprite wait until it is drawn at their snapshot.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._errors import Malformed, NetworkError, printable
from .._game.peer import Peer
from .._game.rules import difference
from .._game.values import UnknownEnum
from .._limits import MAX_NAME_LENGTH
from .._physics.approximate import require_sane
from .._replication.replica import News, Replica
from .._simulation.attach import Scope
from .._simulation.entity import WORLD_ID, Entity, Shown, write_attribute
from .._simulation.simulation import PEER_SOURCE
from .._wire.packing import shaped, within
from .._wire.snapshots import Spawn
from .field_interpolator import FieldInterpolator
from .simulation import ClientSimulation


class Spawner:
    def __init__(
        self, simulation: ClientSimulation, replica: Replica, seekable: bool = False
    ) -> None:
        self.by_slot: dict[int, Entity] = {}
        # Descriptions of the server's layouts, by checksum.
        self.layouts: dict[int, str] = {}
        # The snapshot that brought each predicted entity, until an exact state has come for it.
        self.unsynced: dict[Entity, int] = {}
        self.interpolator = FieldInterpolator()
        self.malformed = 0
        self._simulation, self._replica, self._seekable = simulation, replica, seekable
        self._by_id: dict[int, Entity] = {}
        self._leaving: dict[int, Entity] = {}
        self._orphans: set[int] = set()
        self._timeline: deque[tuple[int, Callable[[], None]]] = deque()
        self._prompt: tuple[int, set[int]] = -1, set()

    def sync(self) -> None:
        """Make the sprites match the whole replica at once."""
        replica = self._replica
        self.catch_up(1 << 62)
        self.interpolator.clear()
        gone = [(slot, False) for slot, e in self.by_slot.items() if slot not in replica.records]
        nothing = np.zeros(0, np.int64)
        spawns = [self._current(slot) for slot in replica.records]
        self._apply(News(replica.index, nothing, nothing, nothing, spawns, [], gone), at_once=True)

    def apply(self, news: News) -> None:
        self._apply(news, at_once=False)

    def catch_up(self, index: int) -> None:
        """Make the changes that were waiting for snapshot `index` to be drawn."""
        while self._timeline and self._timeline[0][0] <= index:
            self._guarded(self._timeline.popleft()[1])

    def _apply(self, news: News, at_once: bool) -> None:
        index = news.index
        for slot, died in news.removals:
            self._orphans.discard(slot)
            if (entity := self.by_slot.pop(slot, None)) is not None:
                self._leaving[entity.id] = entity
                self._when_drawn(entity, index, at_once, partial(self._remove, entity, died))
        if news.spawns:
            self._arrive_all(news.spawns, index, at_once)
        for slot, values in news.edits:
            if (entity := self.by_slot.get(slot)) is not None and not entity.simulated:
                self._guarded(partial(self._edit, entity, values, index, at_once))
        if len(news.slots) and (prompt := self._prompt_slots()):
            poses = (news.poses[:, :3] * self._replica.ring.scale).tolist()
            for slot, pose in zip(news.slots.tolist(), poses, strict=True):
                if slot in prompt:
                    self._place(self.by_slot[slot], pose, not self.by_slot[slot].shown)

    def _arrive_all(self, spawns: list[Spawn], index: int, at_once: bool) -> None:
        orphans = [self._current(slot) for slot in self._orphans if slot in self._replica.records]
        self._orphans.clear()
        # The old level goes before the new one is built.
        for spawn in spawns:
            known = self.by_slot.get(spawn.slot)
            if known is not None and (known.id != spawn.id or not known.alive):
                self._leaving[known.id] = self.by_slot.pop(spawn.slot)
                self._guarded(partial(self._remove, known, False))
        built: list[Entity] = []
        for spawn in sorted([*orphans, *spawns], key=lambda spawn: spawn.id):
            self._guarded(partial(self._arrive, spawn, index, at_once, built))
        # A prefab makes all its sprites, also those that are dead by now or out of view.
        for root in built:
            with self._simulation.quietly():
                self._simulation.hide(
                    [child for child in root.children if child.alive and not child.id]
                )

    def _arrive(self, spawn: Spawn, index: int, at_once: bool, built: list[Entity]) -> None:
        simulation = self._simulation
        entity = self.by_slot.get(spawn.slot)
        known = entity is not None and entity.id == spawn.id
        if (leaving := self._leaving.get(spawn.id)) is not None:
            self._remove(leaving, False)
        if not known:
            entity = self._find(spawn, built)
        if entity is None:
            self._orphans.add(spawn.slot)
            return
        foreseen = not known and entity.key in simulation.entities and entity.simulated
        if not known:
            self._check_layout(entity, spawn)
            entity.id, entity.slot = spawn.id, spawn.slot
            self.by_slot[spawn.slot] = self._by_id[spawn.id] = entity
            simulation.add(entity)
            if entity not in simulation.fallen and not (foreseen and entity.root):
                simulation.show([entity])
        hands = self._peer(spawn.owner), self._peer(spawn.predictor)
        was_simulated = entity.simulated and (known or foreseen)
        if not known or hands != (entity.owner, entity.predictor):
            entity.owner, entity.predictor = hands
            simulation.assign_role(entity)
        if entity.simulated and was_simulated:
            return
        if entity.simulated:
            self.unsynced[entity] = index
        self._edit(entity, spawn.values, index, at_once or not known)
        pose = (np.array(spawn.pose[:3]) * self._replica.ring.scale).tolist()
        self._place(entity, pose, at_once or not known or not entity.shown)
        if (
            not known
            and not at_once
            and entity.root is None
            and entity.shown
            and not entity.simulated
        ):
            with simulation.quietly():
                simulation.hide([entity])
            self._timeline.append((index, partial(simulation.show, [entity])))

    def _find(self, spawn: Spawn, built: list[Entity]) -> Entity | None:
        """The entity for a record that is new to us. None while its root is unknown."""
        simulation = self._simulation
        if spawn.id in self._by_id:
            raise Malformed("one sprite in two slots")
        if spawn.source < 0:
            root = self._by_id.get(spawn.origin)
            if root is None or not root.alive:
                return None
            if -spawn.source > len(root.children):
                raise _differs(root, "the server's makes more attached sprites")
            child = root.children[-spawn.source - 1]
            if not child.alive or (child.id in self._by_id and child.id != spawn.id):
                raise Malformed("a sprite that is dead or taken")
            return child
        if spawn.id == WORLD_ID:
            built.append(simulation.root)
            return simulation.root
        arguments, place, seed = [
            *shaped(spawn.origin, *[object] * _length(spawn.origin)),
            None,
            None,
        ][:3]
        if (foreseen := simulation.entities.get(spawn.key)) is not None:
            if foreseen.id or foreseen.root is not None:
                raise Malformed("two sprites with one key")
            if (foreseen.source, foreseen.origin[0]) == (spawn.source, arguments):
                return foreseen
            simulation.destroy(foreseen)
        if spawn.source == PEER_SOURCE:
            number, name = shaped(arguments, int, str)
            peer = self._peer(within(number, 1, 1 << 40))
            assert peer is not None
            peer.name, peer.connected, simulation.peers[number] = (
                printable(name, MAX_NAME_LENGTH),
                True,
                peer,
            )
        if place is not None:
            require_sane(shaped(place, float, float))
        scope = Scope(simulation, self._peer(spawn.owner), within(seed or spawn.key, 1, 1 << 42))
        root = simulation.run_prefab(spawn.source, arguments, scope, lambda root: spawn.key)
        if place is not None:
            simulation.move(root, tuple(place))
        built.append(root)
        return root

    def _remove(self, entity: Entity, died: bool) -> None:
        simulation = self._simulation
        if self._leaving.get(entity.id) is not entity:
            return
        del self._leaving[entity.id]
        self._by_id.pop(entity.id, None)
        self.unsynced.pop(entity, None)
        if entity.root is not None and entity.alive and (self._seekable or not died):
            # No prefab can build it alone, so it is kept for when it comes back.
            simulation.fallen.pop(entity, None)
            simulation.hide([entity])
            simulation.entities.pop(entity.key, None)
            entity.id, entity.slot = 0, -1
        elif entity is not simulation.root:
            simulation.destroy(entity)
        if (
            entity.source == PEER_SOURCE
            and entity.origin
            and (peer := simulation.peers.pop(entity.origin[0][0], None))
        ):
            peer.connected = False

    def _edit(self, entity: Entity, values: dict[int, Any], index: int, at_once: bool) -> None:
        layout, changes = entity.layout, {}
        for number, raw in values.items():
            field = layout.fields[within(number, 0, len(layout.fields) - 1)]
            if field.precision:
                raw = within(raw, -(1 << 62), 1 << 62) * field.precision
            changes[number] = raw
            if field.interpolate and entity.shown == Shown.INTERPOLATED and not at_once:
                tick_of, earlier = (
                    self._replica.terms.tick_of,
                    self._replica.last_before(index, entity.slot),
                )
                value = self._simulation.values.from_wire(changes.pop(number))
                self.interpolator.add(entity, number, tick_of(earlier), tick_of(index), value)
        if changes:
            self._when_drawn(entity, index, at_once, partial(self._write, entity, changes))

    def _write(self, entity: Entity, changes: dict[int, Any]) -> None:
        if entity.alive:
            entity.check_unwritten()
            try:
                for number, raw in changes.items():
                    value = self._simulation.values.from_wire(raw)
                    write_attribute(entity.holder, entity.layout.names[number], value)
            finally:
                entity.note_written()

    def _place(self, entity: Entity, pose: list[float], sprite_too: bool) -> None:
        # What the prefab placed to the last bit is better than its rounded pose.
        scale, physics = self._replica.ring.scale, self._simulation.physics
        if sprite_too:
            x, y, angle = entity.pose
            turn = (pose[2] - angle + 180) % 360 - 180
            if (
                max(abs(pose[0] - x), abs(pose[1] - y)) <= scale[0] / 2
                and abs(turn) <= scale[2] / 2
            ):
                if not entity.shown:
                    return
            else:
                entity.set_pose(*pose)
        if entity.body is not None and physics is not None:
            physics.place(entity.body, *pose)

    def _when_drawn(
        self, entity: Entity, index: int, at_once: bool, change: Callable[[], None]
    ) -> None:
        if at_once or entity.simulated or entity.shown != Shown.INTERPOLATED:
            self._guarded(change)
        else:
            self._timeline.append((index, change))

    def _guarded(self, change: Callable[[], None]) -> None:
        """One bad record spoils only itself."""
        try:
            change()
        except UnknownEnum as error:
            raise NetworkError(
                f"The server sent {error}. Import that class by name in the World's module."
            ) from None
        except Malformed:
            self.malformed += 1

    def _prompt_slots(self) -> set[int]:
        """The slots whose sprite or body takes each pose as it arrives."""
        if self._prompt[0] != self._simulation.version:
            self._prompt = (
                self._simulation.version,
                {
                    slot
                    for slot, entity in self.by_slot.items()
                    if entity.alive and not entity.simulated and (entity.body or not entity.shown)
                },
            )
        return self._prompt[1] & self.by_slot.keys()

    def _current(self, slot: int) -> Spawn:
        replica = self._replica
        pose = replica.ring.poses[replica.index % replica.ring.length, slot].tolist()
        return replica.records[slot]._replace(pose=tuple(pose))

    def _peer(self, number: int) -> Peer | None:
        return self._simulation.peer_numbered(number) if number else None

    def _check_layout(self, entity: Entity, spawn: Spawn) -> None:
        if entity.layout.checksum != spawn.layout:
            theirs = self.layouts.get(spawn.layout)
            found = "its fields or components are not the same"
            raise _differs(
                entity, found if theirs is None else difference(entity.layout.description, theirs)
            )


def _length(origin: Any) -> int:
    return within(len(origin) if type(origin) is list else 0, 1, 3)


def _differs(entity: Entity, how: str) -> NetworkError:
    return NetworkError(
        f"This game and the server differ in the fields of {entity.label}: {how}. "
        "Run the same version on both."
    )
