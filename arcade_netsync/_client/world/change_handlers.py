"""Finding the changes that `@on_change` methods are to hear of.

Each watched value is compared with the one that was last heard of, once a frame is complete. So
what a replay undoes and does again is no change, and nor is a value that is sent twice.
"""

from collections.abc import Iterator
from functools import partial
from numbers import Real
from operator import attrgetter
from typing import NamedTuple

from ..._game.changes import is_same, memo_of
from ..._game.values import copy_of
from ..._game.world import World
from ..._types import Memo, Value
from .channels import Feature
from .effects import Effect
from .entity import ClientEntity, Life

# A sprite's changes wait while it is yet to be shown.
_NOT_SHOWN = frozenset([Life.BUILT, Life.WAITING, Life.UNDONE])


class _Heard(NamedTuple):
    """A value as the handlers last knew it."""

    copy: Value
    memo: Memo

    @classmethod
    def of(cls, value: Value) -> "_Heard":
        return cls(copy_of(value), memo_of(value))


class ChangeHandlers(Feature):
    """Looks only at what the library has written, and at the state that ticks here may change."""

    def __init__(self, world: World, handlers: dict[str, list[str]]) -> None:
        self._world = world
        self._handlers = handlers
        # For each entity with a watched field, by the field's number.
        self._heard: dict[ClientEntity, dict[int, _Heard]] = {}
        self._written: dict[ClientEntity, dict[int, Value]] = {}
        self._predicted: dict[ClientEntity, list[int]] = {}
        self._calls: list[Effect] = []

    def begin(self, entity: ClientEntity) -> None:
        """Its prefab has just run. Nothing happens if it is known already."""
        if self._handlers and entity not in self._heard:
            names = enumerate(entity.layout.names)
            heard = {n: _Heard.of(_read(entity, n)) for n, name in names if name in self._handlers}
            if heard:
                self._heard[entity] = heard

    def note(self, entity: ClientEntity, number: int, value: Value) -> None:
        """One of the server's values now shows."""
        if entity in self._heard and number in self._heard[entity]:
            self._written.setdefault(entity, {})[number] = value

    def role_changed(self, entity: ClientEntity) -> None:
        if entity in self._heard:
            self._predicted.pop(entity, None)
            state = [n for n in self._heard[entity] if n not in entity.layout.server_only]
            if entity.simulated and state:
                self._predicted[entity] = state

    def forget(self, entity: ClientEntity) -> None:
        """A sprite's last change may come with its death."""
        if entity in self._heard:
            self._note_predicted(entity)
            self._predicted.pop(entity, None)
            written = self._written.pop(entity, {})
            if entity.slot >= 0:  # Otherwise it was only a stand-in, or a wrong guess.
                self._calls += self._compare(entity, written)
            if entity.life is Life.GONE:
                del self._heard[entity]

    def due(self) -> list[Effect]:
        """The calls for all that has changed since the last time."""
        if not self._handlers:
            return []
        for entity in self._predicted:
            self._note_predicted(entity)
        for entity in [each for each in self._written if each.life not in _NOT_SHOWN]:
            written = self._written.pop(entity)
            if entity.life is not Life.ABSENT:
                self._calls += self._compare(entity, written)
        calls, self._calls = self._calls, []
        return calls

    def _note_predicted(self, entity: ClientEntity) -> None:
        for number in self._predicted.get(entity, ()):
            self.note(entity, number, _read(entity, number))

    def _compare(self, entity: ClientEntity, written: dict[int, Value]) -> Iterator[Effect]:
        heard = self._heard[entity]
        sprite = self._world if entity.holder is self._world else entity.sprite
        for number, new in sorted(written.items()):
            old, memo = heard[number]
            if is_same(memo, new) or _is_only_rounded(entity, number, old, new):
                continue
            heard[number] = _Heard.of(new)
            for method in self._handlers[entity.layout.names[number]]:
                yield partial(getattr(self._world, method), sprite, old, new)


def _read(entity: ClientEntity, number: int) -> Value:
    return attrgetter(entity.layout.names[number])(entity.holder)


def _is_only_rounded(entity: ClientEntity, number: int, old: Value, new: Value) -> bool:
    """A prefab's own value comes back from the server in steps of the field's `precision`."""
    precision = entity.layout.fields[number].precision
    if not precision or entity.simulated or not (isinstance(old, Real) and isinstance(new, Real)):
        return False
    return abs(float(new) - float(old)) < 0.501 * precision
