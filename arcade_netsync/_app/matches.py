"""The match that a window is in, and the ways to start the next one."""

import contextlib
import os
from collections.abc import Mapping
from typing import Any

from .._discovery.own_addresses import own_addresses
from .._errors import NetworkError, UsageError
from .._game.world import World
from .._saving.file import SaveFile
from .._transport.address import DEFAULT_PORT, is_loopback, parse_address
from .manager import NetworkManager

# A match for one is announced nowhere, whatever the game's settings say.
_PRIVATE = {"relay": None, "listed": None, "open_port": False, "web": False}


class Matches:
    """Keeps one match at a time. Each method takes settings that override the game's.

    Attributes:
        manager: The present match, if there is one.
        alone: Whether that is a match for one.
    """

    def __init__(self, world: type[World], settings: Mapping[str, Any]) -> None:
        self.world, self.settings = world, dict(settings)
        self.manager: NetworkManager[Any] | None = None
        self.alone = False
        self._announced = False

    @property
    def has_others(self) -> bool:
        """Whether anyone elsewhere counts on the match: a server, a guest, or whoever finds it."""
        manager = self.manager
        if manager is None or manager.playback is not None:
            return False
        if manager.server is None or self._announced:
            return True
        assert manager.server._server is not None
        clients = set(manager.server._server.sessions.values())
        return len(clients) > (1 if manager.connected else 0)

    @property
    def has_save(self) -> bool:
        """Whether the next match that we start will go on from a save."""
        file = self.settings.get("save")
        return file is not None and os.path.exists(os.path.expanduser(file))

    def set_save_aside(self) -> str:
        """Returns the name that it now has."""
        with contextlib.closing(SaveFile(self.settings["save"])) as file:
            return file.set_aside().name

    def play_alone(self, **chosen: Any) -> None:
        self.host("127.0.0.1:0", **{**chosen, **_PRIVATE})
        self.alone = True

    def host(self, address: str, **chosen: Any) -> None:
        self.leave()  # The present match may hold the port.
        settings = {**self.settings, **chosen}
        self.enter(NetworkManager.host(self.world, address, **settings))
        self._announced = any(settings.get(name) for name in _PRIVATE)

    def host_where_possible(self, typed: str, **chosen: Any) -> None:
        """On `typed` if that is a port or an address of ours. Else on the usual port, or any."""
        if _is_our_own(typed):
            return self.host(typed, **chosen)
        try:
            self.host(f":{DEFAULT_PORT}", **chosen)
        except NetworkError:
            self.host(":0", **chosen)

    def join(self, address: str, **chosen: Any) -> None:
        self.enter(NetworkManager.join(self.world, address, **{**self.settings, **chosen}))

    def watch(self, file: str) -> None:
        self.enter(NetworkManager.play(self.world, file))

    def leave(self) -> None:
        manager, self.manager, self.alone = self.manager, None, False
        if manager is not None:
            manager.close()

    def enter(self, manager: NetworkManager[Any]) -> None:
        self.leave()
        self.manager = manager
        self.settings.pop("record", None)  # A recording is of one match, and its file now exists.


def _is_our_own(typed: str) -> bool:
    try:
        host, _ = parse_address(typed)
    except UsageError:
        return False
    everywhere = host in ("", "0.0.0.0", "::")
    ours = everywhere or host == "localhost" or is_loopback(host) or host in own_addresses()
    return ours and bool(typed.strip())
