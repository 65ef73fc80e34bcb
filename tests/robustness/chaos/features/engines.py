"""Arcade's Simple and Platformer engines, with walls, floors and a moving platform."""

import arcade

import arcade_netsync as net

from ..feature import PLAYER, Feature, action
from ..world import Chaos
from .carrying import parent_of
from .teleports import ISLAND

# No multiple of a quarter, so the engine bobs a sprite that stands.
GRAVITY = 1.1


class Rules(Chaos):
    precedence = 1

    def setup(self):
        self.walls, self.platforms = arcade.SpriteList(), arcade.SpriteList()
        for ground in (0, ISLAND):
            self.walls.append(arcade.SpriteSolidColor(9000, 200, 0, ground - 160))
        self.walls.append(arcade.SpriteSolidColor(10, 40, 150, -40))
        self.lift = arcade.SpriteSolidColor(120, 10, 60, -25)
        self.lift.boundary_left, self.lift.boundary_right = -60, 140
        self.platforms.append(self.lift)
        net.attach(self.lift, net.Predicted(everyone=True))
        super().setup()

    def equip(self, sprite):
        super().equip(sprite)
        sprite.engine = None
        # A sprite with a body is moved by that.
        if sprite.kind not in ("owned", "shared") or "solid" in sprite.traits:
            return
        if "jumper" in sprite.traits:
            sprite.engine = arcade.PhysicsEnginePlatformer(
                sprite, self.platforms, GRAVITY, walls=self.walls
            )
            sprite.engine.enable_multi_jump(2)
        elif "walker" in sprite.traits:
            sprite.engine = arcade.PhysicsEngineSimple(sprite, self.walls)

    def walk(self, sprite, controls, dt):
        if sprite.engine is None:
            super().walk(sprite, controls, dt)
        else:
            sprite.change_x = controls.x * 2
            sprite.change_y = max(sprite.change_y, -12)
            sprite.engine.update()

    def trick_leap(self, sprite, controls):
        if isinstance(sprite.engine, arcade.PhysicsEnginePlatformer) and sprite.engine.can_jump():
            sprite.engine.jump(9)


class Engines(Feature):
    rules = Rules
    share = 0.25
    traits = {"jumper": 0.5, "walker": 0.6}  # noqa: RUF012

    @action(speed=[1, -2, 0])
    def run_lift(self, speed):
        self.world.lift.change_x = speed

    @action(in_tick=False, player=PLAYER)
    def leap(self, player):
        self.game.actions["press"](player, "leap")

    def calm_down(self):
        self.world.lift.change_x = 0
        # A carrier that bobs is never at rest, and moves its rider's engine against the floor.
        for sprite in self.world.listed():
            if sprite.engine is not None and self._is_on_anothers_jumper(sprite):
                self.world.net.set_parent(sprite, None)

    def _is_on_anothers_jumper(self, sprite):
        carrier = sprite
        while (carrier := parent_of(self.world, carrier)) is not None:
            is_jumper = isinstance(carrier.engine, arcade.PhysicsEnginePlatformer)
            if is_jumper and net.owner(carrier) is not net.owner(sprite):
                return True
        return False

    def describe_world(self, world, client):
        return {"lift's speed": world.lift.change_x}
