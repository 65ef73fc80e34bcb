"""Small games that the tests share."""

import math
import random

import arcade
import pymunk

import arcade_netsync as net

LAG = net.Link(rtt=0.15)
BAD_WIFI = net.Link(rtt=0.15, jitter=0.02, loss=0.05)


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)
    run: bool = net.held(arcade.key.LSHIFT)
    fire: bool = net.pressed(arcade.key.SPACE, arcade.MOUSE_BUTTON_LEFT)
    aim: tuple[float, float] = net.pointer()


def box(size=16):
    return arcade.SpriteSolidColor(size, size)


class Walk(net.World):
    """Players who walk at 300 pixels a second, and `things` that the test moves."""

    controls = Controls

    def setup(self):
        self.players = arcade.SpriteList()
        self.things = arcade.SpriteList()

    @net.prefab
    def player(self):
        sprite = box(32)
        self.players.append(sprite)
        net.attach(
            sprite,
            net.Predicted(self.move),
            net.Interpolated(),
            net.ServerAuthoritative(health=100, stunned=False),
            net.LagCompensated(),
        )
        return sprite

    @net.prefab
    def thing(self):
        sprite = box()
        self.things.append(sprite)
        net.attach(sprite, *self.thing_components())
        return sprite

    def thing_components(self):
        return net.Interpolated(), net.ServerAuthoritative(health=100), net.LagCompensated()

    def move(self, sprite, controls, dt):
        if controls is not None and not sprite.stunned:
            sprite.center_x += controls.x * 300 * dt
            sprite.center_y += controls.y * 300 * dt

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(400, 300))

    def on_tick(self, dt):
        for thing in self.things:
            thing.center_x += thing.change_x * dt
            thing.center_y += thing.change_y * dt
            thing.angle += thing.change_angle * dt


class Crates(net.World):
    """A ball for each player, and 24 crates in a closed room."""

    controls = Controls
    gravity = 0
    sleep_after = float("inf")

    def setup(self):
        self.players, self.crates = arcade.SpriteList(), arcade.SpriteList()
        self.space = space = pymunk.Space()
        space.gravity, space.damping = (0, -self.gravity), 1.0 if self.gravity else 0.1
        space.sleep_time_threshold, space.collision_slop = self.sleep_after, 0.5
        space.idle_speed_threshold = 5
        corners = [(0, 0), (800, 0), (800, 500), (0, 500)]
        for n in range(4):
            wall = pymunk.Segment(space.static_body, corners[n - 1], corners[n], 10)
            wall.friction = 0.6
            space.add(wall)
        if self.is_server:
            for place in self.crate_places():
                self.spawn(self.crate(), position=place)

    def crate_places(self):
        return [(150 + n % 6 * 70, 26 + n // 6 * 32) for n in range(24)]

    def add_body(self, body, shape):
        shape.friction = 0.6
        self.space.add(body, shape)
        return body

    @net.prefab
    def crate(self):
        sprite, body = box(32), pymunk.Body(1, pymunk.moment_for_box(1, (32, 32)))
        sprite.body = self.add_body(body, pymunk.Poly.create_box(body, (32, 32)))
        self.crates.append(sprite)
        net.attach(sprite, net.Predicted(everyone=True), body=body)
        return sprite

    @net.prefab
    def player(self):
        sprite, body = box(32), pymunk.Body(2, float("inf"))
        sprite.shape = pymunk.Circle(body, 16)
        sprite.shape.collision_type = 1
        sprite.body, sprite.hurt = self.add_body(body, sprite.shape), 0
        self.players.append(sprite)
        net.attach(sprite, net.Predicted(self.move, state=["hurt"]), net.Interpolated(), body=body)
        return sprite

    def move(self, sprite, controls, dt):
        if controls is not None and (controls.x or controls.y):
            sprite.body.force = controls.x * 3000, controls.y * 2500

    def on_join(self, peer):
        self.spawn(self.player(), owner=peer, position=(60, 40 + 60 * (peer.id - 1)))


class Lifted(Crates):
    """A kinematic floor rises and sinks under the crates."""

    gravity = 900

    def setup(self):
        super().setup()
        lift = box()
        lift.body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        lift.body.position = 200, 0
        self.add_body(lift.body, pymunk.Poly.create_box(lift.body, (360, 20)))
        net.attach(lift, net.Predicted(self.hoist, everyone=True), body=lift.body)

    def hoist(self, lift, controls, dt):
        lift.body.velocity = 0, 60 * math.sin(self.tick * dt)


def on_server(match, client):
    """The server's copy of a client's own sprite."""
    world = match.server.world
    peer = next(peer for peer in world.net.peers if peer.id == client.world.net.me.id)
    return world.net.owned_by(peer)[0]


def add_thing(match, position=(0, 0), velocity=(0, 0)):
    world = match.server.world
    thing = world.spawn(world.thing(), position=position)
    thing.velocity = velocity
    return thing


def wander(match, seconds, clients=None, seed=1, dt=1 / 60):
    """Change direction every 25 frames, mostly to the right."""
    dice = random.Random(seed)
    clients = match.clients if clients is None else clients
    for frame in range(round(seconds / dt)):
        if frame % 25 == 0:
            for client in clients:
                client.controls.x = dice.choice([-1, -1, 1, 1, 1])
                client.controls.y = dice.choice([-1, 0, 1])
        match.step(dt)
    for client in clients:
        client.controls.x = client.controls.y = 0


def run_until(match, condition, seconds=10, dt=1 / 60):
    """How many seconds it took for the condition to hold."""
    start = match.time
    while not condition():
        assert match.time - start < seconds, "the condition never came to hold"
        match.step(dt)
    return match.time - start


def trace(match, read, seconds, dt=1 / 60):
    """What `read` returns after each frame."""
    found = []
    for _ in range(round(seconds / dt)):
        match.step(dt)
        found.append(read())
    return found
