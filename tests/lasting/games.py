"""A game that keeps a diary of its players, and counts in messages both ways."""

from dataclasses import dataclass

import arcade_netsync as net
from tests.games import Walk, box


@dataclass
class Count:
    number: int


class Diary(Walk):
    def setup(self):
        super().setup()
        self.diary, self.heroes = [], {}

    @net.prefab
    def player(self):
        sprite = box(32)
        self.players.append(sprite)
        fields = net.ServerAuthoritative(stunned=False, gold=net.field(0, owner_only=True))
        net.attach(sprite, net.Predicted(self.move), net.Interpolated(), fields)
        return sprite

    def on_join(self, peer):
        self.diary.append(f"{peer.name} joins")
        self.heroes[peer.name] = self.spawn(self.player(), owner=peer, position=(400, 300))

    def on_leave(self, peer):
        self.diary.append(f"{peer.name} leaves with {len(self.net.owned_by(peer))}")

    @net.on_absent
    def note_absence(self, peer):
        self.diary.append(f"{peer.name} is absent with {len(self.net.owned_by(peer))}")

    @net.on_return
    def note_return(self, peer):
        self.diary.append(f"{peer.name} returns to {len(self.net.owned_by(peer))}")

    def respawn(self, peer):
        self.heroes[peer.name] = self.spawn(self.player(), owner=peer)


class Counting(Diary):
    """The server sends every fifth tick's number."""

    grid = net.field([])
    best = net.field(None)

    def setup(self):
        super().setup()
        self.heard = []

    def on_tick(self, dt):
        super().on_tick(dt)
        if self.tick % 5 == 0:
            self.net.send(Count(self.tick // 5))

    @net.on_client(Count)
    def hear(self, count):
        self.heard.append(count.number)

    @net.on_server(Count)
    def hear_from(self, count, peer):
        self.heard.append(count.number)


def settled(match, seconds=0.8):
    match.run(seconds, 0.05)
    return match.differences()


def servers_of(managers):
    """The servers that are running among these managers."""
    found = (each.server or each for each in managers)
    return [each for each in found if each.world.is_server and each.connected]


def all_play(managers):
    """Whether there is one server, and it has every one of these clients that is open."""
    servers = servers_of(managers)
    clients = [each for each in managers if not each.world.is_server and each.status != "closed"]
    return len(servers) == 1 and all(
        each.connected and each._client.dialer.fingerprint == servers[0].fingerprint
        for each in clients
    )
