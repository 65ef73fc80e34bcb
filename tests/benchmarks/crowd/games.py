"""The motion that every contestant sends, and the Worlds that play it on real sprites."""

import math
import random
import time

import arcade

import arcade_netsync as net
from tests.games import Controls, box

SIDE = 4095.0


class Motion:
    """Half of the sprites move at 50 to 300 px/s and veer by up to 15 degrees at each 20 Hz
    sample. One in a hundred loses health. The order of the rolls is part of the workload."""

    def __init__(self, sprites, seed=1):
        self.sprites, self.dice = sprites, random.Random(seed)
        for sprite in sprites:
            sprite.position = self.dice.uniform(0, SIDE), self.dice.uniform(0, SIDE)
            sprite.angle, sprite.health = self.dice.uniform(0, 360), 100
        movers = self.dice.sample(range(len(sprites)), len(sprites) // 2)
        self.strides = [(sprites[n], self.dice.uniform(50, 300) / 20) for n in movers]

    def sample(self):
        for sprite, stride in self.strides:
            heading = sprite.angle + self.dice.uniform(-15, 15)
            x = sprite.center_x + stride * math.cos(math.radians(heading))
            y = sprite.center_y + stride * math.sin(math.radians(heading))
            sprite.position = inside = min(max(x, 0.0), SIDE), min(max(y, 0.0), SIDE)
            sprite.angle = (heading + 180 * (inside != (x, y))) % 360
        for n in self.dice.sample(range(len(self.sprites)), len(self.sprites) // 100):
            self.sprites[n].health = (self.sprites[n].health - 7) % 101


class Crowd(net.World):
    controls = Controls
    count, sight = 200, None

    def setup(self):
        self.things = arcade.SpriteList()
        # CPU seconds spent on the motion, which is the game's and not the library's.
        self.own_time, self.moving = 0.0, True
        if self.is_server:
            self.motion = Motion([self.spawn(self.thing()) for _ in range(self.count)])

    def interest(self):
        return [net.Interest(distance=self.sight)] if self.sight else []

    @net.prefab
    def thing(self):
        self.things.append(sprite := box())
        net.attach(
            sprite, net.Interpolated(), net.ServerAuthoritative(health=100), *self.interest()
        )
        return sprite

    def on_tick(self, dt):
        if self.moving and self.tick % 3 == 0:
            start = time.thread_time()
            self.motion.sample()
            self.own_time += time.thread_time() - start


class Players(Crowd):
    """Adds a predicted, lag-compensated sprite for each client, who sees 600 px around it."""

    sight = 600

    @net.prefab
    def player(self):
        sprite = box(32)
        shown = net.Interpolated(), net.LagCompensated(), net.ServerAuthoritative(health=100)
        net.attach(sprite, net.Predicted(self.move), *shown, *self.interest())
        return sprite

    def move(self, sprite, controls, dt):
        x, y = sprite.position
        sprite.position = x + controls.x * 300 * dt, y + controls.y * 300 * dt

    def on_join(self, peer):
        dice = random.Random(peer.id)
        self.spawn(self.player(), owner=peer, position=[dice.uniform(0, SIDE) for _ in "xy"])


def sized(world, count):
    return type(world.__name__, (world,), {"count": count})


def wander(controls, dice):
    """A frame of a player who picks a new direction about every 25 frames."""
    if dice.random() < 1 / 25:
        controls.x, controls.y = (dice.choice([-1, 1]) for _ in "xy")
