"""What the rules do to shapes and engines reaches every client, or the author is told."""

import math

import arcade
import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync._errors import Malformed
from arcade_netsync._physics.shapes import check_changes, settings_of
from arcade_netsync.testing import Match
from tests.games import LAG, Controls, Crates, Walk, box, on_server

GHOSTLY = pymunk.ShapeFilter(mask=0)


class Crypt(Crates):
    """Two balls in a row, and a door beyond them."""

    def setup(self):
        super().setup()
        self.door = pymunk.Poly(self.space.static_body, [(300, 0), (320, 0), (320, 99), (300, 99)])
        self.space.add(self.door)

    def crate_places(self):
        return []

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(100 * peer.id, 60))


def take_out(shape):
    if shape.space is not None:
        shape.space.remove(shape)


@pytest.mark.parametrize(
    "vanish",
    [
        lambda shape: setattr(shape, "filter", GHOSTLY),
        lambda shape: setattr(shape, "sensor", True),
        lambda shape: shape.unsafe_set_offset((0, 200)),
        take_out,
    ],
)
def test_a_player_walks_through_a_ghost_and_an_open_door_with_no_correction(vanish):
    class Game(Crypt):
        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            if controls.run:
                vanish(sprite.shape)

    match = Match(Game, link=LAG)
    walker, ghost = match.clients
    ghost.controls.run = match.server.world.door.sensor = True
    match.run(0.5)
    walker.controls.x = 1
    match.run(0.8)
    assert on_server(match, walker).center_x > 320
    assert (walker.stats.corrections, ghost.stats.corrections) == (0, 0)


def test_shapes_reach_late_joiners_and_recordings(tmp_path):
    def shapes(world):
        return [settings_of(each) for each in (world.door, world.players[0].shape)]

    with Match(Crypt, clients=1, record=tmp_path / "crypt.netsync") as match:
        world = match.server.world
        match.run(0.5)
        before, ball = shapes(world), world.players[0].shape
        ball.friction, ball.elasticity, ball.surface_velocity, ball.collision_type = 2, 1, (3, 0), 7
        ball.unsafe_set_radius(9)
        world.door.unsafe_set_vertices([(300, 0), (330, 0), (300, 50)])
        world.space.remove(world.door)
        assert match.differences()
        match.join()
        match.run(0.5)
        after = shapes(world)
        assert [shapes(client.world) for client in match.clients] == [after] * 2
        assert match.differences() == []
    manager = net.NetworkManager.play(Crypt, tmp_path / "crypt.netsync")
    for time, expected in ((1, after), (0.4, before)):
        manager.playback.seek(time)
        assert shapes(manager.world) == expected


def test_a_shape_that_a_refused_step_changed_is_put_back():
    class Game(Crypt):
        locked = net.field(False)

        def move(self, sprite, controls, dt):
            if controls.fire and not self.locked:
                self.door.filter = GHOSTLY

    match = Match(Game, clients=1, link=LAG, check_determinism=True)
    client = match.clients[0]
    match.server.world.locked = client.controls.fire = True
    match.run(2 / 60)
    assert client.world.door.filter == GHOSTLY
    assert "mask=0" in " ".join(match.differences())
    match.run(0.6)
    assert match.differences() == []


