"""Real UDP, on loopback. Time is still what the test passes to `update`."""

import gc
import os
import random
import socket
import sys
import time
import warnings

import pytest

import arcade_netsync as net
from arcade_netsync._transport.dtls import Channel
from arcade_netsync._transport.udp import UdpSocket
from tests.games import Walk

Manager = net.NetworkManager


def pump(managers, done, frames=2000):
    for _ in range(frames):
        for manager in managers:
            manager.update(1 / 60)
        if done():
            return
        time.sleep(0.001)
    pytest.fail("the condition never came to hold")


def port_of(manager):
    return int(manager.address.rpartition(":")[2])


def needs_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")


@pytest.mark.parametrize(
    ("listen", "typed"),
    [
        ("127.0.0.1:0", "127.0.0.1:{}"),
        ("127.0.0.1:0", "  LocalHost : {}\n"),
        ("localhost:0", "udp://localhost:{}/"),
        ("[::1]:0", " [::1]:{} "),
        ("[::1]:0", "[0:0:0:0:0:0:0:1]:{}"),
    ],
)
def test_a_client_joins_by_an_address_as_people_type_it(listen, typed):
    if "::" in listen:
        needs_ipv6()
    with (
        Manager.serve(Walk, listen) as server,
        Manager.join(Walk, typed.format(port_of(server))) as client,
    ):
        client.controls.x = 1
        pump([server, client], lambda: any(p.center_x > 500 for p in server.world.players))
        assert client.connected
        assert client.fingerprint == server.fingerprint


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("LOCALHOST", "localhost:7777"), ("::1", "[::1]:7777"), ("[::1]", "[::1]:7777")],
)
def test_the_port_can_be_left_out(typed, meant):
    with Manager.join(Walk, typed) as client:  # Nothing is sent before the first update.
        assert client.address == meant


@pytest.mark.parametrize(
    "typed", ["", "a b:1", "host:port", "host:70000", "[::1", "http://a/", "a:1:2", None]
)
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(net.UsageError, match=r"address|port"):
        Manager.join(Walk, typed)


def test_a_port_in_use_is_named():
    with (
        Manager.serve(Walk, "127.0.0.1:0") as server,
        pytest.raises(net.NetworkError, match=f"Port {port_of(server)} is already in use"),
    ):
        Manager.host(Walk, server.address)


def test_an_unknown_host_is_named(monkeypatch):
    def fail(*args, **kwargs):
        raise socket.gaierror(socket.EAI_NONAME, "not known")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    with Manager.join(Walk, "nowhere.invalid") as client:
        pump([client], lambda: client.error)
    assert "Unknown host 'nowhere.invalid'" in str(client.error)


def test_a_silent_port_is_named():
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with Manager.join(Walk, address, connect_timeout=0.5) as client:
            pump([client], lambda: client.error)
    assert f"No server answered at {address}" in str(client.error)


def test_a_host_has_a_world_for_each_role_and_needs_no_password():
    with Manager.host(Walk, "127.0.0.1:0", password="secret", check_token=bool) as host:
        pump([host], lambda: host.connected)
        assert host.server.world.is_server
        assert not host.world.is_server
        assert len(host.world.players) == len(host.server.world.players) == 1


def test_hosting_again_on_the_same_port_works_at_once_and_leaks_nothing():
    address = "127.0.0.1:0"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ResourceWarning)
        for _ in range(5):
            with Manager.host(Walk, address) as host:
                address = host.address
                pump([host], lambda host=host: host.connected)
        del host
        gc.collect()
    assert not [each for each in caught if "socket" in str(each.message)]


def test_a_reset_on_read_harms_nobody():
    class Windows:
        """Reports a bounced datagram before every real one."""

        def __init__(self, inner):
            self.inner, self.reads = inner, 0

        def recvfrom(self, size):
            self.reads += 1
            if self.reads % 2:
                raise ConnectionResetError
            return self.inner.recvfrom(size)

        def __getattr__(self, name):
            return getattr(self.inner, name)

    with Manager.host(Walk, "127.0.0.1:0") as host:
        udp = host.server._server.socket.inner
        udp._socket, host.controls.x = Windows(udp._socket), 1
        pump([host], lambda: any(p.center_x > 600 for p in host.server.world.players))
        assert host.connected


def test_an_honest_client_keeps_moving_through_100_000_junk_datagrams(monkeypatch):
    dice, seen, send = random.Random(1), [Channel.dial().last_flight], UdpSocket.send

    def overhear(udp, data, to, delay=0.0):
        seen.append(data)
        send(udp, data, to, delay)

    def junk():
        real = dice.choice(seen)
        at = dice.randrange(len(real))
        flipped = real[:at] + bytes([real[at] ^ 1 << dice.randrange(8)]) + real[at + 1 :]
        return dice.choice([real, real[:at], flipped, dice.randbytes(dice.randrange(1400))])

    monkeypatch.setattr(UdpSocket, "send", overhear)
    with (
        Manager.host(Walk, "127.0.0.1:0") as host,
        socket.socket(type=socket.SOCK_DGRAM) as stranger,
    ):
        stranger.bind(("127.0.0.1", 0))
        host.controls.x = 1
        pump([host], lambda: any(p.center_x > 500 for p in host.server.world.players))
        player, server = host.server.world.players[0], ("127.0.0.1", port_of(host))
        # Half of it comes from the honest client's own address, as forged datagrams would.
        senders = stranger, host._client.dialer.line.socket.inner._socket
        start = player.center_x
        for _ in range(1250):
            for n in range(80):
                senders[n % 2].sendto(junk(), server)
            host.update(1 / 60)
            assert host.connected
        assert player.center_x - start > 0.98 * 1250 * 5
        assert host.server.stats.dropped > 90_000
        assert len(host.server.world.net.peers) == 1


def test_a_key_file_keeps_the_fingerprint(tmp_path):
    key, fingerprints = tmp_path / "server.key", set()
    for _ in range(2):
        with Manager.serve(Walk, "127.0.0.1:0", key_file=key) as server:
            fingerprints.add(server.fingerprint)
    assert len(fingerprints) == 1
    assert sys.platform == "win32" or os.stat(key).st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"\n  {text.strip()}".encode(),
    ],
)
def test_a_key_file_opens_however_an_editor_saved_it(tmp_path, save):
    key = tmp_path / "server.key"
    with Manager.serve(Walk, "127.0.0.1:0", key_file=key) as server:
        fingerprint = server.fingerprint
    key.write_bytes(save(key.read_text()))
    with Manager.serve(Walk, "127.0.0.1:0", key_file=key) as server:
        assert server.fingerprint == fingerprint


@pytest.mark.parametrize("content", [b"", b"my notes", b"\xff\xfe\x00"])
def test_a_file_that_is_no_key_is_refused_and_left_alone(tmp_path, content):
    key = tmp_path / "notes.txt"
    key.write_bytes(content)
    with pytest.raises(net.NetworkError, match="notes.txt is not a server key"):
        Manager.serve(Walk, "127.0.0.1:0", key_file=key)
    assert key.read_bytes() == content
