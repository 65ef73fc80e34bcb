"""The server's side of DTLS handshakes. Nothing is stored for an address until it proves real."""

import hmac
import secrets
from collections import Counter
from dataclasses import dataclass

from OpenSSL import SSL

from .._limits import MAX_DATAGRAM
from .address import Address, household
from .dtls import CHANGE_CIPHER, HANDSHAKE, RECORD_HEADER, Channel, new_context
from .keys import PrivateKey, certify, fingerprint_of
from .network import Socket
from .secure import HandshakeFailed

# Work in one frame. A cookie costs 1, and a step with public-key maths about 16 times as much.
WORK_PER_FRAME, KEY_WORK = 128, 16
# Seconds for which a cookie is good (up to twice this), and that a handshake may take.
COOKIE_LIFETIME, HANDSHAKE_TIMEOUT = 30.0, 10.0
# Unfinished handshakes in all, and from one household, so that neither memory nor turns run out.
MAX_PENDING, MAX_PENDING_PER_HOUSEHOLD = 512, 64

_CLIENT_HELLO = 1
_CLIENT_RANDOM = slice(RECORD_HEADER + 14, RECORD_HEADER + 46)


@dataclass
class _Pending:
    """A handshake that has begun and not ended."""

    channel: Channel
    client_random: bytes
    started: float
    household: str


class Listener:
    """A server's side of DTLS handshakes."""

    def __init__(self, socket: Socket, key: PrivateKey, voucher: bytes = b"") -> None:
        self.fingerprint = fingerprint_of(key.public_key())
        self.dropped = 0
        self._socket = socket
        self._cookies = cookies = _Cookies()
        self._context = new_context()
        self._context.use_privatekey(key)
        self._context.use_certificate(certify(key, voucher))
        self._context.set_options(SSL.OP_COOKIE_EXCHANGE or 0)
        self._context.set_cookie_generate_callback(cookies.make)
        self._context.set_cookie_verify_callback(cookies.check)
        self._greeter: Channel | None = None
        self._pending: dict[Address, _Pending] = {}
        self._households: Counter[str] = Counter()
        self._work = 0

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def begin_frame(self, now: float) -> None:
        self._cookies.now, self._work = now, WORK_PER_FRAME
        for address, pending in list(self._pending.items()):
            if now - pending.started > HANDSHAKE_TIMEOUT:
                self.forget(address)

    def receive(self, data: bytes, sender: Address) -> Channel | None:
        """Take a datagram that is not application data. Returns a newly established channel."""
        pending = self._pending.get(sender)
        is_hello = _is_client_hello(data)
        if self._work <= 0:
            self.dropped += 1
        elif is_hello and (pending is None or pending.client_random != data[_CLIENT_RANDOM]):
            self._greet(data, sender)
        elif pending is None or not data or data[0] not in (HANDSHAKE, CHANGE_CIPHER):
            self.dropped += 1
        elif pending.channel.last_flight and (is_hello or pending.channel.established):
            self._work -= 1
            self._socket.send(pending.channel.last_flight, sender)
        else:
            self._advance(pending.channel, data, sender)
            return pending.channel if pending.channel.established else None
        return None

    def forget(self, address: Address) -> None:
        """Stop answering repeats: the client has shown that it has our last flight."""
        pending = self._pending.pop(address, None)
        if pending is not None:
            self._households -= Counter([pending.household])

    def _greet(self, hello: bytes, sender: Address) -> None:
        self._work -= 1
        channel, self._greeter = self._greeter or Channel(self._context), None
        channel.ssl.set_app_data(sender)
        channel.ssl.bio_write(hello)
        try:
            channel.ssl.DTLSv1_listen()
        except SSL.WantReadError:
            self._greeter = channel
            # The sender's address may be forged, so its owner gets no more than was sent.
            if 0 < len(reply := channel.drain()) <= len(hello):
                self._socket.send(reply, sender)
            else:
                self.dropped += 1
            return
        except SSL.Error:
            self.dropped += 1
            return
        self.forget(sender)
        home = household(sender)
        if len(self._pending) >= MAX_PENDING or self._households[home] >= MAX_PENDING_PER_HOUSEHOLD:
            self.dropped += 1
            return
        self._pending[sender] = _Pending(channel, hello[_CLIENT_RANDOM], self._cookies.now, home)
        self._households[home] += 1
        channel.ssl.set_ciphertext_mtu(MAX_DATAGRAM)
        self._advance(channel, b"", sender)

    def _advance(self, channel: Channel, data: bytes, sender: Address) -> None:
        self._work -= KEY_WORK
        try:
            if channel.shake(data):
                self._socket.send(channel.last_flight, sender)
        except HandshakeFailed:
            self.dropped += 1
            self.forget(sender)


class _Cookies:
    """Lets a client prove its address before any memory is spent on it."""

    def __init__(self) -> None:
        self.now = 0.0
        self._secret = secrets.token_bytes(32)

    def make(self, connection: SSL.Connection, age: int = 0) -> bytes:
        period = int(self.now // COOKIE_LIFETIME) - age
        text = repr((connection.get_app_data(), period)).encode()
        return hmac.digest(self._secret, text, "sha256")[:16]

    def check(self, connection: SSL.Connection, cookie: bytes) -> bool:
        return any(hmac.compare_digest(cookie, self.make(connection, age)) for age in (0, 1))


def _is_client_hello(data: bytes) -> bool:
    return (
        _CLIENT_RANDOM.stop < len(data) <= MAX_DATAGRAM
        and data[0] == HANDSHAKE
        and data[3:5] == b"\0\0"
        and data[RECORD_HEADER] == _CLIENT_HELLO
    )
