"""The one table from each of the library's own fields to the feature that acts on it."""

from collections.abc import Sequence
from typing import ClassVar

from ..._errors import Malformed
from ..._simulation.channels import ChannelId
from ..._types import Value
from ..._wire.packing import shaped
from .entity import ClientEntity


class Feature:
    """A client's half of a feature. Override what you need, and list it in `ClientSimulation`."""

    channels: ClassVar[tuple[ChannelId, ...]] = ()
    # Those of them on which predictions rest, so that a change calls for a replay.
    replayed: ClassVar[tuple[ChannelId, ...]] = ()

    def take(self, entity: ClientEntity, channel: int, value: Value, snapshot: int | None) -> None:
        """Check a value, raising `Malformed`, and act on it. Keep it in `entity.channels`.

        `snapshot` is the one that brought it, or None if it is to show at once.
        """

    def role_changed(self, entity: ClientEntity) -> None:
        """It is new, or has started or stopped being simulated here."""

    def roll_back(self, tick: int) -> None:
        """Take back what this client's ticks have done after that one."""

    def settle(self, tick: int) -> None:
        """The server's word up to that tick has arrived."""

    def forget(self, entity: ClientEntity) -> None:
        """It has died or left view."""


class Channels:
    """Hands each value to its feature."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        # The snapshot whose news is being applied, or None if it is to show at once.
        self.snapshot: int | None = None
        # The channels that have changed under the prediction since its last replay.
        self.unreplayed: set[int] = set()
        self._table = {int(channel): each for each in features for channel in each.channels}

    def take(self, entity: ClientEntity, channel: int, value: Value) -> None:
        feature = self._table.get(channel)
        if feature is None:
            raise Malformed("an unknown channel")
        feature.take(entity, channel, value, self.snapshot)
        if channel in feature.replayed:
            self.unreplayed.add(channel)


def unpacked(value: object, *kinds: type) -> list[Value]:
    """The items of a tuple of exactly these types."""
    return shaped(list(value) if type(value) is tuple else None, *kinds)
