"""Running `setup` or a prefab, and taking stock of all that it made."""

import contextlib
from collections.abc import Callable
from operator import attrgetter
from typing import Any, cast

import pymunk

from .._errors import UsageError, suggestion
from .._game.components import Interpolated, Predicted
from .._game.custom import ComponentHost, CustomComponents
from .._game.values import SENDABLE, Unsendable
from .._physics.approximate import Tracked
from .._physics.shapes import settings_of
from .._physics.space import Part, Physics
from .._types import GameSprite, SpriteList
from . import arcade_hooks
from .attach import add_entity
from .entity import Contents, Entity, Follower, Marker, derived_key, entity_or_none
from .membership import ListWatcher, Membership, membership_of
from .scope import Scope, current_scope
from .simulation import Simulation
from .zone_building import finish_zones, settle_in


def build(
    site: Simulation[Any],
    watcher: ListWatcher,
    scope: Scope,
    run: Callable[[], GameSprite],
    choose_key: Callable[[Any], int],
) -> Any:
    """The root entity of what `run` builds. It has its keys, but is not yet in the simulation."""
    arcade_hooks.install()
    zones = site.zones
    if scope.name in zones.prefabs:
        scope.zone = None
    with zones.entered(scope.zone):
        scope.attributes = zones.attributes()
        return _build(site, watcher, scope, run, choose_key)


def _build(
    site: Simulation[Any],
    watcher: ListWatcher,
    scope: Scope,
    run: Callable[[], GameSprite],
    choose_key: Callable[[Any], int],
) -> Entity:
    physics = site.spaces.find()
    added: list[Part] | None = None
    outer = current_scope.get()
    token = current_scope.set(scope)
    try:
        with physics.noting_additions() if physics else contextlib.nullcontext() as added:
            root = _find_root(scope, run())
            _attach_custom(scope)
            if site.zones.in_use:
                finish_zones(scope, root)
                added = _added_to_zone(root, physics, added)
        current_scope.set(outer)
        _take_stock(site, watcher, scope, root, choose_key, added)
    except Exception:
        for entity in scope.attached:
            if entity.body is not None and site.spaces.bodies.get(entity.body) is entity:
                site.spaces.unlink(entity)
        site.spaces.abandon(scope.attached)
        _undo(scope, physics, added)
        raise
    finally:
        current_scope.reset(token)
    return root


def _take_stock(
    site: Simulation[Any],
    watcher: ListWatcher,
    scope: Scope,
    root: Entity,
    choose_key: Callable[[Any], int],
    added: list[Part] | None,
) -> None:
    root.key, root.label, root.contents = (
        choose_key(root),
        scope.name,
        Contents(mounts=scope.mounts),
    )
    if (physics := site.spaces.find()) is not None:
        _claim_physics(scope, root, physics, physics.unclaimed(added))
    root.parts = [entity for entity in scope.attached if entity is not root]
    for place, part in enumerate(root.parts, 1):
        part.root, part.source, part.key = root, -place, derived_key(root.key, -place)
        part.label = f"{type(part.sprite).__name__} {place} of {scope.name}"
    _claim_sprites(scope, root, watcher)
    if site.zones.in_use:
        settle_in(root)
    for entity in scope.attached:
        _check_fields(entity, site)
        for kind, component in entity.components.items():
            if (record := component._record_for(entity.sprite)) is not None:
                entity.records[kind] = record
        if hasattr(entity.sprite, "__dict__"):
            entity.sprite.remove_from_sprite_lists = entity.on_kill
        if entity.body is not None:
            _link_body(entity, physics)
            site.spaces.link(entity)
    for engine in scope.engines:
        site.spaces.use_engine(engine)
    site.timers.start_built(scope.timers)


def unsendable(entity: Entity, name: str, error: Exception) -> UsageError:
    if name.endswith("()"):
        return UsageError(
            f"{name[:-2]}.save returned {error} for {entity.label}, which cannot be sent. "
            f"Return {SENDABLE}."
        )
    return UsageError(
        f"Cannot send {name!r} of {entity.label}: it holds {error}. A field can hold {SENDABLE}. "
        "For a texture or the like, attach Appearance(), or send a name and look it up."
    )


def _added_to_zone(
    root: Entity, physics: Physics | None, added: list[Part] | None
) -> list[Part] | None:
    """`added` went to the space that the prefab began with. None stands for all in another."""
    if physics is None or not root.traits.is_zone or root.physics is physics:
        return added
    if added:
        raise UsageError(
            "A zone's prefab has added to self.space before it attached its Zone, when that was "
            "still another space. Attach the Zone first, or add to the zone's space by its name."
        )
    return None


def _undo(scope: Scope, physics: Physics | None, added: list[Part] | None) -> None:
    """A prefab that fails leaves nothing behind."""
    for membership in scope.made.values():
        membership.watcher = None
        if physics is not None:
            physics.release(membership.sprite)
        for sprites in list(membership):
            sprites.remove(membership.sprite)
        membership.sprite.sprite_lists = []
    if physics is not None and added:
        physics.forget(added)


