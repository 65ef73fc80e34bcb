"""Prefabs of many sprites: pairs, and levels with dice, scenery and a Scene's layers."""

import arcade

import arcade_netsync as net

from ..feature import KIND, NAME, PEER_OR_NONE, PLACE, SPRITE, TRAITS, Feature, action
from ..world import SIDE, Chaos


class Rules(Chaos):
    def setup(self):
        super().setup()
        self.scene = arcade.Scene()
        self.make("first", "gliding", "")

    @net.prefab
    def pair(self, name, kind, traits):
        first, second = self.make(name, kind, traits), self.make(f"{name}.b", "gliding", "far")
        second.position = 30, 0
        return first

    @net.prefab
    def level(self, name, layer, traits):
        dice = self.net.random
        for number, kind in enumerate(("plain", "gliding", "shared")):
            sprite = self.make(f"{name}.{number}", kind, traits if dice.random() < 0.7 else "")
            sprite.position = dice.uniform(0, SIDE), dice.uniform(0, SIDE)
            if sprite.body is not None:
                sprite.body.position = sprite.position
        for number in range(3):
            self.scene.add_sprite(layer, arcade.SpriteSolidColor(8, 8, dice.random() * 99, number))
        return arcade.Sprite()

    @net.prefab
    def follower(self, name, leader, peer):
        """Its arguments may be dead, hidden or gone by the time that a client builds it."""
        return self.make(name, "plain", "")


class Levels(Feature):
    rules = Rules
    share = 0.3

    def __init__(self, game):
        super().__init__(game)
        self.level = None

    @action(0.7, name=NAME, kind=KIND, traits=TRAITS, owner=PEER_OR_NONE, place=PLACE)
    def spawn_pair(self, name, kind="plain", traits="", owner=None, place=(0, 0)):
        self.world.spawn(self.world.pair(name, kind, traits), owner=owner, position=place)

    @action(0.5, name=NAME, leader=SPRITE, peer=PEER_OR_NONE)
    def spawn_follower(self, name, leader, peer=None):
        self.world.spawn(self.world.follower(name, leader, peer))

    @action(0.7, name=NAME, layer="XYZ", traits=TRAITS)
    def change_level(self, name, layer="X", traits=""):
        if self.level is not None:
            self.level.kill()
        self.level = self.world.spawn(self.world.level(name, layer, traits))

    @action(0.5, layer="XYZ")
    def pop_scenery(self, layer):
        if layer in self.world.scene and (sprites := self.world.scene[layer]):
            sprites.pop()

    def describe_world(self, world, client):
        layers = {name: world.scene[name] for name in "XYZ" if name in world.scene}
        # Only `Match.differences` compares what is in a zone.
        zone_of = getattr(net, "zone", lambda sprite: None)
        places = {n: [e.position for e in s if zone_of(e) is None] for n, s in layers.items()}
        return {"scenery": {name: each for name, each in places.items() if each}}
