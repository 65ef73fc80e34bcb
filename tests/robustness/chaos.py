"""Seeded random games that mix every feature on a dreadful network, and then come to rest."""

import math
import random
from dataclasses import dataclass

import arcade
import pymunk

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import Controls, box

KINDS = {
    "plain": lambda world: (),
    "gliding": lambda world: (net.Interpolated(), net.LagCompensated(), net.Appearance()),
    "reckoned": lambda world: (net.Extrapolated(), net.LagCompensated()),
    "owned": lambda world: (net.Predicted(world.move), net.Interpolated(), net.LagCompensated()),
    "shared": lambda world: (net.Predicted(world.move, everyone=True), net.Appearance()),
    "shell": lambda world: (net.Predicted(world.burn, state=["fuse"]), net.Interpolated()),
}
# A small field, so that bodies meet.
SIDE = 200
# Seconds. Few frames at rest make a game cheap.
SLOW_FRAME = 0.1


@dataclass
class Marked:
    """Sent just after `mark` was raised on that sprite."""

    sprite: arcade.Sprite | None
    mark: int
    round: int


@dataclass
class Plan:
    leader: object
    steps: list


class Tally(net.Component):
    """Counts the ticks in which its sprite is steered."""

    name = "shown_tally"

    def on_attach(self, sprite):
        setattr(sprite, self.name, [0])

    def on_step(self, sprite, controls, dt):
        if controls is not None and controls.x:
            getattr(sprite, self.name)[0] += 1

    def save(self, sprite):
        return getattr(sprite, self.name)

    def load(self, sprite, value):
        setattr(sprite, self.name, value)


class PredictedTally(Tally):
    name, sync = "predicted_tally", "predicted"


class ServersTally(Tally):
    name, sync = "servers_tally", "server"


class Census(net.Component):
    """Keeps a set of the sprites that it is on."""

    def __init__(self, world):
        self.world = world

    def on_attach(self, sprite):
        self.world.counted.add(id(sprite))

    def on_remove(self, sprite):
        self.world.counted.remove(id(sprite))


class Chaos(net.World):
    controls = Controls
    round = net.field(0)
    plan = net.field(None)
    scores = net.field({})
    grid = net.field([[0] * 30 for _ in range(30)])
    # The kinds of `Interest` that a level's sprites are given.
    shynesses = "", "", "rule", "far"

    def setup(self):
        self.space, self.scene = self.new_space(), arcade.Scene()
        self.pymunk = space = getattr(self.space, "space", self.space)
        space.damping, space.sleep_time_threshold, space.idle_speed_threshold = 0.001, 0.3, 3
        self.sprites, self.shelves = arcade.SpriteList(), {"spare": arcade.SpriteList()}
        self.complaints, self.early, self.counted = [], [], set()
        self.make("gliding", False, "")

    def new_space(self):
        return pymunk.Space()

    def new_body(self, sprite):
        body = pymunk.Body(1, 50)
        self.space.add(body, pymunk.Circle(body, 8))
        return body

    def make(self, kind, solid, shy):
        sprite = box()
        self.sprites.append(sprite)
        sprite.kind, sprite.fuse, sprite.shy = kind, 20, shy
        sprite.body = self.new_body(sprite) if solid else None
        interest = {"rule": net.Interest(rule=self.may_see), "far": net.Interest(distance=90)}
        secret = net.field(0, owner_only=True)
        fields = net.ServerAuthoritative(mark=0, hidden_from=0, friend=None, secret=secret)
        components = *KINDS[kind](self), *filter(None, [interest.get(shy)]), fields
        components += Tally(), PredictedTally(), ServersTally(), Census(self)
        net.attach(sprite, *components, body=sprite.body)
        return sprite

    def may_see(self, sprite, peer):
        return sprite.hidden_from != peer.id

    @net.prefab
    def single(self, kind, solid, shy):
        return self.make(kind, solid, shy)

    @net.prefab
    def pair(self, kind, shy):
        first, second = self.make(kind, True, shy), self.make("gliding", False, "far")
        second.position = 30, 0
        return first

    @net.prefab
    def level(self, layer):
        dice = self.net.random
        for kind in ("plain", "gliding", "shared", "shared"):
            sprite = self.make(kind, dice.random() < 0.7, dice.choice(self.shynesses))
            sprite.position = dice.uniform(0, SIDE), dice.uniform(0, SIDE)
            if sprite.body is not None:
                sprite.body.position = sprite.position
        for number in range(3):
            self.scene.add_sprite(layer, arcade.SpriteSolidColor(8, 8, dice.random() * 99, number))
        self.pymunk.add(pymunk.Circle(self.pymunk.static_body, 9, (dice.uniform(0, SIDE), 75)))
        return arcade.Sprite()

    @net.prefab
    def rope(self, first, second, who):
        if first is not None and second is not None and first.body and second.body:
            self.pymunk.add(pymunk.SlideJoint(first.body, second.body, (0, 0), (0, 0), 0, 900))
        return self.make("plain", False, "")

    def move(self, sprite, controls, dt):
        if controls is None:
            return
        if sprite.body is None:
            sprite.center_x += controls.x
        elif controls.x:
            sprite.body.force = controls.x * 500, 30
        if controls.run:
            for other in net.check_for_collision_with_list(sprite, self.sprites)[:1]:
                self.sprites.remove(other)
                if other not in self.shelves["spare"]:
                    self.shelves["spare"].append(other)
        if controls.fire:
            with self.rewind(net.owner(sprite)) as past:
                hit = past.raycast(sprite.position, controls.aim, ignore=sprite)
            if hit and hit.sprite is not None and self.net.random.random() < 0.3:
                hit.sprite.kill()
            place = sprite.center_x + 17, sprite.center_y
            self.spawn(self.single("shell", sprite.body is not None, ""), position=place)

    def burn(self, sprite, controls, dt):
        sprite.fuse -= 1
        if sprite.fuse <= 0:
            sprite.kill()

    def on_join(self, peer):
        self.scores[peer] = peer.id

    @net.on_client(Marked)
    def on_marked(self, message):
        if self.round < message.round:
            self.complaints.append(f"{message} came before the round")
        if message.sprite is not None and message.sprite.mark < message.mark:
            self.early.append(message)


