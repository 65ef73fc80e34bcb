"""What every game has: spawns, kills, steering, time, and the closing probe."""

import math

import arcade_netsync as net

from ..feature import (
    KIND,
    NAME,
    PEER,
    PEER_OR_NONE,
    PLACE,
    PLAYER,
    SPRITE,
    TRAITS,
    Feature,
    Pick,
    action,
)
from ..world import Chaos, Probe, named

# Pixels. `Match.differences` is stricter, since it knows which sprites are rounded how.
NEAR = 4


class Trick(Pick):
    def draw(self, game, dice):
        return dice.choice(game.world.tricks())


class Basics(Feature):
    rules = Chaos
    always_holds = True
    kinds = "plain", "gliding", "reckoned", "owned", "shared"

    @action(0, in_tick=False, frames=[(1,), (1,), (1, 1), (3,), (2, 3, 3), (4, 4, 4, 4)])
    def wait(self, frames):
        """Each frame's length is in sixtieths of a second."""
        for frame in frames:
            self.game.step(frame / 60)

    @action(2.5, name=NAME, kind=KIND, traits=TRAITS, owner=PEER_OR_NONE, place=PLACE)
    def spawn(self, name, kind="plain", traits="", owner=None, place=(0, 0)):
        self.world.spawn(self.world.single(name, kind, traits), owner=owner, position=place)

    @action(
        0.5, name=NAME, kind=["owned", "owned", "shared"], traits=TRAITS, owner=PEER, place=PLACE
    )
    def spawn_player(self, name, owner, kind="owned", traits="", place=(0, 0)):
        self.spawn(name, kind, traits, owner, place)

    @action(sprite=SPRITE)
    def kill(self, sprite):
        sprite.kill()

    @action(sprite=SPRITE, step=[(9, 0), (-20, 13)], turn=[0, 45])
    def nudge(self, sprite, step=(9, 0), turn=0):
        if sprite.body is None:
            sprite.position = sprite.center_x + step[0], sprite.center_y + step[1]
            sprite.angle += turn

    @action(sprite=SPRITE)
    def mark(self, sprite):
        sprite.mark += 1

    @action(2, in_tick=False, player=PLAYER, x=[1, -1, 0])
    def steer(self, player, x):
        player.controls.x = x

    @action(3, in_tick=False, player=PLAYER, trick=Trick(), aim=PLACE)
    def press(self, player, trick, aim=(0, 0)):
        if trick in self.world.tricks():
            player.controls.trick = self.world.tricks().index(trick)
            player.controls.use, player.controls.aim = True, aim

    def calm_down(self):
        for player in self.game.players.values():
            player.controls.x, player.controls.use = 0, False

    def motion(self):
        # Scaled down, since the Platformer engine bobs a standing sprite by a quarter of a pixel.
        return [number / 30 for sprite in self.world.listed() for number in sprite.position]

    def probe(self):
        self.world.probe = "field"
        self.world.spawn(self.world.single("probe", "plain", ""), position=(-500, -500))
        self.world.net.send(Probe("message"))
        for name, client in self.game.connected_clients().items():
            client.world.net.send(Probe(name))
        for player in self.game.players.values():
            player.controls.run = True

    def check(self):
        for name, client in self.game.open_clients().items():
            if not client.connected:
                yield f"{name} is {client.status}"
                continue
            # The dialer rightly drops the link's duplicates.
            if client.stats.dropped > client._client.dialer.dropped:
                yield f"{name} has found the server's news malformed"
            if self.world.notes.lists["probes"].count(name) != 1:
                yield f"The server has not had the probe of {name} once"
            faults = *self._check_probe(client), *self._compare(client)
            yield from (f"On {name}, {fault}" for fault in faults)
        for sprite in self.world.listed():
            yield from self._check_steering(sprite)

    def describe(self, sprite, client):
        return {"mark": sprite.mark, "owner": named(net.owner(sprite))}

    def describe_world(self, world, client):
        return {"peers": named(world.net.peers), "probe": world.probe}

    def _check_probe(self, client):
        if client.world.notes.lists["probes"] != ["message"]:
            yield "the probe message has not come once"

    def _check_steering(self, sprite):
        owner = net.owner(sprite)
        if sprite.kind in ("owned", "shared") and owner is not None:
            client = self.game.connected_clients().get(owner.name)
            # What a player has left in another zone obeys it only on the server.
            is_elsewhere = client and sprite.name not in named(client.world.listed())
            for world in (self.world, client.world)[: 1 if is_elsewhere else 2] if client else ():
                if sprite.name not in world.notes.lists["running"]:
                    yield f"The owner's controls do not reach {sprite.name}"

    def _compare(self, client):
        ours = {sprite.name: sprite for sprite in client.world.listed()}
        theirs = {sprite.name: sprite for sprite in self.world.listed()}
        for name in ours.keys() - theirs.keys():
            yield f"the server does not list {name}"
        for name, their in theirs.items():
            may_see = self.game.may_see(client, their)
            if may_see is not None and may_see != (name in ours):
                yield f"{name} is {'missing' if may_see else 'there, but should be hidden'}"
            elif name in ours:
                if math.dist(ours[name].position, their.position) > NEAR:
                    yield f"the place of {name} is {ours[name].position}, not {their.position}"
                yield from self._differences("describe", name, ours[name], their, client)
        yield from self._differences(
            "describe_world", "the World", client.world, self.world, client
        )

    def _differences(self, hook, name, ours, theirs, client):
        for feature in self.game.features:
            here, there = (getattr(feature, hook)(each, client) for each in (ours, theirs))
            for what in here.keys() & there.keys():
                if here[what] != there[what]:
                    yield f"the {what} of {name} is {here[what]!r:.150}, not {there[what]!r:.150}"
