"""Noticing that the rules use `arcade.schedule`, or pyglet's clock beneath it.

Only a window turns that clock. It is read here, and never changed.
"""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Any

log = logging.getLogger("arcade_netsync")


class ScheduleWatch:
    """Warns, once for a server, of what is scheduled while that server runs the game's code."""

    def __init__(self) -> None:
        self._warned = False

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        before = set(self._scheduled())
        yield
        new = (item.func for item in self._scheduled() if item not in before)
        # A sound that is played schedules its own end.
        if names := sorted({_name_of(each) for each in new if not _is_pyglets(each)}):
            self._warned = True
            log.warning(
                "The rules passed %s to arcade.schedule or pyglet.clock. That clock needs a "
                "window, so it never fires under --server or in a Match, and it runs on through a "
                "pause. Write self.net.after(seconds, self.method) or self.net.every(seconds, "
                "self.method), whose method takes no delta_time.",
                " and ".join(names),
            )

    def _scheduled(self) -> list[Any]:
        """pyglet has no public way to ask."""
        module = sys.modules.get("pyglet.clock")
        if module is None or self._warned:
            return []
        clock = module.get_default()
        return [*clock._schedule_items, *clock._schedule_interval_items]


def _is_pyglets(function: object) -> bool:
    return str(getattr(function, "__module__", "")).startswith("pyglet.")


def _name_of(function: object) -> str:
    function = getattr(function, "func", function)  # A partial has no name of its own.
    return getattr(function, "__name__", type(function).__name__)
