"""The game that `format-1-family.netsync` is a recording of. Neither may change."""

from dataclasses import dataclass

import arcade

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.tools.pinned import Note, Pinned


@dataclass
class Alarm:
    level: int


class Sequel(Pinned):
    """A subclass that overrides, drops and adds, all of which bears on format 1's numbering."""

    @net.prefab
    def arrow(self):
        self.coins.append(sprite := arcade.SpriteSolidColor(3, 3))
        return sprite

    def level(self, coins):
        """No prefab in format 1, since it is not marked again."""

    @net.prefab
    def walker(self, *, shade):
        self.walkers.append(sprite := arcade.SpriteSolidColor(9, 9))
        net.attach(sprite, net.Interpolated(), net.ServerAuthoritative(shade=shade))
        return sprite

    @net.on_client(Alarm)
    def on_alarm(self, alarm):
        self.heard.append(alarm.level)


def record_family(file):
    match = Match(Sequel, clients=1, record=file)
    world = match.server.world
    world.spawn(world.arrow(), position=(7, 8))
    world.net.send(Alarm(3))
    world.net.send(Note("news"))
    match.run(0.5)
    match.server.close()
