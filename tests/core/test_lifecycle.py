"""Spawning, despawning, joining, leaving, levels and match-wide state."""

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, on_server, run_until, wander


def positions(sprites):
    return sorted(sprite.position for sprite in sprites)


@pytest.mark.parametrize("link", [None, LAG, BAD_WIFI])
def test_sprites_come_and_go_everywhere(link):
    match = Match(Walk, link=link)
    things = [add_thing(match, (10 * n, -5)) for n in range(5)]
    match.run(1)
    things[1].kill()
    things[3].remove_from_sprite_lists()
    match.run(1)
    match.join()
    for client in match.clients:
        assert positions(client.world.things) == [(0, -5), (20, -5), (40, -5)]


def test_a_sprite_that_lives_between_two_snapshots_leaves_nothing_behind():
    match = Match(Walk, link=LAG)
    for _ in range(10):
        add_thing(match).kill()
        match.step()
    match.run(1)
    assert not match.clients[0].world.things


def test_a_late_joiner_gets_the_present_fields_owners_and_names():
    match = Match(Walk, clients=0, link=BAD_WIFI)
    first = match.join(name="Ada")
    wander(match, 1)
    on_server(match, first).health = 35
    match.run(1)
    late = match.join()
    theirs = next(p for p in late.world.players if net.owner(p).name == "Ada")
    assert theirs.health == 35
    assert theirs.position == pytest.approx(on_server(match, first).position, abs=1 / 16)
    assert [peer.name for peer in late.world.net.peers] == ["Ada", "Player 2"]
    assert net.owner(late.world.net.player) is late.world.net.me


def test_what_a_peer_owns_goes_with_it():
    match = Match(Walk, link=LAG)
    leaver = match.clients[1].world.net.peers[0]
    match.clients[0].close()
    match.run(1)
    assert len(match.server.world.players) == len(match.clients[1].world.players) == 1
    assert not leaver.connected
    assert leaver not in match.clients[1].world.net.peers


def test_the_game_can_keep_a_sprite_and_hand_it_to_someone_else():
    class Heirloom(Walk):
        def on_leave(self, peer):
            for sprite in self.net.owned_by(peer):
                self.net.set_owner(sprite, None)

    match = Match(Heirloom, link=LAG)
    kept, heir = on_server(match, match.clients[0]), match.clients[1]
    match.clients[0].close()
    match.run(1)
    assert net.owner(kept) is None
    match.server.world.net.set_owner(kept, net.owner(on_server(match, heir)))
    match.run(1)
    heir.controls.x = 1
    match.run(0.1)
    assert kept.center_x == 400
    assert all(sprite.center_x > 410 for sprite in heir.world.players)
    heir.controls.x = 0
    match.run(1)
    assert positions(heir.world.players) == positions(match.server.world.players)


def test_a_bot_is_a_peer_that_the_server_steers():
    match = Match(Walk, clients=1)
    world = match.server.world
    bot = world.net.add_bot("Robot")
    bot.controls.y = 1
    match.run(1)
    assert world.net.owned_by(bot)[0].center_y == pytest.approx(600)
    assert match.clients[0].world.net.peers[1].name == "Robot"
    world.net.kick(bot)
    match.run(1)
    assert len(match.clients[0].world.players) == 1


class Levels(Walk):
    round = net.field(0)
    scores = net.field({})

    def setup(self):
        super().setup()
        self.space = pymunk.Space()
        self.scenery, self.coins = arcade.SpriteList(), arcade.SpriteList()

    @net.prefab
    def level(self, walls, *, coins=3):
        for _ in range(walls):
            self.scenery.append(wall := box())
            wall.center_x = self.net.random.random()
            self.space.add(pymunk.Circle(self.space.static_body, 1, wall.position))
        for n in range(coins):
            self.coins.append(coin := box())
            coin.position = n, walls
            net.attach(coin, net.ServerAuthoritative(worth=1))
        return arcade.Sprite()


def test_the_server_chooses_and_changes_the_level():
    match = Match(Levels, link=BAD_WIFI)
    world = match.server.world
    level = world.spawn(world.level(4))
    match.run(1)
    level.kill()
    world.spawn(world.level(2, coins=4))
    world.coins[1].kill()
    world.coins[2].worth = 5
    match.run(1)
    match.join()
    for client in match.clients:
        assert positions(client.world.scenery) == positions(world.scenery)
        assert len(client.world.scenery) == len(client.world.space.shapes) == 2
        coins = sorted((coin.position, coin.worth) for coin in client.world.coins)
        assert coins == [((0, 2), 1), ((2, 2), 1), ((3, 2), 5)]


def test_killing_or_moving_what_is_long_dead_harms_no_newer_sprite():
    match = Match(Levels, clients=1)
    world = match.server.world
    level = world.spawn(world.level(0))
    match.run(0.2)
    coin = world.coins[0]
    coin.kill()
    match.run(3)
    add_thing(match, (1, 2))
    match.run(0.2)
    net.teleport(coin, (0, 0))
    level.kill()
    match.run(0.5)
    assert positions(match.clients[0].world.things) == [(1, 2)]


def test_sprites_attached_in_setup_are_known_by_their_order():
    class Coins(Walk):
        def setup(self):
            super().setup()
            for n in range(3):
                self.things.append(coin := box())
                coin.center_x = n
                net.attach(coin)

    match = Match(Coins, clients=1, link=LAG)
    match.server.world.things[1].kill()
    match.run(1)
    match.join()
    for client in match.clients:
        assert positions(client.world.things) == [(0, 0), (2, 0)]


def test_match_state_reaches_everyone_even_when_changed_in_place():
    match = Match(Levels, link=BAD_WIFI)
    match.server.world.round = 3
    match.run(0.5)
    match.server.world.scores["red"] = [1, 2]
    match.run(0.5)
    match.server.world.scores["red"].append(3)
    match.run(1)
    match.join()
    for client in match.clients:
        assert (client.world.round, client.world.scores) == (3, {"red": [1, 2, 3]})
    assert Match(Levels).server.world.scores == {}


def test_a_sprite_with_slots_and_no_angle_works():
    class Plain(Walk):
        @net.prefab
        def thing(self):
            self.things.append(sprite := arcade.BasicSprite(box().texture))
            net.attach(sprite, net.Interpolated())
            return sprite

        def on_tick(self, dt):
            pass

    match = Match(Plain, clients=1)
    world, seen = match.server.world, match.clients[0].world.things
    thing = world.spawn(world.thing(), position=(5, 6))
    run_until(match, lambda: positions(seen) == [(5, 6)])
    thing.kill()
    run_until(match, lambda: not seen)


def test_a_games_own_kill_runs_once_on_each_side():
    killed = []

    class Mortal(arcade.Sprite):
        def kill(self):
            killed.append(self)
            super().kill()

    class Graveyard(Walk):
        @net.prefab
        def thing(self):
            self.things.append(sprite := Mortal())
            return sprite

    match = Match(Graveyard, link=LAG)
    thing = add_thing(match)
    match.run(0.5)
    thing.kill()
    match.run(0.5)
    assert len(killed) == len(set(killed)) == 3
