"""Teleports, some to a far island. No screen may show a sprite in the sea between."""

import arcade_netsync as net

from ..feature import PLACE, SPRITE, Feature, action
from ..world import Chaos

ISLAND = 1500
SEA = 500, 1200


class Rules(Chaos):
    def jump(self, sprite, place):
        net.teleport(sprite, place)
        if self.is_server:
            self.notes.lists["teleported"].append(sprite)

    def trick_blink(self, sprite, controls):
        self.jump(sprite, (controls.aim[0], controls.aim[1] + ISLAND * (controls.aim[0] % 2)))


class Teleports(Feature):
    rules = Rules

    def __init__(self, game):
        super().__init__(game)
        # Whether each sprite is on the island; the names of those that have crossed another way.
        self.is_away, self.swimmers = {}, set()

    @action(2.5, sprite=SPRITE, place=PLACE, far=[True, False])
    def teleport(self, sprite, place=(0, 0), far=True):
        self.world.jump(sprite, (place[0], place[1] + ISLAND * far))

    def watch(self):
        teleported = self.world.notes.lists["teleported"]
        for sprite in self.world.notes.made.values():
            is_away = sprite.center_y > SEA[0]
            has_crossed = self.is_away.get(sprite, is_away) != is_away
            if _is_at_sea(sprite) or (has_crossed and sprite not in teleported):
                self.swimmers.add(sprite.name)
            self.is_away[sprite] = is_away
        teleported.clear()
        for name, client in self.game.connected_clients().items():
            for sprite in client.world.listed():
                if _is_at_sea(sprite) and sprite.name not in self.swimmers:
                    yield f"On {name}, a teleport is drawn as a glide, of {sprite.name}"


def _is_at_sea(sprite):
    return SEA[0] < sprite.center_y < SEA[1]
