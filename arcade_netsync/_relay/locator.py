"""Looking up a relay's addresses, and again while none of them works."""

from concurrent.futures import Future

from .._errors import NetworkError
from .._transport.address import Address
from .._transport.network import Network
from .._transport.relay_name import RelayName

# Seconds between two look-ups.
NEXT_LOOKUP = 10.0
# Addresses of each family that are tried side by side.
MAX_ADDRESSES = 4


class RelayLocator:
    """Where a relay takes UDP. A relay that is named by a URL has no such address.

    Attributes:
        addresses: Those of the latest look-up that succeeded.
        failure: Why the latest look-up failed, if it did.
        needs_tunnel: Whether the way that last worked was a tunnel.
    """

    def __init__(self, network: Network, name: RelayName, needs_tunnel: bool = False) -> None:
        self.needs_tunnel = needs_tunnel
        self.name = name
        self.addresses: list[Address] = []
        self.failure: NetworkError | None = None
        self._network = network
        self._lookup: Future[list[Address]] | None = None
        self._last_lookup = 0.0
        if not name.url:
            self._lookup = network.resolve(name.address)

    @property
    def found_none(self) -> bool:
        """Whether it is known that there is no address to try."""
        return not self.addresses and bool(self.name.url or self.failure)

    def update(self, now: float, satisfied: bool) -> None:
        """`satisfied` says that an address is working, so that no other is needed."""
        if self._lookup is not None:
            if self._lookup.done():
                self._take(self._lookup)
                self._lookup, self._last_lookup = None, now
        elif satisfied or self.name.url:
            self._last_lookup = now
        elif now - self._last_lookup > NEXT_LOOKUP:
            self._lookup = self._network.resolve(self.name.address)

    def _take(self, lookup: Future[list[Address]]) -> None:
        try:
            found, self.failure = lookup.result(), None
        except NetworkError as error:
            self.failure = error
            return
        ipv4, ipv6 = ([each for each in found if (":" in each[0]) == six] for six in (False, True))
        self.addresses = ipv4[:MAX_ADDRESSES] + ipv6[:MAX_ADDRESSES]
