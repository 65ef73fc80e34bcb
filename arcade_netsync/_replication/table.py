"""The server's record of every sprite at each recent snapshot, shared by all clients' feeds."""

import contextlib
import math
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from .._errors import UsageError
from .._game.changes import is_unchanged
from .._game.components import Interest
from .._game.values import Values
from .._limits import MAX_SLOTS
from .._simulation.channels import ChannelId
from .._types import Value
from .._wire.handshake import Terms
from .._wire.snapshots import TELEPORT_STEPS
from .jumps import JumpDetector
from .pose_reader import PoseReader
from .rings import Floats, PoseRing, widened
from .rows import Poller, Row, SentField
from .server_entity import ServerEntity

_LARGEST_STEP = (1 << 31) - 1
_BY_SLOT = (
    "ids",
    "moved",
    "edited",
    "touched",
    "renewed",
    "priorities",
    "_teleports",
    "_teleported",
    "_died",
)


class Captured(NamedTuple):
    """What has changed with a snapshot."""

    # Those that were filled or emptied, or changed hands.
    slots: list[int]
    fields: list[SentField]


class Table:
    """Changes to the game take effect here only in `capture`, so feeds can be sent at leisure."""

    def __init__(self, terms: Terms, values: Values, teleport_distance: float) -> None:
        self.terms = terms
        self.values = values
        self.index = 0
        # Goes up when a slot is filled, emptied or announced anew.
        self.version = 0
        self.ring = PoseRing(terms, 0)
        self.jumps = JumpDetector(teleport_distance, terms)
        self.rows: list[Row | None] = []
        self.ids = np.zeros(0, np.int64)
        # The last snapshot at which a slot's pose, fields or either changed, or it was announced.
        # Secret fields do not count: each client's `Clearance` knows when its own changed.
        self.moved, self.edited, self.touched, self.renewed = (self.ids.copy() for _ in range(4))
        self.priorities: Floats = np.zeros(0)
        self.positions: Floats = np.zeros((0, 2))
        # The rows with owner-only fields, by their owner's id.
        self.private_rows: dict[int, dict[Row, None]] = {}
        # The living rows with a field that has a rule.
        self.ruled_rows: dict[Row, None] = {}
        # By slot, the rows with fields whose sprites have died lately, oldest first.
        self.dead_rows: dict[int, Row] = {}
        # The slots whose prefab had sprites or peers among its arguments.
        self.with_needs: set[int] = set()
        self.large: dict[SentField, None] = {}
        self._changes = Captured([], [])
        self._teleports, self._died = self.ids.copy(), np.zeros(0, bool)
        # The snapshot that brought each slot's last teleport.
        self._teleported = self.ids.copy()
        self._teleporting: set[ServerEntity] = set()
        # The steps from the origin, along either axis, of the farthest sprite.
        self._farthest = 0.0
        self._poses = PoseReader()
        self._poller = Poller()
        self._is_preview = False
        self._pending: dict[ServerEntity, bool] = {}
        self._channels: dict[tuple[ServerEntity, int], None] = {}
        # The rows that have changed since their size was checked.
        self._unmeasured: dict[Row, None] = {}
        self._resting: deque[tuple[int, int]] = deque()

    @property
    def capacity(self) -> int:
        return len(self.ids)

    def row_of(self, entity: ServerEntity) -> Row | None:
        return self.rows[entity.slot] if entity.slot >= 0 else None

    def died_in(self, slot: int) -> bool:
        """Whether an empty slot's last sprite died, and was not merely retired or dormant."""
        return bool(self._died[slot])

    def note(self, entity: ServerEntity, announce: bool = False) -> None:
        """The entity is new or gone, or has changed hands or zones."""
        if (entity.present and not entity.is_dormant) or entity.slot >= 0:
            self._pending[entity] = announce or self._pending.get(entity, False)
        else:
            self._pending.pop(entity, None)

    def note_teleport(self, entity: ServerEntity) -> None:
        """Any number between two snapshots count as one, since the count on the wire wraps."""
        self._teleporting.add(entity)
        self.note(entity)

    def set_channel(self, entity: ServerEntity, channel: ChannelId, value: Value) -> None:
        """A list or dict may be changed in place, and set again."""
        if value is not None or channel in entity.channels:
            entity.channels[channel] = value
            self._channels[entity, channel] = None

    def strays(self) -> list[ServerEntity]:
        """Sprites that have drifted or fallen to the end of what a snapshot can hold."""
        reach = _LARGEST_STEP * self.terms.position_precision
        if self._farthest < _LARGEST_STEP / 2:
            return []
        far = (np.abs(self.positions).max(axis=1) >= reach / 2).nonzero()[0].tolist()
        entities = (row.entity for slot in far if (row := self.rows[slot]) and row.entity.present)
        return list(filter(self.is_out_of_reach, entities))

    def is_out_of_reach(self, entity: ServerEntity) -> bool:
        reach = _LARGEST_STEP * self.terms.position_precision
        return bool(reach < max(map(abs, entity.sprite.position)) < math.inf)

    def capture(self, index: int) -> Captured:
        """If it raises, the next capture makes up for it."""
        previous, self.index = self.index, index
        self._settle()
        self._capture_poses(previous)
        self._capture_fields()
        np.maximum(self.moved, self.edited, out=self.touched)
        changes, self._changes = self._changes, Captured([], [])
        return changes

    @contextlib.contextmanager
    def previewing(self) -> Iterator[None]:
        """Meanwhile the next snapshot may be captured before its tick, which captures it again."""
        index, self._is_preview = self.index, True
        try:
            yield
        finally:
            self.index, self._is_preview = index, False

    def _capture_poses(self, previous: int) -> None:
        count, ring, index = len(self.rows), self.ring, self.index
        poses = ring.poses[index % ring.length]
        before = ring.poses[previous % ring.length].copy()
        poses[:] = before
        try:
            positions, angles = self._poses.read()
        except (TypeError, ValueError):
            raise self._misfit() from None
        steps = np.rint(positions / self.terms.position_precision)
        farthest = np.abs(steps).max()
        if not (farthest <= _LARGEST_STEP and np.isfinite(angles).all()):
            raise self._misfit()
        self.positions, self._farthest = positions, farthest
        if not self._is_preview:  # A part of a move would pass for the sprite's speed.
            self.jumps.update(positions)
        poses[:count, :2] = steps
        poses[:count, 2] = np.rint(angles % 360 / ring.scale[2]) % self.terms.angle_steps
        poses[:, 3] = (self._teleports + self.jumps.counts) % TELEPORT_STEPS
        halves = poses.view(np.int64) != before.view(np.int64)
        self.moved[halves[:, 0] | halves[:, 1]] = index

    def was_teleported(self, entity: ServerEntity, since: int) -> bool:
        """After that snapshot. A sprite that has only wrapped can still be hit where it was."""
        return entity in self._teleporting or bool(self._teleported.item(entity.slot) > since)

    def _capture_fields(self) -> None:
        changes = self._poller.changes()
        for entity, channel in self._channels:
            if (row := self.row_of(entity)) is not None:
                if channel not in row.fields:
                    row.fields[int(channel)] = SentField(
                        row, int(channel), ChannelId(channel).name.lower()
                    )
                field, value = row.fields[channel], entity.channels[channel]
                if not is_unchanged(field.memo, value):
                    changes[field] = value
        self._channels.clear()
        failure = None
        for field, value in changes.items():
            try:
                if field.update(value, self.index, self.values):
                    self._note_change(field)
            except Exception as error:
                failure = failure or error
                self._try_again(field)
        if failure is not None:
            raise failure
        for row in self._unmeasured:
            if self.rows[row.slot] is row:
                row.check_size()
        self._unmeasured.clear()

    def _note_change(self, field: SentField) -> None:
        row = field.row
        self._unmeasured[row], row.described = None, {}
        if field.large is not None:
            self.large[field] = None
        elif self.large:
            self.large.pop(field, None)
        if not field.is_secret:
            self.edited[row.slot] = self.index
        elif field.number in row.entity.layout.private:
            row.private_changed = self.index
        self._changes.fields.append(field)

    def _try_again(self, field: SentField) -> None:
        if field.number in field.row.entity.channels:
            self._channels[field.row.entity, field.number] = None
        self._poller.forget_value(field)

    def _settle(self) -> None:
        for entity, announce in self._pending.items():
            if not entity.present or entity.is_dormant:
                self._vacate(entity)
                continue
            row = self.row_of(entity)
            if row is not None and entity in self._teleporting:
                self._teleported[entity.slot] = self.index
                self._teleports[entity.slot] += 1
            row = row or self._occupy(entity)
            hands = tuple(peer.id if peer else 0 for peer in (entity.owner, entity.predictor))
            if announce or hands != (row.owner, row.predictor):
                self._file_private(row, False)
                (row.owner, row.predictor), row.described = hands, {}
                self._file_private(row, True)
                self.renewed[entity.slot] = self.index
                self.version += 1
            self._changes.slots.append(entity.slot)
        self._pending.clear()
        self._teleporting.clear()

    def _file_private(self, row: Row, belongs: bool) -> None:
        if row.owner and row.entity.layout.private:
            rows = self.private_rows.setdefault(row.owner, {})
            rows[row] = None
            if not belongs:
                del rows[row]
            if not rows:
                del self.private_rows[row.owner]

    def _occupy(self, entity: ServerEntity) -> Row:
        count = len(self.rows)
        if count == MAX_SLOTS and not self._resting:
            self.forget_dead(next(iter(self.dead_rows.values())))
        if self._resting and (self._resting[0][0] <= self.index or count == MAX_SLOTS):
            slot = self._resting.popleft()[1]
        else:
            slot = count
            self.rows.append(None)
            if slot == self.capacity:
                self._grow(min(slot + slot // 4 + 32, MAX_SLOTS))
        row = self.rows[slot] = Row(entity, slot)
        entity.slot, self.ids[slot] = slot, entity.id
        interest = entity.component(Interest)
        self.priorities[slot] = interest._priority if interest else 1.0
        self._poses.put(slot, entity.sprite, entity.turns)
        self.jumps.restart(slot)
        if entity.layout.ruled:
            self.ruled_rows[row] = None
        if entity.needs:
            self.with_needs.add(slot)
        self._teleported[slot] = self._teleports[slot] = 0
        for field in row.fields.values():
            self._poller.watch(field)
        self._channels.update(((entity, channel), None) for channel in entity.channels)
        self.version += 1
        return row

    def _vacate(self, entity: ServerEntity) -> None:
        slot, row = entity.slot, self.row_of(entity)
        assert row is not None
        for field in row.fields.values():
            self._poller.unwatch(field)
            self.large.pop(field, None)
        died = not (entity.retired or entity.present)
        if entity.layout.names and died:
            row.keep_last_values(self.index, self.values)
            self.dead_rows[slot] = row
            self.large.update((each, None) for each in row.fields.values() if each.large)
        else:
            # Clients go on drawing the dead sprite for a moment, from this slot.
            self._resting.append((self.index + self.ring.length // 2, slot))
            self._file_private(row, False)
        self.rows[slot], self.ids[slot], entity.slot = None, 0, -1
        self._died[slot] = died
        self.with_needs.discard(slot)
        self.ruled_rows.pop(row, None)
        self._poses.clear(slot)
        self.version += 1
        self._changes.slots.append(slot)

    def long_dead(self) -> list[Row]:
        """The dead rows that no client which keeps up has any more use for, oldest first."""
        long_ago = self.index - self.ring.length // 2
        return list(takewhile(lambda each: each.died <= long_ago, self.dead_rows.values()))

    def forget_dead(self, row: Row) -> None:
        """Its slot is free from now on."""
        del self.dead_rows[row.slot]
        self._resting.appendleft((self.index, row.slot))
        self._file_private(row, False)
        for field in row.fields.values() if self.large else ():
            self.large.pop(field, None)

    def _grow(self, capacity: int) -> None:
        self.ring.grow(capacity)
        self.jumps.grow(capacity)
        for name in _BY_SLOT:
            setattr(self, name, widened(getattr(self, name), capacity))

    def _misfit(self) -> UsageError:
        reach = _LARGEST_STEP * self.terms.position_precision
        for row in filter(None, self.rows):
            try:
                x, y, angle = row.entity.pose
                if abs(x) <= reach and abs(y) <= reach and abs(angle) < math.inf:
                    continue
            except (TypeError, ValueError):
                pass
            return UsageError(
                f"{row.entity.label} is at {row.entity.sprite.position}, with an angle of "
                f"{getattr(row.entity.sprite, 'angle', 0)}, which cannot be sent. Positions must "
                f"be finite and within {reach:,.0f} pixels of the origin: kill sprites that leave "
                "the world, or raise position_precision."
            )
        return UsageError("A sprite's position cannot be sent.")
