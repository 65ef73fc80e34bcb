"""Finding a home router and mapping a port on it, through UPnP."""

import asyncio
import contextlib
import dataclasses
import ipaddress
from typing import Any
from urllib.parse import urlsplit

from async_upnp_client.aiohttp import AiohttpRequester
from async_upnp_client.client import UpnpService
from async_upnp_client.client_factory import UpnpFactory
from async_upnp_client.const import HttpRequest, HttpResponse
from async_upnp_client.exceptions import UpnpActionError, UpnpError
from async_upnp_client.search import SsdpSearchListener
from async_upnp_client.ssdp import SSDP_TARGET_V4, build_ssdp_search_packet, get_ssdp_socket
from async_upnp_client.utils import CaseInsensitiveDict

from .._errors import NetworkError
from .._transport.silence import local_cause

# Seconds to wait for a router to speak up, between repeats of the question, and for one request.
SEARCH_TIME, SEARCH_INTERVAL, REQUEST_TIMEOUT = 2.5, 0.5, 3
# Seconds after which the router drops a mapping that is not renewed, as after a crash.
LEASE = 600
# Public ports that are tried, from the match's own upwards.
PORTS_TRIED = 8
# Descriptions that are read from one address. A router may have several, and a stranger no end.
MAX_DESCRIPTIONS = 4

_GATEWAY = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"
# Error codes of the WANIPConnection service. A port is taken by another mapping, or by the router.
_PORT_TAKEN, _ONLY_PERMANENT_LEASES = (718, 729), 725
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

    def take_over(self, earlier: "Router") -> None:
        """Go on with the public port that players already know."""
        self._public_port = earlier._public_port

    async def open_port(self) -> tuple[str, int]:
        """Make or renew the mapping, and return its public address."""
        try:
            public_ip = await _public_ip(self._service)
            if _is_public(public_ip):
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
                if error.error_code not in _PORT_TAKEN or port == ports[-1]:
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
    """The first router on these interfaces that has a public address, or else the first of all."""
    others: list[Router] = []
    searches = [asyncio.create_task(_search(each, port, others)) for each in interfaces]
    try:
        for search in asyncio.as_completed(searches):
            if (router := await search) is not None:
                return router
    finally:
        for each in searches:
            each.cancel()
    if others:
        return others[0]
    refusals = [_send_error(each) for each in interfaces]
    if refusals and all(refusals):
        raise NetworkError(f"Cannot ask the router to open a port. {local_cause(refusals[0])}")
    raise NetworkError(
        "No router answered the request to open a port. Turn on UPnP in your router's settings, "
        f"if it has that: some do not. {_alternatives(port)}"
    )


async def _search(
    interface: ipaddress.IPv4Interface, port: int, others: list[Router]
) -> Router | None:
    """A router with a public address. Those with none are added to `others`."""
    # The address of each device that has answered, and that of its description.
    devices: list[tuple[str, str]] = []

    def note(headers: CaseInsensitiveDict) -> None:
        host = headers["_remote_addr"][0]
        device = host, headers.get("location", "")
        has_room = sum(host == known for known, _ in devices) < MAX_DESCRIPTIONS
        if has_room and device not in devices and ipaddress.ip_address(host) in interface.network:
            devices.append(device)

    own_ip, tried = str(interface.ip), set[tuple[str, str]]()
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
            for device in [each for each in devices if each not in tried]:
                tried.add(device)
                for service in await _mapping_services(*device):
                    router = Router(service, own_ip, port)
                    with contextlib.suppress(*_DEVICE_FAULTS):
                        if _is_public(await _public_ip(service)):
                            return router
                    others.append(router)
    finally:
        listener.async_stop()
    return None


def _send_error(interface: ipaddress.IPv4Interface) -> OSError | None:
    """Why this machine will not send a search. The library only logs that, so send one more."""
    try:
        udp, _, _ = get_ssdp_socket((str(interface.ip), 0), SSDP_TARGET_V4)
        with udp:
            udp.sendto(build_ssdp_search_packet(SSDP_TARGET_V4, 1, _GATEWAY), SSDP_TARGET_V4)
    except OSError as error:
        return error
    return None


async def _mapping_services(host: str, location: str) -> list[UpnpService]:
    """The device's services that map ports."""
    factory = UpnpFactory(
        _OneHostRequester(host), non_strict=True, on_post_receive_service_spec=_empty_if_missing
    )
    try:
        device = await factory.async_create_device(location)
    except _DEVICE_FAULTS:
        return []
    return [each for each in device.all_services if each.has_action("AddPortMapping")]


def _empty_if_missing(description: HttpResponse) -> HttpResponse:
    """The library passes over a service with bad XML, but gives up a whole device for a 404."""
    if description.status_code == 200:
        return description
    return dataclasses.replace(description, status_code=200, body="")


def _is_public(address: ipaddress.IPv4Address | None) -> bool:
    return address is not None and not any(address in network for network in _SHARED)


async def _public_ip(service: UpnpService) -> ipaddress.IPv4Address | None:
    """None if the router names none, as some do when theirs is a shared one."""
    answer = await service.action("GetExternalIPAddress").async_call()
    address = ipaddress.IPv4Address(answer.get("NewExternalIPAddress") or 0)
    return None if address.is_unspecified else address


def _alternatives(port: int) -> str:
    return f"You can also forward UDP port {port} there yourself, or use a relay and a join code."
