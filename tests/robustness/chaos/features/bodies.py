"""pymunk: bodies that meet and sleep, joints, and the space's settings."""

import pymunk

import arcade_netsync as net

from ..feature import NAME, Feature, action, sprite_that
from ..world import Chaos

SOLID = sprite_that(lambda sprite: sprite.body is not None)


class Rules(Chaos):
    def setup(self):
        self.space = self.new_space()
        self.pymunk = space = getattr(self.space, "space", self.space)
        space.damping, space.sleep_time_threshold, space.idle_speed_threshold = 0.001, 0.3, 3
        space.add(pymunk.Circle(space.static_body, 9, (60, 75)))
        super().setup()

    def new_space(self):
        return pymunk.Space()

    def new_body(self, sprite):
        body = pymunk.Body(1, 50)
        self.space.add(body, pymunk.Circle(body, 8))
        return body

    def equip(self, sprite):
        super().equip(sprite)
        if "solid" in sprite.traits:
            sprite.body = self.new_body(sprite)

    def walk(self, sprite, controls, dt):
        if sprite.body is None:
            super().walk(sprite, controls, dt)
        elif controls.x:
            sprite.body.force = controls.x * 500, 30

    @net.prefab
    def rope(self, name, first, second):
        if first is not None and second is not None:
            self.pymunk.add(pymunk.SlideJoint(first.body, second.body, (0, 0), (0, 0), 0, 3000))
        return self.make(name, "plain", "")


class Bodies(Feature):
    rules = Rules
    traits = {"solid": 0.65}  # noqa: RUF012

    @action(sprite=SOLID, velocity=[(200, 0), (-150, 150), (0, -300)])
    def push(self, sprite, velocity):
        sprite.body.velocity = velocity

    @action(0.7, name=NAME, first=SOLID, second=SOLID)
    def tie(self, name, first, second):
        if first is not second:
            self.world.spawn(self.world.rope(name, first, second))

    @action(0.5, damping=[0.0001, 0.001], length=[2800, 2900])
    def adjust_physics(self, damping, length):
        self.world.pymunk.damping = damping
        for joint in list(self.world.pymunk.constraints)[:1]:
            joint.max = length

    def motion(self):
        return [number for body in self.world.pymunk.bodies for number in body.position]

    def describe_world(self, world, client):
        return {"damping": world.pymunk.damping}
