"""`net.check_for_collision` and its siblings decide as the player saw."""

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, on_server, run_until, trace
from tests.robustness.test_sockets import pump

CHECKS = {
    "one": lambda sprite, things: [t for t in things if net.check_for_collision(sprite, t)],
    "list": net.check_for_collision_with_list,
    "lists": lambda sprite, things: net.check_for_collision_with_lists(sprite, [things]),
}


class Touching(Walk):
    """Notes the ticks at which each player touches a thing."""

    check = staticmethod(CHECKS["list"])

    def setup(self):
        super().setup()
        self.touches = {}

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        self.touches[self.tick] = len(self.check(sprite, self.things))


def touched(world):
    return [tick for tick, count in world.touches.items() if count]


@pytest.mark.parametrize("shown", [net.Interpolated, net.Extrapolated])
@pytest.mark.parametrize("check", CHECKS)
def test_a_passing_sprite_touches_at_the_ticks_at_which_it_is_seen_to(check, shown):
    class Game(Touching):
        def thing_components(self):
            return shown(), net.LagCompensated()

    Game.check = staticmethod(CHECKS[check])
    match = Match(Game, clients=1, link=BAD_WIFI)
    server, client = match.server.world, match.clients[0].world
    add_thing(match, (-50, 300), (300, 0))
    match.run(0.6)
    seen = trace(match, lambda: arcade.check_for_collision(client.net.player, client.things[0]), 2)
    assert touched(server) == touched(client)
    assert len(touched(server)) == pytest.approx(sum(seen), abs=1)
    first_seen = client.tick - len(seen) + seen.index(True)
    assert touched(server)[0] == pytest.approx(first_seen + 1, abs=2)


@pytest.mark.parametrize(("angle", "hits"), [(0, False), (90, True)])
def test_a_turned_and_scaled_hit_box_counts(angle, hits):
    class Game(Touching):
        @net.prefab
        def thing(self):
            thing = super().thing()
            thing.scale = 8, 0.5
            return thing

    match = Match(Game, clients=1, link=LAG)
    add_thing(match, (100, 360), (300, 0)).angle = angle
    match.run(2)
    assert bool(touched(match.server.world)) == hits
    assert touched(match.server.world) == touched(match.clients[0].world)


@pytest.mark.parametrize("check", CHECKS)
def test_a_scale_that_travels_counts_as_it_was_drawn(check):
    class Game(Touching):
        def thing_components(self):
            return net.Interpolated(), net.Appearance()

    Game.check = staticmethod(CHECKS[check])
    match = Match(Game, clients=1, link=LAG)
    server, client = match.server.world, match.clients[0].world
    thing = add_thing(match, (400, 360), (2, 0))
    match.run(1)
    for scale in (8, 1):
        thing.scale = scale
        match.run(1)
    assert touched(server) == touched(client) != []


def test_a_carried_sprite_is_tested_on_its_carriers_screen():
    class Game(Touching):
        def move(self, sprite, controls, dt):
            if len(self.things) == 2:
                self.touches[self.tick] = net.check_for_collision(*self.things)

    match = Match(Game, clients=1, link=LAG)
    server, client = match.server.world, match.clients[0].world
    server.net.set_parent(add_thing(match), server.players[0], (0, 50))
    add_thing(match, (100, 350), (300, 0))
    match.run(2)
    assert touched(server) == touched(client) != []


def test_hits_come_in_the_lists_order():
    class Game(Touching):
        def move(self, sprite, controls, dt):
            hits = net.check_for_collision_with_list(sprite, self.things)
            self.touches[self.tick] = [self.things.index(each) for each in hits]

    match = Match(Game, clients=1, link=LAG)
    for speed in (1, 2, 3):
        add_thing(match, (400, 300), (speed, 0))
    match.server.world.things.reverse()
    match.run(1)
    for world in (match.server.world, match.clients[0].world):
        assert world.touches[world.tick] == [0, 1, 2]


