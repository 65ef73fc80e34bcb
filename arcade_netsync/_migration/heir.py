"""A guest's side of migration: looking for the next host, and being it.

From one machine, a host's silence and one's own outage look the same. So an heir first opens a
`Lobby`, and takes over only on the word of others:

- at least half of the guests, and two or more, are asking it for their seats; or
- the relay has given it the code, which it does only once the host has been silent there; or
- there is nobody to ask, and its own network seems well. `Rivalry` mends a wrong guess.
"""

import logging
from dataclasses import dataclass

from .._client.client import Client
from .._client.dialer import Target
from .._client.session import ClientSession
from .._errors import Malformed, NetworkError
from .._game.rules import Rules
from .._game.settings import Config
from .._limits import MAX_FRAME, MAX_SAVE_BYTES
from .._transport.address import Address, is_loopback, reachable
from .._transport.link import LinkConditioner
from .._transport.network import LocalNetwork, Socket
from .._wire.connection import SUCCESSION
from .._wire.succession import (
    Bequest,
    ImagePiece,
    Note,
    Offer,
    Ready,
    Will,
    decode_note,
    encode_note,
)
from . import deltas
from .estate import inherited_config
from .lobby import Lobby
from .surroundings import Uplink, Whereabouts

log = logging.getLogger("arcade_netsync")

# Seconds of the host's silence after which the first heir opens its lobby. Wi-Fi and a level that
# is loading are often silent for less. Each further heir waits that long again.
TURN = 3.0
# Seconds for which a cut link must have been whole again, so that a well host is heard first.
_RECOVERY = 1.0
# Seconds that an heir with the code waits for the other guests, who may hear the host directly.
_WAIT_WITH_CODE = 2.0
# Seconds after the host's goodbye at which an heir that nobody has reached goes on alone.
_WAIT_AFTER_GOODBYE = 8.0


@dataclass
class Inheritance:
    """All that an heir starts its server from.

    Attributes:
        last_host: The id of the last host's own player, or 0.
        is_vacant: Whether the last host has said goodbye.
    """

    lobby: Lobby
    image: bytes
    own_peer: int
    last_host: int
    is_vacant: bool


