"""Reporting an `@on_change` whose name no field has.

A sprite's fields are known only once its prefab has run, and a boss may be an hour away. So the
game's source is asked whether a name that has not been seen yet may still come.
"""

import logging

from .._errors import suggestion
from .._game.inspection import Evidence, evidence_of_field
from .._replication.server_entity import ServerEntity
from .._simulation.layout import POSE_NAMES
from .._simulation.simulation import Simulation
from .tracker import Tracker

log = logging.getLogger("arcade_netsync")


class WatchedNames(Tracker):
    """Waits for the first player's sprites, or for a second, so that it can suggest a name."""

    def __init__(self, simulation: Simulation[ServerEntity]) -> None:
        self._simulation = simulation
        self._rules = simulation.rules
        # The names in doubt, each with what the source says of it, once that has been read.
        self._unseen: dict[str, Evidence | None] = dict.fromkeys(self._rules.change_handlers)
        self._seen: set[str] = set()
        self._prefabs_to_run = set(self._rules.sources.values())

    def add(self, entity: ServerEntity) -> None:
        if self._unseen:
            self._prefabs_to_run.discard(entity.source)
            self._seen.update(entity.layout.names)

    def capture(self, world_entity: ServerEntity) -> None:
        simulation = self._simulation
        if self._unseen and (simulation.peers or simulation.tick * simulation.dt >= 1):
            for name in list(self._unseen):
                self._judge(name)

    def _judge(self, name: str) -> None:
        evidence = Evidence.DECLARED if name in self._seen else self._unseen.get(name)
        if name in POSE_NAMES:
            evidence = Evidence.NONE
        evidence = self._unseen[name] = evidence or evidence_of_field(self._rules.world_class, name)
        if evidence is Evidence.POSSIBLE and self._prefabs_to_run:
            return
        del self._unseen[name]
        if evidence is not Evidence.DECLARED:
            log.warning(
                "%s is marked @net.on_change(%r), but no sprite so far has a field of that name, "
                "and nor has the World.%s It hears of what is in ServerAuthoritative(...) or "
                "Predicted's state, and of a World's net.field, but not of a position or angle.",
                " and ".join(self._rules.change_handlers[name]),
                name,
                suggestion(name, sorted(self._seen)),
            )
