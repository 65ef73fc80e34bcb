"""Applying the server's news of a sprite that exists here: its owner, its fields and its pose."""

import math
from collections.abc import Callable
from functools import partial

from ..._game.components import Drawing
from ..._game.values import WITHHELD
from ..._simulation.channels import ChannelId
from ..._simulation.poses import Pose, gap
from ..._types import Raw
from ..._wire.packing import within
from ..._wire.snapshots import Spawn
from ..world.entity import ClientEntity, Life
from ..world.simulation import ClientSimulation
from .field_interpolator import FieldInterpolator
from .field_queue import FieldQueue


class Updater:
    """An `index` of None means that the news shows at once, as it does for a new sprite."""

    def __init__(
        self,
        simulation: ClientSimulation,
        before_handover: Callable[[ClientEntity], None],
        after_role: Callable[[ClientEntity], None],
    ) -> None:
        """Those hear of an entity before it starts or stops being simulated, and of a new role."""
        self.interpolator = FieldInterpolator(simulation.fields)
        # Simulated sprites whose fields the server has changed, until an exact state brings that:
        # the first snapshot that may have such a change, and the last that has.
        self.stale: dict[ClientEntity, tuple[int, int]] = {}
        self.after_role = after_role
        self.queue = FieldQueue(simulation, self._show_queued)
        self._before_handover = before_handover
        self._simulation = simulation
        self._replica = simulation.replica
        self._timeline = simulation.timeline

    def take_record(
        self, entity: ClientEntity, spawn: Spawn, index: int | None, is_new: bool
    ) -> None:
        simulation = self._simulation
        was_simulated = entity.simulated and not is_new
        hands = [
            simulation.roster.peer_numbered(n) if n else None
            for n in (spawn.owner, spawn.predictor)
        ]
        if is_new or hands != [entity.owner, entity.predictor]:
            was_mine = simulation.roster.is_mine(entity)
            entity.owner, entity.predictor = hands
            self.assign_role(entity, is_new)
            # If the record has them still, it has gone to an added player that we have yet to know.
            if was_mine and not entity.layout.private.issubset(spawn.values):
                self.queue.take_back(entity, entity.layout.private)
                self._forget_secrets(entity)
                if index is not None:  # Values that were waiting to be drawn may come first.
                    self._timeline.add_fact(index, partial(self._forget_secrets, entity))
        values = spawn.values
        if entity.layout.ruled:  # A record leaves out what is withheld.
            values = dict.fromkeys(entity.layout.ruled, WITHHELD) | values
        if entity.simulated and was_simulated:
            self.edit(entity, values, index)
            return
        if entity.simulated:
            self._begin_simulating(entity)
        handed_over = was_simulated or entity.simulated
        self.edit(entity, values, None if is_new or handed_over else index, everything=True)
        jumps = is_new or handed_over or index is None or not entity.drawing
        self.place(entity, self._replica.newest_pose(entity.slot), jumps)

    def assign_role(self, entity: ClientEntity, is_new: bool = False) -> None:
        was_simulated = entity.simulated
        if not is_new and was_simulated != self._simulation.roles.simulates(entity):
            self._before_handover(entity)
        self._simulation.roles.assign(entity)
        self.stale.pop(entity, None)
        self.after_role(entity)

    def retake(self, entity: ClientEntity) -> None:
        """Its predictor has just become one of this client's players."""
        if not entity.simulated and self._simulation.roles.simulates(entity):
            self.assign_role(entity)
            self._show(entity, self.queue.take_back(entity), None)
            self._begin_simulating(entity)

    def edit(
        self,
        entity: ClientEntity,
        values: dict[int, Raw],
        index: int | None,
        everything: bool = False,
    ) -> None:
        fields = {}
        for number, raw in values.items():
            if number < 0:
                self._edit_channel(entity, number, raw, index)
            else:
                fields[within(number, 0, len(entity.layout.fields) - 1)] = raw
        if not fields:
            return
        if entity.simulated and not everything:
            first = self.stale.get(entity, (self._simulation.fields.settled + 1,))[0]
            self.stale[entity] = first, self._replica.index
        elif index is None:
            self._show(entity, self.queue.take_back(entity) | fields, None)
        else:
            self.queue.add(entity, fields)

    def _show_queued(self, entity: ClientEntity, fields: dict[int, Raw], index: int) -> None:
        if fields and entity.slot >= 0:
            self._timeline.guarded(partial(self._show, entity, fields, index))

    def _show(self, entity: ClientEntity, fields: dict[int, Raw], index: int | None) -> None:
        changes = {}
        for number, raw in fields.items():
            options = entity.layout.fields[number]
            if options.precision and raw != WITHHELD:
                raw = within(raw, -(1 << 62), 1 << 62) * options.precision
            if options.interpolate and entity.is_interpolated and index is not None:
                self._glide(entity, number, raw, index)
            else:
                changes[number] = raw
        if changes and index is not None and entity.is_interpolated:
            self._timeline.add_fact(index, partial(self._write_later, entity, changes))
        elif changes:
            self._write(entity, changes)

    def place(self, entity: ClientEntity, pose: Pose, sprite_too: bool) -> None:
        """A sprite that is interpolated is placed by that, but its body takes each pose at once."""
        scale = self._replica.ring.scale
        exact = entity.channels.get(ChannelId.ASLEEP) and not entity.simulated
        if sprite_too:
            # What the prefab placed to the last bit is better than its rounded pose.
            x, y, turn = gap(entity.pose, pose)
            if max(abs(x), abs(y)) > scale[0] / 2 or abs(turn) > scale[2] / 2:
                entity.set_pose(*pose)
            elif entity.drawing == Drawing.AS_IT_ARRIVES and (
                entity.follower is None or entity.simulated
            ):
                return
        if entity.body is not None and entity.physics is not None and not exact:
            entity.physics.place(entity.body, pose[0], pose[1], -math.radians(pose[2]))

    def has_state(self, index: int, speaks_for: Callable[[ClientEntity], bool]) -> None:
        """An exact state for that snapshot has been taken in."""
        for entity, (first, last) in list(self.stale.items()):
            if not entity.id or (speaks_for(entity) and last <= index):
                del self.stale[entity]
            elif speaks_for(entity):
                self.stale[entity] = max(first, index + 1), last

    def _forget_secrets(self, entity: ClientEntity) -> None:
        if entity.life is not Life.GONE and not self._simulation.roster.is_mine(entity):
            self.interpolator.stop(entity, entity.layout.private)
            self._simulation.fields.blank_secrets(entity)

    def _begin_simulating(self, entity: ClientEntity) -> None:
        entity.synced, entity.simulated_since = False, self._replica.index

    def _edit_channel(self, entity: ClientEntity, number: int, raw: Raw, index: int | None) -> None:
        if number in entity.raw_channels and entity.raw_channels[number] == raw:
            return  # It is repeated until it is acknowledged.
        entity.raw_channels[number] = raw
        self._simulation.channels.snapshot = index
        self._simulation.fields.write_together(entity, {number: raw}, channel=number)

    def _glide(self, entity: ClientEntity, number: int, raw: Raw, index: int) -> None:
        tick_of, earlier = (
            self._replica.terms.tick_of,
            self._replica.last_before(index, entity.slot),
        )
        is_withheld = raw == WITHHELD and number in entity.layout.ruled
        value = WITHHELD if is_withheld else self._simulation.values.from_wire(raw)
        self.interpolator.add(entity, number, tick_of(earlier), tick_of(index), value)

    def _write_later(self, entity: ClientEntity, changes: dict[int, Raw]) -> None:
        if entity.life is not Life.GONE and not entity.simulated:
            self._write(entity, changes)

    def _write(self, entity: ClientEntity, changes: dict[int, Raw]) -> None:
        fields = self._simulation.fields
        fields.check_unwritten(entity)
        fields.write_together(entity, changes)
