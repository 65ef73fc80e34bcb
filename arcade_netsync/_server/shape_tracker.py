"""Telling clients how each prefab's shapes differ from what it made."""

import logging

import pymunk

from .._physics.shapes import REMOVED, changes_between, settings_of
from .._physics.space import new_shape_watch
from .._replication.server_entity import ServerEntity
from .._replication.table import Table
from .._simulation.channels import ChannelId
from .tracker import Tracker

log = logging.getLogger("arcade_netsync")


class ShapeTracker(Tracker):
    """A shape goes by its place among those that its prefab added to the space."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._watch = new_shape_watch()
        self._places: dict[pymunk.Shape, tuple[ServerEntity, int]] = {}
        self._warned: set[str] = set()

    def add(self, entity: ServerEntity) -> None:
        if shapes := entity.shapes:
            self._places.update((shape, (entity, place)) for place, shape in enumerate(shapes))
            self.dormancy_changed(entity)

    def dormancy_changed(self, entity: ServerEntity) -> None:
        if entity.is_dormant:
            self._watch.remove(entity.shapes)
        else:
            self._watch.add(entity.shapes)

    def remove(self, entity: ServerEntity) -> None:
        if shapes := entity.shapes:
            self._watch.remove(shapes)
            for shape in shapes:
                self._places.pop(shape, None)

    def capture(self, world_entity: ServerEntity) -> None:
        for shape in self._watch.changed():
            root, place = self._places[shape]
            changes = changes_between(root.shapes[shape], settings_of(shape))
            if changes.get(REMOVED) and self._was_replaced(shape, root):
                del changes[REMOVED]  # Clients do better with the old shape than with none.
            by_place = root.channels.get(ChannelId.SHAPES, {})
            if changes != by_place.get(place, {}):
                by_place[place] = changes
                self._table.set_channel(root, ChannelId.SHAPES, by_place)

    def _was_replaced(self, shape: pymunk.Shape, root: ServerEntity) -> bool:
        body = shape.body
        if body is None or body.body_type == pymunk.Body.STATIC:
            return False
        if all(each.space is None or each in self._places for each in body.shapes):
            return False
        if root.label not in self._warned:
            self._warned.add(root.label)
            log.warning(
                "A shape of %s was replaced by one that its prefab did not add to the space, so "
                "other players collide with the old one. Add both in the prefab, and switch the "
                "spare one off with `shape.filter = pymunk.ShapeFilter(mask=0)`.",
                root.label,
            )
        return True
