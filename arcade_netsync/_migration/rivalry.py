"""Two servers of one match, as after a freeze or an outage: they find each other, and one yields.

A server is *deserted* when it has lost, at about one time, as many machines as it has left. Only
then does it look for a rival, and only then can it lose to one. So no guest can unseat a host that
the others still hear, whatever it claims.
"""

import contextlib
import dataclasses
import math
import secrets

from .._client.dialer import RESEND, RESTART, Line, Target
from .._discovery.publicity import Publicity
from .._errors import Malformed, NetworkError
from .._server.server import Server
from .._transport.encryption import security
from .._transport.link import LinkConditioner
from .._transport.secure import PACKET, HandshakeFailed
from .._wire.connection import RIVAL, SILENCE
from .._wire.handshake import Bye
from .._wire.succession import Bequest, Standing
from .surroundings import Uplink, Whereabouts

# Seconds between two counts of who is heard.
_REVIEW_INTERVAL = 0.25
# Seconds within which losses, a freeze and an outage count as one event.
_TOGETHER = 10.0
# Seconds after the last loss: until the search begins, until it slows down, and until it ends.
_SEARCH_AFTER, _EAGER_FOR, _MEMORY = 1.0, 30.0, 600.0
# Seconds from one slow round of the search to the next.
_LAZY_ROUND = 10.0
# Seconds. After so long a frame, the guests' old packets are no sign that they are still there.
_FREEZE = 2 * SILENCE

GAVE_WAY = Bye("Another player has taken this match over.", "host_gone", sequel="gave_way")


class Rivalry:
    """Call `update` after each of the server's frames.

    Args:
        awaited: A name for each machine that was playing in the image that the server has started
            from. For a first host, that is a save which a crash has left.
    """

    def __init__(
        self,
        server: Server,
        publicity: Publicity,
        bequest: Bequest,
        whereabouts: Whereabouts,
        uplink: Uplink,
        conditioner: LinkConditioner,
        awaited: list[str],
    ) -> None:
        self._server = server
        self._publicity = publicity
        self._bequest = bequest
        self._whereabouts = whereabouts
        self._uplink = uplink
        self._conditioner = conditioner
        self._security = security()
        self._match_identity = self._security.identity_of(bequest.secret)
        self._match_fingerprint = self._security.key_from(bequest.secret).fingerprint
        # When each guest that is gone with no goodbye fell silent, by its identity.
        self._lost = dict.fromkeys(awaited, server.now)
        own = secrets.randbits(62), server.socket.address[1]
        self._standing = Standing(1, True, bequest.generation, *own)
        self._lost_together = 0
        self._scouts: list[Line] = []
        self._started = server.now
        self._thawed_at = self._offline_at = self._last_round = -math.inf
        if awaited and not bequest.generation:
            self._thawed_at = server.now
        self._next_review = 0.0

    def update(self, delta_time: float) -> bool:
        """True if this server must give way."""
        now = self._server.now
        # An heir's first frame is long because it has loaded the match.
        if delta_time > _FREEZE and now - delta_time > self._started:
            self._thawed_at = now
        self._publicity.keep_quiet(self._uplink.is_cut(now))
        if now >= self._next_review:
            self._next_review = now + _REVIEW_INTERVAL
            self._review(now)
        if now - self._thawed_at < 1.5 * SILENCE:
            return False
        rivals = self._answer(now)
        for scout in list(self._scouts):
            rivals += self._scout(scout, now)
        return any(map(self._loses_to, rivals))

    def close(self) -> None:
        while self._scouts:
            self._scouts.pop().socket.close()

    @property
    def _is_deserted(self) -> bool:
        return self._lost_together >= self._standing.machines

    def _loses_to(self, rival: Standing) -> bool:
        """A rival cannot have more of our machines than we have lost."""
        believed = dataclasses.replace(rival, machines=min(rival.machines, self._lost_together))
        return self._is_deserted and believed.beats(self._standing)

    def _review(self, now: float) -> None:
        lost, machines, known = self._lost, 1, len(self._lost)
        if (own := self._server.seats.numbered(self._server.host_peer)) is not None:
            lost.pop(own.peer.identity, None)
        for session in self._server.guests:
            if session.connected:
                lost.pop(session.first.peer.identity, None)
                machines += 1
            else:
                lost.setdefault(session.first.peer.identity, now)
        if len(lost) > known and (self._uplink.is_cut(now) or self._uplink.has_lost_an_address()):
            self._offline_at = now
        self._lost = lost = {name: at for name, at in lost.items() if now - at < _MEMORY}
        latest = max(lost.values(), default=now)
        self._lost_together = sum(at > latest - _TOGETHER for at in lost.values())
        was_well = max(self._thawed_at, self._offline_at) < latest - _TOGETHER
        self._standing = dataclasses.replace(self._standing, machines=machines, was_well=was_well)
        is_due = now - self._last_round > (RESTART if now - latest < _EAGER_FOR else _LAZY_ROUND)
        if is_due and self._is_deserted and now - latest >= _SEARCH_AFTER:
            self._send_scouts(self._whereabouts.by_address, now)
        elif is_due and self._publicity.taken_code:
            self._send_scouts([], now)

    def _send_scouts(self, targets: list[Target], now: float) -> None:
        self.close()
        self._last_round = now
        if self._publicity.taken_code:
            self._whereabouts.add_code(self._publicity.taken_code)
            targets = [*targets, *filter(None, [self._whereabouts.by_code])]
        for target in targets:
            with contextlib.suppress(NetworkError):
                self._scouts.append(Line(target, self._conditioner, self._security.dial(), now))

    def _answer(self, now: float) -> list[Standing]:
        """Only whoever has the match's secret is answered."""
        rivals, packets, endpoint = [], self._server.rival_packets, self._server.endpoint
        while packets:
            route, packet = packets.popleft()
            with contextlib.suppress(Malformed):
                rival = Standing.decode(packet)
                if route.identify(rival.proof, now) == self._match_identity:
                    endpoint.transmit(route, self._standing.encode())
                    rivals.append(rival)
                    if rival.port and self._loses_to(rival):
                        self._whereabouts.add((route.address[0], rival.port))
        return rivals

    def _scout(self, line: Line, now: float) -> list[Standing]:
        channel, found = line.channel, []
        for data, _, _ in line.socket.receive(now):
            with contextlib.suppress(HandshakeFailed, Malformed):
                if not channel.established and data and data[0] != PACKET:
                    line.sent = -1.0 if channel.shake(data) or channel.established else line.sent
                    line.is_trusted = channel.established and self._is_rival(line)
                elif line.is_trusted and (packet := channel.decrypt(data)) and packet[0] == RIVAL:
                    found.append(Standing.decode(packet))
        if found or now - line.progressed > RESTART or channel.established != line.is_trusted:
            self._scouts.remove(line)
            line.socket.close()
        elif now - line.sent >= RESEND:
            line.sent = now
            line.socket.send(self._question(line), line.server)
        return found

    def _is_rival(self, line: Line) -> bool:
        is_own = line.channel.peer_fingerprint == self._server.listener.fingerprint
        return line.channel.match_fingerprint == self._match_fingerprint and not is_own

    def _question(self, line: Line) -> bytes:
        if not line.is_trusted:
            return line.channel.last_flight
        proof = line.channel.prove(self._bequest.secret)
        return line.channel.encrypt(dataclasses.replace(self._standing, proof=proof).encode())
