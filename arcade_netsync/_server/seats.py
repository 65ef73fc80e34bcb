"""Seats: which peer belongs to which identity, whether or not its player is here.

A seat is in one of three states:

- *taken*: a client plays it.
- *held*: it has no client, but its sprites stay in play for `reconnect_grace`.
- *absent*: its peer and sprites are out of play until the player returns. Only with `keep_seats`.
"""

import hashlib
import itertools
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .._game.peer import Peer
from .._game.seat_hooks import Hook, marked_methods
from .._game.settings import Config
from .._limits import MAX_ABSENT
from .._wire.connection import SILENCE
from .backlog import Backlog, first_identity
from .simulation import ServerSimulation

log = logging.getLogger("arcade_netsync")


@dataclass(eq=False)
class Seat:
    """A human's place in the match.

    Attributes:
        lasting: Whether its key is in a file. If not, only a program that still runs can return.
        held_until: While it is held, the server's time at which that ends.
    """

    peer: Peer
    lasting: bool
    held_until: float | None = None


class Seats:
    """Moves seats between the states, and tells the World."""

    def __init__(self, simulation: ServerSimulation, config: Config) -> None:
        self.keeps = config.keeps_seats
        self.grace = max(config.reconnect_grace, 2 * SILENCE)
        self._simulation = simulation
        self._roster = simulation.roster
        self._by_identity: dict[str, Seat] = {}
        self._held: list[Seat] = []
        self._backlogs = simulation.dispatcher.backlogs

    def __iter__(self) -> Iterator[Seat]:
        return filter(self._stands, list(self._by_identity.values()))

    @property
    def in_play(self) -> int:
        """What counts against `max_players`."""
        return len(self._roster.players) + sum(map(self._stands, self._held))

    @property
    def awaited(self) -> list[Seat]:
        """The held seats of clients' first players."""
        return [each for each in self._held if each.peer.identity in self._backlogs]

    def of(self, identity: str) -> Seat | None:
        seat = self._by_identity.get(identity)
        return seat if seat is not None and self._stands(seat) else None

    def numbered(self, peer_id: int) -> Seat | None:
        peer = self._simulation.peers.get(peer_id) or self._simulation.absent.get(peer_id)
        return self.of(peer.identity) if peer else None

    def is_absent(self, seat: Seat) -> bool:
        return seat.peer.id in self._simulation.absent

    def add(self, peer: Peer, lasting: bool) -> Seat:
        """Comes once `on_join` has run to its end, so that nobody returns to half a seat."""
        if len(self._by_identity) > 2 * (len(self._simulation.peers) + MAX_ABSENT):
            self._by_identity = {seat.peer.identity: seat for seat in self}
        seat = self._by_identity[peer.identity] = Seat(peer, lasting)
        return seat

    def hold(self, seat: Seat, now: float) -> None:
        self._roster.lose_client(seat.peer)
        seat.held_until = now + self.grace
        self._held.append(seat)
        if is_first_player(seat.peer.identity):
            self._backlogs[seat.peer.identity] = Backlog()

    def postpone(self, seconds: float) -> None:
        """The server has not been running for so long, so nobody could come back."""
        for seat in self._held:
            seat.held_until = (seat.held_until or 0) + seconds

    def stop_waiting_for(self, first: Seat) -> None:
        """That client has said goodbye, for all its players."""
        for seat in [e for e in self._held if first_identity(e.peer) == first.peer.identity]:
            self._release(seat)
            with self._simulation.errors:
                self.give_up(seat.peer)

    def give_up(self, peer: Peer) -> None:
        """Its player has gone, unkicked."""
        if not self.keeps or self.of(peer.identity) is None:
            self._roster.remove_peer(peer)
            return
        self._roster.lose_client(peer)
        self._tell("on_absent", peer)
        self._roster.set_absent(peer)
        if len(self._simulation.absent) > MAX_ABSENT:
            self._end_a_seat()

    def take(self, seat: Seat, is_same_client: bool) -> None:
        """The roster has given its peer a player again. It was held or absent."""
        was_absent = self.is_absent(seat)
        if is_same_client and (backlog := self._backlogs.get(seat.peer.identity)):
            backlog.post_to(self._simulation.dispatcher.by_peer[seat.peer])
        self._release(seat)
        self._roster.set_present(seat.peer)
        if not (was_absent or is_same_client):
            self._tell("on_absent", seat.peer)
        if was_absent or not is_same_client:
            self._tell("on_return", seat.peer)

    def tend(self, now: float) -> None:
        if not self._held:
            return
        for seat in [each for each in self._held if now >= (each.held_until or 0)]:
            self._release(seat)
            if self._stands(seat):
                log.info("%r did not come back", seat.peer.name)
                with self._simulation.errors:
                    self.give_up(seat.peer)

    def _stands(self, seat: Seat) -> bool:
        """A seat ends with its peer."""
        number = seat.peer.id
        return number in self._simulation.peers or number in self._simulation.absent

    def _release(self, seat: Seat) -> None:
        if seat.held_until is not None:
            seat.held_until = None
            self._held.remove(seat)
            self._backlogs.pop(seat.peer.identity, None)

    def _end_a_seat(self) -> None:
        """The longest absent goes, but first of all those that no new program can return to."""
        absent = self._simulation.absent.values()
        peer = min(absent, key=lambda peer: self._by_identity[peer.identity].lasting)
        log.warning("Over %d players are absent, so %r lost their seat.", MAX_ABSENT, peer.name)
        self._roster.remove_peer(peer)

    def _tell(self, hook: Hook, peer: Peer) -> None:
        world = self._simulation.world
        for name in marked_methods(type(world), hook):
            with self._simulation.errors:
                getattr(world, name)(peer)


def twins_of(identity: str, former: Seat | None = None) -> Iterator[str]:
    """The identity, and then those of further players who are in the match with it at once.

    That of the seat which the player claims to have had comes first, if it is one of them.
    """
    if former is not None and re.fullmatch(rf"{re.escape(identity)}(-\d+)?", former.peer.identity):
        yield former.peer.identity
    yield identity
    yield from (f"{identity}-{number}" for number in itertools.count(2))


def is_first_player(identity: str) -> bool:
    return "+" not in identity


def local_identity(first: str, name: str) -> str:
    """That of a player whom `add_player` adds under this name."""
    return f"{first}+{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
