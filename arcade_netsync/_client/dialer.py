"""Reaching the server, and reaching it again after an outage or a change of address."""

import dataclasses

from .._errors import Malformed, NetworkError
from .._game.identity import game_id
from .._game.rules import Rules, difference
from .._game.settings import Config
from .._limits import MAX_NAME_LENGTH
from .._relay.guest import GuestSocket
from .._transport.address import Address, format_address
from .._transport.codes import code_of
from .._transport.destination import advice_on_name
from .._transport.encryption import security
from .._transport.identity import Identity
from .._transport.link import LinkConditioner, LinkedSocket
from .._transport.network import Network
from .._transport.secure import PACKET, HandshakeFailed, SecureConnection
from .._transport.silence import local_cause
from .._wire.connection import BYE, SILENCE, WELCOME
from .._wire.handshake import Bye, Join, Welcome

# Seconds between repeats of a handshake flight or of JOIN.
RESEND = 0.12
# Seconds without any progress after which a handshake starts over from a new socket.
RESTART = 3.0
# Addresses of one host name that are tried side by side.
MAX_ADDRESSES = 4


class Line:
    """One socket and one secure connection."""

    def __init__(
        self, socket: LinkedSocket, server: Address, channel: SecureConnection, now: float
    ) -> None:
        self.socket, self.server, self.channel = socket, server, channel
        self.progressed, self.sent = now, -1.0

    @property
    def guest(self) -> GuestSocket | None:
        """Its socket, if it was dialled by a join code."""
        return self.socket.inner if isinstance(self.socket.inner, GuestSocket) else None


