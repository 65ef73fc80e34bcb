"""Looking at a few of many things at a time, so that the cost does not grow with the world."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Turns(Generic[T]):
    """Gives each member one turn in each round. A new one waits for the next round."""

    def __init__(self) -> None:
        self._members: dict[T, None] = {}
        # Those of this round that are still to come, the next one last. Some may have left.
        self._waiting: list[T] = []

    def add(self, member: T) -> None:
        self._members[member] = None

    def remove(self, member: T) -> None:
        self._members.pop(member, None)

    def take(self, count: int) -> list[T]:
        """At most so many."""
        if not self._waiting:
            self._waiting = list(reversed(self._members))
        due = self._waiting[: -count - 1 : -1]
        del self._waiting[-count:]
        return list(filter(self._members.__contains__, due))
