"""A client's SpriteLists hold what the server's hold, in the same order."""

import logging
import types

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync._server import simulation
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, trace


class Shelves(Walk):
    def setup(self):
        super().setup()
        self.scene, self.by_name = arcade.Scene(), {"left": arcade.SpriteList()}
        self.cupboard = types.SimpleNamespace(drawers=[arcade.SpriteList()])

    def lists(self):
        layer = self.scene["Layer"] if "Layer" in self.scene else []  # noqa: SIM401
        return self.things, self.by_name["left"], self.cupboard.drawers[0], layer

    @net.prefab
    def item(self, number, front=False, shown=True):
        sprite = box()
        sprite.number = number
        self.things.insert(0, sprite) if front else self.things.append(sprite)
        net.attach(sprite, *[net.Interpolated()] * shown, net.Interest(distance=1000))
        return sprite

    @net.prefab
    def level(self):
        for number in range(4):
            sprite = box()
            sprite.number = sprite.center_x = -number - 1
            self.scene.add_sprite("Layer", sprite)
            self.lists()[number % 3].append(sprite)
        return arcade.Sprite()


def numbers(world):
    return [[sprite.number for sprite in sprites] for sprites in world.lists()]


def assert_everyone_has(match, *expected):
    match.run(1)
    match.join()
    for side in (match.server, *match.clients):
        assert numbers(side.world)[: len(expected)] == list(expected)
    assert match.differences() == []


@pytest.fixture(params=[None, BAD_WIFI])
def match(request):
    return Match(Shelves, clients=1, link=request.param)


def test_the_order_is_the_prefabs_whatever_is_drawn_first(match):
    world = match.server.world
    items = [world.spawn(world.item(n, front=n == 3, shown=n % 2 == 0)) for n in range(6)]
    match.run(1)
    for x in (9000, 0):
        net.teleport(items[1], (x, 0))
        match.run(1)
    assert_everyone_has(match, [3, 0, 1, 2, 4, 5])


def test_killing_a_level_empties_every_list_that_it_filled(match):
    world = match.server.world
    level = world.spawn(world.level())
    assert_everyone_has(match, [-1, -4], [-2], [-3], [-1, -2, -3, -4])
    level.kill()
    assert_everyone_has(match, [], [], [], [])


def test_a_level_takes_back_the_sprites_that_it_only_borrowed():
    class Library(Shelves):
        def setup(self):
            super().setup()
            self.by_name["left"].append(sprite := box())
            sprite.number = 7

        @net.prefab
        def level(self):
            self.things.extend(self.by_name["left"])
            return arcade.Sprite()

    match = Match(Library, clients=1, link=LAG)
    world = match.server.world
    for _ in range(2):
        level = world.spawn(world.level())
        assert_everyone_has(match, [7], [7])
        level.kill()
        assert_everyone_has(match, [], [7])


def test_clients_follow_moves_between_lists(match):
    world = match.server.world
    first, second, _ = (world.spawn(world.item(n)) for n in range(3))
    world.spawn(world.level())
    match.run(1)
    world.things.remove(second)
    world.by_name["left"].insert(0, second)
    world.cupboard.drawers[0].append(world.things.pop())
    world.things.remove(first)
    world.things.append(first)
    world.scene["Layer"][1].kill()
    assert_everyone_has(match, [2, -1, 0], [1], [-3, -4], [-1, -3, -4])
    world.things.sort(key=lambda sprite: sprite.number)
    assert_everyone_has(match, [-1, 0, 2])


def test_a_sprite_can_leave_every_list_and_come_back(match):
    world = match.server.world
    pooled, moved = world.spawn(world.item(0)), world.spawn(world.item(1))
    match.run(1)
    world.things.remove(pooled)
    moved.remove_from_sprite_lists()
    world.by_name["left"].append(moved)
    assert_everyone_has(match, [], [1])
    world.things.append(pooled)
    assert_everyone_has(match, [0], [1])


def test_a_sprite_in_no_list_stays_while_the_game_holds_it():
    match = Match(type("Game", (Shelves,), {"held": net.field(None)}), clients=1)
    world = match.server.world
    world.held = world.spawn(world.item(5))
    world.things.clear()
    assert_everyone_has(match, [])
    assert [client.world.held.number for client in match.clients] == [5, 5]


@pytest.mark.parametrize("how", ["clear", "replace", "pop"])
def test_restarting_for_ever_never_meets_the_limit(monkeypatch, how):
    monkeypatch.setattr(simulation, "MAX_ENTITIES", 40)
    match = Match(Shelves, clients=1, link=LAG)
    world, peer = match.server.world, match.server.world.net.peers[0]
    for round_ in range(30):
        if how == "replace":
            world.things, world.players = arcade.SpriteList(), arcade.SpriteList()
        for sprites in (world.players, *world.lists()):
            while sprites and how == "pop":
                sprites.pop()
            sprites.clear()
        world.spawn(world.level())
        world.spawn(world.player(), owner=peer, position=(round_, 0))
        for number in range(5):
            world.spawn(world.item(number))
        match.run(0.1)
    assert_everyone_has(match, [-1, -4, 0, 1, 2, 3, 4])
    assert match.clients[0].world.net.player.center_x == 29


