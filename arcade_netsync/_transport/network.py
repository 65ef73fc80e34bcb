"""What the core needs from a network, real or virtual."""

from concurrent.futures import Future
from typing import Protocol

from .address import Address

# The payload, its sender, and when it arrived on the receiver's clock.
Arrival = tuple[bytes, Address, float]


class Socket(Protocol):
    @property
    def address(self) -> Address: ...

    def receive(self, now: float) -> list[Arrival]:
        """All that has arrived. Called once a frame, before any `send`."""

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None: ...

    def close(self) -> None: ...


class Network(Protocol):
    def listen(self, address: Address) -> Socket: ...

    def open(self, towards: Address) -> Socket: ...

    def resolve(self, address: Address) -> Future[list[Address]]: ...
