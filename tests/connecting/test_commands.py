"""`netsync-relay`, the flags of `run`, and goodbyes, in real processes on loopback."""

import json
import runpy
import signal
import socket
import subprocess
import sys
import types

import pytest

import arcade_netsync as net
from arcade_netsync._app import stopping
from tests.connecting.lab import RELAY_COMMAND, ROLES
from tests.connecting.roles import Echo, frames
from tests.programs.running import PATIENCE, ROOT, spied, started
from tests.programs.test_launcher import HELLO, LOAD, PLAYERS
from tests.robustness.test_sockets import needs_ipv6

SERVE = *ROLES, "serve", "--server", "127.0.0.1:0"
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


def ready(server):
    return json.loads(server.wait_for(r"(?m)^{.*\n")[0])


def until(condition, *managers):
    together = types.SimpleNamespace(update=lambda dt: [each.update(dt) for each in managers])
    assert any(condition() for _ in frames(together, PATIENCE))


def test_the_relay_needs_no_graphics_and_carries_bots_to_a_code():
    no_graphics = "import sys; sys.modules.update(arcade=None, pyglet=None); "
    with started("-c", no_graphics + RELAY_COMMAND[1], "127.0.0.1:0") as relay:
        with started(*SERVE, "--relay", relay.address) as server:
            facts = ready(server)
            assert facts["address"] == server.address
            assert (facts["event"], facts["problems"]) == ("ready", [])
            server.wait_for(f"Join code: {facts['code']}")
            flags = facts["code"].lower(), "--relay", relay.address, "--bots", "2", "--seconds", "4"
            with started(*LOAD, ROLES[1], *flags) as load:
                assert load.process.wait(PATIENCE) == 0, load.output
        with started(*RELAY_COMMAND, relay.address) as second:
            assert second.process.wait(PATIENCE) == 1
            assert "is already in use" in second.output


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]"])
def test_a_playing_host_has_a_code_over_ipv4_and_ipv6(host):
    if "::" in host:
        needs_ipv6()
    with (
        started(*RELAY_COMMAND, f"{host}:0") as relay,
        net.NetworkManager.host(Echo, f"{host}:0", relay=relay.address) as hosting,
    ):
        until(lambda: hosting.code and hosting.connected, hosting)
        with net.NetworkManager.join(Echo, hosting.code, relay=relay.address) as guest:
            until(lambda: guest.connected and not guest.stats.relayed, hosting, guest)


def test_a_server_prints_one_ready_line_and_exits_once_it_has_been_empty():
    command = [sys.executable, *SERVE, "--exit-when-empty", "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as server:
        try:
            facts = json.loads(server.stdout.readline())
            with net.NetworkManager.join(Echo, facts["address"]) as client:
                list(frames(client, 4))
                assert client.connected
                assert client.fingerprint == facts["fingerprint"]
            assert server.wait(PATIENCE) == 0
            assert server.stdout.read() == b""
        finally:
            server.kill()


def test_a_port_is_not_sought_for_a_server_on_loopback():
    with started(*SERVE, "--open-port", "--exit-when-empty", "0") as server:
        assert "listens on 127.0.0.1" in ready(server)["problems"][0]
        assert server.process.wait(PATIENCE) == 0


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--exit-when-empty", "5"], "needs --server"),
        (["--server", "--exit-when-empty", "soon"], "is not a number"),
        (["--listed", "Ada's game"], "need --host or --server"),
        (["--host", "--relay", "a:b"], "must be a number"),
        (["--join", "rew3k 5k6mq"], "needs its host's relay"),
    ],
)
def test_a_flag_that_cannot_work_is_explained(flags, complaint):
    with started(*ROLES, "serve", *flags) as game:
        assert game.process.wait(PATIENCE) == 2
        assert complaint in game.output


