"""What the server sends for a sprite's `Appearance`."""

from collections.abc import Callable, Iterator
from functools import partial

from .._game.appearance import Appearance
from .._simulation.channels import LOOKS, ChannelId
from .._types import Value
from .server_entity import ServerEntity


def looks_of(entity: ServerEntity) -> Iterator[tuple[int, str, Callable[[Value], object]]]:
    """Each channel that is to be polled, its attribute, and what turns that into its value."""
    if not entity.traits.has_appearance:
        return
    number_of = partial(entity.records[Appearance].number_of, label=entity.label)
    for channel, name in LOOKS.items():
        if hasattr(entity.sprite, name):
            yield int(channel), name, number_of if channel == ChannelId.TEXTURE else _plain_look


def _plain_look(value: Value) -> Value:
    """Whole numbers take fewer bytes as ints."""
    if isinstance(value, tuple):
        return tuple(map(_plain_look, value))
    if isinstance(value, bool):
        return value
    number = float(value)
    return int(number) if number.is_integer() and abs(number) < 1 << 31 else number
