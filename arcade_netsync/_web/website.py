"""The `web` setting: all that a server opens for browsers, and what its host is told of that."""

import errno
import ipaddress
import itertools
import logging
import os
import socket
from pathlib import Path, PurePosixPath

from .._discovery.own_addresses import addresses_for_friends
from .._errors import NetworkError, printable
from .._game.rules import Rules
from .._game.settings import Config
from .._transport.address import WEB_PORT, Address, format_address, is_loopback, parse_address
from .._transport.browsers import BrowserPipes, Browsers
from .._transport.gate import open_door
from .._transport.network import Socket
from .downloads import Downloads
from .game_files import GameFiles
from .origins import Origins
from .page_server import PageServer
from .start import find_start

log = logging.getLogger("arcade_netsync")

# With `web_url`, a proxy on this machine is believed when it says who is calling.
_THIS_MACHINE = ipaddress.ip_network("127.0.0.0/8"), ipaddress.ip_network("::1")
_EVERYWHERE = "0.0.0.0", "::"


class Website:
    """Serves from when it is made until `close`. Raises NetworkError if it cannot.

    Attributes:
        browsers: The socket for the server to use in place of the one that was given.
        url: The link to the page.
    """

    def __init__(self, rules: Rules, config: Config, inner: Socket, fingerprint: str) -> None:
        start = find_start(rules.world_class)
        private = config.key_file, config.save, config.record, config.identity_file
        game = GameFiles(start, filter(None, private))
        own_pyodide = Path(config.web_pyodide).expanduser() if config.web_pyodide else None
        title = config.listed or rules.world_class.__name__
        facts = {"title": title, "needsPassword": bool(config.password)}
        downloads = Downloads(start, game, own_pyodide, facts)
        host, port = parse_address("" if config.web is True else str(config.web), WEB_PORT)
        origins = Origins(host, config.web_url)
        door = _listen((host or inner.address[0], port))
        self.port: int = door.getsockname()[1]
        self.url = config.web_url or _link_to(door.getsockname(), host)
        self._is_local = is_loopback(door.getsockname()[0])
        pipes = BrowserPipes(_THIS_MACHINE if config.web_url else (), origins.is_our_page)
        self.browsers = Browsers(inner, pipes, fingerprint)
        self._pages = PageServer(door, downloads, origins, self.browsers.hand_in)
        self._tell_host(start.folder, game, config)

    def close(self) -> None:
        self._pages.close()
        self.browsers.hang_up()

    def _tell_host(self, folder: Path, game: GameFiles, config: Config) -> None:
        """As warnings, so that they show however the game was started."""
        log.warning("Browsers join at %s", self.url)
        if not self._is_local or self.url.startswith("http:"):
            log.warning(
                "Its port speaks plain HTTP: others on the way can read and change the page, the "
                "match and any password. The docs' page on security says how to add TLS."
            )
        log.warning("Anyone who can open that link can read these files of %s:", folder)
        paths = sorted(map(PurePosixPath, game.contents), key=lambda each: each.parent.parts)
        for parent, files in itertools.groupby(paths, lambda each: each.parent):
            names = f"{parent}/: {', '.join(sorted(each.name for each in files))}"
            log.warning("  %s", printable(names, len(names)))
        for kind, secret in (("password", config.password), ("token", config.token)):
            if secret and (holders := game.holding(secret)):
                log.warning(
                    "The %s is written in %s, where they can read it too. Take it out, and give "
                    "it on the command line or from os.environ.",
                    kind,
                    printable(", ".join(holders), 200),
                )


def _listen(address: Address) -> socket.socket:
    try:
        found = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)
        host = min((str(each[4][0]) for each in found), key=lambda each: ":" in each)
        return open_door((host, address[1]))
    except (socket.gaierror, UnicodeError):
        cause = "that host is unknown"
    except OSError as error:
        in_use = f"it is in use. Choose another, as in --web {address[1] % 65535 + 1}"
        cause = in_use if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
    raise NetworkError(
        f"Cannot serve browsers on TCP {format_address(address)}: {cause}.", kind="cannot_host"
    )


def _link_to(bound: Address, asked: str) -> str:
    if bound[0] in _EVERYWHERE:
        asked = (addresses_for_friends() or ["127.0.0.1"])[0]
    return f"http://{format_address((asked or bound[0], bound[1]))}/"
