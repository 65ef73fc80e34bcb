"""An entity is the library's record of one attached sprite."""

from __future__ import annotations

import enum
import functools
import math
import weakref
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from .._errors import UsageError
from .._game.components import Field, Interest
from .._game.peer import Peer
from .._game.rules import describe_field
from .._game.values import detached
from .._physics.approximate import Tracked

if TYPE_CHECKING:
    from .simulation import Simulation

WORLD_ID = 1
# Keys below this are ids; keys from here up are derived from a parent's key.
_DERIVED = 1 << 41

# These always travel as the pose, so listing them changes nothing.
_POSE_NAMES = "position", "center_x", "center_y", "angle"

Pose = tuple[float, float, float]


class Shown(enum.IntEnum):
    """How a sprite is drawn on a client."""

    AS_IT_ARRIVES = 0
    INTERPOLATED = 1
    EXTRAPOLATED = 2


class Marker:
    """Stands in for the sprite of what has none: the World, a peer, a bare body."""

    position = velocity = (0.0, 0.0)
    angle = change_angle = 0.0
    sprite_lists = ()

    def remove_from_sprite_lists(self) -> None:
        pass

    kill = remove_from_sprite_lists


class Layout:
    """The components and attributes of a sprite, shared by all sprites that have the same."""

    def __init__(
        self,
        fields: tuple[tuple[str, Field], ...],
        state: tuple[str, ...],
        predicted: bool,
        everyone: bool,
        shown: Shown,
        limit: float,
        lag_compensated: bool,
    ) -> None:
        options = dict(fields)
        self.names = tuple(n for n in dict.fromkeys([*options, *state]) if n not in _POSE_NAMES)
        self.fields = [options.get(name, Field()) for name in self.names]
        self.private = frozenset(n for n, each in enumerate(self.fields) if each.owner_only)
        self.server_only = [n for n, name in enumerate(self.names) if name not in state]
        self.predicted, self.everyone = predicted, everyone
        self.shown, self.limit, self.lag_compensated = shown, limit, lag_compensated
        self.read = _reader(self.names)
        self.contents = "; ".join(
            describe_field(n, f) for n, f in zip(self.names, self.fields, strict=True)
        )
        traits = [
            *["Predicted(everyone=True)" if everyone else "Predicted"] * predicted,
            *[shown.name.title()] * bool(shown),
            *["LagCompensated"] * lag_compensated,
            *(f"state {name}" for name in state),
        ]
        self.description = "; ".join(filter(None, [self.contents, *traits]))
        self.checksum = zlib.crc32(self.description.encode())


def _reader(names: tuple[str, ...]) -> Callable[[Any], tuple[Any, ...]]:
    if len(names) > 1:
        return attrgetter(*names)
    if not names:
        return lambda sprite: ()
    read = attrgetter(names[0])
    return lambda sprite: (read(sprite),)


layout_of = functools.lru_cache(maxsize=1024)(Layout)


def write_attribute(target: Any, name: str, value: Any) -> None:
    """`setattr` for a name that may have dots in it."""
    path, _, last = name.rpartition(".")
    setattr(attrgetter(path)(target) if path else target, last, value)


def derived_key(parent: int, number: int) -> int:
    """A key that the server and a predicting client both arrive at, with no word between them."""
    mixed = (parent * 0x9E3779B97F4A7C15 + number) & (1 << 64) - 1
    mixed = ((mixed ^ mixed >> 31) * 0xBF58476D1CE4E5B9) & (1 << 64) - 1
    return _DERIVED | (mixed ^ mixed >> 32) & _DERIVED - 1


