"""Telling clients how the Simple or Platformer engine of each predicted sprite is set up."""

from collections.abc import Callable

from .._physics.engines import set_up_of
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .._simulation.spaces import Spaces
from .._types import SpriteList
from .tracker import Tracker


class EngineTracker(Tracker):
    """Clients only compare it with their own: see `_client/world/engines.py`."""

    def __init__(
        self, table: Table, spaces: Spaces[ServerEntity], id_of: Callable[[SpriteList], str | None]
    ) -> None:
        self._table = table
        self._spaces = spaces
        self._id_of = id_of

    def capture(self, world_entity: ServerEntity) -> None:
        for entity, engine in self._spaces.take_used_engines().items():
            numbers, *groups = set_up_of(engine)
            walls, ladders = (tuple(map(self._id_of, lists)) for lists in groups)
            self._table.set_channel(entity, ChannelId.ENGINE, (numbers, walls, ladders))