class EngineChaos(Chaos):
    def new_space(self):
        return arcade.PymunkPhysicsEngine()

    def new_body(self, sprite):
        self.space.add_sprite(sprite, elasticity=0.2)
        return self.space.get_physics_object(sprite).body


class Meddler:
    """Each `do_` method is one thing that may happen next."""

    def __init__(self, match, dice):
        self.match, self.dice, self.world = match, dice, match.server.world
        self.levels, self.pool = [], []
        self.actions = [getattr(self, name) for name in dir(self) if name.startswith("do_")]

    def act(self):
        dice, world = self.dice, self.world
        everything = [*world.sprites, *world.shelves["spare"]]
        self.peer = dice.choice([None, *world.net.peers])
        self.place = dice.uniform(0, SIDE), dice.uniform(0, SIDE)
        self.client = dice.choice(self.match.clients)
        if len(everything) < 2 or dice.random() < 0.15:
            kind, shy = dice.choice(list(KINDS)), dice.choice(world.shynesses)
            recipe = world.single(kind, dice.random() < 0.6, shy)
            recipe = world.pair(kind, shy) if dice.random() < 0.2 else recipe
            world.spawn(recipe, owner=self.peer, position=self.place)
        else:
            self.sprite, self.other = dice.choice(everything), dice.choice(everything)
            dice.choice(self.actions)()
        controls = self.client.controls
        controls.x, controls.aim = dice.choice([-1, 0, 1]), self.place
        controls.fire, controls.run = dice.random() < 0.4, dice.random() < 0.1

    def do_kill(self):
        self.sprite.kill()

    def do_teleport(self):
        net.teleport(self.sprite, self.place)

    def do_hand_over(self):
        self.world.net.set_owner(self.sprite, self.peer)

    def do_hide(self):
        self.sprite.hidden_from = self.peer.id if self.peer else 0

    def do_mark(self):
        self.world.round += 1
        self.sprite.mark = self.sprite.secret = self.world.round
        message = Marked(self.sprite, self.sprite.mark, self.world.round)
        if self.dice.random() < 0.5:
            self.world.net.send(message)
        else:
            self.world.net.emit(message, self.sprite)

    def do_refer(self):
        self.sprite.friend = self.dice.choice([self.other, self.peer, {self.other: [self.peer]}])
        self.world.plan = Plan(self.other, [arcade.Vec2(*self.place), self.sprite])

    def do_count(self):
        getattr(self.sprite, self.dice.choice(["shown_tally", "predicted_tally"]))[0] += 100

    def do_dig(self):
        cell = self.sprite if self.dice.random() < 0.1 else self.dice.randrange(9)
        self.world.grid[self.dice.randrange(30)][self.dice.randrange(30)] = cell

    def do_dress(self):
        self.sprite.alpha = self.dice.randrange(256)

    def do_change_level(self):
        if self.dice.random() < 0.5:
            if self.levels:
                self.levels.pop().kill()
            self.levels.append(self.world.spawn(self.world.level(self.dice.choice("ABC"))))

    def do_tie(self):
        if self.sprite is not self.other:
            self.world.spawn(self.world.rope(self.sprite, self.other, self.peer))

    def do_adjust_physics(self):
        self.world.pymunk.damping = self.dice.choice([0.001, 0.0001])
        for joint in list(self.world.pymunk.constraints)[:1]:
            joint.max = self.dice.uniform(700, 900)

    def do_move_between_lists(self):
        world, sprite = self.world, self.sprite
        source, target = self.dice.sample([world.sprites, world.shelves["spare"]], 2)
        if sprite in source:
            source.remove(sprite)
        if self.dice.random() < 0.2:
            self.pool.append(sprite)
        elif sprite not in target:
            target.insert(self.dice.choice([0, 1, len(target)]), sprite)

    def do_take_from_the_pool(self):
        if self.pool and (sprite := self.pool.pop()) not in self.world.sprites:  # noqa: SIM102
            if "remove_from_sprite_lists" in vars(sprite) and sprite.body is None:
                entity = sprite.remove_from_sprite_lists.__self__
                if entity.present or entity.retired:
                    self.world.sprites.append(sprite)

    def do_rearrange(self):
        world, roll = self.world, self.dice.random()
        layers = [world.scene[name] for name in "ABC" if name in world.scene]
        if roll < 0.1:
            world.shelves["spare"].clear()
        elif roll < 0.2:
            world.sprites.reverse()
        elif roll < 0.3:
            world.shelves["spare"] = arcade.SpriteList()
        elif layers and (layer := self.dice.choice(layers)):
            layer.pop()

    def do_carry(self):
        parent = self.dice.choice([self.other, None])
        try:
            self.world.net.set_parent(self.sprite, parent, (20, 5))
        except net.UsageError as error:
            assert "circle" in str(error)

    def do_pause(self):
        self.world.net.paused = self.dice.random() < 0.2

    def do_spoil_the_link(self):
        loss = self.dice.choice([0, 0.1, 0.4, 1])
        self.client.link = net.Link(self.dice.uniform(0, 0.4), 0.04, loss, burst=3)

    def do_freeze(self):
        if self.dice.random() < 0.2:
            self.match.freeze(self.client, self.dice.uniform(0, 1.5))

    def do_swap_a_client(self):
        if self.dice.random() < 0.25:
            self.match.clients.remove(self.client)
            self.client.link = None
            self.client.close()
            self.match.join(wait=False, link=net.Link(0.1, 0.02, 0.1), connect_timeout=60)


