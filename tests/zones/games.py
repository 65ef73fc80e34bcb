"""Small games with zones. Every level has the same coordinates, and a wall in another place."""

import arcade
import pymunk

import arcade_netsync as net
from tests.games import Controls, box, run_until

# Where each level's wall stands, and where a door puts a hero down.
WALL_X = {"town": 300, "cave": 200, "attic": 400}
ENTRY = 100, 100
SPEED, FORCE = 5, 2000


def named(sprite, name):
    sprite.name = name
    return sprite


def wall_of(name):
    return named(arcade.SpriteSolidColor(40, 400, WALL_X[name], 100), name)


class Houses(net.World):
    """All levels share the World's lists. Fire takes a hero to the next level."""

    controls = Controls
    zones = net.field({})
    names = "town", "cave"
    # How many of each kind a level has: attached by its prefab, and spawned.
    count = 3

    def setup(self):
        self.heroes, self.things = arcade.SpriteList(), arcade.SpriteList()
        self.levels, self.heard, self.killed = arcade.SpriteList(), [], []
        self.prepare()
        if self.is_server:
            for name in self.names:
                self.open(name)

    def prepare(self):
        self.walls = arcade.SpriteList()

    def open(self, name, key=None):
        level = self.zones[key or name] = self.spawn(self.level(name))
        for number in range(self.count):
            self.spawn(self.monster(name), position=(50 + 30 * number, 400), zone=level)
        return level

    @net.prefab
    def level(self, name):
        level = named(arcade.Sprite(), name)
        self.levels.append(level)
        self.furnish(level, name)
        for number in range(self.count):
            coin = named(box(), name)
            coin.position = 50 + 30 * number, 500
            self.things.append(coin)
            net.attach(coin, net.ServerAuthoritative(worth=1))
        return level

    def furnish(self, level, name):
        self.walls.append(wall_of(name))
        net.attach(level, net.Zone())

    @net.prefab
    def monster(self, name):
        monster = named(Mortal(self.killed), name)
        self.things.append(monster)
        fields = net.ServerAuthoritative(health=3, target=None)
        net.attach(monster, net.Interpolated(), net.LagCompensated(), fields)
        return monster

    @net.prefab
    def hero(self):
        hero = named(Mortal(self.killed), "hero")
        self.heroes.append(hero)
        options = self.equip(hero)
        fields = net.ServerAuthoritative(health=10, target=None)
        net.attach(hero, net.Predicted(self.move), net.Interpolated(), fields, **options)
        return hero

    def equip(self, hero):
        hero.engine = arcade.PhysicsEngineSimple(hero, self.walls)
        return {}

    def move(self, hero, controls, dt):
        if controls is None:
            return
        self.walk(hero, controls)
        if controls.fire:
            self.fire(hero)

    def walk(self, hero, controls):
        hero.velocity = controls.x * SPEED, controls.y * SPEED
        hero.engine.update()

    def fire(self, hero):
        following = self.names[self.names.index(net.zone(hero).name) - 1]
        self.net.set_zone(hero, self.zones[following], ENTRY)

    def on_join(self, peer):
        place = ENTRY[0], ENTRY[1] + 50 * (peer.id - 1)
        self.spawn(self.hero(), owner=peer, position=place, zone=self.zones[self.names[0]])

    @net.effect
    def shout(self, sprite, word):
        self.heard.append(word)


class Mortal(arcade.SpriteSolidColor):
    """It notes each call of its `kill`."""

    def __init__(self, killed):
        super().__init__(32, 32)
        self.note_kill = killed.append

    def kill(self):
        self.note_kill(self.name)
        super().kill()


class Hashed(Houses):
    def prepare(self):
        self.walls = arcade.SpriteList(use_spatial_hash=True)
        self.things.enable_spatial_hashing()


class OwnWalls(Houses):
    """Each level holds its walls."""

    def prepare(self):
        pass

    def furnish(self, level, name):
        level.walls = arcade.SpriteList(use_spatial_hash=True)
        level.walls.append(wall_of(name))
        net.attach(level, net.Zone())


class AssignedWalls(Houses):
    """Each level replaces `self.walls`, as an offline game would."""

    def furnish(self, level, name):
        self.walls = arcade.SpriteList()
        self.walls.append(wall_of(name))
        net.attach(level, net.Zone())


class OneLine(OwnWalls):
    """It hands the engine its walls in every tick, and joins in no zone before it moves."""

    def walk(self, hero, controls):
        hero.engine.walls = self.walls
        super().walk(hero, controls)
        assert len(hero.engine.walls) == 1

    def on_join(self, peer):
        self.net.set_zone(self.spawn(self.hero(), owner=peer), self.zones["town"], ENTRY)


