"""Walking up lines of parents. A line may be long, and a client may see a circle for a moment."""

from collections.abc import Callable, Container
from typing import Generic

from .index import E, EntityIndex


class Tops(Generic[E]):
    """Finds where lines of parents end. While the index is unchanged, each link is walked once."""

    def __init__(self, index: EntityIndex[E], parent_of: Callable[[E], E | None]) -> None:
        self._index = index
        self._parent_of = parent_of
        self._version = -1
        self._known: dict[E, E] = {}

    def of(self, entity: E) -> E:
        if entity.mount is None:
            return entity
        if self._version != self._index.version:
            self._version, self._known = self._index.version, {}
        line: dict[E, None] = {}
        while entity not in self._known and entity not in line:
            line[entity] = None
            entity = self._parent_of(entity) or entity
        top = self._known.get(entity, entity)
        self._known.update(dict.fromkeys(line, top))
        return top


def parents_first(entity: E, parent_of: Callable[[E], E | None], done: Container[E]) -> list[E]:
    """It and its ancestors, as far as they are not `done`, from the highest down."""
    line: dict[E, None] = {}
    link: E | None = entity
    while link is not None and link not in done and link not in line:
        line[link] = None
        link = parent_of(link)
    return list(reversed(line))
