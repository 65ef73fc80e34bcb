"""Showing the field changes of one snapshot in one frame, and snapshots in their order.

A snapshot may come in several datagrams, and its large values come on a lane of their own. Its
changes wait here until all of that has arrived. What is lost comes again with a later snapshot,
and then the two show as one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..._replication.replica import News
from ..._types import Raw
from ..world.entity import ClientEntity
from ..world.large_values import Name, version_in
from ..world.simulation import ClientSimulation

# Snapshots for which one that came in part waits for a whole one. In a large world on a bad link,
# none may ever be.
_PATIENCE = 4

Raws = dict[int, Raw]


@dataclass
class _Changes:
    """Those of one snapshot."""

    snapshot: int
    settled: int = 0
    is_whole: bool = False
    by_entity: dict[ClientEntity, Raws] = field(default_factory=dict)
    # The large values that it names, each with its version.
    versions: dict[Name, int] = field(default_factory=dict)


class FieldQueue:
    """For the sprites that are not simulated here, and for any sprite's last values."""

    def __init__(
        self, simulation: ClientSimulation, show: Callable[[ClientEntity, Raws, int], None]
    ) -> None:
        """`show` is given an entity's changes, with their snapshot."""
        self._fields = simulation.fields
        self._timeline = simulation.timeline
        self._is_live = simulation.roles.predicts
        self._show = show
        self._queue: list[_Changes] = []
        # The snapshot up to which all has been shown, while anything waits.
        self._shown_until = 0

    def complete_until(self, index: int) -> int:
        return min(index, self._shown_until) if self._queue else index

    def begin(self, news: News) -> None:
        """What is added from now on is of this section."""
        if not self._queue:
            self._shown_until = self._fields.settled
        if not self._queue or self._queue[-1].snapshot != news.index:
            self._queue.append(_Changes(news.index))
        changes, is_over_budget = self._queue[-1], not isinstance(news.covers, slice)
        changes.settled = news.settled
        changes.is_whole = news.settled >= news.index or is_over_budget or not self._is_live

    def add(self, entity: ClientEntity, raws: Raws) -> None:
        self._queue[-1].by_entity.setdefault(entity, {}).update(raws)
        self.expect(entity.id, raws)

    def expect(self, number: int, raws: Raws) -> None:
        """The snapshot waits for the large values among these, of the sprite with that id."""
        for each, raw in raws.items():
            if type(raw) is list and (version := version_in(raw)):
                self._queue[-1].versions[number, each] = version

    def take_back(self, entity: ClientEntity, numbers: frozenset[int] | None = None) -> Raws:
        """Remove what waits for it: all, or these fields."""
        taken = {}
        for changes in self._queue:
            raws = changes.by_entity.get(entity, {})
            for number in list(raws if numbers is None else raws.keys() & numbers):
                taken[number] = raws.pop(number)
                changes.versions.pop((entity.id, number), None)
        return taken

    def release(self, everything: bool = False) -> None:
        if not self._queue:
            return
        lacking: dict[Name, tuple[int, int]] = {}
        is_due, settled = self._fields.large_values.is_due, self._fields.settled
        start, has_fields = 0, False
        for place, changes in enumerate(queue := self._queue):
            if lacking or changes.versions:
                lacking |= {name: (n, changes.snapshot) for name, n in changes.versions.items()}
                lacking = {n: each for n, each in lacking.items() if not is_due(n, *each, settled)}
            has_fields = has_fields or bool(changes.by_entity)
            has_waited = changes.snapshot - queue[start].snapshot >= _PATIENCE
            is_ready = not lacking and (changes.is_whole or has_waited or not has_fields)
            if is_ready or (everything and changes is queue[-1]):
                self._show_as_one(queue[start : place + 1])
                start, has_fields = place + 1, False
        del self._queue[:start]

    def _show_as_one(self, run: list[_Changes]) -> None:
        last, merged = run[-1], run[0].by_entity
        for changes in run[1:]:
            for entity, raws in changes.by_entity.items():
                merged.setdefault(entity, {}).update(raws)
        if last.settled > self._shown_until:
            self._timeline.note_settled(last.settled, last.snapshot)
            self._shown_until = last.settled
        for entity, raws in merged.items():
            self._show(entity, raws, last.snapshot)
