"""Carried sprites sit exactly on their parents, and owners change without a jump."""

import math
from itertools import pairwise

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.core.test_rewind import ask, gallery
from tests.games import BAD_WIFI, LAG, Crates, Walk, add_thing, box, on_server, run_until, trace


def offset(child, parent):
    return round(child.center_x - parent.center_x, 6), round(child.center_y - parent.center_y, 6)


def test_a_chain_of_children_is_exact_on_every_screen():
    match = Match(Walk, clients=2, link=BAD_WIFI)
    world = match.server.world
    flag, ribbon = add_thing(match), add_thing(match)
    world.net.set_parent(flag, world.players[0], (10, 20))
    world.net.set_parent(ribbon, flag, (0, 5))
    match.join()
    match.run(0.6)
    for frame in range(90):
        match.clients[0].controls.x = (1, -1)[frame // 20 % 2]
        match.step()
        for each in (world, *(client.world for client in match.clients)):
            assert [offset(t, each.players[0]) for t in each.things] == [(10, 20), (10, 25)]
    assert [client.stats.corrections for client in match.clients] == [0, 0, 0]


def test_a_child_turns_with_its_parent_and_stays_behind_when_that_dies():
    match = Match(Walk, clients=1, link=LAG)
    world, things = match.server.world, match.clients[0].world.things
    hull, turret = add_thing(match, (100, 100)), add_thing(match)
    hull.angle = 90
    world.net.set_parent(turret, hull, (10, 0))
    match.run(0.6)
    assert (offset(things[1], things[0]), things[1].angle) == ((0, -10), 90)
    hull.kill()
    match.run(0.6)
    assert things[0].position == pytest.approx((100, 90))
    assert match.differences() == []


def test_a_turret_keeps_its_own_turn_as_its_parent_turns():
    match = Match(Walk, clients=1, link=LAG)
    hull, turret = add_thing(match), add_thing(match)
    match.server.world.net.set_parent(turret, hull)
    turret.angle += 30
    match.run(0.2)
    hull.angle = 90
    match.run(0.6)
    assert turret.angle == 120
    assert match.clients[0].world.things[1].angle == pytest.approx(120, abs=0.5)


def test_a_prefab_can_set_a_parent():
    class Game(Walk):
        @net.prefab
        def hat(self, wearer):
            self.things.append(hat := box())
            net.attach(hat, net.Interpolated())
            self.net.set_parent(hat, wearer, (0, 20))
            return hat

    match = Match(Game, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    world.spawn(world.hat(world.players[0]))
    client.controls.x = 1
    match.run(0.6)
    for each in (world, client.world):
        assert offset(each.things[0], each.players[0]) == (0, 20)


def test_a_circle_of_parents_is_an_error():
    match = Match(Walk, clients=0)
    first, second = add_thing(match), add_thing(match)
    match.server.world.net.set_parent(second, first)
    for parent in (first, second):
        with pytest.raises(net.UsageError, match="circle"):
            match.server.world.net.set_parent(first, parent)


class Carrier(Walk):
    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        if controls.fire and not sprite.stunned:
            self.net.set_parent(self.things[0], None if controls.run else sprite, (0, 30))


def test_picking_up_and_dropping_show_at_once():
    match = Match(Carrier, clients=2, link=BAD_WIFI)
    add_thing(match, (400, 250))
    match.run(0.6)
    client = match.clients[0]
    flag, hero = client.world.things[0], client.world.net.player
    client.controls.fire, client.controls.x = True, 1
    match.run(2 / 60)
    assert set(trace(match, lambda: offset(flag, hero), 1)) == {(0, 30)}
    client.controls.fire = client.controls.run = True
    match.run(2 / 60)
    places = trace(match, lambda: flag.center_x, 1)
    assert max(places) - min(places) < 10  # The hero is drawn up to two ticks behind.
    assert client.stats.corrections == 0
    client.controls.x = 0
    match.run(0.6)
    assert match.differences() == []


def test_a_pick_up_that_is_refused_is_taken_back():
    match = Match(Carrier, clients=1, link=LAG)
    add_thing(match, (400, 250))
    match.run(0.6)
    client = match.clients[0]
    client.controls.fire = on_server(match, client).stunned = True
    heights = trace(match, lambda: client.world.things[0].center_y, 1)
    assert (max(heights), heights[-1]) == (330, 250)


def test_a_replay_finds_a_load_where_it_lay_before_it_was_picked_up():
    found_at = []

    class Looks(Carrier):
        def move(self, sprite, controls, dt):
            if controls.fire and not self.is_server:
                found_at.append((self.tick, self.things[0].position))
            super().move(sprite, controls, dt)

    match = Match(Looks, clients=1, link=LAG)
    add_thing(match, (400, 250))
    match.run(0.6)
    client = match.clients[0]
    on_server(match, client).center_x += 5
    match.run(2 / 60)
    client.controls.fire = True
    match.run(0.5)
    first_tick = found_at[0][0]
    assert [place for tick, place in found_at if tick == first_tick] == [(400, 250)] * 2


def test_a_carried_body_leaves_the_space_and_comes_back():
    class One(Crates):
        def crate_places(self):
            return [(300, 300)]

    match = Match(One, clients=2, link=BAD_WIFI)
    world = match.server.world
    world.net.set_parent(world.crates[0], world.players[0], (5, 0))
    match.clients[0].controls.x = 0.3
    match.run(1)
    for each in (world, *(client.world for client in match.clients)):
        assert offset(each.crates[0], each.players[0]) == (5, 0)
        assert each.crates[0].body not in each.space.bodies
    match.clients[0].controls.x = 0
    world.net.set_parent(world.crates[0], None)
    match.run(6)
    assert world.crates[0].body in world.space.bodies
    assert match.differences() == []


@pytest.mark.parametrize("parent_dies", [False, True])
def test_a_body_is_let_go_at_the_speed_of_its_parent(parent_dies):
    class Two(Crates):
        def crate_places(self):
            return [(300, 300), (300, 400)]

    world = Match(Two, clients=0).server.world
    parent, child = world.crates
    world.net.set_parent(child, parent, (0, 100))
    parent.body.velocity = 120, -30
    parent.kill() if parent_dies else world.net.set_parent(child, None)
    assert child.body in world.space.bodies
    assert child.body.velocity == (120, -30)


class Garage(Walk):
    def thing_components(self):
        return net.Predicted(self.roll), net.Interpolated()

    def roll(self, sprite, controls, dt):
        sprite.center_x += 5


def test_a_change_of_owner_is_no_jump_and_the_player_can_be_chosen():
    match = Match(Garage, clients=1, link=BAD_WIFI)
    world, client = match.server.world, match.clients[0].world
    truck, peer = add_thing(match), world.net.peers[0]
    match.run(1)
    places = []
    for owner in (peer, None):
        world.net.set_owner(truck, owner)
        places += trace(match, lambda: client.things[0].center_x, 1.5)
        assert client.net.player is client.players[0]
    steps = [later - earlier for earlier, later in pairwise(places)]
    assert max(map(math.fabs, steps)) < 25
    world.net.set_player(peer, truck)
    run_until(match, lambda: client.net.player is client.things[0])
    truck.kill()
    run_until(match, lambda: client.net.player is client.players[0])


def test_a_child_is_let_go_when_its_parents_player_leaves():
    match = Match(Walk, clients=2, link=LAG)
    world = match.server.world
    world.net.set_parent(add_thing(match), world.players[0], (0, 30))
    match.run(0.5)
    match.clients.pop(0).close()
    match.run(1)
    assert match.clients[0].world.things[0].position == (400, 330)
    assert match.differences() == []


def test_a_child_follows_a_parent_that_goes_out_of_view_and_comes_back():
    class Fog(Walk):
        @net.prefab
        def truck(self):
            sprite = box()
            self.things.append(sprite)
            net.attach(sprite, net.Interpolated(), net.Interest(distance=200))
            return sprite

    match = Match(Fog, clients=1, link=BAD_WIFI)
    world, things = match.server.world, match.clients[0].world.things
    flag, truck = add_thing(match), world.spawn(world.truck(), position=(400, 300))
    world.net.set_parent(flag, truck, (0, 30))
    truck.change_x = 300
    match.run(2)
    assert len(things) == 0
    truck.change_x = -300
    run_until(match, lambda: len(things) == 2)
    assert set(trace(match, lambda: offset(*things), 0.5)) == {(0, 30)}


def test_a_ray_hits_a_child_where_it_is_drawn():
    match, parent, _ = gallery()
    match.server.world.net.set_parent(add_thing(match), parent, (0, 60))
    match.run(0.6)
    x = match.clients[0].world.things[1].center_x

    def question(world, past):
        hits = (past.raycast((x + dx, 1200), (x + dx, 1040)) for dx in (-9, -7, 7, 9))
        return [hit is not None for hit in hits]

    assert ask(match, question) == [False, True, True, False]
