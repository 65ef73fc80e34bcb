"""A sprite that `Interest` hides is not given away by its effects, its inputs or what it holds."""

from dataclasses import dataclass

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, on_server, run_until

FAR = 5000, 300
RULE = net.Interest(rule=lambda sprite, peer: sprite.center_x < 1000)
HIDERS = pytest.mark.parametrize(
    "interest", [RULE, net.Interest(distance=500)], ids=["rule", "far"]
)


@dataclass
class Noise:
    place: tuple[float, float]


def heist(interest, link=LAG, everyone=False, **settings):
    class Heist(Walk):
        def setup(self):
            super().setup()
            self.heard = []

        @net.prefab
        def player(self):
            sprite = box()
            sprite.stunned = False
            self.players.append(sprite)
            net.attach(
                sprite, net.Predicted(self.move, everyone=everyone), net.Interpolated(), interest
            )
            return sprite

        @net.prefab
        def lantern(self):
            lantern, glow = box(), box()
            self.things.extend([lantern, glow])
            net.attach(lantern, net.Interpolated())
            net.attach(glow, net.Interpolated())
            return lantern

        @net.prefab
        def label(self, sprite):
            label = box()
            label.of = sprite
            self.players.append(label)
            return label

        @net.effect
        def puff(self, sprite, place):
            self.heard.append(place)

        @net.on_client(Noise)
        def on_noise(self, noise):
            self.heard.append(noise.place)

    match = Match(Heist, link=link, **settings)
    return match, match.server.world, on_server(match, match.clients[0]), match.clients[1].world


@HIDERS
@pytest.mark.parametrize("dies", [False, True])
def test_what_it_does_once_hidden_is_not_sent_and_what_it_did_before_is(interest, dies):
    match, world, rogue, guard = heist(interest)
    world.puff(rogue, rogue.position)
    net.teleport(rogue, FAR)
    if dies:
        rogue.kill()
    world.puff(rogue, FAR)
    world.net.emit(Noise(FAR), rogue)
    match.run(0.6)
    assert guard.heard == [(400, 300)]
    assert match.clients[0].world.heard == [(400, 300), FAR, FAR]


@HIDERS
def test_a_client_that_was_cut_off_meanwhile_does_not_hear_it_later(interest):
    match, world, rogue, guard = heist(interest)
    match.freeze(match.clients[1], 4)
    run_until(match, lambda: not world.net.peers[1].connected)
    net.teleport(rogue, FAR)
    match.run(0.2)
    world.puff(rogue, FAR)
    match.run(4)
    assert world.net.peers[1].connected and guard.heard == []
    assert match.differences() == []


def test_the_death_of_a_sprite_in_view_is_heard_whatever_its_rule_makes_of_a_dead_one():
    match, world, rogue, guard = heist(net.Interest(rule=lambda sprite, _: sprite.sprite_lists))
    rogue.kill()
    world.puff(rogue, (1, 2))
    match.run(0.6)
    assert guard.heard == [(1, 2)]


@HIDERS
def test_all_that_it_carries_is_hidden_with_it_until_it_lets_go(interest):
    match, world, rogue, guard = heist(interest, BAD_WIFI)
    lantern, chain = world.spawn(world.lantern()), [add_thing(match) for _ in range(9)]
    world.net.set_parent(lantern, rogue)
    for parent, child in zip([world.things[1], *chain], chain, strict=False):
        world.net.set_parent(child, parent, (1, 0))
    match.run(0.6)
    assert len(guard.things) == 11
    net.teleport(rogue, FAR)
    world.puff(chain[-1], FAR)
    match.run(1)
    assert (len(guard.things), guard.heard) == (0, [])
    assert len(match.join().world.things) == 0
    assert len(match.clients[0].world.things) == 11
    assert match.differences() == []
    world.net.set_parent(lantern, None)
    match.run(1)
    assert len(guard.things) == 11
    assert match.differences() == []


def test_a_passenger_of_a_hidden_sprite_sees_itself_and_what_it_holds():
    match, world, rogue, guard = heist(RULE)
    passenger = on_server(match, match.clients[1])
    world.net.set_parent(passenger, rogue)
    world.net.set_parent(add_thing(match), passenger)
    net.teleport(rogue, FAR)
    match.run(1)
    assert (len(guard.players), len(guard.things)) == (1, 1)


def test_a_prefab_gets_none_for_what_a_hidden_sprite_carries():
    match, world, rogue, guard = heist(RULE)
    world.net.set_parent(sword := add_thing(match), rogue)
    net.teleport(rogue, FAR)
    match.run(0.6)
    world.spawn(world.label(sword))
    match.run(0.6)
    assert len(guard.players) == 2 and guard.players[-1].of is None


def test_its_inputs_are_not_passed_on_once_it_has_hidden(monkeypatch):
    match, _, rogue, _ = heist(RULE, link=None, everyone=True, snapshot_rate=2)
    rivals = type(match.clients[1]._client.session.predictor.rivals)
    passed_on, take = [], rivals.take
    monkeypatch.setattr(rivals, "take", lambda *args: passed_on.append(args) or take(*args))
    match.clients[0].controls.x = 1
    run_until(match, lambda: passed_on)
    match.run(0.2)
    run_until(match, lambda: match.server.world.tick % 30 == 1)
    passed_on.clear()
    net.teleport(rogue, FAR)
    match.clients[0].controls.y = 1
    match.run(1)
    assert passed_on == []
