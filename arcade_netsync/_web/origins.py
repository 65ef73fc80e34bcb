"""Which pages are the game's own.

A browser lets any site's page open a WebSocket to us, but says truly where that page is from. A
site can also point its own name at our address, so only the names that we know are answered.
"""

import contextlib
import logging
import socket
import urllib.parse

from websockets.http11 import Request

from .._errors import printable
from .._transport.address import is_literal

log = logging.getLogger("arcade_netsync")


class Origins:
    """Knows IP addresses, this machine's names, and the `web_url` setting."""

    def __init__(self, listening_as: str, web_url: str) -> None:
        public, machine = urllib.parse.urlsplit(web_url), socket.gethostname().lower()
        self._public = f"{public.scheme}://{public.netloc}" if web_url else None
        local = f"{machine.partition('.')[0]}.local"
        self._names = {"localhost", machine, local, listening_as, public.hostname}
        self._has_warned = False

    def is_our_name(self, host_header: str) -> bool:
        with contextlib.suppress(ValueError):
            name = urllib.parse.urlsplit(f"//{host_header}").hostname
            return bool(name and (name in self._names or is_literal(name)))
        return False

    def is_our_page(self, request: Request) -> bool:
        origin, host = (",".join(request.headers.get_all(name)) for name in ("Origin", "Host"))
        if origin == self._public or (origin == f"http://{host}" and self.is_our_name(host)):
            return True
        if not self._has_warned:  # Once, so that a stranger cannot fill the log.
            self._has_warned = True
            log.warning(
                "A page from %r was not let in. If that is your proxy, give its link as --web-url.",
                printable(origin, 100),
            )
        return False
