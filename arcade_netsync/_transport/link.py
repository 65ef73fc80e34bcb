"""A bad network, simulated in front of any socket."""

import heapq
import itertools
import math
import random
from dataclasses import KW_ONLY, dataclass, fields

from .._errors import UsageError
from .address import Address
from .network import Arrival, Socket
from .virtual import ROUNDING

# Seconds of traffic that a saturated link queues before it drops, like a home router.
ROUTER_QUEUE = 0.5
# Seconds. Anything longer was almost surely meant as milliseconds.
MAX_DELAY = 5.0


@dataclass(frozen=True)
class Link:
    """A bad network to test on. Assign a new one to `manager.link` to change it during play.

    Attributes:
        rtt: Seconds added to the round trip, half of them each way.
        jitter: Each datagram is up to this many seconds early or late, each way.
        loss: The fraction of datagrams lost, each way. 1 cuts the link.
        burst: How many datagrams in a row a loss takes, on average.
        duplicate: The fraction of datagrams that arrive twice.
        bandwidth: Bytes a second that fit through, each way. None is no limit.
        spike: Seconds for which datagrams are held back, as when Wi-Fi scans.
        outage: Seconds for which every datagram is lost.
        every: Seconds from one spike or outage to the next.
    """

    rtt: float = 0.0
    jitter: float = 0.0
    loss: float = 0.0
    _: KW_ONLY
    burst: float = 1.0
    duplicate: float = 0.0
    bandwidth: float | None = None
    spike: float = 0.0
    outage: float = 0.0
    every: float = 5.0

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if name == "bandwidth" and value is None:
                continue
            if not isinstance(value, int | float) or not 0 <= value < math.inf:
                raise UsageError(f"Link's {name} must be a number, 0 or more, not {value!r}.")
            if name in ("loss", "duplicate") and value > 1:
                raise UsageError(f"Link's {name} is a fraction: write {value / 100} for {value}%.")
            if name in ("rtt", "jitter", "spike") and value > MAX_DELAY:
                raise UsageError(
                    f"Link's {name} is in seconds, at most {MAX_DELAY:g}: "
                    f"write {value / 1000} for {value} ms."
                )
        if self.burst < 1 or self.every <= 0 or self.bandwidth == 0:
            raise UsageError("Link's burst must be 1 or more, and its every and bandwidth above 0.")


class LinkConditioner:
    """The link that one manager's sockets share, and its dice."""

    def __init__(self, link: Link | None, seed: object = None) -> None:
        self.link = link
        self.random = random.Random(None if seed is None else repr(seed))


class _Direction:
    """One way of a simulated link, with its own run of losses and its own queue."""

    def __init__(self, dice: random.Random) -> None:
        self._dice = dice
        self._losing = False
        self._busy_until = 0.0

    def delays(self, link: Link, now: float, size: int) -> list[float]:
        """Seconds until each copy of a datagram arrives: none, one or two."""
        until_next = link.every - now % link.every
        if until_next <= link.outage or self._lost(link):
            return []
        held = until_next if until_next <= link.spike else 0.0
        if link.bandwidth:
            queued = max(self._busy_until - now, 0.0)
            if queued > ROUTER_QUEUE:
                return []
            self._busy_until = now + queued + size / link.bandwidth
            held = max(held, self._busy_until - now)
        copies = 2 if self._dice.random() < link.duplicate else 1
        return [
            held + max(link.rtt / 2 + self._dice.uniform(-link.jitter, link.jitter), 0.0)
            for _ in range(copies)
        ]

    def _lost(self, link: Link) -> bool:
        chance = link.loss
        if link.burst > 1 and 0 < chance < 1:
            ending = 1 / link.burst
            chance = 1 - ending if self._losing else ending * chance / (1 - chance)
        self._losing = self._dice.random() < chance
        return self._losing


class LinkedSocket:
    """A socket whose traffic passes through the conditioner in both directions."""

    def __init__(self, inner: Socket, conditioner: LinkConditioner) -> None:
        self.inner = inner
        self._conditioner = conditioner
        self._up, self._down = _Direction(conditioner.random), _Direction(conditioner.random)
        self._incoming: list[tuple[float, int, bytes, Address]] = []
        self._serials = itertools.count()
        self._now = 0.0

    @property
    def address(self) -> Address:
        return self.inner.address

    @property
    def send_error(self) -> OSError | None:
        return self.inner.send_error

    def receive(self, now: float) -> list[Arrival]:
        self._now = now
        arrivals, link, incoming = self.inner.receive(now), self._conditioner.link, self._incoming
        if link is not None:
            for data, sender, arrived in arrivals:
                for delay in self._down.delays(link, arrived, len(data)):
                    heapq.heappush(incoming, (arrived + delay, next(self._serials), data, sender))
            arrivals = []
        while incoming and incoming[0][0] <= now + ROUNDING:
            due, _, data, sender = heapq.heappop(incoming)
            arrivals.append((data, sender, due))
        return arrivals

    def send(self, data: bytes, to: Address, delay: float = 0.0) -> None:
        link = self._conditioner.link
        if link is None:
            self.inner.send(data, to, delay)
        else:
            for extra in self._up.delays(link, self._now, len(data)):
                self.inner.send(data, to, delay + extra)

    def close(self) -> None:
        self.inner.close()
