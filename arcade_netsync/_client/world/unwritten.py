"""One sprite's values that wait for a large one among them, which comes on a lane of its own."""

from dataclasses import dataclass

from ..._types import Raw
from .entity import ClientEntity
from .large_values import LargeValues, version_in

Raws = dict[int, Raw]


@dataclass
class _Together:
    """Values that show together, and a snapshot by which they had arrived."""

    raws: Raws
    versions: dict[int, int]
    snapshot: int


class Unwritten:
    """Each batch waits for versions that are fixed, so a value that keeps changing still shows."""

    def __init__(self, entity: ClientEntity, large_values: LargeValues) -> None:
        self._id = entity.id
        self._large_values = large_values
        self._batches: list[_Together] = []

    def __bool__(self) -> bool:
        return bool(self._batches)

    @property
    def complete_until(self) -> int:
        """The snapshot of the oldest large value that shows in the meantime."""
        found = (self._large_values.by_name.get((self._id, n)) for n in self._lacking(0))
        return min(
            (each.newest if each else 0 for each in found), default=self._batches[0].snapshot
        )

    def add(self, raws: Raws, snapshot: int) -> None:
        versions = {number: version_in(raw) for number, raw in raws.items()}
        last = self._batches[-1] if self._batches else None
        if last and all(last.versions.get(number, 0) == each for number, each in versions.items()):
            last.raws |= raws
        else:
            self._batches.append(_Together(dict(raws), versions, max(snapshot, *versions.values())))

    def leave_out(self, numbers: frozenset[int]) -> None:
        for batch in self._batches:
            for number in numbers:
                batch.raws.pop(number, None)
                batch.versions.pop(number, None)

    def take_due(self, settled: int) -> Raws:
        """The newest values that can show together."""
        lacking, count = set[int](), 0
        for place, batch in enumerate(self._batches):
            lacking = lacking - batch.versions.keys() | self._lacking(place, settled)
            count = count if lacking else place + 1
        due, self._batches = self._batches[:count], self._batches[count:]
        return {number: raw for batch in due for number, raw in batch.raws.items()}

    def _lacking(self, place: int, settled: int = 0) -> set[int]:
        batch, is_due = self._batches[place], self._large_values.is_due
        return {
            number
            for number, version in batch.versions.items()
            if version and not is_due((self._id, number), version, batch.snapshot, settled)
        }
