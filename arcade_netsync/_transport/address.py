"""Addresses as people type them."""

import ipaddress

from .._errors import UsageError

DEFAULT_PORT = 7777

Address = tuple[str, int]


def parse_address(text: str) -> Address:
    """Split `host:port`. Either half may be left out; an empty host means every interface."""
    if not isinstance(text, str):
        raise UsageError(f'An address is text such as "127.0.0.1:7777", not {text!r}.')
    cleaned = text.strip().removeprefix("\ufeff").strip()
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
    host, port = host.strip(), port.strip()
    if not host.isprintable() or any(letter in host for letter in " /\\@,"):
        raise UsageError(f'{text!r} is not an address. Write "host:port", such as "myhost:7777".')
    if port and not (port.isdecimal() and len(port) <= 5 and int(port) <= 65535):
        raise UsageError(f"The port in {text!r} must be a number from 0 to 65535.")
    name, percent, interface = host.partition("%")
    return name.lower() + percent + interface, int(port) if port else DEFAULT_PORT


def parse_server_address(text: str) -> Address:
    """The address to dial."""
    host, port = parse_address(text)
    if not text.strip() or not port:
        raise UsageError(
            f'Joining needs the server\'s address, such as "myhost:7777", not {text!r}.'
        )
    return reachable(host), port


def format_address(address: Address) -> str:
    host, port = address[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_literal(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def reachable(host: str) -> str:
    """The host to dial for a server that listens on `host`."""
    return {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def household(address: Address) -> str:
    """What one person controls: an IPv4 address, or a whole IPv6 /64."""
    ip = ipaddress.ip_address(address[0])
    if isinstance(ip, ipaddress.IPv6Address):
        return str(ip.ipv4_mapped) if ip.ipv4_mapped else ip.packed[:8].hex()
    return str(ip)
