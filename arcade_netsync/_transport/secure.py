"""What the core needs from a secure connection, whichever form provides it."""

import os
from typing import Protocol, runtime_checkable

from .._errors import UsageError
from .address import Address
from .network import Socket
from .pasted import unwrapped

# The first byte of a datagram that carries a packet. Any other belongs to a handshake.
PACKET = 23


class HandshakeFailed(Exception):
    """The other end does not speak our handshake."""


class SecureConnection(Protocol):
    """One end of an association. It turns packets into datagrams and back, and has no socket.

    Attributes:
        established: Whether the handshake is over, so that packets can pass.
        last_flight: Our latest datagram of the handshake. The client repeats it until answered.
    """

    established: bool
    last_flight: bytes

    @property
    def peer_fingerprint(self) -> str | None:
        """The server's key in short, once established."""

    @property
    def match_fingerprint(self) -> str | None:
        """That of the match's own key, if one has vouched for the server's."""

    def shake(self, data: bytes) -> bool:
        """Take a handshake datagram. True if it led to a new `last_flight`.

        Raises:
            HandshakeFailed: This association is of no further use.
        """

    def prove(self, secret: bytes) -> bytes:
        """On the client: what shows that we hold an identity's secret. At most 96 bytes.

        The server must learn nothing from it that another server would accept.
        """

    def identify(self, proof: bytes) -> str | None:
        """On the server: 32 hexadecimal digits that stand for that secret. None if it is false."""

    def encrypt(self, packet: bytes) -> bytes:
        """The datagram for a packet, or nothing if the peer has wrecked the association."""

    def decrypt(self, data: bytes) -> bytes | None:
        """The packet in a datagram, or None if it is forged, damaged or a replay."""


class Acceptor(Protocol):
    """A server's side of handshakes.

    Attributes:
        dropped: How many datagrams it has thrown away.
    """

    fingerprint: str
    dropped: int

    @property
    def busy(self) -> bool:
        """Whether any handshake is unfinished."""

    def begin_frame(self, now: float) -> None: ...

    def receive(self, data: bytes, sender: Address) -> SecureConnection | None:
        """Take a handshake datagram. Returns the connection that it established, if any."""

    def forget(self, address: Address) -> None:
        """Stop answering repeats: the client has shown that it has our last flight."""


class Key(Protocol):
    """A server's key.

    Attributes:
        public_bytes: Its public half, as a relay is shown it.
    """

    fingerprint: str
    public_bytes: bytes

    def sign(self, text: bytes) -> bytes: ...

    def accept_on(self, socket: Socket) -> Acceptor: ...

    def vouched_for(self, match_key: "Key") -> "Key":
        """The same key, but its clients also learn a `match_fingerprint`."""

    def derive_secret(self, salt: bytes) -> bytes:
        """32 bytes that tell nothing of the key, and are the same each time."""


@runtime_checkable
class Dialling(Protocol):
    """All that a client needs. A network that has this brings its own form of connection."""

    def dial(self) -> SecureConnection:
        """A client's end, with its first flight ready."""


class Security(Dialling, Protocol):
    """One form of secure connection."""

    def load_key(self, file: str | os.PathLike[str] | None) -> Key:
        """The key in `file`, which is created if missing. With no file, a key for this run only."""

    def key_from(self, secret: bytes) -> Key:
        """The same key for whoever has that secret."""

    def identity_of(self, secret: bytes) -> str:
        """What `identify` returns for a proof of that secret."""

    def signer(self, public_bytes: bytes, signature: bytes, text: bytes) -> str | None:
        """The fingerprint of that key, if it did sign `text`."""


def parse_fingerprint(text: str) -> str:
    digits = "".join(unwrapped(str(text)).lower().split()).replace(":", "").removeprefix("sha256")
    if len(digits) != 64 or digits.strip("0123456789abcdef"):
        raise UsageError(
            f"{text!r} is not a fingerprint. Copy all 64 hexadecimal digits from the server's log."
        )
    return digits
