"""A save opens after its game has changed."""

import dataclasses
import enum

import arcade
import pytest

import arcade_netsync as net

from ..games import Walk, box


def first_edition():
    class Mood(enum.Enum):
        CALM = 1
        CROSS = 2

    @dataclasses.dataclass
    class Item:
        name: str
        worth: int

    class Shop(net.World):
        gold = net.field(0)
        title = net.field("")

        def setup(self):
            self.wares, self.walls = arcade.SpriteList(), arcade.SpriteList()
            self.walls.extend(arcade.SpriteSolidColor(9, 9, x, 0) for x in (0, 10, 20))
            self.door = box()
            net.attach(self.door, net.Interpolated())
            if self.is_server:
                self.spawn(self.ware("sign", 1))

        @net.prefab
        def ware(self, name, size):
            sprite = box(size)
            sprite.name = name
            self.wares.append(sprite)
            net.attach(sprite, net.ServerAuthoritative(price=1, stock=2))
            return sprite

        @net.prefab
        def thief(self):
            return box()

        def play(self):
            self.gold, self.title, self.mood, self.items = 7, "Mine", Mood.CROSS, [Item("cup", 3)]
            self.spawn(self.ware("hat", 12), position=(5, 6)).stock = 9
            self.door.center_x = 77
            self.walls[1].kill()
            self.net.after(1, self.restock)
            self.last_thief = self.spawn(self.thief())
            self.last_thief.kill()

        def restock(self):
            self.gold += 100

    return Shop


def second_edition():
    class Mood(enum.Enum):
        SLEEPY = 1
        CALM = 2
        CROSS = 3

    @dataclasses.dataclass
    class Item:
        worth: int
        name: str
        tags: list = dataclasses.field(default_factory=list)

    class Shop(net.World):
        a_newcomer = net.field("new")
        title = net.field("")
        gold = net.field(0)

        def setup(self):
            self.wares, self.walls = arcade.SpriteList(), arcade.SpriteList()
            self.walls.extend(arcade.SpriteSolidColor(9, 9, x, 0) for x in (-10, 0, 10, 20))
            self.bell, self.door, self.rings, self.classes = box(), box(), 0, (Mood, Item)
            net.attach(self.bell, net.Interpolated())
            net.attach(self.door, net.Interpolated())
            self.net.every(0.5, self.ring)
            if self.is_server:
                self.cat = self.spawn(self.a_cat())
                self.spawn(self.ware(1, "sign"))

        @net.prefab
        def a_cat(self):
            return box()

        @net.prefab
        def ware(self, size, name, shine=4):
            sprite = box(size)
            sprite.name, sprite.shine, sprite.color = name, shine, (1, 2, 3)
            self.wares.append(sprite)
            net.attach(sprite, net.ServerAuthoritative(age=5, stock=2, price=1), net.Interpolated())
            return sprite

        def ring(self):
            self.rings += 1

        def restock(self):
            self.gold += 100

    return Shop


@pytest.fixture
def played(saves):
    match = saves.start(first_edition())
    match.run(2)
    match.server.world.play()
    return match


def test_fields_attributes_prefabs_and_sprites_are_added_and_reordered(saves, played):
    loaded = saves.fork(played, second_edition())
    world, (mood, item) = loaded.server.world, loaded.server.world.classes
    assert (world.gold, world.title, world.a_newcomer) == (7, "Mine", "new")
    assert (world.mood, world.items, world.last_thief) == (mood.CROSS, [item(3, "cup")], None)
    assert [each.name for each in world.wares] == ["sign", "hat"]
    hat = world.wares[1]
    assert (hat.position, hat.width, hat.stock, hat.age, hat.shine) == ((5, 6), 12, 9, 5, 4)
    assert hat.color[:3] == (1, 2, 3)
    assert (world.door.center_x, world.bell.center_x) == (77, 0)
    assert sorted(wall.center_x for wall in world.walls) == [-10, 0, 20]
    loaded.run(1.2)
    assert (world.gold, world.rings) == (107, 2)
    loaded.join()
    loaded.run(0.5)
    assert loaded.differences() == []
    assert loaded.clients[0].world.wares[1].name == "hat"


def test_timers_keep_their_seconds_at_another_tick_rate(saves, played):
    loaded = saves.fork(played, tick_rate=30)
    loaded.run(0.9)
    assert loaded.server.world.gold == 7
    loaded.run(0.2)
    assert loaded.server.world.gold == 107


def test_a_prefab_that_is_gone_is_named_and_the_file_is_left_alone(saves, played):
    played.server.world.spawn(played.server.world.thief())
    file = saves.take(played)
    played.close()
    before = file.read_bytes()
    with pytest.raises(net.NetworkError, match="needs the prefab 'thief'") as failure:
        net.testing.Match(second_edition(), 0, save=file)
    assert failure.value.kind == "bad_save"
    assert file.read_bytes() == before


def test_another_game_is_refused_but_a_renamed_world_is_not(saves, played):
    with pytest.raises(net.NetworkError, match="another game, Shop"):
        saves.fork(played, Walk)
    renamed = second_edition()
    renamed.__name__ = "Market"
    assert saves.fork(played, renamed).server.world.gold == 7


def test_a_mistake_in_setup_comes_out_as_it_is(saves, played):
    class Broken(second_edition()):
        def setup(self):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        saves.fork(played, Broken)
