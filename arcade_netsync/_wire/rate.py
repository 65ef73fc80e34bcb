"""Token buckets, and the send budget that backs off when a link is saturated."""

from collections import deque

from .._limits import MAX_DATAGRAM

# Bytes a second that are never taken away, enough for a small game's snapshots.
MIN_RATE = 8000.0
# Seconds of round trip above the recent best, and the loss, that mean that a queue is filling.
QUEUE_DELAY, HEAVY_LOSS = 0.12, 0.3
# Seconds between two looks at the link, and how many looks remember its best round trip.
REVIEW, REMEMBERED = 0.25, 60
# Seconds of unused budget that may be saved up.
SAVINGS = 0.1
# The share of the budget that reliable lanes keep while snapshots have put it in debt.
RESERVED = 0.15


class Bucket:
    """Tokens that come back at `rate` a second, up to `burst`."""

    def __init__(self, rate: float, burst: float, now: float) -> None:
        self.rate, self.burst = rate, burst
        self.tokens = burst
        self._filled = now

    def refill(self, now: float) -> None:
        tokens = self.tokens + (now - self._filled) * self.rate
        self.tokens = tokens if tokens < self.burst else self.burst
        self._filled = now

    def take(self, now: float) -> bool:
        if self.tokens < 1:
            self.refill(now)
            if self.tokens < 1:
                return False
        self.tokens -= 1
        return True


class SendBudget(Bucket):
    """Bytes that may go to one peer now."""

    def __init__(self, ceiling: float, now: float) -> None:
        super().__init__(ceiling, _savings(ceiling), now)
        self._ceiling = ceiling
        self._round_trips: deque[float] = deque(maxlen=REMEMBERED)
        self._reviewed = now
        self._spent = 0
        self.reserve = Bucket(ceiling * RESERVED, 1, now)

    def spend(self, size: int) -> None:
        self.tokens -= size
        self._spent += size

    def adapt(self, now: float, rtt: float, loss: float) -> None:
        self.refill(now)
        elapsed = now - self._reviewed
        if elapsed < REVIEW or not rtt:
            return
        recent = self._round_trips
        draining = bool(recent) and rtt < recent[-1] - 0.01
        recent.append(rtt)
        if rtt - min(recent) <= QUEUE_DELAY and loss <= HEAVY_LOSS:
            self.rate = min(self.rate * 1.05 + 250, self._ceiling)
        elif not draining:
            used = min(self.rate, self._spent / elapsed)
            self.rate = min(max(used * 0.75, MIN_RATE), self._ceiling)
        self.burst, self.reserve.rate = _savings(self.rate), self.rate * RESERVED
        self._reviewed, self._spent = now, 0


def _savings(rate: float) -> float:
    return max(rate * SAVINGS, MAX_DATAGRAM)
