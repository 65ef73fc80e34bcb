"""From the server's news to a World that can be drawn: what a client and a playback share."""

from collections import deque
from typing import Any

from ..._replication.replica import Replica
from ..._wire.handshake import Terms
from ..._wire.inputs import View
from ..news.mailbox import Mailbox
from ..news.spawner import Spawner
from ..news.updater import Updater
from ..world.entity import ClientEntity
from ..world.sight import Sights
from ..world.simulation import ClientSimulation
from .screen import Screen

# Remote sprites that are checked each frame for writes by the game. All get their turn.
_CHECKED_PER_FRAME = 4


class Receiver:
    """Makes the parts that follow the server, and joins them up."""

    def __init__(
        self, simulation: ClientSimulation, terms: Terms, teleport_distance: float
    ) -> None:
        self.replica = Replica(terms)
        self.updater = Updater(simulation, self.replica)
        self.spawner = Spawner(simulation, self.replica, self.updater)
        self.screen = Screen(simulation, self.replica, self.updater.channels, teleport_distance)
        self.mailbox = Mailbox(simulation, self.updater.timeline)
        self._simulation = simulation
        self._to_check: deque[ClientEntity] = deque()
        self._checked: set[ClientEntity] = set()
        simulation.dt, simulation.seed = 1 / terms.tick_rate, terms.seed
        simulation.sights = Sights(simulation, self.replica, self.screen.interpolator.by_slot)
        self.updater.before_handover = self.screen.before_handover
        self.updater.after_role = self._after_role
        self.spawner.on_unbound = self.screen.interpolator.release
        self.spawner.is_needed = self.mailbox.is_needed
        self.spawner.on_death = self.mailbox.note_death

    @property
    def complete_until(self) -> int:
        """The newest snapshot whose spawns, joins and fields have all been taken in."""
        stale = (first - 1 for first, _ in self.updater.stale.values())
        return self._simulation.fields.complete_until(min([self.spawner.built_until, *stale]))

    def take_large_value(self, notice: Any) -> None:
        self.updater.channels.index = None
        self.updater.guarded(lambda: self._simulation.fields.take_large(notice))

    def draw(self, view: View, predicted_time: float, share: float, delta_time: float) -> None:
        time = self.replica.terms.tick_of(view.before) + view.offset
        self.updater.timeline.catch_up(view.before)
        self.updater.interpolator.advance(time)
        frame = self._simulation.frame = self.screen.draw(view, predicted_time, share, delta_time)
        self.mailbox.lagging = frame.lagging
        for _ in range(min(_CHECKED_PER_FRAME, len(self._to_check))):
            self._check_next()

    def deliver(self, complete_until: int | None = None) -> None:
        """Run the game's handlers, and then remove the sprites that were kept for them."""
        frame = self._simulation.frame
        assert frame is not None
        if (effects := self._simulation.effects).held:
            self._simulation.deferred.extend(effects.release(self.screen.shared.tick_of))
        self._simulation.run_deferred()
        if len(self.mailbox):
            time = self.replica.terms.tick_of(frame.view.before) + frame.view.offset
            self.mailbox.deliver(complete_until or self.complete_until, complete_until or time)
            self._simulation.run_deferred()
        self.spawner.finish_departures(frame.view.before)
        self.mailbox.forget_deaths(before=self.replica.index - self.replica.terms.history)

    def _after_role(self, entity: ClientEntity) -> None:
        self.spawner.role_changed(entity)
        self.screen.interpolator.assign(entity)
        is_remote = not entity.simulated and entity is not self._simulation.root
        if is_remote and entity.layout.names and entity not in self._checked:
            self._checked.add(entity)
            self._to_check.append(entity)

    def _check_next(self) -> None:
        entity = self._to_check.popleft()
        if entity.slot < 0 or entity.simulated:
            self._checked.remove(entity)
        else:
            self._to_check.append(entity)
            self._simulation.fields.check_unwritten(entity)
