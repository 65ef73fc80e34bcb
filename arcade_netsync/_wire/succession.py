"""What a host and its guests say about who takes over, on the succession lane.

Each message is a list: its place in `_KINDS`, and then its fields. Two servers of one match
exchange a `Standing` as a RIVAL packet, with no session.
"""

from dataclasses import astuple, dataclass, fields, replace
from typing import Any, NamedTuple

from .._errors import Malformed
from .._limits import MAX_HEIRS, MAX_PLAYERS
from .._transport.address import is_literal
from .._transport.codes import parse_code
from .._types import Raw
from .connection import RIVAL
from .packing import pack, shaped, unpack, within


class HeirAddress(NamedTuple):
    """An heir's peer, and where it will listen. No host means that only the code leads there."""

    peer_id: int
    host: str
    port: int


@dataclass(frozen=True)
class Will:
    """To every guest: who takes over, in order.

    Attributes:
        guests: How many clients there are besides the host's own.
        host_peer: The id of the host's own player, or 0.
        code: The match's join code, if it has one.
        is_final: Whether the host is closing. This is a round trip ahead of its goodbye.
    """

    heirs: list[Any]
    guests: int
    host_peer: int
    code: str
    is_final: bool

    def checked(self) -> "Will":
        heirs = [HeirAddress(*shaped(each, int, str, int)) for each in self.heirs[:MAX_HEIRS]]
        for heir in heirs:
            within(heir.port, 1, 0xFFFF)
        if any(heir.host and not is_literal(heir.host) for heir in heirs):
            raise Malformed("a bad address")
        if self.code and parse_code(self.code) != self.code:
            raise Malformed("a bad code")
        return replace(self, heirs=heirs, guests=within(self.guests, 0, MAX_PLAYERS))


@dataclass(frozen=True)
class Offer:
    """A guest's answer to its first will."""

    willing: bool
    has_relay: bool
    by_code: bool


@dataclass(frozen=True)
class Bequest:
    """To a guest that has been chosen as an heir: all that it needs besides images.

    Attributes:
        secret: Makes the match's own key, which the join code stands for.
        generation: How many hosts came before this one.
        settings: The server's settings, as pairs of a name and a value.
        confined: Whether the server listens on loopback only.
    """

    secret: bytes
    generation: int
    settings: list[Any]
    confined: bool
    needs_password: bool
    needs_token: bool


@dataclass(frozen=True)
class ImagePiece:
    """To an heir: a part of an image, which was compressed against the last since the bequest."""

    data: bytes
    is_last: bool


@dataclass(frozen=True)
class Ready:
    """From an heir that has an image: where its spare socket listens."""

    host: str
    port: int


Note = Will | Offer | Bequest | ImagePiece | Ready
_KINDS: dict[type[Note], tuple[type, ...]] = {
    Will: (list, int, int, str, bool),
    Offer: (bool, bool, bool),
    Bequest: (bytes, int, list, bool, bool, bool),
    ImagePiece: (bytes, bool),
    Ready: (str, int),
}


def encode_note(note: Note) -> bytes:
    return pack([list(_KINDS).index(type(note)), *(getattr(note, f.name) for f in fields(note))])


def decode_note(data: bytes) -> Note:
    raw: Raw = unpack(data, max_items=200)
    number, *parts = raw if type(raw) is list and raw else [None]
    kind = list(_KINDS)[within(number, 0, len(_KINDS) - 1)]
    note = kind(*shaped(parts, *_KINDS[kind]))
    return note.checked() if isinstance(note, Will) else note


@dataclass(frozen=True)
class Standing:
    """How good a server's claim to its match is.

    Attributes:
        machines: Itself, and the guests that it hears.
        was_well: False if it was frozen, offline or restarted when it lost the others.
        lot: A random number, which decides between two heirs of one host.
        port: Where it listens.
        proof: Shows that the sender has the match's secret.
    """

    machines: int
    was_well: bool
    generation: int
    lot: int = 0
    port: int = 0
    proof: bytes = b""

    def beats(self, other: "Standing") -> bool:
        return self._rank() > other._rank()

    def _rank(self) -> tuple[int, bool, int, int]:
        """A first host draws no lot, so no claim to be one can beat it."""
        return self.machines, self.was_well, -self.generation, self.lot if self.generation else 0

    def encode(self) -> bytes:
        return bytes([RIVAL]) + pack(astuple(self))

    @classmethod
    def decode(cls, packet: bytes) -> "Standing":
        standing = cls(*shaped(unpack(packet[1:], padded=True), int, bool, int, int, int, bytes))
        within(standing.generation, 0, 1 << 32)
        within(standing.port, 0, 0xFFFF)
        return standing
