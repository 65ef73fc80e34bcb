"""Exceptions from the game's code, held back until the library has finished its own work."""

import contextlib
import logging
from collections.abc import Iterator
from types import TracebackType

from ._errors import Malformed, NetworkError

log = logging.getLogger("arcade_netsync")

# Different exceptions of one frame that are kept. The first is raised, and the others are logged.
_MOST = 4


class HeldErrors:
    """`with errors:` goes on after an exception, and the outermost `holding()` then raises it.

    Outside `holding()`, it holds nothing back.
    """

    def __init__(self) -> None:
        self._held: dict[tuple[type, str], Exception] = {}
        self.is_holding = False

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        return isinstance(error, Exception) and self.hold(error)

    def hold(self, error: Exception) -> bool:
        """False for one that must be raised now. What is a peer's fault ends the work at hand."""
        if not self.is_holding or isinstance(error, Malformed | NetworkError):
            return False
        if len(self._held) < _MOST:
            self._held.setdefault((type(error), repr(error)), error)
        return True

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        if self.is_holding:
            yield
            return
        self.is_holding = True
        try:
            with self:
                yield
        except BaseException:
            self._finish(spared=0)
            raise
        if held := self._finish(spared=1):
            raise held.pop()

    def _finish(self, spared: int) -> list[Exception]:
        held, self._held, self.is_holding = list(self._held.values()), {}, False
        for error in held[spared:]:
            log.error("The game raised another exception in the same frame.", exc_info=error)
        return held[:spared]
