"""One player's inputs, as the server passes them on to the clients that predict that player."""

from collections.abc import Iterable
from typing import NamedTuple

from .._errors import Malformed
from .packing import pack, shaped, unpack, unwrap, within

# Bytes that a change takes at most, besides its record.
CHANGE_OVERHEAD = 14
_TICK_BITS = 16


class InputChange(NamedTuple):
    """A peer's input for one tick. What it holds stays held, and its presses happen once."""

    peer_id: int
    tick: int
    record: bytes


def encode_changes(server_tick: int, changes: Iterable[InputChange]) -> bytes:
    items: list[int | bytes] = [server_tick % (1 << _TICK_BITS)]
    for peer_id, tick, record in changes:
        items += peer_id, tick - server_tick, record
    return pack(items)


def decode_changes(payload: bytes, near_tick: int, record_size: int) -> list[InputChange]:
    items = unpack(payload)
    if type(items) is not list or len(items) % 3 != 1:
        raise Malformed("bad forwarded inputs")
    server_tick = unwrap(within(items[0], 0, (1 << _TICK_BITS) - 1), near_tick, _TICK_BITS)
    changes = []
    for at in range(1, len(items), 3):
        peer_id, offset, record = shaped(items[at : at + 3], int, int, bytes)
        if len(record) != record_size:
            raise Malformed("bad forwarded input")
        changes.append(InputChange(peer_id, server_tick + offset, record))
    return changes
