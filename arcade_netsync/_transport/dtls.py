"""One DTLS association on memory buffers.

The client resends its last flight on our clock, and the server answers a repeat with its own last
flight. OpenSSL has a retransmit timer too, which reads the wall clock and cannot be switched off,
so what that timer resends is thrown away.
"""

import functools
import os

from OpenSSL import SSL

from .._limits import MAX_DATAGRAM
from .keys import fingerprint_of, proof_of, prover, vouching_fingerprint
from .secure import PACKET, HandshakeFailed

CHANGE_CIPHER, HANDSHAKE, APPLICATION_DATA = 20, 22, PACKET
RECORD_HEADER = 13
# Newer versions send a first flight that does not fit in one datagram.
DTLS_1_2 = 0xFEFD
# ChaCha20 comes first because its records are 8 bytes shorter.
CIPHERS = b"ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-ECDSA-AES128-GCM-SHA256"
# The type, version and epoch that open every record of an established association.
_DATA_PREFIX = bytes([APPLICATION_DATA, 0xFE, 0xFD, 0, 1])
# A header, the longest nonce and tag, and one byte. OpenSSL treats some shorter ones as fatal.
_SHORTEST_RECORD = RECORD_HEADER + 24 + 1
_SHORTEST_PLAINTEXT = 9
_PROOF_LABEL = b"EXPERIMENTAL arcade_netsync identity"
# The header of a flight's first message. It holds the message's number, so it names the flight.
_FIRST_MESSAGE = slice(RECORD_HEADER, RECORD_HEADER + 12)


def new_context() -> SSL.Context:
    context = SSL.Context(SSL.DTLS_METHOD)
    context.set_min_proto_version(DTLS_1_2)
    context.set_max_proto_version(DTLS_1_2)
    context.set_cipher_list(CIPHERS)
    context.set_options(SSL.OP_NO_QUERY_MTU | SSL.OP_NO_TICKET | SSL.OP_NO_RENEGOTIATION)
    context.set_session_cache_mode(SSL.SESS_CACHE_OFF)
    return context


_client_context = functools.cache(new_context)


class Channel:
    """One end of a DTLS association, which works on memory and has no socket."""

    def __init__(self, context: SSL.Context) -> None:
        self.ssl = SSL.Connection(context)
        self.ssl.set_ciphertext_mtu(MAX_DATAGRAM)
        self.established = False
        self.last_flight = b""

    @classmethod
    def dial(cls) -> "Channel":
        channel = cls(_client_context())
        channel.ssl.set_connect_state()
        channel.shake(b"")
        return channel

    @property
    def peer_fingerprint(self) -> str | None:
        certificate = self.ssl.get_peer_certificate(as_cryptography=True)
        return fingerprint_of(certificate.public_key()) if certificate else None

    @property
    def match_fingerprint(self) -> str | None:
        certificate = self.ssl.get_peer_certificate(as_cryptography=True)
        return vouching_fingerprint(certificate) if certificate else None

    def shake(self, data: bytes) -> bool:
        """Take a handshake datagram. True if it led to a new `last_flight`."""
        if data:
            self.ssl.bio_write(data)
        try:
            self.ssl.do_handshake()
            self.established = True
        except SSL.WantReadError:
            pass
        except SSL.Error as error:
            raise HandshakeFailed from error
        flight = self.drain()
        if flight[_FIRST_MESSAGE] == self.last_flight[_FIRST_MESSAGE]:
            # OpenSSL's timer ran out, and it put the old flight in front of any new one.
            flight = flight[len(self.last_flight) :]
        if flight:
            self.last_flight = flight
        return bool(flight)

    def prove(self, secret: bytes) -> bytes:
        return proof_of(secret, self._binding(self.peer_fingerprint))

    def identify(self, proof: bytes) -> str | None:
        own = self.ssl.get_certificate(as_cryptography=True)
        return prover(proof, self._binding(fingerprint_of(own.public_key()) if own else None))

    def _binding(self, server: str | None) -> bytes:
        """What only the two ends of this association have (RFC 5705), and who its server is."""
        try:
            exported = self.ssl.export_keying_material(_PROOF_LABEL, 32)
        except SSL.Error:  # The peer has wrecked the association.
            exported = os.urandom(32)
        return _PROOF_LABEL + exported + str(server).encode()

    def drain(self) -> bytes:
        try:
            return self.ssl.bio_read(8 * MAX_DATAGRAM)
        except SSL.WantReadError:
            return b""

    def encrypt(self, packet: bytes) -> bytes:
        """The datagram for a packet, or nothing if the peer has wrecked the association."""
        try:
            self.ssl.send(packet.ljust(_SHORTEST_PLAINTEXT, b"\0"))
            return self.ssl.bio_read(2048)
        except SSL.Error:
            return b""

    def decrypt(self, data: bytes) -> bytes | None:
        """The packet in a datagram, or None if it is forged, damaged or a replay."""
        size = len(data)
        if (
            not _SHORTEST_RECORD <= size <= MAX_DATAGRAM
            or not data.startswith(_DATA_PREFIX)
            or data[11] << 8 | data[12] != size - RECORD_HEADER
        ):
            return None
        try:
            self.ssl.bio_write(data)
            return self.ssl.recv(2048)
        except SSL.Error:
            return None
