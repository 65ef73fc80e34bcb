"""Answers the queries that a game makes inside `World.rewind`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymunk

from .._errors import UsageError
from .._game.past import Hit, Past
from .._replication.rings import Floats
from .._simulation.entity import Entity, zone_of
from .._simulation.poses import Point, Pose, checked_point
from .._simulation.zones import are_apart
from .._types import GameSprite, Raw, Sprite
from .outline import Outline, Outlines, piece_of, place
from .scenery import Scenery, Solid, between

# Takes a ray and the polygons of the sprite nearest to it, for the overlay.
Report = Callable[[list[Raw], Any], None]

_WHOLE_WORLD = (-1e300, -1e300, 1e300, 1e300)


@dataclass
class Moment:
    """The lag-compensated sprites at one moment: most of them rewound, some where they are now."""

    present: list[Any]
    rewound: list[Any]
    poses: Floats
    radii: Floats
    # A rewound entity's shapes then, or None if the player could not have hit it.
    outline: Callable[[Any], Outline | None]

    @classmethod
    def now(cls, entities: list[Any]) -> Moment:
        return cls(entities, [], np.zeros((0, 3)), np.zeros(0), lambda entity: None)


class Rewind(Past):
    """A `Past` made of one moment's targets, and the scenery as it is."""

    def __init__(
        self,
        moment: Moment,
        zone: Entity | None,
        scenery_in: Callable[[Any], Scenery],
        outlines: Outlines,
        report: Report | None,
    ) -> None:
        self._moment = moment
        # The zone that it was made for, and that of the query at hand.
        self._own_zone = self._zone = zone
        self._scenery_in = scenery_in
        self._known_scenery: dict[Entity | None, Scenery] = {}
        self._outlines = outlines
        self._report = report
        self._space: pymunk.Space | None = None
        self._sprites: dict[pymunk.Shape, Sprite] = {}

    def __enter__(self) -> Past:
        return self

    def __exit__(self, *error: object) -> None:
        self._space = None

    def raycast(
        self, start: Point, end: Point, ignore: object = None, *, radius: float = 0
    ) -> Hit | None:
        start, end, skipped = checked_point(start), checked_point(end), self._begin(ignore)
        length = math.dist(start, end)
        targets = self._targets_near(start, end, _size(radius), skipped)
        hit = _first(targets, start, end, radius, skipped)
        stop = between(start, end, hit.distance / length) if hit and length else end
        for solids, reach in self._scenery.along(start, stop, radius):
            wall = _first(solids, start, end, radius, skipped)
            if wall is not None and (hit is None or wall.distance < hit.distance):
                hit = wall
            if hit is not None and hit.distance <= reach:
                break
        if self._report is not None:
            self._report_ray(self._report, start, hit.point if hit else end, skipped)
        return hit

    def overlap_circle(self, center: Point, radius: float, ignore: object = None) -> list[Hit]:
        center = checked_point(center)
        return self._overlaps(
            center, _size(radius), ignore, lambda s: s.point_query(center).distance <= radius
        )

    def overlap_box(
        self,
        center: Point,
        width: float,
        height: float,
        ignore: object = None,
        *,
        angle: float = 0,
    ) -> list[Hit]:
        center, x, y = checked_point(center), _size(width) / 2, _size(height) / 2
        outline = Outline([(pymunk.Poly, ([(-x, -y), (x, -y), (x, y), (-x, y)],), None)])
        ((box, _),) = outline.posed((*center, angle))
        return self._overlaps(center, outline.radius, ignore, lambda shape: _touches(box, shape))

    @property
    def space(self) -> pymunk.Space:
        if self._space is None:
            self._space = pymunk.Space()
            for shape, live, sprite in self._scenery.in_box(_WHOLE_WORLD):
                pose = shape.body.position.x, shape.body.position.y, -math.degrees(shape.body.angle)
                self._copy(Outline([(*piece_of(shape)[:2], live)]), pose, sprite)
            for entity, pose, outline in self._targets():
                self._copy(outline, pose, _sprite(entity))
        return self._space

    def sprite_of(self, shape: pymunk.Shape) -> GameSprite:
        return self._sprites.get(shape)

    @property
    def _scenery(self) -> Scenery:
        if self._zone not in self._known_scenery:
            self._known_scenery[self._zone] = self._scenery_in(self._zone)
        return self._known_scenery[self._zone]

    def _begin(self, ignore: Any) -> set[int]:
        """The ids of the sprites that a query skips. It may have to take its zone from them."""
        given = ignore if hasattr(ignore, "__iter__") else [ignore]
        sprites = [sprite for sprite in given if sprite is not None]
        self._zone = self._own_zone or (zone_of(sprites[0]) if sprites else None)
        return set(map(id, sprites))

    def _can_reach(self, entity: Entity) -> bool:
        lists = entity.membership
        is_unlisted = entity.cleared or (not lists and bool(lists.given))
        return not is_unlisted and not are_apart(self._zone, entity.zone)

    def _copy(self, outline: Outline, pose: Pose, sprite: Sprite) -> None:
        assert self._space is not None
        body, copies = outline.copy()
        place(body, pose)
        for shape, live in copies:
            self._sprites[shape] = sprite
            if live is not None:
                shape.filter, shape.collision_type = live.filter, live.collision_type
        self._space.add(body, *(shape for shape, _ in copies))

    def _targets(self) -> Iterator[tuple[Entity, Pose, Outline]]:
        moment = self._moment
        for entity, pose in zip(moment.rewound, moment.poses.tolist(), strict=True):
            if self._can_reach(entity) and (outline := moment.outline(entity)) is not None:
                yield entity, tuple(pose), outline
        for entity in moment.present:
            if entity.present and self._can_reach(entity):
                yield entity, entity.pose, self._outlines.of(entity)

    def _targets_near(
        self, start: Point, end: Point, radius: float, skipped: set[int]
    ) -> Iterator[Solid]:
        moment = self._moment
        if moment.rewound:
            reaches = moment.radii + radius if radius else moment.radii
            sieved = _gaps(moment.poses, start, end) <= reaches
            for at in sieved.nonzero()[0].tolist():
                entity, pose = moment.rewound[at], moment.poses[at].tolist()
                near = _gap(pose, start, end) <= reaches.item(at)
                if (
                    near
                    and self._can_reach(entity)
                    and id(entity.sprite) not in skipped
                    and (outline := moment.outline(entity))
                ):
                    yield from _solids(entity, pose, outline)
        for entity in moment.present:
            if entity.present and id(entity.sprite) not in skipped and self._can_reach(entity):
                pose, outline = entity.pose, self._outlines.of(entity)
                if _gap(pose, start, end) <= outline.radius + radius:
                    yield from _solids(entity, pose, outline)

    def _overlaps(
        self, center: Point, reach: float, ignore: object, touches: Callable[[Any], bool]
    ) -> list[Hit]:
        (x, y), skipped, hits = center, self._begin(ignore), dict[int, Hit]()
        box = x - reach, y - reach, x + reach, y + reach
        for solids in (
            self._targets_near(center, center, reach, skipped),
            self._scenery.in_box(box),
        ):
            for shape, live, sprite in solids:
                if sprite is None or id(sprite) in skipped or not touches(shape):
                    continue
                found, known = shape.point_query(center), hits.get(id(sprite))
                point, distance = (
                    (found.point, found.distance) if found.distance > 0 else (center, 0.0)
                )
                if known is None or distance < known.distance:
                    hits[id(sprite)] = Hit(
                        sprite, _pair(point), _pair(found.gradient), distance, live
                    )
        return sorted(hits.values(), key=lambda hit: hit.distance)

    def _report_ray(self, report: Report, start: Point, end: Point, skipped: set[int]) -> None:
        targets = [each for each in self._targets() if id(each[0].sprite) not in skipped]
        if targets:
            entity, pose, outline = min(targets, key=lambda each: _gap(each[1], start, end))
            report([[*start, *end], *outline.polygons(pose)], entity)
        else:
            report([[*start, *end]], None)


