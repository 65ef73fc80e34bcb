"""Exceptions from the game's code, held back until the library has finished its own work."""

import contextlib
import logging
from types import TracebackType

from ._errors import Malformed, NetworkError

log = logging.getLogger("arcade_netsync")

# Different exceptions of one frame that are kept. The first is raised, and the others are logged.
_MOST = 4
_ALREADY_HOLDING = contextlib.nullcontext()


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

    def holding(self) -> contextlib.AbstractContextManager[None]:
        return _ALREADY_HOLDING if self.is_holding else _Holding(self)

    def release(self, spared: int) -> list[Exception]:
        """Stop holding. Returns the first so many exceptions, and logs the others."""
        held, self._held, self.is_holding = list(self._held.values()), {}, False
        for error in held[spared:]:
            log.error("The game raised another exception in the same frame.", exc_info=error)
        return held[:spared]


class _Holding:
    """The outermost `holding()`. Every frame has one, and a generator would cost more."""

    def __init__(self, errors: HeldErrors) -> None:
        self._errors = errors

    def __enter__(self) -> None:
        self._errors.is_holding = True

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        is_held = error is None or (isinstance(error, Exception) and self._errors.hold(error))
        if held := self._errors.release(spared=1 if is_held else 0):
            raise held.pop()
