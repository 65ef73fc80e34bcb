"""Writing the server's values to a client's sprites, and keeping the references in them true."""

import contextlib
from collections.abc import Iterable, Iterator
from operator import attrgetter

from ..._errors import UsageError
from ..._game.changes import is_same, is_unchanged, memo_of
from ..._game.components import write_attribute
from ..._game.values import LARGE, SCALARS, WITHHELD, Reference, Values, copy_of, references_in
from ..._held_errors import HeldErrors
from ..._types import Memo, Raw, Value
from ..._wire.packing import shaped, within
from .change_handlers import ChangeHandlers
from .channels import Channels
from .entity import ClientEntity, Life
from .large_values import LargeValues, version_in
from .unwritten import Raws, Unwritten

# An entity, and the number of one of its fields.
Place = tuple[ClientEntity, int]
# In place of the memo of a field that could not be read or written.
_UNKNOWN = object()

# A field with more references than this is written once for a batch of arrivals or departures.
_FEW = 16


class FieldWriter:
    """A field that names a sprite or a peer is written again whenever that comes or goes."""

    def __init__(
        self,
        values: Values,
        large_values: LargeValues,
        channels: Channels,
        changes: ChangeHandlers,
        errors: HeldErrors,
    ) -> None:
        self.large_values = large_values
        # The snapshot up to which every field's news had arrived, before the news at hand.
        self.settled = 0
        self._values = values
        self._channels = channels
        self._changes = changes
        self._errors = errors
        # Values at which the game's property or component has raised.
        self._refused: dict[Place, Value] = {}
        self._referrers: dict[Reference, dict[Place, None]] = {}
        self._references: dict[Place, list[Reference]] = {}
        # By entity, and by channel or 0 for the game's fields.
        self._unwritten: dict[Place, Unwritten] = {}
        self._is_batching = False
        self._put_off: dict[Place, None] = {}

    def begin(self, entity: ClientEntity) -> None:
        """Its fields are as its prefab, or its last tick here, has left them."""
        entity.written = [_UNKNOWN] * len(entity.layout.names)
        with self._errors:
            entity.written = list(map(memo_of, entity.layout.read(entity.holder)))
            self._changes.begin(entity)

    def try_again(self) -> None:
        """The server does not send a value twice, so one that was refused is kept for this."""
        if not self._refused:
            return
        refused, self._refused = self._refused, {}
        for (entity, number), value in refused.items():
            if entity.life is not Life.GONE:
                self._assign(entity, number, value)

    def write_together(self, entity: ClientEntity, raws: Raws, channel: int = 0) -> None:
        """Now, or once the large values among them have arrived."""
        place = entity, channel
        if place not in self._unwritten and not any(map(version_in, raws.values())):
            for number, raw in raws.items():
                self.write(entity, number, raw)
        elif raws:
            unwritten = self._unwritten.setdefault(place, Unwritten(entity, self.large_values))
            unwritten.add(raws, self.settled + 1)
            self._write_due(place)

    def _write_due(self, place: Place) -> None:
        raws = self._unwritten[place].take_due(self.settled)
        if not self._unwritten[place]:
            del self._unwritten[place]
        for number, raw in raws.items():
            self.write(place[0], number, raw)

    def start_over(self) -> None:
        """Another server numbers its snapshots afresh, and sends each large value anew."""
        self.settled, self._unwritten = 0, {}
        self.large_values.clear()
        for entity, number in list(self._references):
            if entity.raws[number][:1] == [LARGE]:
                self._remember(entity, number, None, [])

    def write(self, entity: ClientEntity, number: int, raw: Raw) -> None:
        if type(raw) in SCALARS and number not in entity.raws:
            self._assign(entity, number, self._values.from_wire(raw))
        elif raw == WITHHELD and number in entity.layout.ruled:
            self.write(entity, number, entity.blanks[number])
            entity.withheld |= {number}
        elif type(raw) is list and raw[:1] == [LARGE]:
            self._write_large(entity, number, raw)
        else:
            self._assign(entity, number, self._values.from_wire(raw))
            self._remember(entity, number, raw, list(references_in(raw)))

    def overwrite(self, entity: ClientEntity, number: int, raw: Raw) -> None:
        """An older value, which waits for a large one, must not come after this."""
        if self._unwritten and (entity, 0) in self._unwritten:
            self._unwritten[entity, 0].leave_out(frozenset([number]))
        self.write(entity, number, raw)

    def blank_secrets(self, entity: ClientEntity) -> None:
        """It is no longer this client's."""
        if (entity, 0) in self._unwritten:
            self._unwritten[entity, 0].leave_out(entity.layout.private)
        for number in entity.layout.private:
            self.write(entity, number, entity.blanks[number])

    def write_glide(self, entity: ClientEntity, number: int, value: Value, arrived: bool) -> None:
        """Only a value that has `arrived` is one of the server's, and counts as a change."""
        if value is not WITHHELD:
            self._assign(entity, number, value, is_change=arrived)
        elif number not in entity.withheld:
            self.write(entity, number, WITHHELD)

    def raw_of(self, entity: ClientEntity, number: int, value: Value) -> Raw:
        """A field that reads None for a sprite that this client lacks still means that sprite."""
        if number in entity.raws and is_unchanged(entity.written[number], value):
            return entity.raws[number]
        raw = self._values.to_wire(value)
        if (type(raw) is list or number in entity.raws) and number not in entity.layout.server_only:
            entity.written[number] = memo_of(value)
            self._remember(entity, number, raw, list(references_in(raw)))
        return raw

    def refresh(self, reference: Reference) -> None:
        for place in list(self._referrers.get(reference, ())):
            if self._is_batching and len(self._references.get(place, ())) > _FEW:
                self._put_off[place] = None
            else:
                self._write_again([place])

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        """Many sprites may come or go meanwhile."""
        was_batching, self._is_batching = self._is_batching, True
        try:
            yield
        finally:
            self._is_batching = was_batching
            self.flush()

    def flush(self) -> None:
        if not self._put_off:
            return
        places, self._put_off = self._put_off, {}
        self._write_again(each for each in places if each in self._references)

    def _write_again(self, places: Iterable[Place]) -> None:
        for entity, number in places:
            if entity.simulated and number not in entity.layout.server_only:
                self.raw_of(entity, number, attrgetter(entity.layout.names[number])(entity.holder))
            if number in entity.raws:
                raw = WITHHELD if number in entity.withheld else entity.raws[number]
                self.write(entity, number, raw)

    @property
    def is_waiting(self) -> bool:
        """Whether any value waits for a large one."""
        return bool(self._unwritten)

    def write_what_is_due(self) -> None:
        for place in list(self._unwritten):
            if place in self._unwritten:
                self._write_due(place)

    def complete_until(self, index: int, builder: ClientEntity | None = None) -> int:
        """The newest snapshot up to `index` whose large values are all here, or `builder`'s."""
        for (entity, _), unwritten in self._unwritten.items():
            if builder is None or entity is builder:
                index = min(index, unwritten.complete_until)
        return index

    def check_unwritten(self, entity: ClientEntity) -> None:
        """Fail if the game, on a client, has changed a field that it does not predict."""
        try:  # It costs less for each sprite than `with errors` does.
            self._check_unwritten(entity)
        except Exception as error:
            if not self._errors.hold(error):
                raise

    def _check_unwritten(self, entity: ClientEntity) -> None:
        if entity.custom is not None and not entity.custom.components_attached:
            return
        layout, current = entity.layout, entity.layout.read(entity.holder)
        for number in layout.server_only if entity.simulated else range(len(current)):
            memo, value = entity.written[number], current[number]
            if memo is not value and memo is not _UNKNOWN and not is_same(memo, value):
                advice = ", or list it in Predicted's state too" if entity.simulated else ""
                if entity.simulated and layout.names[number].endswith("()"):
                    advice = ', or give the component sync = "predicted"'
                raise UsageError(
                    f"A client changed {layout.names[number]!r} of {entity.label}, which only the "
                    f"server may write. Put the change under `if self.is_server:`{advice}."
                )

    def forget(self, entity: ClientEntity) -> None:
        for number in list(entity.raws):
            self._remember(entity, number, None, [])
        self.stop_waiting(entity)

    def stop_waiting(self, entity: ClientEntity) -> None:
        if self._unwritten:
            self._unwritten = {p: each for p, each in self._unwritten.items() if p[0] is not entity}

    def _write_large(self, entity: ClientEntity, number: int, marker: list[Value]) -> None:
        version = within(shaped(marker, int, int, int)[1], 1, 1 << 48)
        large = self.large_values.find((entity.id, number), version)
        entity.withheld -= {number}
        references = self._references.get((entity, number), [])
        if large is not None:
            if number >= 0 and not is_unchanged(entity.written[number], large.live):
                large.live = None
            self.large_values.advance(large, version)
            if large.has_references:
                raw = self.large_values.raw(large)
                references = list(references_in(raw))
                self._assign(entity, number, self._values.from_wire(raw))
            else:
                large.live, references = large.live or copy_of(large.value), []
                large.is_lent = True
                self._assign(entity, number, large.live, memo=large.value)
        self._remember(entity, number, marker, references, keep=True)

    def _assign(
        self,
        entity: ClientEntity,
        number: int,
        value: Value,
        memo: Memo = None,
        is_change: bool = True,
    ) -> None:
        if number < 0:
            self._channels.take(entity, number, value)
            return
        if self._refused:
            self._refused.pop((entity, number), None)
        try:
            write_attribute(entity.holder, entity.layout.names[number], value)
            # A property may store something else than it is given.
            stored = attrgetter(entity.layout.names[number])(entity.holder)
        except Exception as error:
            self._refused[entity, number], entity.written[number] = value, _UNKNOWN
            if not self._errors.hold(error):
                raise
            return
        entity.written[number] = memo if stored is value and memo else memo_of(stored)
        if entity.withheld:
            entity.withheld -= {number}
        if is_change:
            self._changes.note(entity, number, stored)

    def _remember(
        self,
        entity: ClientEntity,
        number: int,
        raw: Raw,
        references: list[Reference],
        keep: bool = False,
    ) -> None:
        place = entity, number
        for reference in self._references.pop(place, ()):
            referrers = self._referrers.get(reference, {})
            referrers.pop(place, None)
            if not referrers:
                self._referrers.pop(reference, None)
        entity.raws.pop(number, None)
        if number >= 0 and references:
            self._references[place] = references
            for reference in references:
                self._referrers.setdefault(reference, {})[place] = None
        if keep or (number >= 0 and references):
            entity.raws[number] = raw
