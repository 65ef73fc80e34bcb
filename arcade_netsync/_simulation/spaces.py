"""What moves a World's sprites besides their step functions: pymunk and Arcade's engines."""

import contextlib
import logging
import weakref
from collections.abc import Iterable, Iterator, Sequence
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
    """The World's space, and each zone's own. All else asks `entity.physics`, or asks here."""

    def __init__(self, world: World, index: EntityIndex[E], gives_advice: bool) -> None:
        self.platforms = Platforms()
        self.bodies: dict[pymunk.Body, E] = {}
        # The zones that have a space of their own, and that of the zone that is entered.
        self.of_zones: dict[E, Physics] = {}
        self.entered: Physics | None = None
        # Whether any zone has ever used the World's.
        self.is_shared = False
        # The root whose prefab made each shape, for those that are or were in a zone.
        self._makers: dict[pymunk.Shape, E] = {}
        self._ever_opened: weakref.WeakSet[pymunk.Space] = weakref.WeakSet()
        # A save cannot hold the order in which pymunk by itself would solve the contacts.
        self.always_repeatable = False
        self._world = world
        self._index = index
        self._physics: Physics | None = None
        self._advises = gives_advice
        self._used_engines: dict[E, Engine] = {}

    def of(self, entity: E) -> Physics | None:
        return entity.own_physics or self._physics

    def all(self) -> list[Physics]:
        return [*filter(None, [self._physics]), *self.of_zones.values()]

    def find(self) -> Physics | None:
        """That of the zone that is entered, or else the World's."""
        if self.entered is not None:
            return self.entered
        space = self._world.space
        if self._physics is None and space is not None:
            self._physics = Physics(space)
        elif self._physics is not None and space is not self._physics.source:
            raise UsageError(
                "World.space was replaced. Set it once, in setup(); a level that is a prefab "
                "takes its walls out of the space when it is killed. For a space of its own, a "
                "level attaches net.Zone(space=...) before it spawns anything."
            )
        return self._physics

    def muted(self, also: Physics | None = None) -> contextlib.AbstractContextManager[None]:
        """Meanwhile collision handlers hear of nothing. `also` may be a dead zone's space."""
        if self.of_zones or also is not None:
            return _all_muted([*self.all(), *filter(None, [also])])
        return handlers_muted(self._physics.space) if self._physics else contextlib.nullcontext()

    def save(self, bodies: Sequence[Tracked]) -> list[bytes]:
        if not self.of_zones:
            return self._physics.solver.save(bodies) if bodies and self._physics else []
        states: dict[Tracked, bytes] = {}
        for physics, group in _by_space(bodies).items():
            states.update(zip(group, physics.solver.save(group), strict=True))
        return [states[tracked] for tracked in bodies]

    def load(self, bodies: dict[Tracked, bytes], dt: float) -> None:
        if self.of_zones:
            for physics, group in _by_space(bodies).items():
                physics.solver.load({tracked: bodies[tracked] for tracked in group}, dt)
        elif bodies and self._physics is not None:
            self._physics.solver.load(bodies, dt)
        for tracked in bodies:
            tracked.entity.follower.radians = tracked.body.angle

    def open(self, zone: E, source: Any) -> None:
        """Give a zone a space of its own."""
        if zone.own_physics is not None and zone.own_physics.source is source:
            return
        if self._physics is not None and self._physics.source is source:
            physics, self._physics = self._physics, None  # A spawn took it for the World's.
        else:
            physics = Physics(source)
        if zone.own_physics is not None or physics.space in self._ever_opened:
            raise UsageError(
                "A zone has one space, which no other zone has had. Make it in the zone's prefab, "
                "which a client runs again each time that it enters: net.Zone(pymunk.Space())."
            )
        self._ever_opened.add(physics.space)
        zone.own_physics = self.of_zones[zone] = physics

    def abandon(self, entities: list[E]) -> None:
        """Their prefab has failed."""
        for entity in entities:
            self.of_zones.pop(entity, None)

    def note_shapes(self, root: E) -> None:
        self._makers.update(dict.fromkeys(root.shapes, root))

    def zone_of(self, shape: Any) -> E | None:
        entity = self.bodies.get(shape.body) or self._makers.get(shape)
        return None if entity is None else entity.zone

    def transfer(self, root: E) -> None:
        """Bring its prefab's bodies, shapes and joints to the space of the zone that it is in."""
        family, old = root.family(), root.physics
        for entity in family:
            entity.own_physics = root.zone and root.zone.own_physics
        # The shapes of a sprite that `setup` attached are known as the World's.
        new, maker = root.physics, root if root.shapes else root.root or root
        parts = [part for entity in family for part in entity.physics_parts()]
        self.note_shapes(root)
        if old is new or old is None or new is None or not parts:
            return
        followers = [e.follower for e in family if e.follower and e.body in self.bodies]
        for follower in followers:
            old.solver.untrack(follower.tracked)
        shapes, moving = maker.shapes, {*parts, *(root.body.shapes if root.body else ())}
        types = {shape: shape.collision_type for shape in shapes if shape in moving}
        old.hand_over(parts, [each.sprite for each in root.memberships()], new)
        new.solver.name_shapes([each if each in moving else None for each in shapes], maker.key)
        new.solver.name_joints(root.contents.joints if root.contents else (), root.key)
        for shape, former in types.items():
            if shape.collision_type != former:  # Each peer has its own numbers for those.
                shapes[shape]["collision_type"] = shape.collision_type
        for follower in followers:
            new.solver.track(follower.tracked)
            follower.listens_to = follower.listens_to and new.engine

    def link(self, entity: E) -> None:
        if entity.body is not None:
            self.bodies[entity.body] = entity
        if entity.follower is not None and entity.physics is not None:
            entity.physics.solver.track(entity.follower.tracked)

    def unlink(self, entity: E) -> None:
        """Take its body, and what its prefab added to the space, out for good."""
        self._used_engines.pop(entity, None)
        self.of_zones.pop(entity, None)
        for shape in entity.shapes if self._makers else ():
            self._makers.pop(shape, None)
        if (physics := entity.physics) is not None:
            physics.release(entity.sprite)
            physics.forget(entity.physics_parts())
            self.bodies.pop(entity.body, None)
            if entity.follower is not None:
                physics.solver.untrack(entity.follower.tracked)

    def use_engine(self, engine: Any) -> None:
        self.platforms.adopt(engine)
        entity = entity_or_none(engine.player_sprite)
        if entity is not None and entity.host.zones.in_use:
            entity.host.zones.fit_engine(engine, entity.zone)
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

    def step(self, dt: float, is_seen: bool = True) -> None:
        """The one that `find` gives. No client repeats a step that none of them sees."""
        if (physics := self.find()) is None:
            return
        repeatable = self.always_repeatable or (is_seen and bool(self._index.predicted_bodies))
        for entity, x, y, radians in physics.step(dt, repeatable):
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


def _by_space(bodies: Iterable[Tracked]) -> dict[Physics, list[Tracked]]:
    groups: dict[Physics, list[Tracked]] = {}
    for tracked in bodies:
        groups.setdefault(tracked.entity.physics, []).append(tracked)
    return groups


@contextlib.contextmanager
def _all_muted(spaces: list[Physics]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for physics in spaces:
            stack.enter_context(handlers_muted(physics.space))
        yield
