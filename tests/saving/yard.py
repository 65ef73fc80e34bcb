"""A game that uses most of what a save holds. A save of it is pinned, so only add to it."""

import collections
import dataclasses
import enum
import random

import arcade
import pymunk

import arcade_netsync as net


class Weather(enum.Enum):
    DRY = 1
    WET = 2


@dataclasses.dataclass
class Quest:
    title: str
    steps: list = dataclasses.field(default_factory=list)


class Brain:
    def __init__(self, bot):
        self.bot, self.mood, self.seen = bot, self.wander, collections.deque(maxlen=3)

    def wander(self, dice):
        self.bot.controls.x, self.mood = dice.choice([-1, 1]), self.shoot

    def shoot(self, dice):
        self.bot.controls.fire, self.mood = True, self.wander


class Fuse(net.Component):
    sync = "server"

    def on_attach(self, sprite):
        sprite.burnt = 0

    def on_step(self, sprite, controls, dt):
        sprite.burnt += 1

    def save(self, sprite):
        return sprite.burnt

    def load(self, sprite, value):
        sprite.burnt = value


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    fire: bool = net.pressed(arcade.key.SPACE)


class Yard(net.World):
    controls = Controls
    score = net.field(0)
    weather = net.field(Weather.DRY)
    rolls = net.field([])

    def setup(self):
        self.space = pymunk.Space()
        self.space.gravity, self.space.sleep_time_threshold = (0, -900), 0.3
        floor = pymunk.Segment(self.space.static_body, (-2000, 0), (2000, 0), 5)
        floor.friction = 0.8
        self.space.add(floor)
        self.crates, self.players, self.coins, self.darts = (arcade.SpriteList() for _ in range(4))
        for x in range(5):
            self.coins.append(arcade.SpriteSolidColor(8, 8, x * 20, 300))
        self.dice, self.quests, self.brains = random.Random(7), {"main": Quest("Stack")}, []
        self.touches, self.last_crate, self.rope = 0, None, None
        self.dropping = self.net.every(0.25, self.drop)
        self.net.after(1.1, self.tie)
        self.net.after(2.2, self.tidy, "late")
        if self.is_server:
            self.first = self.spawn(self.crate(30), position=(0, 40))
            self.brains.append(Brain(self.net.add_bot("Robo")))

    @net.prefab
    def crate(self, size):
        sprite = arcade.SpriteSolidColor(size, size)
        sprite.body = pymunk.Body(1, pymunk.moment_for_box(1, (size, size)))
        sprite.shape = pymunk.Poly.create_box(sprite.body, (size, size))
        sprite.shape.friction, sprite.notes = 0.7, []
        self.space.add(sprite.body, sprite.shape)
        self.crates.append(sprite)
        components = net.Interpolated(), net.ServerAuthoritative(health=3), net.Appearance(), Fuse()
        net.attach(sprite, *components, body=sprite.body)
        return sprite

    @net.prefab
    def player(self):
        sprite = arcade.SpriteSolidColor(20, 20)
        sprite.ammo = 99
        self.players.append(sprite)
        net.attach(sprite, net.Predicted(self.walk, state=["ammo"]), net.Interpolated())
        return sprite

    @net.prefab
    def dart(self, shooter):
        sprite = arcade.SpriteSolidColor(4, 4, *shooter.position)
        sprite.change_y = self.net.random.uniform(2, 4)
        self.darts.append(sprite)
        net.attach(sprite, net.Predicted(self.fly), net.Interpolated())
        return sprite

    def walk(self, sprite, controls, dt):
        sprite.center_x += controls.x * 100 * dt
        if controls.fire:
            sprite.ammo -= 1
            self.spawn(self.dart(sprite), owner=net.owner(sprite))

    def fly(self, sprite, controls, dt):
        sprite.center_y += sprite.change_y + self.net.random.random()
        if sprite.center_y > 600:
            sprite.kill()

    def on_join(self, peer):
        peer.gold = 10
        self.spawn(self.player(), owner=peer, position=(100 * peer.id, 400))

    def drop(self):
        place = self.dice.uniform(-15, 15), 150
        self.last_crate = self.spawn(self.crate(self.net.random.randint(20, 30)), position=place)
        self.rolls.append(self.net.random.randrange(100))
        for brain in self.brains:
            brain.mood(self.dice)
            brain.seen.append(self.last_crate)
            brain.bot.gold += 1
        if len(self.crates) > 7:
            self.crates[2].kill()

    def tie(self):
        self.rope = pymunk.DampedSpring(
            self.first.body, self.space.static_body, (0, 0), (0, 90), 50, 20, 1
        )
        self.leash = pymunk.SlideJoint(
            self.crates[1].body, self.last_crate.body, (0, 0), (0, 0), 0, 99
        )
        self.space.add(self.rope, self.leash)
        self.first.shape.friction, self.first.color = 0.1, (255, 0, 0)
        self.coins[1].kill()
        self.weather = Weather.WET
        self.net.set_parent(self.crates[1], self.players[0], (0, 40))

    def tidy(self, word):
        self.quests["main"].steps.append(word)
        self.quests[word] = Quest(word, self.quests["main"].steps)
        self.space.gravity = 0, -700
        self.coins.reverse()
        self.coins.visible = False

    def on_tick(self, dt):
        self.score += len(self.crates)
        if self.tick % 20 == 0:
            self.crates[-1].notes.append(self.tick)
            self.crates[-1].health -= 1
