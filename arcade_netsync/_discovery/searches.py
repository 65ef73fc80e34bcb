"""Asking for listed matches again and again: on the local network, and at a relay."""

import contextlib
import math

from .._errors import Malformed
from .._limits import MAX_FRAME
from .._relay import messages
from .._relay.contact import PATIENCE, RelayContact
from .._relay.locator import RelayLocator
from .._transport.address import format_address
from .._transport.family_sockets import FamilySockets
from .._transport.lan import LanSocket
from .._transport.network import LocalNetwork
from .._transport.relay_name import RelayName
from .._transport.silence import local_cause
from .._wire.packing import shaped
from .beacon import ANSWER, query_for
from .listing import Listing

# Seconds between two queries.
LAN_INTERVAL, RELAY_INTERVAL = 0.3, 0.75
# Queries that a match may miss before it leaves the list. Wi-Fi loses many broadcasts.
LAN_MISSES, RELAY_MISSES = 6, 3
# Matches that one search holds, so that false answers fill no memory.
MAX_FOUND = 256


class Sightings:
    """The matches that have answered lately, each under its address or code."""

    def __init__(self, interval: float, misses: int) -> None:
        self.listings: dict[str, Listing] = {}
        self._interval, self._most_misses = interval, misses
        self._misses: dict[str, int] = {}
        self._last_query = -math.inf

    def add(self, place: str, listing: Listing) -> None:
        if place in self.listings or len(self.listings) < MAX_FOUND:
            self.listings[place], self._misses[place] = listing, 0

    def start_round(self, now: float) -> bool:
        """Whether a query is due. Rounds are counted, not seconds, so our stall drops nobody."""
        if now - self._last_query < self._interval:
            return False
        self._last_query = now
        for place in list(self._misses):
            self._misses[place] += 1
            if self._misses[place] > self._most_misses:
                del self._misses[place], self.listings[place]
        return True


class LanSearch:
    """Broadcasts a query, and notes who answers."""

    def __init__(self, network: LocalNetwork, game: bytes) -> None:
        self.found = Sightings(LAN_INTERVAL, LAN_MISSES)
        self._lan, self._query = LanSocket(network), query_for(game)

    @property
    def problem(self) -> str | None:
        cause = None if self.found.listings else local_cause(self._lan.send_error)
        return cause and f"Cannot search the local network. {cause}"

    def update(self, now: float) -> None:
        for data, sender in self._lan.receive(now):
            if data.startswith(ANSWER):
                with contextlib.suppress(Malformed):
                    self.found.add(format_address(sender), Listing.decode(data[len(ANSWER) :]))
        if self.found.start_round(now):
            self._lan.broadcast(self._query)

    def close(self) -> None:
        self._lan.close()


class RelaySearch:
    """Asks a relay for its list."""

    def __init__(self, network: LocalNetwork, relay: RelayName, game: bytes) -> None:
        self.found = Sightings(RELAY_INTERVAL, RELAY_MISSES)
        self._socket, self._game = FamilySockets(network), game
        self._contact = RelayContact(self._socket, network, RelayLocator(network, relay))
        self._now = self._waited = 0.0

    @property
    def problem(self) -> str | None:
        failed = self._waited > PATIENCE or self._contact.out_of_ways
        return self._contact.complaint() if failed else None

    def update(self, now: float) -> None:
        self._waited += min(now - self._now, MAX_FRAME)
        self._now = now
        for message in self._contact.receive(now).messages:
            self._take(message)
        if self.found.start_round(now):
            self._ask()

    def close(self) -> None:
        self._contact.close()
        self._socket.close()

    def _ask(self) -> None:
        contact = self._contact
        contact.send(messages.Browse(contact.secret, contact.cookie, self._game))

    def _take(self, message: messages.Message) -> None:
        if isinstance(message, messages.Retry):
            self._ask()
        elif isinstance(message, messages.Rooms):
            self._waited = 0.0
            for room in message.rooms:
                with contextlib.suppress(Malformed):
                    code, listing = shaped(room, str, bytes)
                    if messages.is_code(code):
                        self.found.add(code, Listing.decode(listing))
