"""Keeping a client's shapes as the server has them.

As with a look, what a tick here does to a shape holds at once, and gives way to the server's word
once the server has caught up.
"""

import pymunk

from ..._errors import Malformed
from ..._game.values import copy_of
from ..._physics.chipmunk import handlers_muted
from ..._physics.shapes import REMOVED, change_shape, changes_between, check_changes, settings_of
from ..._physics.space import new_shape_watch
from ..._simulation.channels import ChannelId
from ..._simulation.index import Group
from ..._types import Value
from .channels import Feature
from .entity import ClientEntity


class ClientShapes(Feature):
    """A shape goes by its place among those that its prefab added to the space."""

    channels = replayed = (ChannelId.SHAPES,)

    def __init__(self, predicted_bodies: Group[ClientEntity]) -> None:
        self._predicted_bodies = predicted_bodies
        self._watch = new_shape_watch()
        self._places: dict[pymunk.Shape, tuple[ClientEntity, int]] = {}
        # Shapes that may differ from the server's, by the tick that last changed them here.
        self._unsettled: dict[pymunk.Shape, int] = {}

    def after_tick(self, tick: int) -> None:
        if self._predicted_bodies and (changed := self._watch.changed()):
            self._unsettled.update(dict.fromkeys(changed, tick))

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if type(value) is not dict:
            raise Malformed("bad shapes")
        old, shapes = entity.channels.get(channel, {}), list(entity.shapes)
        if not all(type(place) is int and 0 <= place < len(shapes) for place in value):
            raise Malformed("a shape that its prefab did not make")
        changed = [place for place in {*old, *value} if old.get(place) != value.get(place)]
        for place in changed:
            check_changes(shapes[place], value.get(place, {}))
        entity.channels[channel] = copy_of(value)
        for place in changed:
            if shapes[place] not in self._unsettled:
                _make_as_on_server(shapes[place], entity, place)
                self._watch.overlook(shapes[place])

    def role_changed(self, entity: ClientEntity) -> None:
        if shapes := entity.shapes:
            self._places.update((shape, (entity, place)) for place, shape in enumerate(shapes))
            self._watch.add(shapes)

    def forget(self, entity: ClientEntity) -> None:
        if shapes := entity.shapes:
            self._watch.remove(shapes)
            for shape in shapes:
                self._places.pop(shape, None)
                self._unsettled.pop(shape, None)

    def roll_back(self, tick: int) -> None:
        self._take_back([shape for shape, changed in self._unsettled.items() if changed > tick])

    def settle(self, tick: int) -> None:
        self._take_back([shape for shape, changed in self._unsettled.items() if changed <= tick])

    def _take_back(self, shapes: list[pymunk.Shape]) -> None:
        for shape in shapes:
            del self._unsettled[shape]
            _make_as_on_server(shape, *self._places[shape])
            self._watch.overlook(shape)


def _make_as_on_server(shape: pymunk.Shape, root: ClientEntity, place: int) -> None:
    wanted = root.shapes[shape] | root.channels.get(ChannelId.SHAPES, {}).get(place, {})
    changes = changes_between(settings_of(shape), wanted)
    change_shape(shape, changes)
    if REMOVED in changes and root.present and (physics := root.physics) is not None:
        with handlers_muted(physics.space):
            physics.withdraw([shape]) if wanted[REMOVED] else physics.restore([shape])
