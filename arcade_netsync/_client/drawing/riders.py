"""Drawing a sprite of the past on the predicted sprite that it stands on.

Another player on this client's lift is where the lift was a moment ago. So a rider is moved by as
much as the lift has moved since, from just before it lands until it has left.
"""

import math
import sys
from collections.abc import Callable

import pymunk

from ..._simulation.poses import Point, Pose
from ..._simulation.zones import are_apart
from ..world.entity import ClientEntity
from ..world.simulation import ClientSimulation
from .interpolator import Interpolator

# Pixels above a carrier within which a sprite starts to ride it, and within which it goes on.
_LANDING, _JUMPING = 140.0, 600.0
# Pixels by which a rider's feet may be below a carrier's top, as on a slope or a soft contact.
_SINKING = 12.0
# Seconds that getting on or off takes.
_CHANGE_OVER = 0.2

# Left, right, bottom and top.
Box = tuple[float, float, float, float]


class Riders:
    """Finds who stands on what, a few times a second, and moves them in every frame."""

    def __init__(self, simulation: ClientSimulation, interpolator: Interpolator) -> None:
        # For each rider, how far it is drawn on each carrier, from 0 to 1.
        self.weights: dict[ClientEntity, dict[ClientEntity, float]] = {}
        self._simulation = simulation
        self._replica = simulation.replica
        self._interpolator = interpolator
        self._standing: dict[ClientEntity, ClientEntity] = {}
        self._found_for: tuple[int, int] = 0, 0

    def poses(self, drawn: int, delta_time: float) -> dict[ClientEntity, Pose]:
        """Where the riders go, now that their carriers stand where they are drawn."""
        if self._found_for != (drawn, self._replica.index):
            self._found_for = drawn, self._replica.index
            self._standing = self._find()
        if not (self._standing or self.weights):
            return {}
        for rider, carrier in self._standing.items():
            self.weights.setdefault(rider, {}).setdefault(carrier, 0.0)
        poses = {}
        for rider, weights in list(self.weights.items()):
            self._change_over(rider, weights, delta_time / _CHANGE_OVER)
            if not weights or rider.slot < 0 or not rider.is_interpolated:
                del self.weights[rider]
                continue
            x, y, angle = self._interpolator.past_pose(rider)
            for carrier, weight in weights.items():
                dx, dy = self._lead_of(carrier)
                x, y = x + dx * weight, y + dy * weight
            poses[rider] = x, y, angle
        return poses

    def _change_over(
        self, rider: ClientEntity, weights: dict[ClientEntity, float], step: float
    ) -> None:
        for carrier, weight in list(weights.items()):
            stands = self._standing.get(rider) is carrier
            # With the two times together, nothing would show of a slow change.
            slow = carrier.slot >= 0 and math.hypot(*self._lead_of(carrier)) > 1
            change = step if slow and rider.present else 1
            weights[carrier] = min(weight + change, 1) if stands else weight - change
            if weights[carrier] <= 0 or carrier.slot < 0 or not carrier.simulated:
                del weights[carrier]

    def _lead_of(self, carrier: ClientEntity) -> Point:
        (x, y), past = carrier.sprite.position, self._interpolator.past_pose(carrier)
        return x - past[0], y - past[1]

    def _find(self) -> dict[ClientEntity, ClientEntity]:
        if not self._simulation.index.predicted:
            return {}
        by_slot = self._interpolator.by_slot
        falls = {each for each in self._simulation.spaces.all() if each.space.gravity.y < 0}
        if not (falls or self._simulation.spaces.platforms.in_use):
            return {}
        lately = [
            e for e in map(by_slot.get, self._interpolator.sampled.tolist()) if e and e.has_sprite
        ]
        carriers = [
            e for e in self._simulation.index.predicted if e.slot >= 0 and self._can_carry(e)
        ]
        moving = set(lately)
        carriers = [
            e
            for e in carriers
            if e in moving or e.sprite.position != self._interpolator.past_pose(e)[:2]
        ]
        candidates = dict.fromkeys([*lately, *self._simulation.index.avatars, *self._standing])
        standing = {}
        for rider in candidates if carriers else ():
            has_weight = hasattr(rider.engine, "gravity_constant") or (
                rider.follower and rider.physics in falls
            )
            is_carried = rider in self._simulation.carrying.drawn
            if rider.slot >= 0 and rider.is_interpolated and has_weight and not is_carried:
                carrier = self._carrier_of(rider, carriers, self._interpolator.past_pose)
                # The newest snapshot tells of a landing before it is drawn.
                carrier = carrier or self._carrier_of(rider, carriers, self._newest_pose)
                if carrier is not None:
                    standing[rider] = carrier
        return standing

    def _can_carry(self, entity: ClientEntity) -> bool:
        is_platform = self._simulation.spaces.platforms.holds(entity.sprite)
        return entity.has_sprite and (entity.follower is not None or is_platform)

    def _newest_pose(self, entity: ClientEntity) -> Pose:
        return self._replica.newest_pose(entity.slot)

    def _carrier_of(
        self,
        rider: ClientEntity,
        carriers: list[ClientEntity],
        pose_of: Callable[[ClientEntity], Pose],
    ) -> ClientEntity | None:
        """The highest one under its feet, unless something else is in between."""
        left, right, feet, _ = _box_at(rider, pose_of(rider))
        below = []
        for carrier in carriers:
            x, y, _ = pose = pose_of(carrier)
            if (
                abs(x - (left + right) / 2)
                > abs(carrier.sprite.width) + abs(carrier.sprite.height) + right - left
                or y > feet + _SINKING
                or are_apart(rider.zone, carrier.zone)
            ):
                continue
            box = _box_at(carrier, pose)
            reach = _JUMPING if self._standing.get(rider) is carrier else _LANDING
            if box[0] < right and left < box[1] and feet - box[3] < reach:
                below.append((box[3], carrier.id, carrier))
        if not below:
            return None
        top, _, carrier = max(below)
        touching = feet - top < 1 + _SINKING / 4
        blocked = not touching and self._has_ground(rider, (left, right, top + _SINKING / 4, feet))
        return None if blocked else carrier

    def _has_ground(self, rider: ClientEntity, box: Box) -> bool:
        left, right, bottom, top = box
        physics = rider.physics
        if rider.engine is not None:
            arcade = sys.modules["arcade"]
            strip = arcade.LRBT(left + 1, max(right - 1, left + 2), bottom, top)
            walls = (
                wall
                for each in rider.engine.walls
                for wall in arcade.get_sprites_in_rect(strip, each)
            )
            return any(
                not (wall.change_x or wall.change_y) for wall in walls if hasattr(wall, "change_x")
            )
        assert physics is not None
        middle = (left + right) / 2
        crossed = physics.space.segment_query(
            (middle, top + 1), (middle, bottom), 0, pymunk.ShapeFilter()
        )
        shapes = [each.shape for each in crossed if each.shape and not each.shape.sensor]
        return any(
            s.body is not rider.body and s.body.body_type == pymunk.Body.STATIC for s in shapes
        )


def _box_at(entity: ClientEntity, pose: Pose) -> Box:
    """Its hit box's bounds, were it at that place."""
    sprite = entity.sprite
    dx, dy = pose[0] - sprite.center_x, pose[1] - sprite.center_y
    xs, ys = zip(*sprite.hit_box.get_adjusted_points(), strict=True)
    return min(xs) + dx, max(xs) + dx, min(ys) + dy, max(ys) + dy
