"""After an exception in the game's code, the library finishes its own work, for every peer."""

import collections
import contextlib
import io
import math
from dataclasses import dataclass
from pathlib import Path

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Controls


class Boom(Exception):
    pass


@dataclass
class Note:
    number: int


class Brittle(arcade.SpriteSolidColor):
    def kill(self):
        self.world.reach("kill")
        super().kill()


class Counter(net.Component):
    def on_attach(self, sprite):
        sprite.count = 0
        sprite.world.reach("on_attach")

    def on_step(self, sprite, controls, dt):
        sprite.world.reach("on_step")

    def on_remove(self, sprite):
        sprite.world.reach("on_remove")

    def save(self, sprite):
        sprite.world.reach("save")
        return sprite.count

    def load(self, sprite, value):
        sprite.world.reach("load")
        sprite.count = value


class Minefield(net.World):
    """Raises in the callback named `mine`, the next `times` times that it runs."""

    controls = Controls
    score = net.field(0)
    stuff = net.field([])
    mine, times = None, 0

    def setup(self):
        self.sprites, self.heard, self.calls = arcade.SpriteList(), [], collections.Counter()
        self.net.every(0.1, self.reach, "timer")

    def reach(self, place):
        self.calls[place] += 1
        if place == self.mine and self.times:
            self.times -= 1
            raise Boom(place)
        return True

    @net.prefab
    def thing(self):
        self.sprites.append(sprite := Brittle(8, 8))
        sprite.world = self
        self.reach("prefab")
        interest = net.Interest(rule=lambda sprite, peer: self.reach("rule"))
        fields = net.ServerAuthoritative(health=100)
        net.attach(sprite, net.Predicted(self.move), Counter(), interest, fields)
        return sprite

    def move(self, sprite, controls, dt):
        self.reach("step")
        sprite.center_x += controls.x if controls else 0

    def on_join(self, peer):
        self.spawn(self.thing(), owner=peer)
        self.reach("on_join")

    def on_leave(self, peer):
        self.reach("on_leave")

    def on_tick(self, dt):
        self.reach("on_tick")

    @net.on_server(Note)
    @net.on_client(Note)
    def on_note(self, note, peer=None):
        self.heard.append(note.number)
        self.reach("handler")

    @net.effect
    def bang(self, number):
        self.heard.append(number)
        self.reach("effect")


def run(match, seconds):
    """How many frames raised."""
    raised = 0
    for _ in range(round(seconds * 30)):
        try:
            match.step(1 / 30)
        except (Boom, net.UsageError):
            raised += 1
    return raised


def assert_caught_up(match):
    world = match.server.world
    world.score += 1
    world.spawn(world.thing())
    world.net.send(Note(99))
    assert run(match, 0.7) == 0
    assert all(client.connected and client.world.heard[-1] == 99 for client in match.clients)
    assert match.differences() == []


BOTH = "step", "on_step", "handler", "kill", "on_remove", "save"
ON_SERVER = *BOTH, "on_join", "on_leave", "on_tick", "timer", "rule"
ON_CLIENT = *BOTH, "prefab", "on_attach", "load", "effect"


@pytest.mark.parametrize(
    ("side", "mine"), [("server", m) for m in ON_SERVER] + [("client", m) for m in ON_CLIENT]
)
def test_everyone_catches_up(side, mine):
    match = Match(Minefield, link=LAG)
    world, (stayer, couch) = match.server.world, match.clients
    couch.add_player()
    doomed = world.spawn(world.thing())
    run(match, 0.5)
    faulty = world if side == "server" else stayer.world
    match.clients.pop().close()
    for sprite in (world.sprites[0], world.spawn(world.thing())):
        sprite.count, sprite.health = 5, 6
    doomed.kill()
    faulty.mine, faulty.times, stayer.controls.x = mine, 3, 1
    for number in range(3):
        stayer.world.net.send(Note(number))
        world.net.send(Note(number), to=world.net.peers[0])
        world.bang(10 + number)
    match.join(wait=False)
    assert run(match, 1.2)
    faulty.times = stayer.controls.x = 0
    assert (world.heard, sorted(stayer.world.heard)) == ([0, 1, 2], [0, 1, 2, 10, 11, 12])
    assert (len(world.net.peers), len(world.sprites)) == (2, 3)
    assert_caught_up(match)


