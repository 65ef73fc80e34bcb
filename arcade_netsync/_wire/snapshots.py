"""A snapshot on the wire: pieces that are each of use alone.

A piece is `[personal, section]`. It takes one datagram, unless one sprite's fields or the exact
predicted state are larger than that: then it goes in fragments that count only all together.
"""

import struct
import zlib
from types import NoneType
from typing import Any, NamedTuple

from .._errors import Malformed
from .._limits import MAX_PREDICTED_BYTES, MAX_SLOTS
from .connection import MAX_PAYLOAD
from .packing import pack, shaped, unpack, unwrap, within

# Snapshot number, piece number, fragment number, number of fragments.
_HEADER = struct.Struct("<IBBB")
MAX_PIECE = MAX_PAYLOAD - _HEADER.size
MAX_PIECES = 255
# Fractions of a tick in which an input's slack is reported.
SLACK_STEPS = 8
# Bytes of exact state below which compressing it gains nothing.
_COMPRESS_FROM = 64

# x, y and angle in steps of their precision, and a count of teleports.
Pose = tuple[int, int, int, int]
TELEPORT_STEPS = 64
# A sprite's key, and its exact state.
States = dict[int, bytes]


class Spawn(NamedTuple):
    """All there is to know about a sprite. It is repeated until the client acknowledges it."""

    slot: int
    id: int
    # A prefab's number with its arguments, or minus a place among a root's sprites with its id.
    source: int
    origin: Any
    owner: int
    predictor: int
    key: int
    layout: int
    pose: Pose
    values: dict[int, Any]

    @classmethod
    def parse(cls, record: Any) -> "Spawn":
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


def parse_values(flat: list[Any]) -> dict[int, Any]:
    """Field numbers and values, alternating."""
    if len(flat) % 2:
        raise Malformed("a field with no value")
    return {within(number, 0, 1023): flat[2 * at + 1] for at, number in enumerate(flat[::2])}


class Section(NamedTuple):
    """News of the slots from `start` up to `stop`, which the last section sends as None."""

    start: int
    stop: int
    # True if a sprite that goes unmentioned has not changed, False if it may have been skipped.
    whole: bool
    poses: Any
    spawns: list[Spawn]
    edits: list[tuple[int, dict[int, Any]]]
    # A slot, and whether its sprite died (rather than left the client's view).
    removals: list[tuple[int, bool]]

    @classmethod
    def parse(cls, parts: Any) -> "Section":
        start, stop, whole, poses, spawns, edits, removals = shaped(
            parts, int, (int, NoneType), bool, (list, NoneType), list, list, list
        )
        stop = MAX_SLOTS if stop is None else stop
        within(stop, within(start, 0, MAX_SLOTS), MAX_SLOTS)
        if not all(type(edit) is list and edit for edit in edits):
            raise Malformed("bad edit")
        section = cls(
            start,
            stop,
            whole,
            poses,
            [Spawn.parse(record) for record in spawns],
            [(within(edit[0], start, stop - 1), parse_values(edit[1:])) for edit in edits],
            [(within(code, 2 * start, 2 * stop - 1) >> 1, bool(code & 1)) for code in removals],
        )
        for spawn in section.spawns:
            within(spawn.slot, start, stop - 1)
        return section


class Personal(NamedTuple):
    """What is for one client only. Ticks are counted from the snapshot's."""

    newest_input: int | None
    # The input that arrived with the least time to spare, and that time.
    tightest_input: int | None
    slack: int
    # None: no verdict. True: the client's checksum was right. Else `encode_states`.
    verdict: Any

    @classmethod
    def parse(cls, parts: Any) -> "Personal":
        personal = cls(*shaped(parts, (int, NoneType), (int, NoneType), int, object))
        for number in personal[:3]:
            within(number or 0, -(1 << 20), 1 << 20)
        return personal


def encode_states(states: States, baseline: States, age: int) -> list[Any]:
    """The states that differ from those of the snapshot `age` back (0: from nothing)."""
    changed = [[key, state] for key, state in states.items() if baseline.get(key) != state]
    data = pack([changed, [key for key in baseline if key not in states]])
    compressed = len(data) >= _COMPRESS_FROM
    return [age, compressed, zlib.compress(data, 1) if compressed else data]


def decode_states(verdict: Any, index: int, known: dict[int, States]) -> States:
    age, compressed, data = shaped(verdict, int, bool, bytes)
    if age and index - age not in known:
        raise Malformed("unknown baseline")
    try:
        data = zlib.decompressobj().decompress(data, MAX_PREDICTED_BYTES) if compressed else data
    except zlib.error as error:
        raise Malformed("bad compression") from error
    changed, removed = shaped(unpack(data), list, list)
    states = dict(known[index - age]) if age else {}
    for key in removed:
        states.pop(within(key, 0, 1 << 42), None)
    for entry in changed:
        key, state = shaped(entry, int, bytes)
        states[key] = state
    if sum(len(state) + 1 for state in states.values()) > 4 * MAX_PREDICTED_BYTES:
        raise Malformed("too much predicted state")
    return states


def checksum_of(states: States) -> int:
    """A sum, so that the part that all clients share can be added up once."""
    return sum(zlib.crc32(state, key & 0xFFFFFFFF) for key, state in states.items()) & 0xFFFFFFFF


def cut_piece(
    index: int, number: int, personal: bytes | None, section: bytes | None
) -> list[bytes]:
    """The payloads for one piece, from halves that are packed already."""
    piece = b"\x92" + (personal or b"\xc0") + (section or b"\xc0")
    index &= 0xFFFFFFFF
    if len(piece) <= MAX_PIECE:
        return [_HEADER.pack(index, number, 0, 1) + piece]
    parts = [piece[at : at + MAX_PIECE] for at in range(0, len(piece), MAX_PIECE)]
    return [_HEADER.pack(index, number, at, len(parts)) + part for at, part in enumerate(parts)]


class Assembler:
    """Puts the newest snapshot's pieces back together."""

    def __init__(self, index: int) -> None:
        self.index = index
        self._fragments: dict[tuple[int, int], dict[int, bytes]] = {}
        self._held = 0

    def number_of(self, payload: bytes) -> int:
        if len(payload) <= _HEADER.size:
            raise Malformed("short snapshot")
        return unwrap(_HEADER.unpack_from(payload)[0], self.index, 32)

    def take(self, index: int, payload: bytes) -> tuple[Personal | None, Section | None]:
        _, number, fragment, count = _HEADER.unpack_from(payload)
        data = payload[_HEADER.size :]
        if fragment >= count:
            raise Malformed("bad fragment")
        if index != self.index:
            self.index, self._fragments, self._held = index, {}, 0
        if count > 1:
            self._held += len(data)
            if self._held > 4 * MAX_PREDICTED_BYTES:
                raise Malformed("too many fragments")
            parts = self._fragments.setdefault((number, count), {})
            parts[fragment] = data
            if len(parts) < count:
                return None, None
            data = b"".join(parts[at] for at in range(count))
        personal, section = shaped(unpack(data), object, object)
        return (
            None if personal is None else Personal.parse(personal),
            None if section is None else Section.parse(section),
        )