def test_a_view_may_sort_the_lists_and_keep_its_own():
    match = Match(Shelves, clients=1, link=LAG)
    world, seen, own = match.server.world, match.clients[0].world, arcade.SpriteList()
    items = [world.spawn(world.item(n)) for n in range(3)]
    match.run(1)
    seen.things.reverse()
    own.extend(seen.things)
    world.things.remove(items[1])
    world.by_name["left"].append(items[1])
    items[0].kill()
    match.run(1)
    assert (numbers(seen)[0], [sprite.number for sprite in own]) == ([2], [2, 1])


@pytest.mark.parametrize("allowed", [True, False])
def test_a_move_in_a_step_function_shows_at_once_and_may_be_taken_back(allowed):
    class Picker(Shelves):
        def move(self, sprite, controls, dt):
            if controls.fire and (allowed or not self.is_server):
                self.by_name["left"].append(self.things.pop(0))

        def on_tick(self, dt):
            for player in self.players:
                player.health += 1  # So that every snapshot causes a replay.

    match = Match(Picker, clients=1, link=LAG)
    world, client = match.server.world, match.clients[0]
    for number in range(2):
        world.spawn(world.item(number))
    match.run(3)
    client.controls.fire = True
    match.step()
    frames = trace(match, lambda: numbers(client.world)[:2], 1)
    assert frames[0] == [[1], [0]]
    assert all(frame == frames[0] for frame in frames) if allowed else frames[-1] == [[0, 1], []]


def test_a_late_joiner_gets_a_scenes_layers_in_the_servers_order():
    class Layered(Shelves):
        @net.prefab
        def player(self):
            net.attach(sprite := self.scene.add_sprite("Players", box()))
            return sprite

    match = Match(Layered, clients=0)
    world = match.server.world
    level = world.spawn(world.level())
    match.join()
    level.kill()
    world.spawn(world.level())
    scene = match.join().world.scene
    assert scene.remove_sprite_list_by_index(0)[0].number == -1


def test_a_sprite_that_no_prefab_made_is_warned_of(caplog):
    match = Match(Shelves, clients=1)
    world = match.server.world
    world.spawn(world.item(0))
    world.things.append(box())
    with caplog.at_level(logging.WARNING):
        match.run(0.5)
    assert caplog.text.count("no prefab made in the list things") == 1


def test_a_reversed_list_of_sprites_on_different_times_ends_in_the_servers_order():
    class Mixed(Walk):
        def thing_components(self):
            return [net.Interpolated()] * (len(self.things) % 3 != 0)

    match = Match(Mixed, clients=1, link=net.Link(0.15))
    for number in range(9):
        add_thing(match, (number, 0))
    match.run(0.5)
    match.server.world.things.reverse()
    match.run(0.5)
    assert [each.center_x for each in match.clients[0].world.things] == list(range(8, -1, -1))


@pytest.mark.parametrize(("particles", "shown"), [(1, False), (100, True)])
def test_a_clients_own_sprites_in_a_list_do_not_upset_its_order(particles, shown):
    match = Match(Shelves, clients=1)
    world, things = match.server.world, match.clients[0].world.things
    items = []
    for number in range(5):
        items.append(world.spawn(world.item(number, shown=shown)))
        match.run(0.3)
        things.extend(box() for _ in range(particles))
    for x in (9000, 0):
        net.teleport(items[1], (x, 0))
        match.run(0.5)
    world.things.insert(3, world.things.pop(0))
    match.run(0.5)
    assert [each.number for each in things if hasattr(each, "number")] == [1, 2, 3, 0, 4]


def test_a_layer_that_the_server_removes_goes_on_clients():
    match = Match(Shelves, clients=1)
    scene, seen = match.server.world.scene, match.clients[0].world.scene
    scene.add_sprite_list("Fog")
    seen.add_sprite_list("The View's")
    match.run(0.3)
    assert "Fog" in seen
    scene.remove_sprite_list_by_name("Fog")
    match.run(0.3)
    assert ("Fog" in seen, "The View's" in seen) == (False, True)


def test_a_list_on_a_sprite_follows_too():
    class Game(Shelves):
        @net.prefab
        def player(self):
            player = super().player()
            player.bag = arcade.SpriteList()
            return player

    match = Match(Game, clients=1, link=LAG)
    world = match.server.world
    world.players[0].bag.extend(world.spawn(world.item(number)) for number in (4, 2))
    match.run(1)
    for client in (match.clients[0], match.join()):
        assert [each.number for each in client.world.players[0].bag] == [4, 2]


def test_a_player_in_no_list_stays_in_the_match():
    match = Match(Walk, clients=1)
    world = match.server.world
    world.players.clear()
    match.run(1)
    assert world.net.player_of(world.net.peers[0]) is not None
    assert match.clients[0].world.net.player is not None
