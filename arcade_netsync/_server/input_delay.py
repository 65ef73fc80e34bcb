"""Choosing how long every player's input is held back, so that rivals have it in time.

An input reaches a rival about a round trip too late, since the rival predicts ahead of the server.
The slowest link decides, and all get the same delay, which keeps it fair.
"""

from .._wire import notices
from .simulation import ServerSimulation

# Seconds between two looks at the links.
_REVIEW = 0.25
# Ticks by which the need must change before the delay follows.
_STEADY = 0.75
# Ticks for which an input waits for frames on its way. On a LAN that alone is not worth a delay.
_FRAMES = 2


class InputDelay:
    """Follows the links, up to the `input_delay` setting, and tells the clients."""

    def __init__(self, simulation: ServerSimulation, longest: float) -> None:
        self.seconds = 0.0
        self._simulation = simulation
        self._longest = longest
        self._next_review = 0.0

    def review(self, now: float) -> None:
        if not self._longest or now < self._next_review:
            return
        self._next_review = now + _REVIEW
        wanted = min(self._needed(), self._longest)
        is_at_an_end = wanted in (0, self._longest)
        is_far = abs(wanted - self.seconds) > _STEADY * self._simulation.dt
        if wanted != self.seconds and (is_far or is_at_an_end):
            self.seconds = wanted
            self._simulation.claims.input_delay = wanted / self._simulation.dt
            self._simulation.dispatcher.tell_everyone("delay", [notices.INPUT_DELAY, wanted])

    def _needed(self) -> float:
        simulation = self._simulation
        links = [each.connection for each in simulation.dispatcher.sessions if each.connected]
        bots = len(simulation.peers) - len(simulation.roster.players)
        if len(links) + bots < 2:
            return 0.0
        slowest = max((link.rtt + 2 * link.jitter for link in links), default=0.0)
        return slowest + _FRAMES * simulation.dt if slowest > simulation.dt / 2 else 0.0
