"""What the server needs to run a prefab, and the seam at which a save watches it do so."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from .._game.peer import Peer
from .._replication.server_entity import ServerEntity
from .._simulation.poses import Point
from .._simulation.references import Mentions
from .._types import Raw


class Numbering(NamedTuple):
    """The numbers that a root and its parts had in a saved match."""

    id: int
    key: int
    seed: int
    part_ids: Iterator[int]


class Order(NamedTuple):
    """A prefab's number and raw arguments, with the sprites and peers among those."""

    source: int
    arguments: Raw
    mentioned: Mentions
    owner: Peer | None = None
    place: Point | None = None
    zone: ServerEntity | None = None
    # Whether it ends up in the zone that the prefab now running may make.
    joins_builder: bool = False
    numbering: Numbering | None = None


class BuildWatcher(Protocol):
    """Is around each run of `setup` or of a prefab, and may change its order."""

    def watch(self, order: Order, build: Callable[[Order], ServerEntity]) -> ServerEntity: ...
