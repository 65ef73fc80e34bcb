"""A game's pymunk space: what each prefab added to it, and putting that in and out."""

import contextlib
import functools
import itertools
import math
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pymunk

from .._errors import UsageError
from .._types import Sprite
from . import chipmunk, parts_api
from .approximate import ApproximateSolver
from .exact import ExactSolver
from .joints import is_solvable
from .raw_shapes import ShapeWatch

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


def new_shape_watch() -> ShapeWatch:
    return ShapeWatch(reads_memory=lambda: solver_class() is ExactSolver)


def launch(body: pymunk.Body, velocity: tuple[float, float]) -> None:
    """Start a body afresh. What was pending when it left the space is in no saved state."""
    body.velocity, body.angular_velocity = velocity, 0
    body.force, body.torque = (0, 0), 0
    pymunk.Body.update_position(body, 0)  # Drops the push out of its last overlap.


class Physics:
    """`World.space`, as a plain pymunk Space or through Arcade's engine.

    A shape or joint whose body is missing here, or that cannot be solved here, is *parked*: kept
    out of the space until that changes.
    """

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
        self._engine_sprites: dict[pymunk.Body, Sprite] = {}
        # What prefabs have added, numbered in that order.
        self._claimed: dict[Part, int] = {}
        self._numbers = itertools.count()
        self._parked: set[Part] = set()
        # Every body that was ever claimed, dead ones too.
        self._networked: weakref.WeakSet[pymunk.Body] = weakref.WeakSet()
        # The mass, moment and centre of gravity of each dynamic body that is an obstacle for now.
        self._masses: dict[pymunk.Body, tuple[float, float, Any]] = {}
        self._after_step: list[Callable[[], None]] = []
        self._joint_count = 0

    @property
    def locked(self) -> bool:
        return chipmunk.is_locked(self.space)

    def step(self, dt: float, repeatable: bool) -> list[tuple[Any, float, float, float]]:
        if self._masses and self._joint_count != chipmunk.joint_count(self.space):
            self.refit(list(self.space.constraints))  # A tick may have tied two obstacles together.
            self._joint_count = chipmunk.joint_count(self.space)
        moved = self.solver.step(dt, repeatable)
        waiting, self._after_step = self._after_step, []
        for change in waiting:
            change()
        return moved

    @contextlib.contextmanager
    def noting_additions(self) -> Iterator[list[Part]]:
        """The list fills with what is passed to `space.add` meanwhile."""
        added: list[Part] = []
        attributes = vars(self.space)
        outer = attributes.get("add")

        def add(*parts: Part) -> None:
            type(self.space).add(self.space, *parts)
            added.extend(parts)

        attributes["add"] = add
        try:
            yield added
        finally:
            del attributes["add"]
            if outer is not None:
                attributes["add"] = outer

    def unclaimed(self, added: list[Part] | None) -> list[Part]:
        """Of `added`, or of the whole space, what is in it and belongs to no prefab."""
        space = self.space
        parts: list[Any] = (
            [*space.bodies, *space.shapes, *space.constraints] if added is None else added
        )
        fresh = [part for part in dict.fromkeys(parts) if part not in self._claimed]
        return fresh if self.locked else self._present(fresh)

    def claim(self, parts: list[Part], key: int) -> None:
        self._claimed.update(zip(parts, self._numbers, strict=False))
        self._networked.update(part for part in parts if isinstance(part, pymunk.Body))
        shapes = [part for part in parts if isinstance(part, pymunk.Shape)]
        self.solver.name_shapes(shapes, key)
        self.solver.name_joints(_joints_among(parts), key)
        for shape in shapes:
            parts_api.free_before_its_body(shape)

    def forget(self, parts: list[Part]) -> None:
        """Withdraw them for good."""
        if self._is_put_off(self.forget, parts):
            return
        self.withdraw(parts)
        for part in parts:
            self._claimed.pop(part, None)
            if isinstance(part, pymunk.Body):
                self._masses.pop(part, None)
                self._parked -= {each for each in _held_by(part) if each not in self._claimed}
        self.solver.forget_shapes(part for part in parts if isinstance(part, pymunk.Shape))
        self.solver.forget_joints(_joints_among(parts))

    def withdraw(self, parts: list[Part]) -> None:
        """Take these out of the space. What else hangs on their bodies is parked."""
        if self._is_put_off(self.withdraw, parts):
            return
        bodies = [part for part in parts if isinstance(part, pymunk.Body)]
        hanging = self._present([each for body in bodies for each in _held_by(body)])
        self._parked.update(hanging)
        self._parked.difference_update(parts)
        leaving = self._in_order([*hanging, *self._present(parts)])
        self.space.remove(*sorted(leaving, key=lambda part: isinstance(part, pymunk.Body)))

    def restore(self, parts: list[Part]) -> None:
        """Undo `withdraw`."""
        if self._is_put_off(self.restore, parts):
            return
        present = set(self._present(parts))
        bodies = [part for part in parts if isinstance(part, pymunk.Body)]
        others = [part for part in parts if not isinstance(part, pymunk.Body)]
        self.space.add(*(body for body in bodies if body not in present))
        self._parked.update(part for part in others if part not in present)
        self.refit([*others, *(each for body in bodies for each in _held_by(body))])

    def refit(self, parts: list[Part]) -> None:
        """Park or unpark these shapes and joints, by what their bodies are now."""
        if self._is_put_off(self.refit, parts):
            return
        for joint in self._present(_joints_among(parts)):
            if not self._fits(joint):
                self.space.remove(joint)
                self._parked.add(joint)
        for part in self._in_order(self._parked.intersection(parts)):
            if self._fits(part):
                self._parked.remove(part)
                self.space.add(part)

    def hand_over(self, parts: list[Part], sprites: list[Sprite], to: "Physics") -> None:
        """Move these to another space, and these sprites to its engine. Neither may be locked."""
        bodies = [part for part in parts if isinstance(part, pymunk.Body)]
        parts = self._in_order([*parts, *(shape for body in bodies for shape in body.shapes)])
        in_use = self.in_use(parts)
        to._claimed.update(
            zip(filter(self._claimed.__contains__, parts), to._numbers, strict=False)
        )
        ends = [end for joint in _joints_among(parts) for end in (joint.a, joint.b)]
        to._networked.update(body for body in (*bodies, *ends) if body in self._networked)
        to._masses.update((body, self._masses[body]) for body in bodies if body in self._masses)
        entries = [(sprite, self.release(sprite)) for sprite in sprites]
        self.forget(parts)
        for part in parts:
            if isinstance(part, pymunk.Shape) and part.body is self.space.static_body:
                part.body = to.space.static_body
                parts_api.free_before_its_body(part)
        for sprite, entry in entries:
            if entry is not None and self.engine is not None and to.engine is not None:
                _renumber(entry.shape, self.engine.collision_types, to.engine.collision_types)
                to.reinstate(sprite, entry)
        to.restore([part for part in parts if part in in_use])

    def in_use(self, parts: Sequence[Part]) -> set[Part]:
        """Those that the game has not taken out of the space itself."""
        return {*self._present(parts), *self._parked.intersection(parts)}

    def is_waiting(self, part: Part) -> bool:
        """Whether it is a joint that is parked while an end is carried or its owner is away."""
        if not (isinstance(part, pymunk.Constraint) and part in self._parked):
            return False
        return all(end in self._claimed or end not in self._networked for end in (part.a, part.b))

    def unsolvable_joints(self) -> list[pymunk.Constraint]:
        """Those that are parked only because nothing here can move their bodies."""
        return [joint for joint in _joints_among(self._parked) if self._has_both_ends(joint)]

    def set_type(self, body: pymunk.Body, body_type: int) -> None:
        """Make a dynamic body an obstacle of this type, or dynamic again. Others do not change."""
        if self._is_put_off(self.set_type, body, body_type):
            return
        if body.body_type == pymunk.Body.DYNAMIC != body_type:
            self._masses[body] = body.mass, body.moment, body.center_of_gravity
        if body in self._masses and body.body_type != body_type:
            # Asleep, it would stay in its group, and Chipmunk aborts when such a group wakes.
            # And the contacts of those that sleep on it would be lost, and outlive their bodies.
            parts_api.wake_around(body)
            joints = self._present(list(body.constraints))
            self.space.remove(*joints)
            self._parked.update(joints)
            parts_api.set_body_type(body, body_type)
            if body_type == pymunk.Body.DYNAMIC:
                body.mass, body.moment, body.center_of_gravity = self._masses.pop(body)
            self.refit(list(body.constraints))
        if body_type != pymunk.Body.DYNAMIC and body.body_type != pymunk.Body.STATIC:
            body.velocity, body.angular_velocity = (0, 0), 0

    def place(self, body: pymunk.Body, x: float, y: float, radians: float | None = None) -> None:
        if radians is not None:
            body.angle = radians
        body.position = x, y
        if body.space is not None and not self.locked:
            self.space.reindex_shapes_for_body(body)

    def body_of(self, sprite: Sprite) -> pymunk.Body | None:
        found = self.engine.sprites.get(sprite) if self.engine is not None else None
        return found.body if found else None

    def engine_sprite(self, body: pymunk.Body | None) -> Sprite | None:
        """The sprite that Arcade's engine keeps for a body, if any."""
        if self.engine is None or body is None or body is self.space.static_body:
            return None
        for sprite, entry in reversed(self.engine.sprites.items()):
            if entry.body in self._engine_sprites:
                break
            self._engine_sprites[entry.body] = sprite
        return self._engine_sprites.get(body)

    def release(self, sprite: Sprite) -> Any:
        """Take a sprite from Arcade's engine, which fails if it or its body has left already.

        The result is for `reinstate`.
        """
        if self.engine is None or self.engine not in getattr(sprite, "physics_engines", ()):
            return None
        sprite.physics_engines.remove(self.engine)
        entry = self.engine.sprites.pop(sprite, None)
        if entry is not None:
            self._engine_sprites.pop(entry.body, None)
            self.withdraw([entry.body])
            if sprite in self.engine.non_static_sprite_list:
                self.engine.non_static_sprite_list.remove(sprite)
        return entry

    def reinstate(self, sprite: Sprite, entry: Any) -> None:
        if self.engine is not None and entry is not None and sprite not in self.engine.sprites:
            self.engine.sprites[sprite] = entry
            sprite.register_physics_engine(self.engine)
            if entry.body.body_type != pymunk.Body.STATIC:
                self.engine.non_static_sprite_list.append(sprite)

    def _is_put_off(self, change: Callable[..., None], *args: object) -> bool:
        """Inside a collision handler the space cannot change, so that waits for the step's end."""
        if self.locked:
            self._after_step.append(functools.partial(change, *args))
        return self.locked

    def _present(self, parts: Sequence[Part]) -> list[Part]:
        return [part for part in parts if parts_api.is_in_space(part)]

    def _in_order(self, parts: Iterable[Part]) -> list[Part]:
        return sorted(dict.fromkeys(parts), key=lambda part: self._claimed.get(part, math.inf))

    def _fits(self, part: Any) -> bool:
        if isinstance(part, pymunk.Shape):
            return part.body is not None and part.body.space is not None
        return self._has_both_ends(part) and is_solvable(part)

    def _has_both_ends(self, joint: pymunk.Constraint) -> bool:
        # A static body that a game has made just to hang a joint on is never in the space.
        ends = joint.a, joint.b
        return not any(end.space is not self.space and end in self._networked for end in ends)


def _renumber(shape: pymunk.Shape, names: list[str], new_names: list[str]) -> None:
    """Each of Arcade's engines numbers collision types in the order in which it met them."""
    if shape.collision_type < len(names):
        if (name := names[shape.collision_type]) not in new_names:
            new_names.append(name)
        shape.collision_type = new_names.index(name)


def _held_by(body: pymunk.Body) -> list[Part]:
    return [*body.shapes, *body.constraints]


def _joints_among(parts: Iterable[Part]) -> list[pymunk.Constraint]:
    return [part for part in parts if isinstance(part, pymunk.Constraint)]
