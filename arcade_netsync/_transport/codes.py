"""Join codes, such as REW3K-5K6MQ. A code names a match on a relay, and pins its host's key.

It is 50 bits of a slow hash of the key's fingerprint. With a fast hash, someone could try keys
until one had the same code.
"""

import functools
import hashlib
import unicodedata

from .pasted import unwrapped

# Crockford's base 32, which has no letters that look like digits.
ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
LENGTH = 10

_BITS_PER_LETTER = 5
_LOOKALIKES = str.maketrans("OIL", "011")
# Unicode's spaces, line ends, invisible marks, dashes and underscores.
_SEPARATORS = {"Zs", "Cc", "Cf", "Pd", "Pc"}
# What may be left at one end, when only a part of a message was copied.
_LEFTOVERS = "*.,![]"
# Characters. Longer text is no code, however it is spaced.
_LONGEST_TYPED = 100


@functools.lru_cache(maxsize=16)
def code_of(fingerprint: str, game: bytes) -> str:
    """The code of the host with this key. It takes about 45 ms and 16 MB."""
    digest = hashlib.scrypt(bytes.fromhex(fingerprint), salt=game, n=2**14, r=8, p=1, dklen=8)
    number = int.from_bytes(digest, "big")
    digits = [(number >> _BITS_PER_LETTER * place) % len(ALPHABET) for place in range(LENGTH)]
    return _with_dash("".join(ALPHABET[digit] for digit in digits))


def parse_code(text: str) -> str | None:
    """The code that someone typed or pasted, in its usual form. None if `text` is no code."""
    if len(text) > _LONGEST_TYPED:
        return None
    plain = unwrapped(text)
    joined = "".join(each for each in plain if unicodedata.category(each) not in _SEPARATORS)
    letters = joined.strip(_LEFTOVERS).upper().translate(_LOOKALIKES)
    if len(letters) == LENGTH and set(letters) <= set(ALPHABET):
        return _with_dash(letters)
    return None


def _with_dash(letters: str) -> str:
    return f"{letters[: LENGTH // 2]}-{letters[LENGTH // 2 :]}"
