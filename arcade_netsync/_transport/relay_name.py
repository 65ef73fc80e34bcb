"""A relay as the `relay` setting names it: by its address, or by the URL of its tunnel."""

from typing import NamedTuple

from .._errors import UsageError
from .address import Address, format_address, parse_relay_address, relay_url

# Where a web server on the relay's machine is expected to pass WebSockets on to it.
WEB_PATH = "/netsync"


class RelayName(NamedTuple):
    """With a `url`, the relay is reached there alone, and `address` is only that URL's host."""

    address: Address
    url: str = ""

    @classmethod
    def parse(cls, text: str) -> "RelayName":
        return cls(parse_relay_address(text), relay_url(text))

    def __str__(self) -> str:
        return self.url or format_address(self.address)

    @property
    def tunnel_urls(self) -> list[str]:
        if self.url:
            return [self.url]
        host, port = self.address
        written = f"[{host}]" if ":" in host else host
        try:
            return [relay_url(f"ws://{written}:{port}"), relay_url(f"wss://{written}{WEB_PATH}")]
        except UsageError:  # No URL can hold this host.
            return []
