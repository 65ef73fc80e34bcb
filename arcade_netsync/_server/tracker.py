"""The way in which a feature follows the server's sprites, to tell clients through its channels."""

from .._replication.server_entity import ServerEntity
from .._types import SpriteList


class Tracker:
    """Override what you need, and list it in `ServerSimulation`'s `trackers`."""

    def add(self, entity: ServerEntity) -> None:
        """It has entered the match, or has come back."""

    def remove(self, entity: ServerEntity) -> None:
        """It is about to leave the match."""

    def reordered(self, sprites: SpriteList) -> None:
        """The list has been sorted, shuffled or the like since the last snapshot."""

    def dormancy_changed(self, entity: ServerEntity) -> None:
        """The last client has left its zone, or the first has come. It may be before `add`."""

    def capture(self, world_entity: ServerEntity) -> None:
        """A snapshot is about to be taken: the time for `Table.set_channel`."""
