"""Showing what `Appearance` sends.

A predicted sprite's look is no part of its exact state, so it never causes a correction. What its
ticks change shows at once, and gives way to the server's look once the server has caught up.
"""

import math
from functools import partial
from operator import attrgetter

from ..._errors import Malformed
from ..._game.appearance import Appearance
from ..._simulation.channels import LOOKS, ChannelId
from ..._simulation.index import Group
from ..._types import Value
from .channels import Feature
from .entity import ClientEntity
from .timeline import Timeline

# A predicted sprite has its velocity in its exact state.
_PREDICTED = ChannelId.TEXTURE, ChannelId.COLOR, ChannelId.SCALE, ChannelId.VISIBLE
_read = attrgetter(*(LOOKS[channel] for channel in _PREDICTED))


class ClientAppearance(Feature):
    """A look is written only when the server or a tick changes it, so a View may animate."""

    channels = tuple(LOOKS)

    def __init__(self, dressed: Group[ClientEntity], timeline: Timeline) -> None:
        # Counts the scales from the server that have been shown.
        self.rescalings = 0
        self._dressed = dressed
        self._timeline = timeline
        self._before: list[tuple[ClientEntity, tuple[Value, ...]]] = []
        # The looks of predicted sprites that may differ from the server's, by the tick that last
        # changed them here.
        self._unsettled: dict[tuple[ClientEntity, int], int] = {}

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

    def roll_back(self, tick: int) -> None:
        self._show_servers([name for name, changed in self._unsettled.items() if changed > tick])

    def settle(self, tick: int) -> None:
        settled = [name for name, changed in self._unsettled.items() if changed <= tick]
        self._show_servers(settled)
        for name in settled:
            del self._unsettled[name]

    def _show_servers(self, names: list[tuple[ClientEntity, int]]) -> None:
        for entity, channel in names:
            if channel in entity.channels and entity.simulated:
                setattr(entity.sprite, LOOKS[ChannelId(channel)], entity.channels[channel])

    def _show_later(self, entity: ClientEntity, channel: int, value: Value) -> None:
        if not entity.simulated:
            self._show(entity, channel, value)

    def _show(self, entity: ClientEntity, channel: int, value: Value) -> None:
        setattr(entity.sprite, LOOKS[ChannelId(channel)], value)
        self.rescalings += channel == ChannelId.SCALE


def _checked(entity: ClientEntity, channel: int, value: Value) -> Value:
    """What to assign to the sprite for a value from the wire."""
    if not entity.traits.has_appearance or not hasattr(entity.sprite, LOOKS[ChannelId(channel)]):
        raise Malformed("a look for a sprite that has none")
    if channel == ChannelId.TEXTURE:
        return entity.records[Appearance].numbered(value)
    length = {ChannelId.COLOR: 4, ChannelId.SCALE: 2}.get(ChannelId(channel))
    numbers = value if length and type(value) is tuple and len(value) == length else [value]
    if len(numbers) != (length or 1) or not all(isinstance(n, int | float) for n in numbers):
        raise Malformed("a bad look")
    if channel == ChannelId.COLOR and not all(type(n) is int and 0 <= n <= 255 for n in numbers):
        raise Malformed("a bad colour")
    if channel == ChannelId.SCALE and not all(abs(n) < 1e6 for n in numbers):
        raise Malformed("a bad scale")
    return value if all(map(math.isfinite, numbers)) else 0
