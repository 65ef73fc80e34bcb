"""Clients coming and going: joining, reconnecting, adding local players and leaving."""

import logging
import secrets

from .._errors import Malformed, TooManySprites, printable
from .._game.peer import Peer
from .._game.settings import Config
from .._limits import MAX_LOCAL_PLAYERS, MAX_NAME_LENGTH
from .._replication.feed import Feed
from .._transport.address import format_address
from .._types import Raw
from .._wire import notices
from .._wire.connection import EVENTS, SILENCE
from .._wire.handshake import PROTOCOL_VERSION, Bye, Join, OtherProtocol, Terms, Welcome
from .._wire.packing import pack, shaped, within
from .admission import Admission
from .endpoint import Endpoint, Route
from .inputs import InputQueue, TickClock
from .session import LEFT, Player, Session
from .simulation import ServerSimulation

log = logging.getLogger("arcade_netsync")

_NO_ROOM = Bye(
    "The match has as many sprites as it can hold, so there is no room for another player.", "full"
)
_TIMED_OUT = Bye("The connection timed out.", "connection_lost")


class Sessions:
    """Opens and ends sessions, and tells the World of each player."""

    def __init__(
        self,
        endpoint: Endpoint,
        simulation: ServerSimulation,
        config: Config,
        terms: Terms,
        clock: TickClock,
    ) -> None:
        self.by_route: dict[Route, Session] = {}
        self.admission = Admission(simulation.rules, config)
        # What the client in this same process sends as its token, to be let in regardless.
        self.host_token = secrets.token_hex(16)
        self._endpoint = endpoint
        self._simulation = simulation
        self._dispatcher = simulation.dispatcher
        self._config = config
        self._terms = terms
        self._clock = clock

    def take_join(self, route: Route, packet: bytes, now: float) -> None:
        self._endpoint.listener.forget(route.address)
        session = self.by_route.get(route)
        try:
            join = Join.decode(packet)
        except OtherProtocol:
            if session is None:
                self._endpoint.dismiss(route, _other_protocol(packet), now)
            return
        if session is not None:
            self._welcome(route, session)
        elif join.ticket:
            self._rejoin(route, join.ticket, now)
        else:
            self._consider(route, join, now)

    def take_request(self, session: Session, request: Raw) -> None:
        """The client wants to add or remove a local player."""
        kind, number, *rest = request if type(request) is list and request[1:] else (None, None)
        number = within(number, 1, 1 << 32)
        player = session.players.get(number)
        if kind == notices.REMOVE_PLAYER:
            if player is not None:
                player.ending = LEFT
        elif kind == notices.ADD_PLAYER and player is None:
            self._add_local_player(
                session, number, printable(shaped(rest, str)[0], MAX_NAME_LENGTH)
            )
        else:
            raise Malformed("only the server has events")

    def tend(self, now: float) -> None:
        patience = max(self._config.reconnect_grace, 2 * SILENCE)
        heard_since = now - SILENCE
        for session in [
            each for each in self._dispatcher.sessions if each.has_changed(heard_since)
        ]:
            silence = now - session.connection.last_heard
            session.connected = silence < SILENCE
            for player in list(session.players.values()):
                player.peer.connected = session.connected
                if player.ending is not None and player is not session.first:
                    self._remove_local_player(session, player)
            ending = session.ending or session.first.ending
            if ending is not None or silence > patience:
                self.end(session, ending or _TIMED_OUT, now)

    def end(self, session: Session, ending: Bye, now: float) -> None:
        _log_leaving(session.first.peer, ending)
        session.ending = ending
        session.connection.flush(now, timeout=0)
        for route in session.routes:
            self.by_route.pop(route, None)
            self._endpoint.dismiss(route, ending, now)
        del self._dispatcher.sessions[session]
        for peer in reversed(list(session.peers)):
            self._remove_peer(peer)

    def _consider(self, route: Route, join: Join, now: float) -> None:
        host = secrets.compare_digest(join.token.encode(errors="replace"), self.host_token.encode())
        if not host and self.admission.must_wait(route.address, now):
            return
        players = len(self._simulation.roster.players)
        refusal = self.admission.refusal(join, route.address, players, now, host)
        if refusal is not None:
            cause = refusal.reason or f"Its {refusal.topic} differ."
            log.info("Refused %s: %s", format_address(route.address), cause)
            self._endpoint.dismiss(route, refusal, now)
            return
        simulation, budget = self._simulation, self._config.send_budget
        token = self._config.token if host else join.token
        player = self._new_player(0, join.name, token, join.aim)
        feed = Feed(simulation.table, simulation.visibility, [])
        session = Session(route, feed, player, self._terms, self._endpoint.transmit, budget, now)
        self.by_route[route] = session
        self._dispatcher.open(session)
        self._endpoint.keep(route)
        self._welcome(route, session)
        self._introduce(session, player)

    def _rejoin(self, route: Route, ticket: bytes, now: float) -> None:
        for session in self._dispatcher.sessions:
            if secrets.compare_digest(session.ticket, ticket) and session.ending is None:
                for stale in session.routes:
                    if stale is not session.route:
                        self.by_route.pop(stale, None)
                        self._endpoint.forget(stale)
                session.routes, self.by_route[route] = [session.route, route], session
                self._endpoint.keep(route)
                self._welcome(route, session)
                return
        reason = "The connection was lost, and the server no longer holds your place."
        self._endpoint.dismiss(route, Bye(reason, "connection_lost"), now)

    def _welcome(self, route: Route, session: Session) -> None:
        config = self._config
        welcome = Welcome(
            self._terms,
            session.first.peer.id,
            session.ticket,
            self._simulation.tick,
            config.reconnect_grace,
            config.interpolation_delay,
            config.teleport_distance,
        )
        self._endpoint.transmit(route, welcome.encode())

    def _add_local_player(self, session: Session, number: int, name: str) -> None:
        refusal = self.admission.lack_of_room(len(self._simulation.roster.players))
        if len(session.players) >= MAX_LOCAL_PLAYERS:
            refusal = Bye(f"At most {MAX_LOCAL_PLAYERS} players can share one client.", "full")
        if refusal is not None:
            session.post(EVENTS, _removal(number, refusal))
            return
        player = self._new_player(number, name, session.first.peer.token)
        session.add(player)
        session.post(EVENTS, pack([notices.PLAYER_ADDED, number, player.peer.id]))
        self._introduce(session, player)

    def _remove_local_player(self, session: Session, player: Player) -> None:
        assert player.ending is not None
        _log_leaving(player.peer, player.ending)
        session.post(EVENTS, _removal(player.number, player.ending))
        try:
            self._remove_peer(player.peer)
        finally:
            session.remove(player)

    def _new_player(self, number: int, name: str, token: str, aim: bytes = b"") -> Player:
        simulation = self._simulation
        peer = simulation.roster.add_peer(name)
        inputs = InputQueue(simulation.rules.controls, self._clock, aim)
        peer.token, peer.controls = token, inputs.controls
        player = simulation.roster.players[peer] = Player(peer, number, inputs)
        return player

    def _introduce(self, session: Session, player: Player) -> None:
        self._dispatcher.by_peer[player.peer] = session
        self._simulation.history.players_changed()
        log.info("%r joined from %s", player.peer.name, format_address(session.route.address))
        try:
            self._simulation.world.on_join(player.peer)
        except TooManySprites as error:
            log.warning("%r was turned away. %s", player.peer.name, error)
            player.ending = _NO_ROOM

    def _remove_peer(self, peer: Peer) -> None:
        half_joined = self._simulation.roster.players[peer].ending == _NO_ROOM
        try:
            self._simulation.roster.remove_peer(peer)
        except (LookupError, AttributeError, ValueError):
            if not half_joined:  # Its `on_join` was cut short, so `on_leave` may miss something.
                raise
        finally:
            self._dispatcher.by_peer.pop(peer, None)


def _other_protocol(packet: bytes) -> Bye:
    return Bye(
        f"The server speaks version {PROTOCOL_VERSION} of the arcade_netsync protocol and this "
        f"game version {int.from_bytes(packet[1:2], 'big')}. Install the same release on both.",
        "different_game",
    )


def _removal(number: int, ending: Bye) -> bytes:
    return pack([notices.PLAYER_REMOVED, number, ending.reason, ending.kind])


def _log_leaving(peer: Peer, ending: Bye) -> None:
    log.info("%r left%s", peer.name, "" if ending == LEFT else f": {ending.reason}")
