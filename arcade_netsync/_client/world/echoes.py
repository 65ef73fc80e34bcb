"""Telling an effect that a client calls of its own accord from one that only echoes the server.

To follow the server, a client runs the game's prefabs, `kill` methods, properties and components.
The server has run them too, and has sent the effects that they called there. So in such code a
client passes over each effect that the server is known to call. Any other is the client's own.
"""

import contextlib
from collections.abc import Iterator

from ..._errors import Malformed
from ..._held_errors import HeldErrors
from ..._simulation.channels import ChannelId
from ..._types import Value
from .channels import Feature
from .entity import ClientEntity


class Echoes(Feature):
    """The names come in the snapshot that follows an effect's first call, so they are in time."""

    channels = (ChannelId.EFFECTS,)

    def __init__(self, errors: HeldErrors) -> None:
        self._errors = errors
        self._names: frozenset[str] = frozenset()
        self._in_handler = False

    @property
    def is_following(self) -> bool:
        """Whether the game's code runs within the client's frame, and as no handler."""
        return self._errors.is_holding and not self._in_handler

    def is_echo(self, name: str) -> bool:
        return self.is_following and name in self._names

    @contextlib.contextmanager
    def handling(self) -> Iterator[None]:
        """For a handler or an effect, which only clients run. Its exceptions are held back."""
        self._in_handler = True
        try:
            with self._errors:
                yield
        finally:
            self._in_handler = False

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        if type(value) is not tuple or not all(type(name) is str for name in value):
            raise Malformed("bad names of effects")
        self._names = frozenset(value)
