"""One client's messages on the server, read no faster than its share of the server's time."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from .._errors import Malformed
from .._limits import (
    MAX_QUEUED_BYTES,
    MESSAGE_BURST,
    MESSAGE_RATE,
    MESSAGE_WORK_BURST,
    MESSAGE_WORK_RATE,
)
from .._simulation.calls import Call
from .._types import Raw
from .._wire.packing import unpack, within
from .._wire.rate import Bucket
from .._wire.reliable import BrokenLane

# Units of work: for any message, and for each of its bytes.
_MESSAGE_WORK, _BYTE_WORK = 4, 1 / 500
# Items of one type in a long list are checked together, this many for one unit.
_ALIKE_PER_UNIT = 16


class Incoming(NamedTuple):
    """A message, the tick that must have run before it, and the local player that sent it."""

    call: Call
    after_tick: int
    player: int


class MessageInbox:
    """Messages wait here, in order, while their sender is in debt."""

    def __init__(self, now: float) -> None:
        self.waiting: deque[bytes | Incoming] = deque()
        self._bytes = 0
        self._count = Bucket(MESSAGE_RATE, MESSAGE_BURST, now)
        self._work = Bucket(MESSAGE_WORK_RATE, MESSAGE_WORK_BURST, now)

    def count(self, now: float) -> None:
        if not self._count.take(now):
            raise BrokenLane(f"You sent more than {MESSAGE_RATE} messages a second.")

    def add(self, data: bytes) -> None:
        self.waiting.append(data)
        self._bytes += len(data)
        if self._bytes > MAX_QUEUED_BYTES or len(self.waiting) > 2 * MESSAGE_BURST:
            raise BrokenLane("You sent large messages faster than the server reads them.")

    def due(self, now: float, tick: int, horizon: int) -> Iterator[Incoming]:
        """A message may wait for a tick up to `horizon` ticks away."""
        self._work.refill(now)
        while self.waiting:
            first = self.waiting[0]
            if isinstance(first, bytes):
                if self._work.tokens <= 0:
                    return
                first = self.waiting[0] = self._read(first)
            if tick < first.after_tick <= tick + horizon:
                return
            self.waiting.popleft()
            yield first

    def _read(self, data: bytes) -> Incoming:
        self._bytes -= len(data)
        parts = unpack(data)
        if type(parts) is not list or len(parts) not in (2, 4):
            raise Malformed("wrong length")
        self._work.tokens -= _MESSAGE_WORK + len(data) * _BYTE_WORK + _work_in(parts)
        after_tick, player = (within(number, 0, 1 << 48) for number in parts[2:] or (0, 0))
        return Incoming(Call.parse(*parts[:2]), after_tick, player)


def _work_in(raw: list[Raw]) -> float:
    work, waiting = 0.0, [raw]
    while waiting:
        items = waiting.pop()
        kinds = set(map(type, items[1:]))
        alike = len(kinds) == 1 and list not in kinds and len(items) > _ALIKE_PER_UNIT
        work += 3 + len(items) / (_ALIKE_PER_UNIT if alike else 1)
        if list in kinds:
            waiting += (item for item in items if type(item) is list)
    return work
