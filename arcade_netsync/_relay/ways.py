"""The ways to a relay: UDP to each of its addresses, and tunnels."""

import math
from dataclasses import dataclass, field

from .._transport.address import Address
from .._transport.network import Socket, Tunnel, TunnelFailure, TunnellingNetwork
from .._transport.silence import try_send
from .messages import NO_COOKIE

# Seconds in which a new tunnel must bring the relay's answer.
OPENING_TIMEOUT = 10.0
# Seconds until a failed tunnel is tried again: at first, at most, and if the cause is lasting.
FIRST_RETRY, LONGEST_RETRY, LASTING_RETRY = 0.25, 4.0, 30.0
# Seconds for which a tunnel is still read once it has been left, for what was under way.
LINGER = 1.0


@dataclass(eq=False)
class UdpWay:
    """One of the relay's addresses.

    Attributes:
        cookie: The relay's proof of our address, which is another on each way.
        rest: Seconds for which it was last passed over, after it fell silent.
        rests_until: Until then it is taken only if nothing else works.
    """

    socket: Socket
    address: Address
    cookie: bytes = NO_COOKIE
    send_error: OSError | None = None
    rest: float = 0.0
    rests_until: float = 0.0

    def send(self, data: bytes, delay: float = 0.0) -> None:
        self.send_error = try_send(self.socket, data, self.address, delay)


@dataclass(eq=False)
class TunnelWay:
    """One connection to the relay, which is closed at `expires` unless it is in use."""

    tunnel: Tunnel
    expires: float
    cookie: bytes = NO_COOKIE

    def send(self, data: bytes, delay: float = 0.0) -> None:
        self.tunnel.send(data, delay)


Way = UdpWay | TunnelWay


@dataclass
class _Entrance:
    """One URL of the relay, and how the tries at it have gone."""

    url: str
    trying: TunnelWay | None = None
    failure: TunnelFailure | None = None
    next_try: float = 0.0
    retry: float = FIRST_RETRY


@dataclass
class Tunnels:
    """Opens tunnels to a relay's URLs side by side, and closes those that are not chosen."""

    network: TunnellingNetwork | None
    urls: list[str]
    _entrances: list[_Entrance] = field(default_factory=list)
    # The one that is in use, and those that linger.
    _kept: list[TunnelWay] = field(default_factory=list)

    @property
    def trying(self) -> list[TunnelWay]:
        return [each.trying for each in self._entrances if each.trying is not None]

    @property
    def failures(self) -> dict[str, TunnelFailure | None]:
        """How the last try at each URL failed. None while the first one lasts."""
        return {each.url: each.failure for each in self._entrances}

    @property
    def all_failed(self) -> bool:
        tried = bool(self._entrances) and all(self.failures.values())
        return self.network is None or not self.urls or (tried and not self._kept)

    def open(self, clock: float) -> None:
        """Start a try at each URL whose turn it is."""
        if self.network is None:
            return
        self._entrances = self._entrances or [_Entrance(url) for url in self.urls]
        for each in self._entrances:
            if each.trying is None and clock >= each.next_try:
                each.trying = TunnelWay(self.network.open_tunnel(each.url), clock + OPENING_TIMEOUT)

    def receive(self, now: float, clock: float) -> list[tuple[bytes, TunnelWay, float]]:
        """What has arrived. Tunnels that have failed or expired are then closed."""
        if not (self._kept or self._entrances):
            return []
        ways = self._kept + self.trying
        arrivals = [(data, way, at) for way in ways for data, at in way.tunnel.receive(now)]
        for way in ways:
            if way.tunnel.failure is not None or clock > way.expires:
                self._drop(way, clock)
        return arrivals

    def is_alive(self, way: TunnelWay) -> bool:
        return way in self._kept or way in self.trying

    def settle_on(self, chosen: Way | None, clock: float) -> None:
        """End all other tries. The tunnel that was in use lingers."""
        for way in self.trying:
            if way is chosen:
                self._kept.append(way)
            else:
                way.tunnel.close()
        for way in self._kept:
            way.expires = math.inf if way is chosen else min(way.expires, clock + LINGER)
        self._entrances = []

    def close(self) -> None:
        for way in self._kept + self.trying:
            way.tunnel.close()
        self._kept, self._entrances = [], []

    def _drop(self, way: TunnelWay, clock: float) -> None:
        way.tunnel.close()
        if way in self._kept:
            return self._kept.remove(way)
        entrance = next(each for each in self._entrances if each.trying is way)
        entrance.trying, entrance.failure = None, way.tunnel.failure or TunnelFailure("No answer.")
        entrance.next_try = clock + (LASTING_RETRY if entrance.failure.lasting else entrance.retry)
        entrance.retry = min(2 * entrance.retry, LONGEST_RETRY)
