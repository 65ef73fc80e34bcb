"""A host's room on the relay: opening it, keeping it open, and opening it again."""

import math
from collections.abc import Callable

from .._limits import MAX_FRAME
from .._transport.codes import code_of
from .._transport.network import Network, Socket
from .._transport.relay_name import RelayName
from .._transport.secure import Key
from . import messages
from .contact import PATIENCE, RelayContact
from .locator import RelayLocator

# Seconds between registrations: as a rule, and while the last one is unanswered.
KEEP_ALIVE, RESEND = 1.0, 0.15
# A farewell is never acknowledged, so it is sent this many times.
FAREWELLS = 3


class Registration:
    """Keeps a room open for as long as the match lasts, through restarts and changes of address.

    Args:
        listing: Gives what the relay shows to finders. Empty bytes keep the room off the list.

    Attributes:
        code: The join code, once the relay has accepted it.
        is_quiet: While it is set, the room is not renewed.
    """

    def __init__(
        self,
        socket: Socket,
        network: Network,
        relay: RelayName,
        key: Key,
        game: bytes,
        listing: Callable[[], bytes],
        needs_tunnel: bool = False,
    ) -> None:
        self.code: str | None = None
        self.is_quiet = False
        self._listing = listing
        self.contact = RelayContact(socket, network, RelayLocator(network, relay, needs_tunnel))
        self._key, self._game = key, game
        self.claimed_code = code_of(key.fingerprint, game)
        # The signature of the claim, and the cookie that it covers.
        self._signature, self._signed_cookie = b"", messages.NO_COOKIE
        self._last_sent = -math.inf
        # Seconds for which the relay has owed us an acceptance. None while it owes none.
        self._waited: float | None = None
        self._now = 0.0

    @property
    def problem(self) -> str | None:
        """Why nobody can join by the code at the moment."""
        if self._waited is None or (self._waited < PATIENCE and not self.contact.out_of_ways):
            return None
        return self.contact.complaint(self.claimed_code)

    def update(self, now: float) -> None:
        if self._waited is not None:
            self._waited += min(now - self._now, MAX_FRAME)  # Our stall is not the relay's silence.
        self._now = now
        hurried = self._waited is not None and self.problem is None
        if now - self._last_sent >= (RESEND if hurried else KEEP_ALIVE) and not self.is_quiet:
            self._register()

    def take(self, message: messages.Message) -> None:
        """Act on a message from the relay."""
        now = self._now
        if isinstance(message, messages.Registered):
            self.code, self._waited = self.claimed_code, None
        elif isinstance(message, messages.Retry):
            self._register()
        elif isinstance(message, messages.UnknownCircuit) and now - self._last_sent >= RESEND:
            self._register()  # The relay has restarted, or our router gave us another port.

    def close(self) -> None:
        for _ in range(FAREWELLS):
            self.contact.send(messages.Unregister(self.contact.secret, self.contact.cookie))
        self.contact.close()

    def _register(self) -> None:
        secret, cookie, code = self.contact.secret, self.contact.cookie, self.claimed_code
        if cookie != self._signed_cookie:
            self._signature = self._key.sign(messages.claim(cookie, secret, code))
            self._signed_cookie = cookie
        proof = self._key.public_bytes, self._signature
        self.contact.send(
            messages.Register(secret, cookie, code, self._game, *proof, self._listing())
        )
        self._last_sent = self._now
        self._waited = self._waited or 0.0
