"""When a sprite that the server has removed goes from this client too.

One that is drawn in the past stays until it is drawn at that moment. One that has died also stays
for the messages and events that name it.
"""

from typing import NamedTuple

from ..._game.peer import Peer
from ..._game.values import PEER, Reference
from ..world.entity import ClientEntity, Life
from ..world.simulation import ClientSimulation
from .mailbox import Mailbox

# A snapshot later than any.
NEVER = 1 << 62


class Departure(NamedTuple):
    """The snapshot in which a sprite went, and whether it died or only left view."""

    snapshot: int
    died: bool


class Departures:
    """The entities that have lost their slots, and are still here."""

    def __init__(
        self, simulation: ClientSimulation, mailbox: Mailbox, by_slot: dict[int, ClientEntity]
    ) -> None:
        """`by_slot` has those that the server still sends."""
        self.waiting: dict[ClientEntity, Departure] = {}
        self._lifecycle = simulation.lifecycle
        self._fields = simulation.fields
        self._mailbox = mailbox
        self._by_slot = by_slot

    def begin(self, ready: int, at_once: bool, keep: set[Reference]) -> None:
        """Act on those up to that snapshot. `keep` names sprites that a prefab is about to need."""
        needs = self._mailbox.needs() if self.waiting else {}
        for entity, departure in list(self.waiting.items()):
            if departure.snapshot > ready or entity not in self.waiting:
                continue
            if not at_once and _is_drawn_late(entity):
                self._lifecycle.leave(entity)
            elif entity.root in self.waiting or self._is_held(entity, needs):
                continue
            elif keep.isdisjoint(_references_to(entity)):
                self._remove(entity, departure)

    def finish(self, drawn: int, built_until: int) -> None:
        """Remove those whose time has come, now that these snapshots are drawn and built."""

        def is_due(entity: ClientEntity, departure: Departure) -> bool:
            shown = drawn if _is_drawn_late(entity) else NEVER
            return departure.snapshot <= min(shown, built_until)

        if not any(is_due(*each) for each in self.waiting.items()):
            return
        with self._fields.batch():
            needs = self._mailbox.needs()
            for entity, departure in list(self.waiting.items()):
                if is_due(entity, departure) and not self._is_held(entity, needs):
                    self._remove(entity, departure)
            # No message holds one that would be seen in another zone. It finds the sprite dead.
            for entity, departure in list(self.waiting.items()):
                has_lost_its_zone = entity.zone is not None and not entity.zone.present
                if has_lost_its_zone and is_due(entity, departure):
                    self._remove(entity, departure)

    def forget(self, entity: ClientEntity) -> None:
        """It is out of the World. A message that is still on its way may name it."""
        if (departure := self.waiting.pop(entity, None)) is not None and departure.died:
            gone = entity.records.get(Peer, entity.sprite)
            self._mailbox.note_death(_references_to(entity)[0], gone, departure.snapshot)

    def _remove(self, entity: ClientEntity, departure: Departure) -> None:
        parts = entity.parts if entity.traits.is_zone else []
        spared = {each for each in parts if self._by_slot.get(each.slot) is each}
        self._lifecycle.remove(entity, departure.died, spared)

    def _is_held(self, entity: ClientEntity, needs: dict[Reference, int]) -> bool:
        index, died = self.waiting.get(entity, (0, False))
        return died and any(needs.get(each, NEVER) <= index for each in _references_to(entity))


def _references_to(entity: ClientEntity) -> list[Reference]:
    if Peer in entity.records:
        return [Reference(PEER, entity.records[Peer].id)]
    return [Reference.to_sprite(each.key) for each in entity.family()]


def _is_drawn_late(entity: ClientEntity) -> bool:
    """Whether it, or its root, is drawn in the past."""
    return any(
        each.is_interpolated and each.life in (Life.LIVE, Life.WAITING, Life.LEAVING)
        for each in (entity, entity.root or entity)
    )