def test_a_games_own_flag_of_the_same_name_stays_its_own():
    game = """
import argparse, arcade_netsync as net
own = argparse.ArgumentParser(add_help=False)
own.add_argument("--relay", action="store_true")
net.run(net.World, None, parser=own)
"""
    flags = "--server", "127.0.0.1:0", "--relay", "--exit-when-empty", "0"
    with started("-c", game, *flags) as server:
        assert server.process.wait(PATIENCE) == 0, server.output


def test_playing_alone_announces_nothing(display, tmp_path):
    source = (ROOT / HELLO).read_text()
    with socket.socket(type=socket.SOCK_DGRAM) as relay:
        relay.bind(("127.0.0.1", 0))
        relay.setblocking(False)
        settings = f"ArenaView, relay='127.0.0.1:{relay.getsockname()[1]}', open_port=True)"
        (tmp_path / "game.py").write_text(source.replace("ArenaView)", settings))
        with spied(f"{PLAYERS}, view.manager.problems", tmp_path / "game.py", env=display) as game:
            game.until(lambda state: state[0])
            assert game.state[1] == []
        with pytest.raises(BlockingIOError):
            relay.recv(2048)


@needs_signals
@pytest.mark.parametrize("mode", ["--server", "--host"])
def test_a_closed_login_says_goodbye(display, mode):
    arena = runpy.run_path(ROOT / HELLO)["Arena"]
    with started(HELLO, mode, "127.0.0.1:0", env=display) as host:
        with net.NetworkManager.join(arena, host.address, connect_timeout=PATIENCE) as client:
            until(lambda: client.connected, client)
            host.process.send_signal(signal.SIGHUP)
            until(lambda: client.error, client)
        assert str(client.error) == "The server has shut down."
        assert host.process.wait(PATIENCE) == 0


@needs_signals
def test_a_server_under_nohup_outlives_its_login():
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with started(*SERVE) as server:
            address = ready(server)["address"]
            server.process.send_signal(signal.SIGHUP)
            with net.NetworkManager.join(Echo, address) as client:
                until(lambda: client.connected or client.error, client)
                assert client.connected
    finally:
        signal.signal(signal.SIGHUP, previous)


class Cocoa:
    """Stands in for pyglet's bridge to Objective-C, as far as observing a notification goes."""

    get_selector = get_NSString = staticmethod(str)

    def __init__(self):
        self.methods, self.observers = {}, []

    def ObjCSubclass(self, base, name):
        def add(function):
            self.methods[name, function.__name__.replace("_", ":")] = function

        return types.SimpleNamespace(method=lambda encoding: add)

    def ObjCClass(self, name):
        center = types.SimpleNamespace(
            addObserver_selector_name_object_=lambda *given: self.observers.append(given)
        )
        made = types.SimpleNamespace(init=lambda: name)
        return types.SimpleNamespace(alloc=lambda: made, defaultCenter=lambda: center)

    def post(self, notification):
        for observer, selector, name, _ in self.observers:
            if name == notification:
                self.methods[observer, selector](observer, notification)


def test_cmd_q_on_a_mac_says_goodbye(monkeypatch):
    cocoa = Cocoa()
    monkeypatch.setitem(sys.modules, "pyglet.libs.darwin.cocoapy", cocoa)
    monkeypatch.setattr(
        stopping, "sys", types.SimpleNamespace(platform="darwin", modules=sys.modules)
    )
    stopping._quit_observer.cache_clear()
    with (
        net.NetworkManager.host(Echo, "127.0.0.1:0") as host,
        net.NetworkManager.join(Echo, host.address) as guest,
    ):
        until(lambda: guest.connected, host, guest)
        with monkeypatch.context() as only_the_host:
            only_the_host.setattr(stopping, "current_window", lambda: "a window")
            host.update(0)
            host.update(0)
        cocoa.post("NSApplicationWillTerminateNotification")
        until(lambda: guest.error, guest)
    stopping._quit_observer.cache_clear()
    assert str(guest.error) == "The server has shut down."
    assert len(cocoa.observers) == 1
