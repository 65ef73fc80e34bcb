"""`GameFinder`: the list of matches that a player can join."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .._errors import UsageError
from .._game.identity import game_id
from .._game.rules import Rules
from .._game.settings import Config
from .._game.world import World
from .._transport.address import is_loopback, parse_address
from .._transport.relay_name import RelayName
from .._transport.udp import UdpNetwork
from .listing import Listing, rules_id
from .searches import LanSearch, RelaySearch


@dataclass(frozen=True)
class FoundGame:
    """A listed match. All but its address is as its host tells it.

    Attributes:
        title: The host's `listed` setting, as one line of printable text.
        players: How many are in it. Bots do not count.
        max_players: How many it takes.
        needs_password: Whether `join` needs a `password`.
        compatible: Whether its rules and versions are this game's. If not, `join` is refused.
        address: What to pass to `join`: "host:port", or a code and its relay.
        code: Its join code, if the relay lists it. Otherwise None.
    """

    title: str
    players: int
    max_players: int
    needs_password: bool
    compatible: bool
    address: str
    code: str | None


class GameFinder:
    """Finds this game's listed matches, on the local network and at a relay. It never blocks.

    Call `update` once a frame, and `close` (or use `with`) when done.

    Args:
        world: The game's World class.
        relay: A relay's address or URL, to show the matches that are listed there too.

    Attributes:
        games: The matches that are on now: the compatible ones first, and then by title.
    """

    games: list[FoundGame]

    def __init__(self, world: type[World], relay: str | None = None) -> None:
        rules, network = Rules(world), UdpNetwork()
        relay = Config.of({"relay": relay}).relay
        self.games = []
        self._now, self._rules = 0.0, rules_id(rules)
        self._searches: list[LanSearch | RelaySearch] = [LanSearch(network, game_id(rules))]
        # What each search held when `games` was made.
        self._found: list[dict[str, Listing]] = []
        if relay:
            self._relay_name = RelayName.parse(relay)
            self._searches.append(RelaySearch(network, self._relay_name, game_id(rules)))

    def update(self, delta_time: float) -> None:
        """Read the answers that have come, ask again if it is time, and renew `games`."""
        if not isinstance(delta_time, int | float) or not 0 <= delta_time < math.inf:
            raise UsageError(
                f"update() takes the frame's delta_time in seconds, not {delta_time!r}."
            )
        self._now += delta_time
        for search in self._searches:
            search.update(self._now)
        found = [dict(search.found.listings) for search in self._searches]
        if found != self._found:
            self._found, self.games = found, self._merge(*found)

    def close(self) -> None:
        """Stop asking, and free the sockets. Safe to call twice."""
        for search in self._searches:
            search.close()
        self._searches, self._found = [], []

    def __enter__(self) -> GameFinder:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def problems(self) -> list[str]:
        """Why `games` may lack some, such as a relay that does not answer. Fit for a player."""
        return [search.problem for search in self._searches if search.problem]

    def _merge(
        self, nearby: dict[str, Listing], on_relay: dict[str, Listing] | None = None
    ) -> list[FoundGame]:
        """A match that answers in several ways is shown once, by its nearest address."""
        on_relay = on_relay or {}
        codes = {listing.match_id: code for code, listing in on_relay.items()}
        local: dict[bytes, FoundGame] = {}
        # Loopback comes last, since that address is of no use to read out to a friend.
        for address in sorted(nearby, key=lambda each: is_loopback(parse_address(each)[0])):
            listing = nearby[address]
            game = self._describe(listing, address, codes.get(listing.match_id))
            local.setdefault(listing.match_id, game)
        distant = [
            self._describe(listing, f"{code}@{self._relay_name}", code)
            for code, listing in on_relay.items()
            if listing.match_id not in local
        ]
        return sorted(
            [*local.values(), *distant],
            key=lambda game: (not game.compatible, game.title.casefold(), game.address),
        )

    def _describe(self, listing: Listing, address: str, code: str | None) -> FoundGame:
        return FoundGame(
            title=listing.title,
            players=listing.players,
            max_players=listing.max_players,
            needs_password=listing.needs_password,
            compatible=listing.rules == self._rules,
            address=address,
            code=code,
        )
