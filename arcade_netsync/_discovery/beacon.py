"""Answering the finders on the local network. A host says nothing until it is asked."""

from collections.abc import Callable

from .._relay.messages import MAX_LISTING_BYTES
from .._transport.address import LAN_PORT, as_seen_from, is_loopback
from .._transport.lan import LanSocket
from .._transport.network import LocalNetwork, Socket

# An answer is this and a listing.
ANSWER = b"netsync!"


def query_for(game: bytes) -> bytes:
    """It is padded to the longest answer, so a forged query gains its sender nothing."""
    return (b"netsync?" + game).ljust(len(ANSWER) + MAX_LISTING_BYTES, b"\0")


class Beacon:
    """Hears queries on a port that all servers share, and answers from the match's own socket.

    The answer's source is thus the address to join.
    """

    def __init__(
        self, network: LocalNetwork, socket: Socket, game: bytes, listing: Callable[[], bytes]
    ) -> None:
        self._lan = LanSocket(network, LAN_PORT)
        self._socket, self._query, self._listing = socket, query_for(game), listing

    def update(self, now: float) -> None:
        local = self._socket.address
        for data, finder in self._lan.receive(now):
            if data != self._query or (is_loopback(local[0]) and not is_loopback(finder[0])):
                continue
            if (address := as_seen_from(local, finder)) is not None:
                self._socket.send(ANSWER + self._listing(), address)

    def close(self) -> None:
        self._lan.close()
