"""Changes to interpolated sprites, which wait until those are drawn at their snapshot."""

import heapq
import itertools
from collections import deque
from collections.abc import Callable

from ..._errors import Malformed, NetworkError
from ..._game.values import UnknownClass
from ..._held_errors import HeldErrors

Change = Callable[[], None]


class Timeline:
    """A message may need the spawns and fields before it sooner. Looks can always wait."""

    def __init__(self, errors: HeldErrors) -> None:
        # Changes that were passed over, since the server's news did not fit.
        self.malformed = 0
        self._errors = errors
        self._serials = itertools.count()
        self._facts: list[tuple[int, int, Change]] = []
        self._looks: list[tuple[int, int, Change]] = []
        # For each snapshot that is still to be drawn: how far it settled things, and its index.
        self._settlers: deque[tuple[int, int]] = deque()

    def guarded(self, change: Change) -> None:
        """One bad record spoils only itself, and so does an exception in the game's code."""
        try:  # It costs less for each record than `with errors` does.
            self.checked(change)
        except Exception as error:
            if not self._errors.hold(error):
                raise

    def checked(self, change: Change) -> None:
        """The same, but the game's exceptions come out."""
        try:
            change()
        except UnknownClass as error:
            raise NetworkError(
                f"The server sent {error}. Import that class by name in the World's module.",
                kind="different_game",
            ) from None
        except Malformed:
            self.malformed += 1

    def note_settled(self, settled: int, index: int) -> None:
        self._settlers.append((settled, index))

    def add_fact(self, index: int, change: Change) -> None:
        heapq.heappush(self._facts, (index, next(self._serials), change))

    def add_look(self, index: int, change: Change) -> None:
        heapq.heappush(self._looks, (index, next(self._serials), change))

    def hurry(self, index: int) -> None:
        """What a lost snapshot had to say came with a later one, so that one is hurried too."""
        index = next((by for settled, by in self._settlers if settled >= index), index)
        self._run_due(self._facts, index)

    def catch_up(self, index: int) -> None:
        while self._settlers and self._settlers[0][1] <= index:
            self._settlers.popleft()
        if self._facts or self._looks:
            self._run_due(self._facts, index)
            self._run_due(self._looks, index)

    def _run_due(self, changes: list[tuple[int, int, Change]], index: int) -> None:
        while changes and changes[0][0] <= index:
            self.guarded(heapq.heappop(changes)[2])
