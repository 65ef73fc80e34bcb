"""Looking the server's sprites over, for what the rules do to them that no client can follow."""

import logging

import pymunk

from .._game.services import Services
from .._replication.server_entity import ServerEntity
from .tracker import Tracker
from .turns import Turns

log = logging.getLogger("arcade_netsync")

# Besides the new sprites, so many get their turn in every so many snapshots. These mistakes last.
_IN_TURN, _EVERY = 64, 8
# Ticks for which a space may wait for the game's own first call to `step`.
_PATIENCE = 15

_OTHER_SPACE = (
    "%s is in a physics engine or space that is not World.space, so the library neither steps it "
    "nor rolls it back. Set `self.space = engine` in setup(), or give a zone its own with "
    "net.Zone(space=engine), and add every sprite to `self.space`."
)
_LATE_BODY = (
    "%s was added to the physics engine after its prefab had ended, so it does not follow its "
    "body, and clients lack that body. Call add_sprite once, in the prefab."
)


class Inspector(Tracker):
    """Warns of each mistake once for each prefab."""

    def __init__(self, simulation: Services) -> None:
        self._simulation = simulation
        self._turns = Turns[ServerEntity]()
        # Those that need not wait their turn, each with the game's tick when it came under watch.
        self._watched: dict[ServerEntity, int] = {}
        self._snapshots = 0
        self._warned: set[tuple[str, str]] = set()

    def add(self, entity: ServerEntity) -> None:
        if entity.has_sprite:
            self._turns.add(entity)
            self._watched[entity] = self._simulation.game_tick

    def remove(self, entity: ServerEntity) -> None:
        self._turns.remove(entity)
        self._watched.pop(entity, None)

    def capture(self, world_entity: ServerEntity) -> None:
        due, self._watched = self._watched, {}
        self._snapshots += 1
        if self._snapshots % _EVERY == 0:
            due = dict.fromkeys(self._turns.take(_IN_TURN), self._simulation.game_tick) | due
        for entity, since in due.items():
            if entity.body is not None or getattr(entity.sprite, "physics_engines", None):
                self._check_physics(entity, since)

    def _check_physics(self, entity: ServerEntity, since: int) -> None:
        physics = entity.physics
        if physics is not None and physics.body_of(entity.sprite) not in (None, entity.body):
            self._warn(_LATE_BODY, entity)
        for body in _bodies_of(entity):
            space = body.space
            is_elsewhere = space is not None and (physics is None or space is not physics.space)
            if space is None or not is_elsewhere or body.body_type == pymunk.Body.STATIC:
                continue
            # The server's rules may step a space of their own, for sprites that nobody predicts.
            if entity.traits.predicted:
                self._warn(_OTHER_SPACE, entity)
            elif not space.current_time_step:
                if self._simulation.game_tick - since < _PATIENCE:
                    self._watched[entity] = since
                else:
                    self._warn(_OTHER_SPACE, entity)

    def _warn(self, text: str, entity: ServerEntity) -> None:
        if (mistake := (text, (entity.root or entity).label)) not in self._warned:
            self._warned.add(mistake)
            log.warning(text, entity.label)


def _bodies_of(entity: ServerEntity) -> list[pymunk.Body]:
    """Its own, and those that Arcade's pymunk engines keep for it."""
    sprite = entity.sprite
    engines = getattr(sprite, "physics_engines", ())
    entries = (getattr(engine, "sprites", {}).get(sprite) for engine in engines)
    return list(filter(None, [entity.body, *(entry.body for entry in entries if entry)]))
