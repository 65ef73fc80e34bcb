"""Noticing a ball that the server moves by itself and that players are meant to return.

Each player sees such a ball late. So by the time that a check says "touched", it is far beyond the
paddle, or has already been put back for the next point. The cure is to make it a shared sprite.
"""

import logging
import math
from dataclasses import dataclass

import pymunk

from .._replication.server_entity import ServerEntity
from .._rewind.collisions import touch_now
from .._simulation.index import EntityIndex

log = logging.getLogger("arcade_netsync")

# Pixels a second from which the delay shows plainly.
_FAST = 120.0
# Ticks after a touch within which a turn counts as a bounce.
_PROMPT = 2
# Seconds for which a ball is followed after it last touched a player.
_FOLLOWED = 1.0


@dataclass
class _Ball:
    """A sprite that has lately touched a player's, on the server or on that player's screen."""

    player: ServerEntity
    place: pymunk.Vec2d
    teleports: int
    touched_at: int
    # The last tick in which a check found a touch, if one has.
    seen_at: int | None = None
    # Whether the player's screen has yet to show the touch.
    is_unseen: bool = True
    move: pymunk.Vec2d | None = None


class LateBalls:
    """Warns once for each prefab."""

    def __init__(self, index: EntityIndex[ServerEntity], tick_rate: int, jump: float) -> None:
        self._index = index
        self._rate = tick_rate
        self._jump = jump or math.inf
        self._tick = 0
        self._balls: dict[ServerEntity, _Ball] = {}
        self._warned: set[str] = set()

    def note_check(
        self, first: ServerEntity, second: ServerEntity, touched: bool, drawn_tick: float
    ) -> None:
        """`drawn_tick` is the time at which the player saw what the server moves."""
        player, entity = (first, second) if first.predictor else (second, first)
        if entity.predictor or entity.traits.everyone or entity.label in self._warned:
            return
        ball, tick = self._balls.get(entity), self._tick + 1
        is_new = ball is None and player in self._index.avatars
        if is_new and (touched or touch_now(player.sprite, entity.sprite)):
            place = pymunk.Vec2d(*entity.sprite.position)
            ball = self._balls[entity] = _Ball(player, place, entity.teleports, tick)
        if ball is not None and touched:
            ball.seen_at, ball.is_unseen = tick if player is ball.player else None, False
        elif ball is not None and player is ball.player and drawn_tick > ball.touched_at + _PROMPT:
            ball.is_unseen = False

    def after_tick(self, tick: int) -> None:
        self._tick = tick
        for entity, ball in list(self._balls.items()):
            place = pymunk.Vec2d(*entity.sprite.position)
            move, before = place - ball.place, ball.move
            is_gone = not entity.present or entity.teleports != ball.teleports
            is_gone = is_gone or move.length > self._jump + (before.length if before else 0)
            if before is not None and before.length * self._rate >= _FAST:
                if is_gone and ball.is_unseen and self._is_alone(entity):
                    self._warn(entity, ball, "is taken away before that player sees it arrive")
                elif not is_gone and _has_bounced(ball, tick, before, move):
                    self._warn(entity, ball, "bounces only when it is far past")
            if is_gone or tick - ball.touched_at > _FOLLOWED * self._rate:
                del self._balls[entity]
            elif tick > ball.touched_at:
                ball.place, ball.move = place, move
            else:
                ball.place = place

    def _is_alone(self, entity: ServerEntity) -> bool:
        """One of many is a rock or a bullet, whose hit may be lost at the edge of the screen."""
        # The next ball may have been spawned already, but it has no slot yet.
        others = (e for e in self._index.by_key.values() if e is not entity and e.slot >= 0)
        return all(each.label != entity.label for each in others)

    def _warn(self, entity: ServerEntity, ball: _Ball, fault: str) -> None:
        if entity.label in self._warned:
            return
        self._warned.add(entity.label)
        log.warning(
            "%s reaches %s but %s: the server moves it, so every player sees it late. Make it a "
            "shared sprite. Move it and bounce it in a step function, not in on_tick, and attach "
            'it with net.Predicted(self.move_ball, state=["..."], everyone=True), where state '
            "lists the other attributes that the function changes. "
            "See docs/guides/head-to-head.md.",
            entity.label,
            ball.player.label,
            fault,
        )


def _has_bounced(ball: _Ball, tick: int, before: pymunk.Vec2d, move: pymunk.Vec2d) -> bool:
    """Whether it has turned sharply just after a touch, and flies on."""
    if ball.seen_at is None or tick - ball.seen_at > _PROMPT or move.length < before.length / 2:
        return False
    return bool((move - before).length > before.length / 2)
