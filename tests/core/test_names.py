"""Peers mean the same prefab, effect, class and player, whatever those are called."""

import enum
from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import LAG, Walk, add_thing, box, trace


def coin_worth(points):
    @net.prefab
    def coin(self):
        self.things.append(sprite := box(points))
        return sprite

    return coin


def sound(name):
    return net.effect(lambda self: self.heard.append(name))


class Mint(Walk):
    penny, pound, ding, dong = coin_worth(1), coin_worth(50), sound("ding"), sound("dong")

    def setup(self):
        super().setup()
        self.heard = []


def test_prefabs_and_effects_from_a_factory_go_by_their_attributes():
    class Richer(Mint):
        def pound(self):
            sprite = super().pound()
            sprite.width += 1
            return sprite

    match = Match(Richer, clients=1)
    world, seen = match.server.world, match.clients[0].world
    world.spawn(world.pound())
    world.spawn(world.penny())
    world.dong()
    world.ding()
    match.run(0.5)
    assert ([each.width for each in seen.things], seen.heard) == ([51, 1], ["dong", "ding"])


def test_a_world_may_make_recipes_in_its_constructor():
    game = type("Game", (Mint,), {"__init__": lambda self: setattr(self, "loot", self.pound())})
    world = Match(game, clients=0).server.world
    assert world.spawn(world.loot).width == 50


def test_a_prefab_or_effect_that_the_class_lacks_is_an_error():
    world = Match(Mint, clients=0).server.world
    with pytest.raises(net.UsageError, match="@prefab method"):
        world.spawn(coin_worth(3)(world))
    with pytest.raises(net.UsageError, match="must be a method of the World's class"):
        sound("hum")(world)


class Door:
    class State(enum.Enum):
        OPEN = 1

    @dataclass
    class Order:
        strength: int


class Guard:
    class State(enum.Enum):
        ALERT = 1

    @dataclass
    class Order:
        strength: int


First, Second = enum.Enum("Mood", "CALM"), enum.Enum("Mood", "ANGRY")


@dataclass
class Command:
    order: Door.Order | Guard.Order


class Castle(net.World):
    value = net.field(None)

    @net.on_client(Command)
    def on_command(self, message):
        self.order = message.order


def test_classes_of_one_name_are_told_apart_whichever_comes_first():
    match = Match(Castle, clients=0)
    for values in (
        [Guard.State.ALERT, Guard.Order(1), Second.ANGRY],
        [Door.State.OPEN, Door.Order(1), First.CALM],
    ):
        match.server.world.value = values
        assert match.join().world.value == values
    for order in (Guard.Order(2), Door.Order(2)):
        match.server.world.net.send(Command(order))
        match.run(0.3)
        assert match.clients[0].world.order == order


def test_classes_that_no_name_tells_apart_are_an_error():
    match = Match(Castle, clients=0)
    match.server.world.value = [enum.Enum("Made", word)(1) for word in ("ONE", "OTHER")]
    with pytest.raises(net.UsageError, match="a Made, a class that clients .* cannot tell"):
        match.run(0.2)


@pytest.mark.parametrize("predicted", [True, False])
def test_a_bullet_is_never_the_player(predicted):
    class Game(Walk):
        def thing_components(self):
            return [net.Predicted()] * predicted

        def move(self, sprite, controls, dt):
            if controls.fire:
                self.spawn(self.thing(), owner=net.owner(sprite))

    match = Match(Game, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    client.controls.fire = True
    match.run(0.5)
    world.players[0].kill()
    match.run(0.5)
    late = match.join().world
    assert len(client.world.things) == 1
    assert [w.net.player_of(w.net.peers[0]) for w in (world, client.world, late)] == [None] * 3
    world.on_join(world.net.peers[0])
    match.run(0.5)
    assert client.world.net.player in client.world.players


def test_a_players_next_life_may_come_from_its_step_function():
    class Game(Walk):
        def move(self, sprite, controls, dt):
            if controls.fire:
                self.spawn(self.player(), owner=net.owner(sprite), position=(7, 7))
                sprite.kill()

    match = Match(Game, clients=1, link=LAG)
    client = match.clients[0]
    client.controls.fire = True
    assert trace(match, lambda: client.world.net.player.position, 1)[-1] == (7, 7)
    late = match.join().world
    assert late.net.player_of(late.net.peers[0]).position == (7, 7)


@pytest.mark.parametrize("dies_first", [True, False])
@pytest.mark.parametrize("pieces", [1, 3])
def test_a_player_may_turn_into_one_other_sprite_but_not_into_shrapnel(dies_first, pieces):
    class Game(Walk):
        def thing_components(self):
            return [net.Predicted()]

        def move(self, sprite, controls, dt):
            if controls.fire:
                peer = net.owner(sprite)
                if dies_first:
                    sprite.kill()
                for _ in range(pieces):
                    self.spawn(self.thing(), owner=peer)
                sprite.kill()

    def has_player(world):
        return world.net.player_of(world.net.peers[0]) is not None

    match = Match(Game, clients=1, link=LAG)
    client = match.clients[0]
    client.controls.fire = True
    assert set(trace(match, lambda: has_player(client.world), 1)[2:]) == {pieces == 1}
    assert has_player(match.server.world) == has_player(match.join().world) == (pieces == 1)


def test_an_owned_part_sees_what_is_near_it():
    class Game(Walk):
        def thing_components(self):
            return [net.Interest(distance=100)]

        def player(self):
            net.attach(arcade.SpriteSolidColor(8, 8, 5000, 0))
            return super().player()

    match = Match(Game, clients=1)
    add_thing(match, (5400, 350))
    match.run(0.5)
    assert len(match.clients[0].world.things) == 1


@pytest.mark.parametrize("role", [net.Interpolated, net.Predicted, net.Extrapolated])
def test_a_former_owner_gets_the_initial_values_back(role):
    class Game(Walk):
        def thing_components(self):
            options = {"face": ("", {}), "pile": ([], {}), "heat": (0.0, {"interpolate": True})}
            fields = {n: net.field(v, owner_only=True, **o) for n, (v, o) in options.items()}
            return role(), net.ServerAuthoritative(**fields)

    match = Match(Game, link=LAG)
    world = match.server.world
    card = world.spawn(world.thing(), owner=world.net.peers[0])
    for turn in (1, 0, 1):
        match.run(0.5)
        card.face, card.pile, card.heat = f"queen {turn}", [turn] * 999, turn + 5.0
        match.run(0.05)
        world.net.set_owner(card, world.net.peers[turn])
        match.run(1)
        seen = [(c.face, c.pile, c.heat) for c in (each.world.things[0] for each in match.clients)]
        assert (seen[turn], seen[1 - turn]) == ((card.face, card.pile, card.heat), ("", [], 0.0))
