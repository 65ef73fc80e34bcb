"""Arcade's Simple and Platformer engines, made to give the same result everywhere."""

import functools
import sys
import weakref
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from .._types import Engine, Sprite, SpriteList

# Above this many sprites, Arcade checks an unhashed list on the GPU, which a server lacks.
GPU_THRESHOLD = 1500

# A Simple engine has none of these.
ENGINE_NUMBERS = "gravity_constant", "allowed_jumps", "allow_multi_jump"

# Arcade's `method` that tries every sprite in turn, and so needs no window.
ONE_BY_ONE = 3

_place = attrgetter("position", "width", "height")


def hash_in_order(sprites: SpriteList, threshold: int) -> None:
    """Give a long list a spatial hash, and have any hash list hits in an order that all share."""
    if not hasattr(sprites, "enable_spatial_hashing"):  # An engine takes any SpriteSequence.
        return
    if sprites.spatial_hash is None and len(sprites) > threshold:
        sprites.enable_spatial_hashing()
    grid: Any = sprites.spatial_hash
    if grid is not None and not hasattr(grid, "is_in_order"):
        near, grid.is_in_order = grid.get_sprites_near_sprite, True
        grid.get_sprites_near_sprite = lambda sprite: sorted(near(sprite), key=_place)


def in_order_of_place(sprites: Iterable[Sprite]) -> list[Sprite]:
    return sorted(sprites, key=_place)


def touching(sprite: Sprite, others: list[Any]) -> list[Any]:
    """Arcade's own loop is the quickest, and wants something that looks like a SpriteList."""
    if not others:
        return []
    arcade = sys.modules["arcade"]
    found: list[Any] = arcade.check_for_collision_with_lists(sprite, [_Loose(others)], ONE_BY_ONE)
    return found


class _Loose(list[Any]):
    """Some sprites that are not a SpriteList."""

    spatial_hash = None


def set_up_of(
    engine: Engine,
) -> tuple[tuple[float, ...], tuple[SpriteList, ...], tuple[SpriteList, ...]]:
    """Its `ENGINE_NUMBERS`, its walls with its platforms, and its ladders."""
    numbers = tuple(getattr(engine, name, 0) for name in ENGINE_NUMBERS)
    walls, ladders = (tuple(getattr(engine, name, ())) for name in ("walls", "ladders"))
    return numbers, walls, ladders


class Platforms:
    """Moves each moving platform once a tick, where every engine would move it once more."""

    def __init__(self) -> None:
        self._lists: weakref.WeakValueDictionary[int, SpriteList] = weakref.WeakValueDictionary()
        self._mover: Any = None

    @property
    def in_use(self) -> bool:
        return self._mover is not None

    def holds(self, sprite: Sprite) -> bool:
        return any(each in self._lists.values() for each in sprite.sprite_lists)

    @property
    def lists(self) -> list[SpriteList]:
        return list(self._lists.values())

    def take_over(self, lists: list[SpriteList]) -> None:
        self._lists.update((id(sprites), sprites) for sprites in lists)
        if lists and self._mover is None:
            self._mover = _mover_class()()

    def adopt(self, engine: Any) -> None:
        """Take over an engine's platforms. It is cheap to repeat, for lists that came later."""
        if platforms := getattr(engine, "platforms", None):
            self.take_over(platforms)
            engine.walls.extend(platforms)
            platforms.clear()
        for sprites in (*engine.walls, *getattr(engine, "ladders", ())):
            hash_in_order(sprites, GPU_THRESHOLD)

    def pass_on(self, former: SpriteList, lists: list[SpriteList]) -> None:
        """These have taken a list's place in an engine. If that held platforms, so do they."""
        if self._lists.get(id(former)) is former:
            self._lists.update((id(sprites), sprites) for sprites in lists)

    def advance(self, is_ours: Callable[[Sprite], bool]) -> None:
        if self._mover is not None:
            sprites = dict.fromkeys(s for each in list(self._lists.values()) for s in each)
            self._mover.moving = [s for s in sprites if (s.change_x or s.change_y) and is_ours(s)]
            self._mover.update()


@functools.cache
def _mover_class() -> Any:
    import arcade

    class Mover(arcade.PhysicsEnginePlatformer):
        """Arcade's own rule for platforms, with no player to speak of."""

        netsync_own = True

        def __init__(self) -> None:
            self.moving: list[Sprite] = []
            super().__init__(arcade.Sprite(), gravity_constant=0)

        @property  # type: ignore[misc]
        def platforms(self) -> Any:
            return [self.moving]

    return Mover
