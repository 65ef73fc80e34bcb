"""Keeping zones apart within one SpriteList, as the server's `self.walls` may hold every map's.

Arcade's engines and collision functions ask a list's spatial hash what is near. So a list with
sprites of zones gets a `ZoneHash` there, which answers for one zone.
"""

import math
import sys
from collections.abc import Callable, Collection, Iterator
from typing import Any

from .._physics.engines import GPU_THRESHOLD, in_order_of_place, touching
from .._types import Sprite, SpriteList
from .entity import Entity, zone_of
from .membership import membership_of, rank_of
from .scope import current_scope

# Pixels: Arcade's own default.
_CELL_SIZE = 128


class ZoneHash:
    """Files a list's sprites by zone, and then by place where that pays."""

    # Every peer gets its answers in one order, so `hash_in_order` has nothing to add.
    is_in_order = True

    def __init__(self, sprites: SpriteList, current_zone: Callable[[], Entity | None]) -> None:
        former = sprites.spatial_hash
        self.cell_size = _CELL_SIZE if former is None else former.cell_size
        self._was_hashed = former is not None
        self._sprites = sprites
        self._current_zone = current_zone
        self._zones: dict[Sprite, Entity | None] = {}
        self._groups: dict[Entity | None, dict[Sprite, None]] = {}
        # Arcade's own hash, for some of the groups.
        self._grids: dict[Entity | None, Any] = {}
        for sprite in sprites:
            self.add(sprite)

    @property
    def count(self) -> int:
        return len(self._zones)

    def add(self, sprite: Sprite) -> None:
        """Also files anew a sprite whose zone has changed."""
        zone = zone_of(sprite)
        if sprite in self._zones:
            if self._zones[sprite] is zone:
                return
            self.remove(sprite)
        self._zones[sprite] = zone
        self._groups.setdefault(zone, {})[sprite] = None
        if zone in self._grids:
            self._grids[zone].add(sprite)

    def remove(self, sprite: Sprite) -> None:
        zone = self._zones.pop(sprite)
        del self._groups[zone][sprite]
        if zone in self._grids:
            self._grids[zone].remove(sprite)
        if not self._groups[zone]:
            del self._groups[zone]
            self._grids.pop(zone, None)

    def move(self, sprite: Sprite) -> None:
        if self._grids and (grid := self._grids.get(self._zones[sprite])) is not None:
            grid.move(sprite)

    def reset(self) -> None:
        for table in (self._zones, self._groups, self._grids):
            table.clear()

    def get_sprites_near_sprite(self, sprite: Sprite) -> list[Sprite]:
        zone = self._current_zone() if membership_of(sprite) is None else zone_of(sprite)
        near = self._near(zone, lambda grid: grid.get_sprites_near_sprite(sprite))
        # Only the order of the hits can matter, and they are few.
        return self._in_order(near if self._was_hashed else touching(sprite, near))

    def get_sprites_near_point(self, point: Any) -> list[Sprite]:
        near = self._near(self._current_zone(), lambda grid: grid.get_sprites_near_point(point))
        return self._in_order(near)

    def get_sprites_near_rect(self, rect: Any) -> list[Sprite]:
        near = self._near(self._current_zone(), lambda grid: grid.get_sprites_near_rect(rect))
        return self._in_order(near)

    def groups_for(
        self, zone: Entity | None, hash_from: int
    ) -> Iterator[tuple[Collection[Sprite], Any]]:
        """What a sprite in that zone can touch: each group, with its hash if it has one."""
        # A prefab must find the same on every peer, whichever other zones that has.
        is_limited = zone is not None or current_scope.get() is not None
        for each in dict.fromkeys([None, zone]) if is_limited else self._groups:
            if (group := self._groups.get(each)) is None:
                continue
            if each not in self._grids and (self._was_hashed or len(group) > hash_from):
                grid = self._grids[each] = sys.modules["arcade"].SpatialHash(self.cell_size)
                for sprite in group:
                    grid.add(sprite)
            yield group, self._grids.get(each)

    def _near(self, zone: Entity | None, ask: Callable[[Any], Collection[Sprite]]) -> list[Sprite]:
        found: list[Sprite] = []
        for group, grid in self.groups_for(zone, GPU_THRESHOLD):
            found += group if grid is None else ask(grid)
        return found

    def _in_order(self, sprites: list[Sprite]) -> list[Sprite]:
        if self._was_hashed:
            return in_order_of_place(sprites)
        return sorted(sprites, key=lambda sprite: rank_of(sprite, self._sprites) or math.inf)
