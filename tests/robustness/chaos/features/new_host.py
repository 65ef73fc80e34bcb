"""The host quits, crashes or freezes, and a guest takes over."""

import collections
import math
from dataclasses import dataclass

import arcade_netsync as net

from ..feature import Feature, NewName, action
from ..world import Chaos

# Seconds within which every client must be playing again.
PATIENCE = 10
# Seconds for which the host may still wait for the answer of a guest that has crashed.
GHOSTS = 20


@dataclass
class Beat:
    tick: int


class Rules(Chaos):
    def on_tick(self, dt):
        super().on_tick(dt)
        if self.tick % 20 == 0:
            self.net.send(Beat(self.tick))

    @net.on_client(Beat)
    def on_beat(self, beat):
        self.notes.lists["beats"].append(beat.tick)


def _is_ready(server):
    """An heir waits for a guest that has only just crashed, and then the match rightly ends."""
    succession, guests = server._serving.succession, server._server.guests
    silences = [server._server.now - each.connection.last_heard for each in guests]
    if any(each.ending or each.first.ending for each in guests):
        return False  # It is being kicked, and may be the only heir.
    return succession.is_settled and not any(0.3 < each < 5.5 for each in silences)


class NewHost(Feature):
    rules = Rules
    share = 0.15
    always_holds = True
    # The game's ticks that an heir rightly plays at other times, since it has missed a pause.
    shifted_ticks = frozenset()

    @staticmethod
    def is_available():
        return "migrate" in net.Settings.__annotations__

    def settings(self):
        return {"migrate": True}

    @action(1.5, in_tick=False, how=["quit", "crash", "crash", "freeze"], name=NewName("H"))
    def change_host(self, how, name):
        """Links are mended first, since a match whose heirs are cut off may rightly end."""
        game = self.game
        for client in game.open_clients().values():
            # On a slow link an image is always on its way, so the heirs never count as settled.
            if client in game.troubled or (client.link and client.link.rtt > 0.15):
                client.link = net.Link(0.05)
        # A long freeze may have begun a change already, and a newcomer would dial the old host.
        if not self._wait(self._all_play, GHOSTS + PATIENCE):
            return
        old = game.match.server
        if not [each for each in game.connected_clients().values() if each.server is None]:
            game.join(name)
        game.run(0.3)  # For a kick that is still on its way.
        if not self._wait(lambda: self._all_play() and _is_ready(old), GHOSTS + PATIENCE):
            return
        game.forget_the_past()
        if len(game.open_clients()) > any(each.server for each in game.clients.values()):
            self._get_rid_of(old, how)

    @action(0.7, in_tick=False)
    def starve_heirs(self):
        """The next host then goes far back in time, as one does that restarts from a save."""
        succession = self.game.match.server._serving.succession
        if succession.is_settled:
            succession._next_image = math.inf

    def check(self):
        for name, client in self.game.clients.items():
            counts = collections.Counter(client.world.notes.lists["beats"])
            repeated = {tick for tick, count in counts.items() if count > 1}
            if twice := sorted(repeated - self.shifted_ticks):
                yield f"{name} has had the messages of the ticks {twice} twice"

    def last_words(self):
        self.game.match.server._serving.succession = None  # So the shutdown ends the match.

    def _get_rid_of(self, old, how):
        game, match = self.game, self.game.match
        host = next((each for each in match.clients if each.server is old), old)
        stayers = [e for e in game.open_clients().values() if how == "freeze" or e is not host]
        pause = old._server.simulation.pause
        if how == "freeze":
            # The second heir waits 3 s more, in case the first is still there.
            has_dead_heir = not all(each.connected for each in old._serving.succession._heirs)
            match.freeze(host, 4.5 + 3 * has_dead_heir)
        else:
            with game.catching():  # Its `on_leave` may have been told to raise.
                host.close() if how == "quit" else match.crash(host)
        self._wait(lambda: old.status == "closed" and self._all_play())
        if (known := match.server._server.simulation.pause) != pause:
            self.shifted_ticks |= set(range(known.game_tick, old.world.tick + 1))
        game.faults += (
            f"A guest has lost the match: {e.error}"
            for e in stayers
            if e.error and e.error.kind != "kicked"
        )
        bots = game.peers().items()
        game.players.update((n, p) for n, p in bots if isinstance(game.players.get(n), net.Peer))

    def _all_play(self):
        server, clients = self.game.match.server, self.game.open_clients().values()
        # One that has been kicked counts as connected until the goodbye reaches it.
        ids = {peer.id for peer in server.world.net.peers}
        return server.connected and all(
            each.connected
            and each._client.dialer.fingerprint == server.fingerprint
            and each.world.net.me.id in ids
            for each in clients
        )

    def _wait(self, condition, seconds=PATIENCE):
        deadline = self.game.match.time + seconds
        while not (condition() or self.game.faults):
            self.game.step(0.1)
            if self.game.match.time > deadline:
                self.game.faults.append("The match has not settled on one host")
        return not self.game.faults
