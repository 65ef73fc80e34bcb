"""A snapshot on the wire: pieces that are each of use alone.

A piece is `[personal, section]`, or `[states]` for a share of a large exact state. It takes one
datagram, unless one sprite's record or a player's own exact state is larger than that: then it goes
in fragments that count only all together. After a player has changed zone, the first kind has a
third item: how many snapshots ago that was.
"""

import struct
import zlib
from types import NoneType
from typing import NamedTuple

from .._errors import Malformed
from .._limits import MAX_SLOTS, MAX_STEERED_BYTES
from .._types import Raw
from .connection import MAX_PAYLOAD
from .packing import array_header, pack, pack_list, shaped, unpack, unwrap, within

# The low bits of the snapshot's number, and above them the number of further fragments.
_HEADER, _INDEX_BITS = struct.Struct("<I"), 24
# Follows that in a fragment: the piece's number and the fragment's.
_FRAGMENT = struct.Struct("<BB")
MAX_PIECE = MAX_PAYLOAD - _HEADER.size - _FRAGMENT.size
MAX_PIECES = 255
# Fractions of a tick in which an input's slack is reported.
SLACK_STEPS = 8
# Bytes of exact state below which compressing it gains nothing.
_COMPRESS_FROM = 64
# zlib's level, method, window and memory. Setting up its usual ones costs more than a state does.
_SMALL_AND_QUICK = 1, zlib.DEFLATED, 11, 4

# The lowest of the numbers that the library's own fields have, and the highest of a game's.
_FIRST_CHANNEL, _LAST_FIELD = -128, 1023
_NOTHING, _PAIR = pack(None), array_header(2)
# A section's poses, edits, spawns, removals, start, stop and backlog, where its array ends early.
_USUAL_SECTION: list[Raw] = [None, [], [], [], 0, None, None]
_USUAL_PACKED = list(map(pack, _USUAL_SECTION))

# Which of a section's three lists a record goes in.
EDITS, SPAWNS, REMOVALS = range(3)
# A spawn, edit or removal: its list, its packed items there, and their number.
Record = tuple[int, bytes, int]
NO_RECORD: Record = EDITS, b"", 0

# x, y and angle in steps of their precision, and a count of teleports.
PoseSteps = tuple[int, int, int, int]
TELEPORT_STEPS = 64
# A sprite's key, and its exact state.
States = dict[int, bytes]


class Spawn(NamedTuple):
    """All there is to know about a sprite. It is repeated until the client acknowledges it."""

    slot: int
    id: int
    # A prefab's number with its arguments, or minus a place among a root's sprites with its id.
    source: int
    origin: Raw
    owner: int
    predictor: int
    key: int
    layout: int
    pose: PoseSteps
    values: dict[int, Raw]

    @classmethod
    def parse(cls, record: Raw) -> "Spawn":
        *head, pose, values = shaped(record, int, int, int, object, int, int, int, int, list, list)
        slot, number, source, origin, owner, predictor, key, layout = head
        within(slot, 0, MAX_SLOTS - 1)
        within(number, 1, 1 << 40)
        if source < 0:
            within(origin, 1, number - 1)
        x, y, angle, jumps = (
            within(n, -(1 << 31), (1 << 31) - 1) for n in shaped(pose, *[int] * 4)
        )
        key = within(key, 0, (1 << 42) - 1) or number
        rest = (x, y, angle, jumps), parse_values(values)
        return cls(slot, number, source, origin, owner, predictor, key, layout, *rest)


def parse_values(flat: list[Raw]) -> dict[int, Raw]:
    """Field numbers and values, alternating."""
    if len(flat) % 2:
        raise Malformed("a field with no value")
    numbers = (within(number, _FIRST_CHANNEL, _LAST_FIELD) for number in flat[::2])
    return dict(zip(numbers, flat[1::2], strict=True))


def edit_record(slot: int, values: list[tuple[int, bytes]]) -> Record:
    """The slot, then each packed value after twice its field's number, plus 1 if more follow."""
    items = [pack(slot)]
    for place, (number, value) in enumerate(values, 1):
        items += pack(2 * number + (place < len(values))), value
    return EDITS, b"".join(items), len(items)


