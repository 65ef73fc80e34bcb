"""What the core needs from a network, real or virtual."""

from concurrent.futures import Future
from dataclasses import dataclass
from ipaddress import IPv4Interface
from typing import Protocol, runtime_checkable

from .address import Address

# The payload, its sender, and when it arrived on the receiver's clock.
Arrival = tuple[bytes, Address, float]
# Seconds for which a silent peer is waited for, on closing.
PATIENCE = 1.0


class Socket(Protocol):
    """Sends and receives datagrams, and never blocks."""

    @property
    def address(self) -> Address: ...

    @property
    def send_error(self) -> OSError | None:
        """Why the system last refused to send, if it ever did."""

    def receive(self, now: float) -> list[Arrival]:
        """All that has arrived. Called once a frame, before any `send`."""

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None: ...

    def close(self) -> None: ...


class Network(Protocol):
    """Makes sockets, and looks up names."""

    def listen(self, address: Address) -> Socket: ...

    def open(self, towards: Address) -> Socket: ...

    def resolve(self, address: Address) -> Future[list[Address]]: ...


class LocalNetwork(Network, Protocol):
    """A network that also reaches the machines next to this one by broadcast."""

    def subnets(self) -> list[IPv4Interface]:
        """This machine's IPv4 addresses, each with the subnet that it is on."""

    def open_broadcast(self, port: int = 0) -> Socket:
        """An IPv4 socket that may broadcast. Several, in any process, can share one port."""


@runtime_checkable
class WaitingNetwork(Protocol):
    """A network on which `close` can wait for its last data to arrive."""

    def wait(self) -> float:
        """Block for a moment. Returns the seconds that have passed, or 0 if none can."""

    def patience_with(self, peer: Address) -> float:
        """Seconds of its silence after which that peer is not waited for."""


def if_waiting(network: Network) -> WaitingNetwork | None:
    return network if isinstance(network, WaitingNetwork) else None


@dataclass(frozen=True)
class TunnelFailure:
    """Why a tunnel did not open, or has ended.

    Attributes:
        cause: One or two sentences for the player.
        lasting: Whether another try would soon fail in the same way, as for a wrong password.
        full: Whether the relay had no room for it.
    """

    cause: str
    lasting: bool = False
    full: bool = False


class Tunnel(Protocol):
    """Carries datagrams to one place over a stream, and never blocks. Like UDP it may lose some."""

    @property
    def failure(self) -> TunnelFailure | None:
        """Set once the tunnel is of no further use."""

    def receive(self, now: float) -> list[tuple[bytes, float]]:
        """All that has arrived, each with its time. Called once a frame, before any `send`."""

    def send(self, data: bytes, delay: float = 0.0) -> None:
        """What is sent before the tunnel has opened is lost."""

    def close(self) -> None: ...


@runtime_checkable
class TunnellingNetwork(Protocol):
    """A network that also has a way out where UDP is blocked."""

    def open_tunnel(self, url: str) -> Tunnel: ...
