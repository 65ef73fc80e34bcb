"""One sprite's fields as they go on the wire, and finding those that have changed."""

import contextlib
import zlib
from collections.abc import Callable
from functools import partial
from itertools import compress
from operator import attrgetter, is_not
from typing import Any

import numpy as np

from .._errors import UsageError
from .._game.changes import is_constant, is_unchanged, memo_of
from .._game.patches import REPLACE, make_patch
from .._game.values import LARGE, Unsendable, Values
from .._limits import LARGE_VALUE_BYTES, MAX_LARGE_VALUE_BYTES, MAX_VALUE_BYTES
from .._simulation.building import unsendable
from .._simulation.channels import RARE_LOOKS
from .._types import Memo, Raw, Value
from .._wire.packing import array_header, pack, pack_list
from .._wire.snapshots import Spawn
from .appearance import looks_of
from .server_entity import ServerEntity

_NOTHING = object()


class LargeValue:
    """A list, dict or set that travels on a reliable lane: whole at first, and then as patches."""

    def __init__(self) -> None:
        # Snapshots: of the last change, the one before it, and the last that was not a small one.
        self.version = self.previous = self.major = 0
        # What leads from `previous` to `version`, packed. None if it was replaced whole.
        self.patch: bytes | None = None
        # At least as many bytes as it takes.
        self.size = 0
        self.compressed: bytes | None = None
        self.value: Value = None


class SentField:
    """A field, a look or a channel of one sprite."""

    __slots__ = "changed", "convert", "large", "memo", "name", "number", "packed", "place", "row"

    def __init__(self, row: "Row", number: int, name: str) -> None:
        self.row = row
        self.number = number
        self.name = name
        # Turns the attribute into what is sent, if that is not the attribute itself.
        self.convert: Callable[[Value], Value] | None = None
        self.packed = b""
        # The snapshot at which it last changed. Below 0, not even a spawn record has it.
        self.changed = 0
        self.memo: Memo = _NOTHING
        self.large: LargeValue | None = None
        # Where the `Poller` has it.
        self.place = -1

    @property
    def is_secret(self) -> bool:
        return self.number in self.row.entity.layout.secret

    def update(self, value: Value, index: int, values: Values) -> bool:
        """Whether it has changed for clients."""
        try:
            packed = self._encode(value, index, values)
        except Unsendable as error:
            raise unsendable(self.row.entity, self.name, error) from None
        if packed == self.packed:
            return False
        self.packed, self.changed = packed, index
        return True

    def whole(self, values: Values) -> bytes:
        """A large value, packed and compressed. Ask before the game's code has run again."""
        assert self.large is not None
        if self.large.compressed is None:
            self.large.compressed = zlib.compress(pack(values.to_wire(self.large.value)), 1)
        return self.large.compressed

    def _encode(self, value: Value, index: int, values: Values) -> bytes:
        if self.convert is not None:
            self.memo = memo_of(value)
            return pack(values.to_wire(self.convert(value)))
        can_be_large = isinstance(value, list | dict | set)
        if self.large is not None and can_be_large:
            patch, self.memo = make_patch(self.memo, value, values)
            if patch[0] != REPLACE:
                return self._patched(self.large, pack(patch), value, index, values)
        packed = pack(values.to_wire(value))
        self.memo = memo_of(value)
        if not can_be_large or len(packed) <= LARGE_VALUE_BYTES:
            self.large = None
            return packed
        large = self.large or LargeValue()
        self._measure(large, packed)
        self.large = large
        return self._marker(self.large, None, index)

    def _patched(
        self, large: LargeValue, patch: bytes, value: Value, index: int, values: Values
    ) -> bytes:
        large.size, large.compressed, large.value = large.size + len(patch), None, value
        if large.size > MAX_LARGE_VALUE_BYTES or len(patch) > MAX_VALUE_BYTES:
            self._measure(large, pack(values.to_wire(value)))
            return self._marker(large, None, index)
        return self._marker(large, patch, index)

    def _measure(self, large: LargeValue, packed: bytes) -> None:
        if len(packed) > MAX_LARGE_VALUE_BYTES:
            raise UsageError(
                f"{self.name!r} of {self.row.entity.label} takes {len(packed):,} bytes, and a "
                f"list, dict or set in a field may take at most {MAX_LARGE_VALUE_BYTES:,}. "
                "Send a seed and the changes to what it makes, or split it among sprites."
            )
        large.size, large.compressed = len(packed), zlib.compress(packed, 1)

    def _marker(self, large: LargeValue, patch: bytes | None, index: int) -> bytes:
        large.previous, large.version, large.patch = large.version, index, patch
        if patch is None or len(patch) > LARGE_VALUE_BYTES:
            large.major = index
        return pack([LARGE, index, index - large.major])


