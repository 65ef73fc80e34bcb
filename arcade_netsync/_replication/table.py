"""The server's record of every sprite at each recent snapshot, shared by all clients' feeds."""

from collections import deque
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from .._errors import UsageError
from .._game.values import Unsendable, Values, detached
from .._limits import MAX_SLOTS, MAX_VALUE_BYTES
from .._simulation.building import unsendable
from .._simulation.entity import Entity, Marker
from .._wire.handshake import Terms
from .._wire.packing import pack
from .._wire.snapshots import TELEPORT_STEPS
from .rings import Floats, PoseRing, widened

_NOBODY = Marker()
_position, _angle = attrgetter("position"), attrgetter("angle")
_LARGEST_STEP = (1 << 31) - 1


class Row:
    """One sprite's fields as they go on the wire, and the snapshot at which each last changed."""

    def __init__(self, entity: Entity) -> None:
        self.entity = entity
        # `peek` gives a lone field bare, which spares a call for each sprite at each snapshot.
        self.peek, self.holder = attrgetter(*entity.layout.names or ["position"]), entity.holder
        self.seen: Any = _NOBODY
        self.values: list[Any] = [_NOBODY] * len(entity.layout.names)
        self.changed = [0] * len(self.values)
        self.owner = self.predictor = 0
        # Its spawn record but for the pose, by whether that is for its owner.
        self.described: dict[bool, tuple[bytes, bytes]] = {}

    def update(self, index: int, codec: Values) -> bool:
        entity, changed = self.entity, False
        current = entity.layout.read(self.holder)
        for number, value in enumerate(current):
            try:
                raw = codec.to_wire(value)
                if precision := entity.layout.fields[number].precision:
                    raw = codec.to_wire(_in_steps(raw, precision))
            except Unsendable as error:
                raise unsendable(entity, entity.layout.names[number], error) from None
            if raw != self.values[number]:
                self.values[number], self.changed[number], changed = raw, index, True
        self.described = {}
        self.seen = detached(current if len(current) > 1 else current[0])
        if changed and len(pack(self.values)) > MAX_VALUE_BYTES:
            largest = max(range(len(current)), key=lambda number: len(pack(self.values[number])))
            raise UsageError(
                f"{entity.layout.names[largest]!r} makes the fields of {entity.label} larger than "
                f"{MAX_VALUE_BYTES:,} bytes. Send large data as a message."
            )
        return changed

    def flat(self, since: int, for_owner: bool) -> list[Any]:
        hidden = () if for_owner else self.entity.layout.private
        return [
            part
            for number, changed in enumerate(self.changed)
            if changed > since and number not in hidden
            for part in (number, self.values[number])
        ]


def _in_steps(value: Any, precision: float) -> int:
    if not isinstance(value, int | float) or not abs(value / precision) < 1 << 62:
        raise Unsendable(f"{value!r}, which does not fit a field with a precision of {precision}")
    return round(value / precision)


