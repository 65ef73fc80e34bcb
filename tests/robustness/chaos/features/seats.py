"""Players who crash or step away, and come back to their seats."""

import pathlib
import tempfile

import arcade_netsync as net

from ..feature import CLIENT, Feature, Named, action
from ..world import is_alive


def _away(game):
    [seats] = [each for each in game.features if isinstance(each, Seats)]
    return {name: name for name in seats.away}


class Seats(Feature):
    share = 0.2
    always_holds = True

    def __init__(self, game):
        super().__init__(game)
        self.away = []
        # For each name that has come back: the id that it must have.
        self.ids = {}

    @staticmethod
    def is_available():
        return hasattr(net, "on_return")

    def settings(self):
        self.folder = pathlib.Path(self.game.cleanup.enter_context(tempfile.TemporaryDirectory()))
        return {"keep_seats": True}

    def settings_of(self, name):
        return {"identity_file": self.folder / name}

    @action(1.5, in_tick=False, client=CLIENT, how=["quit", "crash"])
    def step_away(self, client, how):
        if client.connected and client.server is None and len(self.game.open_clients()) > 1:
            self.game.forget_the_past()
            self.away.append(client.world.net.me.name)
            client.link = None
            client.close() if how == "quit" else self.game.match.crash(client)

    @action(1.5, in_tick=False, name=Named(_away))
    def come_back(self, name):
        self.away.remove(name)
        if name not in self.world.notes.lists["on_join raised for"]:
            self.ids[name] = self.game.clients[name].world.net.me.id
        self.game.join(name)

    @action(0.3, peer=Named(lambda game: {each.name: each for each in game.world.net.absent}))
    def end_seat(self, peer):
        self.world.net.kick(peer)

    def watch(self):
        if absent := self.world.net.absent:
            self.game.forget_the_past()
        for peer in absent:
            if peer in self.world.net.peers:
                yield f"{peer.name} is both absent and present"

    def calm_down(self):
        for name in self.away[1:]:
            self.come_back(name)

    def check(self):
        world = self.world
        for sprite in world.listed():
            if net.owner(sprite) in world.net.absent or not is_alive(sprite):
                yield f"{sprite.name} is listed, but should be out of play"
        seated = {peer.id for peer in (*world.net.peers, *world.net.absent)}
        for name, number in self.ids.items():
            client = self.game.clients[name]
            if client.connected and number in seated and client.world.net.me.id != number:
                yield f"{name} has not got its own peer back"
