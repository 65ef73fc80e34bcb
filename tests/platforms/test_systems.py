"""What Windows and macOS do, as stand-ins."""

import signal
import socket
import struct
import sys

import ifaddr
import pytest

from arcade_netsync._app.stopping import window_signals
from arcade_netsync._transport import packet_info
from arcade_netsync._transport.udp import UdpNetwork
from tests.programs.running import PATIENCE, started


def test_an_adapter_with_an_illegal_prefix_is_passed_over(monkeypatch):
    adapters = [
        ifaddr.Adapter("odd", "Tunnel", [ifaddr.IP("127.0.0.9", 255, "Tunnel")]),
        ifaddr.Adapter("lo", "Loopback", [ifaddr.IP("127.0.0.1", 8, "Loopback")]),
    ]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    assert list(map(str, UdpNetwork().subnets())) == ["127.0.0.1/8"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows chooses the address itself")
def test_an_ipv4_caller_of_a_socket_of_both_families_is_answered_with_the_ipv4_option():
    called = struct.pack("16sI", socket.inet_pton(socket.AF_INET6, "::ffff:127.0.0.2"), 1)
    [(level, _, info)] = packet_info.for_answer(socket.IPPROTO_IPV6, socket.IPV6_PKTINFO, called)
    assert (level, socket.inet_ntoa(info[4:8])) == (socket.IPPROTO_IP, "127.0.0.2")


@pytest.mark.parametrize(("module", "taken"), [("pyglet.app.cocoa", True), ("my_game", False)])
def test_ctrl_c_is_taken_from_pyglet_on_a_mac_but_not_from_the_game(module, taken):
    def handler(number, frame):
        pass

    handler.__module__ = module
    before = signal.signal(signal.SIGINT, handler)
    try:
        with window_signals() as received:
            signal.raise_signal(signal.SIGINT)
        assert (bool(received), signal.getsignal(signal.SIGINT)) == (taken, handler)
    finally:
        signal.signal(signal.SIGINT, before)


ALT_GR = """
import arcade
from arcade import gui, key
from arcade_netsync._ui.menu.widgets import TextBox

window = arcade.Window(300, 100)
window.get_clipboard_text = lambda: "CODE"
ui = gui.UIManager()
field = ui.add(TextBox("", 280))
field.activate()
ui.on_key_press(key.V, key.MOD_CTRL | key.MOD_COMMAND)
ui.on_key_press(key.V, key.MOD_CTRL | key.MOD_ALT)
ui.on_text("@")
assert field.text == "CODE@", field.text
"""


def test_alt_gr_and_v_types_and_does_not_paste(display):
    with started("-c", ALT_GR, env=display) as program:
        assert program.process.wait(PATIENCE) == 0, program.output
