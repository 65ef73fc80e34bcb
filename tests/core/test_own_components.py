"""A game's own components: `net.Component`."""

from collections import deque

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, on_server, trace, wander
from tests.tools.test_recordings import play_to_the_end


class Trail(net.Component):
    sync = "predicted"

    def on_attach(self, sprite):
        sprite.trail = deque(maxlen=5)

    def on_step(self, sprite, controls, dt):
        if not sprite.trail or sprite.trail[-1] != sprite.position:
            sprite.trail.append(sprite.position)

    def save(self, sprite):
        return list(sprite.trail)

    def load(self, sprite, value):
        sprite.trail = deque(value, maxlen=5)


class Depth(net.Component):
    """Counts to 30, in an attribute that even a BasicSprite has."""

    def on_step(self, sprite, controls, dt):
        sprite.depth = min(sprite.depth + 1, 30)

    def save(self, sprite):
        return sprite.depth

    def load(self, sprite, value):
        sprite.depth = value


class Diary(net.Component):
    def __init__(self, world):
        self.lines = world.lines

    def on_attach(self, sprite):
        self.lines.append("attach")

    def on_remove(self, sprite):
        self.lines.append("remove")


def game_with(components):
    """Its players and its things both have what `components(world)` returns."""

    class Game(Walk):
        def setup(self):
            super().setup()
            self.lines = []

        def player(self):
            net.attach(sprite := super().player(), *components(self))
            return sprite

        def thing_components(self):
            return components(self)

    return Game


def test_a_predicted_one_is_never_corrected_and_reaches_everyone(tmp_path):
    game = game_with(lambda world: [Trail()])
    match = Match(game, link=BAD_WIFI, record=tmp_path / "a")
    mover = match.clients[0]
    mover.controls.x = 1
    match.run(0.05)
    assert len(mover.world.net.player.trail) > len(on_server(match, mover).trail)
    wander(match, 4)
    match.run(1)
    match.join()
    assert [client.stats.corrections for client in match.clients] == [0, 0, 0]
    trail = on_server(match, mover).trail
    assert [client.world.players[0].trail for client in match.clients] == [trail] * 3
    match.close()
    play_to_the_end(player := net.NetworkManager.play(game, tmp_path / "a"))
    assert len(trail) == 5 and player.world.players[0].trail == trail


def test_a_predicted_one_rolls_back_when_the_server_changes_it():
    match = Match(game_with(lambda world: [Trail()]), clients=1, link=LAG)
    client = match.clients[0]
    on_server(match, client).trail.appendleft((1, 2))
    match.run(1)
    assert list(client.world.net.player.trail) == [(1, 2), (400, 300)]
    assert (client.stats.corrections, client.stats.last_correction.field) == (1, "Trail()")


def test_the_determinism_check_passes_each_sync():
    kinds = [type("Count", (Depth,), {"sync": "server"}), Trail]
    match = Match(game_with(lambda world: [each() for each in kinds]), check_determinism=True)
    wander(match, 0.5)
    assert match.clients[0].world.net.player.depth == 0


ROLES = {
    "plain": lambda: [],
    "interpolated": lambda: [net.Interpolated()],
    "extrapolated": lambda: [net.Extrapolated()],
    "predicted": lambda: [net.Predicted(), net.Interpolated()],
    "shared": lambda: [net.Predicted(everyone=True)],
}


@pytest.mark.parametrize("sync", ["shown", "predicted", "server"])
def test_each_sync_works_on_every_kind_of_sprite(sync):
    count = type("Count", (Depth,), {"sync": sync})()

    class Game(Walk):
        on_tick = net.World.on_tick

        @net.prefab
        def thing(self, role, basic):
            self.things.append(sprite := arcade.BasicSprite(box().texture) if basic else box())
            net.attach(sprite, *ROLES[role](), count)
            return sprite

    match = Match(Game, link=BAD_WIFI)
    world = match.server.world
    for role in ROLES:
        for basic in (False, True):
            world.spawn(world.thing(role, basic), owner=world.net.peers[0])
    match.run(2)
    match.join()
    assert [each.depth for each in world.things] == [30] * 10
    for client in match.clients:
        assert [each.depth for each in client.world.things] == [30 * (sync != "server")] * 10
    assert match.differences() == []


def test_they_step_after_the_step_function_in_the_order_of_attach():
    def noting(word):
        step = {"on_step": lambda self, sprite, *_: lines.append((word, sprite.center_x))}
        return type("Note", (net.Component,), step)()

    lines = []
    world = (
        match := Match(game_with(lambda _: [noting("b"), noting("a")]), clients=0)
    ).server.world
    world.net.add_bot().controls.x = 1
    match.run(0.1)
    assert lines[:2] == [("b", 405), ("a", 405)]


