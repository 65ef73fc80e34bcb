"""Small games that measure, on drawn positions only, whether what players see is what counts.

Each takes a `Trial`. `seen.py` prints them as tables, and the tests run short ones.
"""

import math
import random
from itertools import pairwise
from typing import NamedTuple

import arcade
import pymunk

import arcade_netsync as net

collisions = net.check_for_collision_with_list


class Trial(NamedTuple):
    """A link with 20 ms of jitter and 5% loss, a frame rate, and how long to play."""

    seed: int = 1
    rtt: float = 0.15
    fps: int = 60
    seconds: float = 30
    input_delay: float = 0

    def start(self, world, clients):
        link = net.Link(self.rtt, 0.02, 0.05)
        match = net.testing.Match(world, clients, link, self.seed, input_delay=self.input_delay)
        if self.input_delay:
            server = match.server.world.net  # Alone, nobody is held back.
            server.player_of(server.add_bot("A rival")).kill()
        match.run(3, dt=1 / self.fps)
        return match

    def frames(self, match, period):
        """Plays frame by frame. Yields the seconds so far, and True once in each `period`."""
        every = max(round(period * self.fps), 1)
        for frame in range(round(self.seconds * self.fps)):
            match.step(1 / self.fps)
            yield frame / self.fps, frame % every == 0


class Controls(net.Input):
    x: float = net.axis()
    y: float = net.axis()
    fire: bool = net.pressed()
    aim: tuple[float, float] = net.pointer()


def gap(a, b):
    """Pixels between two upright boxes, negative where they overlap."""
    return max(
        abs(a.center_x - b.center_x) - (a.width + b.width) / 2,
        abs(a.center_y - b.center_y) - (a.height + b.height) / 2,
    )


def agreement(closest, counted, margin):
    """Shares of the plain hits on screen that counted, and of the plain misses that did not.

    `margin` is about a frame's motion: a graze may fall between two drawn frames.
    """
    hits = [n in counted for n, least in closest.items() if least < -margin]
    misses = [n not in counted for n, least in closest.items() if margin < least < 80]
    return sum(hits) / len(hits), sum(misses) / len(misses)


def bullets(trial, speed=200, shown=net.Interpolated):
    """A player's sprite bullets against a target that the server moves."""

    class Range(net.World):
        controls = Controls

        def setup(self):
            self.targets, self.bullets = arcade.SpriteList(), arcade.SpriteList()
            self.counted, self.heading = set(), 1
            self.targets.append(target := arcade.SpriteSolidColor(40, 40, 0, 300))
            net.attach(target, shown(), net.LagCompensated())

        @net.prefab
        def gun(self):
            gun = arcade.SpriteSolidColor(10, 10)
            gun.fired = 0
            net.attach(gun, net.Predicted(self.shoot, state=["fired"]))
            return gun

        @net.prefab
        def bullet(self, number):
            self.bullets.append(bullet := arcade.SpriteSolidColor(6, 6))
            bullet.number = number
            net.attach(bullet, net.Predicted(self.fly), net.Interpolated())
            return bullet

        def shoot(self, gun, controls, dt):
            if controls.fire:
                gun.fired += 1
                self.spawn(self.bullet(gun.fired), owner=net.owner(gun), position=controls.aim)

        def fly(self, bullet, controls, dt):
            bullet.center_y += 600 * dt
            if collisions(bullet, self.targets) and self.is_server:
                self.counted.add(bullet.number)
            if bullet.center_y > 400:
                bullet.kill()

        def on_join(self, peer):
            self.spawn(self.gun(), owner=peer)

        def on_tick(self, dt):
            if abs(self.targets[0].center_x) > 900:
                self.heading = -math.copysign(1, self.targets[0].center_x)
            self.targets[0].center_x += self.heading * speed * dt

    match, dice, closest = trial.start(Range, 1), random.Random(trial.seed), {}
    client = match.clients[0]
    target = client.world.targets[0]
    before = target.center_x
    for time, is_due in trial.frames(match, 0.2):
        if is_due and time < trial.seconds - 1:
            lead = (target.center_x - before) * trial.fps / 2 + dice.uniform(-60, 60)
            client.controls.aim, client.controls.fire = (target.center_x + lead, 0), True
        before = target.center_x
        for bullet in client.world.bullets:
            closest[bullet.number] = min(closest.get(bullet.number, 999), gap(bullet, target))
    return agreement(closest, match.server.world.counted, 6 * max(60 / trial.fps, 1))


def dodging(trial, speed=300):
    """A player among falling rocks, with the check in `on_tick`."""

    class Storm(net.World):
        controls = Controls

        def setup(self):
            self.rocks, self.players = arcade.SpriteList(), arcade.SpriteList()
            self.counted, self.dice = set(), random.Random(trial.seed)

        @net.prefab
        def rock(self, number):
            self.rocks.append(rock := arcade.SpriteSolidColor(20, 20))
            rock.number = number
            net.attach(rock, net.Interpolated(), net.LagCompensated())
            return rock

        @net.prefab
        def player(self):
            self.players.append(player := arcade.SpriteSolidColor(32, 32))
            net.attach(player, net.Predicted(self.move))
            return player

        def move(self, player, controls, dt):
            player.center_x = max(-200, min(200, player.center_x + controls.x * 300 * dt))

        def on_join(self, peer):
            self.spawn(self.player(), owner=peer)

        def on_tick(self, dt):
            if self.tick % 6 == 0 and 240 < self.tick < trial.seconds * 60:
                self.spawn(self.rock(self.tick), position=(self.dice.uniform(-200, 200), 300))
            for rock in list(self.rocks):
                rock.center_y -= speed * dt
                if rock.center_y < -400:
                    rock.kill()
            for player in self.players:
                self.counted |= {rock.number for rock in collisions(player, self.rocks)}

    match, dice, closest = trial.start(Storm, 1), random.Random(trial.seed), {}
    client = match.clients[0]
    for _, is_due in trial.frames(match, 0.5):
        if is_due:
            client.controls.x = dice.choice([-1, 1])
        for rock in client.world.rocks:
            least = min(closest.get(rock.number, 999), gap(rock, client.world.players[0]))
            closest[rock.number] = least
    return agreement(closest, match.server.world.counted, 8 * max(60 / trial.fps, 1))


