"""Warning that `setup` or a prefab has built another level here than on the server."""

import logging
from collections.abc import Callable

from ..._errors import Malformed
from ..._game.values import Values
from ..._simulation.channels import ChannelId
from ..._simulation.entity import WORLD_ID
from ..._simulation.level import Pieces, checksum_of_items, pieces_of
from ..._types import SpriteList, Value
from .channels import Feature, unpacked
from .entity import ClientEntity

log = logging.getLogger("arcade_netsync")

_IN_SETUP = (
    "setup() has built another level here than on the server: %s differs. Each machine runs "
    "setup(), and the random module gives each other numbers. Move that code to a method `level` "
    "that is marked @net.prefab, uses self.net.random and returns arcade.Sprite(), and write "
    "`if self.is_server: self.spawn(self.level())` in setup(). Keep decoration that may differ in "
    "the View, and what only the server needs under `if self.is_server:`."
)
_IN_PREFAB = (
    "The prefab %r has built something else here than on the server: %s differs. Each machine runs "
    "it, and the random module gives each other numbers. Use self.net.random there."
)


class LevelCheck(Feature):
    """It goes by the result, since dice that only tint a wall, or that are seeded, do no harm."""

    channels = (ChannelId.LEVEL,)

    def __init__(self, id_of: Callable[[SpriteList], str | None], values: Values) -> None:
        self._id_of = id_of
        self._values = values
        self._set_up: Pieces = {}

    def after_setup(self, world_entity: ClientEntity) -> None:
        """A View may move things before the server has answered."""
        self._set_up = pieces_of(world_entity, self._id_of, self._values)

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if type(value) is not tuple or entity.contents is None:
            raise Malformed("a bad level")
        theirs = [unpacked(each, str, int, int) for each in value]
        if entity.id == WORLD_ID:
            ours, self._set_up = self._set_up, {}
            if name := _first_difference(ours, theirs):
                log.warning(_IN_SETUP, name)
        elif entity.contents.used_random_module:
            entity.contents.used_random_module = False  # Once is enough.
            if name := _first_difference(pieces_of(entity, self._id_of, self._values), theirs):
                log.warning(_IN_PREFAB, entity.label, name)


def _first_difference(ours: Pieces, theirs: list[list[Value]]) -> str | None:
    """A piece may be one side's alone, and a client may add decoration at either end of one."""
    for name, count, checksum in theirs:
        items = ours.get(name)
        if items and checksum not in map(checksum_of_items, (items[:count], items[-count:])):
            return str(name)
    return None
