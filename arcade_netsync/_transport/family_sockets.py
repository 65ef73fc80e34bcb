"""A socket for someone who does not yet know whether it will need IPv4, IPv6 or both."""

from .._errors import NetworkError
from .address import Address
from .network import Arrival, Network, Socket
from .silence import try_send


class FamilySockets:
    """A `Socket` that opens one of the network's for each kind of address that it sends to."""

    address = "", 0

    def __init__(self, network: Network) -> None:
        self.send_error: OSError | None = None
        self._network = network
        self._sockets: dict[tuple[bool, bool], Socket] = {}
        self._now = 0.0

    def receive(self, now: float) -> list[Arrival]:
        self._now = now
        return [arrival for each in self._sockets.values() for arrival in each.receive(now)]

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        # A socket that is opened towards loopback reaches nothing else.
        kind = ":" in to[0], to[0].startswith("127.") or to[0] == "::1"
        if kind not in self._sockets:
            try:
                self._sockets[kind] = self._network.open(to)
            except NetworkError as error:
                self.send_error = OSError(0, str(error).rpartition(": ")[2].rstrip("."))
                return
            self._sockets[kind].receive(self._now)  # It learns the time, from which delays count.
        self.send_error = try_send(self._sockets[kind], data, to, delay) or self.send_error

    def close(self) -> None:
        while self._sockets:
            self._sockets.popitem()[1].close()
