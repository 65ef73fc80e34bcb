"""The same bodies, through `arcade.PymunkPhysicsEngine`."""

import arcade

from ..feature import Feature
from . import bodies


class Rules(bodies.Rules):
    def new_space(self):
        return arcade.PymunkPhysicsEngine()

    def new_body(self, sprite):
        self.space.add_sprite(sprite, elasticity=0.2)
        return self.space.get_physics_object(sprite).body


class PymunkEngine(Feature):
    rules = Rules
    share = 0.2
    needs = ("bodies",)
