"""Every feature at once on a dreadful network. Afterwards, each client must match the server."""

import random

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import Controls, box

KINDS = {
    "plain": lambda world: (),
    "gliding": lambda world: (net.Interpolated(), net.LagCompensated()),
    "reckoned": lambda world: (net.Extrapolated(), net.LagCompensated()),
    "owned": lambda world: (net.Predicted(world.move), net.Interpolated(), net.LagCompensated()),
    "shared": lambda world: (net.Predicted(world.move, everyone=True), net.LagCompensated()),
    "shell": lambda world: (net.Predicted(world.burn, state=["fuse"]), net.Interpolated()),
}


class Chaos(net.World):
    controls = Controls

    def setup(self):
        self.space, self.sprites = self.new_space(), arcade.SpriteList()
        self.pymunk = space = getattr(self.space, "space", self.space)
        space.damping, space.sleep_time_threshold, space.idle_speed_threshold = 0.001, 0.3, 3

    def new_space(self):
        return pymunk.Space()

    def new_body(self, sprite):
        body = pymunk.Body(1, 50)
        self.space.add(body, pymunk.Circle(body, 8))
        return body

    def make(self, kind, solid, shy):
        self.sprites.append(sprite := box())
        sprite.kind, sprite.fuse, sprite.shy = kind, 20, shy
        body = self.new_body(sprite) if solid else None
        rule = [net.Interest(rule=self.may_see)] * shy
        fields = net.ServerAuthoritative(mark=0, hidden_from=0)
        net.attach(sprite, *KINDS[kind](self), *rule, fields, body=body)
        sprite.body = body
        return sprite

    def may_see(self, sprite, peer):
        return sprite.hidden_from != peer.id

    @net.prefab
    def single(self, kind, solid, shy):
        return self.make(kind, solid, shy)

    @net.prefab
    def level(self):
        dice = self.net.random
        for kind in ("plain", "gliding", "shared", "shared"):
            sprite = self.make(kind, dice.random() < 0.7, dice.random() < 0.3)
            sprite.position = dice.uniform(0, 150), dice.uniform(0, 150)
        self.pymunk.add(pymunk.Circle(self.pymunk.static_body, 9, (dice.uniform(0, 150), 75)))
        return arcade.Sprite()

    def move(self, sprite, controls, dt):
        if controls is None:
            return
        if sprite.body is None:
            sprite.center_x += controls.x
        elif controls.x:
            sprite.body.force = controls.x * 500, 30
        if controls.fire:
            with self.rewind(net.owner(sprite)) as past:
                hit = past.raycast(sprite.position, controls.aim, ignore=sprite)
            if hit and hit.sprite is not None and self.net.random.random() < 0.3:
                hit.sprite.kill()
            place = sprite.center_x + 17, sprite.center_y
            self.spawn(self.single("shell", sprite.body is not None, False), position=place)

    def burn(self, sprite, controls, dt):
        sprite.fuse -= 1
        if sprite.fuse <= 0:
            sprite.kill()


class EngineChaos(Chaos):
    def new_space(self):
        return arcade.PymunkPhysicsEngine()

    def new_body(self, sprite):
        self.space.add_sprite(sprite, elasticity=0.2)
        return self.space.get_physics_object(sprite).body


def meddle(match, dice, levels):
    world, action = match.server.world, dice.randrange(12)
    peer = dice.choice([None, *world.net.peers])
    sprite = dice.choice(world.sprites) if world.sprites else None
    client, place = dice.choice(match.clients), (dice.uniform(0, 150), dice.uniform(0, 150))
    if action < 3 or sprite is None:
        kind, solid, shy = dice.choice(list(KINDS)), dice.random() < 0.6, dice.random() < 0.4
        world.spawn(world.single(kind, solid, shy), owner=peer, position=place)
    elif action == 3:
        sprite.kill()
    elif action == 4:
        net.teleport(sprite, place)
    elif action == 5:
        world.net.set_owner(sprite, peer)
    elif action < 8:
        sprite.mark, sprite.hidden_from = dice.randrange(999), peer.id if peer else 0
    elif action == 8 and dice.random() < 0.3:
        if levels:
            levels.pop().kill()
        levels.append(world.spawn(world.level()))
    elif action == 9:
        client.link = net.Link(dice.uniform(0, 0.4), 0.04, dice.choice([0, 0.1, 0.4, 1]), burst=3)
    elif action == 10 and dice.random() < 0.2:
        match.freeze(client, dice.uniform(0, 1.5))
    elif action == 11 and dice.random() < 0.15:
        match.clients.remove(client)
        client.link = None
        client.close()
        match.join(wait=False, link=net.Link(0.1, 0.02, 0.1), connect_timeout=60)
    client.controls.x, client.controls.aim = dice.choice([-1, 0, 1]), place
    client.controls.fire = dice.random() < 0.5


def assert_same(sprites, truth):
    ours, theirs = (
        sorted((each.kind, each.mark, *each.position) for each in side) for side in (sprites, truth)
    )
    assert [each[:2] for each in ours] == [each[:2] for each in theirs]
    for row in theirs:
        # A predicted body that rests against an obstacle only comes close.
        margin = 3 if row[0] in ("shared", "owned") else 0.2
        assert any(each == pytest.approx(row, abs=margin) for each in ours)


@pytest.mark.parametrize("seed", range(4))
def test_clients_and_the_recording_end_on_the_servers_state(seed, tmp_path):
    game, budget = (Chaos, EngineChaos)[seed % 2], (200_000, 6000)[seed // 2 % 2]
    match = Match(game, link=net.Link(0.15), seed=seed, send_budget=budget, record=tmp_path / "a")
    dice, levels, truth = random.Random(seed), [], match.server.world.sprites
    for _ in range(200):
        meddle(match, dice, levels)
        match.run(dice.choice([0, 1, 2, 8]) / 60)
    for client in match.clients:
        client.link, client.controls.x = net.Link(0.05), 0
    match.run(8)
    for client in match.clients:
        assert client.connected, client.error
        me = client.world.net.me.id
        seen = [
            sprite
            for sprite in truth
            if not sprite.shy
            or sprite.hidden_from != me
            or getattr(net.owner(sprite), "id", 0) == me
        ]
        assert_same(client.world.sprites, seen)
        assert len(client.world.pymunk.bodies) == sum(sprite.body is not None for sprite in seen)
        assert client.stats.dropped == 0
    final = list(truth)
    match.server.close()
    player = net.NetworkManager.play(game, tmp_path / "a")
    for _ in range(6):
        player.playback.seek(dice.uniform(0, 10))
        player.update(dice.uniform(0, 2))
    player.update(100)
    assert_same(player.world.sprites, final)
