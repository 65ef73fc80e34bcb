"""A message about a sprite's death finds the sprite, with the fields that it died with."""

import gc
import weakref
from collections import Counter
from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Controls, box, run_until

LOSSY = net.Link(0.15, 0.02, 0.3)
KINDS = "as it arrives", "interpolated", "extrapolated", "shared", "steered"


@dataclass
class Died:
    sprite: arcade.Sprite | None


class Fragile(arcade.SpriteSolidColor):
    """Its field cannot be read once it is dead."""

    @property
    def armour(self):
        return self.plates[0]

    @armour.setter
    def armour(self, value):
        self.plates = [value]


class Morgue(net.World):
    controls = Controls

    def setup(self):
        self.victims, self.heard = arcade.SpriteList(), []

    @net.prefab
    def victim(self, kind):
        self.victims.append(sprite := box())
        components = {
            "interpolated": [net.Interpolated()],
            "extrapolated": [net.Extrapolated()],
            "shared": [net.Predicted(everyone=True)],
            "steered": [net.Predicted(self.move), net.Interpolated()],
            "hidden": [net.Interest(rule=lambda sprite, peer: sprite.health > 50)],
        }
        will = net.field("", owner_only=True)
        fields = net.ServerAuthoritative(health=100, killer=None, will=will)
        net.attach(sprite, fields, *components.get(kind, ()))
        return sprite

    @net.prefab
    def fragile(self):
        self.victims.append(sprite := Fragile(4, 4))
        net.attach(sprite, net.ServerAuthoritative(armour=1, health=100))
        return sprite

    def move(self, sprite, controls, dt):
        sprite.center_x += controls.x

    @net.effect
    def mourn(self, sprite_or_peer):
        self.heard.append(sprite_or_peer)

    @net.on_client(Died)
    def on_died(self, message):
        sprite = message.sprite
        self.heard.append((sprite.health, sprite.killer and sprite.killer.id, sprite.will))


def with_a_victim(kind, **options):
    match = Match(Morgue, clients=2, **options)
    world = match.server.world
    sprite = world.spawn(world.victim(kind), owner=world.net.peers[0])
    run_until(match, lambda: all(client.world.victims for client in match.clients))
    match.run(1)
    return match, sprite


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["send", "emit"])
@pytest.mark.parametrize(("link", "wait"), [(LAG, 0), (LOSSY, 0), (LOSSY, 0.05)])
def test_fields_set_just_before_a_kill_come_before_the_news_of_it(kind, how, link, wait):
    for seed in range(3):
        match, sprite = with_a_victim(kind, link=link, seed=seed)
        world = match.server.world
        owner, killer = world.net.peers
        sprite.health, sprite.killer, sprite.will = 0, killer, "to my cat"
        match.run(wait)
        getattr(world.net, how)(Died(sprite))
        sprite.kill()
        match.run(3)
        for client in match.clients:
            will = "to my cat" if client.world.net.me.id == owner.id else ""
            assert client.world.heard == [(0, killer.id, will)]
            assert not client.world.victims
        assert match.differences() == []


@pytest.mark.parametrize("seed", range(6))
def test_an_effect_finds_who_went_after_it_and_not_who_went_long_before(seed):
    match, sprite = with_a_victim("interpolated", link=LOSSY, seed=seed)
    world, seen = match.server.world, match.clients[0].world
    bot = world.net.add_bot()
    match.run(2)
    expected = [seen.victims[0], next(each for each in seen.net.peers if each.id == bot.id)]
    world.mourn(sprite), world.mourn(bot)
    sprite.kill(), world.net.kick(bot)
    match.run(1)
    world.mourn(sprite), world.mourn(bot)
    match.run(3)
    assert Counter(seen.heard) == Counter([*expected, None, None])


def test_the_dead_are_let_go():
    match, sprite = with_a_victim("interpolated", link=LAG)
    copies = [weakref.ref(each.world.victims[0]) for each in (match.server, *match.clients)]
    sprite.kill()
    del sprite
    match.run(5)
    gc.collect()
    assert [each() for each in copies] == [None] * 3


def test_a_recording_has_them_too(tmp_path):
    match, sprite = with_a_victim("interpolated", record=tmp_path / "match")
    with match:
        sprite.health = 0
        match.server.world.net.emit(Died(sprite))
        sprite.kill()
        match.run(1)
    with net.NetworkManager.play(Morgue, tmp_path / "match") as playback:
        for _ in range(300):
            playback.update(1 / 60)
        assert playback.world.heard == [(0, None, "")]


def test_a_sprite_that_has_left_view_dies_in_secret():
    match, sprite = with_a_victim("hidden", link=LOSSY)
    stranger = next(c for c in match.clients if c.world.net.me.id != net.owner(sprite).id)
    seen = stranger.world.victims[0]
    stranger.link = net.Link(0.15, loss=1)
    sprite.health = 10
    match.run(0.3)
    sprite.health = 0
    sprite.kill()
    match.run(0.1)
    stranger.link = LAG
    match.run(1)
    assert (seen.health, list(stranger.world.victims)) == (100, [])


def test_a_field_that_breaks_with_its_sprite_is_passed_over():
    match = Match(Morgue, clients=1)
    world = match.server.world
    sprite = world.spawn(world.fragile())
    match.run(0.5)
    seen = match.clients[0].world.victims[0]
    sprite.plates, sprite.health = [], 0
    sprite.kill()
    match.run(0.5)
    assert (seen.armour, seen.health) == (1, 0)
