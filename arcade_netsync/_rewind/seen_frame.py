"""What a client had on its screen when it gave an input. Each side works it out in a subclass."""

import abc
import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._game.components import Drawing
from .._replication.rings import Floats
from .._replication.sampling import Sampler
from .._simulation.entity import Entity
from .._simulation.poses import Pose
from .._types import Scale, Sprite, Texture
from .._wire.inputs import View
from .targets import Targets

# A hit box may grow this much between two snapshots and still be found.
_GROWTH = 1.25


class Extent(NamedTuple):
    """All that Arcade's collision checks read of a sprite, besides its pose."""

    points: Any
    scale: Scale
    texture: Texture

    @classmethod
    def of(cls, sprite: Sprite) -> "Extent":
        return cls(sprite.hit_box.points, sprite.hit_box.scale, sprite.texture)


class Movers(Targets):
    """The sprites that have moved lately, which a client may therefore see elsewhere."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        super().__init__(entity for entity in entities if entity.has_sprite)
        self.sprites = frozenset(entity.sprite for entity in self.entities)
        self.maybe_live = [e for e in self.entities if e.traits.predicted or e.mount]
        # For those whose hit box has changed lately, the largest reach that a client may have had.
        self.past_reaches: dict[Entity, float] = {}

    @functools.cached_property
    def radii(self) -> Floats:
        past = self.past_reaches
        return np.array([max(reach_of(e.sprite), past.get(e, 0)) * _GROWTH for e in self.entities])

    def remeasure(self) -> None:
        vars(self).pop("radii", None)


class Displaced(NamedTuple):
    """The movers that one client saw away from where they are, and their poses there."""

    movers: Movers
    sprites: frozenset[Any]
    poses: Floats
    # The same places as complex numbers, which is the quickest way to NumPy's distances.
    places: Any


class SeenFrame(abc.ABC):
    """`sampler` may assume that a sprite was there all along; `thorough` may not."""

    def __init__(self, view: View, sampler: Sampler, thorough: Sampler) -> None:
        self.view = view
        self._sampler = sampler
        self._thorough = thorough
        self._displaced: Displaced | None = None

    @abc.abstractmethod
    def movers(self) -> Movers: ...

    @abc.abstractmethod
    def is_live(self, entity: Any) -> bool:
        """Whether the client simulates it and draws it on its own time, or carries it that way."""

    @abc.abstractmethod
    def was_drawn(self, entity: Any) -> bool:
        """Whether it was on that screen, and has not died or been teleported since."""

    @abc.abstractmethod
    def exceptions(self, targets: Targets) -> dict[Entity, Pose]:
        """The targets that were not drawn where their snapshots put them, with their poses."""

    @abc.abstractmethod
    def when_drawing(self, tick: int) -> "SeenFrame":
        """The same screen a moment later, when the player's own sprites are drawn at that tick."""

    @abc.abstractmethod
    def note_check(self, first: Any, second: Any, touched: bool) -> None:
        """Hears of two entities that a collision check has compared on this screen."""

    def extent_of(self, entity: Any) -> Extent:
        return Extent.of(entity.sprite)

    def poses(self, targets: Targets) -> Floats:
        poses = targets.poses(self.view, self._sampler, self._thorough)
        for entity, pose in self.exceptions(targets).items():
            poses[targets.places[entity]] = pose
        return poses

    def displaced(self) -> Displaced:
        movers = self.movers()
        if self._displaced is None or self._displaced.movers is not movers:
            live = [entity.sprite for entity in movers.maybe_live if self.is_live(entity)]
            sprites = movers.sprites.difference(live) if live else movers.sprites
            poses = self.poses(movers)
            self._displaced = Displaced(movers, sprites, poses, poses[:, 0] + 1j * poses[:, 1])
        return self._displaced

    def pose_of(self, entity: Any) -> Pose:
        """Where it counts for a collision. For a live one, or one at rest, that is where it is."""
        displaced = self.displaced()
        if entity.sprite not in displaced.sprites:
            return entity.pose  # type: ignore[no-any-return]
        x, y, angle = displaced.poses[displaced.movers.places[entity]].tolist()
        if entity.traits.drawing == Drawing.AS_IT_ARRIVES:
            # A client keeps the exact place that a prefab gave, and does not round it.
            now = entity.pose
            if math.dist((x, y), now[:2]) < self._sampler.precision and abs(now[2] - angle) < 1:
                return now  # type: ignore[no-any-return]
        return x, y, angle


def reach_of(sprite: Sprite) -> float:
    """The distance from its centre to the farthest corner of its hit box."""
    return reach_of_box(sprite.hit_box)


def reach_of_box(box: Any) -> float:
    """Of a hit box, or of an `Extent`."""
    try:
        reach = _reach(box.points)
    except TypeError:  # Points in lists cannot be a cache's key.
        reach = _reach(tuple(map(tuple, box.points)))
    return reach * float(max(map(abs, box.scale)))


@functools.lru_cache(maxsize=1024)
def _reach(points: tuple[Any, ...]) -> float:
    return max((math.hypot(*point) for point in points), default=0.0)
