"""Events and effects, as far as both sides treat them alike."""

import abc
import enum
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


class Cause(enum.IntEnum):
    """What made an event. A predicted one stands in only for the server's of the same cause."""

    # Its sprite's own step, or a collision handler.
    ITSELF = 0
    # Code that only the server runs, such as `on_tick`.
    RULES = 1
    ANOTHER_SPRITE = 2


class Messenger(MessageService, Generic[E]):
    """Finds the sprite that each is about."""

    def __init__(self, simulation: Simulation[E]) -> None:
        self._simulation = simulation
        self._calls = simulation.calls

    @abc.abstractmethod
    def announce(self, call: Call, entity: E | None) -> None:
        """Have every client that sees the entity run this once."""

    def cause_of(self, entity: E | None) -> Cause:
        """Of an event about that entity, which is being announced."""
        stepping = self._simulation.stepping
        if stepping is not None:
            return Cause.ITSELF if stepping is entity else Cause.ANOTHER_SPRITE
        return Cause.ITSELF if self._simulation.in_physics else Cause.RULES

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
