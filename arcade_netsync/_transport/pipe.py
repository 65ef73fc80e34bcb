"""Either end of a WebSocket that carries one datagram in each binary message.

TCP would queue megabytes for a slow reader, and deliver them when they are long stale. So pings
travel among the datagrams, and while one is overdue new datagrams are dropped, as UDP's would be.
"""

import contextlib
import logging
import math
import socket
import ssl
from collections import deque

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

# Bytes in one message, which is more than any of our datagrams holds, and in the opening HTTP.
MAX_MESSAGE, MAX_HANDSHAKE = 2048, 8192
# Bytes that may wait beyond the kernel's buffer. Only answers to pings can add up to it.
MAX_UNSENT = 16 * 1024
# Bytes of one read. It is a whole TLS record, so nothing stays behind in OpenSSL.
READ_SIZE = 16 * 1024
# Seconds between pings while datagrams are sent.
PING_INTERVAL = 0.1
# Seconds by which a pong may be later than the quickest one before datagrams are dropped.
OVERDUE = 0.4
# Seconds without a pong after which the other end is given up.
DEAD = 10.0

_GREETING_SIZE = 80
_WOULD_BLOCK = BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError
# websockets logs a line for each connection, with which a stranger could fill a relay's disk.
QUIET = logging.Logger("arcade_netsync.tunnel", logging.CRITICAL)


class Pipe:
    """A WebSocket on a connected stream, which it never waits for.

    Attributes:
        request: A client's HTTP request, once it has come.
        greeting: The first bytes that the other end sent.
        ended: Whether the stream has broken, or the other end has left or broken a rule.
        frames: How many frames have been read.
    """

    def __init__(self, stream: socket.socket, protocol: ClientProtocol | ServerProtocol) -> None:
        self.stream = stream
        self.request: Request | None = None
        self.greeting = b""
        self.ended = False
        self.frames = 0
        self._protocol = protocol
        self._handshake_bytes = 0
        self._unsent, self._fragments = b"", b""
        # Each unanswered ping's number, and when it was sent.
        self._pings: deque[tuple[bytes, float]] = deque()
        self._ping_count, self._pinged = 0, -math.inf
        self._quickest_pong = 1.0
        stream.setblocking(False)

    @property
    def has_opened(self) -> bool:
        return self._protocol.state is not State.CONNECTING

    @property
    def is_open(self) -> bool:
        return self._protocol.state is State.OPEN and not self.ended

    def receive(self, now: float, most_bytes: int) -> list[bytes]:
        """The datagrams in what has arrived, of which no more than `most_bytes` are read."""
        datagrams: list[bytes] = []
        size = min(READ_SIZE, most_bytes)
        for _ in range(most_bytes // size):
            if self.ended or not (data := self._read(size)):
                break
            self._parse(data, now, datagrams)
        self.flush()
        return datagrams

    def send(self, data: bytes, now: float) -> bool:
        """False if the datagram was dropped."""
        if not self.is_open or self._unsent or self._waited(now) > self._quickest_pong + OVERDUE:
            return False
        self._protocol.send_binary(data)
        if now - self._pinged >= PING_INTERVAL:
            self._ping(now)
        self.flush()
        return True

    def is_dead(self, now: float) -> bool:
        return self.ended or self._waited(now) > DEAD

    def flush(self) -> None:
        """Write what the stream will take. Call it now and then, if nothing else is called."""
        self._unsent += b"".join(self._protocol.data_to_send())
        try:
            if self._unsent:
                self._unsent = self._unsent[self.stream.send(self._unsent) :]
        except _WOULD_BLOCK:
            pass
        except OSError:
            self.ended = True
        if len(self._unsent) > MAX_UNSENT:
            self.ended = True

    def close(self) -> None:
        if self.is_open:
            self._protocol.send_close()
            self.flush()
            # Closing with unread bytes resets the stream, which may lose our last datagrams.
            with contextlib.suppress(OSError):
                self.stream.recv(READ_SIZE)
        self.ended = True
        self.stream.close()
        # It is in a cycle with the protocol, and collecting thousands at once would stall a relay.
        self._protocol.parser.close()

    def _read(self, size: int) -> bytes:
        try:
            data = self.stream.recv(size)
        except _WOULD_BLOCK:
            return b""
        except OSError:
            data = b""
        self.ended = not data
        return data

    def _parse(self, data: bytes, now: float, datagrams: list[bytes]) -> None:
        protocol = self._protocol
        self.greeting = self.greeting or data[:_GREETING_SIZE]
        protocol.receive_data(data)
        for event in protocol.events_received():
            if isinstance(event, Frame):
                self._take_frame(event, now, datagrams)
            elif isinstance(event, Request):
                self.request = event
        if protocol.state is State.CONNECTING:
            self._handshake_bytes += len(data)
        if protocol.close_expected() or self._handshake_bytes > MAX_HANDSHAKE:
            self.ended = True

    def _take_frame(self, frame: Frame, now: float, datagrams: list[bytes]) -> None:
        self.frames += 1
        if frame.opcode is Opcode.TEXT:
            self.ended = True
        elif frame.opcode is Opcode.PONG:
            self._take_pong(bytes(frame.data), now)
        elif frame.opcode in (Opcode.BINARY, Opcode.CONT) and not self.ended:
            # A proxy may cut a message into fragments. The protocol bounds their sum.
            self._fragments += frame.data
            if frame.fin:
                datagrams.append(self._fragments)
                self._fragments = b""

    def _ping(self, now: float) -> None:
        self._ping_count, self._pinged = self._ping_count + 1, now
        number = bytes([self._ping_count % 256])
        self._pings.append((number, now))
        self._protocol.send_ping(number)

    def _take_pong(self, number: bytes, now: float) -> None:
        """The other end may answer only the latest of several pings."""
        while any(number == waiting for waiting, _ in self._pings):
            self._quickest_pong = min(self._quickest_pong, now - self._pings.popleft()[1])

    def _waited(self, now: float) -> float:
        return now - self._pings[0][1] if self._pings else 0.0


def send_at_once(stream: socket.socket) -> None:
    """Nagle's algorithm would hold each small datagram until the last one is acknowledged."""
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
