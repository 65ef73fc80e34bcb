"""Timers, started on the server or in a step function, that do things to sprites."""

import arcade_netsync as net

from ..feature import PEER_OR_NONE, SPRITE, Feature, Named, NewName, action
from ..world import Chaos, is_alive


class Rules(Chaos):
    rings = net.field(0)

    def setup(self):
        super().setup()
        # The timers that have neither ended nor been cancelled, by name.
        self.alarms = {}

    def set_alarm(self, name, seconds, deed, sprite, peer=None, repeats=False):
        start = self.net.every if repeats else self.net.after
        timer = start(seconds, self.ring, name, deed, sprite, peer, repeats)
        if self.is_server:
            self.alarms[name] = timer
            self.notes.lists[f"timer {name}"] += sprite, peer

    def ring(self, name, deed, sprite, peer, repeats):
        if name not in self.alarms:
            self.notes.faults.append(f"the timer {name} rang, but has ended")
        if peer is not None and peer not in self.net.peers:
            self.notes.faults.append(f"the timer {name} rang for a peer that has left")
        if not repeats:
            self.alarms.pop(name, None)
        self.rings += 1
        if deed == "kill":
            sprite.kill()
        elif is_alive(sprite):
            sprite.mark += 1

    def trick_wind_up(self, sprite, controls):
        self.set_alarm(f"{sprite.name} at {self.tick}", 0.1, "mark", sprite)


class Timers(Feature):
    rules = Rules
    share = 0.3

    def __init__(self, game):
        super().__init__(game)
        self.repeating = []

    @staticmethod
    def is_available():
        return hasattr(net, "Timer")

    @action(
        2,
        name=NewName("t"),
        seconds=[0.01, 0.1, 0.4],
        deed=["mark", "mark", "kill"],
        sprite=SPRITE,
        peer=PEER_OR_NONE,
        repeats=[False, True],
    )
    def start_timer(self, name, seconds, deed, sprite, peer=None, repeats=False):
        self.world.set_alarm(name, seconds, deed, sprite, peer, repeats)
        self.repeating += [name] * repeats

    @action(0.5, name=Named(lambda game: {name: name for name in game.world.alarms}))
    def cancel_timer(self, name):
        self.world.alarms.pop(name).cancel()

    def calm_down(self):
        for name in self.world.alarms.keys() & self.repeating:
            self.cancel_timer(name)

    def motion(self):
        return [timer.remaining for timer in self.world.alarms.values()]

    def describe_world(self, world, client):
        return {"rings": world.rings}

    def check(self):
        for name in self.world.alarms:
            sprite, peer = self.world.notes.lists[f"timer {name}"][:2]
            # It is dropped if its peer leaves, or its sprite's owner.
            if {peer, net.owner(sprite)} <= {None, *self.world.net.peers} and is_alive(sprite):
                yield f"The timer {name} never rang"
