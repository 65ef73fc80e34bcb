"""A game's window in a page. The page calls it for each frame and each event."""

from typing import Any

import arcade
import pyglet

from .._app.manager import NetworkManager
from .._app.matches import Matches
from .._commands.launch import Launch
from .._errors import NetworkError
from .._game.rules import Rules
from .._game.settings import Config
from .._transport.identity import Identity
from .._transport.page_network import PageNetwork
from .._ui.backstage import Backstage
from .events import PageEvents
from .page import Page
from .tunnel import BrowserTunnel

# The game's settings that mean nothing here, or that are the host's to give.
_NOT_FOR_A_PAGE = "record", "identity_file", "fingerprint", "relay", "save"
# A page's first frames are slow.
_DEFAULTS = {"connect_timeout": 20}
# The share of the window's `update_rate` that must have passed, on a screen that is faster.
_EARLIEST = 0.7


class BrowserGuest:
    """Joins the match that served the page, as often as the player asks.

    Attributes:
        events: Where the page sends keys and the mouse.
    """

    def __init__(self, page: Page, launch: Launch) -> None:
        self.window = arcade.Window(*launch.size, launch.title, resizable=launch.resizable)
        self.events = PageEvents(self.window)
        self._page, self._launch = page, launch
        self._matches = Matches(launch.world, launch.settings)
        self._backstage = Backstage(self.window, self._matches)
        self.window.push_handlers(on_refresh=self._backstage.end_frame)
        self._status = "closed"
        self._last_frame: float | None = None
        self._last_view: arcade.View | None = None
        if launch.menu is not None:
            launch.menu._open = page.show_menu
            # Pushed before any View, it gets only the keys that the View leaves.
            self.window.push_handlers(on_key_press=self._open_menu_on_escape)
        page.show_title(launch.title)

    @property
    def manager(self) -> NetworkManager[Any] | None:
        return self._matches.manager

    def join(self, name: str, password: str, token: str) -> None:
        typed = {"name": name, "password": password, "token": token}
        settings = {
            **_DEFAULTS,
            **self._launch.settings,
            **{k: text for k, text in typed.items() if text},
        }
        config = Config.of({**settings, **dict.fromkeys(_NOT_FOR_A_PAGE), "migrate": False})
        page = self._page
        network = PageNetwork(lambda: BrowserTunnel(page.open_socket()))
        identity = Identity(bytes.fromhex(page.secret), lasting=True)
        manager: NetworkManager[Any] = NetworkManager._join(
            Rules(self._launch.world), config, network, (page.host, page.port), identity=identity
        )
        self._matches.enter(manager)
        manager.read_input = True
        self.window.show_view(self._launch.make_view(manager))
        self._status, self._last_frame = manager.status, None

    def leave(self) -> None:
        if self.manager is not None:
            self.manager.close()

    def frame(self, now: float, is_shown: bool) -> None:
        """One update, however long since the last. Arcade's own frame would run all it missed."""
        window = self.window
        if self._status == "closed":
            return
        delta_time = window._update_rate if self._last_frame is None else now - self._last_frame
        if delta_time < _EARLIEST * window._update_rate:
            return
        self._last_frame = now
        pyglet.app.platform_event_loop.dispatch_posted_events()
        pyglet.clock.tick()
        if not window.closed:
            window._dispatch_updates(delta_time)
        if window.closed:
            self.leave()
        elif is_shown and self._status != "connecting":
            pyglet.window.Window.draw(window, delta_time)
        else:
            window.dispatch_event("on_refresh", delta_time)
        self._last_view = window.current_view
        self._report()

    def fit(self, width: int, height: int) -> None:
        """A window that cannot take that size is scaled by the page."""
        if self._launch.resizable and not self.window.closed:
            least_width, least_height = self.window._minimum_size or (1, 1)
            growth = max(least_width / width, least_height / height, 1)
            size = round(width * growth), round(height * growth)
            if size != self.window.size:
                self.window.set_size(*size)

    def _open_menu_on_escape(self, symbol: int, modifiers: int) -> None:
        # If the View has just changed, the game has used this key for that.
        if symbol == arcade.key.ESCAPE and self.window.current_view is self._last_view:
            self._page.show_menu()

    def _report(self) -> None:
        manager = self.manager
        if manager is None or manager.status == self._status:
            return
        self._status = manager.status
        if self._status != "closed":
            self._page.show_status(self._status)
        elif manager.error is None:
            self._page.show_ending("You have left the match.", "left")
        else:
            self._page.show_ending(_in_words(manager.error), manager.error.kind)


def _in_words(error: NetworkError) -> str:
    if error.kind == "unreachable":  # The usual advice is about UDP.
        return (
            "The match does not answer. Its host may have closed or paused it, or this network "
            "may block WebSockets."
        )
    return str(error)
