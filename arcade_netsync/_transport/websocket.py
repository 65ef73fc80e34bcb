"""Opening a WebSocket through the system's proxy, with the system's certificates. It blocks."""

import base64
import contextlib
import http.client
import os
import re
import socket
import ssl
import urllib.parse
import urllib.request
from typing import NamedTuple

import truststore
from websockets.client import ClientProtocol
from websockets.uri import WebSocketURI, parse_uri

from .._errors import UsageError, printable
from .address import Address, format_address, parse_address
from .network import TunnelFailure
from .pipe import MAX_MESSAGE, QUIET, Pipe, send_at_once

# Seconds for TCP to connect to one address, and for each answer after that.
CONNECT_TIMEOUT, ANSWER_TIMEOUT = 4.0, 10.0


class _Proxy(NamedTuple):
    """An HTTP proxy. Its `login` is NAME:PASSWORD, or empty."""

    address: Address
    login: bytes


class _Failed(Exception):
    """Ends the attempt, for a cause that the player is told."""

    def __init__(self, cause: str, lasting: bool = False) -> None:
        self.failure = TunnelFailure(cause, lasting)


def open_pipe(url: str) -> Pipe | TunnelFailure:
    """A pipe whose request is on its way, or why there is none."""
    uri = parse_uri(url)
    try:
        with contextlib.ExitStack() as unless_opened:
            proxy = _proxy_for(uri)
            first_hop = proxy.address if proxy else (uri.host, uri.port)
            stream = unless_opened.enter_context(_connect(first_hop, proxy is not None))
            if proxy is not None:
                _pass_proxy(stream, proxy, (uri.host, uri.port))
            if uri.secure:
                stream = _start_tls(stream, uri.host)
            unless_opened.pop_all()
    except _Failed as failed:
        return failed.failure
    return client_pipe(stream, url)


def client_pipe(stream: socket.socket, url: str) -> Pipe:
    protocol = ClientProtocol(parse_uri(url), max_size=MAX_MESSAGE, logger=QUIET)
    protocol.send_request(protocol.connect())
    pipe = Pipe(stream, protocol)
    pipe.flush()
    return pipe


def why_ended(pipe: Pipe) -> TunnelFailure:
    if pipe.has_opened or not pipe.greeting:
        return TunnelFailure("The connection was closed.")
    # websockets gives no response until its body has ended, and a filter's page can be long.
    found = re.match(r"HTTP/1\.[01] ([2-5]\d\d)(.*)", pipe.greeting.decode("latin-1"))
    if found is None:
        return TunnelFailure("What answers there is no relay.")
    if int(found[1]) == http.HTTPStatus.TOO_MANY_REQUESTS:
        return TunnelFailure("The relay is full.", full=True)
    status = _status(int(found[1]), found[2].strip())
    return TunnelFailure(f"A web server answered {status}, and no relay.")


def _proxy_for(uri: WebSocketURI) -> _Proxy | None:
    proxies = urllib.request.getproxies()
    text = (proxies.get("https") or proxies.get("http") or "").strip().strip("\"'")
    if not text or urllib.request.proxy_bypass(format_address((uri.host, uri.port))):
        return None
    scheme, _, rest = text.partition("://") if "://" in text else ("http", "", text)
    # urlsplit would cut a password short at a slash or a hash.
    login, _, place = rest.rpartition("@")
    if login and ":" not in login:
        login += ":"
    with contextlib.suppress(UsageError):
        address = parse_address(place.partition("/")[0], http.client.HTTP_PORT)
        if scheme.lower() == "http" and all(address):
            return _Proxy(address, urllib.parse.unquote_to_bytes(os.fsencode(login)))
    # The setting may hold a password, so it is not repeated.
    raise _Failed("This machine's proxy setting is not of the form http://HOST:PORT.", lasting=True)


def _connect(address: Address, is_proxy: bool) -> socket.socket:
    whose = f"Cannot reach the proxy at {format_address(address)}. " if is_proxy else ""
    try:
        stream = socket.create_connection(address, CONNECT_TIMEOUT)
        stream.settimeout(ANSWER_TIMEOUT)
        send_at_once(stream)
    except (socket.gaierror, UnicodeError):
        raise _Failed(f"{whose}Unknown host {address[0]!r}.") from None
    except OSError as error:
        raise _Failed(whose + _sentence(error)) from None
    return stream


def _pass_proxy(stream: socket.socket, proxy: _Proxy, to: Address) -> None:
    name, target = format_address(proxy.address), format_address(to)
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    if proxy.login:
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(proxy.login).decode()}")
    try:
        stream.sendall("\r\n".join([*lines, "", ""]).encode())
        # HTTPConnection's own tunnel would give the status only inside an error's text.
        with http.client.HTTPResponse(stream, method="CONNECT") as response:
            response.begin()
    except (OSError, http.client.HTTPException):
        raise _Failed(f"The proxy at {name} gave no proper answer.") from None
    # Some proxies answer a wrong password as a web server would.
    if response.status in (401, 407):
        schemes = response.headers.get_all("Proxy-Authenticate", [])
        raise _Failed(_explain_login(name, bool(proxy.login), schemes), lasting=True)
    if response.status // 100 != 2:
        raise _Failed(f"The proxy at {name} answered {_status(response.status, response.reason)}.")


def _explain_login(proxy: str, was_given: bool, schemes: list[str]) -> str:
    if schemes and "basic" not in " ".join(schemes).lower():
        kind = printable(schemes[0].partition(" ")[0], 20)
        return f"The proxy at {proxy} wants a password by {kind}, which this game cannot give."
    problem = "turned down the name or password" if was_given else "wants a password"
    return f"The proxy at {proxy} {problem}: set https_proxy to http://NAME:PASSWORD@{proxy}"


def _start_tls(stream: socket.socket, host: str) -> socket.socket:
    try:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return context.wrap_socket(stream, server_hostname=host)
    except ssl.SSLCertVerificationError as error:
        reason = printable(str(getattr(error, "verify_message", error)), 120).rstrip(".")
        raise _Failed(
            f"Its certificate is not trusted ({reason}). If this network inspects traffic, "
            "install its certificate on this machine. Otherwise tell the relay's operator.",
            lasting=True,
        ) from None
    except (OSError, ValueError) as error:
        raise _Failed(f"TLS failed. {_sentence(error)}") from None


def _status(code: int, reason: str) -> str:
    return printable(f"{code} {reason}".strip(), 60)


def _sentence(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "No answer."
    return f"{str(getattr(error, 'strerror', None) or error).rstrip('.')}."
