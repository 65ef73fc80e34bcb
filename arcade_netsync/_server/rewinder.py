"""Rebuilding, on the server, what each player saw when giving this tick's input."""

from .._errors import UsageError
from .._game.peer import Peer
from .._replication.server_entity import ServerEntity
from .._rewind.queries import Moment, Rewind
from .._rewind.rewinder import Rewinder
from .._rewind.seen_frame import SeenFrame
from .._simulation.simulation import Simulation
from .._types import Raw
from .._wire import notices
from .._wire.connection import EVENTS
from .._wire.inputs import WANTS_SHOTS
from .._wire.packing import pack
from .claims import ClaimChecker
from .dispatcher import Dispatcher
from .history import History
from .roster import ServerRoster
from .seen_frame import ServerSeenFrame


class ServerRewinder(Rewinder[ServerEntity]):
    """Checks each player's claim once a tick."""

    def __init__(
        self,
        simulation: Simulation[ServerEntity],
        roster: ServerRoster,
        dispatcher: Dispatcher,
        history: History,
        claims: ClaimChecker,
    ) -> None:
        super().__init__(simulation, history.outlines)
        self._roster = roster
        self._players = roster.players
        self._dispatcher = dispatcher
        self._history = history
        self._claims = claims
        self._seen_frames: dict[Peer, ServerSeenFrame | None] = {}

    def begin_tick(self) -> None:
        self._seen_frames.clear()

    def record_of(self, peer: Peer) -> bytes:
        return self._roster.record_of(peer)

    def seen_frame_for(self, peer: Peer) -> ServerSeenFrame | None:
        if peer not in self._seen_frames or not self._simulation.ticking:
            player, session = self._players.get(peer), self._dispatcher.by_peer.get(peer)
            if player is None or session is None:
                return None
            self.needs_every_view |= player.inputs.is_quiet
            claim = self._claims.choose(
                session, player.inputs, self._simulation.tick + (not self._simulation.ticking)
            )
            if claim and claim.capped and player.inputs.flags & WANTS_SHOTS:
                session.report_cap(self._simulation.tick)
            self._seen_frames[peer] = claim and ServerSeenFrame(
                self._history, session.feed, peer, claim
            )
        return self._seen_frames[peer]

    def has_seen(self, peer: Peer, seen: SeenFrame, zone: ServerEntity) -> bool:
        feed = self._dispatcher.by_peer[peer].feed
        return feed.sees(zone.slot, zone.id) and seen.view.before >= feed.crossed_at

    def rewind(self, peer: Peer | None, chosen_zone: object) -> Rewind:
        if peer is not None and not isinstance(peer, Peer):
            raise UsageError("rewind() takes a peer: self.rewind(net.owner(sprite)).")
        zone = self.zone_for(peer, chosen_zone)
        seen = self.seen_frame_in(zone, peer)
        if seen is None:
            moment = Moment.now(self._index.compensated.oldest_first())
        else:
            moment = seen.moment(
                [e for e in self._index.owned_by(peer) if e.traits.lag_compensated]
            )
        if peer not in self._players or not self._players[peer].inputs.flags & WANTS_SHOTS:
            return self.past_of(moment, None, zone)
        session = self._dispatcher.by_peer[peer]

        def report(shot: list[Raw], target: ServerEntity | None) -> None:
            visible = target is not None and session.feed.sees(target.slot, target.id)
            session.post(EVENTS, pack([notices.SHOT, shot if visible else shot[:1]]))

        return self.past_of(moment, report, zone)
