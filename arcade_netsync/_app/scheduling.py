"""Noticing that the rules use `arcade.schedule`, or pyglet's clock beneath it.

Only a window turns that clock. It is read here, and never changed.
"""

import logging
import sys
from typing import Any

log = logging.getLogger("arcade_netsync")


class ScheduleWatch:
    """Warns, once for a server, of what the game's code schedules inside `with watch:`."""

    def __init__(self) -> None:
        self._warned = False
        self._before: list[Any] = []

    def __enter__(self) -> None:
        self._before = self._scheduled()

    def __exit__(self, *error: object) -> None:
        before, self._before = self._before, []
        if (scheduled := self._scheduled()) != before:
            self._warn_of(set(scheduled).difference(before))

    def _warn_of(self, items: set[Any]) -> None:
        new = (item.func for item in items)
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