class Table:
    """Changes to the game take effect here only in `capture`, so feeds can be sent at leisure."""

    def __init__(self, terms: Terms, codec: Values) -> None:
        self.terms, self._codec = terms, codec
        self.index = 0
        # Goes up when a slot is filled, emptied or changes hands.
        self.version = 0
        self.ring = PoseRing(terms, 0)
        self.rows: list[Row | None] = []
        self.ids = np.zeros(0, np.int64)
        # The last snapshot at which a slot's pose, fields, either, or its owner changed.
        self.moved, self.edited, self.touched, self.renewed = (self.ids.copy() for _ in range(4))
        self.priorities: Floats = np.zeros(0)
        self.positions: Floats = np.zeros((0, 2))
        self.has_private = False
        self._edits: dict[tuple[int, int, bool], bytes] = {}
        self._jumps = self.ids.copy()
        self._sprites: list[Any] = []
        self._turning: list[Any] = []
        self._with_fields: dict[Row, None] = {}
        self._pending: dict[Entity, None] = {}
        self._resting: deque[tuple[int, int]] = deque()

    @property
    def capacity(self) -> int:
        return len(self.ids)

    def note(self, entity: Entity) -> None:
        """The entity is new, dead, has teleported or has changed hands."""
        if entity.alive or entity.slot >= 0:
            self._pending[entity] = None
        else:
            self._pending.pop(entity, None)

    def capture(self, index: int) -> None:
        previous, self.index, self._edits = self.index, index, {}
        self.settle()
        count, ring = len(self._sprites), self.ring
        try:
            flat = np.fromiter(chain.from_iterable(map(_position, self._sprites)), float, 2 * count)
            angles = np.fromiter(map(_angle, self._turning), float, count)
        except (TypeError, ValueError):
            raise self._misfit() from None
        self.positions = flat.reshape(count, 2)
        steps = np.rint(self.positions / self.terms.position_precision)
        if not (np.abs(steps).max() <= _LARGEST_STEP and np.isfinite(angles).all()):
            raise self._misfit()
        poses = ring.poses[index % ring.length]
        before = ring.poses[previous % ring.length].copy()
        poses[:count, :2] = steps
        poses[:count, 2] = np.rint(angles % 360 / ring.scale[2]) % self.terms.angle_steps
        poses[:, 3] = self._jumps
        halves = poses.view(np.int64) != before.view(np.int64)
        self.moved[halves[:, 0] | halves[:, 1]] = index
        try:
            edited = [row for row in self._with_fields if row.peek(row.holder) != row.seen]
        except ValueError:  # A value that cannot be compared, which `update` will name.
            edited = list(self._with_fields)
        self.edited[[row.entity.slot for row in edited if row.update(index, self._codec)]] = index
        np.maximum(self.moved, self.edited, out=self.touched)

    def settle(self) -> None:
        for entity in self._pending:
            if not entity.alive:
                self._vacate(entity.slot)
                continue
            if entity.slot < 0:
                self._occupy(entity)
            row = self.rows[entity.slot]
            assert row is not None
            self._jumps[entity.slot] = entity.teleports % TELEPORT_STEPS
            hands = tuple(peer.id if peer else 0 for peer in (entity.owner, entity.predictor))
            if hands != (row.owner, row.predictor):
                (row.owner, row.predictor), row.described = hands, {}
                self.renewed[entity.slot] = self.index
                self.version += 1
        self._pending.clear()

    def spawn_record(self, slot: int, for_owner: bool) -> bytes:
        row = self.rows[slot]
        assert row is not None
        halves = row.described.get(for_owner)
        if halves is None:
            entity = row.entity
            origin = entity.root.id if entity.root else entity.origin
            key = entity.key if entity.key != entity.id else 0
            head = slot, entity.id, entity.source, origin, row.owner, row.predictor, key
            # An array of ten items, of which the pose comes between these two parts.
            front = b"\x9a" + pack((*head, entity.layout.checksum))[1:]
            halves = row.described[for_owner] = front, pack(row.flat(-1, for_owner))
        return pack(self.ring.poses[self.index % self.ring.length, slot].tolist()).join(halves)

    def edit_record(self, slot: int, since: int, for_owner: bool) -> bytes:
        """Empty if all that changed is for the owner's eyes."""
        record = self._edits.get((slot, since, for_owner))
        if record is None:
            row = self.rows[slot]
            assert row is not None
            values = row.flat(since, for_owner)
            record = self._edits[slot, since, for_owner] = pack((slot, *values)) if values else b""
        return record

    def _occupy(self, entity: Entity) -> None:
        count = len(self.rows)
        if self._resting and (self._resting[0][0] <= self.index or count == MAX_SLOTS):
            slot = self._resting.popleft()[1]
        else:
            slot = count
            for column in (self.rows, self._sprites, self._turning):
                column.append(None)
            if slot == self.capacity:
                self._grow(min(slot + slot // 4 + 32, MAX_SLOTS))
        row = self.rows[slot] = Row(entity)
        entity.slot, self.ids[slot] = slot, entity.id
        self.priorities[slot] = entity.interest._priority if entity.interest else 1.0
        self._sprites[slot] = entity.sprite
        self._turning[slot] = entity.sprite if entity.turns else _NOBODY
        if entity.layout.names:
            self._with_fields[row] = None
        self.has_private |= bool(entity.layout.private)
        self.version += 1

    def _vacate(self, slot: int) -> None:
        self._with_fields.pop(self.rows[slot], None)  # type: ignore[arg-type]
        self.rows[slot], self.ids[slot] = None, 0
        self._sprites[slot] = self._turning[slot] = _NOBODY
        # Clients go on drawing the dead sprite for a moment, from this slot.
        self._resting.append((self.index + self.ring.length // 2, slot))
        self.version += 1

    def _grow(self, capacity: int) -> None:
        self.ring.grow(capacity)
        for name in ("ids", "moved", "edited", "touched", "renewed", "priorities", "_jumps"):
            setattr(self, name, widened(getattr(self, name), capacity))

    def _misfit(self) -> UsageError:
        reach = _LARGEST_STEP * self.terms.position_precision
        for row in filter(None, self.rows):
            try:
                x, y, angle = row.entity.pose
                if abs(x) <= reach and abs(y) <= reach and abs(angle) < float("inf"):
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
