"""A carried sprite is in its place whenever the game looks, and a teleport is always a jump."""

import math
from itertools import pairwise

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Crates, Walk, add_thing, box, trace


def error_of(child, parent, reach=30):
    """Pixels from where it belongs, straight ahead of its parent."""
    turn = math.radians(parent.angle)
    place = parent.center_x + reach * math.cos(turn), parent.center_y - reach * math.sin(turn)
    return round(math.dist(child.position, place), 6)


class Knights(Walk):
    """Each player walks and turns with a sword, which is older or younger than the player."""

    sword_is_predicted, sword_is_older = True, False

    def setup(self):
        super().setup()
        self.errors, self.hits = set(), []
        self.post = box(50)
        self.post.position = 600, 300

    @net.prefab
    def sword(self):
        self.things.append(sword := box())
        net.attach(sword, net.Interpolated(), *[net.Predicted(self.look)] * self.sword_is_predicted)
        return sword

    def on_join(self, peer):
        older = self.sword_is_older and self.spawn(self.sword(), owner=peer)
        knight = self.spawn(self.player(), owner=peer, position=(400, 300))
        self.net.set_parent(older or self.spawn(self.sword(), owner=peer), knight, (30, 0))

    def look(self, *ignored):
        if self.things and self.players:
            self.errors.add(error_of(self.things[0], self.players[0]))

    def move(self, sprite, controls, dt):
        self.look()
        super().move(sprite, controls, dt)
        sprite.angle += controls.x * 7
        self.look()
        if controls.x and net.check_for_collision(self.things[0], self.post):
            self.hits.append((self.tick, round(self.things[0].angle - sprite.angle, 6)))


@pytest.mark.parametrize(("predicted", "older"), [(True, False), (True, True), (False, False)])
def test_steps_find_a_sword_in_its_place_and_it_hits_in_the_same_ticks(predicted, older):
    game = type("Game", (Knights,), {"sword_is_predicted": predicted, "sword_is_older": older})
    match = Match(game, clients=1, link=LAG)
    server, client = match.server.world, match.clients[0]
    client.controls.x = 1
    match.run(1.2, dt=1 / 47)
    assert server.errors == client.world.errors == {0}
    assert server.hits == client.world.hits != []
    assert client.stats.corrections == 0


def test_the_servers_own_code_finds_a_chain_in_its_place():
    match = Match(Walk, clients=0)
    world = match.server.world
    chain = [add_thing(match) for _ in range(9)]
    for parent, child in pairwise(chain):
        world.net.set_parent(child, parent, (30, 0))
    for change in (lambda: chain[0].forward(50), chain[0].turn_left, chain[4].turn_right):
        change()
        assert set(map(error_of, chain[1:], chain)) == {0}


def test_each_link_of_a_long_tail_is_in_place_for_its_step_and_all_for_on_tick():
    class Game(Walk):
        @net.prefab
        def link(self, bends):
            self.things.append(link := box())
            if bends:
                net.attach(link, net.Predicted(self.bend))
            return link

        def bend(self, link, controls, dt):
            if place := self.things.index(link):
                errors.add(error_of(link, self.things[place - 1]))
            link.angle += 1
            link.center_x += 5

        def on_tick(self, dt):
            errors.update(map(error_of, self.things[1:], self.things))

    errors, match = set(), Match(Game, clients=0)
    world, last = match.server.world, None
    for place in range(30):
        world.net.set_parent(link := world.spawn(world.link(place % 7 < 2)), last, (30, 0))
        last = link
    match.run(0.1)
    assert errors == {0}


@pytest.mark.parametrize("kind", ["engine", "slots"])
def test_a_load_follows_an_engine_and_a_sprite_that_has_only_slots(kind):
    class Game(Knights):
        @net.prefab
        def player(self):
            knight = box() if kind == "engine" else arcade.BasicSprite(box().texture)
            self.players.append(knight)
            if kind == "engine":
                knight.engine = arcade.PhysicsEngineSimple(knight)
                knight.change_x = 3
            net.attach(knight, net.Predicted(self.move))
            return knight

        def move(self, knight, controls, dt):
            knight.engine.update() if kind == "engine" else setattr(knight, "center_x", self.tick)

        def look(self, sword, controls, dt):
            self.errors.add(round(sword.center_x - self.players[0].center_x, 6))

    match = Match(Game, clients=1)
    match.run(0.2)
    assert match.server.world.errors == match.clients[0].world.errors == {30}


def test_a_load_is_in_place_on_a_body_that_has_just_moved():
    class Game(Crates):
        def crate_places(self):
            return [(300, 300)]

        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            if controls.x:
                errors.add(error_of(self.crates[0], sprite))

    errors, match = set(), Match(Game, clients=1, link=LAG)
    world = match.server.world
    world.net.set_parent(world.crates[0], world.players[0], (30, 0))
    match.run(0.4)
    match.clients[0].controls.x = 1
    match.run(0.4)
    assert errors == {0}


