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
from .zones import ServerZones


class ServerMessenger(Messenger[ServerEntity]):
    """Marks each with the snapshot that it must follow."""

    def __init__(
        self,
        simulation: Simulation[ServerEntity],
        terms: Terms,
        dispatcher: Dispatcher,
        zones: ServerZones,
    ) -> None:
        super().__init__(simulation)
        self._world = simulation.world
        self._terms = terms
        # The names of the effects that the rules have called. See `_client/world/echoes.py`.
        self.effects_called: dict[str, None] = {}
        self._zones = zones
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
        if isinstance(call.which, str):
            self.effects_called[call.which] = None
        head = notices.EVENT, self._simulation.tick, entity.key if entity else 0
        zone = self._zones.current if entity is None else entity.zone
        tail = [self._next_snapshot, zone.key if zone else 0, int(self.cause_of(entity))]
        while len(tail) > 1 and not tail[-1]:
            tail.pop()
        data = self._calls.encode(call, *head, after=tuple(tail))
        self._dispatcher.event(data, entity, self._zones.sessions_in(zone) if zone else None)

    def once(self, site: object, effect: Callable[[], object]) -> None:
        """Nobody looks at the server's World."""

    @property
    def _next_snapshot(self) -> int:
        """The first that will show all that has happened so far."""
        return self._terms.index_at(self._simulation.tick - self._simulation.ticking) + 1
