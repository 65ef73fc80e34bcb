"""Passing each player's inputs on to the other clients that predict that player's sprites.

Only changes are passed on, as soon as they are read. Each is repeated for a few ticks and is never
acknowledged: after that, a snapshot's exact state says what is being held.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .._game.peer import Peer
from .._replication.server_entity import ServerEntity
from .._wire.connection import FORWARDED, MAX_PAYLOAD
from .._wire.forwarded import CHANGE_OVERHEAD, InputChange, encode_changes
from .session import Session
from .simulation import ServerSimulation

# Ticks in a row in which a change goes out.
_COPIES = 3
# Ticks between changes of a pointer alone. A mouse moves in every tick, and each costs a replay.
_POINTER_TICKS = 3


@dataclass(eq=False)
class _Rival:
    """A peer with sprites that other clients predict."""

    sprites: list[ServerEntity] = field(default_factory=list)
    # The revision of its input queue that was last looked at.
    revision: int = -1
    # What clients have been told of the ticks that have not run yet, and the last such tick.
    told: dict[int, bytes] = field(default_factory=dict)
    last_told: int = 0
    # Its changes that are still going out, each with the tick at which it was first sent.
    recent: dict[InputChange, int] = field(default_factory=dict)


class Forwarder:
    """Does nothing in a game where no sprite with an owner is predicted by everyone."""

    def __init__(self, simulation: ServerSimulation) -> None:
        self._simulation = simulation
        self._codec = simulation.rules.controls
        self._most = (MAX_PAYLOAD - CHANGE_OVERHEAD) // (self._codec.size + CHANGE_OVERHEAD)
        self._rivals: dict[Peer, _Rival] = {}
        self._version = -1
        self._with_news: set[Peer] = set()
        self._sent_at = -1

    def read(self) -> None:
        """Note what has changed. It comes after a frame's packets, and before its ticks."""
        simulation = self._simulation
        if self._version != simulation.index.stepped.version:
            self._find_rivals()
        for peer, rival in self._rivals.items():
            player = simulation.roster.players.get(peer)
            if player is not None and player.inputs.revision != rival.revision:
                rival.revision = player.inputs.revision
                self._compare(peer, rival, player.inputs.record, player.inputs.upcoming())

    def after_tick(self) -> None:
        """A bot's input is known only once its tick has run."""
        simulation = self._simulation
        for peer, rival in self._rivals.items():
            if peer not in simulation.roster.players and peer.id in simulation.peers:
                record = simulation.roster.record_of(peer)
                held = rival.told.get(rival.last_told, self._codec.neutral)
                self._compare(peer, rival, held, [(simulation.tick, record)])

    def send(self, now: float) -> list[Session]:
        """Returns the clients that have been given something."""
        if not self._rivals:
            return []
        tick, served = self._simulation.tick, []
        busy = {peer: rival for peer, rival in self._rivals.items() if rival.recent}
        due = self._with_news.union(busy if tick != self._sent_at else ())
        self._with_news, self._sent_at = set(), tick
        for session in self._simulation.dispatcher.sessions if busy else ():
            seen = [peer for peer, rival in busy.items() if self._predicts(session, peer, rival)]
            if not due.isdisjoint(seen) and _can_afford(session, now):
                changes = [change for peer in seen for change in busy[peer].recent]
                payload = encode_changes(tick, changes[: self._most])
                session.connection.add(FORWARDED, payload, now)
                served.append(session)
        for rival in busy.values():
            rival.recent = {c: sent for c, sent in rival.recent.items() if tick - sent < _COPIES}
        return served

    def _predicts(self, session: Session, peer: Peer, rival: _Rival) -> bool:
        sees, still_sees = session.feed.sees, self._simulation.visibility.still_sees
        return peer not in session.peers and any(
            sees(each.slot, each.id) and still_sees(each, session.peers) for each in rival.sprites
        )

    def _find_rivals(self) -> None:
        stepped, known = self._simulation.index.stepped, self._rivals
        self._version, self._rivals = stepped.version, {}
        for rival in known.values():
            rival.sprites.clear()
        for entity in stepped:
            if entity.traits.everyone and (peer := entity.owner) is not None:
                rival = self._rivals.setdefault(peer, known.get(peer) or _Rival())
                rival.sprites.append(entity)

    def _compare(
        self, peer: Peer, rival: _Rival, before: bytes, coming: Iterable[tuple[int, bytes]]
    ) -> None:
        """Tell of each tick in which clients would otherwise use another record than the server."""
        codec, now = self._codec, self._simulation.tick
        held = codec.without_presses(before)
        for tick, record in coming:
            expected = rival.told.get(tick, held)
            is_soon = tick - rival.last_told < _POINTER_TICKS
            if record != expected and not (
                is_soon and codec.only_points_elsewhere(record, expected)
            ):
                self._tell(peer, rival, InputChange(peer.id, tick, record))
                expected = record
            held = codec.without_presses(expected)
        rival.told = {t: r for t, r in rival.told.items() if t > now or t == rival.last_told}

    def _tell(self, peer: Peer, rival: _Rival, change: InputChange) -> None:
        now, has_press = self._simulation.tick, self._codec.has_press
        # Of those that have gone out, only presses still matter once there is a newer one.
        rival.recent = {
            earlier: sent
            for earlier, sent in rival.recent.items()
            if earlier.tick != change.tick and (sent == now or has_press(earlier.record))
        }
        rival.recent[change] = now
        rival.told[change.tick] = change.record
        rival.last_told = max(rival.last_told, change.tick)
        self._with_news.add(peer)


def _can_afford(session: Session, now: float) -> bool:
    """On a link that is full, snapshots come first."""
    budget = session.connection.budget
    budget.refill(now)
    return session.connected and session.ending is None and budget.tokens > budget.burst / 2
