"""Games for damaged packets to land in. They do no arithmetic on what a server could choose."""

from dataclasses import dataclass

import arcade
import pymunk

import arcade_netsync as net
from tests.core.test_messages import Order, Team
from tests.games import Controls, box


@dataclass
class Bang:
    where: tuple[float, float]


class Everything(net.World):
    """One player on one map, with most kinds of sprite, value and message."""

    controls = Controls
    score = net.field({})
    grid = net.field([[0] * 30 for _ in range(30)])

    def setup(self):
        self.space, self.sprites = pymunk.Space(), arcade.SpriteList()
        self.space.sleep_time_threshold = 0.2
        self.space.add(pymunk.Segment(self.space.static_body, (-99, -9), (99, -9), 1))
        self.space.gravity = 0, -100
        self.scene = arcade.Scene()

    def add(self, *components, solid=False):
        sprite = box()
        sprite.body = pymunk.Body(1, 50) if solid else None
        if solid:
            self.space.add(sprite.body, pymunk.Circle(sprite.body, 8))
        self.sprites.append(sprite)
        net.attach(sprite, *components, body=sprite.body)
        return sprite

    @net.prefab
    def player(self):
        fields = net.ServerAuthoritative(note=net.field("", owner_only=True))
        return self.add(net.Predicted(self.move), net.LagCompensated(), fields, solid=True)

    @net.prefab
    def level(self, name=None, *, size=None):
        crates = [self.add(net.Predicted(everyone=True), solid=True) for _ in range(2)]
        crates[0].body.position, crates[1].body.position = (15, 0), (30, 0)
        self.space.add(pymunk.PinJoint(crates[0].body, crates[1].body))
        heat = net.ServerAuthoritative(heat=net.field(0.0, precision=0.5, interpolate=True))
        self.glider = self.add(net.Interpolated(), net.LagCompensated(), net.Appearance(), heat)
        self.drone = self.add(net.Extrapolated(), net.LagCompensated())
        self.wall = self.scene.add_sprite("Walls", box())
        return arcade.Sprite()

    @net.prefab
    def trophy(self, *gone):
        return self.add(net.Interpolated())

    @net.prefab
    def spark(self):
        return self.add(net.Predicted(self.fade), net.Interpolated())

    def fade(self, sprite, controls, dt):
        if self.tick % 16 == 0:
            sprite.kill()

    def move(self, sprite, controls, dt):
        if controls is None:
            return
        assert abs(controls.x) <= 1
        sprite.body.force = controls.x * 100, 0
        if controls.fire:
            with self.rewind(net.owner(sprite)) as past:
                past.raycast(sprite.position, controls.aim, ignore=sprite)
            self.spawn(self.spark(), owner=net.owner(sprite), position=sprite.position)
            self.net.emit(Bang(controls.aim))

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer)
        self.stage = self.spawn(self.level("first", size=(1, Team.RED)))

    def on_tick(self, dt):
        if not self.net.peers:
            return
        if self.tick % 50 == 0:
            self.stage.kill()
            self.spawn(self.trophy(self.drone, self.net.peers[0]))
            self.stage = self.spawn(self.level())
            self.score = {self.tick: [self.glider, self.net.peers[0]]}
        if self.tick % 50 == 20:
            self.grid[self.tick % 30][3], self.glider.alpha = self.tick, 99
            self.scene.add_sprite("Flying", self.glider)
            self.wall.kill()
            self.net.set_parent(self.drone, self.glider, (3, 4))
        self.glider.center_x = self.drone.center_y = self.glider.heat = self.tick % 40

    @net.on_server(Order)
    @net.on_client(Order)
    def on_order(self, order, peer=None):
        assert isinstance(order.team, Team)

    @net.on_client(Bang)
    def on_bang(self, bang):
        assert len(bang.where) == 2


class Charm(net.Component):
    sync = "predicted"

    def on_attach(self, sprite):
        sprite.charm = [0]

    def save(self, sprite):
        return sprite.charm

    def load(self, sprite, value):
        sprite.charm = value


class Rooms(Everything):
    """Adds doors between zones, a rival, secrets, a component, and changes to shapes and lists."""

    word = net.field("", visible=lambda world, peer: world.tick % 40 < 20)

    def setup(self):
        super().setup()
        if self.is_server:
            self.rooms = [self.spawn(self.room(has_space)) for has_space in (False, True)]

    @net.prefab
    def room(self, has_space):
        room = arcade.Sprite()
        net.attach(room, net.Zone(pymunk.Space() if has_space else None))
        room.crate = self.add(net.Predicted(everyone=True), solid=True)
        return room

    @net.prefab
    def rival(self):
        return self.add(net.Predicted(self.move, everyone=True), Charm(), solid=True)

    def on_join(self, peer):
        if peer.name == "rival":
            self.spawn(self.rival(), owner=peer, position=(60, 0))
            return
        super().on_join(peer)
        self.bot = self.net.add_bot("rival")
        self.net.every(0.5, self.change_rooms, peer)

    def change_rooms(self, peer):
        self.rooms.reverse()
        self.net.set_zone(player := self.net.player_of(peer), self.rooms[0], (0, 20))
        player.body.mass = self.word = self.sprites.alpha = self.tick % 200 + 1
        for shape in player.body.shapes:
            shape.friction += 0.1
        self.net.set_zone(self.rooms[1].crate, self.rooms[0], (40, 20))

    def on_tick(self, dt):
        super().on_tick(dt)
        if self.net.peers:
            self.bot.controls.x = self.tick // 9 % 3 - 1

    @net.on_change("word")
    def hear(self, world, old, new):
        self.heard = new
