"""Mistakes with dice and secrets are warned of, and sound uses are not."""

import random

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import box


def warnings_of(world_class, caplog, act=lambda world: None):
    match = Match(world_class, clients=1)
    act(match.server.world)
    match.run(0.2)
    return caplog.messages


def scatter(world, dice, count=12):
    for _ in range(count):
        world.rocks.append(arcade.SpriteSolidColor(9, 9, dice.randrange(800), dice.randrange(600)))


def quarry(build, in_prefab=False):
    class Quarry(net.World):
        def setup(self):
            self.rocks, self.space = arcade.SpriteList(), pymunk.Space()
            if not in_prefab:
                build(self)
            elif self.is_server:
                self.spawn(self.level())

        @net.prefab
        def level(self):
            build(self)
            return arcade.Sprite()

    return Quarry


def hills(world):
    for x in range(5):
        world.space.add(
            pymunk.Segment(world.space.static_body, (x, 0), (x, random.random() * 900), 1)
        )


def grid(world):
    world.grid = [random.random() for _ in range(9)]


def tinted(world):
    scatter(world, random.Random(1))
    for rock in world.rocks:
        rock.alpha = random.randrange(256)


def seeded(world):
    before = random.getstate()
    random.seed(5)
    scatter(world, random)
    random.setstate(before)
    random.random()


def decorated(world):
    scatter(world, random.Random(1))
    if not world.is_server:
        scatter(world, random)


@pytest.mark.parametrize(
    ("build", "what"),
    [
        (lambda world: scatter(world, random), "the list rocks"),
        (lambda world: scatter(world, random.Random()), "the list rocks"),
        (lambda world: scatter(world, random, random.randrange(300, 400)), "the list rocks"),
        (hills, "the space"),
        (grid, "self.grid"),
    ],
)
def test_a_setup_that_gives_each_machine_another_level(build, what, caplog):
    [warning] = warnings_of(quarry(build), caplog)
    assert f"{what} differs" in warning and "@net.prefab" in warning


@pytest.mark.parametrize("build", [lambda world: scatter(world, random), hills])
def test_a_prefab_that_gives_each_machine_another_level(build, caplog):
    [warning] = warnings_of(quarry(build, in_prefab=True), caplog)
    assert "The prefab 'level'" in warning and "Use self.net.random" in warning


@pytest.mark.parametrize("in_prefab", [False, True])
@pytest.mark.parametrize("build", [tinted, seeded, decorated])
def test_dice_that_leave_the_level_alike_are_not_warned_of(build, in_prefab, caplog):
    assert warnings_of(quarry(build, in_prefab), caplog) == []


def test_a_setup_that_gives_every_match_the_same_level(caplog):
    [warning] = warnings_of(quarry(lambda world: scatter(world, world.net.random)), caplog)
    assert "same numbers there in every match" in warning and "@net.prefab" in warning


def test_the_prefab_that_is_advised_gives_each_match_its_own_level(caplog):
    world_class = quarry(lambda world: scatter(world, world.net.random), in_prefab=True)
    matches = [Match(world_class, clients=1, seed=seed) for seed in (1, 2)]
    assert len({match.clients[0].world.rocks[0].position for match in matches}) == 2
    assert caplog.messages == matches[0].differences() == []


class Table(net.World):
    def setup(self):
        self.deck = arcade.SpriteList()

    @net.prefab
    def card(self, face=""):
        card = box()
        self.deck.append(card)
        net.attach(card, net.ServerAuthoritative(face=net.field(face, owner_only=True)))
        return card

    def make_cards(self, faces=range(30)):
        for face in faces:
            self.spawn(self.card(), position=(0, face)).face = f"card {face}"
        return list(self.deck)


def listed_anew(world):
    cards = world.make_cards()
    random.Random(1).shuffle(cards)
    world.deck.clear()
    world.deck.extend(cards)


def shuffled_later(world):
    world.make_cards()
    world.net.after(0.1, world.mix)


@pytest.mark.parametrize(
    "act",
    [
        lambda world: world.make_cards() and world.deck.shuffle(),
        lambda world: world.make_cards() and world.deck.sort(key=lambda _: random.random()),
        lambda world: world.net.random.shuffle(world.make_cards()),
        listed_anew,
        shuffled_later,
    ],
)
def test_shuffling_sprites_that_hold_secrets(act, caplog):
    class Mixing(Table):
        def mix(self):
            self.deck.shuffle()

    [warning] = warnings_of(Mixing, caplog, act)
    assert "'face' of card is a secret, but shuffling" in warning


def test_shuffling_the_values_and_sorting_by_height_are_not_warned_of(caplog):
    def act(world):
        faces = list(range(30))
        world.net.random.shuffle(faces)
        world.make_cards(faces)
        world.deck.sort(key=lambda card: -card.center_y)

    assert warnings_of(Table, caplog, act) == []


@pytest.mark.parametrize(("faces", "count"), [("AK", 1), (range(9), 1), ([30, 6, 30], 0)])
def test_a_secret_that_is_a_prefabs_argument(faces, count, caplog):
    found = warnings_of(Table, caplog, lambda world: [world.spawn(world.card(f)) for f in faces])
    assert ["every client runs the prefab" in each for each in found] == [True] * count


def test_an_owner_only_field_of_the_world(caplog):
    class Hands(net.World):
        hands = net.field({}, owner_only=True)

    [warning] = warnings_of(Hands, caplog)
    assert "'hands' of the World" in warning and "visible=rule" in warning


@pytest.mark.parametrize(("name", "initial"), [("center_x", 0), ("color", (1, 2, 3))])
def test_a_secret_that_is_sent_in_another_way(name, initial, caplog):
    class Ghosts(net.World):
        def setup(self):
            self.ghost, secret = box(), net.field(initial, visible=lambda sprite, peer: False)
            net.attach(self.ghost, net.Appearance(), net.ServerAuthoritative(**{name: secret}))

    [warning] = warnings_of(Ghosts, caplog)
    assert repr(name) in warning and "net.Interest" in warning
