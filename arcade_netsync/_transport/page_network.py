"""The network as a page has it: WebSockets to the host that served it, and nothing else."""

from collections.abc import Callable
from concurrent.futures import Future
from ipaddress import IPv4Interface

from .._errors import NetworkError
from .address import Address
from .network import Arrival, Socket, Tunnel
from .plain import PlainConnection

GUESTS_ONLY = "A browser can only be a guest of the match that served its page."


class TunnelSocket:
    """A `Socket` whose every datagram is to or from one server."""

    address: Address = "0.0.0.0", 0
    send_error = None

    def __init__(self, tunnel: Tunnel, server: Address) -> None:
        self._tunnel, self._server = tunnel, server

    def receive(self, now: float) -> list[Arrival]:
        return [(data, self._server, arrived) for data, arrived in self._tunnel.receive(now)]

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        self._tunnel.send(data, delay)

    def close(self) -> None:
        self._tunnel.close()


class PageNetwork:
    """A `LocalNetwork` on which a client can join, and do no more."""

    def __init__(self, open_tunnel: Callable[[], Tunnel]) -> None:
        self._open_tunnel = open_tunnel

    def dial(self) -> PlainConnection:
        return PlainConnection()

    def open(self, towards: Address) -> TunnelSocket:
        return TunnelSocket(self._open_tunnel(), towards)

    def resolve(self, address: Address) -> Future[list[Address]]:
        found: Future[list[Address]] = Future()
        found.set_result([address])
        return found

    def subnets(self) -> list[IPv4Interface]:
        return []

    def listen(self, address: Address) -> Socket:
        raise NetworkError(GUESTS_ONLY, kind="cannot_host")

    def open_broadcast(self, port: int = 0) -> Socket:
        raise NetworkError(GUESTS_ONLY, kind="cannot_host")
