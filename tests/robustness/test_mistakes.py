"""An author's mistake gets an error that says what to change."""

import enum

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import Walk, add_thing, box, on_server


def attaching(*components, **options):
    def build():
        net.attach(sprite := box(), *components, **options)
        return sprite

    return build


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: None, "'faulty' returned nothing. End it with `return sprite`"),
        (
            attaching(net.Predicted(state=["chnage_x"])),
            "no such attribute. Did you mean 'change_x'",
        ),
        (attaching(net.ServerAuthoritative(look=object())), "Cannot send 'look' of faulty"),
        (attaching(net.ServerAuthoritative(big=2**64)), "does not fit in 64 bits"),
        (attaching(net.Interpolated), r"Add the parentheses"),
        (attaching(net.Interpolated(), net.Extrapolated()), "either Interpolated or Extrapolated"),
        (attaching(net.Predicted(), net.Predicted()), "attached twice"),
        (attaching(body=pymunk.Body(1, 1)), "not in World.space"),
    ],
)
def test_a_faulty_prefab(build, complaint):
    class Game(Walk):
        @net.prefab
        def faulty(self):
            return build()

    world = Match(Game, clients=0).server.world
    with pytest.raises(net.UsageError, match=complaint):
        world.spawn(world.faulty())


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda world: world.spawn(box()), "takes what a @prefab method returns"),
        (lambda world: world.spawn(world.thing), "takes what a @prefab method returns"),
        (lambda world: world.spawn(world.thing(3)), r"Wrong arguments for the prefab thing\(\)"),
        (lambda world: world.spawn(world.thing(), owner=1), "An owner must be a peer"),
        (lambda world: world.spawn(world.thing(), position=(1,)), "two finite numbers"),
        (lambda world: net.attach(box()), "only inside a @prefab method"),
        (lambda world: net.teleport(box(), (0, 0)), "attached or spawned"),
        (lambda world: world.rewind(world.players[0]), "takes a peer"),
    ],
)
def test_a_faulty_call_on_the_server(call, complaint):
    match = Match(Walk, clients=1)
    with pytest.raises(net.UsageError, match=complaint):
        call(match.server.world)
    match.run(0.2)
    assert not match.clients[0].world.things


@pytest.mark.parametrize(
    "call",
    [
        lambda world: world.spawn(world.thing()),
        lambda world: world.players[0].kill(),
        lambda world: net.teleport(world.players[0], (0, 0)),
        lambda world: world.net.kick(world.net.me),
        lambda world: world.net.add_bot(),
        lambda world: world.net.set_owner(world.players[0], None),
    ],
)
def test_a_server_only_call_on_a_client(call):
    with pytest.raises(net.UsageError, match="only on the server.*if self.is_server"):
        call(Match(Walk, clients=1).clients[0].world)


@pytest.mark.parametrize("whose", [0, 1])
def test_a_client_writing_a_field_that_it_does_not_predict(whose):
    match = Match(Walk)
    match.clients[0].world.players[whose].health = 999
    with pytest.raises(net.UsageError, match="A client changed 'health' of player"):
        match.run(0.2)
    assert on_server(match, match.clients[whose]).health == 100


def test_a_client_writing_match_state():
    match = Match(type("Game", (Walk,), {"score": net.field(0)}))
    match.clients[0].world.score = 5
    with pytest.raises(net.UsageError, match="A client changed 'score' of the World"):
        match.run(0.2)


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        (arcade.SpriteList(), "Cannot send 'health' of thing.*SpriteList"),
        ("x" * 20_000, "'health' makes the fields of thing larger than"),
    ],
    ids=["unsendable", "huge"],
)
def test_a_field_that_stops_being_sendable(value, complaint):
    match = Match(Walk, clients=1)
    add_thing(match).health = value
    with pytest.raises(net.UsageError, match=complaint):
        match.run(0.2)


def test_an_enum_that_the_client_cannot_know():
    match = Match(Walk, clients=1)
    add_thing(match).health = enum.Enum("Mood", "CALM").CALM
    match.run(0.2)
    assert "unknown enum, Mood. Import that class" in str(match.clients[0].error)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"tickrate": 30}, "no setting 'tickrate'. Did you mean 'tick_rate'"),
        ({"tick_rate": 0}, "tick_rate must be a whole number from 1 to 240"),
        ({"tick_rate": "60"}, "tick_rate must be a whole number"),
        ({"snapshot_rate": 90}, "cannot be above the tick_rate"),
        ({"interpolation_delay": 100}, "from 0 to 1 seconds"),
        ({"max_rewind": float("nan")}, "max_rewind must be a number"),
        ({"password": 1234}, "password must be text"),
        ({"fingerprint": "abc"}, "not a fingerprint"),
    ],
)
def test_a_faulty_setting(settings, complaint):
    with pytest.raises(net.UsageError, match=complaint):
        Match(Walk, **settings)


@pytest.mark.parametrize(
    ("options", "complaint"), [({"rtt": 150}, "write 0.15 for 150 ms"), ({"loss": 5}, "write 0.05")]
)
def test_a_link_in_the_wrong_units(options, complaint):
    with pytest.raises(net.UsageError, match=complaint):
        net.Link(**options)


def test_an_instance_in_place_of_the_world_class():
    with pytest.raises(net.UsageError, match="Pass your subclass of net.World itself"):
        Match(Walk())
