"""Zones: places, such as maps, that have nothing to do with each other.

A zone is the entity of a sprite with a `Zone`. All the state is on entities: `entity.zone`, which
for a zone is itself, and `entity.own_physics`, which is its zone's space if that has one. A
prefab's sprites change zones together, but those that `setup` or a zone attached go one by one.

While a sprite is built or stepped its zone is *entered*: the zone's own space and walls stand in
the World's attributes. Each side adds to this in a `zones.py` of its own.
"""

import abc
import contextlib
from collections.abc import Iterator
from typing import Any, Generic

import pymunk

from .._errors import UsageError
from .._game.peer import Peer
from .._game.world import World
from .._game.zone import Default
from .._types import Engine, SpriteList
from .entity import Entity, entity_or_none, zone_of
from .index import E
from .references import References
from .spaces import Spaces
from .zone_hash import ZoneHash
from .zone_lists import ZoneLists, lists_among

# The World's attributes of which a zone may have its own.
OWN_ATTRIBUTES = "space", "walls"


class Zones(abc.ABC, Generic[E]):
    """Enters zones, and moves sprites between them."""

    def __init__(self, world: World, spaces: Spaces[E], references: References[E]) -> None:
        # False until the game first uses a zone. Nothing here runs in a tick before that.
        self.in_use = False
        self.current: E | None = None
        self.lists = ZoneLists(world, spaces.platforms)
        # The prefabs that are known to make a zone, by name.
        self.prefabs: set[str] = set()
        # The last zone to fill each of the World's lists and Scenes, and that object, by name.
        self.left_in_world: dict[str, tuple[E | None, object]] = {}
        self._world = world
        self._spaces = spaces
        self._references = references
        # While a zone is entered: the World's attributes before that, and just after.
        self._worlds: dict[str, Any] = {}
        self._entered_with: dict[str, Any] = {}

    @abc.abstractmethod
    def set_zone(self, sprite: object, zone: object, position: object) -> None:
        """The game has asked for it."""

    def zone_of_peer(self, peer: Peer) -> E | None:
        """That of its `net.player`."""
        return zone_of(self._world.net.player_of(peer))  # type: ignore[no-any-return]

    def chosen(self, zone: object, caller: str) -> E | None:
        """The entity for what a game has passed as a zone."""
        if zone is Default.HERE:
            return self.current
        if zone is None:
            return None
        entity = entity_or_none(zone)
        if entity is None or not entity.traits.is_zone:
            raise UsageError(
                f"{caller}() takes as its zone a sprite that has a net.Zone(), or None, not "
                f"{entity.label if entity else repr(zone)}. That is what self.spawn(self.level()) "
                "returns, and net.zone(sprite) gives the one that a sprite is in."
            )
        return self._references.own_entity(zone, caller)

    # Entering.

    def attributes(self) -> dict[str, Any]:
        """The World's `space` and `walls`, as far as it has them set."""
        everything = vars(self._world)
        return {name: everything[name] for name in OWN_ATTRIBUTES if name in everything}

    def set_attributes(self, values: dict[str, Any]) -> None:
        everything = vars(self._world)
        for name in OWN_ATTRIBUTES:
            everything.pop(name, None)
        everything.update(values)

    def enter(self, zone: E | None, keeps_changes: bool = True) -> None:
        """With `keeps_changes`, what the game has assigned in the zone that is left is its own."""
        if zone is self.current:
            return
        if self.current is not None:
            self._leave(self.current, keeps_changes)
        self.current, self._spaces.entered = zone, zone.own_physics if zone else None
        if zone is not None:
            self._worlds = self.attributes()
            own = self._own_attributes(zone)
            vars(self._world).update(own)
            self._entered_with = self._worlds | own

    @contextlib.contextmanager
    def entered(self, zone: E | None) -> Iterator[None]:
        """For a moment only, after which all is as it was."""
        outer, attributes = self.current, self.attributes()
        self.enter(zone, keeps_changes=outer is not None and outer.contents is None)
        try:
            yield
        finally:
            self.enter(outer, keeps_changes=False)
            if outer is not None and outer is not zone:
                self.set_attributes(attributes)

    def give(self, zone: E, name: str, value: Any) -> None:
        """Make this the zone's own space or walls."""
        if name == "space":
            self._spaces.open(zone, value)
        else:
            zone.sprite.walls = value

    def _own_attributes(self, zone: E) -> dict[str, Any]:
        own = {} if zone.own_physics is None else {"space": zone.own_physics.source}
        if lists_among(walls := getattr(zone.sprite, "walls", None)):
            own["walls"] = walls
        return own

    def _leave(self, zone: E, keeps_changes: bool) -> None:
        now, worlds = self.attributes(), self._worlds
        self.current = self._spaces.entered = None
        self.set_attributes(worlds)
        for name, value in now.items():
            if value is self._entered_with.get(name):
                continue
            is_own = zone.contents is None or worlds.get(name) is not self._entered_with.get(name)
            if not is_own:
                setattr(self._world, name, value)
            elif keeps_changes:
                self.give(zone, name, value)

    # Ticks.

    def begin_step(self, entity: E) -> bool:
        """Whether its step function is to run."""
        self.enter(entity.zone)
        return True

    def step_spaces(self, dt: float) -> None:
        """The World's space, and then each zone's own."""
        spaces = self._spaces
        if spaces.is_shared and (physics := spaces.find()) is not None:
            physics.solver.keep_apart(self._can_touch, lambda: self.enter(None))
        spaces.step(dt)
        for zone, physics in list(spaces.of_zones.items()):
            if zone.present and not (zone.is_dormant and physics.solver.is_at_rest):
                self.enter(zone)
                spaces.step(dt, is_seen=not zone.is_dormant)
        self.enter(None)

    def _can_touch(self, first: pymunk.Shape, second: pymunk.Shape) -> bool:
        """It enters their zone too, for the handlers that are about to run."""
        one, other = self._spaces.zone_of(first), self._spaces.zone_of(second)
        if are_apart(one, other):
            return False
        self.enter(one or other)
        return True

    # Lists and engines.

    def divide(self, sprites: SpriteList) -> None:
        """It holds a sprite that is in a zone."""
        grid: Any = sprites.spatial_hash
        if type(grid) is not ZoneHash:
            grid = ZoneHash(sprites, lambda: self.current)
            sprites.spatial_hash = grid

    def refile(self, root: E) -> None:
        """Its prefab's sprites have been given a zone, or have left one."""
        for membership in root.memberships():
            for sprites in membership:
                self.divide(sprites)
                grid: Any = sprites.spatial_hash
                grid.add(membership.sprite)

    def fit_engine(self, engine: Engine, zone: E | None) -> None:
        """Give it the walls, platforms and ladders of the zone that its sprite is in."""
        walls, ladders = engine.walls, getattr(engine, "ladders", [])
        own = zone and getattr(zone.sprite, "walls", None)
        if vars(engine).get("netsync_fitted") == (zone, own, walls, ladders):
            return
        with self.entered(None):
            worlds = lists_among(self._world.walls)
        here = lists_among(own) or worlds
        # One that was made with `self.walls` while that was None has none.
        walls[:] = self.lists.for_engine(walls, zone, here, worlds) or lists_among(own)
        ladders[:] = self.lists.for_engine(ladders, zone, here, worlds)
        vars(engine)["netsync_fitted"] = zone, own, list(walls), list(ladders)

    # Moving.

    def move(self, root: E, zone: E | None) -> None:
        """Its lists and engine follow. Its bodies wait for `Spaces.transfer`."""
        former, memberships = root.zone, root.memberships()
        for entity in root.family():
            entity.zone = zone
        if former is not None:
            self.lists.survey(former)
        if zone is not None:
            lists = (each for one in memberships for each in (*one, *one.given, *one.ranks))
            moves = self.lists.moves(dict.fromkeys(lists), zone)
            if moves and (watcher := root.membership.watcher) is not None:
                watcher.move_between(moves, root.family())
        self.refile(root)
        for entity in root.family():
            if entity.engine is not None:
                self.fit_engine(entity.engine, zone)


def are_apart(one: Entity | None, other: Entity | None) -> bool:
    """Whether these zones keep their sprites from each other. What is in no zone reaches all."""
    return one is not other and one is not None and other is not None
