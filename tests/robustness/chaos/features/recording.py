"""The server records the match. Played back with some seeking, it ends on the server's state."""

import math
import pathlib
import random
import tempfile

import arcade_netsync as net

from ..feature import Feature
from ..world import named
from .basics import NEAR


class Recording(Feature):
    share = 0.2

    def settings(self):
        folder = self.game.cleanup.enter_context(tempfile.TemporaryDirectory())
        self.path = pathlib.Path(folder, "match.netsync")
        return {"record": self.path}

    def last_words(self):
        self.contents, self.places = _contents(self.world), _places(self.world)

    def check_closed(self):
        dice = random.Random(self.game.script.seed)
        player = net.NetworkManager.play(self.game.world_class, self.path)
        end = player.playback.duration
        for _ in range(4):
            player.playback.seek(dice.uniform(0, end))
            player.update(dice.uniform(0, 0.5))
        # The shutdown itself takes the players' sprites away.
        player.playback.seek(end - 0.3)
        player.update(0.01)
        if (contents := _contents(player.world)) != self.contents:
            yield f"The recording ends with {contents}, not {self.contents}"
        elif max(map(math.dist, _places(player.world), self.places)) > NEAR:
            yield f"The recording's sprites end at {_places(player.world)}, not {self.places}"
        player.close()


def _contents(world):
    return [(each.name, each.mark, named(net.owner(each))) for each in world.listed()]


def _places(world):
    return [each.position for each in world.listed()]