class Row:
    """All of one sprite that snapshots carry, but for its pose."""

    def __init__(self, entity: ServerEntity, slot: int) -> None:
        self.entity = entity
        self.slot = slot
        self.fields = {n: SentField(self, n, name) for n, name in enumerate(entity.layout.names)}
        for number, options in enumerate(entity.layout.fields):
            if options.precision:
                self.fields[number].convert = partial(_in_steps, precision=options.precision)
        for number, name, convert in looks_of(entity):
            self.fields[number] = SentField(self, number, name)
            self.fields[number].convert = convert
            if number in RARE_LOOKS:
                self.fields[number].packed, self.fields[number].changed = pack(None), -1
        self.owner = self.predictor = 0
        # The last snapshot at which an owner-only field changed.
        self.private_changed = 0
        # The snapshot in which its sprite died.
        self.died = 0
        # The packed parts of its spawn record before and after the pose, by the fields left out.
        self.described: dict[frozenset[int], tuple[bytes, bytes]] = {}

    def changed_since(self, since: int, hidden: frozenset[int]) -> list[tuple[int, bytes]]:
        """The number and packed value of each field that has changed after that snapshot."""
        return [
            (number, field.packed)
            for number, field in self.fields.items()
            if field.changed > since and number not in hidden
        ]

    def keep_last_values(self, index: int, values: Values) -> None:
        """Its sprite has died. Looks and channels end here."""
        self.died, fields, self.fields = index, self.fields, {}
        for number, name in enumerate(self.entity.layout.names):
            field = fields[number]
            # The game may have taken the sprite apart, and then a property can raise anything.
            with contextlib.suppress(Exception):
                value = attrgetter(name)(self.entity.holder)
                if field.large is None or not is_unchanged(field.memo, value):
                    field.update(value, index, values)
            with contextlib.suppress(Exception):
                if field.large is not None:
                    field.whole(values)  # While it is as the sprite left it.
                self.fields[number] = field
        if sum(len(field.packed) for field in self.fields.values()) > MAX_VALUE_BYTES:
            self.fields = {}

    def describe(self, hidden: frozenset[int], stand_ins: list[Raw] | None) -> tuple[bytes, bytes]:
        if stand_ins or hidden not in self.described:
            entity = self.entity
            origin: Raw = entity.root.id if entity.root else entity.origin
            if stand_ins:
                origin = [entity.arguments, entity.place, entity.seed, stand_ins]
            key = entity.key if entity.key != entity.id else 0
            names = entity.slot, entity.id, entity.source, origin
            head = *names, self.owner, self.predictor, key, entity.layout.checksum
            values = self.changed_since(-1, hidden)
            flat = [item for number, value in values for item in (pack(number), value)]
            before_pose = array_header(len(Spawn._fields)) + b"".join(map(pack, head))
            halves = before_pose, pack_list(flat)
            if stand_ins:
                return halves
            self.described[hidden] = halves
        return self.described[hidden]

    def check_size(self) -> None:
        if sum(len(field.packed) for field in self.fields.values()) > MAX_VALUE_BYTES:
            largest = max(self.fields.values(), key=lambda field: len(field.packed))
            raise UsageError(
                f"{largest.name!r} makes the fields of {self.entity.label} larger than "
                f"{MAX_VALUE_BYTES:,} bytes. Keep large data in a list, dict or set, or send it "
                "as a message."
            )


class Poller:
    """Reads every watched attribute at each snapshot, with no Python call for those that rest."""

    def __init__(self) -> None:
        self._fields: list[SentField] = []
        self._holders: list[object] = []
        self._names: list[str] = []
        self._seen: list[Memo] = []
        # Those whose value can change in place, has dots in its name, or is a component's.
        self._compared: dict[SentField, None] = {}

    def watch(self, field: SentField) -> None:
        if not field.name.isidentifier():
            self._compared[field] = None
            return
        field.place = len(self._fields)
        self._fields.append(field)
        self._holders.append(field.row.entity.holder)
        self._names.append(field.name)
        self._seen.append(_NOTHING)

    def unwatch(self, field: SentField) -> None:
        self._compared.pop(field, None)
        if field.place >= 0:
            place = self._fields[-1].place = field.place
            columns: list[list[Any]] = [self._fields, self._holders, self._names, self._seen]
            for column in columns:
                column[place] = column[-1]
                column.pop()

    def changes(self) -> dict[SentField, Value]:
        """The fields that may have changed, each with its value."""
        current = list(map(getattr, self._holders, self._names))
        replaced = compress(self._fields, map(is_not, current, self._seen))
        found = {field: current[field.place] for field in replaced}
        for field, value in list(found.items()):
            if not is_constant(value):
                self._compared[field] = None
                if field.large is not None and is_unchanged(field.memo, value):
                    field.large.value = value
                    del found[field]
            elif self._compared:
                self._compared.pop(field, None)
        for field in self._compared:
            value = attrgetter(field.name)(field.row.entity.holder)
            if field not in found and not is_unchanged(field.memo, value):
                found[field] = value
        self._seen = current
        return found

    def forget_value(self, field: SentField) -> None:
        """It counts as changed at the next snapshot, whatever it then holds."""
        field.memo = _NOTHING
        if field.place >= 0:
            self._seen[field.place] = _NOTHING


def _in_steps(value: Value, precision: float) -> int:
    if not isinstance(value, int | float | np.number) or not abs(value / precision) < 1 << 62:
        raise Unsendable(f"{value!r}, which does not fit a field with a precision of {precision}")
    return round(float(value) / precision)
