"""Finding a home router and mapping a port on it, through UPnP."""

import asyncio
import contextlib
import ipaddress
from typing import Any
from urllib.parse import urlsplit

from async_upnp_client.aiohttp import AiohttpRequester
from async_upnp_client.client import UpnpService
from async_upnp_client.client_factory import UpnpFactory
from async_upnp_client.const import HttpRequest, HttpResponse
from async_upnp_client.exceptions import UpnpActionError, UpnpError
from async_upnp_client.search import SsdpSearchListener
from async_upnp_client.utils import CaseInsensitiveDict

from .._errors import NetworkError

# Seconds to wait for a router to speak up, between repeats of the question, and for one request.
SEARCH_TIME, SEARCH_INTERVAL, REQUEST_TIMEOUT = 2.5, 0.5, 3
# Seconds after which the router drops a mapping that is not renewed, as after a crash.
LEASE = 600
# Public ports that are tried, from the match's own upwards.
PORTS_TRIED = 8

_GATEWAY = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"
# Error codes of the WANIPConnection service.
_PORT_TAKEN, _ONLY_PERMANENT_LEASES = 718, 725
# What the library raises for a device that does not answer, or answers nonsense.
_DEVICE_FAULTS = UpnpError, ValueError, KeyError
# A router with an outside address in one of these is behind another one.
_SHARED = [
    ipaddress.IPv4Network(each)
    for each in ("10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16")
]


class Router:
    """A router's connection to the internet, and our mapping on it."""

    def __init__(self, service: UpnpService, own_ip: str, port: int) -> None:
        self._service, self._own_ip, self._port = service, own_ip, port
        self._public_port: int | None = None
        self._lease = LEASE

    async def open_port(self) -> tuple[str, int]:
        """Make or renew the mapping, and return its public address."""
        try:
            public_ip = await _public_ip(self._service)
            if public_ip is not None and not any(public_ip in network for network in _SHARED):
                return str(public_ip), await self._map_a_free_port()
        except _DEVICE_FAULTS as error:
            code = error.error_code if isinstance(error, UpnpActionError) else None
            raise NetworkError(
                f"Your router would not open the port ({f'error {code}' if code else 'no answer'})."
                f" Check its UPnP settings. {_alternatives(self._port)}"
            ) from None
        raise NetworkError(
            f"Your router has no public address of its own ({public_ip or 'it names none'}): your "
            "provider shares one among its customers, or another router stands before yours. "
            "Opening a port cannot work. Use a relay and a join code, or let a friend host."
        )

    async def close_port(self) -> None:
        if self._public_port is not None:
            with contextlib.suppress(*_DEVICE_FAULTS):  # The lease then ends it.
                await self._call("DeletePortMapping", self._public_port)

    async def _map_a_free_port(self) -> int:
        first = self._public_port or max(self._port, 1024)
        ports = range(first, min(first + PORTS_TRIED, 65536))
        for port in ports:
            try:
                await self._map(port)
                break
            except UpnpActionError as error:
                if error.error_code != _PORT_TAKEN or port == ports[-1]:
                    raise
        self._public_port = port
        return port

    async def _map(self, public_port: int) -> None:
        try:
            await self._call(
                "AddPortMapping",
                public_port,
                NewInternalPort=self._port,
                NewInternalClient=self._own_ip,
                NewEnabled=True,
                NewPortMappingDescription="arcade_netsync",
                NewLeaseDuration=self._lease,
            )
        except UpnpActionError as error:
            if error.error_code != _ONLY_PERMANENT_LEASES or not self._lease:
                raise
            self._lease = 0
            await self._map(public_port)

    async def _call(self, action: str, public_port: int, **more: Any) -> None:
        await self._service.action(action).async_call(
            NewRemoteHost="", NewExternalPort=public_port, NewProtocol="UDP", **more
        )


class _OneHostRequester(AiohttpRequester):
    """Asks only the device that answered, whatever addresses its descriptions name."""

    def __init__(self, host: str) -> None:
        super().__init__(timeout=REQUEST_TIMEOUT)
        self._host = host

    async def async_http_request(self, http_request: HttpRequest) -> HttpResponse:
        if urlsplit(http_request.url).hostname != self._host:
            raise UpnpError("the device names another host")
        return await super().async_http_request(http_request)


async def find_router(interfaces: list[ipaddress.IPv4Interface], port: int) -> Router:
    """The first router to answer on any of these interfaces."""
    searches = [asyncio.create_task(_search(each, port)) for each in interfaces]
    try:
        for search in asyncio.as_completed(searches):
            if (router := await search) is not None:
                return router
    finally:
        for each in searches:
            each.cancel()
    raise NetworkError(
        "No router answered the request to open a port. Turn on UPnP in your router's settings. "
        f"{_alternatives(port)}"
    )


async def _search(interface: ipaddress.IPv4Interface, port: int) -> Router | None:
    # The address of each device that has answered, and that of its description.
    locations: dict[str, str] = {}

    def note(headers: CaseInsensitiveDict) -> None:
        host = headers["_remote_addr"][0]
        if ipaddress.ip_address(host) in interface.network:
            locations.setdefault(host, headers.get("location", ""))

    own_ip, tried = str(interface.ip), set[str]()
    listener = SsdpSearchListener(
        callback=note, source=(own_ip, 0), timeout=1, search_target=_GATEWAY
    )
    try:
        await listener.async_start()
    except OSError:  # Not every interface can multicast.
        return None
    try:
        for _ in range(round(SEARCH_TIME / SEARCH_INTERVAL)):
            listener.async_search()
            await asyncio.sleep(SEARCH_INTERVAL)
            for host in locations.keys() - tried:
                tried.add(host)
                with contextlib.suppress(*_DEVICE_FAULTS):
                    return Router(await _connection(host, locations[host]), own_ip, port)
    finally:
        listener.async_stop()
    return None


async def _connection(host: str, location: str) -> UpnpService:
    """The device's service that maps ports. Of several, one that is online is preferred."""
    factory = UpnpFactory(_OneHostRequester(host), non_strict=True)
    device = await factory.async_create_device(location)
    services = [each for each in device.all_services if each.has_action("AddPortMapping")]
    if not services:
        raise UpnpError("the device maps no ports")
    for service in services[:-1]:
        with contextlib.suppress(*_DEVICE_FAULTS):
            if await _public_ip(service) is not None:
                return service
    return services[-1]


async def _public_ip(service: UpnpService) -> ipaddress.IPv4Address | None:
    """None if the router names none, as some do when theirs is a shared one."""
    answer = await service.action("GetExternalIPAddress").async_call()
    address = ipaddress.IPv4Address(answer.get("NewExternalIPAddress") or 0)
    return None if address.is_unspecified else address


def _alternatives(port: int) -> str:
    return f"You can also forward UDP port {port} there yourself, or use a relay and a join code."
