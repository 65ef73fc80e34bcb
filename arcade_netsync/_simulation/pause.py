"""Ticks are counted on through a pause, to keep the clocks together, but nothing is simulated."""

from typing import NamedTuple


class Pause(NamedTuple):
    """The last change between playing and pausing."""

    paused: bool = False
    # The last tick before that change, and the game's tick at the time.
    after: int = 0
    game_tick: int = 0

    def holds(self, tick: int) -> bool:
        return self.paused == (tick > self.after) and self != NEVER_PAUSED

    def game_tick_at(self, tick: int) -> int:
        return self.game_tick if self.holds(tick) else self.game_tick + tick - self.after


NEVER_PAUSED = Pause()
