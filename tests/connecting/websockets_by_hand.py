"""Callers who speak WebSocket to a relay by hand, and a relay on loopback with a manual clock."""

import contextlib
import ipaddress
import socket

from websockets.frames import Frame, Opcode

from arcade_netsync._commands.relay_command import _listen
from arcade_netsync._relay.relay import Relay
from arcade_netsync._relay.rooms import Capacity
from arcade_netsync._transport.gate import Gate
from arcade_netsync._transport.pipe import send_at_once

REQUEST = (
    b"GET / HTTP/1.1\r\nHost: relay\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def frame(data, opcode=Opcode.BINARY, fin=True, mask=True):
    return Frame(opcode, data, fin).serialize(mask=mask)


def request_from(forwarded):
    return REQUEST[:-2] + f"X-Forwarded-For: {forwarded}\r\n\r\n".encode()


class LoopbackRelay(contextlib.ExitStack):
    """A real relay in this process. It works only in `step`."""

    def __init__(self, connections=1000, trusted=()):
        super().__init__()
        subnets = [ipaddress.ip_network(each) for each in trusted]
        self.gate = Gate(*_listen(("127.0.0.1", 0)), connections, subnets, self._circuits_at)
        self.callback(self.gate.close)
        self.relay, self.time = Relay(self.gate, Capacity()), 0.0
        self.url = f"ws://127.0.0.1:{self.gate.address[1]}/"

    def _circuits_at(self, address):
        return self.relay.circuits_at(address)

    def step(self, seconds=0.0, wait=0.002):
        self.time += seconds
        self.gate.wait(wait)
        self.relay.update(self.time)

    def update(self, delta_time):
        self.step(delta_time, wait=0)
        for _ in range(3):
            self.step(wait=0)

    def call(self, opening=b""):
        stream = self.enter_context(socket.create_connection(self.gate.address, timeout=5))
        send_at_once(stream)
        stream.sendall(opening)
        self.step()
        return stream

    def open(self, request=REQUEST):
        """A new connection, and the status that it was answered with."""
        stream = self.call(request)
        return stream, int(self.read(stream).split()[1])

    def read(self, stream):
        """The next bytes that come. They are empty if the relay has hung up."""
        for _ in range(2000):
            if (data := waiting(stream)) is not None:
                return data
            self.step()
        raise AssertionError("the relay neither answered nor hung up")

    def hangs_up_on(self, stream):
        for _ in range(25):
            self.step()
            if waiting(stream) == b"":
                return True
        return False


def waiting(stream):
    stream.setblocking(False)
    try:
        return stream.recv(1 << 16)
    except BlockingIOError:
        return None
    except ConnectionError:
        return b""
    finally:
        stream.settimeout(5)
