"""Telling one client whether it predicted a snapshot rightly, and if not, what was true.

What the client steers is sent at once. The rest may be withheld, or lost in part, without holding
that up.
"""

import functools
from typing import NamedTuple

from .._errors import UsageError
from .._limits import MAX_PREDICTED_BYTES, MAX_STEERED_BYTES
from .._types import Raw
from .._wire.packing import pack
from .._wire.snapshots import StateDelta, States, checksum_of, encode_states

# Bytes of states that mostly fit in one datagram once compressed.
_PIECE_BYTES = 1400
# Bytes that a state's key and length take at most.
_KEY_BYTES = 16


class ExactState(NamedTuple):
    """All that one client predicts at a snapshot."""

    # Of the sprites that everyone predicts. Clients that see them all have the very same dict.
    shared: States
    # Of those that it steers or has secrets of. These win over the shared ones, which lack secrets.
    own: States
    checksum: int
    size: int

    @classmethod
    def of_shared(cls, states: States, checksums: dict[int, int]) -> "ExactState":
        checksum = checksum_of(map(checksums.__getitem__, states))
        return cls(states, {}, checksum, sum(map(len, states.values())))

    def state_of(self, key: int) -> bytes | None:
        return self.own.get(key) or self.shared.get(key)


_NOTHING = ExactState({}, {}, 0, 0)


class Verdict(NamedTuple):
    """The part that goes in the snapshot's personal half, and the pieces with the rest."""

    head: Raw
    pieces: list[bytes]
    # Whether a client that receives it all has every state.
    complete: bool


NO_VERDICT = Verdict(None, [], False)
CONFIRMED = Verdict(True, [], True)


class SharedChanges:
    """How the shared states differ from a baseline's, but for some keys."""

    def __init__(self, before: States, after: States, left_out: frozenset[int]) -> None:
        self._changed = {
            key: state
            for key, state in after.items()
            if before.get(key) != state and key not in left_out
        }
        self.removed = [key for key in before.keys() - after.keys() if key not in left_out]
        self.size = sum(map(len, self._changed.values()))
        # Holding them keeps their ids from being reused.
        self._compared = before, after

    @functools.cached_property
    def pieces(self) -> list[bytes]:
        return [pack([encode_states(share, [])]) for share in _shares(self._changed)]


class PieceCache:
    """One snapshot's `SharedChanges`, so that clients with the same baseline share the work."""

    def __init__(self) -> None:
        self._known: dict[object, SharedChanges] = {}

    def between(self, before: States, after: States, own: set[int]) -> SharedChanges:
        left_out = frozenset(key for key in own if key in before or key in after)
        name = id(before), id(after), left_out
        if name not in self._known:
            self._known[name] = SharedChanges(before, after, left_out)
        return self._known[name]


class Verdicts:
    """Remembers what each verdict said, since a later one names only what differs from it."""

    def __init__(self, history: int) -> None:
        self.is_correcting = False
        self._history = history
        self._sent: dict[int, ExactState] = {}
        self._baseline = 0
        self._was_right = False
        # Bytes that have been put by for withheld states, so that no debt holds them up for ever.
        self._saved = 0.0

    def judge(
        self, index: int, state: ExactState, report: int | None, allowance: float, cache: PieceCache
    ) -> Verdict:
        """`allowance` is the bytes for states that the client does not steer."""
        sent, oldest = self._sent, max(self._baseline, index - self._history // 2)
        while sent and (first := next(iter(sent))) < oldest:
            del sent[first]
        was_right, self._was_right = self._was_right, report == state.checksum
        self.is_correcting = not self._was_right and report is not None
        if self._was_right:
            verdict = CONFIRMED
        elif was_right and report is None:  # One lost packet is not worth the exact state.
            verdict = Verdict(state.checksum, [], False)
        else:
            verdict = self._correct(index, state, allowance, cache)
        if verdict.complete:
            sent[index], self._saved = state, 0.0
        return verdict

    def acknowledge(self, index: int) -> None:
        if index > self._baseline:
            self._baseline = index

    def _correct(
        self, index: int, state: ExactState, allowance: float, cache: PieceCache
    ) -> Verdict:
        _check_size(state)
        baseline = self._sent.get(self._baseline, _NOTHING)
        age = 0 if baseline is _NOTHING else index - self._baseline
        own = state.own.keys() | baseline.own.keys()
        shared = cache.between(baseline.shared, state.shared, own)
        changed, removed = {}, list(shared.removed)
        for key in own:
            if (data := state.state_of(key)) is None:
                removed.append(key)
            elif data != baseline.state_of(key):
                changed[key] = data
        self._saved += allowance
        if self._saved < shared.size:  # It goes with a later snapshot, once it can be paid for.
            return Verdict(StateDelta(age, None, changed, removed).encode(), [], False)
        head = StateDelta(age, len(shared.pieces), changed, removed)
        return Verdict(head.encode(), shared.pieces, True)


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


def _check_size(state: ExactState) -> None:
    if sum(map(len, state.own.values())) + _KEY_BYTES * len(state.own) > MAX_STEERED_BYTES:
        raise UsageError(
            f"One client steers {len(state.own):,} predicted sprites, whose state is larger than "
            f"{MAX_STEERED_BYTES:,} bytes. Make fewer of them Predicted, or give them no owner."
        )
    count = len(state.shared) + len(state.own)
    if state.size + _KEY_BYTES * count > MAX_PREDICTED_BYTES:
        raise UsageError(
            f"One client predicts {count:,} sprites, whose state is larger than "
            f"{MAX_PREDICTED_BYTES:,} bytes. Make fewer of them Predicted(everyone=True), "
            "or give them an Interest(distance=...)."
        )