def _solids(entity: Entity, pose: Pose, outline: Outline) -> list[Solid]:
    return [(shape, live, _sprite(entity)) for shape, live in outline.posed(pose)]


def _first(
    solids: Iterable[Solid], start: Point, end: Point, radius: float, skipped: set[int]
) -> Hit | None:
    best, length = None, math.dist(start, end)
    for shape, live, sprite in solids:
        found = None if id(sprite) in skipped else shape.segment_query(start, end, radius)
        if found is None or found.shape is None:
            continue
        if best is None or found.alpha * length < best.distance:
            point = _pair(found.point) if found.alpha else start
            best = Hit(sprite, point, _pair(found.normal), found.alpha * length, live)
    return best


def _touches(box: pymunk.Shape, shape: pymunk.Shape) -> bool:
    try:
        return bool(box.shapes_collide(shape).points)
    except AssertionError:  # How pymunk reports that there is no contact, in some versions.
        return False


def _gaps(poses: Floats, start: Point, end: Point) -> Floats:
    """Each pose's distance from an endless line along the segment, which is a cheap first sieve."""
    across = 1j * (complex(*end) - complex(*start)) or 1
    across /= abs(across)
    offset = start[0] * across.real + start[1] * across.imag
    gaps: Floats = np.abs(poses.dot((across.real, across.imag, 0.0)) - offset)
    return gaps


def _gap(pose: Pose, start: Point, end: Point) -> float:
    point, span = complex(pose[0] - start[0], pose[1] - start[1]), complex(*end) - complex(*start)
    return abs(point - span * min(max((point / span).real, 0), 1)) if span else abs(point)


def _pair(vector: Any) -> Point:
    return vector[0], vector[1]


def _sprite(entity: Entity) -> GameSprite:
    return entity.sprite if entity.has_sprite else None


def _size(value: float) -> float:
    if not 0 <= value < math.inf:
        raise UsageError(f"A radius, width or height must be 0 or more, not {value!r}.")
    return value
