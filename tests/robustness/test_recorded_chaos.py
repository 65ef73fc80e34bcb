"""Every feature at once on a dreadful network. Afterwards, each client must match the server."""

import random

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.robustness.chaos import KINDS, Chaos, EngineChaos


def meddle(match, dice, levels):
    world, action = match.server.world, dice.randrange(12)
    peer = dice.choice([None, *world.net.peers])
    sprite = dice.choice(world.sprites) if world.sprites else None
    client, place = dice.choice(match.clients), (dice.uniform(0, 150), dice.uniform(0, 150))
    if action < 3 or sprite is None:
        kind, solid, shy = (
            dice.choice(list(KINDS)),
            dice.random() < 0.6,
            dice.choice(world.shynesses),
        )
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
        levels.append(world.spawn(world.level("A")))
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
    # With no distances, this test can work out for itself what each client sees.
    game = type("Game", (game,), {"shynesses": ("", "", "rule")})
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