def watching(trial, speed=280, fighting=False):
    """One player dribbles a shared ball. Another watches from far away, or fights for it.

    Gives the widest drawn gap at which the ball was kicked, the ball's summed change of velocity
    as a ratio to the server's, the watcher's corrections a second, and the dribbler's.
    """

    class Pitch(net.World):
        controls = Controls

        def setup(self):
            self.space, self.players = pymunk.Space(), {}
            self.space.damping = 0.05
            self.ball = self.disc(24, 1, net.Predicted(everyone=True))
            self.ball.body.position = 100, 0

        def disc(self, radius, mass, *components):
            sprite = arcade.SpriteCircle(radius, arcade.color.RED)
            sprite.body = pymunk.Body(mass, math.inf)
            self.space.add(sprite.body, pymunk.Circle(sprite.body, radius))
            net.attach(sprite, *components, body=sprite.body)
            return sprite

        @net.prefab
        def player(self, number):
            self.players[number] = self.disc(16, 4, net.Predicted(self.move), net.Interpolated())
            return self.players[number]

        def move(self, player, controls, dt):
            wanted = pymunk.Vec2d(controls.x, controls.y) * speed
            player.body.force = (wanted - player.body.velocity) * 60

        def on_join(self, peer):
            number = len(self.players)
            place = (200 * number, -number) if fighting else (0, -9000 * number)
            self.spawn(self.player(number), owner=peer, position=place)

    match, dice = trial.start(Pitch, 2), random.Random(trial.seed)
    dribbler, watcher = sorted(match.clients, key=lambda each: -each.world.net.player.center_y)
    before = watcher.stats.corrections, dribbler.stats.corrections
    tracks, tick = {match.server.world: [], watcher.world: []}, 0
    for time, is_due in trial.frames(match, 0.2):
        for each in (dribbler, watcher)[: 1 + fighting] if is_due else ():
            way = pymunk.Vec2d(*each.world.ball.position) - each.world.net.player.position
            way = way.normalized().rotated(dice.uniform(-0.3, 0.3)) * (time % 3 < 2)
            each.controls.x, each.controls.y = way
        for world, track in tracks.items():
            if world.is_server and world.tick == tick:
                continue  # The server's ball moves only in ticks.
            ball = pymunk.Vec2d(*world.ball.position)
            nearest = min(ball.get_distance(each.position) for each in world.players.values())
            track.append((ball, nearest - 40))
        tick = match.server.world.tick
    jolts = []
    for track in tracks.values():
        rate = len(track) / trial.seconds
        steps = [(b[0] - a[0], min(a[1], b[1])) for a, b in pairwise(track)]
        jolts.append(rate * sum((b[0] - a[0]).length for a, b in pairwise(steps)))
    kicks = [
        min(a[1], b[1]) for a, b in pairwise(steps) if b[0].length - a[0].length > 60 / trial.fps
    ]
    after = watcher.stats.corrections, dribbler.stats.corrections
    return (
        max(kicks),
        jolts[1] / jolts[0],
        *((b - a) / trial.seconds for a, b in zip(before, after, strict=True)),
    )


def riding(trial, velocity=(0, 3)):
    """Two players stand on one lift. Gives how far the other is drawn from its place on it."""

    class Shaft(net.World):
        controls = Controls

        def setup(self):
            self.lifts, self.heroes = arcade.SpriteList(), {}
            self.lifts.append(lift := arcade.SpriteSolidColor(600, 20))
            lift.change_x, lift.change_y = velocity
            lift.boundary_bottom, lift.boundary_top = -20, 400
            lift.boundary_left, lift.boundary_right = -400, 700
            net.attach(lift, net.Predicted(everyone=True))

        @net.prefab
        def hero(self, number):
            hero = self.heroes[number] = arcade.SpriteSolidColor(30, 40)
            hero.engine = arcade.PhysicsEnginePlatformer(hero, self.lifts, gravity_constant=1)
            net.attach(hero, net.Predicted(self.move), net.Interpolated())
            return hero

        def move(self, hero, controls, dt):
            hero.change_x = controls.x * 3
            hero.engine.update()

        def on_join(self, peer):
            number, lift = len(self.heroes), self.lifts[0]
            place = lift.center_x + 60 * number, lift.top + 60
            self.spawn(self.hero(number), owner=peer, position=place)

    match = trial.start(Shaft, 2)
    server, client, errors = match.server.world, match.clients[0].world, []
    other = next(n for n, hero in client.heroes.items() if hero is not client.net.player)
    for _ in trial.frames(match, 1):
        true, drawn = (
            pymunk.Vec2d(*world.heroes[other].position) - world.lifts[0].position
            for world in (server, client)
        )
        errors.append(true.get_distance(drawn))
    return max(errors)
