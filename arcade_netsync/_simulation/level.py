"""What `setup` or a prefab has built that is never sent, summed up so that peers can compare it.

A level is described in *pieces*: the unattached sprites in each list, the static shapes, and the
World's plain attributes. Each is a list of items.
"""

import contextlib
import math
import zlib
from collections.abc import Callable

import pymunk

from .._game.values import Unsendable, Values
from .._types import SpriteList, Value
from .entity import WORLD_ID, Entity

Pieces = dict[str, list[Value]]

# Items of a piece that its checksum covers, evenly spread. Dice that differ leave few alike.
_SAMPLE = 200
# Added before rounding, so that no number that a game is likely to use lies on an edge.
_NUDGE = 0.137


def pieces_of(root: Entity, id_of: Callable[[SpriteList], str | None], values: Values) -> Pieces:
    """Ask right after it has been built."""
    assert root.contents is not None
    pieces: Pieces = {}
    for sprites, own in root.contents.by_list.items():
        if (list_id := id_of(sprites)) is not None:
            scenery = (each.sprite for each in own if each.entity is None)
            pieces[f"the list {list_id}"] = [(*each.position, *each.size) for each in scenery]
    shapes = (each for each in root.contents.parts if isinstance(each, pymunk.Shape))
    static = (each for each in shapes if each.body and each.body.body_type == pymunk.Body.STATIC)
    pieces["the space"] = [tuple(each.bb) for each in static]
    if root.key == WORLD_ID and root.contents.used_random_module:
        for name, value in vars(root.holder).items():
            with contextlib.suppress(Unsendable):
                if name not in root.layout.names and isinstance(value, list | dict | set) and value:
                    pieces[f"self.{name}"] = [repr(values.to_wire(value))]
    return {name: items for name, items in pieces.items() if items}


def checksum_of_items(items: list[Value]) -> int:
    sample = items[:: len(items) // _SAMPLE + 1]
    return zlib.crc32(repr([_coarse(item) for item in sample]).encode())


def _coarse(item: Value) -> Value:
    """The last bits of a sine differ between systems."""
    if isinstance(item, str):
        return item
    return [math.floor(each + _NUDGE) if math.isfinite(each) else None for each in item]
