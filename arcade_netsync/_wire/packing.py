"""msgpack with limits, and checks for what comes out of it."""

import functools
import threading

import msgpack

from .._errors import Malformed
from .._limits import MAX_ITEMS
from .._types import Raw

_SMALL = 4096


class _PerThread(threading.local):
    """Making a packer costs more than most packing does, and one cannot be shared."""

    def __init__(self) -> None:
        self.packer = msgpack.Packer(unicode_errors="surrogatepass")


_own = _PerThread()


def pack(value: Raw) -> bytes:
    packed: bytes = _own.packer.pack(value)
    return packed


def pack_list(items: list[bytes]) -> bytes:
    """An array of values that are packed already."""
    return array_header(len(items)) + b"".join(items)


@functools.lru_cache(maxsize=256)
def array_header(length: int) -> bytes:
    header: bytes = _own.packer.pack_array_header(length)
    return header


def count_items(value: Raw) -> int:
    """The items of a list as `unpack` counts them: its own, one for itself, and its lists'."""
    inner = sum(count_items(item) for item in value if type(item) is list)
    return len(value) + 1 + inner


def unpack(data: bytes, *, padded: bool = False, max_items: int = MAX_ITEMS) -> Raw:
    """Only arrays and scalars come out. Maps are refused: no format of ours has one."""
    items = 0

    def count(found: list[Raw]) -> list[Raw]:
        nonlocal items
        items += len(found) + 1
        if items > max_items:
            raise Malformed(f"more than {max_items:,} items")
        return found

    try:
        return msgpack.unpackb(
            data,
            max_map_len=0,
            max_ext_len=0,
            max_array_len=len(data),
            list_hook=count if len(data) > _SMALL else None,
            unicode_errors="replace",
        )
    except msgpack.ExtraData as extra:
        if padded:
            return extra.unpacked
        raise Malformed("trailing bytes") from None
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise Malformed("not msgpack") from error


def shaped(value: Raw, *kinds: type | tuple[type, ...]) -> list[Raw]:
    """`value` as a list of exactly these types. `object` stands for any."""
    if type(value) is not list or len(value) != len(kinds):
        raise Malformed("wrong length")
    if not all(map(isinstance, value, kinds)):
        raise Malformed("wrong type")
    return value


def within(value: Raw, low: int, high: int) -> int:
    if type(value) is not int or not low <= value <= high:
        raise Malformed("out of range")
    return value


def unwrap(low_bits: int, near: int, bits: int) -> int:
    """The counter closest to `near` that ends in `low_bits`."""
    half = 1 << bits - 1
    return near + ((low_bits - near + half) & (2 * half - 1)) - half
