"""All that a server does to be found: the `relay`, `listed` and `open_port` settings."""

import logging
import secrets
from collections.abc import Callable

from .._errors import NetworkError
from .._game.identity import game_id
from .._game.rules import Rules
from .._game.settings import Config
from .._relay.host import HostSocket
from .._relay.messages import ID_SIZE, Refusal
from .._relay.registration import Registration
from .._transport.network import LocalNetwork, Socket
from .._transport.relay_name import RelayName
from .._transport.secure import Key
from .._transport.udp import UdpNetwork
from .beacon import Beacon
from .listing import Listing, rules_id
from .port_mapping import PortMapping

log = logging.getLogger("arcade_netsync")


class Publicity:
    """Makes a server known in the ways that its settings ask for, and in no other.

    None of them can fail the match: what goes wrong is logged and kept in `problems`.

    Attributes:
        socket: The socket for the server to use in place of the one that was given.
        count_players: Tells how many players the listing should show.
    """

    def __init__(
        self,
        rules: Rules,
        config: Config,
        network: LocalNetwork,
        socket: Socket,
        key: Key,
        needs_tunnel: bool = False,
    ) -> None:
        self.socket = socket
        self.count_players: Callable[[], int] = lambda: 0
        self._config, self._rules = config, rules_id(rules)
        self._match_id = secrets.token_bytes(ID_SIZE)
        self._registration: Registration | None = None
        self._beacon: Beacon | None = None
        self._mapping: PortMapping | None = None
        self._lan_problem: str | None = None
        self._logged: set[str] = set()
        self._now = 0.0
        game = game_id(rules)
        if config.relay:
            relay = RelayName.parse(config.relay)
            self._registration = Registration(
                socket, network, relay, key, game, self._listing, needs_tunnel
            )
            self.socket = HostSocket(socket, network, self._registration, config.reconnect_grace)
        if config.listed:
            try:
                self._beacon = Beacon(network, socket, game, self._listing)
            except NetworkError as error:
                self._lan_problem = f"The match is not listed on the local network. {error}"
        # A match on a virtual network has no business with the real router.
        if config.open_port and isinstance(network, UdpNetwork):
            self._mapping = PortMapping(socket.address)

    @property
    def code(self) -> str | None:
        return self._registration.code if self._registration else None

    @property
    def taken_code(self) -> str | None:
        """Our code, while the relay says that another server has it."""
        registration = self._registration
        if registration is None or registration.contact.refusal is not Refusal.TAKEN:
            return None
        return registration.claimed_code

    @property
    def public_address(self) -> str | None:
        return self._mapping.public_address if self._mapping else None

    @property
    def relayed(self) -> bool:
        return isinstance(self.socket, HostSocket) and self.socket.relayed

    @property
    def tunnelled(self) -> bool:
        return isinstance(self.socket, HostSocket) and self.socket.tunnelled

    @property
    def problems(self) -> list[str]:
        parts = [part.problem for part in (self._registration, self._mapping) if part]
        return [problem for problem in (*parts, self._lan_problem) if problem]

    @property
    def settled(self) -> bool:
        """Whether the relay and the router, if asked, have each agreed or failed."""
        registration, mapping = self._registration, self._mapping
        awaits_relay = registration and not (registration.code or registration.problem)
        awaits_router = mapping and not (mapping.public_address or mapping.problem)
        return not (awaits_relay or awaits_router)

    def update(self, delta_time: float) -> None:
        self._now += delta_time
        if self._beacon is not None:
            self._beacon.update(self._now)
        if self._registration or self._mapping or self._lan_problem:
            self._log_news()

    def keep_quiet(self, is_quiet: bool) -> None:
        """A simulated outage must reach the relay too, or it would never let an heir in."""
        if self._registration is not None:
            self._registration.is_quiet = is_quiet

    def close(self) -> None:
        """The room closes with `socket`, after the server's goodbyes."""
        for part in (self._beacon, self._mapping):
            if part is not None:
                part.close()

    def _listing(self) -> bytes:
        config = self._config
        if not config.listed:
            return b""
        players = self.count_players(), config.max_players
        return Listing(
            self._match_id, config.listed, *players, bool(config.password), self._rules
        ).encode()

    def _log_news(self) -> None:
        lines = dict.fromkeys(self.problems, logging.WARNING)
        if self.code:
            lines[f"Join code: {self.code}"] = logging.INFO
        if self.public_address:
            lines[f"The router opened a port. Public address: {self.public_address}"] = logging.INFO
        for line, level in lines.items():
            if line not in self._logged:
                log.log(level, "%s", line)
        self._logged = set(lines)
