"""What moves a World's sprites besides their step functions: pymunk and Arcade's engines."""

import contextlib
import logging
from collections.abc import Sequence
from typing import Any, Generic

import pymunk

from .._errors import UsageError
from .._game.components import Predicted
from .._game.world import World
from .._physics.approximate import Tracked
from .._physics.chipmunk import handlers_muted
from .._physics.engines import Platforms
from .._physics.space import Physics
from .._types import Engine, Sprite
from .entity import entity_or_none
from .index import E, EntityIndex

log = logging.getLogger("arcade_netsync")


class Spaces(Generic[E]):
    """Only this knows that a World has one space. All else asks `entity.physics`, or asks here."""

    def __init__(self, world: World, index: EntityIndex[E], gives_advice: bool) -> None:
        self.platforms = Platforms()
        self.bodies: dict[pymunk.Body, E] = {}
        self._world = world
        self._index = index
        self._physics: Physics | None = None
        self._advises = gives_advice
        self._used_engines: dict[E, Engine] = {}

    def of(self, entity: E) -> Physics | None:
        return self._physics

    def find(self) -> Physics | None:
        space = self._world.space
        if self._physics is None and space is not None:
            self._physics = Physics(space)
        elif self._physics is not None and space is not self._physics.source:
            raise UsageError(
                "World.space was replaced. Set it once, in setup(); a level that is a prefab "
                "takes its walls out of the space when it is killed."
            )
        return self._physics

    def muted(self) -> contextlib.AbstractContextManager[None]:
        """Meanwhile collision handlers hear of nothing."""
        return handlers_muted(self._physics.space) if self._physics else contextlib.nullcontext()

    def save(self, bodies: Sequence[Tracked]) -> list[bytes]:
        return self._physics.solver.save(bodies) if bodies and self._physics else []

    def load(self, bodies: dict[Tracked, bytes], dt: float) -> None:
        if bodies and self._physics is not None:
            self._physics.solver.load(bodies, dt)
            for tracked in bodies:
                tracked.entity.follower.radians = tracked.body.angle

    def link(self, entity: E) -> None:
        if entity.body is not None:
            self.bodies[entity.body] = entity
        if entity.follower is not None and entity.physics is not None:
            entity.physics.solver.track(entity.follower.tracked)

    def unlink(self, entity: E) -> None:
        """Take its body, and what its prefab added to the space, out for good."""
        self._used_engines.pop(entity, None)
        if (physics := entity.physics) is not None:
            physics.release(entity.sprite)
            physics.forget(entity.physics_parts())
            self.bodies.pop(entity.body, None)
            if entity.follower is not None:
                physics.solver.untrack(entity.follower.tracked)

    def use_engine(self, engine: Any) -> None:
        self.platforms.adopt(engine)
        entity = entity_or_none(engine.player_sprite)
        if entity is not None and entity.traits.predicted and entity.present:
            self._used_engines[entity] = engine
        if entity is None or entity.engine is engine:
            return
        earlier = vars(engine).get("netsync_moves", entity)
        if earlier is not entity and earlier.present and getattr(engine, "allow_multi_jump", False):
            raise UsageError(
                f"One engine moves both {earlier.label} and {entity.label}, which then share its "
                "count of jumps. Make one for each sprite in its prefab, and pass it as "
                "attach(sprite, ..., engine=engine)."
            )
        if earlier is not entity and earlier.engine is engine:
            earlier.engine = None
        engine.netsync_moves = entity
        if entity.engine is None or hasattr(engine, "jumps_since_ground"):
            entity.engine = engine

    def take_used_engines(self) -> dict[E, Engine]:
        """The last engine to move each predicted sprite, since this was last asked."""
        used, self._used_engines = self._used_engines, {}
        return used

    def move_platforms(self) -> None:
        self.platforms.advance(self._moves_platform)

    def step(self, dt: float) -> None:
        if (physics := self.find()) is None:
            return
        for entity, x, y, radians in physics.step(dt, bool(self._index.predicted_bodies)):
            if not entity.active or entity.mount is not None:
                continue
            engine = entity.follower.listens_to
            if engine is None:
                entity.follow_body(x, y, radians)
            else:
                old_x, old_y, old_angle = entity.pose
                entity.follow_body(x, y, radians)
                turned = entity.sprite.angle - old_angle
                entity.sprite.pymunk_moved(engine, x - old_x, y - old_y, turned)

    def _moves_platform(self, sprite: Sprite) -> bool:
        entity = entity_or_none(sprite)
        if entity is None:
            raise UsageError(
                f"The platform at {sprite.position} moves, but is not attached, so no two peers "
                "would agree on where it is. "
                "Add net.attach(platform, net.Predicted(everyone=True))."
            )
        if entity.component(Predicted) is None and self._advises:
            self._advises = False
            log.warning(
                "The platform %s moves but is not predicted, so players who ride it will be "
                "corrected all the time. Attach it with net.Predicted(everyone=True).",
                entity.label,
            )
        return bool(entity.active and entity.step is None)
