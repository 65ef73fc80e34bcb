"""Addresses as people type them."""

import contextlib
import ipaddress
import re
import urllib.parse
from typing import cast

from .._errors import UsageError
from .pasted import unwrapped

# UDP ports: of a match, of a relay, and the one on which hosts hear the local network.
DEFAULT_PORT, RELAY_PORT, LAN_PORT = 7777, 7778, 7779
# The TCP port on which a game is served to browsers.
WEB_PORT = 7780

Address = tuple[str, int]
# A browser's address is its host, port 0, this word and a serial number.
BROWSER = "browser"

# The system takes all of these for IPv4: it reads 010 as 8, and 192.168.1 as 192.168.0.1.
_NUMBERS = re.compile(r"(\d+|0x[0-9a-f]+)(\.+(\d+|0x[0-9a-f]+))*")
# The short forms that people write on purpose.
_SHORT_FORMS = {"0": "0.0.0.0", "127.1": "127.0.0.1"}


def parse_address(text: str, default_port: int = DEFAULT_PORT) -> Address:
    """Split `host:port`. Either half may be left out; an empty host means every interface."""
    if not isinstance(text, str):
        raise UsageError(f'An address is text such as "127.0.0.1:7777", not {text!r}.')
    cleaned = unwrapped(text)
    if not cleaned and text.replace("\ufeff", "").strip():
        raise UsageError(f"{text!r} is not an address: it has only quotes or punctuation.")
    if cleaned.lower().startswith("udp://"):
        cleaned = cleaned[6:].rstrip("/")
    if cleaned.startswith("["):
        host, bracket, rest = cleaned[1:].partition("]")
        if not bracket or rest.strip()[:1] not in ("", ":"):
            raise UsageError(f'{text!r} is not an address. Write IPv6 as "[::1]:7777".')
        port = rest.strip()[1:]
    elif cleaned.count(":") > 1:
        if not is_literal(cleaned):
            raise UsageError(f'{text!r} is not an address. Write "host:port" or "[::1]:7777".')
        host, port = cleaned, ""
    elif cleaned.isdecimal():
        host, port = "", cleaned
    else:
        host, _, port = cleaned.partition(":")
    host, port = unwrapped(host), unwrapped(port) or port.strip()
    if not host.isprintable() or any(letter in host for letter in " /\\@,;[]()<>\"'`"):
        raise UsageError(f'{text!r} is not an address. Write "host:port", such as "myhost:7777".')
    if port and not (port.isdecimal() and len(port) <= 5 and int(port) <= 65535):
        raise UsageError(f"The port in {text!r} must be a number from 0 to 65535.")
    name, percent, interface = host.partition("%")
    name = _SHORT_FORMS.get(name, name.lower())
    if _NUMBERS.fullmatch(name):
        name = _decimal_ipv4(name, text)
    return name + percent + interface, int(port) if port else default_port


def _decimal_ipv4(numbers: str, typed: str) -> str:
    """Routers and consoles pad each number with zeros, as in 192.168.001.010."""
    try:
        return str(ipaddress.IPv4Address(".".join(str(int(each)) for each in numbers.split("."))))
    except ValueError:
        raise UsageError(
            f"{typed!r} is not an address. One in digits has four numbers from 0 to 255, and a "
            'colon before any port, such as "192.168.1.10:7777".'
        ) from None


def parse_server_address(text: str) -> Address:
    """The address to dial."""
    host, port = parse_address(text)
    if not unwrapped(text) or not port:
        raise UsageError(
            f'Joining needs the server\'s address, such as "myhost:7777", not {text!r}.'
        )
    return reachable(host), port


def parse_relay_address(text: str) -> Address:
    """The address of a relay to dial, or the host and port of its URL."""
    if url := relay_url(text):
        parts = urllib.parse.urlsplit(url)
        return parse_address(parts.netloc, 443 if parts.scheme == "wss" else 80)
    host, port = parse_address(text, RELAY_PORT)
    if not unwrapped(text) or not port:
        raise UsageError(f'A relay\'s address is like "myrelay:{RELAY_PORT}", not {text!r}.')
    return reachable(host), port


def relay_url(text: str) -> str:
    """The ws:// or wss:// URL in `text`, in its usual form. Empty if `text` is a plain address."""
    scheme, slashes, rest = unwrapped(text).partition("://")
    if not slashes or (scheme := scheme.lower()) == "udp":
        return ""
    place, _, path = rest.partition("/")
    try:
        host, port = parse_address(place, 443 if scheme == "wss" else 80)
        host = host.encode("idna").decode()
        place = format_address((host, port))
        path = urllib.parse.quote(path, safe="/?&=%:+,;#")
        fits = port and urllib.parse.urlsplit(f"//{place}").hostname == host
    except (UsageError, ValueError):
        fits = False
    if scheme not in ("ws", "wss") or not fits or "#" in path:
        raise UsageError(f'A relay\'s URL is like "wss://myrelay/netsync", not {text!r}.')
    return f"{scheme}://{place.removesuffix(':443' if scheme == 'wss' else ':80')}/{path}"


def page_url(text: str) -> str:
    """The URL of a game's page, as a browser writes it."""
    scheme, _, rest = unwrapped(text).partition("://")
    sockets = {"http": "ws", "https": "wss"}.get(scheme.lower())
    with contextlib.suppress(UsageError):
        if sockets and "?" not in rest:
            return "http" + relay_url(f"{sockets}://{rest}").removeprefix("ws").rstrip("/") + "/"
    raise UsageError(f'web_url is like "https://myhost/game/", not {text!r}.')


def format_address(address: Address) -> str:
    host, port = address[:2]
    if is_browser(address):
        return f"a browser at {host}"
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def listening_on(asked: Address, bound: Address) -> str:
    """Where a socket listens, for people. With no host asked for, that is written the IPv4 way."""
    return format_address(("0.0.0.0" if not asked[0] and bound[0] == "::" else bound[0], bound[1]))


def is_browser(address: Address) -> bool:
    return BROWSER in address[2:]


def is_literal(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_loopback(host: str) -> bool:
    return is_literal(host) and ipaddress.ip_address(unmapped((host, 0))[0]).is_loopback


def unmapped(address: Address) -> Address:
    """An IPv4 address in its own form, though an IPv6 socket reported it as ::ffff:1.2.3.4."""
    host, port = address[:2]
    return host.removeprefix("::ffff:") if "." in host else host, port


def as_seen_from(local: Address, address: Address) -> Address | None:
    """`address` as a socket bound to `local` writes it, or None if that cannot reach it."""
    host, port = unmapped(address)
    if ":" not in local[0]:
        return None if ":" in host else (host, port)
    if ":" not in host and local[0] != "::":
        return None
    # Python's IPv6 addresses end in a flow label and a scope.
    full = (host if ":" in host else f"::ffff:{host}", port, *(address[2:] or (0, 0)))
    return cast(Address, full)


def reachable(host: str) -> str:
    """The host to dial for a server that listens on `host`."""
    return {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def household(address: Address) -> str:
    """What one person controls: an IPv4 address, or a whole IPv6 /64."""
    ip = ipaddress.ip_address(address[0])
    if isinstance(ip, ipaddress.IPv6Address):
        return str(ip.ipv4_mapped) if ip.ipv4_mapped else ip.packed[:8].hex()
    return str(ip)
