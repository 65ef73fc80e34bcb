"""What rewinds and collision checks need from a simulation, on either side."""

import abc
from typing import Generic

from .._game.peer import Peer
from .._simulation.entity import Entity
from .._simulation.index import E
from .._simulation.simulation import Simulation
from .outline import Outlines
from .queries import Moment, Report, Rewind
from .scenery import Scenery
from .seen_frame import SeenFrame, reach_of


class Rewinder(abc.ABC, Generic[E]):
    """Says what a simulation's players saw."""

    def __init__(self, simulation: Simulation[E], outlines: Outlines) -> None:
        # Whether every input must be sent, with its view: the game has used `check_for_collision`,
        # or has rewound for a player at a moment that no client could foresee.
        self.needs_every_view = False
        self._simulation = simulation
        self._index = simulation.index
        self._outlines = outlines
        self._steered: tuple[object, dict[Entity, tuple[SeenFrame, float]]] = None, {}

    @abc.abstractmethod
    def seen_frame_for(self, peer: Peer) -> SeenFrame | None:
        """None for the present."""

    @abc.abstractmethod
    def record_of(self, peer: Peer) -> bytes:
        """The input in this tick of a peer that has a screen."""

    def seen_frame_of(self, entity: E) -> SeenFrame | None:
        """The screen on which a collision of this tick is decided.

        A press was aimed at the frame that was showing. All else just happens, and is seen when
        this tick is drawn, which is a frame or two and the input delay later.
        """
        self.needs_every_view, simulation = True, self._simulation
        steerer = simulation.carrying.steerers.of(entity)
        if not steerer.traits.predicted or (peer := steerer.predictor) is None:
            return None
        seen = self.seen_frame_for(peer)
        if seen is None or not simulation.ticking:
            return seen
        is_steered = (simulation.stepping or steerer) in self._index.avatars
        is_aimed = is_steered and simulation.rules.controls.has_press(self.record_of(peer))
        return seen if is_aimed else seen.when_drawing(simulation.tick)

    def steered_sprites(self) -> dict[Entity, tuple[SeenFrame, float]]:
        """The sprites that a player predicts or carries, each with that frame and its own reach."""
        index, simulation = self._index, self._simulation
        state = (
            simulation.tick,
            simulation.ticking,
            simulation.replaying,
            simulation.stepping is None or simulation.stepping in index.avatars,
            index.predicted.version,
            index.carried.version,
        )
        if self._steered[0] != state:
            seen_frames = (
                (e.sprite, self.seen_frame_of(e))
                for e in (*index.predicted, *index.carried)
                if e.has_sprite
            )
            found = {sprite: (seen, reach_of(sprite)) for sprite, seen in seen_frames if seen}
            self._steered = state, found
        return self._steered[1]

    def past_of(self, moment: Moment, report: Report | None) -> Rewind:
        spaces, walls = self._simulation.spaces, self._simulation.world.walls
        scenery = Scenery(spaces.find(), spaces.bodies, walls, self._outlines)
        return Rewind(moment, scenery, self._outlines, report)