def _find_root(scope: Scope, sprite: GameSprite) -> Entity:
    entity: Entity | None = entity_or_none(sprite)
    if entity is not None and entity in scope.attached:
        return entity
    usable = type(sprite) is Marker or arcade_hooks.is_sprite(sprite)
    if not usable or (entity is not None and entity.present):
        returned = "nothing" if sprite is None else f"a {type(sprite).__name__}"
        raise UsageError(
            f"The prefab {scope.name!r} returned {returned}. End it with `return sprite`, for a "
            "sprite that it has just made. A level can return an empty arcade.Sprite()."
        )
    return add_entity(scope, sprite, ())


def _attach_custom(scope: Scope) -> None:
    """It is still in the scope, so what an `on_attach` lists or attaches belongs to the prefab."""
    for entity in scope.attached:
        if (components := entity.component(CustomComponents)) is not None:
            entity.holder = entity.custom = ComponentHost(entity.sprite, components)
            entity.custom.attach_components()


def _claim_physics(scope: Scope, root: Entity, physics: Physics, added: list[Part]) -> None:
    assert root.contents is not None
    for entity in scope.attached:
        entity.body = entity.body or physics.body_of(entity.sprite)
    own = {entity.body for entity in scope.attached}
    for body in (part for part in added if isinstance(part, pymunk.Body) and part not in own):
        sprite = physics.engine_sprite(body)
        if body.body_type != pymunk.Body.STATIC:
            # A loose body can push predicted ones, so it has to be networked like them.
            everyone = root.traits.everyone or not root.traits.predicted
            components = Predicted(everyone=everyone), Interpolated()
            add_entity(scope, sprite or Marker(), components).body = body
            own.add(body)
        elif sprite is not None and membership_of(sprite) is None and not sprite.sprite_lists:
            scope.adopt(sprite)
    root.contents.parts = [part for part in added if part not in own]
    root.contents.joints = [part for part in added if isinstance(part, pymunk.Constraint)]
    root.contents.shapes = {s: settings_of(s) for s in added if isinstance(s, pymunk.Shape)}
    physics.claim(added, root.key)
    # A body that is being carried is out of the space, so a joint to it has to wait.
    physics.refit([each for each in root.contents.joints if None in (each.a.space, each.b.space)])


def _claim_sprites(scope: Scope, root: Entity, watcher: ListWatcher) -> None:
    contents = root.contents
    assert contents is not None
    for membership in scope.made.values():
        membership.maker, membership.watcher = root, watcher
        if membership.entity is None:
            contents.scenery.append(membership)
        for sprites in membership:
            contents.by_list.setdefault(sprites, []).append(membership)
    for sprites, own in contents.by_list.items():
        own[:] = _in_list_order(own, sprites)
    contents.borrowed = [pair for pair in scope.borrowed if entity_or_none(pair[0]) is None]


def _in_list_order(own: list[Membership], sprites: SpriteList) -> list[Membership]:
    wanted = {id(membership.sprite) for membership in own}
    tail = sprites.sprite_list[-len(own) :]
    if {id(sprite) for sprite in tail} != wanted:
        tail = [sprite for sprite in sprites if id(sprite) in wanted]
    return [cast(Membership, sprite.sprite_lists) for sprite in tail]


def _check_fields(entity: Entity, site: Simulation[Any]) -> None:
    values, layout = site.values, entity.layout
    # What a component keeps on the server must be a value too, to go in a saved match.
    custom = entity.component(CustomComponents) if site.is_server else None
    kept = (name for name in custom.by_name if name not in layout.names) if custom else ()
    values.learning = True
    try:
        for number, name in enumerate((*layout.names, *kept)):
            raw = values.to_wire(attrgetter(name)(entity.holder))
            if number in layout.secret:
                entity.blanks[number] = raw
    except AttributeError:
        raise UsageError(
            f"{entity.label} lists {name!r} in Predicted's state, but the sprite has no such "
            f"attribute.{suggestion(name, dir(entity.sprite))} Give it a value in the prefab."
        ) from None
    except Unsendable as error:
        raise unsendable(entity, name, error) from None
    finally:
        values.learning = False


def _link_body(entity: Entity, physics: Physics | None) -> None:
    sprite, body = entity.sprite, entity.body
    if physics is None or (body.space is None and not physics.locked):
        raise UsageError(
            f"The body of {entity.label} is not in World.space. Set self.space in setup(), and "
            "call self.space.add(body, shape) in the prefab."
        )
    if body.position == (0, 0):
        physics.place(body, *sprite.position)
    sprite.position = tuple(body.position)
    if body.body_type == pymunk.Body.STATIC:
        return
    tracked = Tracked(body, entity.key, entity.traits.everyone, entity)
    entity.follower = Follower(tracked, (body.mass, body.moment))
    entity.follow_body(body.position.x, body.position.y, body.angle)
    hook = getattr(type(sprite), "pymunk_moved", None)
    if hook is not None and not hook.__module__.startswith("arcade."):
        entity.follower.listens_to = physics.engine