def death_record(slot: int, number: int, values: list[tuple[int, bytes]]) -> Record:
    """A removal that brings the last values of the sprite with that id."""
    flat = [item for field, value in values for item in (pack(field), value)]
    return REMOVALS, pack_list([pack(2 * slot + 1), pack(number), pack_list(flat)]), 1


def _parse_edits(flat: list[Raw], start: int, stop: int) -> list[tuple[int, dict[int, Raw]]]:
    edits, at = [], 0
    while at < len(flat):
        slot, values, more = within(flat[at], start, stop - 1), {}, 1
        while more:
            if at + 2 >= len(flat):
                raise Malformed("bad edit")
            number, more = divmod(within(flat[at + 1], 2 * _FIRST_CHANNEL, 2 * _LAST_FIELD + 1), 2)
            values[number] = flat[at + 2]
            at += 2
        edits.append((slot, values))
        at += 1
    return edits


class Section(NamedTuple):
    """News of the slots from `start` up to `stop`, which the last section sends as None."""

    start: int
    stop: int
    # None if a sprite that goes unmentioned has not changed. Else some were skipped, and no spawn,
    # edit or removal that is older than this many snapshots is among them.
    backlog: int | None
    poses: Raw
    spawns: list[Spawn]
    edits: list[tuple[int, dict[int, Raw]]]
    # A slot, and whether its sprite died (rather than left the client's view).
    removals: list[tuple[int, bool]]
    # For some of those: the slot, its sprite's id, and the values that it died with.
    last_values: list[tuple[int, int, dict[int, Raw]]]

    @classmethod
    def parse(cls, parts: Raw) -> "Section":
        if type(parts) is list:
            parts = parts + _USUAL_SECTION[len(parts) :]
        poses, edits, spawns, removals, start, stop, backlog = shaped(
            parts, (list, NoneType), list, list, list, int, (int, NoneType), (int, NoneType)
        )
        stop = MAX_SLOTS if stop is None else stop
        within(stop, within(start, 0, MAX_SLOTS), MAX_SLOTS)
        deaths = [shaped(each, int, int, list) for each in removals if type(each) is list]
        codes = [each[0] if type(each) is list else each for each in removals]
        section = cls(
            start,
            stop,
            backlog and within(backlog, 0, 1 << 44),
            poses,
            [Spawn.parse(record) for record in spawns],
            _parse_edits(edits, start, stop),
            [(within(code, 2 * start, 2 * stop - 1) >> 1, bool(code & 1)) for code in codes],
            [(code >> 1, number, parse_values(flat)) for code, number, flat in deaths],
        )
        for spawn in section.spawns:
            within(spawn.slot, start, stop - 1)
        return section


def pack_section(
    poses: Raw, records: list[Record], start: int, stop: int | None, backlog: int | None
) -> bytes:
    lists: tuple[list[bytes], ...] = [], [], []
    counts = [0, 0, 0]
    for kind, data, count in records:
        lists[kind].append(data)
        counts[kind] += count
    arrays = [array_header(n) + b"".join(each) for n, each in zip(counts, lists, strict=True)]
    parts = [pack(poses), *arrays, pack(start), pack(stop), pack(backlog)]
    while parts and parts[-1] == _USUAL_PACKED[len(parts) - 1]:
        parts.pop()
    return pack_list(parts)


class Personal(NamedTuple):
    """What is for one client only. Ticks are counted from the snapshot's."""

    newest_input: int | None
    # The input that arrived with the least time to spare, and that time.
    tightest_input: int | None
    slack: int
    # None: no verdict. True: the client's checksum was right. An int: the right one, since the
    # client's has not come. Else a `StateDelta`.
    verdict: Raw

    @classmethod
    def parse(cls, parts: Raw) -> "Personal":
        personal = cls(*shaped(parts, (int, NoneType), (int, NoneType), int, object))
        for number in personal[:3]:
            within(number or 0, -(1 << 20), 1 << 20)
        return personal


class StateDelta(NamedTuple):
    """The exact states that differ from those of the snapshot `age` back (0: from nothing)."""

    age: int
    # How many pieces hold the rest of it, or None if the rest is withheld for now.
    pieces: int | None
    changed: States
    removed: list[int]

    def encode(self) -> list[Raw]:
        return [self.age, self.pieces, *encode_states(self.changed, self.removed)]

    @classmethod
    def parse(cls, parts: Raw) -> "StateDelta":
        age, pieces, *states = shaped(parts, int, (int, NoneType), bool, bytes)
        return cls(age, pieces, *decode_states(states))