def test_a_passenger_whose_mount_dies_in_a_step_needs_no_correction():
    class Game(Walk):
        def move(self, sprite, controls, dt):
            if controls.fire:
                self.things[0].kill()

    match = Match(Game, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    world.net.set_parent(world.players[0], add_thing(match))
    match.run(0.5)
    before, client.controls.fire = client.stats.corrections, True
    match.run(0.5)
    assert (client.stats.corrections, match.differences()) == (before, [])


# It is too near to count as a jump by itself.
START, HOME = (400, 300), (460, 340)


def let_go(world):
    world.net.set_parent(world.things[0], None)


def send_home(world):
    net.teleport(world.things[0], HOME)


def send_carrier_home(world):
    net.teleport(world.players[0], HOME)


def hand_over(world):
    world.net.set_owner(world.things[0], world.net.peers[1])


DRAWINGS = {
    "interpolated": lambda: [net.Interpolated()],
    "extrapolated": lambda: [net.Extrapolated()],
    "as it arrives": list,
    "shared": lambda: [net.Predicted(everyone=True)],
    "predicted": lambda: [net.Predicted(), net.Interpolated()],
}


def flag_game(drawing, deeds=(), link=LAG):
    class Game(Walk):
        def thing_components(self):
            return DRAWINGS[drawing]()

        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            for deed in deeds if controls and controls.fire else ():
                deed(self)

    match = Match(Game, link=link)
    add_thing(match, START)
    return match, match.server.world


def assert_only_jumps(match, end=HOME):
    frames = trace(match, lambda: [each.world.things[0].position for each in match.clients], 0.7)
    for places in zip(*frames, strict=True):
        assert [p for p in places if min(math.dist(p, START), math.dist(p, HOME)) > 0.5] == []
        assert places[-1] == pytest.approx(end, abs=0.5)


@pytest.mark.parametrize("in_a_step", [False, True])
@pytest.mark.parametrize(
    ("drawing", "deeds"),
    [
        *((drawing, (let_go, send_home)) for drawing in DRAWINGS),
        *((drawing, (send_carrier_home, let_go)) for drawing in ("interpolated", "shared")),
        ("interpolated", (send_home, let_go)),
    ],
)
def test_a_teleport_in_the_tick_of_letting_go_is_a_jump(drawing, deeds, in_a_step):
    match, world = flag_game(drawing, deeds, BAD_WIFI)
    world.net.set_parent(world.things[0], world.players[0])
    match.run(0.6)
    match.clients[0].controls.fire = in_a_step
    for deed in () if in_a_step else deeds:
        deed(world)
    assert_only_jumps(match)


def test_a_flag_stays_behind_when_its_carrier_drops_it_and_teleports():
    match, world = flag_game("interpolated", [send_carrier_home])
    world.on_tick = lambda dt: world.players[0].position == HOME and (let_go(world), reset())

    def reset():
        world.things[0].position = START

    world.net.set_parent(world.things[0], world.players[0])
    match.run(0.6)
    match.clients[0].controls.fire = True
    assert_only_jumps(match, end=START)


@pytest.mark.parametrize(
    "deeds",
    [
        (hand_over, send_home),
        (send_home, lambda world: setattr(world.net, "paused", True)),
        (send_home,) * 64,
    ],
)
def test_a_teleport_is_a_jump_with_a_handover_a_pause_or_many_more(deeds):
    match, world = flag_game("predicted")
    world.net.set_owner(world.things[0], world.net.peers[0])
    match.run(0.6)
    for deed in deeds:
        deed(world)
    assert_only_jumps(match)


def test_a_teleport_ends_the_fade_of_a_sprite_that_was_just_let_go():
    match, world = flag_game("interpolated")
    carrier = match.clients[0]
    world.net.set_parent(world.things[0], world.players[0])
    carrier.controls.x = -1
    match.run(0.6)
    let_go(world)
    match.run(0.07)
    send_home(world)
    places = trace(match, lambda: carrier.world.things[0].position, 0.6)
    assert {place for place in places if place[1] > START[1]} == {HOME}


def test_teleporting_a_sprite_that_stays_carried_is_warned_of(caplog):
    match, world = flag_game("interpolated")
    world.net.set_parent(world.things[0], world.players[0])
    send_home(world)
    match.run(0.1)
    let_go(world)
    assert world.things[0].position == START
    assert "teleport() did not move thing" in caplog.text


def test_a_chain_may_be_deeper_than_pythons_stack():
    class Game(Walk):
        def move(self, sprite, controls, dt):
            self.hits = len(net.check_for_collision_with_list(sprite, self.things))

    match = Match(Game, clients=1)
    world = match.server.world
    chain = [add_thing(match) for _ in range(600)]
    for parent, child in pairwise(chain):
        world.net.set_parent(child, parent, (100, 0))
    net.teleport(chain[0], (400 - 100 * 599, 300))
    match.run(0.4)
    assert world.hits == match.clients[0].world.hits == 1
