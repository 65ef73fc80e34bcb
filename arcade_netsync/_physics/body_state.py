"""A body's exact state as bytes: its motion, and then a record for each touch and joint."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

from .._errors import Malformed
from .approximate import MOTION, require_sane

# Two keys, flags, and the count of the numbers that follow.
_HEADER = struct.Struct("<QQBB")
_RECORDS = [struct.Struct(f"<QQBB{count}d") for count in range(5)]
# The flags of a joint's record. Any others are a touch's.
_JOINT = 128

# The last byte of a body's motion.
AWAKE, _ASLEEP = b"\0", b"\1"

Key = tuple[int, int]
# The keys of two shapes, the lower first, to the flags and impulses of their touch.
Touches = dict[Key, tuple[int, tuple[float, ...]]]


def touch_record(first: int, second: int, flags: int, impulses: Sequence[float]) -> bytes:
    return _RECORDS[len(impulses)].pack(first, second, flags, len(impulses), *impulses)


def joint_record(key: Key, numbers: Sequence[float]) -> bytes:
    return _RECORDS[len(numbers)].pack(*key, _JOINT, len(numbers), *numbers)


def pack_state(motion: bytes, asleep: bool, records: list[bytes]) -> bytes:
    return b"".join((motion, _ASLEEP if asleep else AWAKE, *sorted(records)))


def is_asleep(state: bytes) -> bool:
    return bool(state[MOTION.size - 1])


@dataclass
class Links:
    """The touches and joints that some bodies' states hold."""

    touches: Touches
    joints: dict[Key, tuple[float, ...]] = field(default_factory=dict)

    def read(self, state: bytes) -> None:
        """Check a state from the network, and add its records."""
        try:
            require_sane(MOTION.unpack_from(state))
            at = MOTION.size
            while at < len(state):
                *_, count = _HEADER.unpack_from(state, at)
                a, b, flags, _, *numbers = _RECORDS[count].unpack_from(state, at)
                require_sane(numbers)
                if flags == _JOINT:
                    self.joints[a, b] = tuple(numbers)
                elif a < b:
                    self.touches[a, b] = flags, tuple(numbers)
                at += _RECORDS[count].size
        except (struct.error, IndexError) as error:
            raise Malformed("bad body state") from error
