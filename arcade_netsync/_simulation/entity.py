"""An entity is the library's record of one attached sprite. Each side adds to it in a subclass."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import pymunk

from .._errors import UsageError
from .._game.components import BuiltIn, Predicted
from .._game.custom import ComponentHost
from .._game.peer import Peer
from .._held_errors import HeldErrors
from .._physics.approximate import Tracked
from .._physics.shapes import ShapeSettings
from .._physics.space import Part, Physics
from .._types import GameSprite, Raw, Sprite, SpriteList, StepFunction
from .layout import layout_of
from .membership import Membership, membership_of
from .poses import Point, Pose
from .stored import quick_name

if TYPE_CHECKING:
    from typing_extensions import Self

C = TypeVar("C", bound=BuiltIn)

WORLD_ID = 1
# Prefabs are numbered from 1. This number stands for a peer, so that names travel like sprites.
PEER_SOURCE = 0
# Keys below this are ids; keys from here up are derived from another key.
_DERIVED = 1 << 41


class EntityHost(Protocol):
    """The simulation that an entity is in, for calls that start from a sprite."""

    @property
    def is_server(self) -> bool: ...

    @property
    def world(self) -> Any: ...

    @property
    def spaces(self) -> Any: ...

    @property
    def carrying(self) -> Any: ...

    @property
    def zones(self) -> Any: ...

    @property
    def errors(self) -> HeldErrors: ...

    def killed(self, entity: Any) -> None: ...

    def teleport(self, entity: Any, position: Point) -> None: ...


class Marker:
    """Stands in for the sprite of what has none: the World, a peer, a bare body."""

    position = velocity = (0.0, 0.0)
    angle = change_angle = 0.0

    def __init__(self) -> None:
        self.sprite_lists: list[SpriteList] = []

    def remove_from_sprite_lists(self) -> None:
        pass

    kill = remove_from_sprite_lists


class Mount(NamedTuple):
    """What `set_parent` set: the parent's key, and the offset."""

    parent: int
    x: float
    y: float


@dataclass
class Contents:
    """What a prefab made besides attached sprites. Its root has it."""

    scenery: list[Membership] = field(default_factory=list)
    # Each list that it added to, with its own sprites there in their order.
    by_list: dict[SpriteList, list[Membership]] = field(default_factory=dict)
    # Unattached sprites that were there before, each with a list that the prefab added it to.
    borrowed: list[tuple[Sprite, SpriteList]] = field(default_factory=list)
    # Static bodies, shapes and joints.
    parts: list[Part] = field(default_factory=list)
    joints: list[pymunk.Constraint] = field(default_factory=list)
    # Each shape, with its settings as the prefab left them.
    shapes: dict[pymunk.Shape, ShapeSettings] = field(default_factory=dict)
    # Calls to `set_parent` that wait for the sprites to be in the match.
    mounts: list[tuple[object, object, object]] = field(default_factory=list)
    # Which dice it rolled. They serve warnings, so are noted only for its first run.
    used_dice: bool = False
    used_random_module: bool = False


@dataclass
class Follower:
    """How a sprite follows a body that can move."""

    tracked: Tracked
    # The body's mass and moment, as its prefab left them.
    built_mass: tuple[float, float]
    # The body's angle when the sprite last took it.
    radians: float = 0.0
    # Arcade's engine, if the sprite wants to hear from it through `pymunk_moved`.
    listens_to: Any = None


