"""The `open_port` setting: keeping a port open on the router, in a thread beside the game."""

from __future__ import annotations

import atexit
import contextlib
import ipaddress
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._errors import NetworkError
from .._transport.address import Address, format_address
from .._transport.udp import UdpNetwork

if TYPE_CHECKING:
    from .upnp import Router

# Seconds between renewals, or between tries while there is no mapping. The lease outlasts several.
RENEW_INTERVAL = 120.0
# Tries in one such interval while a renewal is overdue.
RETRIES = 8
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
        self._lease_ends = 0.0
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
            with self._noting_failure():
                router = self._find_router()
                with self._mapped:
                    self._hold_mapping(router)
            self._closing.wait(RENEW_INTERVAL)

    def _find_router(self) -> Router:
        interfaces = self._interfaces()
        # These are slow to import, which neither a frame nor other games should pay for.
        import asyncio

        from .upnp import find_router

        return asyncio.run(find_router(interfaces, self._local[1]))

    def _hold_mapping(self, router: Router) -> None:
        """Until `close`. Players may be using the mapping, so no failure removes it."""
        import asyncio

        from .upnp import LEASE

        answered = True
        while not self._closing.is_set():
            search_again, answered = not answered, False
            with self._noting_failure():
                if search_again:  # A router that has restarted may listen elsewhere.
                    earlier, router = router, self._find_router()
                    router.take_over(earlier)
                self.public_address = format_address(asyncio.run(router.open_port()))
                self.problem, self._lease_ends, answered = None, time.monotonic() + LEASE, True
            overdue = self.public_address and not answered
            self._closing.wait(RENEW_INTERVAL / RETRIES if overdue else RENEW_INTERVAL)
        self.public_address = None
        asyncio.run(router.close_port())

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """A failure is a problem only once the lease has run out."""
        try:
            yield
        except Exception as error:  # Nobody would see it in this thread, and they would wait.
            if time.monotonic() >= self._lease_ends:
                known = isinstance(error, NetworkError)
                self.public_address = None
                self.problem = str(error) if known else f"Opening a port failed: {error!r}."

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
