"""Arcade's collision checks, decided as a player saw them."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .._errors import UsageError
from .._physics.engines import GPU_THRESHOLD, ONE_BY_ONE, hash_in_order, touching
from .._simulation.entity import entity_or_none, zone_of
from .._simulation.poses import Pose
from .._simulation.zone_hash import ZoneHash
from .._simulation.zones import are_apart
from .._types import GameSprite, Sprite, SpriteList
from .seen_frame import Extent, SeenFrame, reach_of

if TYPE_CHECKING:
    import arcade

S = TypeVar("S", bound="arcade.BasicSprite")

# Sprites in a list up to which each miss is noted too: it may hold a ball.
_FEW = 4


def check_for_collision(sprite1: arcade.BasicSprite, sprite2: arcade.BasicSprite) -> bool:
    """Whether two sprites touched on a player's screen. It is Arcade's function in all else.

    The player is whoever predicts the first sprite, or else the second. With no such player, or a
    bot, it is the present. Sprites that are not attached are tested where they are.
    """
    first, second = entity_or_none(sprite1), entity_or_none(sprite2)
    if first is not None and second is not None and first.host is not second.host:
        raise UsageError("check_for_collision() was given sprites of two different Worlds.")
    if are_apart(zone_of(sprite1), zone_of(sprite2)):
        return False
    seen = _seen_frame_of(first) or _seen_frame_of(second)
    if seen is None:
        return touch_now(sprite1, sprite2)
    twins = _as_seen(seen, sprite1), _as_seen(seen, sprite2)
    touched = touch_now(*twins) and _was_there(seen, sprite1) and _was_there(seen, sprite2)
    if first is not None and second is not None:
        seen.note_check(first, second, touched)
    return touched


def check_for_collision_with_list(
    sprite: arcade.BasicSprite, sprite_list: arcade.SpriteSequence[S], method: int = 0
) -> list[S]:
    """The sprites of a list that `sprite` touched on a player's screen: see `check_for_collision`.

    `method` is Arcade's, but the GPU is never used, since a server has none.
    """
    arcade = sys.modules["arcade"]
    if not (
        isinstance(sprite, arcade.BasicSprite) and isinstance(sprite_list, arcade.SpriteSequence)
    ):
        return arcade.check_for_collision_with_list(sprite, sprite_list)  # type: ignore[no-any-return]
    hash_in_order(sprite_list, GPU_THRESHOLD)
    seen, zone = _seen_frame_of(entity_or_none(sprite)), zone_of(sprite)
    if seen is not None:
        found = _seen_by_one(seen, sprite, sprite_list, method)
        for other in sprite_list if len(sprite_list) <= _FEW else found:
            if (entity := entity_or_none(other)) and not are_apart(zone, entity.zone):
                seen.note_check(entity_or_none(sprite), entity, other in found)
    else:
        found = _seen_by_each(sprite, sprite_list, method)
    if zone is not None:
        found = [other for other in found if not are_apart(zone, zone_of(other))]
    return found if len(found) < 2 else sorted(found, key=list(sprite_list).index)


def check_for_collision_with_lists(
    sprite: arcade.BasicSprite, sprite_lists: Iterable[arcade.SpriteSequence[S]], method: int = 0
) -> list[S]:
    """Like `check_for_collision_with_list`, for several lists."""
    found = (check_for_collision_with_list(sprite, each, method) for each in sprite_lists)
    return [other for hits in found for other in hits]


def touch_now(sprite1: arcade.BasicSprite, sprite2: arcade.BasicSprite) -> bool:
    """Arcade's own answer."""
    return bool(sys.modules["arcade"].check_for_collision(sprite1, sprite2))


def _seen_frame_of(entity: Any) -> SeenFrame | None:
    return None if entity is None else entity.host.rewinder.seen_frame_of(entity)


def _nearby(sprite: Sprite, sprites: SpriteList, method: int) -> Iterable[Sprite]:
    grid = sprites.spatial_hash
    if grid is None or (method == ONE_BY_ONE and not isinstance(grid, ZoneHash)):
        return sprites
    return grid.get_sprites_near_sprite(sprite)


def _seen_by_one(
    seen: SeenFrame, sprite: Sprite, sprites: SpriteList, method: int
) -> list[GameSprite]:
    """`sprite` is the player's, so it is where it is. What has moved lately is not."""
    check, displaced = sys.modules["arcade"].check_for_collision, seen.displaced()
    (x, y), reach, moved = sprite.position, reach_of(sprite), displaced.sprites
    found = []
    if moved:
        gaps = np.abs(displaced.places - complex(x, y)) - displaced.movers.radii
        for place in (gaps <= reach).nonzero()[0].tolist():
            other = displaced.movers.entities[place].sprite
            if other in moved and other in sprites and check(sprite, _as_seen(seen, other)):
                found.append(other)
    resting = [other for other in _nearby(sprite, sprites, method) if other not in moved]
    found += touching(sprite, resting)
    return [other for other in found if other is not sprite and _was_there(seen, other)]


def _seen_by_each(sprite: GameSprite, sprites: SpriteList, method: int) -> list[GameSprite]:
    """`sprite` is nobody's, so each of the others that is a player's has that player's view."""
    entity = entity_or_none(sprite)
    steered = entity.host.rewinder.steered_sprites() if entity is not None else {}
    found = touching(sprite, [s for s in _nearby(sprite, sprites, method) if s not in steered])
    reach = reach_of(sprite)
    places: dict[SeenFrame, Any] = {}
    for other, (seen, other_reach) in steered.items():
        if other in sprites and not are_apart(entity.zone, zone_of(other)):
            if seen not in places:
                places[seen] = seen.pose_of(entity)[:2]
            gaps = (math.dist(each, other.position) for each in (places[seen], sprite.position))
            if min(gaps) <= reach + other_reach and check_for_collision(other, sprite):
                found.append(other)
    return found


def _was_there(seen: SeenFrame, sprite: GameSprite) -> bool:
    entity = entity_or_none(sprite)
    if entity is None or _moves_itself(entity):
        return True
    return seen.is_live(entity) or seen.was_drawn(entity)


def _as_seen(seen: SeenFrame, sprite: GameSprite) -> GameSprite:
    """The sprite, or a twin of it that stands where the player saw it."""
    entity = entity_or_none(sprite)
    if entity is None or _moves_itself(entity) or sprite not in seen.displaced().sprites:
        return sprite
    return _twin(seen.pose_of(entity), seen.extent_of(entity))


def _moves_itself(entity: Any) -> bool:
    """A shared sprite's own step sees it where it is, since screens will draw that very path."""
    return bool(entity.traits.everyone and entity is entity.host.stepping)


def _twin(pose: Pose, extent: Extent) -> GameSprite:
    arcade = sys.modules["arcade"]
    twin = arcade.Sprite(extent.texture, extent.scale, *pose)
    twin.hit_box = arcade.hitbox.RotatableHitBox(
        extent.points, position=pose[:2], angle=pose[2], scale=extent.scale
    )
    return twin
