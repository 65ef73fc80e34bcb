"""Joins, leaves, kicks, bots, local players, and the server's shutdown."""

import arcade_netsync as net

from ..feature import CLIENT, PEER, Feature, Named, NewName, action
from ..world import Chaos

MOST_CLIENTS, MOST_PEERS = 3, 6


class Rules(Chaos):
    scores = net.field({})

    def on_join(self, peer):
        self.scores[peer.name] = peer.id
        self.spawn(self.single(f"of-{peer.name}", "owned", ""), owner=peer, position=(100, 100))
        super().on_join(peer)

    def on_leave(self, peer):
        self.notes.lists["left"].append(peer)
        del self.scores[peer.name]
        for heirloom in self.net.owned_by(peer)[1:2]:
            self.net.set_owner(heirloom, None)
        super().on_leave(peer)


def _is_host(client):
    """Its going would be a change of host, which has a feature of its own."""
    return client is not None and client.server is not None


def _local_players(game):
    return {name: each for name, each in game.players.items() if isinstance(each, net.LocalPlayer)}


class Peers(Feature):
    rules = Rules
    share = 0.5

    def __init__(self, game):
        super().__init__(game)
        # The names of those that have gone on purpose; each local player's client.
        self.kicked, self.left, self.couches = set(), set(), {}

    @action(0.7, in_tick=False, name=NewName("P"), loss=[0, 0.1], clock_rate=[1, 1.01, 0.99])
    def join(self, name, loss=0, clock_rate=1):
        if len(self.game.open_clients()) < MOST_CLIENTS:
            client = self.game.join(name, link=net.Link(0.1, 0.02, loss), clock_rate=clock_rate)
            if loss:
                self.game.troubled.add(client)

    @action(0.3, in_tick=False, client=CLIENT)
    def leave(self, client):
        if len(self.game.open_clients()) > 1 and not _is_host(client):
            self.left.update(self._names_on(client))
            if client in self.game.troubled:
                client.link = None  # Or its place is kept for many seconds.
            client.close()

    @action(0.4, peer=PEER)
    def kick(self, peer):
        client = self.game.clients.get(peer.name)
        if _is_host(client):
            return
        if client is None or len(self.game.open_clients().keys() - self.kicked) > 1:
            self.kicked.update(self._names_on(client) if client else [peer.name])
            self.world.net.kick(peer, "Out.")

    @action(0.3, name=NewName("bot"))
    def add_bot(self, name):
        if len(self.game.peers()) < MOST_PEERS:
            try:
                self.world.net.add_bot(name)
            finally:  # It has joined even if `on_join` raises.
                self.game.players[name] = self.game.peers()[name]

    @action(0.7, in_tick=False, client=CLIENT, name=NewName("L"))
    def add_player(self, client, name):
        if len(self.game.peers()) < MOST_PEERS:
            self.game.players[name], self.couches[name] = client.add_player(name), client
            if self.kicked.intersection(self._names_on(client)) & self.game.clients.keys():
                self.kicked.add(name)

    @action(0.3, in_tick=False, player=Named(_local_players))
    def remove_player(self, player):
        self.left.update(name for name, each in self.game.players.items() if each is player)
        player.leave()

    def describe_world(self, world, client):
        return {"scores": world.scores}

    def check(self):
        staying = self.game.players.keys() - self.kicked - self.left
        if self.game.peers().keys() != staying:
            yield f"The server has the peers {sorted(self.game.peers())}, not {sorted(staying)}"
        left = self.world.notes.lists["left"]
        if len(left) != len(set(left)) or self.world.scores.keys() != self.game.peers().keys():
            yield "on_join and on_leave have not run once for each peer"
        for sprite in self.world.listed():
            if (owner := net.owner(sprite)) is not None and owner not in self.world.net.peers:
                yield f"The owner of {sprite.name} has left"
        for name in sorted(self.kicked - self.left):
            player = self.game.players[name]
            # One that was cut off at the time can only learn that its place has gone.
            if not isinstance(player, net.Peer):
                is_troubled = self.couches.get(name, player) in self.game.troubled
                yield from self._check_error(name, None if is_troubled else "kicked")

    def last_words(self):
        self.last_clients = list(self.game.connected_clients())

    def check_closed(self):
        for name in self.last_clients:
            yield from self._check_error(name, "host_gone")

    def _check_error(self, name, kind):
        error = self.game.players[name].error
        if error is None or (kind and getattr(error, "kind", kind) != kind):
            yield f"The error of {name} is not {kind}, but {getattr(error, 'kind', '')} {error!r}"

    def _names_on(self, client):
        pairs = *self.game.clients.items(), *self.couches.items()
        return [name for name, each in pairs if each is client]
