"""What a relay, a host and a guest say to each other.

A host has a *room* on the relay, named by its join code. A guest has a *circuit* to that room.
Game traffic crosses a circuit as `DATA`, the circuit's id, and a DTLS datagram that the relay
cannot read. Everything else is one of the messages below.

Each request carries a `secret` that its sender chose, and each reply repeats it, so a stranger
cannot forge a reply. A request also carries a `cookie`, which proves its sender's address.
"""

import dataclasses
import enum
import ipaddress
from dataclasses import dataclass
from typing import Any

from .._errors import Malformed
from .._limits import MAX_DATAGRAM
from .._transport.address import Address, unmapped
from .._transport.codes import parse_code
from .._types import Raw
from .._wire.packing import pack, shaped, unpack

VERSION = 1
# First bytes. No DTLS record starts with one of these, so one port carries all.
DATA, MESSAGE, WRONG_VERSION = 0xE0, 0xE1, 0xE2

# Bytes in a secret, a circuit's id, a challenge or a game's id, and in a cookie.
ID_SIZE, COOKIE_SIZE = 8, 16
# Bytes in front of the DTLS datagram, and in all.
DATA_HEADER = 1 + ID_SIZE
MAX_DATA = DATA_HEADER + MAX_DATAGRAM
MAX_LISTING_BYTES = 240

NO_COOKIE, NO_ANSWER = bytes(COOKIE_SIZE), bytes(ID_SIZE)


class Refusal(enum.IntEnum):
    """Why the relay turned a request down."""

    NO_SUCH_CODE = 1
    OTHER_GAME = 2
    FULL = 3
    BUSY = 4
    TAKEN = 5


@dataclass(frozen=True)
class Request:
    """Anything that is sent to the relay."""

    secret: bytes
    cookie: bytes


@dataclass(frozen=True)
class Reply:
    """The relay's answer to the request with this secret."""

    secret: bytes


@dataclass(frozen=True)
class Register(Request):
    """A host opens its room, or keeps it open. An empty `listing` keeps it off the list."""

    code: str
    game: bytes
    public_key: bytes
    signature: bytes
    listing: bytes


@dataclass(frozen=True)
class Unregister(Request):
    """A host closes its room."""


@dataclass(frozen=True)
class Connect(Request):
    """A guest opens its circuit, or moves it to a new address."""

    code: str
    game: bytes
    circuit: bytes


@dataclass(frozen=True)
class Browse(Request):
    """A finder asks for a game's listed rooms."""

    game: bytes


@dataclass(frozen=True)
class Retry(Reply):
    """Send the request again with this cookie."""

    cookie: bytes


@dataclass(frozen=True)
class Refused(Reply):
    """The request was turned down, for a `Refusal`."""

    reason: int


@dataclass(frozen=True)
class Registered(Reply):
    """The room is open."""


@dataclass(frozen=True)
class Introduce(Reply):
    """To each end of a circuit: where the other is, and whether they share a public address.

    The port in `peer` is 0 if the other is in a tunnel.
    """

    circuit: bytes
    peer: bytes
    nearby: bool


@dataclass(frozen=True)
class Rooms(Reply):
    """Some of the listed rooms, each as its code and its listing."""

    rooms: list[Raw]


@dataclass(frozen=True)
class UnknownCircuit:
    """The relay cannot place the sender's data: it restarted, or the sender's address changed."""

    circuit: bytes


@dataclass(frozen=True)
class Probe:
    """From a guest straight to its host. `answer` repeats the host's last `challenge`."""

    circuit: bytes
    challenge: bytes
    answer: bytes


@dataclass(frozen=True)
class ProbeReply:
    """From a host straight to its guest. It is as long as a probe.

    The `challenge` is `NO_ANSWER` once the guest has answered it, and the path is open.
    """

    circuit: bytes
    challenge: bytes
    answer: bytes


Message = Request | Reply | UnknownCircuit | Probe | ProbeReply

# A message's place here is its number on the wire.
_KINDS: list[type[Message]] = [
    Register,
    Unregister,
    Connect,
    Browse,
    Retry,
    Refused,
    Registered,
    Introduce,
    Rooms,
    UnknownCircuit,
    Probe,
    ProbeReply,
]
_FIELDS = {kind: dataclasses.fields(kind) for kind in _KINDS}
# The lengths that each field of bytes may have.
_SIZES = {
    **{name: [ID_SIZE] for name in ("secret", "game", "circuit", "challenge", "answer")},
    "cookie": [COOKIE_SIZE],
    "public_key": [33],
    "signature": range(73),
    "listing": range(MAX_LISTING_BYTES + 1),
    "peer": [4 + 2, 16 + 2],
}


def encode(message: Message) -> bytes:
    values = [getattr(message, field.name) for field in _FIELDS[type(message)]]
    return bytes([MESSAGE, VERSION, _KINDS.index(type(message))]) + pack(values)


def decode(data: bytes) -> Message | None:
    """The message in a datagram, or None if it holds none."""
    if not 3 < len(data) <= MAX_DATAGRAM or data[0] != MESSAGE or data[1] != VERSION:
        return None
    if data[2] >= len(_KINDS):
        return None
    kind = _KINDS[data[2]]
    try:
        values = shaped(unpack(data[3:]), *[object] * len(_FIELDS[kind]))
    except Malformed:
        return None
    return kind(*values) if all(map(_fits, _FIELDS[kind], values)) else None


def is_code(value: object) -> bool:
    return isinstance(value, str) and parse_code(value) == value


def claim(cookie: bytes, secret: bytes, code: str) -> bytes:
    """What a host signs. The cookie ties it to one address, so nobody else can use it."""
    # The key also signs handshakes, whose first 32 bytes a client chooses. This text is longer.
    return b"arcade_netsync: a host's claim to a room on a relay" + cookie + secret + code.encode()


def pack_address(address: Address) -> bytes:
    host, port = unmapped(address)
    return ipaddress.ip_address(host).packed + port.to_bytes(2, "big")


def unpack_address(data: bytes) -> Address:
    return str(ipaddress.ip_address(data[:-2])), int.from_bytes(data[-2:], "big")


def _fits(field: dataclasses.Field[Any], value: Raw) -> bool:
    if field.name in _SIZES:
        return type(value) is bytes and len(value) in _SIZES[field.name]
    if field.name == "code":
        return is_code(value)
    return type(value) is {"reason": int, "nearby": bool, "rooms": list}[field.name]