class Heir:
    """Every client has one. It does nothing until a will comes."""

    def __init__(
        self,
        rules: Rules,
        config: Config,
        network: LocalNetwork,
        client: Client,
        conditioner: LinkConditioner,
        whereabouts: Whereabouts,
    ) -> None:
        self.whereabouts = whereabouts
        self._rules, self._config, self._network = rules, config, network
        self._client, self._dialer, self._conditioner = client, client.dialer, conditioner
        self._is_willing = config.migrate is not False
        self._session: ClientSession | None = None
        self._will: Will | None = None
        self._bequest: Bequest | None = None
        self._image, self._delta = b"", bytearray()
        self._socket: Socket | None = None
        self._uplink: Uplink | None = None
        self._lobby: Lobby | None = None
        # Seconds: since the host's goodbye, since our link was last cut, and with the code.
        self._since_goodbye = self._since_cut = self._with_code = 0.0

    def update(self, delta_time: float) -> Inheritance | None:
        """Comes after the client's frame. Returns something if it is time to take over."""
        session = self._client.session
        if session is not self._session:
            self._session = session
            self._close_lobby()
            self._will = self._bequest = None
            self._dialer.elsewhere = []
        if session is None:
            return None
        while session.succession:
            self._take(session.succession.pop(0))
        if self._will is None or self._bequest is None or self._socket is None:
            return None
        if not self._is_our_turn(self._will, min(delta_time, MAX_FRAME)):
            self._close_lobby()
            self._socket.receive(self._client.now)  # What nobody answers must not pile up.
            return None
        lobby = self._lobby or self._open_lobby(self._will, self._bequest, self._socket)
        lobby.update(delta_time, session.terms.seed)
        self._with_code = self._with_code + delta_time if lobby.publicity.code else 0.0
        if not self._may_take_over(self._will, lobby):
            return None
        will, is_vacant = self._will, self._dialer.sequel is not None
        self._lobby = self._socket = self._will = self._bequest = None
        self._dialer.follow([self._own_target(lobby.endpoint.socket.address)])
        return Inheritance(lobby, self._image, session.welcome.peer_id, will.host_peer, is_vacant)

    def look_elsewhere(self) -> None:
        """This machine's own server has given way."""
        self._dialer.follow(self._targets())

    def stand_aside(self) -> None:
        """Its server could not start, and no later one is likely to."""
        self._is_willing = False
        self.look_elsewhere()

    def _decline(self) -> None:
        self._is_willing, self._bequest = False, None
        self._offer()

    def close(self) -> None:
        if self._lobby is not None:
            self._lobby.close()
        elif self._socket is not None:
            self._socket.close()
        self._lobby = self._socket = None

    # What the host says.

    def _take(self, data: bytes) -> None:
        try:
            note = decode_note(data)
            if isinstance(note, Will):
                self._take_will(note)
            elif isinstance(note, Bequest) and self._is_willing:
                inherited_config(self._config, note, has_code=False)
                self._bequest, self._image, self._delta = note, b"", bytearray()
            elif isinstance(note, ImagePiece) and self._bequest is not None:
                self._take_piece(note, self._bequest)
        except Malformed as error:
            if self._is_willing:
                log.warning("This machine cannot take the match over: the host sent %s.", error)
                self._decline()

    def _take_will(self, will: Will) -> None:
        line, is_first = self._dialer.line, self._will is None
        assert line is not None and self._session is not None
        self._will = will
        self.whereabouts.add_code(will.code, line.target if line.guest else None)
        if line.guest is None:
            self.whereabouts.add(line.server)
        for peer_id, host, port in will.heirs:
            # One on the host's own machine is where the host is.
            is_beside_host = is_loopback(host) and not is_loopback(line.server[0])
            if (
                host
                and peer_id != self._session.welcome.peer_id
                and not (is_beside_host and line.guest)
            ):
                self.whereabouts.add((line.server[0] if is_beside_host else host, port))
        self._dialer.elsewhere = self._targets() if will.heirs else []
        if will.is_final and will.heirs:
            self._dialer.sequel = self._dialer.sequel or "handed_over"
        elif is_first:
            self._offer()

    def _take_piece(self, piece: ImagePiece, bequest: Bequest) -> None:
        self._delta += piece.data
        if len(self._delta) > MAX_SAVE_BYTES:
            raise Malformed("an image that is too large")
        if piece.is_last:
            last, self._image = self._image, deltas.decompress(bytes(self._delta), self._image)
            self._delta.clear()
            if not last:
                self._uplink = Uplink(self._network, self._conditioner)
                self._stand_by(bequest)

    def _stand_by(self, bequest: Bequest) -> None:
        """The others must know the port beforehand. Nothing is answered on it until it is time."""
        line, host = self._dialer.line, ""
        if bequest.confined:
            host = "::1" if line is not None and line.server[0] == "::1" else "127.0.0.1"
        try:
            self._socket = self._socket or self._network.listen((host, 0))
        except NetworkError as error:
            log.warning("This machine cannot take the match over. %s", error)
            self._decline()
        else:
            self._send(Ready(*self._socket.address))

    def _offer(self) -> None:
        by_code = self._dialer.line is not None and self._dialer.line.guest is not None
        self._send(Offer(self._is_willing, bool(self._config.relay), by_code))

    def _send(self, note: Note) -> None:
        self._client.connection.outboxes[SUCCESSION].push(encode_note(note))

    # When it has gone.

    def _targets(self) -> list[Target]:
        return [*self.whereabouts.by_address, *filter(None, [self.whereabouts.by_code])]

    def _own_target(self, address: Address) -> Target:
        host = "127.0.0.1" if address[0] == "::" else reachable(address[0])
        return Target(self._network, (host, address[1]))

    def _is_our_turn(self, will: Will, delta_time: float) -> bool:
        assert self._session is not None and self._uplink is not None
        dialer, now = self._dialer, self._client.now
        self._since_cut = 0.0 if self._uplink.is_cut(now) else self._since_cut + delta_time
        self._since_goodbye = self._since_goodbye + delta_time if dialer.sequel else 0.0
        order = [heir.peer_id for heir in will.heirs]
        if self._session.welcome.peer_id not in order or dialer.sequel == "gave_way":
            return False
        if dialer.sequel:
            waited = self._since_goodbye + TURN
        else:
            waited = now - dialer.last_heard if self._since_cut >= _RECOVERY else 0.0
        return bool(self._image) and waited >= TURN * (
            1 + order.index(self._session.welcome.peer_id)
        )

    def _open_lobby(self, will: Will, bequest: Bequest, socket: Socket) -> Lobby:
        config = inherited_config(self._config, bequest, bool(will.code))
        guest = self._dialer.line.guest if self._dialer.line else None
        needs_tunnel = guest is not None and guest.tunnelled
        self._lobby = Lobby(self._rules, config, self._network, socket, bequest, needs_tunnel)
        self._dialer.elsewhere = [*self._targets(), self._own_target(socket.address)]
        return self._lobby

    def _close_lobby(self) -> None:
        if self._lobby is not None:
            self.close()
            self._dialer.elsewhere = self._targets()
            if self._bequest is not None:
                self._stand_by(self._bequest)

    def _may_take_over(self, will: Will, lobby: Lobby) -> bool:
        assert self._session is not None and self._uplink is not None
        followers = len(lobby.waiting | {self._session.welcome.peer_id})
        if followers >= 2 and 2 * followers >= will.guests:
            return True
        if self._with_code > (_WAIT_WITH_CODE if will.guests > 1 else 0):
            return True
        if self._dialer.sequel:
            return will.guests <= 1 or self._since_goodbye > _WAIT_AFTER_GOODBYE
        is_alone = will.guests <= 1 and not lobby.config.relay
        return is_alone and not self._uplink.has_lost_an_address()
