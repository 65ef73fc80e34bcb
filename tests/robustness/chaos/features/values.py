"""Fields with options, records, and references to sprites and peers."""

from dataclasses import dataclass

import arcade

import arcade_netsync as net

from ..feature import PEER_OR_NONE, PLACE, SPRITE, Feature, action
from ..world import Chaos, is_alive, named


@dataclass
class Plan:
    leader: object
    steps: list


class Rules(Chaos):
    plan = net.field(None)

    def fields(self, sprite):
        heat = net.field(0.0, precision=0.5, interpolate=True)
        return super().fields(sprite) | {"friend": None, "heat": heat, "twin": 0, "other_twin": 0}


class Values(Feature):
    rules = Rules

    @action(1.5, sprite=SPRITE, other=SPRITE, peer=PEER_OR_NONE, form=["sprite", "peer", "dict"])
    def refer(self, sprite, other, peer=None, form="sprite"):
        sprite.friend = {"sprite": other, "peer": peer, "dict": {other: [peer], peer: 1}}[form]

    @action(0.5, leader=SPRITE, other=SPRITE, place=PLACE)
    def make_plan(self, leader, other, place):
        self.world.plan = Plan(leader, [arcade.Vec2(*place), other])

    @action(sprite=SPRITE)
    def heat_up(self, sprite):
        sprite.heat += 7.5
        sprite.twin = sprite.other_twin = sprite.twin + 1

    def watch(self):
        for name, client in self.game.connected_clients().items():
            for sprite in client.world.listed():
                if sprite.twin != sprite.other_twin:
                    yield f"On {name}, two fields of one tick show in two frames, on {sprite.name}"

    def describe(self, sprite, client):
        found = {"heat": sprite.heat, "twin": sprite.twin}
        if isinstance(friend := sprite.friend, arcade.BasicSprite):
            if sprite not in self.world.listed():
                return found | {"friend": named(friend)}
            if not is_alive(friend) or self.game.may_see(client, friend) is not None:
                is_there = is_alive(friend) and self.game.may_see(client, friend)
                return found | {"friend": named(friend) if is_there else None}
        return found | ({"friend": None} if friend is None else {})
