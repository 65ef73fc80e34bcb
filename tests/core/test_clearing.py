"""A sprite that is cleared away does nothing more, and one that is brought back works fully."""

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Walk, box


class Ticker(net.Component):
    def on_step(self, sprite, controls, dt):
        sprite.component_steps += 1


class Range(Walk):
    leaves_at = None

    def setup(self):
        super().setup()
        self.bullets, self.wrecks, self.pool = arcade.SpriteList(), arcade.SpriteList(), []

    @net.prefab
    def bullet(self, everyone=False):
        self.bullets.append(sprite := box())
        sprite.component_steps = 0
        predicted = net.Predicted(self.fly, everyone=everyone)
        net.attach(sprite, predicted, net.Interpolated(), net.LagCompensated(), Ticker())
        return sprite

    def move(self, sprite, controls, dt):
        super().move(sprite, controls, dt)
        if controls.fire:
            self.spawn(self.bullet(), owner=net.owner(sprite))

    def fly(self, bullet, controls, dt):
        bullet.center_x += 1
        if bullet.center_x == self.leaves_at:
            self.bullets.remove(bullet)
        elif self.leaves_at and bullet.center_x == 2 * self.leaves_at:
            self.bullets.append(bullet)


CLEARINGS = {
    "clear": lambda world: world.bullets.clear(),
    "pop": lambda world: world.pool.append(world.bullets.pop()),
    "replace": lambda world: setattr(world, "bullets", arcade.SpriteList()),
}


@pytest.mark.parametrize(
    ("how", "kind"),
    [("clear", "shot"), ("replace", "shot"), ("pop", "unowned"), ("clear", "owned")],
)
def test_what_is_cleared_away_stops_everywhere_and_goes_on_when_listed(how, kind):
    match = Match(Range, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    if kind == "shot":
        client.controls.fire = True
    else:
        world.spawn(world.bullet(True), owner=world.net.peers[0] if kind == "owned" else None)
    match.run(0.5)
    bullet, seen = world.bullets[0], client.world.bullets[0]
    CLEARINGS[how](world)
    match.run(0.4)
    before = bullet.center_x, bullet.component_steps, seen.center_x
    match.run(0.3)
    assert (bullet.center_x, bullet.component_steps, seen.center_x) == before
    with world.rewind(None) as past:
        assert past.overlap_circle(bullet.position, 5) == []
    world.bullets.append(bullet)
    match.run(0.5)
    assert min(bullet.center_x, client.world.bullets[0].center_x) > before[0] + 20


@pytest.mark.parametrize("is_shot", [True, False])
def test_a_shot_that_leaves_its_list_stops_but_any_other_sprite_may_hide(is_shot):
    match = Match(type("Game", (Range,), {"leaves_at": 20}), clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    client.controls.fire = is_shot
    if not is_shot:
        world.spawn(world.bullet(True))
    match.run(0.3)
    bullet = world.bullets[0]
    match.run(1)
    assert (bullet.center_x == 20) == is_shot
    assert (len(client.world.bullets), client.stats.corrections) == (not is_shot, 0)


@pytest.mark.parametrize("dead_for", [0, 0.5])
@pytest.mark.parametrize(
    "steps", ["list", "list own", "own list", "wreck wait own", "wait own list"]
)
def test_a_killed_player_that_is_brought_back_can_be_steered(steps, dead_for):
    match = Match(Range, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    hero = world.players[0]
    hero.kill()
    match.run(dead_for)
    for step in steps.split():
        if step == "own":
            world.net.set_owner(hero, world.net.peers[0])
        elif step == "wait":
            match.run(0.2)
            assert client.world.net.player is None or not dead_for
        else:
            (world.players if step == "list" else world.wrecks).append(hero)
    match.run(0.4)
    client.controls.x = 1
    match.run(0.2)
    client.controls.x = 0
    match.run(0.4)
    assert hero.center_x == client.world.net.player.center_x == pytest.approx(460, abs=6)
    assert match.differences() == []
