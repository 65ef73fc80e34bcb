"""Real UDP sockets, and the look-up of host names."""

import contextlib
import errno
import heapq
import ipaddress
import socket
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import Future

from .._errors import NetworkError
from . import packet_info
from .address import Address, format_address, is_literal, is_loopback
from .network import PATIENCE, Arrival
from .page_network import GUESTS_ONLY
from .tunnel import WebSocketTunnel

# Datagrams read in one frame, so that a flood cannot keep the game from ticking.
MAX_READS = 4096
# Bytes that the kernel may hold for us between two frames.
RECEIVE_BUFFER = 4 * 1024 * 1024
# Senders for whom we remember which of our addresses they called, so that a flood fills no memory.
MAX_CALLERS = 4 * MAX_READS
# Bytes read of one datagram, which is more than any of ours holds.
READ_SIZE = 2048
# Seconds between two looks at the socket while closing.
_MOMENT = 0.005
# Seconds. A peer on this machine that is silent for so long is most likely in this very thread.
_LOCAL_PATIENCE = 0.2


class UdpSocket:
    """A socket that never blocks, and to which every failure is packet loss."""

    def __init__(
        self, family: socket.AddressFamily, address: Address, options: Iterable[int] = ()
    ) -> None:
        # Why the system last refused to send, which may explain a server's silence.
        self.send_error: OSError | None = None
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        try:
            if family == socket.AF_INET6 and address[0] == "::":
                self._socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            for option in options:
                self._socket.setsockopt(socket.SOL_SOCKET, option, 1)
            self._socket.bind(address)
        except OSError:
            self._socket.close()
            raise
        self._socket.setblocking(False)
        with contextlib.suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
        self.address: Address = self._socket.getsockname()[:2]
        self._now = 0.0
        self._delayed: list[tuple[float, bytes, Address]] = []
        self._read = self._read_plainly
        self._called: OrderedDict[Address, packet_info.Ancillary] = OrderedDict()

    def answer_from_called_address(self) -> None:
        """Send to each peer from the address that it last sent to, where the system allows.

        A machine with several addresses may otherwise answer from another one, and the
        peer's router drops that.
        """
        if packet_info.request(self._socket):
            self._read = self._read_with_destination

    def fileno(self) -> int:
        return self._socket.fileno()

    def receive(self, now: float) -> list[Arrival]:
        # Kernel timestamps are not portable. On average a datagram has waited half a frame.
        half_frame = min(now - self._now, 0.1) / 2
        self._now = now
        while self._delayed and self._delayed[0][0] <= now + half_frame:
            self.send(*heapq.heappop(self._delayed)[1:])
        arrivals = []
        arrived, read = now - half_frame, self._read
        for _ in range(MAX_READS):
            try:
                data, sender = read()
            except BlockingIOError:
                break
            except OSError:
                # Windows reports here that an earlier send bounced, or a datagram was too long.
                continue
            arrivals.append((data, sender, arrived))
        return arrivals

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        if delay:
            heapq.heappush(self._delayed, (self._now + delay, data, to))
            return
        source = self._called.get(to)
        if source:
            try:
                self._socket.sendmsg([data], source, 0, to)
                return
            except OSError:
                pass  # That address is gone, or was a broadcast address: let the system choose.
        try:
            self._socket.sendto(data, to)
        except BlockingIOError:
            pass  # A full buffer is packet loss like any other.
        except OSError as error:
            self.send_error = error

    def close(self) -> None:
        for _, data, to in sorted(self._delayed):
            self.send(data, to)
        self._delayed.clear()
        self._socket.close()

    def _read_plainly(self) -> tuple[bytes, Address]:
        return self._socket.recvfrom(READ_SIZE)

    def _read_with_destination(self) -> tuple[bytes, Address]:
        data, ancillary, _, sender = self._socket.recvmsg(READ_SIZE, packet_info.BUFFER_SIZE)
        if ancillary:
            self._called[sender] = packet_info.for_answer(*ancillary[0])
            if len(self._called) > MAX_CALLERS:
                self._called.popitem(last=False)
        return data, sender


