"""The functions that take a game's sprite: `attach`, `owner`, `zone` and `teleport`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._errors import UsageError
from .._game.components import BuiltIn, Extrapolated, Interpolated
from .._game.custom import Component, CustomComponents
from .._game.peer import Peer
from .._types import GameSprite
from .arcade_hooks import is_engine, is_sprite
from .entity import Entity, entity_of, entity_or_none, zone_of
from .membership import membership_of
from .poses import checked_point
from .scope import Scope, current_scope
from .zone_building import open_zone

if TYPE_CHECKING:
    import arcade
    import pymunk


def attach(
    sprite: arcade.BasicSprite,
    *components: BuiltIn | Component,
    body: pymunk.Body | None = None,
    engine: arcade.PhysicsEngineSimple | arcade.PhysicsEnginePlatformer | None = None,
) -> None:
    """Make one of the game's own sprites networked. Call it in a prefab or in `World.setup`.

    Args:
        sprite: Any Arcade sprite.
        *components: At most one of each kind, the game's own `Component` classes included.
        body: The sprite's body, when `World.space` is a plain `pymunk.Space`.
        engine: The sprite's Simple or Platformer engine. One that was made for it is found
            without this.
    """
    scope = current_scope.get()
    if scope is None:
        raise UsageError(
            "attach() works only inside a @prefab method or World.setup(), which run on every "
            "peer. Move it into a prefab and create the sprite with self.spawn(self.my_prefab())."
        )
    if not is_sprite(sprite):
        raise UsageError(f"attach() takes a sprite first, not a {type(sprite).__name__}.")
    entity = entity_or_none(sprite)
    if entity is None or not entity.present:
        entity = add_entity(scope, sprite, components)
    elif scope.extended and entity in scope.attached:
        _add_components(entity, components)
    else:
        raise UsageError("This sprite is attached already. Pass all components in one call.")
    entity.body = body or entity.body
    if entity.traits.is_zone:
        open_zone(scope, entity)
    if engine is not None:
        if not is_engine(engine):
            raise UsageError(
                "engine= takes a PhysicsEngineSimple or a PhysicsEnginePlatformer, not a "
                f"{type(engine).__name__}. A PymunkPhysicsEngine goes in World.space."
            )
        if engine.player_sprite is not sprite:
            raise UsageError(
                "This engine moves another sprite. Make one for each sprite, in its prefab."
            )
        entity.engine = engine
        scope.engines.append(engine)


def add_entity(scope: Scope, sprite: GameSprite, components: tuple[object, ...]) -> Entity:
    entity = scope.new_entity(sprite, scope.owner)
    if scope.zone is not None:
        entity.zone, entity.own_physics = scope.zone, scope.zone.own_physics
    _add_components(entity, components)
    scope.adopt(sprite).entity = entity
    scope.attached.append(entity)
    return entity


def _add_components(entity: Entity, components: tuple[object, ...]) -> None:
    given, earlier = _by_kind(components), dict(entity.components)
    if Interpolated in given or Extrapolated in given:
        earlier.pop(Interpolated, None)
        earlier.pop(Extrapolated, None)
    for kind, component in given.items():
        component._prepare(entity.sprite)
        earlier[kind] = component._extending(earlier[kind]) if kind in earlier else component
    entity.set_components(earlier)


def _by_kind(components: tuple[object, ...]) -> dict[type, BuiltIn]:
    given: dict[type, Any] = {}
    for component in components:
        if isinstance(component, type) and issubclass(component, BuiltIn | Component):
            raise UsageError(f"Add the parentheses: attach(sprite, {component.__name__}()).")
        if not isinstance(component, BuiltIn | Component):
            raise UsageError(
                f"{component!r} is not a component. Your own are subclasses of net.Component. "
                "A pymunk body goes in body=, and an engine in engine=."
            )
        mro = type(component).__mro__
        kind = next((cls for cls in mro if BuiltIn in cls.__bases__), type(component))
        if kind in given:
            raise UsageError(f"{kind.__name__} is attached twice. Merge the two into one.")
        given[kind] = component
    if custom := [given.pop(kind) for kind in list(given) if issubclass(kind, Component)]:
        given[CustomComponents] = CustomComponents(custom)
    if Interpolated in given and Extrapolated in given:
        raise UsageError("A sprite is either Interpolated or Extrapolated. Keep one of the two.")
    return given


def owner(sprite: arcade.BasicSprite | None) -> Peer | None:
    """The peer that owns a sprite, or None."""
    entity = entity_or_none(sprite)
    return entity.owner if entity else None


def zone(sprite: arcade.BasicSprite | None) -> GameSprite:
    """The sprite of the zone that a sprite is in, or None. A zone is in itself.

    In a prefab, it also answers for a sprite that is not attached yet.
    """
    found, scope, membership = zone_of(sprite), current_scope.get(), membership_of(sprite)
    if found is None and scope is not None and sprite is not None:
        found = scope.zone if membership is None or membership.maker is None else None
    return None if found is None else found.sprite


def teleport(sprite: arcade.BasicSprite, position: tuple[float, float]) -> None:
    """Move a sprite and its body in a jump that nothing interpolates, smooths or rewinds across.

    Call it on the server, or in a step function.
    """
    entity = entity_of(sprite, "teleport")
    entity.host.teleport(entity, checked_point(position))
