"""Shapes that change during play, and a collision handler."""

import pymunk

from ..feature import Feature, action
from . import bodies

FILTERS = pymunk.ShapeFilter(), pymunk.ShapeFilter(mask=0)


def shape_of(sprite):
    (shape,) = sprite.body.shapes
    return shape


class Rules(bodies.Rules):
    def setup(self):
        super().setup()
        if hasattr(self.pymunk, "on_collision"):
            self.pymunk.on_collision(begin=self.on_touch)
        else:
            self.pymunk.add_default_collision_handler().begin = self.on_touch

    def on_touch(self, arbiter, space, data):
        bodies = [shape.body for shape in arbiter.shapes]
        for sprite in self.listed() if self.is_server else ():
            if sprite.body in bodies and "brittle" in sprite.traits:
                sprite.kill()
            elif sprite.body in bodies and "counting" in sprite.traits:
                sprite.mark += 1
        return True

    def trick_haunt(self, sprite, controls):
        if sprite.body is not None:
            shape_of(sprite).filter = FILTERS[int(controls.aim[0]) % 2]


class Shapes(Feature):
    rules = Rules
    share = 0.2
    needs = ("bodies",)
    traits = {"brittle": 0.15, "counting": 0.3}  # noqa: RUF012

    @action(1.5, sprite=bodies.SOLID, what=["filter", "sensor", "friction"], value=[1, 0])
    def reshape(self, sprite, what, value=1):
        values = {"filter": FILTERS, "sensor": (False, True), "friction": (0.0, 0.5)}
        setattr(shape_of(sprite), what, values[what][value])

    def describe(self, sprite, client):
        names = () if sprite.body is None else ("filter", "sensor", "friction")
        return {name: getattr(shape_of(sprite), name) for name in names}
