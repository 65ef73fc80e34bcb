"""What rewinds and collision checks need from a simulation, on either side."""

import abc
from typing import Any

from .._game.peer import Peer
from .._game.rules import Rules
from .._simulation.index import E
from .._simulation.simulation import Simulation
from .outline import Outlines
from .queries import Moment, Report, Rewind
from .scenery import Scenery
from .sight import Sight, reach_of


class RewindingSimulation(Simulation[E]):
    """A simulation that can say what its players saw."""

    def __init__(self, rules: Rules, tick_rate: int) -> None:
        super().__init__(rules, tick_rate)
        self.outlines = Outlines()
        # Whether every input must be sent, with its view: the game has used `check_for_collision`,
        # or has rewound for a player at a moment that no client could foresee.
        self.needs_every_view = False
        self._scenery = Scenery(self, self.outlines)
        self._steered: tuple[object, dict[Any, tuple[Sight, float]]] = None, {}

    @abc.abstractmethod
    def sight_for(self, peer: Peer) -> Sight | None:
        """None for the present."""

    @abc.abstractmethod
    def record_of(self, peer: Peer) -> bytes:
        """The input in this tick of a peer that has a sight."""

    def sight_of(self, entity: E) -> Sight | None:
        """The screen on which a collision of this tick is decided.

        A press was aimed at the frame that was showing. All else just happens, and is seen when
        this tick is drawn, which is a frame or two and the input delay later.
        """
        self.needs_every_view = True
        for each in (entity, *self.ancestors(entity)) if entity.mount else (entity,):
            if each.traits.predicted and (peer := each.predictor) is not None:
                sight = self.sight_for(peer)
                if sight is None or not self.ticking:
                    return sight
                is_steered = (self.stepping or each) in self.index.avatars
                is_aimed = is_steered and self.rules.controls.has_press(self.record_of(peer))
                return sight if is_aimed else sight.when_drawing(self.tick)
        return None

    def steered_sprites(self) -> dict[Any, tuple[Sight, float]]:
        """The sprites that a player predicts or carries, each with that sight and its own reach."""
        index = self.index
        state = (
            self.tick,
            self.ticking,
            self.replaying,
            self.stepping is None or self.stepping in index.avatars,
            index.predicted.version,
            index.carried.version,
        )
        if self._steered[0] != state:
            sights = (
                (e.sprite, self.sight_of(e))
                for e in (*index.predicted, *index.carried)
                if e.has_sprite
            )
            found = {sprite: (sight, reach_of(sprite)) for sprite, sight in sights if sight}
            self._steered = state, found
        return self._steered[1]

    def past_of(self, moment: Moment, report: Report | None) -> Rewind:
        self.find_physics()
        return Rewind(moment, self._scenery, self.outlines, report)