def test_a_bot_is_tested_against_the_present():
    match = Match(Touching, clients=0)
    world = match.server.world
    world.net.add_bot()
    start = world.tick
    add_thing(match, (100, 300), (300, 0))
    match.run(1.5)
    assert touched(world)[0] - start == pytest.approx((400 - 24 - 100) / 5, abs=2)


class Coins(Walk):
    def setup(self):
        super().setup()
        self.taken = []

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        for coin in net.check_for_collision_with_list(sprite, self.things):
            coin.kill()
            if self.is_server:
                self.taken.append(net.owner(sprite))


def test_a_coin_vanishes_at_once_and_stays_gone():
    match = Match(Coins, clients=1, link=BAD_WIFI)
    client = match.clients[0]
    add_thing(match, (500, 300))
    match.run(0.6)
    client.controls.x = 1
    run_until(match, lambda: not client.world.things)
    assert client.world.net.player.right == pytest.approx(492, abs=6)
    assert match.server.world.things
    assert not any(trace(match, lambda: len(client.world.things), 1))


@pytest.mark.parametrize("seed", range(3))
def test_of_two_players_at_one_coin_exactly_one_gets_it(seed):
    match = Match(Coins, clients=2, link=BAD_WIFI, seed=seed)
    add_thing(match, (500, 300))
    match.run(0.6)
    for client in match.clients:
        client.controls.x = 1
    match.run(0.6)
    for client in match.clients:
        client.controls.x = 0
    match.run(1)
    assert len(match.server.world.taken) == 1
    assert match.differences() == []


def test_a_coin_comes_back_if_the_server_disagrees():
    match = Match(Coins, clients=1, link=LAG)
    client = match.clients[0]
    add_thing(match, (440, 300))
    match.run(0.6)
    client.controls.x, on_server(match, client).stunned = 1, True
    counts = trace(match, lambda: len(client.world.things), 1)
    assert (min(counts), counts[-1]) == (0, 1)
    assert match.differences() == []


def test_between_two_players_the_first_sprites_view_wins():
    class Tag(Walk):
        def setup(self):
            super().setup()
            self.touches = [{}, {}]

        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            found = net.check_for_collision_with_list(sprite, self.players)
            self.touches[net.owner(sprite).id - 1][self.tick] = bool(found)

    def ticks(world, player):
        return [tick for tick, found in world.touches[player].items() if found and tick > start]

    match = Match(Tag, clients=2, link=LAG)
    server = match.server.world
    net.teleport(server.players[1], (200, 300))
    match.run(1)
    start, match.clients[1].controls.x = server.tick, 1
    match.run(2)
    for player, client in enumerate(match.clients):
        assert ticks(server, player) == ticks(client.world, player)
    assert ticks(server, 0)[0] > ticks(server, 1)[0] + 10


def test_a_sprite_that_jumps_is_not_hit_on_the_way():
    match = Match(Touching, clients=1, link=BAD_WIFI)
    thing = add_thing(match, (250, 300))
    for _ in range(12):
        match.run(0.35)
        thing.center_x = 800 - thing.center_x
    assert touched(match.server.world) == touched(match.clients[0].world) == []


@pytest.mark.parametrize("teleported", [False, True])
def test_a_target_that_has_wrapped_since_is_hit_and_one_that_was_teleported_is_not(teleported):
    match = Match(Touching, clients=1, link=LAG)
    server, client = match.server.world, match.clients[0].world
    thing = add_thing(match, (150, 300), (300, 0))
    run_until(match, lambda: thing.center_x > 430)
    assert not touched(server)
    if teleported:
        net.teleport(thing, (0, 0))
    else:
        thing.position = 0, 0
    match.run(1)
    assert touched(client)
    assert touched(server) == ([] if teleported else touched(client))


def test_a_host_touches_what_its_own_screen_shows():
    with net.NetworkManager.host(Touching, "127.0.0.1:0") as host:
        pump([host], lambda: host.connected and host.world.net.player)
        server, client = host.server.world, host.world
        server.spawn(server.thing(), position=(0, 300)).change_x = 600
        pump([host], lambda: client.things and client.things[0].center_x > 700)
        assert len(touched(server)) >= 4
        assert touched(server) == touched(client)
