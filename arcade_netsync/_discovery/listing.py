"""What a listed match says about itself."""

from dataclasses import astuple, dataclass, replace

from .._errors import Malformed, printable
from .._game.identity import short_hash
from .._game.rules import Rules
from .._limits import MAX_PLAYERS, MAX_TITLE_LENGTH
from .._relay.messages import MAX_LISTING_BYTES
from .._wire.handshake import PROTOCOL_VERSION
from .._wire.packing import pack, shaped, unpack, within


@dataclass(frozen=True)
class Listing:
    """One match. `match_id` is random, and shows that two listings are of the same one."""

    match_id: bytes
    title: str
    players: int
    max_players: int
    needs_password: bool
    rules: bytes

    def encode(self) -> bytes:
        return pack(astuple(self))

    @classmethod
    def decode(cls, data: bytes) -> "Listing":
        if len(data) > MAX_LISTING_BYTES:
            raise Malformed("too long for a listing")
        listing = cls(*shaped(unpack(data), bytes, str, int, int, bool, bytes))
        within(listing.players, 0, MAX_PLAYERS)
        within(listing.max_players, 1, MAX_PLAYERS)
        return replace(listing, title=printable(listing.title, MAX_TITLE_LENGTH))


def rules_id(rules: Rules) -> bytes:
    """Equal on two machines if one can join the other."""
    return short_hash(repr((PROTOCOL_VERSION, rules.digests)))
