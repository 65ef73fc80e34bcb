"""A sprite's depth and hit box, and how whole lists are drawn."""

import arcade

from ..feature import Feature, action
from .looks import DRESSED

LIST_LOOKS = {"visible": (True, False), "alpha": (255, 99), "color": ((255,) * 3, (80, 80, 160))}
WEDGE = (-9, -9), (9, -9), (0, 20)


class Layers(Feature):
    share = 0.3
    needs = ("looks",)

    @action(0.7, sprite=DRESSED, depth=[5.0, 0.0])
    def set_depth(self, sprite, depth):
        sprite.depth = depth

    @action(sprite=DRESSED, shape=["wedge", "texture"])
    def set_hit_box(self, sprite, shape):
        if shape == "texture":
            sprite.sync_hit_box_to_texture()
        else:
            box = arcade.hitbox.HitBox(WEDGE, sprite.position, sprite.scale)
            sprite.hit_box = box.create_rotatable(sprite.angle)

    @action(which=[0, 1], what=list(LIST_LOOKS), value=[1, 0])
    def dress_list(self, which, what, value=1):
        setattr(_lists(self.world)[which], what, LIST_LOOKS[what][value])

    def describe(self, sprite, client):
        return {"depth": sprite.depth, "hit box": [tuple(each) for each in sprite.hit_box.points]}

    def describe_world(self, world, client):
        return {f"lists' {n}": [getattr(each, n) for each in _lists(world)] for n in LIST_LOOKS}


def _lists(world):
    return world.sprites, world.shelves["spare"]
