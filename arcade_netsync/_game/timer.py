"""A timer, as the game sees one."""

from __future__ import annotations

from typing import Protocol

from .._types import Value


class Timekeeper(Protocol):
    """What keeps a World's timers."""

    def remaining(self, timer: Timer) -> float: ...

    def cancel(self, timer: Timer) -> None: ...


class Timer:
    """What `self.net.after` and `self.net.every` return. Keep it in a plain attribute, or drop it.

    Timers run on the server. The one that a client gets, in code that runs on both, does nothing.
    """

    __slots__ = "_args", "_calls", "_keeper", "_method", "_repeats", "_serial", "_start", "_ticks"

    def __init__(
        self,
        keeper: Timekeeper,
        serial: int,
        start: int,
        ticks: float,
        repeats: bool,
        method: str,
        args: tuple[Value, ...],
    ) -> None:
        self._keeper = keeper
        # Its place among those that are due in one tick.
        self._serial = serial
        # The game's tick at its start, its length or interval, and its calls so far.
        self._start, self._ticks, self._calls = start, ticks, 0
        self._repeats = repeats
        # The name of the World's attribute, and values that a field can hold.
        self._method, self._args = method, args

    def __repr__(self) -> str:
        return f"<Timer {self._method}>"

    @property
    def remaining(self) -> float:
        """Seconds until its next call, or 0 if it has ended. Read it on the server."""
        return self._keeper.remaining(self)

    def cancel(self) -> None:
        """Stop it, from its own method too. It is safe to call on one that has ended."""
        self._keeper.cancel(self)
