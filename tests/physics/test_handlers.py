"""Collision handlers, effects and randomness, with replays going on all the time."""

import random

import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Crates, Walk, box, on_server, wander

PLAYER, TRIGGER = 1, 2


def on_collision(space, begin, separate):
    if hasattr(space, "on_collision"):
        space.on_collision(PLAYER, TRIGGER, begin=begin, separate=separate)
    else:
        handler = space.add_collision_handler(PLAYER, TRIGGER)
        handler.begin, handler.separate = begin, separate


class Trap(Crates):
    """The server changes the player at every tick, so every snapshot causes a replay."""

    solid = False

    def setup(self):
        super().setup()
        self.calls, self.sounds = [], []
        trigger = pymunk.Circle(self.space.static_body, 40, (300, 40))
        trigger.sensor, trigger.collision_type = not self.solid, TRIGGER
        self.space.add(trigger)
        on_collision(self.space, self.begin, self.separate)
        self.clock = box()
        net.attach(self.clock, net.Predicted(everyone=True))

    def crate_places(self):
        return []

    def on_tick(self, dt):
        self.clock.center_x += 1

    def begin(self, arbiter, space, data):
        self.calls.append(("begin", self.tick))
        self.players[0].hurt += 1
        self.net.once(self.sounds.append, "ouch")
        return True

    def separate(self, arbiter, space, data):
        self.calls.append(("separate", self.tick))


@pytest.mark.parametrize("solid", [False, True])
def test_a_trigger_entered_during_replays_hurts_once_and_sounds_once(solid):
    match = Match(type("Game", (Trap,), {"solid": solid}), clients=1, link=LAG)
    client, server = match.clients[0], match.server.world
    for x, seconds in [(0.2, 3), (-0.2 if solid else 0, 1)]:
        client.controls.x = x
        match.run(seconds)
    assert client.stats.corrections > 60
    assert [name for name, _ in server.calls] == ["begin", "separate"]
    assert len(client.world.calls) > 2
    assert set(client.world.calls) == set(server.calls)
    assert client.world.net.player.hurt == on_server(match, client).hurt == 1
    assert (client.world.sounds, server.sounds) == (["ouch"], [])


def test_a_touch_that_the_game_rejects_stays_rejected_through_replays():
    class OneWay(Trap):
        solid = True

        def begin(self, arbiter, space, data):
            super().begin(arbiter, space, data)
            if hasattr(arbiter, "process_collision"):
                arbiter.process_collision = False
            return False

    match = Match(OneWay, clients=1, link=LAG)
    client = match.clients[0]
    client.controls.x = 0.2
    match.run(4)
    assert client.world.net.player.center_x > 400
    assert set(client.world.calls) == set(match.server.world.calls)


class Lucky(Walk):
    def move(self, sprite, controls, dt):
        sprite.center_x += self.net.random.uniform(-1, 1)
        sprite.center_y += self.net.random.uniform(-1, 1)


def test_seeded_randomness_is_the_same_on_the_server_and_the_owner():
    match = Match(Lucky, link=LAG, check_determinism=True)
    match.run(1)
    on_server(match, match.clients[0]).health = 1
    match.run(3)
    assert [client.stats.corrections for client in match.clients] == [1, 0]
    first, second = match.server.world.players
    assert first.center_x != second.center_x != second.center_y + 100


def test_the_determinism_check_passes_a_sound_game():
    match = Match(type("Game", (Crates,), {"gravity": 900}), 1, LAG, check_determinism=True)
    wander(match, 5)
    assert match.clients[0].stats.corrections == 0


def forget_stamina(self, sprite, controls, dt):
    sprite.stamina = getattr(sprite, "stamina", 100) - 1
    sprite.center_x += sprite.stamina * dt


def keep_it_on_the_world(self, sprite, controls, dt):
    self.wind = getattr(self, "wind", 0) + 1
    sprite.center_x += self.wind


def roll_unseeded_dice(self, sprite, controls, dt):
    sprite.center_x += random.random()


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        (forget_stamina, r"'stamina' of player.*Predicted\(state="),
        (keep_it_on_the_world, "'wind' of the World"),
        (roll_unseeded_dice, r"'center_x' of player.*self\.net\.random"),
    ],
)
def test_the_determinism_check_names_what_was_forgotten(move, complaint):
    with pytest.raises(net.UsageError, match=complaint):
        Match(type("Game", (Walk,), {"move": move}), link=LAG, check_determinism=True).run(1)
