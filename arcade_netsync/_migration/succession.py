"""A host's side of migration: it chooses heirs, keeps them current, and tells everyone of them."""

import logging
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from .._discovery.publicity import Publicity
from .._errors import Malformed
from .._limits import MAX_HEIRS, MAX_QUEUED_BYTES
from .._saving.encoding import TooLarge
from .._saving.keeper import Keeper
from .._server.server import Server
from .._server.session import Session
from .._transport.address import Address, is_loopback, unmapped
from .._wire.connection import SUCCESSION
from .._wire.handshake import Bye
from .._wire.succession import (
    Bequest,
    HeirAddress,
    ImagePiece,
    Offer,
    Ready,
    Will,
    decode_note,
    encode_note,
)
from . import deltas
from .surroundings import Whereabouts

log = logging.getLogger("arcade_netsync")

# Seconds between images. With one lost datagram on the way, under a second of play is lost.
_IMAGE_INTERVAL = 1 / 3
# Bytes. A larger image takes several milliseconds to begin and to compress, so each gets a frame.
_LARGE_IMAGE = 100_000
# Seconds for which it waits for a frame with little else to do.
_BUSY_WAIT = 0.05
# Seconds between two looks at who is heir.
_REVIEW_INTERVAL = 0.25
# Seconds for which a guest may be silent, and still count, and stay an heir.
_HEIR_SILENCE = 5.0
# Bytes of an image in one message, and unacknowledged bytes above which an heir is given no more.
_PIECE_BYTES, _BACKLOG = 256 * 1024, 32 * 1024

HANDED_OVER = Bye(
    "The host has left, and another player is taking over.", "host_gone", sequel="handed_over"
)


@dataclass
class _Chosen:
    """An heir, as its host sees it."""

    # Where it will listen. None until it has an image.
    address: Address | None = None
    last_image: bytes = b""
    pieces: deque[ImagePiece] = field(default_factory=deque)


