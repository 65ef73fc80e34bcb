"""An heir's open door, before it has a server. It learns who else has lost the host."""

from .._discovery.publicity import Publicity
from .._errors import Malformed
from .._game.rules import Rules
from .._game.settings import Config
from .._server.endpoint import Endpoint
from .._transport.encryption import security
from .._transport.link import LinkConditioner, LinkedSocket
from .._transport.network import LocalNetwork, Socket
from .._wire.connection import JOIN
from .._wire.handshake import Join, OtherProtocol
from .._wire.succession import Bequest

# Seconds for which a guest counts after its last JOIN. One that hears the host again stops asking.
_FRESH = 0.5


class Lobby:
    """It answers handshakes, and asks the relay for the code. The server goes on with its parts."""

    def __init__(
        self,
        rules: Rules,
        config: Config,
        network: LocalNetwork,
        socket: Socket,
        bequest: Bequest,
        needs_tunnel: bool,
    ) -> None:
        self.rules, self.config, self.network, self.bequest = rules, config, network, bequest
        match_key = security().key_from(bequest.secret)
        self.publicity = Publicity(rules, config, network, socket, match_key, needs_tunnel)
        self.conditioner = LinkConditioner(None)
        linked = LinkedSocket(self.publicity.socket, self.conditioner)
        key = security().load_key(None).vouched_for(match_key)
        self.endpoint = Endpoint(linked, key, config.tick_rate)
        self._now = 0.0
        # When each peer last asked for its seat.
        self._asked: dict[int, float] = {}

    def update(self, delta_time: float, seed: int) -> None:
        """Only those who have been in the match know its `seed`."""
        self._now += delta_time
        for _, packet, _ in self.endpoint.receive(self._now):
            try:
                join = Join.decode(packet) if packet[0] == JOIN else None
            except (Malformed, OtherProtocol):
                continue
            if join is not None and join.ticket and join.seed == seed:
                self._asked[join.peer_id] = self._now
        self._asked = {peer: at for peer, at in self._asked.items() if self._now - at < _FRESH}

    @property
    def waiting(self) -> set[int]:
        """The peers who are asking for their seats."""
        return set(self._asked)

    def close(self) -> None:
        self.publicity.close()
        self.endpoint.close()
