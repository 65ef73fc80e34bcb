"""The lists that a zone's sprite holds, and the list in the same place in another zone.

A sprite that goes from `town` to `cave` passes from `town.heroes` to `cave.heroes`, and its engine
from `town.scene["Ladders"]` to `cave.scene["Ladders"]`. That is where its prefab puts them on a
client that first meets it in the cave.
"""

import sys
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._physics.engines import Platforms
from .._types import SpriteList
from . import graph
from .arcade_hooks import is_scene, is_sprite_list
from .entity import Entity
from .graph import Found, Kind

# The steps from a zone's sprite to a list, each as `fetch(holder, key)`.
Way = tuple[tuple[Callable[[Any, Any], Any], Any], ...]

_TO_THE_WALLS = getattr, "walls"


class _Place(NamedTuple):
    """Where a zone holds a list. It keeps neither of them alive."""

    zone: Callable[[], Entity | None]
    ways: list[Way]


class ZoneLists:
    """Knows each zone's own lists by their ways from its sprite."""

    def __init__(self, world: object, platforms: Platforms) -> None:
        self._world = world
        self._platforms = platforms
        self._places: weakref.WeakKeyDictionary[SpriteList, _Place] = weakref.WeakKeyDictionary()

    def survey(self, zone: Entity) -> None:
        ways: dict[SpriteList, list[Way]] = {}
        for found in graph.walk([graph.from_sprite(zone)], {id(self._world)}):
            if found.kind is Kind.LIST:
                ways.setdefault(found.value, []).append(_way_to(found))
        for sprites, its_ways in ways.items():
            self._places[sprites] = _Place(weakref.ref(zone), its_ways)

    def moves(self, lists: Iterable[SpriteList], zone: Entity) -> dict[SpriteList, SpriteList]:
        """For those that are another zone's, this zone's list in the same place."""
        moves = {}
        for sprites in lists:
            place = self._places.get(sprites)
            if place is not None and place.zone() is not zone:
                found = _follow(place.ways, zone, adds_layer=True)
                if found is not None and found is not sprites:
                    moves[sprites] = found
        return moves

    def for_engine(
        self, lists: list[Any], zone: Entity | None, walls: list[Any], worlds_walls: list[Any]
    ) -> list[Any]:
        """What takes the place of an engine's lists in a zone, where `self.walls` are `walls`."""
        fitted: list[Any] = []
        for sprites in lists:
            place = self._places.get(sprites) if is_sprite_list(sprites) else None
            if place is not None and (zone is None or place.zone() is not zone):
                fitted += self._replacing(sprites, place, zone, walls)
            elif any(sprites is each for each in worlds_walls):
                fitted += walls
                self._platforms.pass_on(sprites, walls)
            else:
                fitted.append(sprites)
        return list({id(each): each for each in fitted}.values())

    def _replacing(
        self, sprites: SpriteList, place: _Place, zone: Entity | None, walls: list[Any]
    ) -> list[Any]:
        others = [way for way in place.ways if way[0] != _TO_THE_WALLS]
        named = _follow(others, zone, adds_layer=False) if zone is not None else None
        found = [*(walls if others != place.ways else ()), *([] if named is None else [named])]
        if not found and any(sprites is each for each in vars(self._world).values()):
            return [sprites]
        if not found:  # An empty list holds its place, for a later zone that has one there.
            found = [sys.modules["arcade"].SpriteList(lazy=True)]
            self._places[found[0]] = _Place(lambda: None, place.ways)
        self._platforms.pass_on(sprites, found if named is None else [named])
        return found


def lists_among(walls: Any) -> list[Any]:
    """`walls` may be a SpriteList, or several. Anything else counts as none."""
    if is_sprite_list(walls):
        return [walls]
    return list(filter(is_sprite_list, walls)) if isinstance(walls, list | tuple) else []


def _way_to(found: Found) -> Way:
    return () if found.holder is None else (*_way_to(found.holder), (found.fetch, found.key))


def _follow(ways: list[Way], zone: Entity, adds_layer: bool) -> SpriteList | None:
    """A Scene makes a layer when a sprite is first added to it, so a zone may lack one as yet."""
    for *steps, (fetch_list, name) in ways:
        holder = zone.sprite
        try:
            for fetch, key in steps:
                holder = fetch(holder, key)
            if adds_layer and is_scene(holder) and name not in holder:
                holder.add_sprite_list(name)
            found: SpriteList = fetch_list(holder, name)
        except (LookupError, AttributeError, TypeError):
            continue
        if is_sprite_list(found):
            return found
    return None
