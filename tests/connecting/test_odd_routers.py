"""Routers that answer otherwise than miniupnpd, as stand-ins behind the UPnP library."""

import asyncio
import types

import pytest
from async_upnp_client.const import HttpRequest
from async_upnp_client.exceptions import UpnpActionError, UpnpError

import arcade_netsync as net
from arcade_netsync._discovery.upnp import Router, _OneHostRequester


class Service:
    def __init__(self, public_ip="198.51.100.11", refusal=lambda arguments: None):
        self.public_ip, self.refusal, self.leases = public_ip, refusal, {}

    def action(self, name):
        async def call(**arguments):
            if name == "GetExternalIPAddress":
                return {"NewExternalIPAddress": self.public_ip}
            if name == "DeletePortMapping":
                return self.leases.pop(arguments["NewExternalPort"])
            if code := self.refusal(arguments):
                raise UpnpActionError(error_code=code)
            self.leases[arguments["NewExternalPort"]] = arguments["NewLeaseDuration"]
            return {}

        return types.SimpleNamespace(async_call=call)


def test_a_router_with_only_permanent_leases_gets_one_which_is_renewed_and_removed():
    service = Service(refusal=lambda arguments: arguments["NewLeaseDuration"] and 725)
    router = Router(service, "192.168.1.2", 7777)
    for _ in range(2):
        assert asyncio.run(router.open_port()) == ("198.51.100.11", 7777)
        assert service.leases == {7777: 0}
    asyncio.run(router.close_port())
    assert service.leases == {}


@pytest.mark.parametrize(
    ("service", "told"),
    [
        (Service("100.72.0.9"), r"no public address of its own \(100.72.0.9\)"),
        (Service("192.168.0.5"), "another router stands before yours"),
        (Service("0.0.0.0"), "it names none"),
        (Service("\x1b[2J"), r"would not open the port \(no answer\)"),
        (Service(refusal=lambda arguments: 606), r"\(error 606\).*forward UDP port 7777"),
        (Service(refusal=lambda arguments: 718), r"\(error 718\)"),
    ],
)
def test_a_router_that_cannot_help_is_explained_and_left_as_it_was(service, told):
    with pytest.raises(net.NetworkError, match=told):
        asyncio.run(Router(service, "192.168.1.2", 7777).open_port())
    assert service.leases == {}


def test_a_device_cannot_send_our_requests_to_another_host():
    request = HttpRequest("GET", "http://127.0.0.1:9/", {}, None)
    with pytest.raises(UpnpError, match="names another host"):
        asyncio.run(_OneHostRequester("127.0.0.2").async_http_request(request))