@dataclass(eq=False)
class Entity:
    simulation: Simulation
    sprite: Any
    layout: Layout
    step: Callable[[Any, Any, float], object] | None = None
    interest: Interest | None = None
    # The server counts ids up. The key is what names a sprite before its id is known.
    id: int = 0
    key: int = 0
    slot: int = -1
    label: str = ""
    # A root was returned by a prefab. Whatever else the prefab attached is its children.
    root: Entity | None = None
    children: list[Entity] = field(default_factory=list)
    source: int = 0
    # For a root: its prefab's arguments, then its exact position and its seed where those matter.
    origin: Any = None
    owner: Peer | None = None
    # The owner, or for an unowned sprite that a step function spawned, whoever predicted that.
    predictor: Peer | None = None
    alive: bool = True
    # Whether ticks on this machine move it.
    simulated: bool = True
    teleports: int = 0
    spawned: int = 0
    # The owner's last input, kept only where others predict with it.
    last_input: bytes | None = None
    engine: Any = None
    body: Any = None
    tracked: Tracked | None = None
    body_angle: float = 0.0
    # Arcade's engine, if the sprite wants to hear from it through `pymunk_moved`.
    listens_to: Any = None
    # What the prefab made besides attached sprites: scenery, and parts of the space.
    scenery: list[Any] = field(default_factory=list)
    parts: list[Any] = field(default_factory=list)
    # For rewinds: its shapes since each snapshot at which they changed.
    outlines: list[tuple[int, Any]] = field(default_factory=list)

    # The rest is for clients only.
    # While hidden: each sprite with the lists that it was in, and the parts taken from the space.
    stowed: tuple[list[Any], list[Any]] | None = None
    # What its body was before it became an obstacle.
    dynamics: Any = None
    # Its fields as the library last left them, to catch writes by the game.
    written: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        self.turns = hasattr(self.sprite, "change_angle")
        self.shown = self.layout.shown
        # What has the fields: the sprite, except for the World's own entity.
        self.holder = self.sprite

    @property
    def active(self) -> bool:
        return self.alive and self.simulated and self.stowed is None

    @property
    def pose(self) -> Pose:
        sprite = self.sprite
        x, y = sprite.position
        return x, y, sprite.angle if self.turns else 0.0

    def set_pose(self, x: float, y: float, angle: float) -> None:
        self.sprite.position = x, y
        if self.turns:
            self.sprite.angle = angle

    def follow_body(self, x: float, y: float, radians: float) -> None:
        self.sprite.position = x, y
        # A body that never turns leaves the sprite's angle to the game, to aim with.
        if radians != self.body_angle and self.turns:
            self.body_angle, self.sprite.angle = radians, -math.degrees(radians)

    def note_written(self) -> None:
        self.written = detached(self.layout.read(self.holder))

    def check_unwritten(self) -> None:
        """Fail if the game, on a client, has changed a field that it does not predict."""
        layout, current = self.layout, self.layout.read(self.holder)
        if current == self.written:
            return
        for number in layout.server_only if self.simulated else range(len(current)):
            now, then = current[number], self.written[number]
            if now != then and repr(now) != repr(then):
                advice = ", or list it in Predicted's state too" if self.simulated else ""
                raise UsageError(
                    f"A client changed {layout.names[number]!r} of {self.label}, which only the "
                    f"server may write. Put the change under `if self.is_server:`{advice}."
                )

    def family(self) -> list[Entity]:
        return [self, *(child for child in self.children if child.alive)]

    def on_kill(self) -> None:
        """Stands in for the sprite's `remove_from_sprite_lists`."""
        if self.alive:
            self.simulation.killed(self)
        else:
            type(self.sprite).remove_from_sprite_lists(self.sprite)


# By the sprite's identity. An entity holds its sprite, so no identity here is ever stale.
entities_by_sprite: weakref.WeakValueDictionary[int, Entity] = weakref.WeakValueDictionary()


def blend(start: Pose, end: Pose, share: float) -> Pose:
    """A pose on the way from `start` to `end`, turning the short way round."""
    turn = (end[2] - start[2] + 180) % 360 - 180
    x, y = start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share
    return x, y, start[2] + turn * share