class Dialer:
    """Keeps one line to the server open, and dials new ones beside it while it is silent."""

    def __init__(
        self,
        network: Network,
        address: Address,
        conditioner: LinkConditioner,
        rules: Rules,
        config: Config,
        identity: Identity,
    ) -> None:
        self.welcome: Welcome | None = None
        self.line: Line | None = None
        self.fingerprint = config.fingerprint
        self.bytes_sent = self.bytes_received = self.dropped = 0
        self.last_heard = 0.0
        # The connection's packets of this frame, each with its time of arrival.
        self.packets: list[tuple[bytes, float]] = []
        self._network, self._conditioner, self._rules, self._config = (
            network,
            conditioner,
            rules,
            config,
        )
        self._address, self._security = address, security()
        self._name = config.code or format_address(address)
        self._server = (
            f"The host of {config.code}" if config.code else f"The server at {self._name}"
        )
        self._lookup = network.resolve(address)
        self._join = Join(
            config.name[:MAX_NAME_LENGTH],
            config.password,
            config.token,
            rules.digests,
            config.expected_tick_rate,
            lasting=identity.lasting,
        )
        self._secret = identity.secret
        self._attempts: list[Line] = []
        self._answered = False
        self._send_error: OSError | None = None

    def receive(self, now: float) -> None:
        """Fill `packets`. Raises when the connection has ended."""
        self.packets = []
        if self.line is not None:
            self._read(self.line, now)
        if self.line is not None and now - self.last_heard < SILENCE:
            self._hang_up(self._attempts)
            return
        self._check_patience(now)
        if not self._attempts:
            self._dial(now)
        for attempt in list(self._attempts):
            if attempt in self._attempts:
                self._read(attempt, now)
        for attempt in list(self._attempts):
            self._press_on(attempt, now)

    def aim_at(self, record: bytes) -> None:
        """The input that the server starts from."""
        self._join = dataclasses.replace(self._join, aim=record)

    def send(self, packet: bytes) -> None:
        if self.line is not None and (data := self.line.channel.encrypt(packet)):
            self.bytes_sent += len(data)
            self.line.socket.send(data, self.line.server)

    def close(self) -> None:
        for line in filter(None, [self.line, *self._attempts]):
            for _ in range(3 if line.channel.established else 0):
                line.socket.send(line.channel.encrypt(Bye().encode()), line.server)
            line.socket.close()
        self.line, self._attempts = None, []

    def _check_patience(self, now: float) -> None:
        silence = now - self.last_heard
        if self.welcome is not None:
            if silence > max(self.welcome.reconnect_grace, 2 * SILENCE) + SILENCE:
                raise NetworkError(
                    f"Lost the connection to {self._name}: no answer for {silence:.0f} s.",
                    kind="connection_lost",
                )
        elif silence > self._config.connect_timeout:
            raise NetworkError(self._explain_timeout(), kind="unreachable")

    def _explain_timeout(self) -> str:
        if not self._lookup.done():
            name = format_address(self._address)
            return f"Looking up the host of {name} took too long. Check your connection."
        if self._answered:
            return f"{self._server} answered, but did not let us in in time."
        if self._config.code:
            return (
                f"The relay knows the code {self._config.code}, but its host does not answer. "
                "The match may have just ended."
            )
        if cause := local_cause(self._send_error):
            return f"Cannot reach {self._name}. {cause}"
        return (
            f"No server answered at {self._name}. Check the address, that the server is "
            "running, and that its firewall and router let this UDP port through."
        )

    def _dial(self, now: float) -> None:
        if not self._lookup.done():
            return
        failure = None
        for server in [self.line.server] if self.line else self._found()[:MAX_ADDRESSES]:
            try:
                socket = LinkedSocket(self._network.open(server), self._conditioner)
                self._attempts.append(Line(socket, server, self._security.dial(), now))
            except NetworkError as error:
                failure = error
        if failure and not self._attempts and self.line is None:
            raise failure

    def _found(self) -> list[Address]:
        try:
            return self._lookup.result()
        except NetworkError as error:
            advice = advice_on_name(self._address[0], self._config.relay)
            raise NetworkError(f"{error}{advice}", kind="unreachable") from None

    def _read(self, line: Line, now: float) -> None:
        for data, sender, arrived in line.socket.receive(now):
            if data and data[0] != PACKET and sender[1] == line.server[1]:
                if not line.channel.established and not self._shake(line, data, now):
                    break
                continue
            packet = line.channel.decrypt(data) if line.channel.established else None
            if not packet:
                self.dropped += 1
                continue
            self.bytes_received += len(data)
            try:
                if packet[0] == BYE:
                    bye = Bye.decode(packet)
                    raise NetworkError(self._explain(bye), kind=bye.kind)
                if packet[0] == WELCOME and line is not self.line:
                    self._adopt(line, Welcome.decode(packet))
            except Malformed:
                self.dropped += 1
            if line is self.line:
                self.last_heard = max(arrived, self.last_heard)
                if packet[0] not in (WELCOME, BYE):
                    self.packets.append((packet, arrived))

    def _shake(self, line: Line, data: bytes, now: float) -> bool:
        try:
            moved = line.channel.shake(data)
        except HandshakeFailed:
            self.dropped += 1
            line.progressed = now - RESTART + RESEND
            return False
        if moved or line.channel.established:
            self._answered, line.progressed, line.sent = True, now, -1.0
        if line.channel.established:
            self._check_identity(line.channel.peer_fingerprint)
            self._hang_up([other for other in self._attempts if other is not line])
        return True

    def _check_identity(self, found: str | None) -> None:
        """Comes before the password or the ticket is sent."""
        if self.fingerprint not in (None, found):
            if self.welcome is not None:
                raise NetworkError(
                    f"{self._server} was restarted, so the match is over.", kind="host_gone"
                )
            raise NetworkError(
                f"{self._server} has the fingerprint {found}, not the expected "
                f"{self.fingerprint}. Its key has changed, or someone else is answering.",
                kind="wrong_server",
            )
        code = self._config.code
        if code and self.welcome is None and code_of(found or "", game_id(self._rules)) != code:
            raise NetworkError(
                f"Another server answered to that code ({code}): its key is not the one that the "
                "code stands for. Nothing was sent to it. Ask the host for a new code.",
                kind="wrong_server",
            )
        self.fingerprint = found

    def _press_on(self, line: Line, now: float) -> None:
        if line.guest is not None and line.guest.awaits_relay:
            line.progressed = now
        # A first JOIN may have made a peer already, and joining from a new line would make two.
        joining = line.channel.established and self.welcome is None
        if now - line.progressed > RESTART and not joining:
            self._hang_up([line])
        elif now - line.sent >= RESEND:
            line.sent, channel = now, line.channel
            data = self._request(channel) if channel.established else channel.last_flight
            line.socket.send(data, line.server)
            # Of a name's several addresses, one that cannot be sent to explains nothing.
            errors = [each.socket.send_error for each in self._attempts]
            self._send_error = errors[0] if all(errors) else None

    def _request(self, channel: SecureConnection) -> bytes:
        join = dataclasses.replace(self._join, proof=channel.prove(self._secret))
        return channel.encrypt(join.encode())

    def _adopt(self, line: Line, welcome: Welcome) -> None:
        if self.line is not None:
            self.line.socket.close()
        self._attempts.remove(line)
        self.line, self.welcome = line, self.welcome or welcome
        self._join = dataclasses.replace(self._join, password="", token="", ticket=welcome.ticket)

    def _hang_up(self, lines: list[Line]) -> None:
        for line in list(lines):
            line.socket.close()
            self._attempts.remove(line)

    def _explain(self, bye: Bye) -> str:
        if not bye.topic:
            return bye.reason or "The server closed the connection."
        found = difference(self._rules.detail(bye.topic)[:600], bye.detail)
        return (
            f"This game and the server differ in their {bye.topic}: {found}. "
            "Run the same version on both."
        )
