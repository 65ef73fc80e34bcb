"""Reading an image's records. Nothing in them is trusted: an heir gets them from the network."""

from dataclasses import dataclass
from typing import NamedTuple

import msgpack

from .._errors import Malformed
from .._limits import MAX_ENTITIES, MAX_SAVE_BYTES, MAX_SAVE_LISTS
from .._types import Raw
from .._wire.packing import shaped, within
from .kind import pairs
from .orders import LARGEST_ID, SavedOrder

# Over 500 years of ticks.
_LAST_TICK = 1 << 40
# Runs of prefabs: for the living, and for dead sprites that something still holds.
_MOST_ORDERS = 10 * MAX_ENTITIES


class ImageHeader(NamedTuple):
    """The first record."""

    # The name of the game's first World class, and those of its methods and attributes.
    game: str
    names: list[str]
    # Each prefab's name, and then a list of its parameters' names.
    prefabs: list[Raw]
    seed: int
    tick_rate: int
    tick: int
    last_id: int
    last_peer_id: int

    @classmethod
    def parse(cls, raw: Raw) -> "ImageHeader":
        header = cls(*shaped(raw, str, list, list, int, int, int, int, int))
        within(header.tick_rate, 1, 240)
        within(header.tick, 0, _LAST_TICK)
        within(header.last_id, 1, LARGEST_ID)
        within(header.last_peer_id, 0, LARGEST_ID)
        return header


@dataclass
class Image:
    """All of its records, sorted."""

    header: ImageHeader
    orders: dict[int, SavedOrder]
    # By number: a thing's class, and then what its kind wrote.
    things: dict[int, list[Raw]]
    sections: dict[str, list[Raw]]
    constants: dict[int, str]

    @classmethod
    def parse(cls, data: bytes) -> "Image":
        first, *records = _unpacked(data) or [None]
        image = cls(ImageHeader.parse(first), {}, {}, {}, {})
        if not records or records[-1][:1] != ["constants"]:
            raise Malformed("no last record")
        for tag, *rest in records:
            if tag == "order":
                order = SavedOrder.parse(rest, image.header.last_id)
                image.orders[order.id] = order
            elif tag == "section":
                image.sections.setdefault(rest[0], []).extend(rest[1:])
            elif tag == "constants":
                image.constants.update(pairs(rest))
            elif type(tag) is int and type(rest[0]) is str:
                image.things[tag] = rest
            else:
                raise Malformed("an unknown record")
        within(len(image.orders), 1, _MOST_ORDERS)
        return image


def _unpacked(data: bytes) -> list[Raw]:
    lists = 0

    def count(found: list[Raw]) -> list[Raw]:
        nonlocal lists
        lists += 1
        if lists > MAX_SAVE_LISTS:
            raise Malformed("too many objects")
        return found

    unpacker = msgpack.Unpacker(
        list_hook=count,
        max_buffer_size=MAX_SAVE_BYTES,
        max_array_len=len(data),
        max_map_len=0,
        max_ext_len=0,
        unicode_errors="surrogatepass",
    )
    unpacker.feed(data)
    records = []
    for record in unpacker:
        if type(record) is not list:
            raise Malformed("not a record")
        records.append(record)
    return records
