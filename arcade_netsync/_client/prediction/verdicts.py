"""Putting together the server's verdict on a snapshot, from pieces that may be lost."""

from collections.abc import Container
from typing import NamedTuple

from ..._errors import Malformed
from ..._limits import MAX_PREDICTED_BYTES
from ..._types import Raw
from ..._wire.snapshots import StateDelta, States


class ServerState(NamedTuple):
    """The exact state at a snapshot."""

    snapshot: int
    states: States
    # None if it is complete. Else the keys that came; it also holds all that this client steers.
    received: Container[int] | None = None


class VerdictReader:
    """Keeps the complete verdicts that later ones build on."""

    def __init__(self, history: int) -> None:
        self._history = history
        self._known: dict[int, States] = {}
        self._index = 0
        self._delta: StateDelta | None = None
        self._pieces: list[States] = []
        self._newest: ServerState | None = None

    def take(self) -> ServerState | None:
        """The newest state that has not been taken yet."""
        official, self._newest = self._newest, None
        return official

    @property
    def has_news(self) -> bool:
        return self._newest is not None

    @property
    def newest(self) -> int:
        """The snapshot of the state that has not been taken yet, or 0."""
        return self._newest.snapshot if self._newest else 0

    def begin(self, index: int) -> None:
        """Nothing more will come of earlier snapshots, so what has come must do."""
        if index != self._index:
            self._finish()
            self._index, self._pieces = index, []

    def confirm(self, states: States) -> None:
        self._keep(states)

    def take_head(self, head: Raw) -> None:
        delta = StateDelta.parse(head)
        if delta.age and self._index - delta.age not in self._known:
            raise Malformed("unknown baseline")
        self._delta = delta
        if delta.pieces is None or len(self._pieces) >= delta.pieces:
            self._finish()

    def take_piece(self, states: States) -> None:
        self._pieces.append(states)
        _check_size(*self._pieces)
        if self._delta is not None and len(self._pieces) == self._delta.pieces:
            self._finish()

    def _finish(self) -> None:
        delta, self._delta = self._delta, None
        if delta is None:
            return
        states = dict(self._known.get(self._index - delta.age, {})) if delta.age else {}
        for key in delta.removed:
            states.pop(key, None)
        received: States = {}
        for part in (*self._pieces, delta.changed):
            received.update(part)
        states.update(received)
        _check_size(states)
        if len(self._pieces) == delta.pieces:
            self._keep(states)
        else:
            self._newest = ServerState(self._index, states, received)

    def _keep(self, states: States) -> None:
        oldest = self._index - self._history
        self._known = {index: each for index, each in self._known.items() if index > oldest}
        self._known[self._index] = states
        self._newest = ServerState(self._index, states)


def _check_size(*parts: States) -> None:
    if (
        sum(sum(map(len, part.values())) + len(part) + 1 for part in parts)
        > 2 * MAX_PREDICTED_BYTES
    ):
        raise Malformed("too much predicted state")
