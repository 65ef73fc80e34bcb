"""The addresses at which others on the local network can reach this machine."""

import socket

from .._transport.udp import UdpNetwork

# An address that is reserved for examples, so that only the default route leads to it.
_FAR_AWAY = "203.0.113.1", 9


def addresses_for_friends() -> list[str]:
    """This machine's addresses on its local networks, the likeliest first.

    That is the one which leads to the router, unless a VPN has taken the default route.
    """
    routed = _default_source()
    found = own_addresses()
    found.sort(key=lambda ip: (ip != routed, not ip.startswith("192.168.")))
    # An adapter gives itself such an address when it has found no network.
    return [ip for ip in found if not ip.startswith("169.254.")] or found


def own_addresses() -> list[str]:
    return [str(each.ip) for each in UdpNetwork().subnets() if not each.is_loopback]


def _default_source() -> str | None:
    """Connecting a UDP socket sends nothing: it only reads the routing table."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
            udp.connect(_FAR_AWAY)
            return str(udp.getsockname()[0])
    except OSError:
        return None
