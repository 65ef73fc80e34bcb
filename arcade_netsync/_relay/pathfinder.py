"""Choosing the way to a relay, and changing it when it falls silent or a better one opens.

A way is tested by a *check*: a request with no cookie. The relay answers it with that way's cookie
and stores nothing, so a check moves no room and no circuit. The rules:

- The first way to answer is taken. UDP is tried from the start, and tunnels after `SILENCE`,
  or at once if this machine's last socket needed one.
- A way that has owed an answer for `SILENCE` is left for any that answers.
- Better ways are checked meanwhile: UDP before a tunnel, and the preferred family before the other.
- While the best way answers, or nothing is sent to the relay, nothing is checked.
"""

import math
import secrets

from .._limits import MAX_FRAME
from .._transport.address import Address, as_seen_from, is_loopback, unmapped
from .._transport.network import Network, Socket, TunnellingNetwork
from . import messages
from .locator import RelayLocator
from .ways import Tunnels, TunnelWay, UdpWay, Way

# Seconds for which an answer is owed before checks begin, and before the way counts as silent.
DOUBT, SILENCE = 0.3, 1.0
# Seconds between checks: while an answer is owed, and once `EAGER_FOR` seconds have brought none
# or only a better way is sought.
EAGER_INTERVAL, LAZY_INTERVAL, EAGER_FOR = 0.1, 0.5, 4.0
# Seconds without anything to send after which the relay is not needed, as on a direct path.
IDLE = 3.5
# Seconds for which a way that fell silent is passed over. They double each time, up to the second,
# since some firewalls let a few datagrams through and then no more.
FIRST_REST, LONGEST_REST = 2.0, 60.0

_TUNNEL_RANK = 2


