"""Handing the server's messages and events to the game, after all that came before them."""

from collections import OrderedDict, deque
from typing import NamedTuple

from ..._game.values import Reference, references_in
from ..._simulation.calls import Call
from ..._types import Raw
from ..._wire.packing import shaped
from ..world.simulation import ClientSimulation


class _Letter(NamedTuple):
    """A message or an event."""

    call: Call
    # The first snapshot that shows all that the server did before it.
    after: int
    # The sprites and peers that it names or is about.
    references: frozenset[Reference]
    # For an event: its tick, and its sprite's key or 0.
    tick: int = 0
    key: int = 0
    # The key of the zone that it happened in, or 0.
    zone: int = 0


class Mailbox:
    """Holds them until their snapshot is here. An event may then wait to be drawn, too."""

    def __init__(self, simulation: ClientSimulation) -> None:
        self._simulation = simulation
        self._timeline = simulation.timeline
        self._messages: deque[_Letter] = deque()
        self._events: list[_Letter] = []
        # Sprites and peers that have gone lately, each with that snapshot. A letter that was sent
        # before it may have been lost, and come again after it.
        self._dead: OrderedDict[Reference, tuple[object, int]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._messages) + len(self._events)

    def add_message(self, parts: Raw) -> None:
        after, which, raw = shaped(parts, int, object, object)
        call = Call.parse(which, raw)
        self._messages.append(_Letter(call, after, frozenset(references_in(raw))))

    def add_event(self, parts: Raw) -> None:
        parts = [*parts, 0, 0][:7] if len(parts) in (5, 6) else parts
        kinds = int, int, object, object, int, int, int
        tick, key, which, raw, after, zone, cause = shaped(parts, *kinds)
        call, simulation = Call.parse(which, raw), self._simulation
        if not simulation.messenger.effects.was_predicted((which, key, cause), tick, simulation.dt):
            if simulation.roles.predicts:
                simulation.messenger.effects.note_heard((which, key, cause), tick)
            references = frozenset([Reference.to_sprite(key), *references_in([0, *raw])])
            self._events.append(_Letter(call, after, references, tick, key, zone))

    def clear(self) -> None:
        self._messages.clear()
        self._events.clear()
        self._dead.clear()

    def note_death(self, reference: Reference, gone: object, index: int) -> None:
        self._dead[reference] = gone, index

    def forget_deaths(self, before: int) -> None:
        while self._dead and next(iter(self._dead.values()))[1] < before:
            self._dead.popitem(last=False)

    def needs(self) -> dict[Reference, int]:
        """What the waiting letters name, each with the earliest snapshot of such a letter."""
        found: dict[Reference, int] = {}
        for letter in (*self._messages, *self._events):
            for reference in letter.references:
                found[reference] = min(found.get(reference, letter.after), letter.after)
        return found

    def deliver(self, complete_until: int, drawn_tick: float) -> None:
        """`complete_until` is the newest snapshot whose spawns and fields are all here."""
        place = 0
        while place < len(self._events):
            event = self._events[place]
            if event.after <= complete_until and self._is_time_for(event, drawn_tick):
                del self._events[place]
                if self._is_here(event):
                    self._open(event)
            else:
                place += 1
        while self._messages and self._messages[0].after <= complete_until:
            self._open(self._messages.popleft())

    def _is_here(self, event: _Letter) -> bool:
        """One may come after this client has left its zone, and its sprite has stayed behind."""
        by_key = self._simulation.index.by_key
        return not event.zone or event.zone in by_key or event.key in by_key

    def deliver_plain_messages(self) -> None:
        """For a client that is turned away before it has the match: those that name none of it."""
        for letter in [each for each in self._messages if not each.references]:
            self._open(letter)
        self.clear()

    def _is_time_for(self, event: _Letter, drawn_tick: float) -> bool:
        entity = self._simulation.index.by_key.get(event.key)
        frame = self._simulation.rewinder.frame
        waits = entity is None or entity.is_interpolated or (frame and entity in frame.lagging)
        return not waits or event.tick <= drawn_tick

    def _open(self, letter: _Letter) -> None:
        self._timeline.hurry(letter.after)
        dead = [(each, *self._dead[each]) for each in letter.references if each in self._dead]
        outlived = {reference: gone for reference, gone, index in dead if letter.after <= index}
        with self._simulation.lists.following(), self._simulation.echoes.handling():
            with self._simulation.references.resolving(outlived):
                handler = self._simulation.calls.handler(letter.call)
            handler()
