"""The window that `run` opens. It imports Arcade, so it is itself imported only then."""

import logging
from collections.abc import Callable
from typing import Any

import arcade

from .._app.manager import NetworkManager
from .._app.matches import Matches
from .._app.stopping import window_signals
from .._errors import NetworkError
from .._recording.playback import Playback
from .backstage import Backstage
from .menu.options import Menu
from .menu.view import MenuView

log = logging.getLogger("arcade_netsync")

# Seconds that the arrow keys skip in a recording, and between two looks at the match.
SKIP, WATCH_INTERVAL = 5.0, 1 / 60
# Seconds that a game has to react to the end of its match, before we do.
LAST_WORD = 0.1


class GameWindow:
    """Shows the game's View, and deals with the end of its match: by the menu, or by closing."""

    def __init__(
        self,
        window: arcade.Window,
        matches: Matches,
        make_view: Callable[[NetworkManager[Any]], arcade.View],
        menu: Menu | None,
    ) -> None:
        self._window, self._matches = window, matches
        self._title = self._caption = window.caption
        self._make_view = make_view
        self._failure: NetworkError | None = None
        self._signals: list[int] = []
        self._should_close: Callable[[], bool] = lambda: False
        self._over_for = 0.0
        # The View that was made for the present match, and the one that was last drawn.
        self._first_view: arcade.View | None = None
        self._last_view: arcade.View | None = None
        self._menu: MenuView | None = None
        self._backstage = Backstage(window, matches)  # pyglet holds its handlers weakly.
        # This event follows `on_update` and `on_draw`, either of which may update the match.
        window.push_handlers(on_refresh=self._backstage.end_frame)
        if menu is not None:
            self._menu = MenuView(self._title, menu, matches, self._view_for)
            menu._open = self._menu.open
            # Pushed before any View, it gets only the keys that the View leaves.
            window.push_handlers(on_key_press=self._open_menu_on_escape, on_draw=self._note_view)

        if matches.manager is not None:
            matches.manager._start_listening()  # It was made before the window.
            window.show_view(self._view_for(matches.manager))
            if matches.manager.playback is not None:
                window.push_handlers(on_key_press=self._steer_playback)
                if matches.manager.world.net.me is None:  # A server's has every zone at once.
                    _watch_next_zone(matches.manager.playback)
        elif self._menu is not None:
            self._menu.open()

    def run(self, should_close: Callable[[], bool] | None = None) -> None:
        """Until the window closes. With no menu, a connection that ends is raised from here."""
        self._should_close = should_close or self._should_close
        arcade.schedule(self._watch, WATCH_INTERVAL)
        log.addFilter(self._is_news)
        try:
            with window_signals() as self._signals:
                arcade.run()
        except KeyboardInterrupt:
            pass
        finally:
            log.removeFilter(self._is_news)
            arcade.unschedule(self._watch)
        if self._failure is not None:
            raise self._failure

    def _view_for(self, manager: NetworkManager[Any]) -> arcade.View:
        self._first_view = self._make_view(manager)
        return self._first_view

    def _is_news(self, record: logging.LogRecord) -> bool:
        """The end of a connection is told once: in the menu, or on the way out."""
        causes = record.args if isinstance(record.args, tuple) else ()
        return not any(isinstance(each, NetworkError) for each in causes)

    def _watch(self, delta_time: float) -> None:
        if self._signals or self._should_close():
            arcade.exit()  # On some Macs this runs in a callback from C, which loses exceptions.
            return
        if self._window.closed:  # By the game, earlier in this frame.
            return
        manager = self._matches.manager
        view = self._window.current_view
        self._write_caption(manager)
        if manager is None or manager.status != "closed":
            self._over_for = 0.0
            return
        self._over_for += min(delta_time, WATCH_INTERVAL)
        if self._over_for < LAST_WORD:
            return
        if self._menu is not None:
            # A game that closed its match and moved on to a View of its own is left there.
            if manager.error is not None or view in (self._first_view, self._menu):
                self._menu.end_match()
        elif manager.error is not None and view is self._first_view:
            self._failure = manager.error
            self._window.close()

    def _write_caption(self, manager: NetworkManager[Any] | None) -> None:
        caption = self._title
        if manager is not None and manager.status in ("connecting", "reconnecting"):
            caption += f" ({manager.status}...)"
        elif manager is not None and manager.connected and manager.code:
            caption += f" (code {manager.code})"
        if caption != self._caption:
            self._caption = caption
            self._window.set_caption(caption)

    def _note_view(self) -> None:
        self._last_view = self._window.current_view

    def _open_menu_on_escape(self, symbol: int, modifiers: int) -> None:
        # If the View has just changed, the game has used this key for that.
        unchanged = self._window.current_view is self._last_view
        if symbol == arcade.key.ESCAPE and unchanged and self._menu is not None:
            self._menu.open()

    def _steer_playback(self, symbol: int, modifiers: int) -> None:
        manager, keys = self._matches.manager, arcade.key
        playback = manager.playback if manager else None
        if playback is None:
            return
        if symbol == keys.SPACE:
            playback.paused = not playback.paused
        elif symbol in (keys.LEFT, keys.RIGHT):
            playback.seek(playback.time + (SKIP if symbol == keys.RIGHT else -SKIP))
        elif symbol in (keys.DOWN, keys.UP):
            playback.speed = min(max(playback.speed * (2 if symbol == keys.UP else 0.5), 1 / 8), 8)
        elif symbol == keys.Z:
            _watch_next_zone(playback)


def _watch_next_zone(playback: Playback) -> None:
    zones = playback.zones
    if playback.zone in zones:
        playback.zone = zones[(zones.index(playback.zone) + 1) % len(zones)]
    elif len(zones) > 1 or playback.zone is not None:
        playback.zone = zones[0] if zones else None
