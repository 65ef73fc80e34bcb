"""Events and effects, as far as both sides treat them alike."""

import abc
from collections.abc import Callable
from functools import partial
from typing import Generic

from .._game.services import MessageService
from .._types import Value
from .calls import Call
from .entity import entity_or_none
from .index import E
from .scope import current_scope
from .simulation import Simulation


class Messenger(MessageService, Generic[E]):
    """Finds the sprite that each is about."""

    def __init__(self, simulation: Simulation[E]) -> None:
        self._simulation = simulation
        self._calls = simulation.calls

    @abc.abstractmethod
    def announce(self, call: Call, entity: E | None) -> None:
        """Have every client that sees the entity run this once."""

    def emit(self, message: object, sprite: object) -> None:
        if (scope := current_scope.get()) is not None:
            scope.effects.append(partial(self.emit, message, sprite))
            return
        entity = (
            self._simulation.stepping
            if sprite is None
            else self._simulation.references.own_entity(sprite, "emit")
        )
        self.announce(self._calls.of_message(message, "client"), entity)

    def emit_effect(
        self, show: Callable[..., object], args: tuple[Value, ...], kwargs: dict[str, Value]
    ) -> bool:
        if (scope := current_scope.get()) is not None:
            scope.effects.append(partial(self.emit_effect, show, args, kwargs))
            return True
        call = self._calls.of_effect(show, args, kwargs)
        about = filter(None, map(entity_or_none, (*args, *kwargs.values())))
        self.announce(call, next(about, self._simulation.stepping))
        return True
