"""What it means for a prefab, or for `setup`, to attach a `Zone`."""

import logging
from typing import Any

import pymunk

from .._errors import UsageError
from .._game.components import Interest
from .._game.zone import Zone
from .arcade_hooks import is_scene, layers_of
from .entity import WORLD_ID, Entity
from .scope import Scope
from .zone_lists import lists_among
from .zones import OWN_ATTRIBUTES

log = logging.getLogger("arcade_netsync")


def open_zone(scope: Scope, zone: Entity) -> None:
    """From here on the prefab builds in this zone. What it has assigned so far is the zone's."""
    zones, component = zone.host.zones, zone.component(Zone)
    assert component is not None
    if zone.component(Interest) is not None:
        raise UsageError(
            "A zone cannot have an Interest: it is seen by the players who are in it. Give the "
            "Interest to the sprites in the zone."
        )
    if not hasattr(zone.sprite, "__dict__"):
        raise UsageError("A zone's sprite must be able to hold its lists. Use an arcade.Sprite().")
    zones.in_use, zone.zone, own = True, zone, {}
    if scope.seed != WORLD_ID:
        if scope.zone is not zone:
            zone.own_physics = None
            assigned = zones.attributes().items()
            own = {name: new for name, new in assigned if new is not scope.attributes.get(name)}
            zones.set_attributes(scope.attributes)
            _check_untouched(scope)
        zones.enter(None)
        zones.prefabs.add(scope.name)
        scope.zone = zone
    if component._space is not None and component._space is not zone.host.world.space:
        own["space"] = component._space
    for name, value in own.items():
        zones.give(zone, name, value)
    zones.enter(scope.zone)


def finish_zones(scope: Scope, root: Entity) -> None:
    """The prefab has ended. All that it attached is in its zone."""
    zones = root.host.zones
    if scope.seed == WORLD_ID:
        return
    for entity in scope.attached:
        if entity.traits.is_zone and entity is not root:
            raise UsageError(
                f"The prefab {scope.name!r} attaches a Zone to a sprite that it does not return. "
                "A prefab makes one zone: end it with `return level`."
            )
    if root.traits.is_zone:  # It may have assigned its space or walls since.
        zones.enter(None)
        zones.enter(root)
    for entity in scope.attached:
        entity.zone = scope.zone
        entity.own_physics = scope.zone.own_physics if scope.zone else None


def settle_in(root: Entity) -> None:
    """Its sprites have their keys and lists."""
    zones, spaces = root.host.zones, root.host.spaces
    for entity in root.family():
        if entity.traits.is_zone:
            zones.lists.survey(entity)
            spaces.is_shared |= entity.own_physics is None
            if entity is not root:
                _claim_space(entity)
    if root.traits.is_zone:
        _share_out_shapes(root)
        if root.host.is_server:
            _warn_of_replacing(root)
    if root.zone is not None:
        zones.refile(root)
        spaces.note_shapes(root)


def _share_out_shapes(zone: Entity) -> None:
    """Each part answers for its own body's, since it may leave and outlive the zone."""
    contents, physics = zone.contents, zone.physics
    if contents is None or physics is None:
        return
    parts = {part.body: part for part in zone.parts if part.body is not None}
    given: set[object] = set()
    for shape in [each for each in contents.shapes if each.body in parts]:
        part = parts[shape.body]
        part.own_shapes = part.shapes | {shape: contents.shapes.pop(shape)}
        given.add(shape)
    contents.parts = [each for each in contents.parts if each not in given]
    for part in parts.values():
        physics.solver.name_shapes(part.shapes, part.key)


def _check_untouched(scope: Scope) -> None:
    """Only the server knows which zone it was spawned from, so it must have left that alone."""
    if scope.zone is None:
        return
    walls: list[Any] = lists_among(getattr(scope.zone.sprite, "walls", None))
    if any(sprites in walls for membership in scope.made.values() for sprites in membership):
        raise UsageError(
            f"The prefab {scope.name!r} has added to the walls of {scope.zone.label}, from which "
            "it was spawned. Attach its Zone first, or spawn it with zone=None."
        )


def _warn_of_replacing(zone: Entity) -> None:
    """As `self.scene = Scene()` in a level's prefab does, once there are two such levels."""
    assert zone.contents is not None
    earlier, filled = zone.host.zones.left_in_world, zone.contents.by_list
    for name, value in vars(zone.host.world).items():
        layers = layers_of(value).values() if is_scene(value) else lists_among(value)
        if name in OWN_ATTRIBUTES or not any(sprites in filled for sprites in layers):
            continue
        other, others_value = earlier.get(name, (None, None))
        if other is not None and other.present and others_value is not value:
            log.warning(
                "The prefab %s has replaced self.%s, which another zone still needs. Make it once "
                "in setup() and add to it, or keep it on the zone's sprite, as level.%s, and reach "
                "it with net.zone(sprite).%s.",
                *(zone.label, name, name, name),
            )
            earlier[name] = None, None
        elif earlier.get(name) != (None, None):
            earlier[name] = zone, value


def _claim_space(zone: Entity) -> None:
    """For a zone that `setup` attached, whose space every peer has all the time."""
    if (physics := zone.own_physics) is None:
        return
    parts = physics.unclaimed(None)
    if any(isinstance(p, pymunk.Body) and p.body_type != pymunk.Body.STATIC for p in parts):
        raise UsageError(
            "setup() has put a body that can move in a zone's space. Make the level a @net.prefab, "
            "or make that sprite in one, with self.spawn(..., zone=level)."
        )
    physics.claim(parts, zone.key)
