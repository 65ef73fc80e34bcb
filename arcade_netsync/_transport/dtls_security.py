"""The DTLS form of `Security`. Only this module leads to OpenSSL and cryptography."""

import os

from . import keys
from .dtls import Channel
from .listener import Listener
from .network import Socket
from .secure import Key


class DtlsKey:
    """A server's P-256 key."""

    def __init__(self, private: keys.PrivateKey, voucher: bytes = b"") -> None:
        self.fingerprint = keys.fingerprint_of(private.public_key())
        self.public_bytes = keys.public_bytes(private)
        self._private, self._voucher = private, voucher

    def sign(self, text: bytes) -> bytes:
        return keys.sign(self._private, text)

    def accept_on(self, socket: Socket) -> Listener:
        return Listener(socket, self._private, self._voucher)

    def vouched_for(self, match_key: Key) -> "DtlsKey":
        signature = match_key.sign(keys.voucher_text(self.fingerprint))
        return DtlsKey(self._private, match_key.public_bytes + signature)

    def derive_secret(self, salt: bytes) -> bytes:
        return keys.derive_secret(self._private, salt)


class DtlsSecurity:
    """DTLS 1.2, with a self-signed certificate that clients know by its fingerprint."""

    def dial(self) -> Channel:
        return Channel.dial()

    def load_key(self, file: str | os.PathLike[str] | None) -> DtlsKey:
        return DtlsKey(keys.load_key(file))

    def key_from(self, secret: bytes) -> DtlsKey:
        return DtlsKey(keys.key_from(secret))

    def identity_of(self, secret: bytes) -> str:
        return keys.identity_in(keys.proof_of(secret, b""))

    def signer(self, public_bytes: bytes, signature: bytes, text: bytes) -> str | None:
        key = keys.signer(public_bytes, signature, text)
        return None if key is None else keys.fingerprint_of(key)
