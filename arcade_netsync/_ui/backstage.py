"""Keeping a match going behind a View that does not update it, such as a Game Over screen."""

import arcade

from .._app.matches import Matches

# Seconds for which a View that has been updating may skip frames, as in `on_fixed_update`.
LONGEST_SKIP = 0.15


class Backstage:
    """Updates the match at the end of each frame in which the game has not."""

    def __init__(self, window: arcade.Window, matches: Matches) -> None:
        self._window, self._matches = window, matches
        # The manager and its count of updates, as the last frame ended.
        self._last_seen: object = matches.manager, 0
        # The View that has been updating the match, and the time up to which that has been done.
        self._updater: arcade.View | None = None
        self._updated_until = window.time

    def end_frame(self, delta_time: float) -> None:
        """`delta_time` is no use: Arcade adds to it what was left over from the last frame."""
        manager, view, now = self._matches.manager, self._window.current_view, self._window.time
        if manager is None or (manager, manager._updates) != self._last_seen:
            self._updater = view if manager and manager._updates else None
        elif view is self._updater and now - self._updated_until <= LONGEST_SKIP:
            return
        else:
            self._updater = None
            if self._matches.has_others:
                manager.update(now - self._updated_until)
            elif manager.server is not None and not self._matches.alone:
                manager.update(0)  # The game stands still, but a friend who calls is let in.
        self._updated_until = now
        self._last_seen = manager, manager._updates if manager else 0
