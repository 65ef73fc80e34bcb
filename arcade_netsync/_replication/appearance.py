"""What the server sends for a sprite's `Appearance`."""

from collections.abc import Callable, Iterator
from functools import partial

from .._game.appearance import Appearance, hit_box_of
from .._simulation.channels import LOOKS, ChannelId
from .._types import Value
from .server_entity import ServerEntity


def looks_of(entity: ServerEntity) -> Iterator[tuple[int, str, Callable[[Value], object]]]:
    """Each channel that is to be polled, its attribute, and what turns that into its value."""
    if not entity.traits.has_appearance:
        return
    built, sprite = entity.records[Appearance], entity.sprite
    converters: dict[int, Callable[[Value], object]] = {
        ChannelId.TEXTURE: partial(built.number_of, label=entity.label),
        ChannelId.DEPTH: lambda depth: _unless_as_built(depth, built.depth),
        ChannelId.HIT_BOX: lambda box: _unless_as_built(hit_box_of(sprite), built.hit_box),
    }
    for channel, name in LOOKS.items():
        if hasattr(sprite, name):
            yield int(channel), name, converters.get(channel, _plain_look)


def _unless_as_built(value: Value, built: Value) -> Value:
    return None if value == built else _plain_look(value)


def _plain_look(value: Value) -> Value:
    """Whole numbers take fewer bytes as ints."""
    if isinstance(value, tuple):
        return tuple(map(_plain_look, value))
    if isinstance(value, bool):
        return value
    number = float(value)
    return int(number) if number.is_integer() and abs(number) < 1 << 31 else number