class Succession:
    """Call `update` after each of the server's frames."""

    def __init__(
        self,
        server: Server,
        keeper: Keeper,
        publicity: Publicity,
        bequest: Bequest,
        whereabouts: Whereabouts,
    ) -> None:
        self._server = server
        self._keeper = keeper
        self._publicity = publicity
        self._bequest = bequest
        self._whereabouts = whereabouts
        self._heirs: dict[Session, _Chosen] = {}
        self._offers: WeakKeyDictionary[Session, Offer] = WeakKeyDictionary()
        self._told: WeakKeyDictionary[Session, Will] = WeakKeyDictionary()
        self._work: Iterator[bool] | None = None
        self._is_large, self._last_snapshot = False, 0
        self._next_image = self._next_review = 0.0
        self._is_leaving = False

    @property
    def is_settled(self) -> bool:
        """Whether every guest has answered, and knows of all the heirs that there will be."""
        guests, count = self._guests(), self._count_guests()
        are_ready = all(heir.address for heir in self._heirs.values())
        return are_ready and all(
            each in self._offers
            and self._told[each] == self._will_for(each, count)
            and not each.connection.outboxes[SUCCESSION].queued
            for each in guests
        )

    def update(self) -> None:
        now = self._server.now
        if self._read_notes() or now >= self._next_review:
            self._next_review = now + _REVIEW_INTERVAL
            self._choose_heirs()
            self._tell_guests()
        if self._work is None and self._is_image_due(now):
            self._work, self._next_image = self._pass_on_image(), now + _IMAGE_INTERVAL
        self._last_snapshot = self._server.simulation.table.index
        if self._work is not None and not next(self._work, False):
            self._work = None
        self._send_pieces()

    def hand_over(self) -> Bye | None:
        """The server is about to close. Returns its goodbye, if an heir can go on."""
        self._choose_heirs()
        if not any(session.connected and heir.address for session, heir in self._heirs.items()):
            return None
        for _ in self._pass_on_image():
            pass
        for session, heir in self._heirs.items():
            outbox = session.connection.outboxes[SUCCESSION]
            while heir.pieces and outbox.queued < MAX_QUEUED_BYTES // 2:
                outbox.push(encode_note(heir.pieces.popleft()))
        self._is_leaving = True
        self._tell_guests()
        return HANDED_OVER

    def _guests(self) -> list[Session]:
        return [each for each in self._server.guests if each.connected]

    def _count_guests(self) -> int:
        """One that is silent for a moment counts, or two heirs might each think itself alone."""
        heard_since = self._server.now - _HEIR_SILENCE
        return sum(each.connection.last_heard > heard_since for each in self._server.guests)

    def _read_notes(self) -> bool:
        notes = self._server.succession_notes
        has_news = bool(notes)
        while notes:
            session, data = notes.popleft()
            try:
                note = decode_note(data)
            except Malformed:
                continue
            if isinstance(note, Offer):
                self._offers[session] = note
            elif isinstance(note, Ready) and session in self._heirs and 0 < note.port <= 0xFFFF:
                self._take_address(session, note)
        return has_news

    def _take_address(self, session: Session, ready: Ready) -> None:
        """It cannot point the others at a third party, since the host is the one that we see."""
        host = unmapped(session.route.address)[0]
        if is_loopback(host) and is_loopback(ready.host):
            host = ready.host
        self._heirs[session].address = host, ready.port
        if not self._offers[session].by_code:
            self._whereabouts.add((host, ready.port))

    def _choose_heirs(self) -> None:
        guests, heirs = set(self._server.guests), self._heirs
        spare = [
            each
            for each in self._guests()
            if each not in heirs and each in self._offers and self._offers[each].willing
        ]
        for session in list(heirs):
            is_silent = self._server.now - session.connection.last_heard > _HEIR_SILENCE
            if session not in guests or not self._offers[session].willing or (is_silent and spare):
                del heirs[session]
        for session in sorted(spare, key=self._unfitness)[: MAX_HEIRS - len(heirs)]:
            heirs[session], self._next_image = _Chosen(), min(self._next_image, self._server.now)
            session.post(SUCCESSION, encode_note(self._bequest))

    def _unfitness(self, session: Session) -> tuple[bool, bool]:
        """The code must go on working, and a guest on our own machine may well go with us."""
        lacks_relay = bool(self._publicity.code) and not self._offers[session].has_relay
        return lacks_relay, is_loopback(session.route.address[0])

    def _tell_guests(self) -> None:
        self._whereabouts.add_code(self._publicity.code or "")
        count = self._count_guests()
        for session in self._server.guests if self._is_leaving else self._guests():
            if (will := self._will_for(session, count)) != self._told.get(session):
                self._told[session] = will
                session.post(SUCCESSION, encode_note(will))

    def _will_for(self, guest: Session, guests: int) -> Will:
        """A guest that can find an heir by the code is not told that heir's address."""
        code, offer, heirs = self._publicity.code or "", self._offers.get(guest), []
        for session in sorted(self._heirs, key=self._unfitness):
            if (address := self._heirs[session].address) is not None:
                by_code = offer.by_code if offer else code and not self._is_leaving
                uses_code = by_code and self._offers[session].has_relay
                host = "" if uses_code else address[0]
                heirs.append(HeirAddress(session.first.peer.id, host, address[1]))
        return Will(heirs, guests, self._server.host_peer, code, self._is_leaving)

    def _hungry(self) -> list[_Chosen]:
        return [
            heir
            for session, heir in self._heirs.items()
            if not heir.pieces and session.connection.outboxes[SUCCESSION].queued < _BACKLOG
        ]

    def _is_image_due(self, now: float) -> bool:
        """A large one is begun in a frame that has taken no snapshot, if one comes soon."""
        is_busy = self._is_large and self._server.simulation.table.index != self._last_snapshot
        return now >= self._next_image + is_busy * _BUSY_WAIT and bool(self._hungry())

    def _pass_on_image(self) -> Iterator[bool]:
        """Takes an image and queues it for the heirs. It yields after each frame's share."""
        steps = self._keeper.take_image()
        if self._is_large:
            yield True
        try:
            while (image := next(steps)) is None:
                yield True
        except TooLarge as error:
            log.warning("No other player can take this match over: %s.", error)
            self._next_image, unwilling = math.inf, Offer(False, False, False)
            self._offers = WeakKeyDictionary(dict.fromkeys(self._offers, unwilling))
            return
        self._is_large = len(image) > _LARGE_IMAGE
        if self._is_large:
            yield True
        by_last: dict[bytes, bytes] = {}
        for heir in self._hungry():
            if heir.last_image not in by_last:
                by_last[heir.last_image] = deltas.compress(image, heir.last_image)
            delta, heir.last_image = by_last[heir.last_image], image
            for start in range(0, len(delta), _PIECE_BYTES):
                end = start + _PIECE_BYTES
                heir.pieces.append(ImagePiece(delta[start:end], end >= len(delta)))

    def _send_pieces(self) -> None:
        for session, heir in self._heirs.items():
            if heir.pieces and session.connection.outboxes[SUCCESSION].queued < _BACKLOG:
                session.post(SUCCESSION, encode_note(heir.pieces.popleft()))
