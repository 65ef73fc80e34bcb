"""From the server's news to a World that can be drawn: what a client and a playback share."""

from collections import deque

from ..._types import Raw
from ..._wire.handshake import Terms
from ..._wire.inputs import View
from ..news.crossing import Crossing
from ..news.mailbox import Mailbox
from ..news.spawner import Spawner
from ..news.updater import Updater
from ..world.entity import ClientEntity
from ..world.seen_frame import SeenFrames
from ..world.simulation import ClientSimulation
from .screen import Screen

# Remote sprites that are checked each frame for writes by the game. All get their turn.
_CHECKED_PER_FRAME = 4


class Receiver:
    """Makes the parts that follow the server, and joins them up."""

    def __init__(
        self, simulation: ClientSimulation, terms: Terms, teleport_distance: float
    ) -> None:
        simulation.begin(terms)
        self.replica = simulation.replica
        self.screen = Screen(simulation, teleport_distance)
        self.mailbox = Mailbox(simulation)
        self.updater = Updater(simulation, self.screen.before_handover, self._after_role)
        interpolator = self.screen.interpolator
        self.spawner = Spawner(simulation, self.updater, self.mailbox, interpolator.release)
        self.crossing = Crossing(simulation, self.spawner)
        self._seen_frames = SeenFrames(
            simulation, self.replica, interpolator.by_slot, simulation.appearance
        )
        self._simulation = simulation
        self._messenger = simulation.messenger
        self._to_check: deque[ClientEntity] = deque()
        self._checked: set[ClientEntity] = set()

    @property
    def complete_until(self) -> int:
        """The newest snapshot whose spawns, joins and fields have all been taken in."""
        stale = (first - 1 for first, _ in self.updater.stale.values())
        return self._simulation.fields.complete_until(min([self.spawner.built_until, *stale]))

    def take_large_value(self, notice: Raw) -> None:
        self._simulation.timeline.guarded(lambda: self._simulation.fields.large_values.take(notice))

    def write_large_values(self) -> None:
        """Comes after a frame's `take_large_value`."""
        self._simulation.channels.snapshot = None
        if self._simulation.fields.is_waiting:
            self._simulation.timeline.guarded(self._simulation.fields.write_what_is_due)

    def draw(self, view: View, predicted_time: float, share: float, delta_time: float) -> None:
        time = self.replica.terms.tick_of(view.before) + view.offset
        self._simulation.fields.try_again()
        self._simulation.timeline.catch_up(view.before)
        self.updater.interpolator.advance(time)
        frame = self.screen.draw(view, predicted_time, share, delta_time)
        self._simulation.rewinder.note_frame(frame, self._seen_frames)
        for _ in range(min(_CHECKED_PER_FRAME, len(self._to_check))):
            self._check_next()

    def deliver(self, complete_until: int | None = None) -> None:
        """Run the game's handlers, and then remove the sprites that were kept for them."""
        frame = self._simulation.rewinder.frame
        if frame is None:  # The game's code has raised before the first was drawn.
            return
        if (effects := self._messenger.effects).held:
            self._messenger.deferred.extend(effects.release(self.screen.shared.tick_of))
        self._run_handlers()
        if len(self.mailbox):
            time = self.replica.terms.tick_of(frame.view.before) + frame.view.offset
            self.mailbox.deliver(complete_until or self.complete_until, complete_until or time)
            self._run_handlers()
        self.spawner.finish_departures(complete_until or frame.view.before)
        shown = min(frame.view.before, self.spawner.built_until)
        self._simulation.fields.large_values.drop_forgotten(before=shown)
        self.mailbox.forget_deaths(before=self.replica.index - self.replica.terms.history)

    def _run_handlers(self) -> None:
        self._messenger.deferred.extend(self._simulation.changes.due())
        self._messenger.run_deferred()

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