def play(seed, actions=60):
    """What is wrong at the end of one game: nothing, if all is well."""
    game, budget = (Chaos, EngineChaos)[seed % 2], (200_000, 6000)[seed // 2 % 2]
    input_delay = (0, 0, 0.1)[seed % 3]
    match = Match(game, link=net.Link(0.15), seed=seed, send_budget=budget, input_delay=input_delay)
    dice = random.Random(seed)
    meddler = Meddler(match, dice)
    for _ in range(actions):
        meddler.act()
        for frame in dice.choice([[], [1], [1, 1], [2, 3, 3]]):
            match.step(frame / 60)
    match.server.world.net.paused = False
    for client in match.clients:
        client.link, client.controls.x, client.controls.run = net.Link(0.05), 0, False
    come_to_rest(match)
    corrections = [client.stats.corrections for client in match.clients]
    match.run(0.7, dt=SLOW_FRAME)
    found = match.differences()
    if match.server.world.counted != attached_sprites(match.server.world):
        found.append("on the server, on_attach and on_remove have not run once for each sprite")
    for client, before in zip(match.clients, corrections, strict=True):
        found += client.world.complaints
        if client.world.counted != attached_sprites(client.world):
            found.append("on_attach and on_remove have not run once for each sprite")
        # A sprite's last values go with it if it dies, and a predicted one has its own time.
        living = (each for each in client.world.early if each.sprite in client.world.sprites)
        found += (f"{each} came before its mark" for each in living if each.sprite.kind == "plain")
        if not client.connected or client.stats.dropped:
            found.append(f"{client.status}, {client.error}, {client.stats.dropped} dropped")
        if client.stats.corrections != before:
            found.append(f"corrected at rest: {client.stats.last_correction}")
    return found


def attached_sprites(world):
    entities = world.net._simulation.index.by_key.values()
    return {id(each.sprite) for each in entities if hasattr(each.sprite, "kind")}


def come_to_rest(match):
    """Until everyone is connected, and the server's sprites have been still for a while."""
    world, still = match.server.world, 0
    for _ in range(60):
        before = [body.position for body in world.pymunk.bodies]
        match.run(0.5, dt=SLOW_FRAME)
        after = [body.position for body in world.pymunk.bodies]
        rests = len(before) == len(after) and max(map(math.dist, before, after), default=0) < 0.01
        still = still + 1 if rests and all(client.connected for client in match.clients) else 0
        # At 6 kB/s, catching up after an outage may take some seconds more.
        if still == 12 or (still >= 3 and not match.differences()):
            return
