"""Handovers, chosen players, and values that only the owner has."""

import arcade_netsync as net

from ..feature import PEER, PEER_OR_NONE, SPRITE, SPRITE_OR_NONE, Feature, action
from ..world import Chaos, named


class Rules(Chaos):
    def fields(self, sprite):
        return super().fields(sprite) | {"secret": net.field(0, owner_only=True)}


def is_owner(client, sprite):
    """Whether one of a client's players owns a sprite, of its own World or of the server's."""
    return named(net.owner(sprite)) in names_on(client)


def names_on(client):
    peers = client.world.net.me, *(each.peer for each in client._readers.players)
    return [peer.name for peer in peers if peer is not None]


class Owners(Feature):
    rules = Rules
    share = 0.6

    @action(3, sprite=SPRITE, peer=PEER_OR_NONE)
    def hand_over(self, sprite, peer):
        self.world.net.set_owner(sprite, peer)

    @action(0.5, peer=PEER, sprite=SPRITE_OR_NONE)
    def set_player(self, peer, sprite):
        self.world.net.set_player(peer, sprite)

    @action(sprite=SPRITE)
    def whisper(self, sprite):
        sprite.secret += 1

    def describe(self, sprite, client):
        is_hidden = sprite in self.world.listed() and not is_owner(client, sprite)
        return {"owner-only value": 0 if is_hidden else sprite.secret}

    def describe_world(self, world, client):
        players = {peer.name: self.world.net.player_of(peer) for peer in self.world.net.peers}
        seen = [
            name for name, each in players.items() if not each or self.game.may_see(client, each)
        ]
        peers = [peer for peer in world.net.peers if peer.name in seen]
        return {"players": [named(world.net.player_of(peer)) for peer in peers]}
