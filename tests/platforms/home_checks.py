"""A host in an odd home. `test_odd_homes` runs this in a network namespace with no way out."""

import errno
import socket
import subprocess

import pytest

import arcade_netsync as net
from arcade_netsync._discovery import port_mapping, upnp
from arcade_netsync._discovery.own_addresses import addresses_for_friends
from tests.platforms.routers import Router
from tests.programs.running import eventually

PUBLIC = "203.0.113.7:7777"


def ip(*lines):
    for line in lines:
        subprocess.run(["ip", *line.split()], check=True)


def add_adapter(name, *addresses):
    ip(f"link add {name} type veth peer name {name}-far")
    ip(f"link set {name}-far up", f"link set {name} up")
    ip(*(f"address add {each}/24 dev {name}" for each in addresses))


@pytest.fixture(autouse=True)
def home(monkeypatch):
    assert subprocess.check_output(["ip", "route"]) == b"", "this needs a network of its own"
    monkeypatch.setattr(port_mapping, "RENEW_INTERVAL", 0.4)
    monkeypatch.setattr(upnp, "SEARCH_INTERVAL", 0.1)
    monkeypatch.setattr(upnp, "SEARCH_TIME", 0.8)
    ip("link set lo up")
    add_adapter("lan", "192.168.1.50", "192.168.1.1", "192.168.1.2")
    ip("route add default via 192.168.1.1")
    yield
    ip("link delete lan")


def host():
    manager = net.NetworkManager.serve(net.World, "192.168.1.50:7777", open_port=True)
    eventually(lambda: manager.public_address or manager.problems)
    return manager


def test_an_unrelated_service_may_lack_its_description():
    with Router() as router:
        router.undescribed = {"/printer": "urn:x:service:Printer:1"}
        with host() as manager:
            assert manager.public_address == PUBLIC


def test_a_port_that_the_router_itself_uses_is_passed_over():
    with Router() as router:
        router.refuse = lambda port: 729 * (port == 7777)
        with host() as manager:
            assert manager.public_address == "203.0.113.7:7778"


@pytest.mark.parametrize("outside", ["0.0.0.0", "192.168.0.9"])
def test_the_gateway_is_preferred_to_an_access_point_that_answers_first(outside):
    with Router("192.168.1.2", outside), Router(deaf=3), host() as manager:
        assert manager.public_address == PUBLIC


def test_a_router_that_answers_as_two_devices_is_asked_as_both():
    with Router(outside="0.0.0.0"), Router(deaf=3), host() as manager:
        assert manager.public_address == PUBLIC


def test_a_lone_router_with_no_public_address_is_explained():
    with Router(outside="100.72.0.9"), host() as manager:
        assert "no public address of its own (100.72.0.9)" in manager.problems[0]


def test_a_mapping_outlasts_failed_renewals_and_goes_on_closing():
    with Router() as router:
        with host() as manager:
            router.refuse, before = lambda port: 501, len(router.calls)
            eventually(lambda: len(router.calls) > before + 4)
            assert (manager.public_address, manager.problems) == (PUBLIC, [])
            assert "DeletePortMapping" not in router.calls
            router.refuse = lambda port: 0
        assert router.ports == set()


def test_the_address_goes_with_its_lease_and_comes_back_with_the_router(monkeypatch):
    monkeypatch.setattr(upnp, "LEASE", 1)
    with Router() as router, host() as manager:
        router.refuse = lambda port: 501
        assert "error 501" in eventually(lambda: manager.problems)[0]
        assert manager.public_address is None
        router.refuse = lambda port: 0
        eventually(lambda: manager.public_address == PUBLIC and not manager.problems)


def test_a_router_that_restarts_is_asked_for_the_same_port():
    with Router() as router:
        router.refuse = lambda port: 718 * (port == 7777)
        manager = host()
    with Router() as restarted, manager:
        assert eventually(lambda: restarted.ports) == {7778}


def test_a_machine_that_may_not_send_does_not_blame_the_router(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EHOSTUNREACH, "No route to host")

    with host() as manager:
        assert "No router answered" in manager.problems[0]
    monkeypatch.setattr(socket.socket, "sendto", refuse)
    with host() as manager:
        assert "Local Network" in manager.problems[0]


def test_friends_are_first_told_the_address_that_leads_to_the_router():
    add_adapter("wifi", "10.0.0.23", "169.254.3.4")
    try:
        ip("route replace default via 10.0.0.1")
        assert addresses_for_friends()[:2] == ["10.0.0.23", "192.168.1.50"]
        assert "169.254.3.4" not in addresses_for_friends()
        ip("route delete default")
        assert addresses_for_friends()[0] == "192.168.1.50"
    finally:
        ip("link delete wifi")
