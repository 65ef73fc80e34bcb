"""Reaching the server, and reaching it again after an outage or a change of address."""

import contextlib
import dataclasses
from typing import NamedTuple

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
from .._transport.secure import PACKET, Dialling, HandshakeFailed, SecureConnection
from .._transport.silence import local_cause
from .._wire.connection import BYE, SILENCE, WELCOME
from .._wire.handshake import Bye, Join, Sequel, Welcome

# Seconds between repeats of a handshake flight or of JOIN.
RESEND = 0.12
# Seconds without any progress after which a handshake starts over from a new socket.
RESTART = 3.0
# Addresses of one host name that are tried side by side.
MAX_ADDRESSES = 4
# Seconds for which an heir is waited for, however short `reconnect_grace` is.
HEIR_PATIENCE = 12.0


class Target(NamedTuple):
    """Where a server may be."""

    network: Network
    address: Address


class Line:
    """One socket and one secure connection."""

    def __init__(
        self, target: Target, conditioner: LinkConditioner, channel: SecureConnection, now: float
    ) -> None:
        self.target, self.server, self.channel = target, target.address, channel
        self.socket = LinkedSocket(target.network.open(target.address), conditioner)
        self.progressed, self.sent = now, -1.0
        # Whether the handshake is over, and has shown the right server.
        self.is_trusted = False

    @property
    def guest(self) -> GuestSocket | None:
        """Its socket, if it was dialled by a join code."""
        return self.socket.inner if isinstance(self.socket.inner, GuestSocket) else None


