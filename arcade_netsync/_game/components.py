"""The components that `attach` takes. They only describe; the simulation does the work."""

import contextlib
import dataclasses
import enum
import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar, cast

from .._errors import UsageError
from .._types import GameSprite, StepFunction, Value
from .peer import Peer
from .values import copy_of

T = TypeVar("T")
# Takes a sprite, or the World for one of its own fields, and a peer.
Rule = Callable[[GameSprite, Peer], object]


def _require_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise UsageError(f"{name} must be a number above 0, not {value!r}.")


@dataclass(frozen=True)
class Field:
    """A server-owned value's options."""

    initial: Value = None
    owner_only: bool = False
    precision: float | None = None
    interpolate: bool = False
    # In a layout, which sprites with different rules share, it is only True.
    visible: Rule | bool | None = None


def field(
    initial: T,
    *,
    owner_only: bool = False,
    precision: float | None = None,
    interpolate: bool = False,
    visible: Rule | None = None,
) -> T:
    """A server-owned value with options, for `ServerAuthoritative` or a `World` class attribute.

    Args:
        initial: The value that it starts with.
        owner_only: Send it to the sprite's owner and nobody else.
        precision: Send a number in steps of this size, which saves bytes.
        interpolate: On an `Interpolated` sprite, glide between values instead of jumping.
        visible: A client has the value while `visible(sprite, peer)` is true, and otherwise
            `initial`. That goes for the owner too. It runs on the server, at each snapshot. For a
            World's field, `sprite` is the World.
    """
    if visible is not None:
        _check_rule(visible, owner_only)
    if precision is not None:
        _require_positive("A field's precision", precision)
    return cast(T, Field(initial, owner_only, precision, interpolate, visible))


def _check_rule(rule: Rule, owner_only: bool) -> None:
    try:
        with contextlib.suppress(ValueError):  # Some built-in functions have no signature.
            inspect.signature(rule).bind("sprite", "peer")
    except TypeError:
        raise UsageError(
            "A field's `visible` is a function of a sprite and a peer, such as "
            f"`lambda card, peer: card.face_up`, not {rule!r}."
        ) from None
    if owner_only:
        raise UsageError(
            "A field takes owner_only or visible, not both. Ask for the owner in the rule: "
            "`visible=lambda card, peer: card.face_up or net.owner(card) is peer`."
        )


def write_attribute(target: object, name: str, value: Value) -> None:
    """`setattr` for a name that may have dots in it."""
    path, _, last = name.rpartition(".")
    setattr(attrgetter(path)(target) if path else target, last, value)


class Drawing(enum.IntEnum):
    """How a client draws a sprite that it does not predict."""

    AS_IT_ARRIVES = 0
    INTERPOLATED = 1
    EXTRAPOLATED = 2


class BuiltIn:
    """The base of the library's own components. The docs on architecture say how to add one."""

    def _traits(self) -> dict[str, Value]:
        """What it sets in the sprite's `Layout`, which all peers must agree on."""
        return {}

    def _prepare(self, sprite: GameSprite) -> None:
        """Runs once on each peer, as the sprite is attached."""

    def _record_for(self, sprite: GameSprite) -> Any:
        """What it keeps for one sprite, made when the prefab has ended: `entity.records[kind]`."""

    def _extending(self, earlier: Any) -> "BuiltIn":
        """What takes the place of the component of its kind that a base class attached."""
        return self


class Predicted(BuiltIn):
    """The sprite obeys its owner's input at once, and is corrected if the server disagrees.

    Args:
        step: `step(sprite, controls, dt)` runs each tick on the server and on the owner, and
            again in a replay. `controls` is None if the sprite has no owner.
        state: Names of the other attributes that `step` changes, so that they roll back too.
        everyone: Predict it on every client: a crate, a ball, a moving platform.
    """

    def __init__(
        self,
        step: StepFunction | None = None,
        state: Iterable[str] = (),
        everyone: bool = False,
    ) -> None:
        if step is not None and not callable(step):
            raise UsageError("Predicted takes the step function itself: Predicted(self.move).")
        self._step = step
        self._state = (state,) if isinstance(state, str) else tuple(state)
        self._everyone = bool(everyone)
        if not all(isinstance(name, str) for name in self._state):
            raise UsageError('Predicted\'s state lists attribute names: state=("cooldown",).')

    def _traits(self) -> dict[str, Value]:
        return {"predicted": True, "everyone": self._everyone, "state": self._state}


class Interpolated(BuiltIn):
    """Where it is not predicted, the sprite glides between snapshots, slightly in the past."""

    def _traits(self) -> dict[str, Value]:
        return {"drawing": Drawing.INTERPOLATED}


class Extrapolated(BuiltIn):
    """Where it is not predicted, the sprite is drawn in the present, by dead reckoning.

    Args:
        limit: Seconds past a snapshot after which the sprite stops and waits for news.
    """

    def __init__(self, limit: float = 0.4) -> None:
        _require_positive("Extrapolated's limit", limit)
        self._limit = float(limit)

    def _traits(self) -> dict[str, Value]:
        return {"drawing": Drawing.EXTRAPOLATED, "limit": self._limit}


class ServerAuthoritative(BuiltIn):
    """Attributes of the sprite that only the server writes, with their initial values.

    Example:
        `ServerAuthoritative(health=100, ammo=field(30, owner_only=True))`
    """

    def __init__(self, **fields: Value) -> None:
        self._fields = {
            name: value if isinstance(value, Field) else Field(value)
            for name, value in fields.items()
        }

    @classmethod
    def _of(cls, fields: dict[str, Field]) -> "ServerAuthoritative":
        component = cls()
        component._fields = fields
        return component

    def _traits(self) -> dict[str, Value]:
        options = (
            dataclasses.replace(each, initial=None, visible=each.visible is not None)
            for each in self._fields.values()
        )
        return {"fields": tuple(zip(self._fields, options, strict=True))}

    def _rule_of(self, name: str) -> Rule:
        return cast(Rule, self._fields[name].visible)

    def _prepare(self, sprite: GameSprite) -> None:
        for name, each in self._fields.items():
            try:
                write_attribute(sprite, name, copy_of(each.initial))
            except AttributeError:
                raise UsageError(
                    f"A {type(sprite).__name__} cannot take the field {name!r}. "
                    "Choose another name, or use arcade.Sprite or a subclass of your own."
                ) from None

    def _extending(self, earlier: Any) -> BuiltIn:
        return self._of(earlier._fields | self._fields)


class LagCompensated(BuiltIn):
    """Keeps the sprite's past shapes for `World.rewind`: its body's, or else its hit box."""

    def _traits(self) -> dict[str, Value]:
        return {"lag_compensated": True}


class Interest(BuiltIn):
    """Who gets to know about the sprite. Its owner always does.

    Args:
        distance: Send it only to peers that own a sprite within this many pixels of it.
        rule: Send it only while `rule(sprite, peer)` is true. It runs on the server.
        priority: How often it is sent, relative to others, when not everything fits.
    """

    def __init__(
        self,
        *,
        distance: float | None = None,
        rule: Rule | None = None,
        priority: float = 1.0,
    ) -> None:
        if distance is not None:
            _require_positive("Interest's distance", distance)
        if rule is not None and not callable(rule):
            raise UsageError("Interest's rule is a function: rule(sprite, peer).")
        _require_positive("Interest's priority", priority)
        self._distance = distance
        self._rule = rule
        self._priority = priority
