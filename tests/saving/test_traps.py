"""Ways in which other libraries' saves have gone wrong, and where saves meet other features."""

import random
import zlib

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match

from ..games import Walk, box
from .comparing import assert_go_on_alike, mismatches
from .yard import Yard


def settled(match):
    match.join()
    match.run(0.6)
    return match.differences()


def test_a_match_with_no_players_and_one_whose_on_join_has_failed(saves):
    class Grumpy(Walk):
        def on_join(self, peer):
            super().on_join(peer)
            if peer.name == "Bad":
                raise RuntimeError

    match = saves.start(Grumpy)
    assert settled(saves.fork(match)) == []
    with pytest.raises(RuntimeError):
        match.join(name="Bad")
    loaded = saves.fork(match)
    assert settled(loaded) == []
    assert len(loaded.server.world.players) == len(loaded.server.world.net.peers) == 1


def test_what_setup_and_a_level_spawn_is_there_once_however_the_dice_fall(saves):
    class Drops(Walk):
        def setup(self):
            super().setup()
            if self.is_server:
                self.spawn(self.level())
                for _ in range(random.randint(2, 9)):
                    self.spawn(self.drop(random.randint(5, 50)), position=(random.random(), 0))

        @net.prefab
        def level(self):
            if self.is_server:
                self.spawn(self.drop(60))
                self.spawn(self.drop(61))
            return arcade.Sprite()

        @net.prefab
        def drop(self, size):
            self.things.append(sprite := box(size))
            return sprite

    unbroken = saves.start(Drops)
    unbroken.server.world.things[0].kill()
    loaded = unbroken
    for _ in range(4):
        if loaded is not unbroken:
            unbroken.step()
        loaded = saves.fork(loaded)
        assert mismatches(unbroken.server.world, loaded.server.world) == []
    assert settled(loaded) == []


def test_what_changes_after_a_load_with_nobody_in_reaches_a_joiner_and_no_id_is_shared(saves):
    match = saves.start(Walk)
    world = match.server.world
    for x in range(3):
        world.spawn(world.thing(), position=(x, 0))
    world.things[2].kill()
    loaded = saves.fork(match)
    world = loaded.server.world
    world.spawn(world.thing(), position=(9, 0))
    world.things[0].health = 1
    loaded.run(0.2)
    assert settled(loaded) == []
    seen = [(each.center_x, each.health) for each in loaded.clients[0].world.things]
    assert seen == [(0, 1), (1, 100), (9, 100)]


def test_a_tick_with_an_input_a_spawn_and_a_kill_and_two_loads_of_it(saves):
    unbroken = saves.start(Yard)
    unbroken.run(1)
    world = unbroken.server.world
    world.net.peers[0].controls.fire = True
    world.crates[1].kill()
    file = saves.take(unbroken)
    first, second = saves.start(Yard, file), saves.start(Yard, file, seed=9)
    assert len(first.server.world.darts) == len(world.darts) > 0
    assert_go_on_alike(first, second, 20)
    unbroken.run(21 / 60)
    assert mismatches(world, first.server.world) == []


def test_a_pause_and_a_trail_whose_first_pieces_are_long_dead(saves):
    class Trail(Walk):
        def setup(self):
            super().setup()
            self.head = self.spawn(self.thing()) if self.is_server else None

        @net.prefab
        def piece(self, last):
            self.things.append(sprite := box())
            sprite.center_x = last.center_x + 1 if last else 0
            return sprite

        def on_tick(self, dt):
            self.head = self.spawn(self.piece(self.head))
            if len(self.things) > 3:
                self.things[0].kill()

    unbroken = saves.start(Trail)
    unbroken.run(1)
    unbroken.server.world.net.paused = True
    unbroken.run(0.5)
    loaded = saves.fork(unbroken)
    assert_go_on_alike(unbroken, loaded, 3)
    unbroken.server.world.net.paused = loaded.server.world.net.paused = False
    assert_go_on_alike(unbroken, loaded, 3)


def test_lists_that_were_replaced_and_swapped_reach_a_joiner(saves):
    match = saves.start(Walk)
    world = match.server.world
    world.spawn(world.thing(), position=(1, 0))
    world.things = arcade.SpriteList()
    match.run(0.1)
    for x in (2, 3):
        world.spawn(world.thing(), position=(x, 0))
    world.things.reverse()
    loaded = saves.fork(match)
    assert settled(loaded) == []
    assert [each.center_x for each in loaded.clients[0].world.things] == [3, 2]


