"""The `open_port` setting: keeping a port open on the router, in a thread beside the game."""

import atexit
import ipaddress
import threading

from .._errors import NetworkError
from .._transport.address import Address, format_address
from .._transport.udp import UdpNetwork

# Seconds between renewals, or between tries after a failure. The lease outlasts several.
RENEW_INTERVAL = 120.0
# Seconds that `close` waits for the router to remove the mapping.
CLOSE_TIMEOUT = 3.0


class PortMapping:
    """Asks the router to pass a public port on to a socket, until `close`.

    Attributes:
        public_address: Where players on the internet reach the socket, once the router agrees.
        problem: Why there is no such address, and what to do. None while the router is asked.
    """

    def __init__(self, local: Address) -> None:
        self.public_address: str | None = None
        self.problem: str | None = None
        self._local = local
        self._closing = threading.Event()
        # Held while the router may have a mapping of ours.
        self._mapped = threading.Lock()
        threading.Thread(target=self._work, name="netsync-upnp", daemon=True).start()
        atexit.register(self.close)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closing.set()
        if self._mapped.acquire(timeout=CLOSE_TIMEOUT):
            self._mapped.release()
        self.public_address = None

    def _work(self) -> None:
        while not self._closing.is_set():
            try:
                self._hold_mapping()
            except NetworkError as error:
                self.public_address, self.problem = None, str(error)
            except Exception as error:  # Nobody would see it in this thread, and they would wait.
                self.public_address, self.problem = None, f"Opening a port failed: {error!r}."
            self._closing.wait(RENEW_INTERVAL)

    def _hold_mapping(self) -> None:
        interfaces = self._interfaces()
        # These are slow to import, which neither a frame nor other games should pay for.
        import asyncio

        from .upnp import find_router

        router = asyncio.run(find_router(interfaces, self._local[1]))
        with self._mapped:
            try:
                while not self._closing.is_set():
                    self.public_address = format_address(asyncio.run(router.open_port()))
                    self.problem = None
                    self._closing.wait(RENEW_INTERVAL)
            finally:
                asyncio.run(router.close_port())

    def _interfaces(self) -> list[ipaddress.IPv4Interface]:
        """Those on which the socket listens, and a router could be."""
        host, port = self._local
        anywhere = ipaddress.ip_address(host).is_unspecified
        found = [
            each
            for each in UdpNetwork().subnets()
            if not each.is_loopback and (anywhere or str(each.ip) == host)
        ]
        if not found and not anywhere:
            raise NetworkError(
                f"No router can reach a server that listens on {host}, so no port was opened. "
                f'Listen on ":{port}".'
            )
        return found
