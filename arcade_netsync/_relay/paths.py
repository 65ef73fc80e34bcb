"""Proving a direct path before anything more than a probe is sent along it.

Neither end of a circuit ever names an address to the other. Each probes the address that the relay
saw, and answers probes where they came from, with no more bytes than came.
"""

import hmac
import secrets

from .._transport.address import Address
from .messages import ID_SIZE


class Challenges:
    """A challenge for each address. Only who receives at that address can answer it."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def of(self, address: Address) -> bytes:
        return hmac.digest(self._key, repr(address[:2]).encode(), "sha256")[:ID_SIZE]

    def is_answered(self, address: Address, answer: bytes) -> bool:
        return hmac.compare_digest(self.of(address), answer)
