"""What rewinds and collision checks need from a simulation, on either side."""

import abc
import logging
from typing import Any, Generic

from .._game.peer import Peer
from .._game.zone import Default
from .._simulation.entity import Entity
from .._simulation.index import E
from .._simulation.simulation import Simulation
from .outline import Outlines
from .queries import Moment, Report, Rewind
from .scenery import Scenery
from .seen_frame import SeenFrame, reach_of

log = logging.getLogger("arcade_netsync")


class Rewinder(abc.ABC, Generic[E]):
    """Says what a simulation's players saw."""

    def __init__(self, simulation: Simulation[E], outlines: Outlines) -> None:
        # Whether every input must be sent, with its view: the game has used `check_for_collision`,
        # or has rewound for a player at a moment that no client could foresee.
        self.needs_every_view = False
        self._simulation = simulation
        self._index = simulation.index
        self._outlines = outlines
        self._has_warned = False
        self._steered: tuple[object, dict[Entity, tuple[SeenFrame, float]]] = None, {}

    @abc.abstractmethod
    def seen_frame_for(self, peer: Peer) -> SeenFrame | None:
        """None for the present."""

    @abc.abstractmethod
    def has_seen(self, peer: Peer, seen: SeenFrame, zone: E) -> bool:
        """Whether that frame showed the zone. Just after a door it did not."""

    @abc.abstractmethod
    def record_of(self, peer: Peer) -> bytes:
        """The input in this tick of a peer that has a screen."""

    def seen_frame_in(self, zone: E | None, peer: Peer | None) -> Any:
        """The peer's frame. It is None, for the present, in a zone that was not on that screen."""
        seen = self.seen_frame_for(peer) if peer else None
        is_blind = peer and seen and zone and not self.has_seen(peer, seen, zone)
        return None if is_blind else seen

    def zone_for(self, peer: Peer | None, zone: object) -> E | None:
        """The one that `World.rewind` is about."""
        zones = self._simulation.zones
        if zone is Default.HERE and zones.in_use and zones.current is None and peer is not None:
            return zones.zone_of_peer(peer)
        return zones.chosen(zone, "rewind")

    def seen_frame_of(self, entity: E) -> SeenFrame | None:
        """The screen on which a collision of this tick is decided.

        A press was aimed at the frame that was showing. All else just happens, and is seen when
        this tick is drawn, which is a frame or two and the input delay later.
        """
        self.needs_every_view, simulation = True, self._simulation
        steerer = simulation.carrying.steerers.of(entity)
        if not steerer.traits.predicted or (peer := steerer.predictor) is None:
            return None
        seen: SeenFrame | None = self.seen_frame_in(entity.zone, peer)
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

    def past_of(self, moment: Moment, report: Report | None, zone: E | None) -> Rewind:
        return Rewind(moment, zone, self._scenery_in, self._outlines, report)

    def _scenery_in(self, zone: E | None) -> Scenery:
        simulation = self._simulation
        spaces, world = simulation.spaces, simulation.world
        if not simulation.zones.in_use:
            return Scenery(spaces.find(), spaces, world.walls, self._outlines, None)
        if zone is None and spaces.of_zones and spaces.find() is None and not self._has_warned:
            self._has_warned = True
            log.warning(
                "A query in rewind() is in no zone, so no zone's space can stop it. "
                "Write self.rewind(peer, zone=net.zone(shooter))."
            )
        with simulation.zones.entered(zone):
            return Scenery(spaces.find(), spaces, world.walls, self._outlines, zone)
