"""Running `setup` or a prefab, and finding out all that it made."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import pymunk

from .._errors import UsageError, suggestion
from .._game.components import Interpolated, Predicted
from .._game.values import SENDABLE, Unsendable
from .._physics.approximate import Tracked
from .._physics.engines import find_engine
from .._physics.space import Physics
from .attach import Scope, add_entity, current_scope
from .entity import Entity, Marker, derived_key, entities_by_sprite

if TYPE_CHECKING:
    from .simulation import Simulation


def build(
    scope: Scope, run: Callable[[], Any], label: str, choose_key: Callable[[Entity], int]
) -> Entity:
    """The root entity of what `run` builds. It has its keys, but is not yet in the simulation."""
    simulation = scope.simulation
    physics = simulation.find_physics()
    contents = physics.contents() if physics else None
    lists = [(each, len(each), each[-1] if each else None) for each in _lists(simulation.world)]
    token = current_scope.set(scope)
    try:
        sprite = run()
    finally:
        current_scope.reset(token)
    root = _find_root(scope, sprite, label)
    root.key, root.label = choose_key(root), label
    physics = simulation.find_physics()
    if physics is not None:
        _claim_physics(simulation, scope, root, physics, contents)
    root.children = [entity for entity in scope.attached if entity is not root]
    for place, child in enumerate(root.children, 1):
        child.root, child.source, child.key = root, -place, derived_key(root.key, -place)
        child.label = f"{type(child.sprite).__name__} {place} of {label}"
    for sprites, count, last in lists:
        # A list that the prefab emptied or reordered is one that the game manages by itself.
        if len(sprites) > count and (not count or sprites[count - 1] is last):
            root.scenery += [s for s in sprites[count:] if id(s) not in entities_by_sprite]
    for entity in scope.attached:
        _finish(simulation, entity, physics)
    return root


def _lists(world: Any) -> list[Any]:
    found = []
    for value in vars(world).values():
        if hasattr(value, "sprite_slot"):
            found.append(value)
        elif hasattr(value, "get_sprite_list"):  # An arcade.Scene.
            found += getattr(value, "_sprite_lists", ())
    return found


def _find_root(scope: Scope, sprite: Any, label: str) -> Entity:
    for entity in scope.attached:
        if entity.sprite is sprite:
            return entity
    if not hasattr(sprite, "remove_from_sprite_lists") or id(sprite) in entities_by_sprite:
        returned = "nothing" if sprite is None else f"a {type(sprite).__name__}"
        raise UsageError(
            f"The prefab {label!r} returned {returned}. End it with `return sprite`, for a sprite "
            "that it has just made. A level can return an empty arcade.Sprite()."
        )
    return add_entity(scope, sprite, ())


def _claim_physics(
    simulation: Simulation, scope: Scope, root: Entity, physics: Physics, before: Any
) -> None:
    for entity in scope.attached:
        entity.body = entity.body or physics.body_of(entity.sprite)
    claimed, own = simulation.claimed_parts, {entity.body for entity in scope.attached}
    bodies, shapes, joints = (
        [part for part in added if part not in claimed] for added in physics.added_since(before)
    )
    # A loose body can push predicted ones, so it has to be networked like them.
    for body in bodies:
        if body not in own and body.body_type != pymunk.Body.STATIC:
            everyone = root.layout.everyone or not root.layout.predicted
            sprite = physics.engine_sprite(body) or Marker()
            add_entity(scope, sprite, (Predicted(everyone=everyone), Interpolated())).body = body
            own.add(body)
        elif body not in own and (sprite := physics.engine_sprite(body)) is not None:
            root.scenery.append(sprite)
    root.parts = [*(body for body in bodies if body not in own), *shapes, *joints]
    claimed.update(root.parts, filter(None, own))
    physics.solver.name_shapes(shapes, root.key)


def _finish(simulation: Simulation, entity: Entity, physics: Physics | None) -> None:
    sprite, layout = entity.sprite, entity.layout
    for name in layout.names:
        try:
            simulation.values.to_wire(attrgetter(name)(entity.holder))
        except AttributeError:
            raise UsageError(
                f"{entity.label} lists {name!r} in Predicted's state, but the sprite has no such "
                f"attribute.{suggestion(name, dir(sprite))} Give it a value in the prefab."
            ) from None
        except Unsendable as error:
            raise unsendable(entity, name, error) from None
    if hasattr(sprite, "__dict__"):
        sprite.remove_from_sprite_lists = entity.on_kill
    if layout.predicted and (engine := find_engine(sprite, simulation.world)) is not None:
        simulation.platforms.adopt(engine)
        entity.engine = engine if hasattr(engine, "jumps_since_ground") else None
    body = entity.body
    if body is None:
        return
    if physics is None or (body.space is None and not physics.locked):
        raise UsageError(
            f"The body of {entity.label} is not in World.space. Set self.space in setup(), and "
            "call self.space.add(body, shape) in the prefab."
        )
    simulation.bodies[body] = entity
    if body.position == (0, 0):
        physics.place(body, *sprite.position)
    sprite.position = tuple(body.position)
    if body.body_type != pymunk.Body.STATIC:
        entity.follow_body(body.position.x, body.position.y, body.angle)
        entity.tracked = Tracked(body, entity.key, layout.everyone, entity)
        physics.solver.track(entity.tracked)
        hook = getattr(type(sprite), "pymunk_moved", None)
        if hook is not None and not hook.__module__.startswith("arcade."):
            entity.listens_to = physics.engine


def unsendable(entity: Entity, name: str, error: Exception) -> UsageError:
    return UsageError(
        f"Cannot send {name!r} of {entity.label}: it holds {error}. A field can hold {SENDABLE}. "
        "For a texture or the like, send a name or number and look it up on each side."
    )
