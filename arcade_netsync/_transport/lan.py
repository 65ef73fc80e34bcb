"""Talking to the machines on the same local network, and to no others."""

import ipaddress
import math

from .address import LAN_PORT, Address
from .network import LocalNetwork
from .silence import try_send

# Seconds for which the list of subnets is trusted. Asking the system can take milliseconds.
SUBNETS_LIFETIME = 3.0
# Datagrams taken in one frame, so that a noisy neighbour cannot slow the game.
MAX_PER_FRAME = 256


class LanSocket:
    """Broadcasts to each subnet that this machine is on, and hears only from those.

    One datagram to 255.255.255.255 would not do: it needs a default route, and a VPN takes it.
    """

    def __init__(self, network: LocalNetwork, port: int = 0) -> None:
        # Why the last broadcast reached no other machine, if the system said so.
        self.send_error: OSError | None = None
        self._network = network
        self._socket = network.open_broadcast(port)
        self._subnets: list[ipaddress.IPv4Network] = []
        self._now, self._listed_at = 0.0, -math.inf

    def receive(self, now: float) -> list[tuple[bytes, Address]]:
        self._now = now
        arrivals = self._socket.receive(now)[:MAX_PER_FRAME]
        return [(data, sender) for data, sender, _ in arrivals if self._is_local(sender[0])]

    def broadcast(self, data: bytes) -> None:
        errors = []
        for subnet in self._current_subnets():
            if subnet.num_addresses > 2:  # A point-to-point link has no broadcast address.
                error = try_send(self._socket, data, (str(subnet.broadcast_address), LAN_PORT))
                if not subnet.is_loopback:
                    errors.append(error)
        # Most machines have an adapter that is unplugged, so one refusal means nothing.
        self.send_error = errors[0] if errors and all(errors) else None

    def close(self) -> None:
        self._socket.close()

    def _is_local(self, host: str) -> bool:
        ip = ipaddress.IPv4Address(host)
        # A known neighbour costs no fresh list, so a listed match is not slowed by being seen.
        return any(ip in subnet for subnet in self._subnets) or any(
            ip in subnet for subnet in self._current_subnets()
        )

    def _current_subnets(self) -> list[ipaddress.IPv4Network]:
        if self._now - self._listed_at > SUBNETS_LIFETIME:
            self._listed_at = self._now
            self._subnets = list(dict.fromkeys(each.network for each in self._network.subnets()))
        return self._subnets
