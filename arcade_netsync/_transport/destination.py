"""What a player types to join: an address, a join code, or a code and its relay."""

from typing import NamedTuple

from .._errors import UsageError
from .address import Address, parse_relay_address, parse_server_address
from .codes import parse_code
from .pasted import unwrapped

# Shown where the player may have meant a code.
_NEEDS_RELAY = (
    "needs its host's relay: give the relay setting or --relay, or write the code as CODE@relay."
)


class Destination(NamedTuple):
    """A server's address with no code, or a relay's address and a code."""

    address: Address
    code: str = ""


def parse_destination(text: str, relay: str = "") -> Destination:
    """With no relay, ten letters are a machine's name. With one, such a name needs its port."""
    if not isinstance(text, str):
        return Destination(parse_server_address(text))
    typed, at, own_relay = unwrapped(text).partition("@")
    code = parse_code(typed)
    if code is not None and (at or relay):
        return Destination(parse_relay_address(own_relay if at else relay), code)
    try:
        return Destination(parse_server_address(text))
    except UsageError as error:
        if code is not None:
            raise UsageError(f"The join code {code} {_NEEDS_RELAY}") from None
        hint = advice_on_name(typed, relay or own_relay) if ":" not in typed else ""
        raise UsageError(f"{error}{hint}") from None


def relay_for(text: str, relay: str) -> str:
    """The relay that a typed code belongs to: the one that it names, or else the game's."""
    return unwrapped(text).partition("@")[2] or relay


def advice_on_name(host: str, relay: str) -> str:
    """A sentence to add when `host` turns out to be no machine, in case it was meant as a code."""
    if parse_code(host) is not None:
        return f" If it is a join code, it {_NEEDS_RELAY}"
    if relay and host.strip() and "." not in host:
        return " A join code has ten letters and digits, and no U, such as REW3K-5K6MQ."
    return ""
