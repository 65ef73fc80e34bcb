"""A client's copies of the lists, dicts and sets that arrive whole once, and then as patches."""

import math
import zlib
from collections import deque
from dataclasses import dataclass, field

from ..._errors import Malformed, NetworkError
from ..._game.classes import Classes
from ..._game.patches import apply_patch
from ..._game.peer import Peer
from ..._game.values import LARGE, Reference, Values, copy_of
from ..._limits import MAX_LARGE_VALUE_BYTES
from ..._types import Raw, Value
from ..._wire import notices
from ..._wire.packing import shaped, unpack

# Patches that may wait to be drawn. More are applied early, as for a sprite that is not built.
_MAX_WAITING = 256
# The same for whole values.
_MAX_WHOLES = 4
# Bytes in all large values together. It bounds what a server can make a client allocate.
_MAX_BYTES = 16 * MAX_LARGE_VALUE_BYTES

# A sprite's id, and a field's number.
Name = tuple[int, int]


def version_in(raw: Raw) -> int:
    """That of the large value which a field's raw value stands for, or 0 for any other."""
    is_marker = type(raw) is list and len(raw) == 3 and raw[0] == LARGE and type(raw[1]) is int
    return int(raw[1]) if is_marker else 0


class _Unresolved:
    """Leaves each sprite and peer in a value as a `Reference`, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def key_of(self, sprite: object) -> None:
        return None

    def check_peer(self, peer: Peer) -> None:
        pass

    def look_up(self, reference: Reference) -> Reference:
        self.count += 1
        return reference

    look_up_key = look_up

    def note_key(self, peer: Peer) -> None:
        pass


@dataclass
class ReceivedValue:
    """One field's value, and the changes that have arrived but are not shown yet."""

    value: Value = None
    version: int = 0
    size: int = 0
    has_references: bool = False
    # Each is a version, whether it is whole, and the raw value or patch.
    waiting: deque[tuple[int, bool, Value]] = field(default_factory=deque)
    # The game's own copy, if it equals `value`. Patches are then applied to that too.
    live: Value = None
    # Whether a sprite keeps `value` itself, to tell if the game has written to its copy.
    is_lent: bool = False

    @property
    def newest(self) -> int:
        return self.waiting[-1][0] if self.waiting else self.version


class LargeValues:
    """Follows the values lane, which also says when to forget one."""

    def __init__(self, classes: Classes) -> None:
        self.by_name: dict[Name, ReceivedValue] = {}
        # The lane has brought all that it ever will of the snapshots before this one.
        self.heard_until = 0
        # Those that the server no longer sends, each with that snapshot. They may yet be drawn.
        self._forgotten: dict[Name, int] = {}
        self._references = _Unresolved()
        self._values = Values(self._references, classes)

    def take(self, notice: Raw) -> None:
        kind, number, field_number, version, payload = shaped(notice, int, int, int, int, object)
        name = number, field_number
        if kind == notices.FORGET:
            self.heard_until = max(self.heard_until, version)
            if name in self.by_name:
                self._forgotten[name] = version
        elif kind == notices.WHOLE and type(payload) is bytes:
            self._forgotten.pop(name, None)
            large, data = self.by_name.setdefault(name, ReceivedValue()), _decompressed(payload)
            large.size = len(data) + 1000
            if self._size > _MAX_BYTES:
                self.drop_forgotten(math.inf)
            if self._size > _MAX_BYTES:
                raise NetworkError(
                    f"The match's large fields take more than {_MAX_BYTES:,} bytes together, "
                    "which is all that a client holds. Give some of their sprites an Interest.",
                    kind="dropped",
                )
            if sum(whole for _, whole, _ in large.waiting) >= _MAX_WHOLES:
                large.live = None
                self.advance(large, large.newest)
            large.waiting.append((version, True, unpack(data, max_items=2 * len(data))))
        elif kind == notices.PATCH and name in self.by_name:
            large = self.by_name[name]
            large.waiting.append((version, False, payload))
            if len(large.waiting) > _MAX_WAITING:
                large.live = None
                self.advance(large, large.waiting[0][0])
        else:
            raise Malformed("a change to a value that was never sent")

    def clear(self) -> None:
        self.by_name, self._forgotten, self.heard_until = {}, {}, 0

    def drop_forgotten(self, before: float) -> None:
        if not self._forgotten:
            return
        for name in [name for name, index in self._forgotten.items() if index < before]:
            del self.by_name[name], self._forgotten[name]

    def is_due(self, name: Name, version: int, snapshot: int, settled: int) -> bool:
        """Whether that version, which that snapshot has named, can show or will never come.

        The server skips versions for a client that is behind. Then a later snapshot names the one
        that it did send, by the time that snapshots are `settled` up to that.
        """
        large = self.by_name.get(name)
        if large is None or large.newest < version:
            return self.heard_until > snapshot
        is_here = version == large.version or any(each[0] == version for each in large.waiting)
        return is_here or settled >= large.newest

    def find(self, name: Name, version: int) -> ReceivedValue | None:
        """The nearest that there is to that version, unless it is left over from before."""
        large = self.by_name.get(name)
        return None if large and name in self._forgotten and large.newest < version else large

    @property
    def _size(self) -> int:
        return sum(each.size for each in self.by_name.values())

    def advance(self, large: ReceivedValue, version: int) -> None:
        """Apply what has arrived, up to that version. The first whole value is applied at once."""
        while large.waiting and (large.waiting[0][0] <= version or not large.version):
            large.version, whole, raw = large.waiting.popleft()
            count = self._references.count
            if whole:
                large.value, large.has_references = self._values.from_wire(raw), False
            else:
                if large.is_lent and large.live is None:  # That copy will not get the patch.
                    large.value, large.is_lent = copy_of(large.value), False
                large.value = apply_patch(large.value, raw, self._values)
            large.has_references |= self._references.count != count
            if whole or large.has_references:
                large.live = None
            elif large.live is not None:
                apply_patch(large.live, raw, self._values)

    def raw(self, large: ReceivedValue) -> Value:
        self._values.learning = True  # Its classes were all known when it was decoded.
        return self._values.to_wire(large.value)


def _decompressed(payload: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(payload, 2 * MAX_LARGE_VALUE_BYTES)
    except zlib.error as error:
        raise Malformed("bad compression") from error
