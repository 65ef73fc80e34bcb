"""The game that `format-3.netsync` is a recording of. Neither may change."""

import arcade

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.tools.pinned import Pinned


class Dressed(Pinned):
    grid = net.field([[0] * 60 for _ in range(60)])
    tint = net.field(None)

    @net.prefab
    def flag(self):
        self.coins.append(sprite := arcade.Sprite(":resources:images/items/flagRed1.png"))
        net.attach(sprite, net.Interpolated(), net.Appearance())
        return sprite

    @net.effect
    def fanfare(self, notes):
        self.heard.append(notes)


def record(file):
    match = Match(Dressed, clients=1, record=file)
    world = match.server.world
    world.spawn(world.level(2))
    flag = world.spawn(world.flag())
    match.run(0.5)
    flag.texture, flag.alpha = flag.texture.flip_left_right(), 99
    world.net.set_parent(flag, world.walkers[0], (0, 30))
    world.grid[3][4], world.tint = 7, arcade.color.RED
    world.coins.remove(world.coins[0])
    world.fanfare(3)
    match.run(0.3)
    world.net.paused = True
    match.run(0.3)
    match.server.close()
