"""Saving pymunk's spaces, bodies, shapes and joints.

Of one that a prefab made, only the settings that have changed since are stored. They are read as
the save is written, which in a large match is a few ticks after the rest.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pymunk

from .._errors import Malformed
from .._physics import joints, shapes
from .._physics.approximate import require_sane
from .._physics.parts_api import is_in_space, set_body_type
from .._types import Memo, Raw, Value
from .kind import Gap, Reader, ThingKind, Turn, Writer, all_found, pairs
from .objects import ObjectKind

Settings = dict[str, Value]

_MASS = "body_type", "mass", "moment", "center_of_gravity"
_MOTION = "angle", "position", "velocity", "angular_velocity", "force", "torque"
_SPACE = (
    *joints.SPACE_MEASURES,
    *("iterations", "idle_speed_threshold", "sleep_time_threshold"),
    *("collision_slop", "collision_bias"),
)
# More would hold a tick up for seconds.
_MOST_ITERATIONS = 10_000


class PartKind(ThingKind):
    """Its settings, the game's own attributes, and the things that it is linked to."""

    # Clients have only those that a prefab made, so it is worth running that prefab.
    is_makeable = False

    def __init__(self, cls: type) -> None:
        self._own = ObjectKind(cls)

    def settings(self, thing: Any) -> Settings:
        raise NotImplementedError

    def change(self, thing: Any, settings: Settings) -> None:
        raise NotImplementedError

    def links(self, thing: Any) -> Iterable[Value]:
        return ()

    def plain(self, thing: Any) -> Iterable[Value]:
        return [name for name in thing.__dict__ if name[0] != "_"]

    def held(self, thing: Any) -> Iterable[Value]:
        own = [value for name, value in thing.__dict__.items() if name[0] != "_"]
        own += self.links(thing)
        return own

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return ((f".{name}", getattr(thing, name)) for name in self.plain(thing))

    def at_birth(self, thing: Any) -> Memo:
        return self.settings(thing)

    def changes(self, out: Writer, thing: Any, born: Memo) -> Settings:
        return {n: v for n, v in self.settings(thing).items() if born is None or v != born.get(n)}

    def write(
        self, out: Writer, thing: Any, plain: list[Value], held: list[Value], born: Memo
    ) -> Sequence[Raw] | None:
        changes = self.changes(out, thing, born)
        if born is not None and not (changes or plain or self.turn is Turn.SPACES):
            return None
        return [
            [each for name, value in changes.items() for each in (name, out.value(value))],
            self._own.write_attributes(out, plain, held[: len(plain)], None),
            *(out.values(held[len(plain) :]) if born is None or self.turn is Turn.SPACES else ()),
        ]

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        self.change(thing, _settings_in(source, record))
        own = [each for pair in pairs(record[1]) if pair[0][0] != "_" for each in pair]
        self._own.fill(source, thing, own)


class BodyKind(PartKind):
    """A body. The motion of a networked one is saved with its contacts, in `sections.py`."""

    turn = Turn.BODIES

    def settings(self, thing: Any) -> Settings:
        return _measured(thing, (*_MASS, *_MOTION))

    def changes(self, out: Writer, thing: Any, born: Memo) -> Settings:
        if born is None or not out.is_stepped(thing):
            return super().changes(out, thing, born)
        return {n: v for n, v in _measured(thing, _MASS).items() if v != born[n]}

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        if not set(record[0][::2]).issuperset(_MASS):
            return Gap.MISSING
        body = object.__new__(cls)
        pymunk.Body.__init__(body, 1, 1)
        return body

    def change(self, thing: Any, settings: Settings) -> None:
        if "body_type" in settings:
            kinds = pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC, pymunk.Body.STATIC
            set_body_type(thing, kinds[kinds.index(settings["body_type"])])
        if thing.body_type == pymunk.Body.DYNAMIC:
            mass, moment = settings.get("mass", thing.mass), settings.get("moment", thing.moment)
            # Chipmunk aborts on these. Shapes with a density give the mass when they are added.
            if 0 < mass < math.inf and moment > 0:
                thing.mass, thing.moment = mass, moment
            elif thing.space is not None:
                raise Malformed("a body with no mass")
        for name in ("center_of_gravity", *_MOTION):
            if name in settings:
                value = settings[name]
                require_sane(value if type(value) is tuple else [value])
                setattr(thing, name, value)
        if thing.space is not None and settings:
            thing.space.reindex_shapes_for_body(thing)


