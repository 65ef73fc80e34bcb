"""A browser's connection, which has no encryption of its own: only TLS can protect it.

A browser has no DTLS. Its WebSocket carries datagrams, which open with one of these bytes:

- `HELLO`, alone. The server answers with it and its fingerprint.
- `PACKET`, and a packet as it is.
- `LOADING`, and a proof. The page sends it while Python starts again, after a reload.
"""

import hashlib

from .._limits import MAX_DATAGRAM
from .identity import SECRET_BYTES
from .secure import PACKET, HandshakeFailed

HELLO, LOADING = b"\x16", b"\x18"
_PACKET = bytes([PACKET])
_FINGERPRINT_BYTES = 32


class PlainConnection:
    """A `SecureConnection` in form only. The server's end is given its fingerprint."""

    match_fingerprint = None

    def __init__(self, fingerprint: str | None = None) -> None:
        self.peer_fingerprint = fingerprint
        self.established = fingerprint is not None
        self.last_flight = HELLO + bytes.fromhex(fingerprint or "")

    def shake(self, data: bytes) -> bool:
        if data[:1] != HELLO or len(data) != 1 + _FINGERPRINT_BYTES:
            raise HandshakeFailed
        self.peer_fingerprint, self.established = data[1:].hex(), True
        return False

    def prove(self, secret: bytes) -> bytes:
        """A browser keeps a secret for each site, and that site's own page can read it anyway."""
        return secret

    def identify(self, proof: bytes) -> str | None:
        return identity_of(proof)

    def encrypt(self, packet: bytes) -> bytes:
        return _PACKET + packet

    def decrypt(self, data: bytes) -> bytes | None:
        return data[1:] if len(data) <= MAX_DATAGRAM else None


def identity_of(proof: bytes) -> str | None:
    """Without the prefix, a desktop player's public key would be a proof of their identity."""
    if len(proof) != SECRET_BYTES:
        return None
    return hashlib.sha256(b"browser " + proof).hexdigest()[:32]
