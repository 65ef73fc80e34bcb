"""The messages for a client that is on its way from the last host."""

from .._game.peer import Peer
from .._limits import MAX_QUEUED_BYTES
from .._wire.connection import MESSAGES
from .session import Session


class Backlog:
    """Past the limit it keeps no more, and `post_to` then drops the client with a reason."""

    def __init__(self) -> None:
        self._messages: list[bytes] = []
        self._bytes = 0

    def add(self, data: bytes) -> None:
        if self._bytes <= MAX_QUEUED_BYTES:
            self._messages.append(data)
            self._bytes += len(data)

    def post_to(self, session: Session) -> None:
        for data in self._messages:
            session.post(MESSAGES, data)


def first_identity(peer: Peer) -> str:
    """That of the first player of its client."""
    return peer.identity.partition("+")[0]