def test_one_works_in_setup_and_what_it_lists_goes_with_its_prefab():
    class Bar(net.Component):
        def __init__(self, bars):
            self.bars = bars

        def on_attach(self, sprite):
            self.bars.append(box())

    class Game(game_with(lambda world: [Bar(world.bars)])):
        def setup(self):
            super().setup()
            self.bars, self.clock = arcade.SpriteList(), box()
            net.attach(self.clock, Depth())

    match = Match(Game, clients=1)
    seen = match.clients[0].world
    match.run(1)
    assert (seen.clock.depth, len(seen.bars)) == (30, 1)
    match.server.world.players[0].kill()
    match.run(0.3)
    assert len(seen.bars) == 0


def test_a_large_value_travels_as_its_changes():
    class Map(Depth):
        def on_attach(self, sprite):
            sprite.cells = [0] * 5000

        def save(self, sprite):
            return list(sprite.cells)

        def load(self, sprite, value):
            sprite.cells = list(value)

    match = Match(game_with(lambda world: [Map()]), clients=0)
    thing = add_thing(match)
    client = match.join()
    thing.cells[7] = 1
    match.run(1)
    assert client.world.things[0].cells == thing.cells


@pytest.mark.parametrize("confirmed", [True, False])
def test_on_remove_waits_for_the_servers_word(confirmed):
    class Game(game_with(lambda world: [Diary(world)])):
        def move(self, sprite, controls, dt):
            if controls.fire and (confirmed or not self.is_server):
                sprite.kill()

    match = Match(Game, clients=1, link=LAG)
    client = match.clients[0]
    client.controls.fire = True
    frames = trace(match, lambda: (len(client.world.players), len(client.world.lines)), 1)
    assert frames[2] == (0, 1)
    expected = ["attach", "remove"][: 1 + confirmed]
    assert (match.server.world.lines, client.world.lines) == (expected, expected)


def test_a_sprite_that_only_changes_lists_is_not_removed_and_a_pooled_one_is_attached_again():
    match = Match(game_with(lambda world: [Diary(world)]), clients=0)
    world, thing = match.server.world, add_thing(match)
    thing.remove_from_sprite_lists()
    world.players.append(thing)
    match.run(0.2)
    assert world.lines == ["attach"]
    thing.kill()
    match.run(0.2)
    world.things.append(thing)
    match.run(0.2)
    assert world.lines == ["attach", "remove", "attach"]


@pytest.mark.parametrize("method", ["on_attach", "on_step", "save", "load", "on_remove"])
def test_an_exception_names_the_class(method):
    faulty = type("Faulty", (Depth,), {method: lambda *_: 1 / 0})
    with pytest.raises(net.UsageError, match=f"Faulty.{method} raised ZeroDivisionError") as caught:
        match = Match(game_with(lambda world: [faulty()]), clients=1)
        match.server.world.players[0].kill()
        match.run(0.5)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("sync", ["shown", "predicted", "server"])
def test_a_value_that_cannot_travel_names_the_class(sync):
    faulty = type("Faulty", (Trail,), {"sync": sync, "save": lambda self, sprite: sprite.trail})
    with pytest.raises(net.UsageError, match=r"Faulty\.save returned a value of type deque"):
        Match(game_with(lambda world: [faulty()]))


def test_a_value_that_stops_being_sendable_names_the_class():
    match = Match(game_with(lambda world: [Trail()]), clients=0)
    add_thing(match).trail.append(object())
    with pytest.raises(net.UsageError, match=r"Trail\.save returned"):
        match.run(0.2)


@pytest.mark.parametrize(
    ("components", "words"),
    [
        ([Trail], r"parentheses: attach\(sprite, Trail\(\)\)"),
        ([Trail(), Trail()], "Trail is attached twice"),
        ([type("Odd", (Trail,), {"sync": "Predict"})()], "Odd.sync .* mean 'predicted'"),
        ([type("Half", (net.Component,), {"save": lambda *_: 1})()], "Half.load .* needs a load"),
    ],
)
def test_a_mistake_says_what_to_write(components, words):
    with pytest.raises(net.UsageError, match=words):
        Match(game_with(lambda world: components))


def test_differences_name_a_component():
    match = Match(game_with(lambda world: [Trail()]), clients=1)
    add_thing(match)
    match.run(0.5)
    match.clients[0].world.things[0].trail.clear()
    [found] = match.differences()
    assert "'Trail()' of thing" in found


def test_a_recording_from_before_a_component_was_added_still_plays(tmp_path):
    with Match(game_with(lambda world: [Trail()]), clients=1, record=tmp_path / "a") as match:
        match.run(0.3)
    later = game_with(lambda world: [Trail(), Depth()])
    play_to_the_end(player := net.NetworkManager.play(later, tmp_path / "a"))
    assert list(player.world.players[0].trail) == [(400, 300)]
