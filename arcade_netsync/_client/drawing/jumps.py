"""Noticing the jumps of sprites that pass from one time to another. No fade may span a jump."""

from collections.abc import Iterable

from ..._replication.replica import Replica
from ..._replication.sampling import Sampler
from ..._wire.inputs import View
from ..world.entity import ClientEntity

# What tells of a sprite's jumps so far: the teleports that ticks here know of, and the server's
# count at the time that it is drawn.
Counts = tuple[int, int]


class JumpWatch:
    """Compares each frame with the one before it."""

    def __init__(self, replica: Replica) -> None:
        self._sampler = Sampler(replica.ring, replica.delivered)
        self._drawn = 0
        self._teleports: dict[ClientEntity, int] = {}
        self._fading: dict[ClientEntity, Counts] = {}

    def note_frame(
        self, view: View, carried: Iterable[ClientEntity], fading: Iterable[ClientEntity]
    ) -> None:
        self._drawn = view.before
        self._teleports = {entity: entity.teleports for entity in carried}
        self._fading = {e: self._counts(e, view) for e in fading if e.synced or not e.simulated}

    def note_plain_frame(self, view: View) -> None:
        """One in which nothing is carried or fading."""
        self._drawn, self._teleports, self._fading = view.before, {}, {}

    def lies_between(self, entity: ClientEntity, view: View) -> bool:
        """Whether it jumps anywhere from the last frame's past to this frame's future."""
        if self._teleports.get(entity, entity.teleports) != entity.teleports:
            return True
        if entity.slot < 0:
            return False
        since = max(min(self._drawn, view.before), entity.first_seen)
        then, now = (self._sampler.jumps(each, view, entity.slot) for each in (since, view.newest))
        return then != now

    def has_just_jumped(self, entity: ClientEntity, view: View) -> bool:
        """For one that was fading in the last frame."""
        return entity in self._fading and self._fading[entity] != self._counts(entity, view)

    def _counts(self, entity: ClientEntity, view: View) -> Counts:
        if entity.simulated or entity.slot < 0:
            return entity.teleports, 0
        index = view.before if entity.drawing else view.newest
        return entity.teleports, self._sampler.jumps(index, view, entity.slot)
