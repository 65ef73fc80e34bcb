"""Noticing dice that give each machine another level, or every match the same one."""

import logging
from collections.abc import Callable

from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .._simulation.entity import WORLD_ID
from .._simulation.level import checksum_of_items, pieces_of
from .._types import SpriteList
from .tracker import Tracker

log = logging.getLogger("arcade_netsync")

# The pieces of one level that clients check, which keeps the channel small.
_MOST_PIECES = 16


class LevelTracker(Tracker):
    """Clients only compare what it sends with their own: see `_client/world/level_check.py`."""

    def __init__(self, table: Table, id_of: Callable[[SpriteList], str | None]) -> None:
        self._table = table
        self._id_of = id_of
        # They wait for the snapshot, by which their lists have names.
        self._new: list[ServerEntity] = []

    def add(self, entity: ServerEntity) -> None:
        contents = entity.contents
        # What is built around another sprite is elsewhere on a client, which draws that late.
        if contents and contents.used_random_module and entity.id != WORLD_ID and not entity.needs:
            self._new.append(entity)

    def capture(self, world_entity: ServerEntity) -> None:
        while self._new:
            self._send(self._new.pop())

    def after_setup(self, world_entity: ServerEntity) -> None:
        self._send(world_entity)
        if world_entity.contents and world_entity.contents.used_dice:
            log.warning(
                "setup() uses self.net.random, which gives the same numbers there in every match, "
                "since clients run it before they connect. For a new level each time, move that "
                "code to a method `level` that is marked @net.prefab and returns arcade.Sprite(), "
                "and write `if self.is_server: self.spawn(self.level())` in setup(). Shuffle a "
                "deck in on_join or a timer. If it is meant to repeat, use random.Random(1)."
            )

    def _send(self, root: ServerEntity) -> None:
        pieces = pieces_of(root, self._id_of, self._table.values).items()
        largest = sorted(pieces, key=lambda piece: -len(piece[1]))[:_MOST_PIECES]
        summary = tuple((name, len(items), checksum_of_items(items)) for name, items in largest)
        self._table.set_channel(root, ChannelId.LEVEL, summary or None)
