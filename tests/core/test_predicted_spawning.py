from itertools import groupby, pairwise

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, box, on_server, trace


class Bullets(Walk):
    life, everyone = 90, False

    def setup(self):
        super().setup()
        self.bullets, self.refuse = arcade.SpriteList(), False

    @net.prefab
    def bullet(self, speed):
        sprite = box(4)
        sprite.change_x, sprite.age = speed, 0
        sprite.luck = self.net.random.random()
        self.bullets.append(sprite)
        predicted = net.Predicted(self.fly, state=["age"], everyone=self.everyone)
        net.attach(sprite, predicted, net.Interpolated())
        return sprite

    def fly(self, sprite, controls, dt):
        sprite.center_x += sprite.change_x * dt
        sprite.age += 1
        if sprite.age > self.life:
            sprite.kill()

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        if controls.fire and not self.refuse:
            self.spawn(self.bullet(600), owner=net.owner(sprite), position=sprite.position)


def fire(world=Bullets, link=LAG, seed=0):
    match = Match(world, link=link, seed=seed)
    match.run(2)
    match.clients[0].controls.fire = True
    return match, match.clients[0]


def watch(match, client, seconds):
    return trace(match, lambda: [(b, b.center_x) for b in client.world.bullets], seconds)


def assert_one_smooth_bullet(frames):
    assert all(len(frame) == 1 for frame in frames)
    assert len({frame[0][0] for frame in frames}) == 1
    steps = [after[0][1] - before[0][1] for before, after in pairwise(frames[2:])]
    assert steps == pytest.approx([10] * len(steps), abs=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("link", [LAG, BAD_WIFI])
@pytest.mark.parametrize("everyone", [False, True])
def test_a_bullet_shows_at_once_and_hands_over_with_no_twin_and_no_jump(link, seed, everyone):
    match, client = fire(type("Game", (Bullets,), {"everyone": everyone}), link, seed)
    match.step()
    assert_one_smooth_bullet(watch(match, client, 1))
    assert client.stats.corrections == 0
    worlds = [each.world for each in (match.server, *match.clients)]
    assert len({bullet.luck for world in worlds for bullet in world.bullets}) == 1
    assert [len(world.bullets) for world in worlds] == [1, 1, 1]
    match.run(1.5)
    assert [len(world.bullets) for world in worlds] == [0, 0, 0]


def test_a_refused_bullet_disappears():
    match, client = fire()
    match.server.world.refuse = True
    frames = watch(match, client, 1)
    assert frames[1]
    assert not any(frames[20:])
    match.server.world.refuse, client.controls.fire = False, True
    match.step()
    assert_one_smooth_bullet(watch(match, client, 1))


def test_a_bullet_that_only_the_server_fired_appears():
    match, client = fire()
    client.world.refuse = True
    frames = watch(match, client, 1)
    assert not frames[1]
    assert all(len(frame) == 1 for frame in frames[20:])


def test_a_sprite_that_is_not_predicted_shows_when_the_server_sends_it():
    class Smoky(Bullets):
        def move(self, sprite, controls, dt):
            if controls.fire:
                self.spawn(self.thing(), position=sprite.position)
            super().move(sprite, controls, dt)

    match, client = fire(Smoky)
    counts = trace(match, lambda: (len(client.world.things), len(client.world.bullets)), 1)
    assert [count for count, _ in groupby(counts[1:])] == [(0, 1), (1, 1)]
    assert client.stats.corrections == 0


def test_a_bullet_survives_rollbacks_before_it_is_confirmed():
    class Restless(Bullets):
        def on_tick(self, dt):
            for player in self.players:
                player.health += 1

    match, client = fire(Restless)
    before = client.stats.corrections
    match.step()
    assert_one_smooth_bullet(watch(match, client, 1))
    assert client.stats.corrections > before + 15


@pytest.mark.parametrize("life", [1, 4, 9])
@pytest.mark.parametrize("link", [LAG, BAD_WIFI])
def test_a_bullet_that_dies_before_it_is_confirmed_stays_dead(life, link):
    match, client = fire(type("Game", (Bullets,), {"life": life}), link)
    frames = watch(match, client, 1.5)
    assert any(frames[: life + 2])
    assert not any(frames[life + 2 :])
    assert client.stats.corrections == 0


def test_a_bullet_follows_its_corrected_shooter():
    match, client = fire()
    on_server(match, client).center_y += 50
    match.run(1)
    assert [bullet.center_y for bullet in client.world.bullets] == [350]


def test_rapid_fire_on_a_terrible_link_leaves_nothing_over():
    match, client = fire(link=net.Link(0.2, 0.05, 0.3, burst=5))
    for frame in range(600):
        client.controls.fire = frame % 4 == 0
        match.step()
        assert len(client.world.bullets) <= 40
    match.run(4)
    assert [len(each.world.bullets) for each in (match.server, *match.clients)] == [0, 0, 0]


class Pickups(Walk):
    def thing_components(self):
        return ()

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        if self.allowed:
            for coin in arcade.check_for_collision_with_list(sprite, self.things):
                coin.kill()

    allowed = True


@pytest.mark.parametrize("allowed", [True, False])
def test_a_predicted_kill_stands_or_is_taken_back(allowed):
    match = Match(Pickups, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    world.allowed = allowed
    world.spawn(world.thing(), position=(450, 300))
    match.run(1)
    client.controls.x = 1
    counts = trace(match, lambda: len(client.world.things), 1.5)
    assert counts[0] == 1
    assert counts[7] == 0
    assert not any(counts[7:]) if allowed else counts[-1] == 1
