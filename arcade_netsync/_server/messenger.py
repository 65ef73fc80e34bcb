"""The messages, events and effects that the server's World sends."""

from collections.abc import Callable, Iterable

from .._errors import UsageError
from .._game.peer import Peer
from .._replication.server_entity import ServerEntity
from .._simulation.calls import Call
from .._simulation.messenger import Messenger
from .._simulation.simulation import Simulation
from .._wire import notices
from .._wire.handshake import Terms
from .dispatcher import Dispatcher


class ServerMessenger(Messenger[ServerEntity]):
    """Marks each with the snapshot that it must follow."""

    def __init__(
        self, simulation: Simulation[ServerEntity], terms: Terms, dispatcher: Dispatcher
    ) -> None:
        super().__init__(simulation)
        self._world = simulation.world
        self._terms = terms
        self._dispatcher = dispatcher

    def send(self, message: object, to: Peer | Iterable[Peer] | None) -> None:
        data = self._calls.encode(self._calls.of_message(message, "client"), self._next_snapshot)
        peers = None if to is None else list(to) if hasattr(to, "__iter__") else [to]
        if not all(isinstance(peer, Peer) for peer in peers or ()):
            raise UsageError(f"send(to=...) takes a peer or several, not {to!r}.")
        if any(peer._world is not self._world for peer in peers or ()):
            raise UsageError("send(to=...) was given a peer of another World. Use self.net.peers.")
        self._dispatcher.message(data, peers)

    def announce(self, call: Call, entity: ServerEntity | None) -> None:
        head = notices.EVENT, self._simulation.tick, entity.key if entity else 0
        self._dispatcher.event(
            self._calls.encode(call, *head, after=(self._next_snapshot,)), entity
        )

    def once(self, site: object, effect: Callable[[], object]) -> None:
        """Nobody looks at the server's World."""

    @property
    def _next_snapshot(self) -> int:
        """The first that will show all that has happened so far."""
        return self._terms.index_at(self._simulation.tick - self._simulation.ticking) + 1