def test_a_layer_that_a_dead_level_made_is_the_next_levels_now(saves):
    class Levels(Walk):
        @net.prefab
        def level(self, x):
            if not hasattr(self, "scene"):
                self.scene = arcade.Scene()
            self.scene.add_sprite("Walls", arcade.SpriteSolidColor(8, 8, x, 0))
            return arcade.Sprite()

    match = saves.start(Levels)
    world = match.server.world
    world.spawn(world.level(1)).kill()
    world.spawn(world.level(2))
    loaded = saves.fork(match)
    assert mismatches(world, loaded.server.world) == []
    assert settled(loaded) == []


class Rooms(Walk):
    """The cellar is younger than the player who is in it."""

    @net.prefab
    def room(self, floor):
        zone = arcade.Sprite()
        net.attach(zone, net.Zone(pymunk.Space()))
        self.space.gravity = 0, -500
        self.space.add(pymunk.Segment(self.space.static_body, (-900, floor), (900, floor), 3))
        if self.is_server:
            self.spawn(self.ball(), position=(0, 50))
            self.spawn(self.ball(), position=(3, 90))
        return zone

    @net.prefab
    def ball(self):
        self.things.append(sprite := box())
        sprite.body = pymunk.Body(1, 50)
        self.space.add(sprite.body, pymunk.Circle(sprite.body, 8))
        net.attach(sprite, net.Interpolated(), body=sprite.body)
        return sprite

    def on_join(self, peer):
        self.spawn(self.ball(), owner=peer, zone=self.rooms[-1], position=(300 * peer.id, 20))

    def open_rooms(self):
        self.rooms = [self.spawn(self.room(0))]
        bot = self.net.add_bot()
        self.rooms += self.spawn(self.room(-30)), self.spawn(self.room(-60))
        for sprite in (self.net.player_of(bot), self.things[0]):
            self.net.set_zone(sprite, self.rooms[2], (sprite.center_x - 40, 70))
        self.fallen = self.things[3]
        self.rooms[1].kill()


def test_zones_with_spaces_of_their_own(saves):
    unbroken = saves.start(Rooms)
    unbroken.server.world.open_rooms()
    unbroken.run(0.5)
    loaded = saves.fork(unbroken)
    assert_go_on_alike(unbroken, loaded, 40)
    world = loaded.server.world
    assert [world.rooms.index(net.zone(each)) for each in world.things] == [2, 0, 2, 2, 2]
    loaded.join()
    world.net.paused = True
    loaded.run(0.6)
    assert loaded.differences() == []
    assert len(loaded.clients[0].world.things) == 5


def test_players_come_back_to_their_sprites_days_later_and_no_token_is_saved(tmp_path):
    def join(name):
        return match.join(name=name, token="sesame" * 3, identity_file=tmp_path / name)

    file = tmp_path / "game.save"
    with Match(Walk, 0, save=file) as match:
        for health, name in enumerate(("Ann", "Bob", "Cyd")):
            join(name)
            match.server.world.players[-1].health = health
        match.server.world.net.kick(match.server.world.net.peers[2])
        match.clients[0].close()
        match.run(0.5)
    Match(Walk, 0, save=file).close()
    assert b"sesame" not in zlib.decompress(file.read_bytes()[18:])
    with Match(Walk, 0, save=file) as match:
        assert match.server.world.net.peers == list(match.server.world.players) == []
        players = [join(name).world.net.player for name in ("Cyd", "Bob", "Ann")]
        assert [each.health for each in players] == [100, 1, 0]
        assert [peer.id for peer in match.server.world.net.peers] == [1, 2, 4]
        assert match.differences() == []


def test_a_sprite_that_has_hidden_itself_goes_on_and_one_that_was_cleared_does_not(saves):
    class Moles(Walk):
        def thing_components(self):
            return [net.Predicted(self.dig, everyone=True)]

        def dig(self, mole, controls, dt):
            mole.center_x += 1
            if mole.center_x == 5:
                self.things.remove(mole)

    match = saves.start(Moles)
    world = match.server.world
    world.moles = [world.spawn(world.thing()) for _ in range(2)]
    world.things.pop()
    match.run(0.2)
    loaded = saves.fork(match)
    loaded.run(0.5)
    hidden, cleared = loaded.server.world.moles
    assert (hidden.center_x > 35, cleared.center_x) == (True, 0)
