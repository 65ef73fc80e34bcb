"""Sprites that carry others, picked up on the server or in a step function."""

import math

import arcade_netsync as net
from arcade_netsync._simulation.entity import entity_or_none

from ..feature import SPRITE, SPRITE_OR_NONE, Feature, action
from ..world import Chaos, named

OFFSET = 20, 5
# Seconds after which a screen must show what its client knows of a parent.
SETTLED = 0.8


def parent_of(world, sprite):
    """The library has no public word for it."""
    mount = entity_or_none(sprite).mount
    parent = mount and world.net._simulation.index.by_key.get(mount.parent)
    return parent.sprite if parent and parent.present else None


def is_in_place(sprite, parent):
    angle = math.radians(-parent.angle)
    x = parent.center_x + OFFSET[0] * math.cos(angle) - OFFSET[1] * math.sin(angle)
    y = parent.center_y + OFFSET[0] * math.sin(angle) + OFFSET[1] * math.cos(angle)
    return math.dist(sprite.position, (x, y)) < 0.01


class Rules(Chaos):
    def pick_up(self, sprite, parent):
        try:
            self.net.set_parent(sprite, parent, OFFSET)
        except net.UsageError as error:
            if "circle" not in str(error):
                raise

    def trick_grab(self, sprite, controls):
        if (other := self.touched_by(sprite)) is not None:
            self.pick_up(other, sprite)

    def trick_get_off(self, sprite, controls):
        self.net.set_parent(sprite, None)

    def move(self, sprite, controls, dt):
        parent = parent_of(self, sprite) if self.is_server else None
        if parent is not None and not is_in_place(sprite, parent):
            self.notes.faults.append(f"a step function finds {sprite.name} away from its parent")
        super().move(sprite, controls, dt)


class Carrying(Feature):
    rules = Rules

    def __init__(self, game):
        super().__init__(game)
        # For each client's sprite, its parent and since when it has had that one.
        self.parents = {}

    @action(3, sprite=SPRITE, parent=SPRITE_OR_NONE)
    def carry(self, sprite, parent):
        self.world.pick_up(sprite, parent)

    def watch(self):
        now, before, self.parents = self.game.match.time, self.parents, {}
        for name, client in self.game.connected_clients().items():
            for sprite in client.world.listed():
                if (parent := parent_of(client.world, sprite)) is None:
                    continue
                former, since = before.get(sprite, (None, now))
                self.parents[sprite] = parent, (since := since if former is parent else now)
                is_due = now - since > SETTLED and client not in self.game.troubled
                if is_due and not is_in_place(sprite, parent):
                    yield f"On {name}, {sprite.name} is drawn away from its parent"

    def describe(self, sprite, client):
        world = self.world if sprite in self.world.listed() else client.world
        parent = parent_of(world, sprite)
        if world is self.world and parent and not self.game.may_see(client, parent):
            return {}
        return {"parent": named(parent)}
