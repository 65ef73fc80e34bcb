import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, on_server


class Logged(Walk):
    def setup(self):
        super().setup()
        self.log = []

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        if not self.net.replaying:
            self.log.append(controls)

    @property
    def presses(self):
        return [controls.aim[0] for controls in self.log if controls.fire]


@pytest.mark.parametrize("fps", [15, 60, 500])
@pytest.mark.parametrize("link", [LAG, BAD_WIFI, net.Link(0.15, 0.05, 0.3, burst=4, duplicate=0.2)])
def test_each_press_fires_exactly_once_with_its_own_pointer(fps, link):
    match = Match(Logged, clients=1, link=link)
    client = match.clients[0]
    match.run(1, 1 / fps)
    for n in range(40):
        client.controls.fire, client.controls.aim = True, (n, 0)
        match.step(1 / fps)
        client.controls.aim = -1, -1
        match.run(0.07, 1 / fps)
    match.run(2, 1 / fps)
    assert client.world.presses == list(range(40))
    assert sorted(match.server.world.presses) == list(range(40))


def test_two_presses_within_one_tick_both_fire():
    match = Match(Logged, clients=1, link=LAG)
    for n in range(2):
        match.clients[0].controls.fire, match.clients[0].controls.aim = True, (n, 0)
        match.step(0.001)
    match.run(1)
    assert match.server.world.presses == [0, 1]


def test_a_missing_input_repeats_what_is_held_and_then_goes_neutral():
    match = Match(Logged, clients=1, link=LAG)
    client, log = match.clients[0], match.server.world.log
    client.controls.x, client.controls.run, client.controls.aim = 1, True, (7, 8)
    match.run(1)
    client.controls.fire = True
    match.step()
    client.link = net.Link(loss=1)
    match.run(0.8)
    after = log[[controls.fire for controls in log].index(True) + 1 :]
    assert not any(controls.fire for controls in after)
    assert all(controls.x == 1 and controls.run for controls in after[:12])
    assert all(controls.x == 0 and not controls.run for controls in after[18:])
    assert after[-1].aim == (7, 8)


def test_a_press_during_a_short_outage_runs_late():
    match = Match(Logged, clients=1, link=LAG)
    client = match.clients[0]
    match.run(1)
    client.link = net.Link(loss=1)
    client.controls.fire, client.controls.aim = True, (5, 0)
    match.step()
    client.controls.aim = 9, 9
    match.run(0.3)
    client.link = LAG
    match.run(1)
    assert match.server.world.presses == [5]


def test_the_owner_predicts_with_the_rounded_values_that_the_server_gets():
    match = Match(Logged, clients=1, link=LAG)
    client = match.clients[0]
    client.controls.x, client.controls.aim = 0.123456, (-1234.5678, 1e6)
    match.run(2)
    assert repr(client.world.log[-1]) == repr(match.server.world.log[-1])
    assert client.world.log[-1].x == 0.12
    assert client.stats.corrections == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("x", 2),
        ("x", float("nan")),
        ("x", "left"),
        ("aim", (float("inf"), 0)),
        ("aim", 5),
        ("fire", "yes"),
        ("firre", True),
    ],
)
def test_a_control_out_of_range_is_an_error(name, value):
    with pytest.raises(net.UsageError, match=name):
        setattr(Match(Walk, clients=1).clients[0].controls, name, value)


def test_a_fast_clock_buys_no_speed():
    match = Match(Walk, clients=1, link=LAG)
    honest, cheat = match.clients[0], match.join(clock_rate=3)
    honest.controls.x = cheat.controls.x = 1
    match.run(1)
    starts = [on_server(match, client).center_x for client in (honest, cheat)]
    match.run(10)
    assert on_server(match, honest).center_x - starts[0] == pytest.approx(3000)
    assert on_server(match, cheat).center_x - starts[1] <= 3000


def test_a_client_moves_nothing_but_its_own_sprite():
    match = Match(Walk, link=LAG)
    match.run(1)
    cheat = match.clients[0]
    for sprite in cheat.world.players:
        sprite.position = 9999, 9999
    cheat.controls.x = 1
    match.run(1)
    assert on_server(match, match.clients[1]).position == (400, 300)
    assert on_server(match, cheat).center_x <= 700


def test_the_server_has_the_pointer_from_a_players_first_tick():
    match = Match(Logged, clients=0, link=LAG)
    client = match.join(wait=False)
    client.controls.aim, client.controls.x, client.controls.fire = (300, 200), 1, True
    match.run(2)
    log = match.server.world.log
    assert {controls.aim for controls in log} == {(300, 200)}
    assert (log[0].x, log[-1].x) == (0, 1)
    assert not match.server.world.presses
