"""An effect runs once on each client, wherever it is called."""

from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Walk


@dataclass
class Hatched:
    sprite: arcade.Sprite | None


class Bat(arcade.SpriteSolidColor):
    _health = 1

    @property
    def health(self):
        return self._health

    @health.setter
    def health(self, health):
        if health != self._health:
            self.world.reach("property")
        self._health = health

    def kill(self):
        self.world.reach("kill")
        super().kill()


class Noisy(net.Component):
    def on_attach(self, sprite):
        sprite.world.reach("on_attach")

    def on_remove(self, sprite):
        sprite.world.reach("on_remove")


class Cave(Walk):
    place, only_on_clients = "", False

    def setup(self):
        super().setup()
        self.heard = []
        self.reach("setup")

    def reach(self, place, sprite=None):
        if place == self.place and not (self.only_on_clients and self.is_server):
            self.squeak(sprite)

    @net.effect
    def squeak(self, sprite):
        self.heard.append(sprite)

    @net.on_client(Hatched)
    def on_hatched(self, message):
        self.squeak(message.sprite)

    @net.prefab
    def bat(self, predicted):
        self.things.append(sprite := Bat(8, 8))
        sprite.world = self
        self.reach("prefab", sprite)
        if self.place == "emit":
            self.net.emit(Hatched(sprite))
        shown = net.Predicted() if predicted else net.Interpolated()
        net.attach(sprite, shown, Noisy(), net.ServerAuthoritative(health=1))
        return sprite

    def move(self, sprite, controls, dt):
        if controls.fire:
            self.spawn(self.bat(controls.x == 0))


def live_and_die(match):
    world = match.server.world
    match.run(0.4)
    world.things[0].health = 0
    match.run(0.2)
    world.things[0].kill()
    match.run(0.5)


@pytest.mark.parametrize("only_on_clients", [False, True])
@pytest.mark.parametrize("place", ["setup", "prefab", "on_attach", "property", "kill", "on_remove"])
def test_in_code_that_every_peer_runs(place, only_on_clients):
    game = type("Game", (Cave,), {"place": place, "only_on_clients": only_on_clients})
    match = Match(game, clients=1, link=LAG)
    match.server.world.spawn(match.server.world.bat(False))
    live_and_die(match)
    assert (len(match.clients[0].world.heard), match.server.world.heard) == (1, [])


@pytest.mark.parametrize("predicted", [False, True])
@pytest.mark.parametrize("place", ["prefab", "emit"])
def test_in_a_prefab_that_a_step_function_spawns(place, predicted):
    match = Match(type("Game", (Cave,), {"place": place}), link=LAG)
    controls = match.clients[0].controls
    controls.fire, controls.x = True, not predicted
    match.step(), match.step()
    assert len(match.clients[0].world.heard) == predicted
    match.run(0.6)
    assert all(client.world.heard == list(client.world.things) != [] for client in match.clients)
    assert match.join().world.heard == []
