"""How sprites and lists are drawn and hit."""

import arcade

import arcade_netsync as net

from ..feature import Feature, action, sprite_with
from ..world import Chaos

SKINS = [arcade.make_soft_square_texture(size, (9, 9, size), 255, 255) for size in (16, 24)]
DRESSED = sprite_with("dressed")


class Rules(Chaos):
    def new_sprite(self):
        return arcade.Sprite(SKINS[0])

    def components(self, sprite):
        looks = [net.Appearance(textures=SKINS)] if "dressed" in sprite.traits else []
        return super().components(sprite) + looks

    def trick_blush(self, sprite, controls):
        if "dressed" in sprite.traits:
            sprite.color = 255, int(controls.aim[0]), 0


class Looks(Feature):
    rules = Rules
    traits = {"dressed": 0.7}  # noqa: RUF012

    @action(1.5, sprite=DRESSED, what=["alpha", "scale", "visible", "texture"], value=[1, 0])
    def dress(self, sprite, what, value=1):
        values = {"alpha": (255, 99), "scale": (1, 1.5), "visible": (True, False), "texture": SKINS}
        setattr(sprite, what, values[what][value])

    def describe(self, sprite, client):
        looks = ("color", "scale", "visible", "texture")
        return {name: getattr(sprite, name) for name in looks}
