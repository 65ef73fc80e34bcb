"""Fields that a rule shows to some peers, on sprites and on the World."""

import inspect

import arcade_netsync as net

from ..feature import PEER, SPRITE, Feature, action, sprite_with
from ..world import Chaos
from .owners import names_on

# So many of it make a value that travels by itself.
LARGE = 200


def is_told(holder, peer):
    return peer.name in holder.told


class Rules(Chaos):
    def is_told(self, peer):
        return is_told(self, peer)

    password = net.field([], visible=is_told)

    def setup(self):
        super().setup()
        self.told = set()

    def equip(self, sprite):
        super().equip(sprite)
        sprite.told = set()

    def fields(self, sprite):
        own = {"password": net.field([], visible=is_told)} if "sly" in sprite.traits else {}
        return super().fields(sprite) | own


class Secrets(Feature):
    rules = Rules
    traits = {"sly": 0.6}  # noqa: RUF012

    def __init__(self, game):
        super().__init__(game)
        # Each password has a number of its own. These are the names that have been let in on it.
        self.readers = {}

    @staticmethod
    def is_available():
        return "visible" in inspect.signature(net.field).parameters

    @action(2, sprite=sprite_with("sly"), length=[1, 1, LARGE])
    def change_password(self, sprite, length):
        number = 1000 + len(self.readers)
        sprite.password[:], self.readers[number] = [number] * length, set(sprite.told)

    @action(3, sprite=sprite_with("sly"), peer=PEER)
    def tell_or_stop_telling(self, sprite, peer):
        sprite.told ^= {peer.name}
        for number in sprite.password[:1]:
            self.readers[number] |= sprite.told

    @action(length=[1, LARGE])
    def change_worlds_password(self, length):
        self.change_password(self.world, length)

    @action(peer=PEER)
    def tell_of_world(self, peer):
        self.tell_or_stop_telling(self.world, peer)

    @action(0.5, sprite=SPRITE)
    def roll_secret_dice(self, sprite):
        sprite.mark += self.world.net.random.randrange(1, 4)

    def watch(self):
        for name, client in self.game.connected_clients().items():
            names = self.world.notes.lists[f"ever on {name}"]
            # An added player's secret may overtake the answer that gives the client that peer.
            added = [n for n, each in self.game.players.items() if each in client._readers.players]
            names += {*names_on(client), *added}.difference(names)
            for holder in (client.world, *client.world.listed()):
                for number in getattr(holder, "password", [])[:1]:
                    if self.readers[number].isdisjoint(names):
                        yield f"{name} has the password {number}, which it was never told"

    def describe(self, sprite, client):
        if "sly" not in sprite.traits:
            return {}
        return self._describe(sprite, sprite in self.world.listed(), client)

    def describe_world(self, world, client):
        return self._describe(world, world is self.world, client)

    def _describe(self, holder, is_servers, client):
        is_hidden = is_servers and holder.told.isdisjoint(names_on(client))
        return {"password": [] if is_hidden else holder.password}
