"""The few methods of Arcade's that are wrapped, so that nothing a prefab makes has to be guessed.

The wrappers keep no state. They change nothing for sprites and engines outside a World.
"""

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

from .._types import Engine, Scene, Sprite, SpriteList
from .entity import entity_or_none, zone_of
from .membership import membership_of
from .scope import current_scope

# Sprites of a list that are looked at to learn which World it is in.
_SAMPLE = 8
# One of Arcade's methods, as it was before it was wrapped.
Method = Callable[..., object]
_installing = threading.Lock()


def install() -> None:
    """Does nothing until the game has imported Arcade, and nothing a second time."""
    arcade = sys.modules.get("arcade")
    with _installing:
        if arcade is not None:
            _install(arcade)


def is_sprite_list(thing: object) -> bool:
    arcade = sys.modules.get("arcade")
    return arcade is not None and isinstance(thing, arcade.SpriteList)


def is_sprite(thing: object) -> bool:
    arcade = sys.modules.get("arcade")
    return arcade is not None and isinstance(thing, arcade.BasicSprite)


def is_scene(thing: object) -> bool:
    arcade = sys.modules.get("arcade")
    return arcade is not None and isinstance(thing, arcade.Scene)


def is_engine(thing: object) -> bool:
    arcade = sys.modules.get("arcade")
    kinds = (arcade.PhysicsEngineSimple, arcade.PhysicsEnginePlatformer) if arcade else ()
    return isinstance(thing, kinds)


def layers_of(scene: Scene) -> dict[str, SpriteList]:
    """A Scene's lists by name, in the order of drawing. Arcade has no public way to ask."""
    names = {id(sprites): name for name, sprites in scene._name_mapping.items()}
    return {names[id(sprites)]: sprites for sprites in scene._sprite_lists if id(sprites) in names}


@functools.cache
def _install(arcade: Any) -> None:
    _wrap(arcade.BasicSprite, "register_sprite_list", _register)
    _wrap(arcade.BasicSprite, "kill", _kill)
    _wrap(arcade.SpriteList, "clear", _clear)
    for name in ("sort", "shuffle", "reverse", "swap"):
        _wrap(arcade.SpriteList, name, _reorder)
    for engine in (arcade.PhysicsEngineSimple, arcade.PhysicsEnginePlatformer):
        _wrap(engine, "__init__", _make_engine)
        _wrap(engine, "update", _update_engine)


def _wrap(cls: type, name: str, hook: Callable[..., object]) -> None:
    original = getattr(cls, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return hook(original, *args, **kwargs)

    setattr(cls, name, wrapper)


def _register(original: Method, sprite: Sprite, new_list: SpriteList) -> None:
    if (scope := current_scope.get()) is not None:
        scope.note_listing(sprite, new_list)
    original(sprite, new_list)
    if (zone := zone_of(sprite)) is not None:
        zone.host.zones.divide(new_list)


def _kill(original: Method, sprite: Sprite) -> None:
    if (membership := membership_of(sprite)) is not None:
        membership.killed = True
    original(sprite)


def _clear(original: Method, sprites: SpriteList, **options: Any) -> None:
    if _watcher_of(sprites) is not None:
        options["deep"] = True  # Otherwise the sprites would not learn of it.
    original(sprites, **options)


def _reorder(original: Method, sprites: SpriteList, *args: Any, **kwargs: Any) -> None:
    original(sprites, *args, **kwargs)
    if (watcher := _watcher_of(sprites)) is not None:
        watcher.on_reorder(sprites)


def _watcher_of(sprites: SpriteList) -> Any:
    memberships = map(membership_of, sprites.sprite_list[:_SAMPLE])
    return next((each.watcher for each in memberships if each is not None and each.watcher), None)


def _make_engine(original: Method, engine: Engine, *args: Any, **kwargs: Any) -> None:
    scope = current_scope.get()
    entity = entity_or_none(args[0] if args else kwargs.get("player_sprite"))
    if scope is not None or entity is not None:
        # Arcade drops a bare list that is empty, as a late joiner's walls are between two levels.
        args = tuple([each] if is_sprite_list(each) else each for each in args)
        kwargs = {name: [each] if is_sprite_list(each) else each for name, each in kwargs.items()}
    original(engine, *args, **kwargs)
    if scope is not None and not hasattr(engine, "netsync_own"):
        scope.engines.append(engine)
    elif entity is not None:
        entity.host.spaces.use_engine(engine)


def _update_engine(original: Method, engine: Engine) -> Any:
    """Catches an engine that was made, or given a sprite or platforms, outside any prefab."""
    if not hasattr(engine, "netsync_own"):
        platforms = (s for each in getattr(engine, "platforms", ()) for s in each[:_SAMPLE])
        entities = map(entity_or_none, (engine.player_sprite, *platforms))
        if (entity := next(filter(None, entities), None)) is not None:
            entity.host.spaces.use_engine(engine)
    if (moved := entity_or_none(engine.player_sprite)) is None:
        return original(engine)
    with moved.host.carrying.moving(moved):
        return original(engine)
