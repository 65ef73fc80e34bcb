"""Learning which of our addresses a datagram was sent to, and answering from that address.

Both travel as ancillary data beside the datagram: IP_PKTINFO, or IPV6_PKTINFO of RFC 3542. Python
on Windows has no `recvmsg`, so there the system always chooses the address.
"""

import functools
import socket
import struct
import sys

# A level, a type and its bytes, as `recvmsg` gives them and `sendmsg` takes them.
Ancillary = list[tuple[int, int, bytes]]

# Bytes that hold either structure with its header.
BUFFER_SIZE = 64
# Python names this option only from 3.12 on.
_IP_PKTINFO = {"linux": 8, "darwin": 26}.get(sys.platform)
# struct in_pktinfo: the interface, the address to send from, the address that was sent to.
_IPV4_INFO = struct.Struct("I4s4s")
# struct in6_pktinfo: our address, the interface.
_IPV6_INFO = struct.Struct("16sI")
# How an IPv4 address starts on a socket of both families.
_MAPPED = bytes(10) + b"\xff\xff"
# Leaves the choice of interface to the routing table.
_ANY_INTERFACE = 0


def request(udp: socket.socket) -> bool:
    """Ask for each datagram's destination. False if this system cannot tell."""
    if _IP_PKTINFO is None:
        return False
    try:
        if udp.family == socket.AF_INET6:
            udp.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, 1)
        else:
            udp.setsockopt(socket.IPPROTO_IP, _IP_PKTINFO, 1)
    except OSError:
        return False
    return True


@functools.lru_cache(maxsize=64)
def for_answer(level: int, kind: int, received: bytes) -> Ancillary:
    """Turn what came with a datagram into what makes an answer leave from its destination."""
    if level == socket.IPPROTO_IPV6:
        called, _ = _IPV6_INFO.unpack(received)
        if not called.startswith(_MAPPED):
            return [(level, kind, _IPV6_INFO.pack(called, _ANY_INTERFACE))]
        # A Mac hands this answer to IPv4, which ignores IPv6's options. Linux takes either.
        called = called.removeprefix(_MAPPED)
    else:
        _, _, called = _IPV4_INFO.unpack(received)
    assert _IP_PKTINFO is not None
    return [(socket.IPPROTO_IP, _IP_PKTINFO, _IPV4_INFO.pack(_ANY_INTERFACE, called, called))]
