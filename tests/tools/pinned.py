"""The game that `format-1.netsync` is a recording of. Neither may change."""

from dataclasses import dataclass

import arcade

import arcade_netsync as net
from arcade_netsync.testing import Match


@dataclass
class Note:
    text: str


class Pinned(net.World):
    score = net.field({})

    def setup(self):
        self.walkers, self.coins, self.heard = arcade.SpriteList(), arcade.SpriteList(), []

    @net.prefab
    def level(self, coins):
        for n in range(coins):
            self.coins.append(coin := arcade.SpriteSolidColor(4, 4, 10 * n, 20))
            net.attach(coin)
        return arcade.Sprite()

    @net.prefab
    def walker(self, *, shade):
        self.walkers.append(sprite := arcade.SpriteSolidColor(8, 8))
        sprite.shade = shade
        fields = net.ServerAuthoritative(heat=net.field(0.0, precision=0.5), friend=None)
        net.attach(sprite, net.Predicted(), net.Interpolated(), net.LagCompensated(), fields)
        return sprite

    def on_join(self, peer):
        self.spawn(self.walker(shade="dark"), owner=peer, position=(5, 5))

    @net.on_client(Note)
    def on_note(self, note):
        self.heard.append(note.text)


def record(file):
    """How the file was made. A later format gets a file of its own beside it."""
    match = Match(Pinned, clients=0, record=file)
    world = match.server.world
    world.spawn(world.level(2))
    match.join(name="Ada")
    leaver = match.join()
    match.run(1.5)
    walker = world.walkers[0]
    world.net.send(Note("news"))
    world.net.emit(Note("event"), walker)
    world.coins[0].kill()
    world.score = {"Ada": [3, (1.5, b"x")]}
    walker.angle, walker.heat, walker.friend = 45, 2.4, world.coins[0]
    net.teleport(walker, (-40.1, 70))
    leaver.close()
    match.run(0.5)
    match.server.close()
