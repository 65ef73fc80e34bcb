"""Telling one client whether it predicted a snapshot rightly, and if not, what was true.

What the client steers is sent at once. The rest may be withheld, or lost in part, without holding
that up.
"""

from collections.abc import Container
from typing import Any, NamedTuple

from .._errors import UsageError
from .._limits import MAX_PREDICTED_BYTES
from .._wire.packing import pack
from .._wire.snapshots import StateDelta, States, encode_states

# Bytes of states that mostly fit in one datagram once compressed.
_PIECE_BYTES = 1400


class Verdict(NamedTuple):
    """The part that goes in the snapshot's personal half, and the pieces with the rest."""

    head: Any
    pieces: list[bytes]
    # Whether a client that receives it all has every state.
    complete: bool


NO_VERDICT = Verdict(None, [], False)
CONFIRMED = Verdict(True, [], True)


class Verdicts:
    """Remembers what each verdict said, since a later one names only what differs from it."""

    def __init__(self, history: int) -> None:
        self._history = history
        self._sent: dict[int, States] = {}
        self._baseline = 0
        # Bytes that have been put by for withheld states, so that no debt holds them up for ever.
        self._saved = 0.0

    def judge(
        self, index: int, states: States, was_right: bool, own: Container[int], allowance: float
    ) -> Verdict:
        """`allowance` is the bytes for states that the client does not steer."""
        sent, oldest = self._sent, max(self._baseline, index - self._history // 2)
        while sent and (first := next(iter(sent))) < oldest:
            del sent[first]
        verdict = CONFIRMED if was_right else self._correct(index, states, own, allowance)
        if verdict.complete:
            sent[index], self._saved = states, 0.0
        return verdict

    def acknowledge(self, index: int) -> None:
        self._baseline = max(index, self._baseline)

    def _correct(
        self, index: int, states: States, own: Container[int], allowance: float
    ) -> Verdict:
        _check_size(states)
        baseline = self._sent.get(self._baseline, {})
        age = index - self._baseline if self._baseline in self._sent else 0
        changed = {key: state for key, state in states.items() if baseline.get(key) != state}
        removed = [key for key in baseline if key not in states]
        others = {key: state for key, state in changed.items() if key not in own}
        self._saved += allowance
        can_afford = self._saved >= sum(map(len, others.values()))
        if not others or (can_afford and sum(map(len, changed.values())) <= _PIECE_BYTES):
            return Verdict(StateDelta(age, 0, changed, removed).encode(), [], True)
        urgent = {key: state for key, state in changed.items() if key in own}
        if not can_afford:  # It goes whole with a later snapshot, once it can be paid for.
            return Verdict(StateDelta(age, None, urgent, removed).encode(), [], False)
        pieces = [pack([encode_states(share, [])]) for share in _shares(others)]
        return Verdict(StateDelta(age, len(pieces), urgent, removed).encode(), pieces, True)


def _shares(states: States) -> list[States]:
    shares: list[States] = []
    size = _PIECE_BYTES
    for key, state in states.items():
        if size + len(state) > _PIECE_BYTES:
            shares.append({})
            size = 0
        shares[-1][key] = state
        size += len(state)
    return shares


def _check_size(states: States) -> None:
    if sum(map(len, states.values())) + 16 * len(states) > MAX_PREDICTED_BYTES:
        raise UsageError(
            f"One client predicts {len(states):,} sprites, whose state is larger than "
            f"{MAX_PREDICTED_BYTES:,} bytes. Make fewer of them Predicted(everyone=True), "
            "or give them an Interest(distance=...)."
        )
