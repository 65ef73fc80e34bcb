"""`input_delay` holds every player's input back alike, and leaves all else exact."""

from itertools import pairwise

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.core.test_rivals import Rivals, delays_of_keys
from tests.games import BAD_WIFI, LAG, Walk, add_thing, on_server, trace, wander
from tests.sights import Trial, bullets, dodging


def hosted(game, link, **settings):
    """The first client has no link to cross."""
    match = Match(game, clients=1, **settings)
    match.join(link=link)
    match.run(5)
    return match


def own_delay(match, client):
    return max(delays_of_keys(match, client.controls, client.world.net.player, 3))


@pytest.mark.parametrize("seconds", [0.05, 0.15])
def test_a_host_is_held_back_as_long_as_its_guest(seconds):
    match = hosted(Walk, LAG, input_delay=seconds)
    assert match.server.stats.input_delay == seconds
    for client in match.clients:
        assert client.stats.input_delay == seconds
        assert seconds <= own_delay(match, client) <= seconds + 2.01 / 60
        assert client.stats.corrections == 0
    assert match.differences() == []


def test_the_servers_value_holds():
    match = Match(Walk, clients=1, link=LAG, input_delay=0.05)
    guest = match.join(input_delay=0)
    match.run(2)
    assert guest.stats.input_delay == 0.05


@pytest.mark.parametrize(
    ("clients", "rtt", "least", "most"), [(2, 0, 0, 0), (1, 0.15, 0, 0), (2, 0.04, 0.04, 0.09)]
)
def test_no_more_is_used_than_the_links_need(clients, rtt, least, most):
    match = Match(Walk, clients, net.Link(rtt), input_delay=0.2)
    match.run(4)
    assert least <= match.clients[0].stats.input_delay <= most


def test_enough_of_it_leaves_rivals_nothing_to_correct():
    match = hosted(Rivals, net.Link(0.08), input_delay=0.2)
    wander(match, 5)
    assert [each.stats.corrections for each in match.clients] == [0, 0]


def test_it_comes_and_goes_without_a_jump():
    match = Match(Walk, clients=1, input_delay=0.1)
    host, thing = match.clients[0], add_thing(match, velocity=(300, 0))
    host.controls.x = 1
    match.run(1)

    def read():
        return host.world.net.player.center_x, host.world.things[0].center_x

    guest = match.join(link=LAG, wait=False)
    frames = trace(match, read, 5)
    assert host.stats.input_delay == 0.1
    guest.close()
    frames += trace(match, read, 4)
    assert host.stats.input_delay == 0
    for places in zip(*frames, strict=True):
        steps = [later - earlier for earlier, later in pairwise(places)]
        assert 4.3 < min(steps) < max(steps) < 5.7
    assert host.stats.corrections == 0 and thing.center_x > 0


class Range(Walk):
    def setup(self):
        super().setup()
        self.hits = []

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        if controls.fire:
            with self.rewind(net.owner(sprite)) as past:
                found = past.overlap_point(controls.aim, ignore=sprite)
            self.net.once(self.hits.append, bool(found))
            self.hits += [bool(found)] * self.is_server


@pytest.mark.parametrize("shooter", [0, 1], ids=["host", "guest"])
def test_a_click_hits_what_it_was_on(shooter):
    match = hosted(Range, BAD_WIFI, input_delay=0.1)
    add_thing(match, (0, -200), (400, 0))
    match.run(1)
    client = match.clients[shooter]
    for shot in range(30):
        target = client.world.things[0]
        client.controls.aim = target.left + (1, -1)[shot % 2], target.center_y
        client.controls.fire = True
        match.run(0.15)
    match.run(1)
    assert match.server.world.hits == client.world.hits == [True, False] * 15


@pytest.mark.parametrize("measure", [bullets, dodging])
def test_collisions_are_as_they_were_drawn(measure):
    assert measure(Trial(seconds=9, input_delay=0.1)) == (1, 1)


def test_local_players_and_a_pause_stay_exact():
    match = hosted(Walk, LAG, input_delay=0.1)
    guest = match.clients[1]
    second = guest.add_player()
    match.run(1)
    guest.controls.x, second.controls.y = 1, -1
    for paused in (False, True, False):
        match.server.world.net.paused = paused
        match.run(0.8)
    guest.controls.x = second.controls.y = 0
    match.run(1)
    moved = on_server(match, guest).center_x - 400
    assert moved > 300
    assert match.server.world.players[2].center_y == pytest.approx(300 - moved)
    assert guest.stats.corrections == 0
    assert match.differences() == []


def test_too_long_a_delay_is_refused():
    with pytest.raises(net.UsageError, match="input_delay must be a number from 0 to 0.2 seconds"):
        Match(Walk, input_delay=50)