class Entity:
    """What the server and a client both know of a sprite."""

    # The zone that it is in, and that zone's space if it is not the World's. See `zones.py`.
    zone: Any = None
    own_physics: Physics | None = None
    # On the server: whether no client has its zone, so that snapshots leave it out.
    is_dormant = False
    # For a zone's part, which may leave it: the shapes of its body. Other parts' are their root's.
    own_shapes: dict[pymunk.Shape, ShapeSettings] | None = None

    def __init__(self, host: EntityHost, sprite: GameSprite, owner: Peer | None) -> None:
        self.host = host
        self.sprite = sprite
        # What has the fields: the sprite, its `custom`, or the World.
        self.holder = sprite
        # Runs the game's own components, if it has any.
        self.custom: ComponentHost | None = None
        self.turns = hasattr(sprite, "change_angle")
        self._position_name = quick_name(sprite, "position")
        self._angle_name = quick_name(sprite, "angle")
        self.set_components({})
        # What each component keeps for this sprite.
        self.records: dict[type, Any] = {}
        self.label = ""

        # The server counts ids up. The key names a sprite before its id is known.
        self.id = self.key = 0
        # A client's count of its own spawns, which gives their order until they have ids.
        self.foreseen = 0
        # Its place in snapshots, while it is in them.
        self.slot = -1
        # A root was returned by a prefab. Whatever else the prefab attached is its parts.
        self.root: Self | None = None
        self.parts: list[Self] = []
        self.contents: Contents | None = None
        # For a root, its prefab's number and raw arguments. For a part, minus its place.
        self.source = 0
        self.arguments: list[Raw] = []

        self.owner = owner
        # The owner, or for an unowned sprite that a step function spawned, whoever predicted that.
        self.predictor: Peer | None = None
        # For a root: whether it is a bullet or the like, which stands for no player.
        self.is_shot = False
        # What a client has in place of a secret: the raw values that its prefab left.
        self.blanks: dict[int, Raw] = {}
        # Whether it is in its lists and the space, and whether ticks on this machine move it.
        self.present = self.simulated = True
        # Whether the game has taken it out of its last list, so that it is stepped no more.
        self.cleared = False

        self.body: Any = None
        self.follower: Follower | None = None
        # Its Simple or Platformer engine.
        self.engine: Any = None
        self.mount: Mount | None = None
        self.teleports = self.spawned = 0
        # The owner's last input, kept only where others predict with it.
        self.last_input: bytes | None = None
        # What `state.py` last made of it, and last read for it, each after what it came from.
        self.last_saved: tuple[object, bytes, int] = None, b"", 0
        self.last_restored: tuple[bytes | None, Any] = None, None

    def set_components(self, components: dict[type, BuiltIn]) -> None:
        self.components = components
        self.layout = layout_of(components.values())
        self.traits = self.layout.traits
        predicted = self.component(Predicted)
        self.step: StepFunction | None = predicted._step if predicted else None

    def component(self, kind: type[C]) -> C | None:
        return self.components.get(kind)  # type: ignore[return-value]

    @property
    def active(self) -> bool:
        return self.present and self.simulated

    @property
    def is_steered(self) -> bool:
        """Whether one player's client predicts it."""
        return self.traits.predicted and self.predictor is not None

    @property
    def is_of_a_zone(self) -> bool:
        """Whether it is a zone, or a part of one that has changed neither zones nor hands."""
        root = self.root or self
        return self.zone is root and self.owner is root.owner

    @property
    def has_sprite(self) -> bool:
        return type(self.sprite) is not Marker

    @property
    def membership(self) -> Membership:
        membership: Membership = self.sprite.sprite_lists
        return membership

    @property
    def physics(self) -> Physics | None:
        """The space that it is in."""
        physics: Physics | None = self.host.spaces.of(self)
        return physics

    @property
    def shapes(self) -> dict[pymunk.Shape, ShapeSettings]:
        """Those that it answers for, each with its settings as the prefab left them."""
        return self.contents.shapes if self.contents else self.own_shapes or {}

    def physics_parts(self) -> list[Part]:
        """Its body, and what its prefab added to the space."""
        others = self.contents.parts if self.contents else self.shapes
        return [*filter(None, [self.body]), *others]

    @property
    def pose(self) -> Pose:
        sprite = self.sprite
        x, y = getattr(sprite, self._position_name)
        return x, y, getattr(sprite, self._angle_name) if self.turns else 0.0

    def set_pose(self, x: float, y: float, angle: float) -> None:
        self.sprite.position = x, y
        if self.turns:
            self.sprite.angle = angle

    def follow_body(self, x: float, y: float, radians: float) -> None:
        self.sprite.position = x, y
        follower = self.follower
        # A body that never turns leaves the sprite's angle to the game, to aim with.
        if follower is not None and radians != follower.radians and self.turns:
            follower.radians = radians
            self.sprite.angle = -math.degrees(radians)

    def note_listed(self, is_listed: bool, by_itself: bool) -> None:
        """A sprite that is no shot may hide in its own step function, to come back later."""
        self.cleared = not is_listed and (not by_itself or (self.root or self).is_shot)

    def shoots(self, spawned: Entity) -> bool:
        """What a step function spawns is a shot, unless it is the next life of a player."""
        root = self.root or self
        return root.is_shot or root.source != spawned.source

    def family(self) -> list[Self]:
        return [self, *self.parts]

    @property
    def moves_alone(self) -> bool:
        """Whether it can go to another zone. A part goes with its root, unless that is a zone."""
        root = self.root
        return not self.traits.is_zone and (not root or root.id == WORLD_ID or root.traits.is_zone)

    @property
    def has_left_its_level(self) -> bool:
        """Whether a zone's prefab attached it, and it is elsewhere now. It can outlive that."""
        return self.root is not None and self.root.traits.is_zone and self.zone is not self.root

    def memberships(self) -> list[Membership]:
        """Its own, its parts' and its scenery's."""
        scenery = self.contents.scenery if self.contents else []
        return [*(each.membership for each in self.family()), *scenery]

    def on_kill(self) -> None:
        """Stands in for the sprite's `remove_from_sprite_lists`."""
        with self.host.errors.holding():
            self.host.killed(self)


def entity_or_none(sprite: object) -> Any:
    membership = membership_of(sprite)
    return None if membership is None else membership.entity


def zone_of(sprite: object) -> Any:
    """The entity of its zone, or None. Scenery is in the zone of the prefab that made it."""
    membership = membership_of(sprite)
    holder = None if membership is None else membership.entity or membership.maker
    return None if holder is None else holder.zone


def entity_of(sprite: object, caller: str) -> Any:
    entity = entity_or_none(sprite)
    if entity is None:
        raise UsageError(f"{caller}() takes a sprite that was attached or spawned, not {sprite!r}.")
    return entity


def derived_key(parent: int, number: int) -> int:
    """A key that the server and a predicting client both arrive at, with no word between them."""
    mixed = (parent * 0x9E3779B97F4A7C15 + number) & (1 << 64) - 1
    mixed = ((mixed ^ mixed >> 31) * 0xBF58476D1CE4E5B9) & (1 << 64) - 1
    return _DERIVED | (mixed ^ mixed >> 32) & _DERIVED - 1