class UdpNetwork:
    """Opens real sockets and looks up real names."""

    def __init__(self) -> None:
        if sys.platform == "emscripten":
            raise NetworkError(f"{GUESTS_ONLY} Start the game with net.run.", kind="cannot_host")

    def wait(self) -> float:
        start = time.perf_counter()
        time.sleep(_MOMENT)
        return time.perf_counter() - start

    def patience_with(self, peer: Address) -> float:
        return _LOCAL_PATIENCE if is_loopback(peer[0]) else PATIENCE

    def listen(self, address: Address) -> UdpSocket:
        host, port = address
        if not host:
            host = "::" if socket.has_dualstack_ipv6() else "0.0.0.0"
        local = _look_up((host, port))[0]
        try:
            listening = UdpSocket(_family(local), local)
        except OSError as error:
            raise NetworkError(_explain_bind(error, address), kind="cannot_host") from None
        if local[0] in ("::", "0.0.0.0"):
            listening.answer_from_called_address()
        return listening

    def open(self, towards: Address) -> UdpSocket:
        family = _family(towards)
        # Staying on loopback keeps a local game from raising the firewall's prompt.
        local = ipaddress.ip_address(towards[0]).is_loopback
        hosts = ("::", "::1") if family == socket.AF_INET6 else ("0.0.0.0", "127.0.0.1")
        try:
            return UdpSocket(family, (hosts[local], 0))
        except OSError as error:
            raise NetworkError(
                f"This machine cannot reach {format_address(towards)}: {error.strerror}.",
                kind="unreachable",
            ) from None

    def open_tunnel(self, url: str) -> WebSocketTunnel:
        return WebSocketTunnel(url)

    def resolve(self, address: Address) -> Future[list[Address]]:
        """Look a name up beside the game, since the system's resolver can block for seconds."""
        future: Future[list[Address]] = Future()

        def work() -> None:
            try:
                future.set_result(_look_up(address))
            except NetworkError as error:
                future.set_exception(error)

        if is_literal(address[0]) or address[0] == "localhost":
            work()
        else:
            threading.Thread(target=work, name="netsync-resolve", daemon=True).start()
        return future

    def subnets(self) -> list[ipaddress.IPv4Interface]:
        import ifaddr  # A browser has none.

        return [
            ipaddress.IPv4Interface((each.ip, each.network_prefix))
            for adapter in ifaddr.get_adapters()
            for each in adapter.ips
            # Windows marks an illegal prefix with the length 255.
            if each.is_IPv4 and each.network_prefix <= ipaddress.IPV4LENGTH
        ]

    def open_broadcast(self, port: int = 0) -> UdpSocket:
        options = [socket.SO_BROADCAST]
        if port:
            # Windows shares a port with the first alone, and has no second. A Mac needs that.
            sharing = "SO_REUSEADDR", "SO_REUSEPORT"
            options += [getattr(socket, name) for name in sharing if hasattr(socket, name)]
        try:
            return UdpSocket(socket.AF_INET, ("0.0.0.0", port), options)
        except OSError as error:
            raise NetworkError(f"Cannot use UDP port {port}: {error.strerror}.") from None


def _family(address: Address) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address[0] else socket.AF_INET


def _look_up(address: Address) -> list[Address]:
    try:
        found = socket.getaddrinfo(*address, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError):
        raise NetworkError(
            f"Unknown host {address[0]!r}. Check its spelling and your connection.",
            kind="unreachable",
        ) from None
    # IPv6 addresses keep their scope, which a link-local one needs.
    addresses: list[Address] = [entry[4] for entry in found]  # type: ignore[misc]
    return sorted(dict.fromkeys(addresses), key=lambda each: ":" in each[0])


def _explain_bind(error: OSError, address: Address) -> str:
    host, port = address
    if error.errno == errno.EADDRINUSE:
        return f"Port {port} is already in use. Stop the other server or choose another port."
    if error.errno == errno.EADDRNOTAVAIL:
        return f'{host} is not an address of this machine. Use ":{port}" to listen on them all.'
    return f"Cannot listen on {format_address(address)}: {error.strerror}."
