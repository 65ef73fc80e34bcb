"""The recording file. It is independent of the wire format, which is free to change.

    MAGIC, a 16-bit version, then blocks: length (32 bits), CRC-32 (32 bits), zlib data.

All numbers are little-endian. A block holds a msgpack array of entries. The first block holds
the header alone. docs/reference/recording-format.md describes the entries.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import msgpack
import numpy as np

from .._errors import Malformed, RecordingError
from .._game.rules import Rules
from .._limits import MAX_SLOTS
from .._replication.replica import News
from .._types import Raw
from .._wire.connection import MESSAGES
from .._wire.handshake import Terms
from .._wire.packing import pack, shaped, unpack, within
from .._wire.snapshots import Spawn, parse_values

# The high byte and the line ends show at once when a transfer in text mode has damaged a file.
MAGIC = b"\x89NETSYNC\r\n\x1a\n"
# No release wrote format 2.
VERSION, READABLE = 4, (1, 3, 4)
NEWS, MESSAGE = 0, 1

_VERSION, _BLOCK = struct.Struct("<H"), struct.Struct("<II")
# Bytes in one block once unpacked. It bounds a compression bomb.
_MAX_BLOCK = 64 * 1024 * 1024
# The rules that decide how entries are read. Controls and engine versions do not.
_TOPICS = "prefabs", "world fields", "messages"


@dataclass(frozen=True)
class Header:
    """What a recording says of itself."""

    terms: Terms
    # The peer whose client made the recording, or 0 for a server's.
    peer_id: int
    rules: dict[str, str]
    version: int = VERSION

    @classmethod
    def of(cls, terms: Terms, peer_id: int, rules: Rules) -> "Header":
        return cls(terms, peer_id, {topic: rules.detail(topic) for topic in _TOPICS})

    def entry(self) -> list[Raw]:
        return [astuple(self.terms), self.peer_id, [self.rules[topic] for topic in _TOPICS]]


def preamble() -> bytes:
    return MAGIC + _VERSION.pack(VERSION)


def block(entries: list[Raw]) -> bytes:
    data = zlib.compress(pack(entries), 1)
    return _BLOCK.pack(len(data), zlib.crc32(data)) + data


def news_entry(news: News) -> list[Raw]:
    covers = news.covers
    return [
        NEWS,
        news.index,
        [covers.start, covers.stop]
        if isinstance(covers, slice)
        else covers.astype("<u2").tobytes(),
        news.slots.astype("<u2").tobytes(),
        news.poses.astype("<i4").tobytes(),
        [[*spawn[:-1], _flat(spawn.values)] for spawn in news.spawns],
        [[slot, _flat(values)] for slot, values in news.edits],
        news.removals,
        news.settled,
        *[news.crossing] * bool(news.crossing),
    ]


def parse_message(entry: Raw, version: int) -> tuple[int, Raw]:
    """Its lane, and what it holds as the newest format would."""
    _, _, lane, data = shaped(entry, int, int, int, bytes)
    parts = unpack(data)
    if version == 1 and type(parts) is list:  # They waited for no snapshot.
        parts = [0, *parts] if lane == MESSAGES else [*parts, 0]
    return lane, parts


def parse_news(entry: Raw, version: int) -> News:
    if version == 1:  # Each snapshot counted as settled.
        entry = [*entry, entry[1]]
    crossing = entry[9] if len(entry) == 10 else 0
    _, index, covered, slots, poses, spawns, edits, removals, settled = shaped(
        entry[:9] if crossing else entry,
        int,
        int,
        (list, bytes),
        bytes,
        bytes,
        list,
        list,
        list,
        int,
    )
    if len(slots) % 2 or len(poses) != 8 * len(slots) or len(covered) % 2:
        raise Malformed("bad poses")
    if type(covered) is list:
        covers: Raw = slice(*(within(edge, 0, MAX_SLOTS) for edge in shaped(covered, int, int)))
    else:
        covers = np.frombuffer(covered, "<u2").astype(np.int64)
    return News(
        within(index, 1, 1 << 44),
        covers,
        np.frombuffer(slots, "<u2").astype(np.int64),
        np.frombuffer(poses, "<i4").reshape(-1, 4).astype(np.int64),
        [Spawn.parse(record) for record in spawns],
        [(slot, parse_values(flat)) for slot, flat in (shaped(e, int, list) for e in edits)],
        [
            (within(s, 0, MAX_SLOTS - 1), died)
            for s, died in (shaped(r, int, bool) for r in removals)
        ],
        min(settled, index),
        within(crossing, 0, index),
    )


def read(file: str | os.PathLike[str]) -> tuple[Header, list[Raw], bool]:
    """The header, the entries, and whether the file is whole."""
    path = Path(file).expanduser()
    try:
        data = path.read_bytes()
    except OSError as error:
        raise RecordingError(f"Cannot read {path}: {error.strerror}.") from None
    start = len(preamble())
    if not MAGIC.startswith(data[: len(MAGIC)]):
        if MAGIC[1:8] in data[:32]:
            raise RecordingError(
                f"{path} was damaged by being copied as text. Copy it again as binary."
            )
        raise RecordingError(f"{path} is not an arcade_netsync recording.")
    version = _VERSION.unpack_from(data, len(MAGIC))[0] if len(data) >= start else VERSION
    if version not in READABLE:
        raise RecordingError(
            f"{path} is in recording format {version}, "
            f"and this release reads formats 1, 3 and {VERSION}. "
            "Upgrade arcade_netsync to play it."
        )
    blocks = list(_blocks(data, start))
    if not blocks:
        raise RecordingError(f"{path} ends before the match begins.")
    try:
        terms, peer_id, rules = shaped(blocks[0][0], list, int, list)
        header = Header(
            Terms.parse(terms),
            peer_id,
            dict(zip(_TOPICS, shaped(rules, str, str, str), strict=True)),
            version,
        )
    except Malformed as error:
        raise RecordingError(f"{path} is damaged: {error}.") from None
    return (
        header,
        [entry for entries, _ in blocks[1:] for entry in entries],
        blocks[-1][1] == len(data),
    )


def _blocks(data: bytes, at: int) -> Iterator[tuple[list[Raw], int]]:
    """Each block with where it ends, up to the first that is cut short or damaged."""
    while at + _BLOCK.size <= len(data):
        size, checksum = _BLOCK.unpack_from(data, at)
        at += _BLOCK.size + size
        packed = data[at - size : at]
        if at > len(data) or zlib.crc32(packed) != checksum:
            return
        try:
            plain = zlib.decompressobj().decompress(packed, _MAX_BLOCK)
            entries = msgpack.unpackb(plain, max_map_len=0, max_ext_len=0, unicode_errors="replace")
        except (zlib.error, ValueError, msgpack.UnpackException):
            return
        if type(entries) is not list:
            return
        yield entries, at


def _flat(values: dict[int, Raw]) -> list[Raw]:
    return [part for pair in values.items() for part in pair]
