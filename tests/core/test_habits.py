"""What Arcade's games do as a matter of course: looks, wrapping, pause, grids, hotbars, sounds."""

from dataclasses import dataclass
from itertools import pairwise

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import (
    BAD_WIFI,
    LAG,
    Controls,
    Crates,
    Walk,
    add_thing,
    on_server,
    run_until,
    trace,
)

FRAMES = ":resources:images/animated_characters/robot/robot_walk{}.png"


class Robots(Walk):
    @net.prefab
    def player(self):
        robot = arcade.Sprite(FRAMES.format(0))
        frames = [arcade.load_texture(FRAMES.format(n)) for n in range(8)]
        robot.frames = [(each, each.flip_left_right()) for each in frames]
        robot.walked = 0
        self.players.append(robot)
        step = net.Predicted(self.move, state=["walked"])
        net.attach(robot, step, net.Interpolated(), net.Appearance())
        return robot

    def move(self, robot, controls, dt):
        robot.change_x = controls.x * 4
        robot.center_x += robot.change_x
        if controls.x:
            robot.walked += 1
            robot.texture = robot.frames[robot.walked // 6 % 8][controls.x < 0]


def look(sprite):
    return sprite.texture.atlas_name, sprite.color, sprite.scale, sprite.visible


def test_a_watcher_sees_all_eight_flipped_frames_and_a_late_joiner_the_look():
    match = Match(Robots, clients=2, link=BAD_WIFI)
    walker, watcher = match.clients
    robot, drawn = on_server(match, walker), watcher.world.players[0]
    walker.controls.x = -1
    match.run(0.6)
    seen = trace(match, lambda: drawn.texture.atlas_name, 2.5)
    assert set(seen) == {flipped.atlas_name for _, flipped in robot.frames}
    assert drawn.change_x == -4
    walker.controls.x = 0
    robot.color, robot.alpha, robot.scale, robot.visible = (9, 8, 7), 99, (2, 3), False
    match.join()
    match.run(0.8)
    assert {look(client.world.players[0]) for client in match.clients} == {look(robot)}
    assert walker.stats.corrections == 0


def test_a_texture_that_is_not_known_is_an_error_that_says_how_to_list_it():
    match = Match(Robots, clients=1)
    match.server.world.players[0].texture = arcade.load_texture(":resources:images/items/star.png")
    with pytest.raises(net.UsageError, match=r"star\.png.*Appearance\(textures="):
        match.run(0.2)


def frame(number):
    return arcade.load_texture(FRAMES.format(number))


class Dressed(Walk):
    def thing_components(self):
        return net.Interpolated(), net.Appearance(textures={"hurt": frame(1)})

    @net.prefab
    def thing(self):
        thing = super().thing()
        net.attach(thing, net.Appearance(textures=[frame(2)]))
        return thing


def test_textures_that_are_listed_add_up_and_may_be_turned():
    match = Match(Dressed, clients=1)
    thing = add_thing(match)
    for texture in (frame(1), frame(2), frame(1).rotate_90(), frame(2).flip_top_bottom()):
        thing.texture = texture
        match.run(0.3)
        assert match.clients[0].world.things[0].texture.atlas_name == texture.atlas_name


@dataclass
class Ping:
    pass


@pytest.mark.parametrize("with_message", [False, True])
def test_a_look_shows_when_the_sprite_is_drawn_there(with_message):
    class Game(Dressed):
        @net.on_client(Ping)
        def on_ping(self, message):
            pass

    match = Match(Game, clients=1, link=LAG)
    thing = add_thing(match, velocity=(300, 0))
    match.run(1)
    seen, thing.alpha, faded_at = match.clients[0].world.things[0], 50, thing.center_x
    if with_message:
        match.server.world.net.send(Ping())
    run_until(match, lambda: seen.alpha == 50)
    assert 0 <= seen.center_x - faded_at <= 25  # A snapshot and a frame.


class Torus(Walk):
    def move(self, sprite, controls, dt):
        sprite.center_x = (sprite.center_x + controls.x * 12) % 800


def flashes(places):
    """Frames drawn on the way from one edge to the other."""
    steps = [later - earlier for earlier, later in pairwise(places)]
    return [step for step in steps if not (-24 <= step < 60 or step < -700)]


@pytest.mark.parametrize("distance", [100, 0])
def test_a_wrapping_sprite_is_never_drawn_in_mid_screen(distance):
    match = Match(Torus, clients=2, link=BAD_WIFI, teleport_distance=distance)
    match.clients[0].controls.x = 1
    match.run(1)
    ships = [client.world.players[0] for client in match.clients]
    frames = trace(match, lambda: [ship.center_x for ship in ships], 20 if distance else 3)
    for places in zip(*frames, strict=True):
        assert bool(flashes(places)) == (distance == 0)


def test_a_correction_just_after_a_wrap_draws_nothing_in_mid_screen():
    match = Match(Torus, clients=1, link=BAD_WIFI)
    client, places = match.clients[0], []
    client.controls.x = 1
    for _ in range(600):
        on_server(match, client).health += 1
        match.step()
        places.append(client.world.net.player.center_x)
    assert client.stats.corrections > 100
    assert flashes(places) == []


def test_fast_steady_motion_still_glides():
    match = Match(Walk, clients=1, link=BAD_WIFI)
    add_thing(match, velocity=(6000, 0))
    match.run(1)
    places = trace(match, lambda: match.clients[0].world.things[0].center_x, 2)
    assert all(80 < later - earlier < 120 for earlier, later in pairwise(places))


def test_nothing_moves_in_a_pause_with_a_join_in_it():
    class Few(Crates):
        gravity = 300

        def crate_places(self):
            return [(150, 400), (170, 450)]

    def poses(world):
        return [(*each.position, each.angle) for each in (*world.crates, world.players[0])]

    match = Match(Few, clients=1, link=BAD_WIFI)
    world, client = match.server.world, match.clients[0]
    client.controls.x = 1
    match.run(0.3)
    world.net.paused, before = True, poses(world)
    match.run(2)
    late = match.join()
    match.run(28, dt=1 / 20)
    assert poses(world) == poses(client.world) == before
    assert late.world.net.paused
    assert match.differences() == []
    world.net.paused = False
    heights = trace(match, lambda: client.world.crates[1].center_y, 0.6)
    assert heights[-1] < heights[0]
    assert max(abs(later - earlier) for earlier, later in pairwise(heights)) < 12


def test_the_tick_stands_still_in_a_pause_and_counts_on_from_there():
    match = Match(Walk, clients=1, link=LAG)
    world = match.server.world
    world.net.paused, before = True, world.tick
    match.run(1)
    assert world.tick == match.clients[0].world.tick == before
    world.net.paused = False
    match.run(0.5)
    assert world.tick - before == pytest.approx(30, abs=1)


def test_a_client_cannot_pause():
    with pytest.raises(net.UsageError, match="only on the server"):
        Match(Walk, clients=1).clients[0].world.net.paused = True


class Hotbar(Controls):
    slot: int = net.choice(arcade.key.KEY_1, arcade.key.KEY_2, arcade.key.KEY_3)
    zoom: int = net.wheel()


class Builder(Walk):
    controls = Hotbar

    def setup(self):
        super().setup()
        self.used, self.zoom, self.sounds = [], 0, []

    def move(self, sprite, controls, dt):
        self.zoom += controls.zoom
        if controls.fire:
            self.used.append(controls.slot)
            self.clang(sprite, pitch=controls.slot)

    @net.effect
    def clang(self, sprite, pitch):
        self.sounds.append((self.players.index(sprite), pitch))


def test_a_slot_arrives_with_its_click_and_an_effect_runs_once_on_each_client():
    match = Match(Builder, clients=2, link=BAD_WIFI)
    controls, slots = match.clients[0].controls, [n * n % 3 for n in range(20)] + [2]
    for slot in slots:
        controls.slot, controls.fire, controls.zoom = slot, True, -2
        match.run(4 / 60)
    match.run(1)
    world = match.server.world
    assert (world.used, world.zoom, world.sounds) == (slots, -42, [])
    for client in match.clients:
        assert client.world.sounds == [(0, slot) for slot in slots]


def test_two_clicks_within_one_tick_each_keep_their_slot():
    match = Match(Builder, clients=1)
    controls = match.clients[0].controls
    for slot in (1, 2):
        controls.slot, controls.fire = slot, True
        match.step(0.001)
    controls.slot = 0
    match.run(0.3)
    assert match.server.world.used == [1, 2]


def test_an_effect_is_about_its_first_sprite_and_so_is_hidden_with_it():
    class Game(Builder):
        def thing_components(self):
            return [net.Interest(rule=lambda sprite, peer: peer.id == 1)]

        def clang(self, sprite, pitch):
            self.sounds.append(pitch)

    match = Match(Game)
    match.server.world.clang(add_thing(match), 7)
    match.run(0.5)
    assert [client.world.sounds for client in match.clients] == [[7], []]


def test_presses_do_not_pile_up_in_a_pause():
    match = Match(Builder, clients=1, link=BAD_WIFI)
    match.server.world.net.paused = True
    for _ in range(10):
        match.clients[0].controls.fire = True
        match.run(0.1)
    match.run(0.3)
    match.server.world.net.paused = False
    match.run(1)
    assert match.server.world.used == []


def test_presses_that_wait_for_a_tick_of_their_own_are_dropped_in_a_pause():
    match = Match(Builder, clients=1)
    match.server.world.net.paused = True
    match.run(0.3)
    for _ in range(15):
        match.clients[0].controls.fire = True
        match.step(0.0001)
    match.run(0.1)
    match.server.world.net.paused = False
    match.run(0.5)
    assert match.server.world.used == []


def test_an_annotated_name_that_is_no_control_says_so():
    class Mistaken(net.Input):
        slot: int

    with pytest.raises(net.UsageError, match="Mistaken.slot has an annotation but is not"):
        Mistaken().slot = 1


def test_a_large_grid_sends_only_its_changes():
    class Mine(Walk):
        grid = net.field([[0] * 200 for _ in range(200)])

    match = Match(Mine, clients=1, link=BAD_WIFI)
    grid, client = match.server.world.grid, match.clients[0]
    match.run(1)
    before = client.stats.bytes_received
    for number in range(20):
        grid[number * 7][number * 9] = number + 1
        match.run(0.25)
    assert (client.stats.bytes_received - before) / 5 <= 2000
    match.join()
    match.run(0.5)
    assert [each.world.grid == grid for each in match.clients] == [True, True]


def test_an_unchanged_look_costs_no_bytes_and_a_changed_frame_a_few():
    def received(game, animated):
        match = Match(game, clients=1)
        world = match.server.world
        robots = [world.net.player_of(world.net.add_bot()) for _ in range(20)]
        match.run(1)
        before = match.clients[0].stats.bytes_received
        for frame in range(20):
            for number, robot in enumerate(robots * animated):
                robot.texture = robot.frames[(frame + number) % 8][0]
            match.run(0.05)
        return match.clients[0].stats.bytes_received - before

    still = received(Robots, False)
    assert still == pytest.approx(received(Walk, False), abs=20)
    assert 0 < (received(Robots, True) - still) / 400 < 6


def test_a_predicted_look_that_the_server_refuses_is_taken_back():
    class Blush(Robots):
        def move(self, robot, controls, dt):
            if controls.fire and not self.is_server:
                robot.alpha = 10

    match = Match(Blush, clients=1, link=BAD_WIFI)
    match.clients[0].controls.fire = True
    alphas = trace(match, lambda: match.clients[0].world.net.player.alpha, 1)
    assert (alphas[1], alphas[-1], match.clients[0].stats.corrections) == (10, 255, 0)
