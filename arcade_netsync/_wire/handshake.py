"""The packets that open and close a connection, inside the encrypted channel."""

import math
from dataclasses import astuple, dataclass
from types import NoneType
from typing import Literal, TypeVar, get_args

from .._errors import ErrorKind, Malformed, printable
from .._limits import MAX_HISTORY, MAX_NAME_LENGTH
from .columns import Integers
from .connection import BYE, JOIN, WELCOME
from .packing import pack, shaped, unpack, within

Number = TypeVar("Number", int, Integers)
# How a match goes on without its server: with that one's heirs, or with a rival that is running.
Sequel = Literal["handed_over", "gave_way"]

PROTOCOL_VERSION = 3
# The bytes at the start of a ticket that say which run of a server issued it.
RUN_BYTES = 8
# Bytes of text in a BYE, which must fit in one datagram.
_REASON_BYTES, _DETAIL_BYTES = 500, 600
# What a server may give as its cause. The other kinds are the client's own findings.
_SERVER_KINDS: tuple[ErrorKind, ...] = (
    "wrong_password",
    "wrong_token",
    "different_game",
    "full",
    "kicked",
    "dropped",
    "host_gone",
    "connection_lost",
)


class OtherProtocol(Exception):
    """Every version opens JOIN with its number and keeps BYE's layout, so both sides can tell."""


@dataclass(frozen=True)
class Join:
    """A client asks to be let in, or to have its place back."""

    name: str
    password: str
    token: str
    rules: list[int]
    tick_rate: int | None
    # The secret from an earlier Welcome, to get the same peer back.
    ticket: bytes = b""
    # An input, whose pointers and choices stand until the first one with a tick arrives.
    aim: bytes = b""
    # Proves the client's identity, on this connection only. `lasting` says that a file keeps it.
    proof: bytes = b""
    lasting: bool = False
    # With a ticket: the match's seed and the client's peer, for another server of that match.
    seed: int = 0
    peer_id: int = 0

    def encode(self) -> bytes:
        return bytes([JOIN, PROTOCOL_VERSION]) + pack(astuple(self))

    @classmethod
    def decode(cls, packet: bytes) -> "Join":
        if packet[1:2] != bytes([PROTOCOL_VERSION]):
            raise OtherProtocol
        parts = unpack(packet[2:], padded=True)
        kinds = str, str, str, list, (int, NoneType), bytes, bytes, bytes, bool, int, int
        name, *rest = shaped(parts, *kinds)
        return cls(printable(name, MAX_NAME_LENGTH), *rest)


@dataclass(frozen=True)
class Terms:
    """What both sides must agree on to read a snapshot."""

    tick_rate: int
    snapshot_rate: int
    position_precision: float
    angle_steps: int
    history: int
    seed: int

    def tick_of(self, index: Number) -> Number:
        """The tick after which snapshot number `index` is taken. It takes arrays too."""
        return -(-index * self.tick_rate // self.snapshot_rate)

    def index_at(self, tick: float) -> int:
        """The number of the newest snapshot at or before `tick`."""
        return math.floor(tick) * self.snapshot_rate // self.tick_rate

    def is_snapshot(self, tick: int) -> bool:
        """Whether `index_at` goes up with this tick."""
        return tick * self.snapshot_rate % self.tick_rate < self.snapshot_rate

    @classmethod
    def parse(cls, parts: object) -> "Terms":
        terms = cls(*shaped(parts, int, int, float, int, int, int))
        within(terms.tick_rate, 1, 240)
        within(terms.snapshot_rate, 1, terms.tick_rate)
        within(terms.angle_steps, 4, 360_000)
        within(terms.history, 8, MAX_HISTORY)
        if not 1e-6 <= terms.position_precision <= 1024:
            raise Malformed("bad precision")
        return terms


@dataclass(frozen=True)
class Welcome:
    """The server lets a client in."""

    terms: Terms
    peer_id: int
    ticket: bytes
    tick: int
    reconnect_grace: float
    interpolation_delay: float | None
    teleport_distance: float
    # Whether another server may go on with the match, and the last id that this one inherited.
    lasts: bool = False
    inherited_id: int = 0

    def encode(self) -> bytes:
        return bytes([WELCOME]) + pack(astuple(self))

    @classmethod
    def decode(cls, packet: bytes) -> "Welcome":
        kinds = list, int, bytes, int, float, (float, NoneType), float, bool, int
        terms, *rest = shaped(unpack(packet[1:]), *kinds)
        welcome = cls(Terms.parse(terms), *rest)
        within(welcome.tick, 0, 1 << 44)
        within(len(welcome.ticket), 1, 32)
        delay = welcome.interpolation_delay or 0
        if not (0 <= welcome.reconnect_grace <= 3600 and 0 <= delay <= 1):
            raise Malformed("bad timing")
        return welcome


@dataclass(frozen=True)
class Bye:
    """Either side ends the connection, or the server refuses it."""

    reason: str = ""
    kind: ErrorKind = "other"
    # For a refusal over different rules: which part differs, and the server's version of it.
    topic: str = ""
    detail: str = ""
    sequel: Sequel | None = None

    def encode(self) -> bytes:
        # The layout is fixed for every version, so the kind travels where a topic's detail would.
        detail = _cut(self.detail, _DETAIL_BYTES) if self.topic else self.sequel or self.kind
        texts = _cut(self.reason, _REASON_BYTES), self.topic, detail
        return bytes([BYE]) + pack(texts)

    @classmethod
    def decode(cls, packet: bytes) -> "Bye":
        texts = shaped(unpack(packet[1:], padded=True), str, str, str)
        reason, topic, detail = (printable(text, _DETAIL_BYTES) for text in texts)
        if topic:
            return cls(reason, "different_game", topic, detail)
        for sequel in get_args(Sequel):
            if detail == sequel:
                return cls(reason, "host_gone", sequel=sequel)
        return cls(reason, told_kind(detail))


def told_kind(word: str) -> ErrorKind:
    """The kind that a server names, if it is one that a server can know."""
    return next((kind for kind in _SERVER_KINDS if kind == word), "other")


def _cut(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
