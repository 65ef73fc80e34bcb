"""`net.random` where only the server rolls, as in `on_tick`: no client can work it out."""

from __future__ import annotations

import hashlib
import random
import secrets
from collections.abc import Callable, Iterable, MutableSequence
from dataclasses import dataclass
from typing import Any

# The bits in a float's fraction.
_FLOAT_BITS = 53


@dataclass(eq=False)
class SecretBits:
    """SHAKE-256 of a key and a counter. Those two are all its state, and are never sent."""

    key: bytes
    draws: int = 0

    @classmethod
    def new(cls, seed: int | None = None) -> SecretBits:
        """With a test's `seed` they repeat, and are as easy to guess as that is."""
        if seed is None:
            return cls(secrets.token_bytes(32))
        return cls(hashlib.sha256(str(seed).encode()).digest())

    def draw(self, bits: int) -> int:
        if bits < 0:
            raise ValueError("number of bits must be non-negative")
        self.draws += 1
        size = (bits + 7) // 8
        data = hashlib.shake_256(self.key + self.draws.to_bytes(8, "big")).digest(size)
        return int.from_bytes(data, "big") >> size * 8 - bits


class SecretRandom(random.Random):
    """One tick's dice. `random.Random` itself gives its state away in 624 results.

    A game that seeds them, or keeps their state, wants them to repeat. From then on, these are
    ordinary dice.
    """

    def __init__(self, bits: SecretBits | None = None) -> None:
        # Hears of what is about to be shuffled.
        self.on_shuffle: Callable[[Iterable[object]], None] | None = None
        self._bits = bits
        self.gauss_next = None

    def random(self) -> float:
        if self._bits is None:
            return super().random()
        return self._bits.draw(_FLOAT_BITS) / (1 << _FLOAT_BITS)

    def getrandbits(self, k: int, /) -> int:
        return super().getrandbits(k) if self._bits is None else self._bits.draw(k)

    def shuffle(self, x: MutableSequence[Any]) -> None:  # type: ignore[override, unused-ignore]
        if self.on_shuffle is not None:
            self.on_shuffle(x)
        super().shuffle(x)

    def seed(self, a: Any = None, version: int = 2) -> None:
        if a is not None or self._bits is None:
            self._bits = None
            super().seed(a, version)

    def getstate(self) -> tuple[Any, ...]:
        if self._bits is not None:
            self.seed(self._bits.draw(256))
        return super().getstate()

    def setstate(self, state: tuple[Any, ...]) -> None:
        self._bits = None
        super().setstate(state)


class SecretDice:
    """The server's own. A saved match needs only `bits`, which may be replaced at any time."""

    def __init__(self, bits: SecretBits, on_shuffle: Callable[[Iterable[object]], None]) -> None:
        self.bits = bits
        self._on_shuffle = on_shuffle
        self._dice: tuple[SecretBits, SecretRandom] | None = None

    def begin_tick(self) -> None:
        """If the game has seeded the dice, that ends here."""
        self._dice = None

    def of_this_tick(self) -> SecretRandom:
        if self._dice is None or self._dice[0] is not self.bits:
            self._dice = self.bits, SecretRandom(self.bits)
            self._dice[1].on_shuffle = self._on_shuffle
        return self._dice[1]