class Platforms(Houses):
    """Each level holds a Scene, with a floor, a ladder and the heroes."""

    def prepare(self):
        pass

    def furnish(self, level, name):
        level.scene = scene = arcade.Scene()
        scene.add_sprite("Ground", wall_of(name))
        scene.add_sprite("Ground", arcade.SpriteSolidColor(2000, 40, 0, 60))
        scene.add_sprite("Ladders", arcade.SpriteSolidColor(20, 200, -WALL_X[name], 180))
        net.attach(level, net.Zone())

    def equip(self, hero):
        scene = net.zone(hero).scene
        scene.add_sprite("Heroes", hero)
        hero.engine = arcade.PhysicsEnginePlatformer(
            hero, walls=scene["Ground"], ladders=scene["Ladders"]
        )
        return {"engine": hero.engine}

    def walk(self, hero, controls):
        hero.change_x = controls.x * SPEED
        hero.engine.update()


class Spaces(Houses):
    """Each level has a plain space of its own, and crates."""

    crate_count = 0

    def prepare(self):
        self.crates = arcade.SpriteList()

    def open(self, name, key=None):
        level = super().open(name, key)
        for n in range(self.crate_count):
            place = -40 * (n % 3) + WALL_X[name] // 10, 60 + 40 * (n // 3)
            self.spawn(self.crate(), position=place, zone=level)
        return level

    def furnish(self, level, name):
        space = pymunk.Space()
        space.damping = 0.05
        self.add_wall(space, name)
        net.attach(level, net.Zone(space))

    def add_wall(self, space, name):
        x = WALL_X[name]
        space.add(pymunk.Segment(space.static_body, (x, -1000), (x, 1000), 20))

    def add_body(self, sprite, mass, moment):
        sprite.body = pymunk.Body(mass, moment)
        self.space.add(sprite.body, pymunk.Poly.create_box(sprite.body, (32, 32)))
        return {"body": sprite.body}

    @net.prefab
    def crate(self):
        crate = named(box(32), "crate")
        self.crates.append(crate)
        net.attach(crate, net.Predicted(everyone=True), **self.add_body(crate, 1, 200))
        return crate

    def equip(self, hero):
        return self.add_body(hero, 2, float("inf"))

    def walk(self, hero, controls):
        hero.body.force = controls.x * FORCE, controls.y * FORCE


class AssignedSpace(Spaces):
    def furnish(self, level, name):
        self.space = pymunk.Space()
        self.space.damping = 0.05
        self.add_wall(self.space, name)
        net.attach(level, net.Zone())


class SharedSpace(Spaces):
    """All levels are in the World's one space."""

    def prepare(self):
        super().prepare()
        self.space = pymunk.Space()
        self.space.damping = 0.05

    def furnish(self, level, name):
        self.add_wall(self.space, name)
        net.attach(level, net.Zone())


class Engines(Spaces):
    """Each level has one of Arcade's pymunk engines, which numbers its types in its own order."""

    def furnish(self, level, name):
        net.attach(level, net.Zone(space=arcade.PymunkPhysicsEngine(damping=0.05)))
        level.wall = wall_of(name)
        if name == "cave":
            self.space.add_collision_handler("hero", "wall", begin_handler=self.bump)
        self.space.add_sprite(level.wall, body_type=self.space.STATIC, collision_type="wall")

    def bump(self, hero, wall, arbiter, space, data):
        self.bumped = hero.name, wall.name, self.space.space is space
        return True

    def add_body(self, sprite, mass, moment):
        self.space.add_sprite(sprite, mass, moment_of_inertia=moment, collision_type=sprite.name)
        return {}

    def walk(self, hero, controls):
        self.space.apply_force(hero, (controls.x * FORCE, controls.y * FORCE))


def where(client):
    """The name of the zone that a client's player is shown in."""
    return net.zone(client.world.net.player).name


def on_server(match, client):
    world = match.server.world
    peer = client.peer if isinstance(client, net.LocalPlayer) else client.world.net.me
    return world.net.player_of(next(each for each in world.net.peers if each.id == peer.id))


def send_to(match, client, key, position=ENTRY):
    world = match.server.world
    world.net.set_zone(on_server(match, client), world.zones[key], position)


def go_to(match, client, key, position=ENTRY):
    """Sends the client's hero there, and runs until that shows."""
    former = net.zone(client.world.net.player)
    send_to(match, client, key, position)
    run_until(match, lambda: net.zone(client.world.net.player) is not former)


def shown(world):
    """The zones, and the number of things from each level, that a World has in its lists."""
    names = [thing.name for thing in world.things]
    return sorted(each.name for each in world.levels), {name: names.count(name) for name in names}


def whole(world, name):
    return [name], {name: 2 * world.count}
