"""Telling clients the names of players who have left, and who may still be keys in a field."""

from .._game.peer import Peer
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .._simulation.simulation import Simulation
from .tracker import Tracker

# Names that are kept, the latest to leave. It bounds what a long match adds to each join.
_MOST_NAMES = 1024


class DepartedTracker(Tracker):
    """A late joiner needs them for a table of scores."""

    def __init__(self, simulation: Simulation[ServerEntity], table: Table) -> None:
        self._keyed = simulation.references.keyed
        self._peers = simulation.peers
        self._table = table
        self._names: dict[int, str] = {}

    def capture(self, world_entity: ServerEntity) -> None:
        if not self._keyed:
            return
        gone: list[Peer] = [peer for peer in self._keyed if peer.id not in self._peers]
        for peer in gone:
            del self._keyed[peer]
            self._names[peer.id] = peer.name
        if gone:
            self._names = dict(list(self._names.items())[-_MOST_NAMES:])
            self._table.set_channel(world_entity, ChannelId.DEPARTED, self._names)