@pytest.mark.parametrize("by", ["the server", "a step", "a refused step"])
def test_a_change_of_mass_ends_in_agreement(by):
    class Game(Crypt):
        locked = net.field(False)

        def move(self, sprite, controls, dt):
            super().move(sprite, controls, dt)
            if controls.fire and not self.locked:
                sprite.body.mass = 20

    match = Match(Game, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    world.locked, client.controls.fire = by == "a refused step", by != "the server"
    if by == "the server":
        world.players[0].body.mass = 20
        assert "the mass and moment of player" in match.differences()[0]
    client.controls.x = 1
    match.run(0.5)
    before = client.stats.corrections
    match.run(0.5)
    assert client.stats.corrections == (0 if by == "a step" else before)
    assert client.world.net.player.body.mass == (2 if world.locked else 20)


def test_a_shape_that_is_replaced_by_a_new_one_is_warned_of(caplog):
    match = Match(Crypt, clients=1)
    world = match.server.world
    world.space.remove(world.players[0].shape)
    world.space.add(pymunk.Circle(world.players[0].body, 8))
    match.run(0.3)
    assert "A shape of player was replaced" in caplog.text
    assert match.clients[0].world.players[0].shape.space is not None


@pytest.mark.parametrize(
    "changes",
    [
        None,
        {"friction": -1.0},
        {"radius": math.nan},
        {"mask": 1 << 32},
        {"body": None},
        {"points": ((0.0, 0.0), (1.0, 1.0), (2.0, 2.0))},
        {"surface_velocity": (1.0,)},
    ],
)
def test_settings_that_would_crash_pymunk_are_refused(changes):
    with pytest.raises(Malformed):
        check_changes(pymunk.Poly.create_box(None), changes)


class Tower(net.World):
    """A hero on the upper of two floors."""

    controls = Controls
    locked = net.field(False)
    gravity, drawing = 1.0, net.Interpolated

    def setup(self):
        self.floors, self.heroes = [arcade.SpriteList(), arcade.SpriteList()], arcade.SpriteList()
        for floor, y in zip(self.floors, (200, 50), strict=True):
            floor.append(arcade.SpriteSolidColor(800, 20, center_x=400, center_y=y))

    @net.prefab
    def hero(self):
        self.heroes.append(hero := box())
        hero.level, hero.engines = 0, [self.engine_for(hero, level) for level in (0, 1)]
        hero.engine = hero.engines[0]
        net.attach(hero, net.Predicted(self.move, state=["level"]), self.drawing())
        return hero

    def engine_for(self, hero, level):
        walls = self.floors[level]
        return arcade.PhysicsEnginePlatformer(hero, walls=walls, gravity_constant=self.gravity)

    def move(self, hero, controls, dt):
        if controls.fire and not self.locked:
            self.change(hero)
        hero.engine.update()

    def on_join(self, peer):
        self.spawn(self.hero(), owner=peer, position=(100 * peer.id, 200 + 19 * self.side))

    @property
    def side(self):
        return math.copysign(1, self.gravity)


ENGINE_CHANGES = {
    "walls": lambda world, hero: setattr(hero, "engine", world.engine_for(hero, 1)),
    "ladders": lambda world, hero: hero.engine.ladders.append(world.floors[1]),
    "gravity_constant": lambda world, hero: setattr(hero.engine, "gravity_constant", 0.25),
    "allowed_jumps": lambda world, hero: hero.engine.enable_multi_jump(2),
}


@pytest.mark.parametrize("on_the_server", [False, True])
@pytest.mark.parametrize("name", ENGINE_CHANGES)
def test_an_engine_that_is_changed_on_one_side_alone_is_warned_of(name, on_the_server, caplog):
    match = Match(type("Game", (Tower,), {"change": ENGINE_CHANGES[name]}), clients=1, link=LAG)
    world = match.server.world
    if on_the_server:
        world.change(world.heroes[0])
    else:
        world.locked = match.clients[0].controls.fire = True
    match.run(1)
    [warning] = caplog.messages
    assert warning.startswith(f"The engine of hero differs from the server's in its {name}")


def test_an_engine_that_is_chosen_from_state_needs_no_warning(caplog):
    class Game(Tower):
        def move(self, hero, controls, dt):
            hero.level ^= controls.fire and not self.locked
            hero.engines[hero.level].update()

    match = Match(Game, clients=1, link=net.Link(rtt=0.4))
    match.server.world.locked = match.clients[0].controls.fire = True
    match.run(1)
    match.server.world.heroes[0].level = 1
    match.run(1.5)
    assert (caplog.messages, match.differences()) == ([], [])


@pytest.mark.parametrize("drawing", [net.Interpolated, net.Extrapolated])
@pytest.mark.parametrize("gravity", [0.1, 0.6, 1.1, -0.3, -1.1])
def test_a_hero_that_bobs_on_the_floor_is_no_difference(gravity, drawing):
    match = Match(type("Game", (Tower,), {"gravity": gravity, "drawing": drawing}), link=LAG)
    match.run(0.8)
    for _ in range(20):
        match.step()
        assert match.differences() == []
    match.clients[0].world.heroes[0].center_y += 2 if drawing is net.Interpolated else 20
    assert match.differences()


class Realm(net.World):
    """Two of Arcade's pymunk engines."""

    def setup(self):
        self.town, self.cave = arcade.PymunkPhysicsEngine(), arcade.PymunkPhysicsEngine()
        self.space = self.town

    @net.prefab
    def hero(self, engine, predicted=True):
        hero = box()
        if engine:
            getattr(self, engine).add_sprite(hero)
        net.attach(hero, net.Predicted() if predicted else net.Interpolated())
        return hero

    @net.prefab
    def bare(self):
        self.cave.space.add(body := pymunk.Body(1, 1))
        net.attach(hero := box(), net.Predicted(), body=body)
        return hero


def walk_into_the_cave(world):
    hero = world.spawn(world.hero("town"))
    world.town.remove_sprite(hero)
    world.cave.add_sprite(hero)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda world: world.spawn(world.hero("cave")), "not World.space"),
        (lambda world: world.spawn(world.hero("cave", False)), "not World.space"),
        (lambda world: world.spawn(world.bare()), "not World.space"),
        (walk_into_the_cave, "not World.space"),
        (lambda world: world.town.add_sprite(world.spawn(world.hero(None))), "after its prefab"),
    ],
)
def test_a_body_that_the_library_does_not_step_is_warned_of(mistake, words, caplog):
    match = Match(Realm, clients=0)
    mistake(match.server.world)
    match.run(0.5)
    [warning] = caplog.messages
    assert words in warning


def test_the_server_may_step_an_engine_of_its_own(caplog):
    class Game(Realm):
        def on_tick(self, dt):
            self.cave.step(dt)

    match = Match(Game, clients=0)
    world = match.server.world
    world.spawn(world.hero("cave", False))
    world.spawn(world.hero("town"))
    match.run(0.5)
    assert caplog.messages == []


@pytest.mark.parametrize("speed", [1e31, -1.7e308, math.inf, math.nan, 10**400], ids=type)
@pytest.mark.parametrize("name", ["change_x", "change_angle"])
def test_a_speed_that_cannot_be_sent_is_the_servers_error(name, speed):
    match = Match(Walk, clients=1)
    setattr(match.server.world.players[0], name, speed)
    with pytest.raises(net.UsageError, match="of player"):
        match.run(0.1)


def test_so_is_a_bodys_speed():
    class Game(Crypt):
        def move(self, sprite, controls, dt):
            sprite.body.velocity, sprite.body.velocity_func = (0, 0), spin

    def spin(body, *details):
        body.torque = 1e31

    with pytest.raises(net.UsageError, match=r"body\.torque of player"):
        Match(Game, clients=1)


def test_a_huge_speed_that_was_only_predicted_is_corrected():
    class Game(Walk):
        def move(self, sprite, controls, dt):
            if controls.fire and not sprite.stunned:
                sprite.change_x = math.inf

    match = Match(Game, clients=1, link=LAG)
    client = match.clients[0]
    client.controls.fire = on_server(match, client).stunned = True
    match.run(0.6)
    assert (client.status, client.world.net.player.change_x) == ("connected", 0)
