"""A network in memory, on a clock that its owner advances."""

import heapq
import itertools
from collections.abc import Callable
from concurrent.futures import Future
from ipaddress import IPv4Interface

from .address import DEFAULT_PORT, Address
from .network import PATIENCE, Arrival

# Datagrams that wait for a frozen reader, as a kernel's buffer would hold them.
MAX_WAITING = 16_384
# Seconds. Sums of frame times are inexact, and a datagram due this frame must not slip.
ROUNDING = 1e-9


class VirtualSocket:
    """A socket with an address of its own, whose datagrams wait in a heap until due."""

    send_error = None

    def __init__(self, network: "VirtualNetwork", address: Address | None = None) -> None:
        self._network = network
        self.waiting: list[tuple[float, int, bytes, Address]] = []
        self.address = network.place(self, address)

    def receive(self, now: float) -> list[Arrival]:
        arrivals, clock = [], self._network.now
        while self.waiting and self.waiting[0][0] <= clock + ROUNDING:
            due, _, data, sender = heapq.heappop(self.waiting)
            arrivals.append((data, sender, now - (clock - due)))
        return arrivals

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        network = self._network
        target = network.sockets.get(to)
        if target is not None and len(target.waiting) < MAX_WAITING:
            entry = network.now + delay, next(network.serials), data, self.address
            heapq.heappush(target.waiting, entry)

    def move(self) -> None:
        """Take another address without telling anyone, as a home router may."""
        self.close()
        self.address = self._network.place(self)

    def close(self) -> None:
        if self._network.sockets.get(self.address) is self:
            del self._network.sockets[self.address]


class VirtualNetwork:
    """Every socket reaches every other. There is no broadcast."""

    def __init__(self) -> None:
        self.now = 0.0
        self.sockets: dict[Address, VirtualSocket] = {}
        self.serials = itertools.count()
        self._hosts = itertools.count(1)
        # Runs one frame of every machine, if the network's owner allows that.
        self.run_frame: Callable[[], None] | None = None

    def place(self, socket: VirtualSocket, address: Address | None = None) -> Address:
        if address is None:
            number = next(self._hosts)
            address = f"127.{number >> 16 & 255}.{number >> 8 & 255}.{number & 255}", DEFAULT_PORT
        self.sockets[address] = socket
        return address

    def wait(self) -> float:
        start = self.now
        if self.run_frame is not None:
            self.run_frame()
        return self.now - start

    def patience_with(self, peer: Address) -> float:
        return PATIENCE

    def listen(self, address: Address) -> VirtualSocket:
        """With port 0 it is at a new address."""
        return VirtualSocket(self, address if address[1] else None)

    def open(self, towards: Address) -> VirtualSocket:
        return VirtualSocket(self)

    def resolve(self, address: Address) -> Future[list[Address]]:
        future: Future[list[Address]] = Future()
        future.set_result([address])
        return future

    def subnets(self) -> list[IPv4Interface]:
        return []

    def open_broadcast(self, port: int = 0) -> VirtualSocket:
        return VirtualSocket(self)
