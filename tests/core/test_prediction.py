from itertools import pairwise

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, box, on_server, run_until, trace, wander

FRAME_RATES = [30, 60, 144]


def settled(world=Walk, link=LAG, dt=1 / 60, **options):
    match = Match(world, link=link, **options)
    match.run(2, dt)
    return match, match.clients[0], match.clients[0].world.net.player


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_the_owner_moves_in_the_first_frame_that_runs_a_tick(fps):
    match, client, player = settled(dt=1 / fps)
    for _ in range(10):
        tick, start = client.world.tick, player.center_x
        client.controls.x = 1
        run_until(match, lambda tick=tick: client.world.tick != tick, dt=1 / fps)
        assert player.center_x > start
        client.controls.x = 0
        match.run(0.31, 1 / fps)


@pytest.mark.parametrize("link", [LAG, BAD_WIFI])
def test_two_quick_steps_never_show_a_step_back(link):
    match, client, player = settled(link=link)
    drawn = []
    for x, seconds in [(1, 0.05), (0, 0.05), (1, 0.05), (0, 1)]:
        client.controls.x = x
        drawn += trace(match, lambda: player.center_x, seconds)
    assert drawn == sorted(drawn)
    assert drawn[-1] == on_server(match, client).center_x > 420


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_a_lossless_minute_needs_no_correction(fps):
    match = Match(Walk, link=LAG)
    wander(match, 60, dt=1 / fps)
    match.run(1)
    for client in match.clients:
        assert client.stats.corrections == 0
        assert client.world.net.player.position == on_server(match, client).position != (400, 300)


def shove(sprite):
    sprite.center_y += 77.7


def stun(sprite):
    sprite.stunned = True


def teleport(sprite):
    net.teleport(sprite, (-5000.3, 20))


@pytest.mark.parametrize("outage", [0, 0.6])
@pytest.mark.parametrize("interfere", [shove, stun, teleport])
def test_the_servers_verdict_stands(interfere, outage):
    match, client, player = settled()
    client.controls.x = 1
    match.run(0.5)
    client.link = net.Link(rtt=0.15, loss=1) if outage else LAG
    interfere(on_server(match, client))
    match.run(outage)
    client.link = LAG
    match.run(0.5)
    client.controls.x = 0
    match.run(1)
    truth = on_server(match, client)
    assert (player.position, player.stunned) == (truth.position, truth.stunned)
    assert client.stats.corrections >= 1
    assert client.stats.last_correction.sprite is player


def test_a_correction_names_the_field_that_differed():
    match, client, _ = settled()
    shove(on_server(match, client))
    match.run(1)
    found = client.stats.last_correction
    assert client.stats.corrections == 1
    assert (found.prefab, found.field, found.predicted) == ("player", "center_y", 300)
    assert str(found) == "player: center_y was 300 here, 377.7 on the server"


class Race(Walk):
    """Whoever passes x = 600 first wins."""

    @net.prefab
    def player(self):
        sprite = box()
        self.players.append(sprite)
        sprite.won = False
        net.attach(sprite, net.Predicted(self.race, state=["won"]), net.Interpolated())
        return sprite

    def race(self, sprite, controls, dt):
        sprite.center_x += controls.x * 300 * dt
        if sprite.center_x > 600 and not any(player.won for player in self.players):
            sprite.won = True


@pytest.mark.parametrize("link", [LAG, net.Link(rtt=0.15, loss=0.3)])
def test_a_predicted_win_is_taken_back_when_a_rival_was_first(link):
    match = Match(Race, link=link)
    match.run(2)
    winner, loser = match.clients
    winner.controls.x = 1
    match.run(0.1)
    loser.controls.x = 1
    believed = trace(match, lambda: loser.world.net.player.won, 3)
    assert True in believed
    assert not believed[-1]
    assert sum(player.won for player in loser.world.players) == 1
    assert winner.world.net.player.won


def test_at_144_frames_the_owner_advances_in_every_frame():
    match, client, player = settled(link=BAD_WIFI, dt=1 / 144)
    client.controls.x = 1
    match.run(0.5, 1 / 144)
    drawn = trace(match, lambda: player.center_x, 10, 1 / 144)
    assert all(after > before for before, after in pairwise(drawn))


def test_step_functions_never_see_the_drawn_pose():
    seen = []

    class Watched(Walk):
        def move(self, sprite, controls, dt):
            seen.append(sprite.center_x)
            super().move(sprite, controls, dt)

    match, client, _ = settled(Watched, dt=1 / 144)
    client.controls.x = 1
    match.run(0.5, 1 / 144)
    on_server(match, client).center_x += 50
    match.run(1, 1 / 144)
    assert len(set(seen)) > 50
    assert all(x % 5 == 0 for x in seen)


@pytest.mark.parametrize(("tick_rate", "snapshot_rate"), [(30, 10), (60, 60), (120, 25), (20, 1)])
def test_tick_and_snapshot_rates_can_be_set(tick_rate, snapshot_rate):
    match, client, player = settled(tick_rate=tick_rate, snapshot_rate=snapshot_rate)
    tick = match.server.world.tick
    wander(match, 6)
    match.run(4)
    assert match.server.world.tick - tick == pytest.approx(10 * tick_rate, abs=1)
    assert client.stats.corrections == 0
    assert player.position == on_server(match, client).position != (400, 300)


def test_the_client_runs_just_ahead_of_the_server():
    match, client, _ = settled()
    leads = trace(match, lambda: client.world.tick - match.server.world.tick, 3)
    one_way = 0.075 * 60
    assert one_way <= min(leads) <= max(leads) <= one_way + 3


def test_without_prediction_the_owner_waits_a_round_trip():
    match, client, player = settled()
    client.features.prediction = False
    client.controls.x = 1
    assert run_until(match, lambda: player.center_x > 400) >= 0.15


def test_without_reconciliation_the_owner_is_pulled_back():
    match, client, player = settled()
    client.features.reconciliation = False
    client.controls.x = 1
    drawn = trace(match, lambda: player.center_x, 1)
    assert drawn != sorted(drawn)
    client.controls.x, client.features.reconciliation = 0, True
    match.run(1)
    assert player.position == on_server(match, client).position


def test_the_same_seed_gives_the_same_match():
    def play(seed):
        match = Match(Walk, link=BAD_WIFI, seed=seed)
        match.clients[1].controls.x = 1
        return trace(match, lambda: [p.position for p in match.clients[0].world.players], 2)

    assert play(3) == play(3) != play(4)