@pytest.mark.parametrize("mine", ["step", "timer", "on_tick"])
def test_a_tick_that_always_raises_is_finished_and_sent(mine):
    match = Match(Minefield)
    world, tick = match.server.world, match.server.world.tick
    world.calls.clear()
    world.mine, world.times, world.score = mine, math.inf, 7
    assert run(match, 1) >= 10
    assert (world.tick - tick, world.calls["on_tick"], world.calls["step"]) == (60, 60, 120)
    assert [client.world.score for client in match.clients] == [7, 7]


MISTAKES = {
    "unsendable": lambda world, bad: setattr(world, "stuff", collections.deque() if bad else [1]),
    "in a large list": lambda world, bad: world.stuff.__setitem__(3, object() if bad else -1),
    "too long": lambda world, bad: setattr(world.sprites[1], "health", "x" * 20_000 * bad),
    "predicted": lambda world, bad: setattr(world.sprites[0], "health", object() if bad else 1),
    "nan": lambda world, bad: setattr(world.sprites[1], "center_y", math.nan if bad else 3),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_snapshot_that_fails_loses_nothing(mistake):
    match = Match(Minefield, clients=1, link=LAG)
    world = match.server.world
    world.stuff, doomed = list(range(500)), [world.spawn(world.thing()) for _ in range(2)][1]
    run(match, 0.5)
    world.stuff[0], world.score = 8, 9
    MISTAKES[mistake](world, True)
    world.spawn(world.thing()).health = 4
    doomed.kill()
    world.bang(1)
    assert run(match, 0.3) > 3
    MISTAKES[mistake](world, False)
    run(match, 0.5)
    assert match.clients[0].world.heard == [1]
    assert_caught_up(match)


@pytest.mark.parametrize("side", ["server", "client"])
def test_what_cannot_go_on_ends_with_a_reason(side):
    match = Match(Minefield, clients=1)
    world, client = match.server.world, match.clients[0]
    if side == "server":
        world.stuff = object()
    else:
        client.world.mine, client.world.times = "prefab", math.inf
        world.spawn(world.thing())
    assert run(match, 5.5)
    assert "keeps failing" in str(client.error)


def test_a_prefab_that_is_refused_leaves_nothing_in_the_lists():
    match = Match(Minefield, clients=1)
    world = match.server.world
    world.mine, world.times = "save", 1
    with pytest.raises(net.UsageError):
        world.spawn(world.thing())
    assert len(world.sprites) == 1
    assert_caught_up(match)


def test_everyone_hears_of_a_shutdown_at_which_on_leave_raises():
    match = Match(Minefield, clients=3)
    world = match.server.world
    world.mine, world.times = "on_leave", 3
    with pytest.raises(Boom):
        match.server.close()
    match.run(0.2)
    assert world.calls["on_leave"] == 3
    assert [client.error.kind for client in match.clients] == ["host_gone"] * 3


def test_a_recording_survives_writes_that_take_only_a_part(tmp_path, monkeypatch):
    class Grudging(io.FileIO):
        def write(self, data):
            return super().write(data[:10])

    with contextlib.ExitStack() as stack:
        patch = stack.enter_context(monkeypatch.context())
        patch.setattr(Path, "open", lambda path, mode, buffering: Grudging(path, mode))
        stack.enter_context(Match(Minefield, clients=0, record=tmp_path / "match")).run(1)
    playback = net.NetworkManager.play(Minefield, tmp_path / "match").playback
    assert playback.complete and playback.duration > 0.9
