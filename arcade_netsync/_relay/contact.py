"""What hosts, guests and finders share in talking to a relay: cookies, replies and complaints."""

import secrets
from concurrent.futures import Future

from .._errors import NetworkError
from .._transport.address import Address, as_seen_from, format_address, is_loopback
from .._transport.network import Network, Socket
from .._transport.silence import local_cause, try_send
from . import messages
from .messages import Refusal

# Seconds without an answer after which the relay is said not to answer.
PATIENCE = 4.0
# Seconds without an answer after which the relay's next address is tried, or a new look-up.
NEXT_ADDRESS, NEXT_LOOKUP = 1.5, 10.0

_REFUSALS = {
    Refusal.NO_SUCH_CODE: (
        "No such code: the relay at {relay} knows no match {code}. Check the code, that the match "
        "is still on, and that its host uses the same relay."
    ),
    Refusal.OTHER_GAME: "The code {code} is for a match of another game. Run the same on both.",
    Refusal.FULL: "The relay is full ({relay}). Try again later, or use another relay.",
    Refusal.BUSY: "The relay is busy ({relay}). Try again in a moment.",
    Refusal.TAKEN: (
        "Another server holds the code {code} on the relay at {relay}. If it uses the same key "
        "file, stop it, or give each server a key file of its own."
    ),
}


class RelayContact:
    """One socket's conversation with a relay."""

    def __init__(self, socket: Socket, name: Address, address: Address | None = None) -> None:
        # Where the relay is, in the socket's own form. None until that is known.
        self.address = address
        self.secret = secrets.token_bytes(messages.ID_SIZE)
        self.cookie = messages.NO_COOKIE
        # Why the relay turned down the latest request, if it did.
        self.refusal: Refusal | None = None
        self._socket, self._name = socket, format_address(name)
        self._wrong_version = False
        self._send_error: OSError | None = None

    def send(self, request: messages.Request) -> None:
        if self.address is not None:
            self._send_error = try_send(self._socket, messages.encode(request), self.address)

    def read(self, data: bytes) -> messages.Message | None:
        """The message in a datagram from the relay's address. None if it is junk or forged."""
        if data == bytes([messages.WRONG_VERSION]):
            self._wrong_version = True
        message = messages.decode(data)
        if not isinstance(message, messages.Reply):
            return message
        if not secrets.compare_digest(message.secret, self.secret):
            return None
        self._wrong_version = False
        if isinstance(message, messages.Retry):
            # Several requests may be under way. Only the first answer needs acting on.
            fresh, self.cookie = message.cookie != self.cookie, message.cookie
            return message if fresh else None
        if isinstance(message, messages.Refused):
            self.refusal = Refusal(message.reason) if message.reason in _REFUSALS else None
        else:
            self.refusal = None
        return message

    def complaint(self, code: str = "") -> str:
        """Why the requests have come to nothing, for the player."""
        if self.refusal is not None:
            return _REFUSALS[self.refusal].format(relay=self._name, code=code)
        if self._wrong_version:
            return (
                f"The relay at {self._name} speaks another version of its protocol. "
                "Install the same release of arcade_netsync on both."
            )
        own_host, own_port = self._socket.address
        if self.address and is_loopback(own_host) and not is_loopback(self.address[0]):
            return (
                f"A server that listens on {own_host} cannot reach the relay at "
                f'{self._name}. Listen on ":{own_port}".'
            )
        cause = local_cause(self._send_error) or (
            "Check its address and that netsync-relay runs there. Some school and office networks "
            "let no UDP out: try another network, such as a phone's hotspot."
        )
        return f"The relay does not answer at {self._name}. {cause}"


class RelayLocator:
    """Finds an address of the relay that works, for a host or a finder that goes on trying."""

    def __init__(self, network: Network, name: Address) -> None:
        self.failure: NetworkError | None = None
        self._network, self._name = network, name
        self._lookup: Future[list[Address]] | None = network.resolve(name)
        self._addresses: list[Address] = []
        self._looked_up = self._turned = 0.0

    def address(self, now: float, last_heard: float, local: Address | None) -> Address | None:
        """The address to use now, from a socket that is bound to `local`, if there is one yet."""
        if self._lookup is not None and self._lookup.done():
            self._take(self._lookup, local)
            self._lookup, self._looked_up, self._turned = None, now, now
        elif self._lookup is None and now - max(last_heard, self._looked_up) > NEXT_LOOKUP:
            self._lookup = self._network.resolve(self._name)
        if now - max(last_heard, self._turned) > NEXT_ADDRESS:
            self._turned = now
            self._addresses = self._addresses[1:] + self._addresses[:1]
        return self._addresses[0] if self._addresses else None

    def _take(self, lookup: Future[list[Address]], local: Address | None) -> None:
        try:
            found = lookup.result()
        except NetworkError as error:
            self.failure = NetworkError(f"Cannot find the relay. {error}")
            return
        self.failure = None
        usable = found if local is None else [as_seen_from(local, each) for each in found]
        self._addresses = [each for each in usable if each is not None]
