"""msgpack with limits, and checks for what comes out of it."""

from typing import Any

import msgpack

from .._errors import Malformed
from .._limits import MAX_ITEMS

_SMALL = 4096


def pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value, unicode_errors="surrogatepass")
    return packed


def pack_list(items: list[bytes]) -> bytes:
    """An array of values that are packed already."""
    count = len(items)
    header = bytes([0x90 | count]) if count < 16 else b"\xdc" + count.to_bytes(2, "big")
    return header + b"".join(items)


def unpack(data: bytes, *, padded: bool = False) -> Any:
    """Only arrays and scalars come out. Maps are refused: no format of ours has one."""
    items = 0

    def count(found: list[Any]) -> list[Any]:
        nonlocal items
        items += len(found) + 1
        if items > MAX_ITEMS:
            raise Malformed("too many items")
        return found

    try:
        return msgpack.unpackb(
            data,
            max_map_len=0,
            max_ext_len=0,
            max_array_len=min(MAX_ITEMS, len(data)),
            list_hook=count if len(data) > _SMALL else None,
            unicode_errors="replace",
        )
    except msgpack.ExtraData as extra:
        if padded:
            return extra.unpacked
        raise Malformed("trailing bytes") from None
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise Malformed("not msgpack") from error


def shaped(value: Any, *kinds: type | tuple[type, ...]) -> list[Any]:
    """`value` as a list of exactly these types. `object` stands for any."""
    if type(value) is not list or len(value) != len(kinds):
        raise Malformed("wrong length")
    if not all(map(isinstance, value, kinds)):
        raise Malformed("wrong type")
    return value


def within(value: Any, low: int, high: int) -> int:
    if type(value) is not int or not low <= value <= high:
        raise Malformed("out of range")
    return value


def unwrap(low_bits: int, near: int, bits: int) -> int:
    """The counter closest to `near` that ends in `low_bits`."""
    half = 1 << bits - 1
    return near + ((low_bits - near + half) & (2 * half - 1)) - half