class ShapeKind(PartKind):
    """A shape, and its body."""

    turn = Turn.SHAPES_AND_JOINTS

    def settings(self, thing: Any) -> Settings:
        found = shapes.settings_of(thing)
        del found[shapes.REMOVED]
        return found

    def links(self, thing: Any) -> Iterable[Value]:
        return [thing.body]

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        body = source.value(record[2]) if record[2:] else Gap.MISSING
        if not (body is None or isinstance(body, pymunk.Body)):
            return Gap.MISSING
        shape = object.__new__(cls)
        if issubclass(cls, pymunk.Circle):
            pymunk.Circle.__init__(shape, body, 1)
        elif issubclass(cls, pymunk.Segment):
            pymunk.Segment.__init__(shape, body, (0, 0), (1, 0), 1)
        else:
            pymunk.Poly.__init__(shape, body, [(0, 0), (1, 0), (0, 1)])
        return shape

    def change(self, thing: Any, settings: Settings) -> None:
        shapes.check_changes(thing, settings)
        shapes.change_shape(thing, settings)


class JointKind(PartKind):
    """A joint, and its two bodies."""

    turn = Turn.SHAPES_AND_JOINTS

    def settings(self, thing: Any) -> Settings:
        return _measured(thing, joints.measure_names(thing))

    def links(self, thing: Any) -> Iterable[Value]:
        return thing.a, thing.b

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        ends = all_found(source, record[2:])
        if len(ends) != 2 or ends[0] is ends[1]:
            return Gap.MISSING
        return joints.blank_joint(cls, *ends)

    def change(self, thing: Any, settings: Settings) -> None:
        names = tuple(name for name in joints.measure_names(thing) if name in settings)
        joints.set_measures(thing, names, tuple(settings[name] for name in names))


class SpaceKind(PartKind):
    """A space, and all that is in it."""

    turn = Turn.SPACES

    def settings(self, thing: Any) -> Settings:
        return _measured(thing, _SPACE)

    def plain(self, thing: Any) -> Iterable[Value]:
        return ()

    def held(self, thing: Any) -> Iterable[Value]:
        return thing.static_body, *thing.bodies, *thing.shapes, *thing.constraints

    def members(self, thing: Any) -> Iterator[tuple[str, Value]]:
        return iter([(".static_body", thing.static_body)])

    def make(self, source: Reader, cls: Any, record: list[Raw]) -> Any:
        space = object.__new__(cls)
        pymunk.Space.__init__(space)
        source.bind(record[2], space.static_body)
        return space

    def change(self, thing: Any, settings: Settings) -> None:
        if not 0 < settings.get("iterations", 1) <= _MOST_ITERATIONS:
            raise Malformed("too many iterations")
        names = tuple(name for name in _SPACE if name in settings)
        if settings.get("sleep_time_threshold") == math.inf:
            thing.sleep_time_threshold = math.inf
        joints.set_measures(thing, names, tuple(settings[name] for name in names))

    def fill(self, source: Reader, thing: Any, record: list[Raw]) -> None:
        self.change(thing, _settings_in(source, record))
        saved = dict.fromkeys(all_found(source, record[3:]))
        saved.pop(thing.static_body, None)
        # Chipmunk can hang on a shape or joint whose body is not in the space.
        wanted = {
            part: None
            for part in saved
            if all(b in saved or b.body_type == pymunk.Body.STATIC for b in _bodies_under(part))
        }
        for part in (*thing.constraints, *thing.shapes, *thing.bodies):
            if part not in wanted and not source.is_new(part):
                # What is new to the game cannot stay in the space without its body.
                hanging = [*part.constraints, *part.shapes] if isinstance(part, pymunk.Body) else []
                thing.remove(*(e for e in hanging if is_in_space(e) and source.is_new(e)), part)
        for part in wanted:
            if not is_in_space(part):
                thing.add(part)


def _bodies_under(part: Any) -> list[pymunk.Body]:
    if isinstance(part, pymunk.Constraint):
        return [part.a, part.b]
    return [part.body] if isinstance(part, pymunk.Shape) else []


def _measured(thing: Any, names: tuple[str, ...]) -> Settings:
    return dict(zip(names, joints.measure(thing, names), strict=True))


def _settings_in(source: Reader, record: list[Raw]) -> Settings:
    return {name: source.value(raw) for name, raw in pairs(record[0])}