class Dialer:
    """Keeps one line to the server open, and dials new ones beside it while it is silent.

    Attributes:
        welcome: It is replaced when another server of the match lets us in.
        elsewhere: Where such a server may be. These are dialled too while ours is silent.
        sequel: Set while our server has said that the match goes on without it.
    """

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
        self.elsewhere: list[Target] = []
        self.sequel: Sequel | None = None
        self.fingerprint = config.fingerprint
        self.match_fingerprint: str | None = None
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
        self._address = address
        self._security: Dialling = network if isinstance(network, Dialling) else security()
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
        # The one server that may be sent our token: the first that we joined.
        self._trusted: str | None = None
        self._answered = False
        self._send_error: OSError | None = None

    def receive(self, now: float) -> None:
        """Fill `packets`. Raises when the connection has ended."""
        self.packets = []
        if self.line is not None:
            self._read(self.line, now)
        if self.line is not None and now - self.last_heard < SILENCE and not self.sequel:
            self._hang_up(self._attempts)
            return
        self._check_patience(now)
        if self.line is not None:
            self._dial_again(self.line, now)
        elif not self._attempts:
            self._dial(now)
        for attempt in list(self._attempts):
            if attempt in self._attempts:
                self._read(attempt, now)
        for attempt in list(self._attempts):
            self._press_on(attempt, now)

    def follow(self, targets: list[Target]) -> None:
        """The match goes on at one of these, whatever our server may yet say."""
        self.elsewhere, self.sequel = targets, "gave_way"
        self._hang_up([each for each in self._attempts if each.target not in targets])

    def aim_at(self, record: bytes) -> None:
        """The input that the server starts from."""
        self._join = dataclasses.replace(self._join, aim=record)

    def send(self, packet: bytes) -> None:
        if self.line is not None and (data := self.line.channel.encrypt(packet)):
            self.bytes_sent += len(data)
            self.line.socket.send(data, self.line.server)

    def close(self) -> None:
        for line in filter(None, [self.line, *self._attempts]):
            for _ in range(3 if line.is_trusted else 0):
                line.socket.send(line.channel.encrypt(Bye().encode()), line.server)
            line.socket.close()
        self.line, self._attempts = None, []

    def _check_patience(self, now: float) -> None:
        silence = now - self.last_heard
        if self.welcome is not None:
            patience = max(self.welcome.reconnect_grace, 2 * SILENCE) + SILENCE
            if self.elsewhere:
                patience = max(patience, HEIR_PATIENCE)
            elif self.sequel:  # The names of the heirs may be just behind the goodbye.
                patience = SILENCE / 2
            if silence > patience:
                raise self._loss(silence)
        elif silence > self._config.connect_timeout:
            raise NetworkError(self._explain_timeout(), kind="unreachable")

    def _loss(self, silence: float) -> NetworkError:
        no_heir = " No other player who could take over was reached."
        if self.sequel:
            return NetworkError(f"The host has left the match.{no_heir}", kind="host_gone")
        lost = f"Lost the connection to {self._name}: no answer for {silence:.0f} s."
        return NetworkError(lost + no_heir * bool(self.elsewhere), kind="connection_lost")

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
        for server in self._found()[:MAX_ADDRESSES]:
            try:
                self._attempt(Target(self._network, server), now)
            except NetworkError as error:
                failure = error
        if failure and not self._attempts:
            raise failure

    def _dial_again(self, line: Line, now: float) -> None:
        for target in self.elsewhere if self.sequel else [line.target, *self.elsewhere]:
            if all(each.target != target for each in self._attempts):
                with contextlib.suppress(NetworkError):
                    self._attempt(target, now)

    def _attempt(self, target: Target, now: float) -> None:
        self._attempts.append(Line(target, self._conditioner, self._security.dial(), now))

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
            packet = line.channel.decrypt(data) if line.is_trusted else None
            if not packet:
                self.dropped += 1
                continue
            self.bytes_received += len(data)
            try:
                if packet[0] == BYE:
                    self._take_bye(line, Bye.decode(packet))
                if packet[0] == WELCOME and line is not self.line:
                    self._adopt(line, Welcome.decode(packet))
            except Malformed:
                self.dropped += 1
            if line is self.line:
                self.last_heard = max(arrived, self.last_heard)
                if packet[0] not in (WELCOME, BYE):
                    self.packets.append((packet, arrived))

    def _take_bye(self, line: Line, bye: Bye) -> None:
        if bye.sequel is None or self.welcome is None:
            raise NetworkError(self._explain(bye), kind=bye.kind)
        if line is self.line and not self.sequel:
            self.sequel = bye.sequel
            self._hang_up(self._attempts)

    def _shake(self, line: Line, data: bytes, now: float) -> bool:
        try:
            moved = line.channel.shake(data)
        except HandshakeFailed:
            self.dropped += 1
            line.progressed = now - RESTART + RESEND
            return False
        if moved or line.channel.established:
            self._answered, line.progressed, line.sent = True, now, -1.0
        if line.channel.established and self.welcome is not None:
            line.is_trusted = self._is_of_this_match(line.channel)
        elif line.channel.established:
            self._check_identity(line.channel)
            line.is_trusted = True
            self._hang_up([other for other in self._attempts if other is not line])
        return True

    def _is_of_this_match(self, channel: SecureConnection) -> bool:
        if channel.peer_fingerprint == self.fingerprint:
            return True
        if self.match_fingerprint is not None:  # If it is a stranger, an heir may yet answer.
            return channel.match_fingerprint == self.match_fingerprint
        raise NetworkError(f"{self._server} was restarted, so the match is over.", kind="host_gone")

    def _check_identity(self, channel: SecureConnection) -> None:
        """Comes before the password or the token is sent."""
        found, vouching = channel.peer_fingerprint, channel.match_fingerprint
        if self.fingerprint not in (None, found):
            raise NetworkError(
                f"{self._server} has the fingerprint {found}, not the expected "
                f"{self.fingerprint}. Its key has changed, or someone else is answering.",
                kind="wrong_server",
            )
        code = self._config.code
        if code and code_of(vouching or found or "", game_id(self._rules)) != code:
            raise NetworkError(
                f"Another server answered to that code ({code}): its key is not the one that the "
                "code stands for. Nothing was sent to it. Ask the host for a new code.",
                kind="wrong_server",
            )
        self.fingerprint = self._trusted = found

    def _press_on(self, line: Line, now: float) -> None:
        if line.guest is not None and line.guest.awaits_relay:
            line.progressed = now
        # A first JOIN may have made a peer already, and joining from a new line would make two.
        joining = line.channel.established and self.welcome is None
        if now - line.progressed > RESTART and not joining:
            self._hang_up([line])
        elif now - line.sent >= RESEND and line.is_trusted == line.channel.established:
            line.sent, channel = now, line.channel
            data = self._request(channel) if channel.established else channel.last_flight
            line.socket.send(data, line.server)
            # Of a name's several addresses, one that cannot be sent to explains nothing.
            errors = [each.socket.send_error for each in self._attempts]
            self._send_error = errors[0] if all(errors) else None

    def _request(self, channel: SecureConnection) -> bytes:
        token = self._join.token if channel.peer_fingerprint == self._trusted else ""
        join = dataclasses.replace(self._join, token=token, proof=channel.prove(self._secret))
        return channel.encrypt(join.encode())

    def _adopt(self, line: Line, welcome: Welcome) -> None:
        if self.line is not None:
            self.line.socket.close()
        self._attempts.remove(line)
        self._hang_up(self._attempts)
        self.line, self.sequel = line, None
        if self.welcome is not None and self.welcome.ticket == welcome.ticket:
            return
        self.welcome, self.packets = welcome, []
        self.fingerprint = line.channel.peer_fingerprint
        self.match_fingerprint = line.channel.match_fingerprint
        self._join = dataclasses.replace(
            self._join, ticket=welcome.ticket, seed=welcome.terms.seed, peer_id=welcome.peer_id
        )
        if not welcome.lasts:
            self._join = dataclasses.replace(self._join, password="", token="")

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
