"""What one machine knows of the network: where its match may be, and whether it is online."""

from .._client.dialer import Target
from .._game.identity import game_id
from .._game.rules import Rules
from .._game.settings import Config
from .._relay.guest import GuestNetwork, Invitation
from .._transport.address import Address, unmapped
from .._transport.link import LinkConditioner
from .._transport.network import LocalNetwork
from .._transport.relay_name import RelayName

# Addresses that are remembered: those of a host and its heirs, for this host and the last.
_MOST_PLACES = 6


class Whereabouts:
    """Where another server of the match may be.

    Attributes:
        code: The match's join code, if this machine has a relay at which to use it.
    """

    def __init__(self, rules: Rules, config: Config, network: LocalNetwork) -> None:
        self.code = ""
        self.by_code: Target | None = None
        self._rules, self._config, self._network = rules, config, network
        self._addresses: list[Address] = []

    @property
    def by_address(self) -> list[Target]:
        return [Target(self._network, address) for address in self._addresses]

    def add(self, address: Address) -> None:
        self.forget(address)
        self._addresses = [*self._addresses, unmapped(address)][-_MOST_PLACES:]

    def forget(self, address: Address) -> None:
        self._addresses = [each for each in self._addresses if each != unmapped(address)]

    def add_code(self, code: str, in_use: Target | None = None) -> None:
        """Only this machine's own relay is used, never one that a peer names."""
        if code and self._config.relay and code != self.code:
            relay = RelayName.parse(self._config.relay)
            invitation = Invitation(code, game_id(self._rules), relay, 0, introduced=True)
            self.code = code
            self.by_code = in_use or Target(GuestNetwork(self._network, invitation), relay.address)


class Uplink:
    """Tells some outages of this machine's own from the silence of another."""

    def __init__(self, network: LocalNetwork, conditioner: LinkConditioner) -> None:
        self._network, self._conditioner = network, conditioner
        self._addresses = len(network.subnets())

    def is_cut(self, now: float) -> bool:
        """By the `link` setting."""
        link = self._conditioner.link
        return link is not None and (link.loss >= 1 or link.every - now % link.every <= link.outage)

    def has_lost_an_address(self) -> bool:
        """As when Wi-Fi drops. Asking the system can take milliseconds."""
        return len(self._network.subnets()) < self._addresses
