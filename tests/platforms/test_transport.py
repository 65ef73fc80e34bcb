"""What real sockets and OpenSSL do that the virtual network does not."""

import errno
import select
import socket
import sys
import time
from contextlib import closing

import pytest

from arcade_netsync._transport import udp
from arcade_netsync._transport.dtls import Channel
from arcade_netsync._transport.keys import load_key
from arcade_netsync._transport.listener import Listener
from arcade_netsync._transport.udp import UdpNetwork
from arcade_netsync._transport.virtual import VirtualNetwork

several_addresses = pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux has all of 127.0.0.0/8 on loopback"
)


def arrivals(listening):
    select.select([listening._socket], [], [], 5)
    return listening.receive(0.0)


def caller():
    plain = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    plain.bind(("127.0.0.1", 0))
    plain.settimeout(5)
    return plain


@several_addresses
@pytest.mark.parametrize("wildcard", ["", "0.0.0.0"])
def test_an_answer_leaves_from_the_address_that_was_called(wildcard):
    with closing(UdpNetwork().listen((wildcard, 0))) as server, caller() as one, caller() as other:
        called = {one: ("127.0.0.2", server.address[1]), other: ("127.0.0.3", server.address[1])}
        senders = []
        for client, address in called.items():
            client.sendto(b"hello", address)
            senders += [sender for _, sender, _ in arrivals(server)]
        for sender in senders:
            server.send(b"welcome", sender)
        for client, address in called.items():
            assert client.recvfrom(100) == (b"welcome", address)


@several_addresses
def test_an_answer_still_leaves_when_the_address_that_was_called_is_gone(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with closing(UdpNetwork().listen(("0.0.0.0", 0))) as server, caller() as client:
        client.sendto(b"hello", ("127.0.0.2", server.address[1]))
        [(_, sender, _)] = arrivals(server)
        monkeypatch.setattr(socket.socket, "sendmsg", refuse)
        server.send(b"welcome", sender)
        assert client.recv(100) == b"welcome"
        assert server.send_error is None


@several_addresses
def test_a_crowd_of_callers_is_not_remembered_for_ever(monkeypatch):
    monkeypatch.setattr(udp, "MAX_CALLERS", 5)
    with closing(UdpNetwork().listen(("0.0.0.0", 0))) as server:
        for _ in range(20):
            with caller() as client:
                client.sendto(b"hello", ("127.0.0.2", server.address[1]))
                arrivals(server)
        assert len(server._called) == 5


def test_a_refused_send_is_kept_for_the_error_message(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EHOSTUNREACH, "No route to host")

    with closing(UdpNetwork().open(("127.0.0.1", 9))) as client:
        assert client.send_error is None
        monkeypatch.setattr(socket.socket, "sendto", refuse)
        client.send(b"hello", ("127.0.0.1", 9))
        assert client.send_error.errno == errno.EHOSTUNREACH


def test_slow_frames_cost_a_handshake_no_extra_flights():
    network = VirtualNetwork()
    near, far = network.open(("", 0)), network.listen(("", 0))
    listener, channel = Listener(far, load_key(None)), Channel.dial()
    for _ in range(3):
        listener.begin_frame(0.0)
        listener.receive(channel.last_flight, near.address)
        time.sleep(1.05)  # OpenSSL's timer reads the wall clock, and runs out after a second.
        [(answer, _, _)] = near.receive(0.0)
        channel.shake(answer)
    assert channel.established
