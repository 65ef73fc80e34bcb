"""Messages and effects: from a game's call on one peer to a method of the World on another."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .._errors import Malformed, UsageError
from .._game.rules import Rules
from .._game.values import Values
from .._limits import MAX_ITEMS, MAX_MESSAGE_BYTES, MAX_SERVER_MESSAGE_BYTES
from .._types import Raw, Value
from .._wire.packing import count_items, pack, within


class Call(NamedTuple):
    """A message type's number with the message, or an effect's name with its arguments."""

    which: int | str
    raw: list[Raw]

    @classmethod
    def parse(cls, which: Raw, raw: Raw) -> "Call":
        if type(which) not in (int, str) or type(raw) is not list:
            raise Malformed("wrong type")
        return cls(which, raw)


class Calls:
    """Encodes what one World sends, and decodes what it receives."""

    def __init__(self, rules: Rules, values: Values, world: object, is_server: bool) -> None:
        self._rules = rules
        self._values = values
        self._world = world
        self._is_server = is_server
        self._types = {each.cls: each for each in rules.messages}

    def of_message(self, message: object, side: str) -> Call:
        """`side` is the one that will receive it."""
        kind, name = self._types.get(type(message)), type(message).__name__
        if kind is None or getattr(kind, f"{side}_handler") is None:
            raise UsageError(
                f"Nothing on the {side} receives a {name}. A message is an instance of a "
                f"dataclass, and needs a World method marked @net.on_{side}({name})."
            )
        return Call(kind.number, kind.to_wire(message, self._values))

    def of_effect(
        self, show: Callable[..., object], args: tuple[Value, ...], kwargs: dict[str, Value]
    ) -> Call:
        if (effect := self._rules.effect_of.get(show)) is None:
            raise UsageError(f"The effect {show.__name__!r} must be a method of the World's class.")
        return Call(effect.name, effect.to_wire(args, kwargs, self._values, "effect"))

    def encode(self, call: Call, *before: int, after: tuple[int, ...] = ()) -> bytes:
        parts = [*before, *call, *after]
        data, which = pack(parts), call.which
        name = which if isinstance(which, str) else self._rules.messages[which].cls.__name__
        largest = MAX_SERVER_MESSAGE_BYTES if self._is_server else MAX_MESSAGE_BYTES
        if len(data) > largest:
            raise UsageError(
                f"This {name} takes {len(data):,} bytes, and a message may take at most "
                f"{largest:,}. Send it in parts."
            )
        if 2 * len(data) > MAX_ITEMS and (items := count_items(parts)) > MAX_ITEMS:
            raise UsageError(
                f"This {name} has {items:,} items, and a message may have at most {MAX_ITEMS:,}. "
                "Send it in parts."
            )
        return data

    def handler(self, call: Call) -> Callable[..., object]:
        """The method on this side, with the checked message or arguments bound to it."""
        if isinstance(call.which, str):
            effect = None if self._is_server else self._rules.effects.get(call.which)
            if effect is None:
                raise Malformed("an unknown effect")
            return effect.bound(self._world, call.raw, self._values)
        kind = self._rules.messages[within(call.which, 0, len(self._rules.messages) - 1)]
        name = kind.server_handler if self._is_server else kind.client_handler
        if name is None:
            raise Malformed("a message in the wrong direction")
        return partial(getattr(self._world, name), kind.from_wire(call.raw, self._values))
