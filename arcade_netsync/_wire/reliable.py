"""A lane of messages that arrive once and in order: a byte stream cut into numbered chunks."""

from collections.abc import Iterator

from .._errors import Malformed
from .._limits import MAX_QUEUED_BYTES
from .packing import unwrap

CHUNK_BYTES = 1140
# Chunks in flight. It bounds what the receiver holds while it waits for a lost one.
WINDOW = 512
_LENGTH_BYTES = 4


class BrokenLane(Exception):
    """The stream cannot go on without a gap, so the connection must end."""


class Outbox:
    """The sending end of a lane."""

    def __init__(self) -> None:
        self.queued = 0
        self._unsent = bytearray()
        self._next = 0
        # Chunk number to its bytes and when they were last sent, oldest number first.
        self._in_flight: dict[int, tuple[bytes, float]] = {}

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def has_room(self, message: bytes) -> bool:
        return self.queued + len(message) <= MAX_QUEUED_BYTES

    def push(self, message: bytes) -> None:
        self._unsent += len(message).to_bytes(_LENGTH_BYTES, "little") + message
        self.queued += _LENGTH_BYTES + len(message)

    def due(self, now: float, timeout: float) -> Iterator[tuple[int, bytes]]:
        """Overdue chunks, then new ones. Each counts as sent once it has been yielded."""
        flying = self._in_flight
        for number, (chunk, sent) in list(flying.items()):
            if now - sent >= timeout:
                flying[number] = chunk, now
                yield number, chunk
        while self._unsent and self._next - next(iter(flying), self._next) < WINDOW:
            chunk = bytes(self._unsent[:CHUNK_BYTES])
            del self._unsent[:CHUNK_BYTES]
            flying[self._next] = chunk, now
            self._next += 1
            yield self._next - 1, chunk

    def delivered(self, number: int) -> None:
        self.queued -= len(self._in_flight.pop(number, (b"", 0.0))[0])


class Inbox:
    """The receiving end of a lane."""

    def __init__(self, largest: int) -> None:
        self._largest = largest
        self._next = 0
        self._early: dict[int, bytes] = {}
        self._stream = bytearray()

    def receive(self, low_bits: int, chunk: bytes) -> list[bytes]:
        """The messages that this chunk completes."""
        number = unwrap(low_bits, self._next, 16)
        if number >= self._next + WINDOW:
            raise Malformed("chunk beyond the window")
        if number >= self._next:
            self._early[number] = chunk
        stream, messages = self._stream, []
        while self._next in self._early:
            stream += self._early.pop(self._next)
            self._next += 1
        while len(stream) >= _LENGTH_BYTES:
            length = int.from_bytes(stream[:_LENGTH_BYTES], "little")
            if length > self._largest:
                raise BrokenLane(f"A message was larger than {self._largest:,} bytes.")
            if len(stream) < _LENGTH_BYTES + length:
                break
            messages.append(bytes(stream[_LENGTH_BYTES : _LENGTH_BYTES + length]))
            del stream[: _LENGTH_BYTES + length]
        return messages
