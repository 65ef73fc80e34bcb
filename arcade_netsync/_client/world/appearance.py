"""Showing what `Appearance` sends.

A predicted sprite's look is no part of its exact state, so it never causes a correction. What its
ticks change shows at once, and gives way to the server's look once the server has caught up.
"""

import math
from functools import partial
from operator import attrgetter
from weakref import WeakSet

from ..._errors import Malformed
from ..._game.appearance import Appearance, set_hit_box
from ..._simulation.channels import LOOKS, RARE_LOOKS, ChannelId
from ..._simulation.index import Group
from ..._types import Value
from .channels import Feature
from .entity import ClientEntity, Life
from .timeline import Timeline

# A predicted sprite has its velocity in its exact state.
_PREDICTED = ChannelId.TEXTURE, ChannelId.COLOR, ChannelId.SCALE, ChannelId.VISIBLE, *RARE_LOOKS
_read = attrgetter(*(LOOKS[channel] for channel in _PREDICTED))
# No scale, and no corner of a hit box, is this large.
_HUGE = 1e6


class ClientAppearance(Feature):
    """A look is written only when the server or a tick changes it, so a View may animate."""

    channels = tuple(LOOKS)

    def __init__(self, dressed: Group[ClientEntity], timeline: Timeline) -> None:
        # Counts the scales and hit boxes from the server that have been shown.
        self.rescalings = 0
        self._dressed = dressed
        self._timeline = timeline
        self._before: list[tuple[ClientEntity, tuple[Value, ...]]] = []
        # The looks of predicted sprites that may differ from the server's, by the tick that last
        # changed them here.
        self._unsettled: dict[tuple[ClientEntity, int], int] = {}
        self._simulated = WeakSet[ClientEntity]()

    def before_tick(self) -> None:
        self._before = [(entity, _read(entity.sprite)) for entity in self._dressed]

    def after_tick(self, tick: int) -> None:
        for entity, before in self._before:
            if (after := _read(entity.sprite)) != before:
                for channel, old, new in zip(_PREDICTED, before, after, strict=True):
                    if old != new:
                        self._unsettled[entity, channel] = tick

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        entity.channels[channel] = value = _checked(entity, channel, value)
        if entity.simulated:
            if channel in _PREDICTED:
                self._unsettled.setdefault((entity, channel), 0)
            if snapshot is None and not entity.synced:
                self._show(entity, channel, value)
        elif snapshot is None or not entity.is_interpolated:
            self._show(entity, channel, value)
        else:
            self._timeline.add_look(snapshot, partial(self._show_later, entity, channel, value))

    def role_changed(self, entity: ClientEntity) -> None:
        """What ticks here have done to its look ends with them."""
        if entity.simulated and entity.traits.has_appearance:
            self._simulated.add(entity)
        elif entity in self._simulated:
            self._simulated.remove(entity)
            for channel in sorted(LOOKS, reverse=True):
                self._show_servers_look(entity, channel)

    def roll_back(self, tick: int) -> None:
        self._show_servers([name for name, changed in self._unsettled.items() if changed > tick])

    def settle(self, tick: int) -> None:
        settled = [name for name, changed in self._unsettled.items() if changed <= tick]
        self._show_servers(settled)
        for name in settled:
            del self._unsettled[name]

    def forget(self, entity: ClientEntity) -> None:
        """If it comes back, nothing is said of what is as its prefab left it."""
        for channel in RARE_LOOKS:
            if entity.channels.pop(channel, None) is not None and entity.life is Life.ABSENT:
                self._show(entity, channel, _as_built(entity, channel))

    def _show_servers(self, names: list[tuple[ClientEntity, int]]) -> None:
        # By channel, since a scale must be set before the hit box that goes with it.
        for entity, channel in sorted(names, key=lambda name: -name[1]):
            if entity.simulated:
                self._show_servers_look(entity, channel)

    def _show_servers_look(self, entity: ClientEntity, channel: int) -> None:
        if channel in entity.channels:
            _assign(entity, channel, entity.channels[channel])
        elif channel in RARE_LOOKS:
            _assign(entity, channel, _as_built(entity, channel))

    def _show_later(self, entity: ClientEntity, channel: int, value: Value) -> None:
        if not entity.simulated:
            self._show(entity, channel, value)
        elif channel in _PREDICTED:  # It has come into this client's hands meanwhile.
            self._unsettled.setdefault((entity, channel), 0)

    def _show(self, entity: ClientEntity, channel: int, value: Value) -> None:
        _assign(entity, channel, value)
        self.rescalings += channel in (ChannelId.SCALE, ChannelId.HIT_BOX)


def _assign(entity: ClientEntity, channel: int, value: Value) -> None:
    if channel == ChannelId.HIT_BOX:
        set_hit_box(entity.sprite, value)
    else:
        setattr(entity.sprite, LOOKS[ChannelId(channel)], value)


def _as_built(entity: ClientEntity, channel: int) -> Value:
    return getattr(entity.records[Appearance], LOOKS[ChannelId(channel)])


def _checked(entity: ClientEntity, channel: int, value: Value) -> Value:
    """What to assign to the sprite for a value from the wire."""
    if not entity.traits.has_appearance or not hasattr(entity.sprite, LOOKS[ChannelId(channel)]):
        raise Malformed("a look for a sprite that has none")
    if channel == ChannelId.TEXTURE:
        return entity.records[Appearance].numbered(value)
    if channel in RARE_LOOKS and value is None:
        return _as_built(entity, channel)
    if channel == ChannelId.HIT_BOX:
        if not _is_hit_box(value):
            raise Malformed("a bad hit box")
        return value
    length = {ChannelId.COLOR: 4, ChannelId.SCALE: 2}.get(ChannelId(channel))
    numbers = value if length and type(value) is tuple and len(value) == length else [value]
    if len(numbers) != (length or 1) or not all(isinstance(n, int | float) for n in numbers):
        raise Malformed("a bad look")
    if channel == ChannelId.COLOR and not all(type(n) is int and 0 <= n <= 255 for n in numbers):
        raise Malformed("a bad colour")
    if channel == ChannelId.SCALE and not all(abs(n) < _HUGE for n in numbers):
        raise Malformed("a bad scale")
    return value if all(map(math.isfinite, numbers)) else 0


def _is_hit_box(value: Value) -> bool:
    if type(value) is not tuple or len(value) not in (1, 3) or type(value[0]) is not tuple:
        return False
    return all(map(_is_point, (*value[0], *value[1:])))


def _is_point(value: Value) -> bool:
    is_pair = type(value) is tuple and len(value) == 2
    return is_pair and all(isinstance(n, int | float) and abs(n) < _HUGE for n in value)
