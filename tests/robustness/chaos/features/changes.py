"""`on_change` handlers, whose calls must add up to the values that each client shows."""

import copy

import arcade_netsync as net

from ..feature import SPRITE, Feature, action
from ..world import Chaos

INITIAL = {"mark": 0, "diary": [], "hops": 0, "season": 0}


def hearing(name):
    def hear(self, holder, old, new):
        last = vars(holder).setdefault("last_heard", dict(INITIAL))
        what = f"{name} of {getattr(holder, 'name', 'the World')} went from {old} to {new}"
        if self.is_server or self.net.replaying:
            self.notes.faults.append(f"{what} on the server, or in a replay")
        if old != last[name] or old == new:
            self.notes.faults.append(f"{what}, but was last heard to be {last[name]}")
        # The server only ever adds to these, so a step back is a change that was heard twice.
        if name in ("diary", "season") and new < old:
            self.notes.faults.append(what)
        last[name] = copy.copy(new)

    return net.on_change(name)(hear) if hasattr(net, "on_change") else hear


class Rules(Chaos):
    season = net.field(0)
    hear_mark, hear_diary, hear_hops, hear_season = map(hearing, INITIAL)

    def equip(self, sprite):
        super().equip(sprite)
        sprite.hops = 0

    def fields(self, sprite):
        return super().fields(sprite) | {"diary": []}

    def state(self, sprite):
        return [*super().state(sprite), "hops"]

    def trick_count_a_hop(self, sprite, controls):
        sprite.hops += 1


class Changes(Feature):
    rules = Rules

    @staticmethod
    def is_available():
        return hasattr(net, "on_change")

    @action(2, sprite=SPRITE)
    def write_in_diary(self, sprite):
        sprite.diary.append(len(sprite.diary))

    @action()
    def change_season(self):
        self.world.season += 1

    def check(self):
        for client_name, client in self.game.connected_clients().items():
            for holder in (client.world, *client.world.listed()):
                for name, heard in getattr(holder, "last_heard", INITIAL).items():
                    if (value := getattr(holder, name, heard)) != heard:
                        yield f"{client_name} last heard that {name} is {heard}, but it is {value}"
