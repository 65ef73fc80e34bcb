"""The functions that take a game's sprite: `attach`, `owner` and `teleport`."""

from __future__ import annotations

import dataclasses
import math
import random
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, get_args

from .._errors import UsageError
from .._game.components import (
    Component,
    Extrapolated,
    Field,
    Interest,
    Interpolated,
    LagCompensated,
    Predicted,
    ServerAuthoritative,
)
from .._game.peer import Peer
from .._game.values import detached
from .entity import Entity, Shown, entities_by_sprite, layout_of, write_attribute

if TYPE_CHECKING:
    import arcade
    import pymunk

    from .simulation import Simulation


@dataclasses.dataclass
class Scope:
    """One run of `setup` or of a prefab."""

    simulation: Simulation
    owner: Peer | None
    # Seeds `net.random`, so that a prefab rolls the same numbers on every peer.
    seed: int
    dice: random.Random | None = None
    attached: list[Entity] = dataclasses.field(default_factory=list)


current_scope: ContextVar[Scope | None] = ContextVar("current_scope", default=None)


def attach(
    sprite: arcade.BasicSprite, *components: Component, body: pymunk.Body | None = None
) -> None:
    """Make one of the game's own sprites networked. Call it in a prefab or in `World.setup`.

    Args:
        sprite: Any Arcade sprite.
        *components: At most one of each kind.
        body: The sprite's body, when `World.space` is a plain `pymunk.Space`.
    """
    scope = current_scope.get()
    if scope is None:
        raise UsageError(
            "attach() works only inside a @prefab method or World.setup(), which run on every "
            "peer. Move it into a prefab and create the sprite with self.spawn(self.my_prefab())."
        )
    if not hasattr(sprite, "remove_from_sprite_lists"):
        raise UsageError(f"attach() takes a sprite first, not a {type(sprite).__name__}.")
    known = entities_by_sprite.get(id(sprite))
    if known is not None and known.alive:
        raise UsageError("This sprite is attached already. Pass all components in one call.")
    add_entity(scope, sprite, components).body = body


def add_entity(scope: Scope, sprite: Any, components: tuple[Component, ...]) -> Entity:
    given = _by_kind(components)
    predicted, extrapolated = given.get(Predicted), given.get(Extrapolated)
    if extrapolated and Interpolated in given:
        raise UsageError("A sprite is either Interpolated or Extrapolated. Keep one of the two.")
    fields = given[ServerAuthoritative]._fields if ServerAuthoritative in given else {}
    for name, each in fields.items():
        try:
            write_attribute(sprite, name, detached(each.initial))
        except AttributeError:
            raise UsageError(
                f"A {type(sprite).__name__} cannot take the field {name!r}. "
                "Choose another name, or use arcade.Sprite or a subclass of your own."
            ) from None
    layout = layout_of(
        tuple(
            (n, Field(None, f.owner_only, f.precision, f.interpolate)) for n, f in fields.items()
        ),
        predicted._state if predicted else (),
        predicted is not None,
        predicted is not None and predicted._everyone,
        Shown.EXTRAPOLATED if extrapolated else Shown(Interpolated in given),
        extrapolated._limit if extrapolated else 0.0,
        LagCompensated in given,
    )
    step = predicted._step if predicted else None
    entity = Entity(scope.simulation, sprite, layout, step, given.get(Interest), owner=scope.owner)
    entities_by_sprite[id(sprite)] = entity
    scope.attached.append(entity)
    return entity


def _by_kind(components: tuple[Component, ...]) -> dict[type, Any]:
    given: dict[type, Any] = {}
    for component in components:
        if component in get_args(Component):
            name = getattr(component, "__name__", "")
            raise UsageError(f"Add the parentheses: attach(sprite, {name}()).")
        kind = next((each for each in get_args(Component) if isinstance(component, each)), None)
        if kind is None:
            raise UsageError(f"{component!r} is not a component. A pymunk body goes in body=.")
        if kind in given:
            raise UsageError(f"{kind.__name__} is attached twice. Merge the two into one.")
        given[kind] = component
    return given


def owner(sprite: arcade.BasicSprite | None) -> Peer | None:
    """The peer that owns a sprite, or None."""
    entity = entities_by_sprite.get(id(sprite))
    return entity.owner if entity else None


def teleport(sprite: arcade.BasicSprite, position: tuple[float, float]) -> None:
    """Move a sprite and its body in a jump that nothing interpolates, smooths or rewinds across.

    Call it on the server, or in a step function.
    """
    entity = entity_of(sprite, "teleport")
    entity.simulation.teleport(entity, checked_point(position))


def entity_of(sprite: object, caller: str) -> Entity:
    entity = entities_by_sprite.get(id(sprite))
    if entity is None:
        raise UsageError(f"{caller}() takes a sprite that was attached or spawned, not {sprite!r}.")
    return entity


def checked_point(point: Any) -> tuple[float, float]:
    try:
        x, y = point
        if math.isfinite(x) and math.isfinite(y):
            return float(x), float(y)
    except (TypeError, ValueError):
        pass
    raise UsageError(f"A position is two finite numbers, (x, y), not {point!r}.")
