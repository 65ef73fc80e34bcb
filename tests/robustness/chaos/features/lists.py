"""Moving sprites between lists, pooling them, clearing lists, and bringing sprites back."""

import arcade

from ..feature import SPRITE, Feature, Named, action
from ..world import Chaos, is_alive


class Rules(Chaos):
    def trick_shelve(self, sprite, controls):
        if (other := self.touched_by(sprite)) is not None:
            self.sprites.remove(other)
            if other not in self.shelves["spare"]:
                self.shelves["spare"].append(other)


def _unlisted(game):
    listed = set(game.world.listed())
    made = game.world.notes.made
    return {name: each for name, each in made.items() if each not in listed and "/" not in name}


class Lists(Feature):
    rules = Rules

    def __init__(self, game):
        super().__init__(game)
        self.pool = set()

    @action(1.5, sprite=SPRITE, place=[0, 1, 99])
    def shelve(self, sprite, place=0):
        source, target = self.world.sprites, self.world.shelves["spare"]
        if sprite not in source:
            source, target = target, source
        source.remove(sprite)
        if sprite not in target:
            target.insert(min(place, len(target)), sprite)

    @action(0.7, sprite=SPRITE)
    def unlist(self, sprite):
        for sprites in (self.world.sprites, self.world.shelves["spare"]):
            if sprite in sprites:
                sprites.remove(sprite)
        self.pool.add(sprite)

    @action(sprite=Named(_unlisted))
    def list_again(self, sprite):
        if sprite in self.pool and (is_alive(sprite) or sprite.body is None):
            self.pool.remove(sprite)
            self.world.sprites.append(sprite)

    @action(how=["reverse", "sort", "clear", "replace"])
    def rearrange(self, how):
        if how == "reverse":
            self.world.sprites.reverse()
        elif how == "sort":
            self.world.sprites.sort(key=lambda sprite: sprite.center_y)
        elif how == "clear":
            self.world.shelves["spare"].clear()
        else:
            self.world.shelves["spare"].is_thrown_away = True
            self.world.shelves["spare"] = arcade.SpriteList()

    def describe_world(self, world, client):
        seen = {each.name for each in client.world.listed()} & {
            each.name for each in self.world.listed()
        }
        lists = world.sprites, world.shelves["spare"]
        return {"order": [[each.name for each in part if each.name in seen] for part in lists]}
