"""Clients coming and going: joining, reconnecting, adding local players and leaving."""

import contextlib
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
from .._wire.handshake import PROTOCOL_VERSION, RUN_BYTES, Bye, Join, OtherProtocol, Terms, Welcome
from .._wire.packing import pack, shaped, within
from .admission import Admission
from .endpoint import Endpoint, Route
from .inputs import InputQueue, TickClock
from .partings import Partings
from .seats import Seat, Seats, local_identity, twins_of
from .session import LEFT, Player, Session
from .simulation import ServerSimulation

log = logging.getLogger("arcade_netsync")

_NO_ROOM = Bye(
    "The match has as many sprites as it can hold, so there is no room for another player.", "full"
)
_UNPROVED = Bye("The server could not check who you are.", "dropped")
_PLACE_LOST = Bye(
    "The connection was lost, and the server no longer holds your place.", "connection_lost"
)
# Seconds after a newcomer's JOIN. A client with its identity that is heard then has not crashed.
_STILL_ALIVE = 0.25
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
        self.seats = Seats(simulation, config)
        # What the client in this same process sends as its token, to be let in regardless.
        self.host_token = secrets.token_hex(16)
        self.partings = Partings(endpoint)
        self.host_peer = 0
        self._run = secrets.token_bytes(RUN_BYTES)
        self._inherited_id = simulation.lifecycle.last_id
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
        elif not route.identify(join.proof, now):
            self._endpoint.dismiss(route, _UNPROVED, now)
        elif join.ticket:
            self._rejoin(route, join, now)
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
            name, former = shaped(rest, str, int)
            self._add_local_player(session, number, printable(name, MAX_NAME_LENGTH), former)
        else:
            raise Malformed("only the server has events")

    def kicked(self) -> list[Session]:
        """Those that `tend` is about to end for that."""
        if not self._simulation.roster.take_has_kicked():
            return []
        return [each for each in self._dispatcher.sessions if each.first.ending and not each.ending]

    def tend(self, now: float) -> None:
        self.seats.tend(now)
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
            if ending is not None:
                self.end(session, ending, now)
            elif silence > self.seats.grace and not self._endpoint.is_on_its_way_back(
                session.route
            ):
                self.end(session, _TIMED_OUT, now)

    def end(self, session: Session, ending: Bye, now: float) -> None:
        _log_leaving(session.first.peer, ending)
        session.ending = ending
        session.connection.flush(now, timeout=0)
        for route in session.routes:
            self.by_route.pop(route, None)
        if ending.kind in ("kicked", "host_gone"):
            self.partings.add(session, ending, now)
        else:
            for route in session.routes:
                self._endpoint.dismiss(route, ending, now)
        del self._dispatcher.sessions[session]
        for peer in reversed(list(session.peers)):
            self._remove_peer(peer)

    def _consider(self, route: Route, join: Join, now: float) -> None:
        host = secrets.compare_digest(join.token.encode(errors="replace"), self.host_token.encode())
        if not host and self.admission.must_wait(route.address, now):
            return
        former = self.seats.numbered(join.peer_id) if join.ticket else None
        identity = self._free_identity(route, former, now)
        if identity is None:
            return
        seat = self.seats.of(identity)
        is_same_client = seat is not None and seat is former
        # An heir is given no token, and takes the last host's word for those who were playing.
        was_admitted = seat is not None and is_same_client and not self.seats.is_absent(seat)
        is_trusted = host or (was_admitted and bool(self._config.migrate) and not join.token)
        refusal = self.admission.refusal(join, route.address, self._others(seat), now, is_trusted)
        if refusal is not None:
            cause = refusal.reason or f"Its {refusal.topic} differ."
            log.info("Refused %s: %s", format_address(route.address), cause)
            self._endpoint.dismiss(route, refusal, now)
            return
        simulation, budget = self._simulation, self._config.send_budget
        token = self._config.token if host else join.token
        if seat is not None and seat.peer in self._dispatcher.by_peer:
            self._displace(self._dispatcher.by_peer[seat.peer], now)
        player = self._new_player(0, join.name, identity, token, join.aim)
        feed = Feed(simulation.table, simulation.visibility, [])
        session = Session(
            route, feed, player, self._terms, self._endpoint.transmit, budget, self._run, now
        )
        session.former_ticket = join.ticket
        # An heir's own player has no seat if its `on_join` raised, and then comes as a new peer.
        lacks_host = self.host_peer and self.host_peer not in simulation.peers
        if host or (lacks_host and join.peer_id == self.host_peer):
            self.host_peer = player.peer.id
        self.by_route[route] = session
        self._dispatcher.open(session)
        self._endpoint.keep(route)
        self._welcome(route, session)
        self._introduce(session, player, join.lasting, is_same_client)

    def _free_identity(self, route: Route, former: Seat | None, now: float) -> str | None:
        """The first of its twins that no living client has. None while that is not yet known."""
        for identity in twins_of(route.identity, former):
            seat = self.seats.of(identity)
            if seat is None or (session := self._dispatcher.by_peer.get(seat.peer)) is None:
                return None if seat and self._simulation.roster.is_kicked(seat.peer) else identity
            if session.ending or session.first.ending:
                break
            if not session.connected:
                return identity
            if session.connection.last_heard < route.identified_at + _STILL_ALIVE:
                break
        return None

    def _others(self, seat: Seat | None) -> int:
        """How many players there are besides the one who would take this seat."""
        return self.seats.in_play - (seat is not None and not self.seats.is_absent(seat))

    def _displace(self, session: Session, now: float) -> None:
        """Its program has crashed and is back. Its added players may follow."""
        for player in list(session.players.values()):
            if player.ending is None and (seat := self.seats.numbered(player.peer.id)):
                session.remove(player)
                del self._dispatcher.by_peer[player.peer]
                self.seats.hold(seat, now)
        self.end(session, _PLACE_LOST, now)

    def _rejoin(self, route: Route, join: Join, now: float) -> None:
        for session in self._dispatcher.sessions:
            tickets = session.ticket, session.former_ticket
            is_its = any(secrets.compare_digest(each, join.ticket) for each in tickets)
            if is_its and session.ending is None and session.route.identity == route.identity:
                for stale in session.routes:
                    if stale is not session.route:
                        self.by_route.pop(stale, None)
                        self._endpoint.forget(stale)
                session.routes, self.by_route[route] = [session.route, route], session
                self._endpoint.keep(route)
                self._welcome(route, session)
                return
        is_of_another_server = not join.ticket.startswith(self._run)
        if is_of_another_server and self._config.lasts and join.seed == self._terms.seed:
            self._consider(route, join, now)
        else:
            self._endpoint.dismiss(route, _PLACE_LOST, now)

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
            config.lasts,
            self._inherited_id,
        )
        session.welcome = welcome.encode()
        self._endpoint.transmit(route, session.welcome)

    def _add_local_player(self, session: Session, number: int, name: str, former: int) -> None:
        """`former` is the id of the peer that it had with an earlier server, or 0."""
        first = session.first.peer
        choices = twins_of(local_identity(first.identity, name), self.seats.numbered(former))
        identity = next(each for each in choices if not self._is_in_use(each))
        refusal = self.admission.lack_of_room(self._others(self.seats.of(identity)))
        if len(session.players) >= MAX_LOCAL_PLAYERS:
            refusal = Bye(f"At most {MAX_LOCAL_PLAYERS} players can share one client.", "full")
        if refusal is not None:
            session.post(EVENTS, _removal(number, refusal))
            return
        player = self._new_player(number, name, identity, first.token)
        session.add(player)
        session.post(EVENTS, pack([notices.PLAYER_ADDED, number, player.peer.id]))
        seat = self.seats.of(first.identity)
        self._introduce(session, player, bool(seat and seat.lasting), former == player.peer.id)

    def _is_in_use(self, identity: str) -> bool:
        roster, seat = self._simulation.roster, self.seats.of(identity)
        return seat is not None and (seat.peer in roster.players or roster.is_kicked(seat.peer))

    def _remove_local_player(self, session: Session, player: Player) -> None:
        assert player.ending is not None
        _log_leaving(player.peer, player.ending)
        session.post(EVENTS, _removal(player.number, player.ending))
        self._remove_peer(player.peer)
        session.remove(player)

    def _new_player(
        self, number: int, name: str, identity: str, token: str, aim: bytes = b""
    ) -> Player:
        """With the peer of that identity's seat, if it has one."""
        simulation, seat = self._simulation, self.seats.of(identity)
        peer = seat.peer if seat else simulation.roster.add_peer(name)
        peer.identity, peer.connected = identity, True
        inputs = InputQueue(simulation.rules.controls, self._clock, aim)
        peer.token, peer.controls = token, inputs.controls
        player = simulation.roster.players[peer] = Player(peer, number, inputs)
        return player

    def _introduce(
        self, session: Session, player: Player, lasting: bool, is_same_client: bool = False
    ) -> None:
        self._dispatcher.by_peer[player.peer] = session
        self._simulation.history.players_changed()
        seat, address = self.seats.of(player.peer.identity), format_address(session.route.address)
        log.info("%r %s from %s", player.peer.name, "is back" if seat else "joined", address)
        if seat is not None:
            with self._simulation.errors:
                self.seats.take(seat, is_same_client)
            return
        with self._simulation.errors:
            try:
                self._simulation.world.on_join(player.peer)
            except TooManySprites as error:
                log.warning("%r was turned away. %s", player.peer.name, error)
                player.ending = _NO_ROOM
            else:
                self.seats.add(player.peer, lasting)

    def _remove_peer(self, peer: Peer) -> None:
        ending = self._simulation.roster.players[peer].ending
        # If its `on_join` was cut short, `on_leave` may miss something.
        excused = (LookupError, AttributeError, ValueError) if ending == _NO_ROOM else ()
        with self._simulation.errors, contextlib.suppress(*excused):
            if ending is not None and ending.kind == "kicked":
                self._simulation.roster.remove_peer(peer)
            else:
                self.seats.give_up(peer)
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
