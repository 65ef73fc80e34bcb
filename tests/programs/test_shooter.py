"""The demo's rules, with no window."""

import math

from arcade_netsync_demo import maps, rules
from arcade_netsync_demo.things import Blast, Chat, Notice, Shot

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, on_server, run_until, wander


class Duel(rules.Shooter):
    bots = 0


def duel(*places, link=LAG, **settings):
    match = Match(Duel, clients=len(places), link=link, **settings)
    for client, place in zip(match.clients, places, strict=True):
        net.teleport(on_server(match, client), place)
    match.run(1)
    return match


def news(client, kind):
    return [event for event in client.world.news if isinstance(event, kind)]


def test_a_lone_tank_that_drives_shoots_and_throws_is_never_corrected():
    match = duel((400, 360), check_determinism=True)
    client = match.clients[0]
    match.server.world.hurt = lambda *blow: None
    match.server.world.drones[0].kill()
    match.server.world.drone_at = math.inf
    before, client.controls.fire = client.stats.corrections, True
    for seed in range(4):
        client.controls.aim, client.controls.throw = client.world.crates[seed].position, True
        wander(match, 3, seed=seed)
    assert len(news(client, Blast)) == 3
    assert client.stats.corrections == before


def test_every_hit_marker_is_a_hit_and_the_victim_respawns():
    match = duel((200, 648), (700, 648), link=BAD_WIFI)
    shooter, victim = match.clients
    world = shooter.world
    target = next(tank for tank in world.tanks if tank is not world.net.player)
    shooter.controls.fire = True
    while target in world.tanks:
        victim.controls.y = 1 if match.time % 0.6 < 0.3 else -1
        shooter.controls.aim = target.position
        shooter.controls.fire = sum(shot.on_target for shot in news(shooter, Shot)) < 5
        match.step()
        assert match.time < 10
    match.run(2.5)
    assert len(news(shooter, Shot)) == len(news(victim, Shot)) == 5
    assert victim.world.scores == {1: (1, 0), 2: (0, 1)}
    assert victim.world.net.player.health == 100
    assert Notice("Player 1 destroyed Player 2") in victim.world.news


def test_a_tank_stops_at_a_wall():
    match = duel((200, 600))
    match.clients[0].controls.y = 1
    match.run(2)
    assert 650 < match.clients[0].world.net.player.center_y < 653


def test_a_grenade_throws_crates_about():
    match = duel((648, 360))
    client, crate = match.clients[0], match.server.world.crates[0]
    net.teleport(crate, (850, 400))
    client.controls.aim, client.controls.throw = (800, 360), True
    match.step()
    match.step()
    assert len(client.world.grenades) == 1
    match.run(3)
    assert math.dist(crate.position, (850, 400)) > 40


def test_chat_is_cleaned_and_paced():
    match = duel((100, 100))
    for text in ("a\x1b\nb" + "c" * 200, "too soon"):
        match.clients[0].world.net.send(Chat(text))
    match.run(1)
    said = [notice.text for notice in news(match.clients[0], Notice) if notice.spoken]
    assert said == ["Player 1: ab" + "c" * 76]


def test_a_bot_that_is_hurt_takes_cover():
    match = duel((500, 360))
    world, tank = match.server.world, on_server(match, match.clients[0])
    peer = world.net.add_bot()
    world.brains.append((peer, rules.Brain(world, 1)))
    bot = world.tank_of(peer)
    net.teleport(bot, (750, 360))
    run_until(match, lambda: tank.health < 100)
    assert not world.wall_between(bot.position, tank.position)
    world.hurt(bot, 50, net.owner(tank))
    run_until(match, lambda: world.wall_between(bot.position, tank.position), 2)


def test_bots_play_a_round_to_its_end_and_the_map_changes(monkeypatch):
    monkeypatch.setattr(rules, "KILLS_TO_WIN", 2)
    match = Match(rules.Shooter, clients=1, link=BAD_WIFI)
    world = match.clients[0].world
    run_until(match, lambda: world.winner.startswith("Bot"), 60)
    run_until(match, lambda: not world.winner)
    match.run(0.5)
    assert set(world.scores.values()) == {(0, 0)}
    assert len(world.tanks) == 4
    assert {maps.cell_at(s.position) for s in world.stones} == set(maps.cells("Depot", "#"))