class Pathfinder:
    """Keeps `way` on the best way that works.

    Attributes:
        way: The way to send by. None until one has answered.
        prefers_ipv6: Which family of the relay's addresses is the better.
        udp: The ways by UDP, each under the address that its datagrams come from.
    """

    def __init__(self, socket: Socket, network: Network, locator: RelayLocator) -> None:
        self.way: Way | None = None
        self.prefers_ipv6 = False
        self.udp: dict[Address, UdpWay] = {}
        tunnelling = network if isinstance(network, TunnellingNetwork) else None
        self.tunnels = Tunnels(tunnelling, locator.name.tunnel_urls)
        self._socket, self._locator = socket, locator
        self._addresses: list[Address] = []
        self._secret = secrets.token_bytes(messages.ID_SIZE)
        self._check = messages.encode(
            messages.Browse(self._secret, messages.NO_COOKIE, bytes(messages.ID_SIZE))
        )
        # The times below are on this clock, which leaves out our own stalls.
        self._clock = 0.0
        self._now: float | None = None
        self._owed_since: float | None = -SILENCE if locator.needs_tunnel else 0.0
        self._last_sent = self._last_heard = self._chosen_at = 0.0
        self._last_check = -math.inf

    @property
    def is_local(self) -> bool:
        """Whether the relay is on this machine."""
        named = self._locator.name.address[0]
        hosts = [named, *(each[0] for each in self._locator.addresses)]
        return named == "localhost" or any(map(is_loopback, hosts))

    @property
    def is_confined(self) -> bool:
        """Whether our socket is kept to this machine, which no tunnel may undo unasked."""
        return is_loopback(self._socket.address[0]) and not (
            self._locator.name.url or self.is_local
        )

    def receive_tunnelled(self, now: float) -> list[tuple[bytes, TunnelWay, float]]:
        """Start the frame, and read the tunnels."""
        self._clock += 0.0 if self._now is None else min(now - self._now, MAX_FRAME)
        self._now = now
        return self.tunnels.receive(now, self._clock)

    def update(self, now: float) -> None:
        """End the frame: open tunnels and send checks, as far as they are needed."""
        clock = self._clock
        idle = clock - self._last_sent > IDLE
        if isinstance(self.way, TunnelWay) and not self.tunnels.is_alive(self.way):
            self.way, self._owed_since = None, clock - SILENCE
        self._locate(now, satisfied=idle or (isinstance(self.way, UdpWay) and not self.silent))
        if idle:
            self._owed_since = None
            return self.tunnels.settle_on(self.way, clock)
        if (self.silent or (self._locator.found_none and not self.way)) and not self.is_confined:
            self.tunnels.open(clock)
        doubted = self.way is None or self._owed >= DOUBT
        eager = doubted and self._owed < EAGER_FOR
        if clock - self._last_check >= (EAGER_INTERVAL if eager else LAZY_INTERVAL):
            for way in self._all_ways() if doubted else filter(self._is_better, self.udp.values()):
                self._last_check = clock
                way.send(self._check)

    def send(self, data: bytes, delay: float = 0.0, *, is_request: bool = False) -> None:
        """A request is owed an answer. So is other data, once nothing has come back for a while."""
        self._last_sent = clock = self._clock
        if self._owed_since is None and (is_request or clock - self._last_heard > DOUBT):
            self._owed_since = clock if is_request else clock - DOUBT
        if self.way is not None:
            self.way.send(data, delay)

    def heard_data(self) -> None:
        """It does not settle what is owed, since a way can be cut in one direction only."""
        self._last_heard = self._clock

    def heard_answer(self, way: Way) -> None:
        if way is self.way:
            self._owed_since, self._last_heard = None, self._clock
            self.tunnels.settle_on(way, self._clock)

    def take_check(self, reply: messages.Reply, way: Way) -> bool:
        """Act on a reply if it answers a check. True if we have moved to that way."""
        if not (isinstance(reply, messages.Retry) and reply.secret == self._secret):
            return False
        way.cookie = reply.cookie
        wanted = self.way is None or self.silent or self._is_better(way)
        moved = wanted and way is not self.way and way in self._all_ways()
        if moved:
            self._move_to(way)
        self.heard_answer(way)
        return moved

    @property
    def _owed(self) -> float:
        return 0.0 if self._owed_since is None else self._clock - self._owed_since

    @property
    def silent(self) -> bool:
        """Whether the relay has owed an answer for too long."""
        return self._owed >= SILENCE

    def _all_ways(self) -> list[Way]:
        in_use = [self.way] if isinstance(self.way, TunnelWay) else []
        return [*self.udp.values(), *in_use, *self.tunnels.trying]

    def _is_better(self, way: Way) -> bool:
        rested = isinstance(way, UdpWay) and self._clock >= way.rests_until
        return rested and self._rank(way) < self._rank(self.way)

    def _rank(self, way: Way | None) -> int:
        """Lower is better."""
        if not isinstance(way, UdpWay):
            return _TUNNEL_RANK
        return (":" in unmapped(way.address)[0]) != self.prefers_ipv6

    def _move_to(self, way: Way) -> None:
        left, clock = self.way, self._clock
        if isinstance(left, UdpWay) and self.silent:
            served_well = clock - self._chosen_at > LONGEST_REST
            left.rest = FIRST_REST if served_well else max(2 * left.rest, FIRST_REST)
            left.rest = min(left.rest, LONGEST_REST)
            left.rests_until = clock + left.rest
        self.way, self._chosen_at = way, clock
        self._locator.needs_tunnel = isinstance(way, TunnelWay)

    def _locate(self, now: float, satisfied: bool) -> None:
        self._locator.update(now, satisfied)
        if self._addresses is self._locator.addresses:
            return
        self._addresses, local = self._locator.addresses, self._socket.address
        # A socket that is bound to nothing yet can take any address as it stands.
        usable = (as_seen_from(local, each) if local[0] else each for each in self._addresses)
        self.udp = {
            each: self.udp.get(each) or UdpWay(self._socket, each) for each in usable if each
        }
