"""A game's pymunk space: what each prefab added to it, and putting that in and out."""

import functools
import math
import warnings
from collections.abc import Iterable
from typing import Any

import pymunk

from .._errors import UsageError
from . import chipmunk
from .approximate import ApproximateSolver
from .exact import ExactSolver

Part = pymunk.Body | pymunk.Shape | pymunk.Constraint


@functools.cache
def solver_class() -> type[ExactSolver] | type[ApproximateSolver]:
    if chipmunk.layout_matches():
        return ExactSolver
    warnings.warn(
        f"pymunk {pymunk.version} is not laid out as arcade_netsync expects, so physics replays "
        "are approximate: expect small corrections on contact. pymunk 6.9 and 7.4 are exact.",
        RuntimeWarning,
        stacklevel=2,
    )
    return ApproximateSolver


class Physics:
    def __init__(self, source: Any) -> None:
        self.source = source
        self.engine = None if isinstance(source, pymunk.Space) else source
        space = source if self.engine is None else getattr(source, "space", None)
        if not isinstance(space, pymunk.Space):
            raise UsageError(
                "World.space must be a pymunk.Space or an arcade.PymunkPhysicsEngine, "
                f"not a {type(source).__name__}. Keep Arcade's other engines on each sprite."
            )
        self.space = space
        self.solver = solver_class()(space)
        self._engine_sprites: dict[pymunk.Body, Any] = {}

    @property
    def locked(self) -> bool:
        return chipmunk.is_locked(self.space)

    def contents(self) -> tuple[list[Any], ...]:
        return list(self.space.bodies), list(self.space.shapes), list(self.space.constraints)

    def added_since(self, before: tuple[list[Any], ...] | None) -> tuple[list[Any], ...]:
        return tuple(map(_additions, before or ([], [], []), self.contents()))

    def body_of(self, sprite: Any) -> pymunk.Body | None:
        found = self.engine.sprites.get(sprite) if self.engine is not None else None
        return found.body if found else None

    def engine_sprite(self, body: pymunk.Body | None) -> Any:
        """The sprite that Arcade's engine keeps for a body, if any."""
        if self.engine is None or body is None or body is self.space.static_body:
            return None
        sprites = self.engine.sprites
        newest = next(reversed(sprites.values()), None)
        if newest is not None and newest.body not in self._engine_sprites:
            self._engine_sprites = {each.body: sprite for sprite, each in sprites.items()}
        return self._engine_sprites.get(body)

    def release(self, sprite: Any) -> None:
        """Take a sprite from Arcade's engine, which fails if it or its body has left already."""
        if self.engine is None or self.engine not in getattr(sprite, "physics_engines", ()):
            return
        sprite.physics_engines.remove(self.engine)
        found = self.engine.sprites.pop(sprite, None)
        if found is not None:
            self._engine_sprites.pop(found.body, None)
            self.remove(self.parts_of(found.body))
            if sprite in self.engine.non_static_sprite_list:
                self.engine.non_static_sprite_list.remove(sprite)

    def place(self, body: pymunk.Body, x: float, y: float, degrees: float | None = None) -> None:
        if degrees is not None:
            body.angle = -math.radians(degrees)
        body.position = x, y
        if body.space is not None and not self.locked:
            self.space.reindex_shapes_for_body(body)

    def parts_of(self, body: pymunk.Body) -> list[Part]:
        """A body with its shapes and joints, in the space's order."""
        shapes, joints = body.shapes, body.constraints
        ordered = [s for s in self.space.shapes if s in shapes] if len(shapes) > 1 else list(shapes)
        return [
            body,
            *ordered,
            *([j for j in self.space.constraints if j in joints] if joints else ()),
        ]

    def remove(self, parts: Iterable[Part]) -> list[Part]:
        """Take out those that are in, bodies last, and return them."""
        parts = list(dict.fromkeys(parts))
        has_joints = any(isinstance(part, pymunk.Constraint) for part in parts)
        joints = set(self.space.constraints) if has_joints else set()
        present = [
            part
            for part in parts
            if (part in joints if isinstance(part, pymunk.Constraint) else part.space is not None)
        ]
        self.space.remove(*sorted(present, key=lambda part: isinstance(part, pymunk.Body)))
        return present

    def put_back(self, parts: list[Part]) -> None:
        self.space.add(*(part for part in parts if isinstance(part, pymunk.Body)))
        joints = set(self.space.constraints)
        for part in parts:
            if isinstance(part, pymunk.Shape):
                if part.body is not None and part.body.space is not None and part.space is None:
                    self.space.add(part)
            elif isinstance(part, pymunk.Constraint) and part not in joints:
                self.put_back_joint(part)

    def put_back_joint(self, joint: pymunk.Constraint) -> None:
        """A joint is in the space only while it has two ends and one of them can move."""
        ends = joint.a, joint.b
        present = all(b.space is not None or b.body_type != pymunk.Body.DYNAMIC for b in ends)
        if present and any(body.body_type == pymunk.Body.DYNAMIC for body in ends):
            self.space.add(joint)

    def make_obstacle(self, body: pymunk.Body) -> tuple[float, float, Any, list[Any]] | None:
        """Turn a body that this client does not predict into one that nothing moves."""
        saved = None
        if body.body_type == pymunk.Body.DYNAMIC:
            # Asleep, it would stay in its group, and Chipmunk aborts when such a group wakes.
            body.activate()
            joints = self.remove(body.constraints)
            saved = body.mass, body.moment, body.center_of_gravity, joints
            body.body_type = pymunk.Body.KINEMATIC
            for joint in joints:
                self.put_back([joint])
        body.velocity, body.angular_velocity = (0, 0), 0
        return saved

    def make_dynamic(self, body: pymunk.Body, saved: tuple[float, float, Any, list[Any]]) -> None:
        body.body_type = pymunk.Body.DYNAMIC
        body.mass, body.moment, body.center_of_gravity, joints = saved
        self.put_back(joints)


def _additions(before: list[Any], after: list[Any]) -> list[Any]:
    count = len(before)
    if not count or (len(after) >= count and after[count - 1] is before[-1]):
        return after[count:]
    known = set(before)
    return [each for each in after if each not in known]