def encode_states(changed: States, removed: list[int]) -> list[Raw]:
    data = pack([list(changed.items()), removed])
    if len(data) < _COMPRESS_FROM:
        return [False, data]
    compressor = zlib.compressobj(*_SMALL_AND_QUICK)
    return [True, compressor.compress(data) + compressor.flush()]


def decode_states(parts: Raw) -> tuple[States, list[int]]:
    compressed, data = shaped(parts, bool, bytes)
    try:
        data = zlib.decompressobj().decompress(data, MAX_STEERED_BYTES) if compressed else data
    except zlib.error as error:
        raise Malformed("bad compression") from error
    changed, removed = shaped(unpack(data), list, list)
    entries = (shaped(entry, int, bytes) for entry in changed)
    states = {key: state for key, state in entries}
    return states, [within(key, 0, 1 << 42) for key in removed]


def checksum_of(checksums: Raw) -> int:
    """A sum, so that the part that all clients share can be added up once."""
    return int(sum(checksums) & 0xFFFFFFFF)


def join_piece(personal: bytes | None, section: bytes | None, crossed: int | None = None) -> bytes:
    """From halves that are packed already."""
    if crossed is not None:
        return pack_list([personal or _NOTHING, section or _NOTHING, pack(crossed)])
    return _PAIR + (personal or _NOTHING) + (section or _NOTHING)


def cut_piece(index: int, number: int, piece: bytes) -> list[bytes]:
    """The payloads for one piece."""
    index &= (1 << _INDEX_BITS) - 1
    if len(piece) <= MAX_PIECE:
        return [_HEADER.pack(index) + piece]
    parts = [piece[at : at + MAX_PIECE] for at in range(0, len(piece), MAX_PIECE)]
    header = _HEADER.pack(index | len(parts) - 1 << _INDEX_BITS)
    return [header + _FRAGMENT.pack(number % MAX_PIECES, at) + p for at, p in enumerate(parts)]


class Piece(NamedTuple):
    """What one piece holds. A fragment that is not the last holds nothing."""

    personal: Personal | None = None
    section: Section | None = None
    states: States | None = None
    # The snapshot at which the client's zones last changed, if it may not know that yet.
    crossing: int = 0


class Assembler:
    """Puts the newest snapshot's pieces back together."""

    def __init__(self, index: int) -> None:
        self.index = index
        self._fragments: dict[tuple[int, int], dict[int, bytes]] = {}
        self._held = 0

    def number_of(self, payload: bytes) -> int:
        if len(payload) <= _HEADER.size:
            raise Malformed("short snapshot")
        return unwrap(_HEADER.unpack_from(payload)[0], self.index, _INDEX_BITS)

    def take(self, index: int, payload: bytes) -> Piece:
        count = (_HEADER.unpack_from(payload)[0] >> _INDEX_BITS) + 1
        data = payload[_HEADER.size :]
        if count > 1 and (len(data) <= _FRAGMENT.size or data[1] >= count):
            raise Malformed("bad fragment")
        if index != self.index:
            self.index, self._fragments, self._held = index, {}, 0
        if count > 1:
            (number, fragment), data = _FRAGMENT.unpack_from(data), data[_FRAGMENT.size :]
            self._held += len(data)
            if self._held > 4 * MAX_STEERED_BYTES:
                raise Malformed("too many fragments")
            parts = self._fragments.setdefault((number, count), {})
            parts[fragment] = data
            if len(parts) < count:
                return Piece()
            data = b"".join(parts[at] for at in range(count))
        halves = unpack(data)
        if type(halves) is list and len(halves) == 1:
            return Piece(states=decode_states(halves[0])[0])
        crossing = 0
        if type(halves) is list and len(halves) == 3:
            crossing = index - within(halves.pop(), 0, index - 1)
        personal, section = shaped(halves, object, object)
        return Piece(
            None if personal is None else Personal.parse(personal),
            None if section is None else Section.parse(section),
            crossing=crossing,
        )
