"""The game's code raises, and whoever runs the frames logs that and goes on."""

import collections
from dataclasses import dataclass

import arcade_netsync as net

from ..feature import CLIENT, NAME, SPRITE, Feature, action
from ..world import Chaos

ON_SERVER = "on_tick", "step", "on_leave", "on_join", "rule", "timer"
ON_CLIENT = "step", "handler", "effect"


class Boom(Exception):
    """Raised on purpose."""


@dataclass
class Bomb:
    pass


class Rules(Chaos):
    precedence = 1
    oddity = net.field(None)

    def blow_up(self, where):
        """Raise once, if that has been asked for here."""
        if where in (armed := self.notes.lists["armed"]):
            armed.remove(where)
            self.notes.lists[f"ticks of {where}"].append(self.tick)
            raise Boom(where)

    def spoiled(self):
        holders = self, *self.notes.made.values()
        return [each for each in holders if type(getattr(each, "oddity", 0)) is collections.deque]

    def fields(self, sprite):
        return super().fields(sprite) | {"oddity": None}

    def on_tick(self, dt):
        super().on_tick(dt)
        self.blow_up("on_tick")

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        self.blow_up("step")

    def on_join(self, peer):
        super().on_join(peer)
        if "on_join" in self.notes.lists["armed"]:
            self.notes.lists["on_join raised for"].append(peer.name)
        self.blow_up("on_join")

    def on_leave(self, peer):
        if self.spoiled():
            self.notes.lists["left while no snapshot could go out"].append(peer.name)
        super().on_leave(peer)
        self.blow_up("on_leave")

    def may_see(self, sprite, peer):
        self.blow_up("rule")
        return super().may_see(sprite, peer)

    def ring(self, *arguments):
        super().ring(*arguments)
        self.blow_up("timer")

    @net.on_server(Bomb)
    def on_bomb_from_client(self, message, peer):
        raise Boom("handler")

    @net.on_client(Bomb)
    def on_bomb(self, message):
        self.blow_up("handler")

    @net.effect
    def fizzle(self):
        self.blow_up("effect")

    @net.prefab
    def dud(self, name):
        self.make(name, "gliding", "solid")
        del self.notes.made[name]
        raise Boom("prefab")


class Raising(Feature):
    rules = Rules
    share = 0.3

    def __init__(self, game):
        super().__init__(game)
        # What holds a value that cannot be sent.
        self.spoiled = []

    @action(2.5, where=ON_SERVER)
    def raise_on_server(self, where):
        self.world.notes.lists["armed"].append(where)

    @action(1.5, client=CLIENT, where=ON_CLIENT)
    def raise_on_client(self, client, where):
        client.world.notes.lists["armed"].append(where)
        if where == "handler":
            self.world.net.send(Bomb())
        elif where == "effect":
            self.world.fizzle()

    @action(0.7, in_tick=False, client=CLIENT)
    def send_bomb(self, client):
        if client.connected:
            client.world.net.send(Bomb())

    @action(0.4, name=NAME)
    def spawn_dud(self, name):
        self.world.spawn(self.world.dud(name))

    @action(0.5)
    def spoil_worlds_field(self):
        self.spoil_field(self.world)

    @action(0.5, sprite=SPRITE)
    def spoil_field(self, sprite):
        sprite.oddity = collections.deque()
        self.spoiled.append(sprite)

    def expects(self, error):
        if isinstance(error, net.UsageError) and "deque" in str(error):
            self._put_right()
            return True
        if isinstance(error, net.UsageError) and self._is_of_a_step_that_raised(str(error)):
            return True
        return isinstance(error, Boom) or isinstance(error.__cause__, Boom)

    def _is_of_a_step_that_raised(self, report):
        """It raises only once, so the determinism check rightly finds two results in that tick."""
        worlds = [client.world for client in self.game.clients.values()]
        ticks = [tick for world in worlds for tick in world.notes.lists["ticks of step"]]
        return any(report.startswith(f"Tick {tick} gave two results") for tick in ticks)

    def calm_down(self):
        self._put_right()
        for manager in (self.game.match.server, *self.game.clients.values()):
            manager.world.notes.lists["armed"].clear()

    def describe_world(self, world, client):
        return {"oddity": world.oddity}

    def _put_right(self):
        # After a change of host, it is the heir's copy that holds it.
        self.spoiled += self.world.spoiled()
        while self.spoiled:
            self.spoiled.pop().oddity = "put right"
