"""Shooting and motion, measured on what is drawn. Tests and a benchmark share these."""

import math
import random
from itertools import groupby, pairwise
from typing import NamedTuple

import pymunk

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import Walk, add_thing, box, trace

RADIUS, SPEED, MAX_REWIND = 8, 600, 0.5
WARM_UP = 5


class Gun(net.Input):
    fire: bool = net.pressed()
    muzzle: tuple[float, float] = net.pointer()
    aim: tuple[float, float] = net.pointer()


class Range(net.World):
    """A zigzagging target, and a `dial` whose x is the tick at which it is drawn."""

    controls = Gun
    shown = net.Interpolated

    def setup(self):
        self.space, self.dice, self.verdicts = pymunk.Space(), random.Random(1), {}
        self.target, self.dial = box(2 * RADIUS), box()
        self.body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.space.add(self.body, pymunk.Circle(self.body, RADIUS))
        net.attach(self.target, self.shown(), net.LagCompensated(), body=self.body)
        net.attach(self.dial, net.Interpolated())

    @net.prefab
    def shooter(self):
        sprite = box()
        net.attach(sprite, net.Predicted(self.shoot))
        return sprite

    def on_join(self, peer):
        self.spawn(self.shooter(), owner=peer)

    def on_tick(self, dt):
        self.dial.center_x = self.tick
        if self.dice.random() < 1 / 15:
            self.body.velocity = pymunk.Vec2d(SPEED, 0).rotated(self.dice.uniform(0, math.tau))
        elif not self.body.velocity.length:
            self.body.velocity = SPEED, 0

    def shoot(self, sprite, controls, dt):
        if controls.fire and self.is_server:
            with self.rewind(net.owner(sprite)) as past:
                hit = past.raycast(controls.muzzle, controls.aim)
            self.verdicts[controls.aim] = hit is not None, self.tick


class Tally(NamedTuple):
    inside_hit: int
    outside_missed: int
    past_cap: int


def shoot_at_the_edge(link, fps, seed, shots, rewind=True, world=Range):
    """Fire `shots` 1 px inside the drawn edge, and as many 1 px outside, from all sides."""
    match, dice = Match(world, clients=1, link=link, seed=seed), random.Random(seed)
    client, fired = match.clients[0], []
    match.server.world.dice.seed(seed)
    client.features.lag_compensation = rewind
    match.run(WARM_UP, 1 / fps)
    for number in range(2 * shots):
        inside = number % 2 == 0
        along = pymunk.Vec2d(1, 0).rotated(dice.uniform(0, math.tau))
        graze = along.perpendicular() * (RADIUS + (-1 if inside else 1))
        graze += client.world.target.position
        muzzle, aim = (tuple(round(n * 64) / 64 for n in graze + along * d) for d in (-300, 300))
        client.controls.muzzle, client.controls.aim, client.controls.fire = muzzle, aim, True
        fired.append((aim, inside, client.world.dial.center_x))
        match.run(dice.uniform(0.04, 0.08), 1 / fps)
    match.run(2, 1 / fps)
    right, past_cap = {True: 0, False: 0}, 0
    for aim, inside, drawn_tick in fired:
        hit, tick = match.server.world.verdicts.get(aim, (None, 0))
        right[inside] += hit == inside
        past_cap += tick - drawn_tick > MAX_REWIND * 60
    return Tally(right[True], right[False], past_cap)


class Motion(NamedTuple):
    frames: int
    even: int
    backwards: int
    own_still: int


def watch_constant_speed(link, fps, seed, seconds):
    """Count the frames in which a remote sprite, and the player's own, move as they should."""
    match = Match(Walk, clients=1, link=link, seed=seed)
    client, step = match.clients[0], 300 / fps
    add_thing(match, velocity=(300, 0))
    client.controls.x = 1
    match.run(WARM_UP, 1 / fps)
    remote, own = client.world.things[0], client.world.net.player
    path = trace(match, lambda: (remote.center_x, own.center_x), seconds, 1 / fps)
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(path)]
    return Motion(
        len(steps),
        sum(abs(remote - step) <= step / 10 for remote, _ in steps),
        sum(remote < 0 for remote, _ in steps),
        sum(own <= 0 for _, own in steps),
    )


def longest_freeze(fps, seed, seconds):
    """Seconds for which a remote sprite stands still, on a link with a spike every 3 s."""
    link = net.Link(rtt=0.07, spike=0.15, every=3 + seed / 100)
    match = Match(Walk, clients=1, link=link, seed=seed)
    add_thing(match, velocity=(300, 0))
    match.run(10, 1 / fps)
    xs = trace(match, lambda: match.clients[0].world.things[0].center_x, seconds, 1 / fps)
    runs = groupby(after <= before for before, after in pairwise(xs))
    return max((len(list(frames)) for frozen, frames in runs if frozen), default=0) / fps


class Follower:
    """A client that turns ten times a second, so that any late input is a correction."""

    def __init__(self, link, fps, seed, clock_rate=1.0):
        self.match, self.dt = Match(Walk, clients=0, seed=seed), 1 / fps
        self.thing = add_thing(self.match, velocity=(300, 0))
        self.client = self.match.join(link=link, clock_rate=clock_rate)

    def follow(self, seconds):
        """When the last correction or drift of the drawn lag came, and where the lag ended."""
        client, match, frames = self.client, self.match, []
        start, drawn = match.time, client.world.things[0]
        for _ in range(round(seconds / self.dt)):
            client.controls.x = 1 if match.time * 10 % 2 < 1 else -1
            match.step(self.dt)
            lag = (self.thing.center_x - drawn.center_x) / 300
            frames.append((match.time - start, lag, client.stats.corrections))
        _, last_lag, corrections = frames[-1]
        # The server's own sprite moves in whole ticks, which is most of this margin.
        unsettled = [t for t, lag, n in frames if abs(lag - last_lag) > 0.025 or n != corrections]
        return max(unsettled, default=0.0), last_lag


def settling_with_clock(clock_rate, fps, seed, seconds):
    return Follower(net.Link(rtt=0.15), fps, seed, clock_rate).follow(seconds)


def settling_with_rtt_steps(fps, seed):
    """`Follower.follow` at 50 ms, after a step to 250 ms, and after the step back."""
    follower, results = Follower(net.Link(rtt=0.05), fps, seed), []
    for rtt in (0.05, 0.25, 0.05):
        follower.client.link = net.Link(rtt=rtt)
        results.append(follower.follow(20 + seed / 7))
    return results


def ship_at(seconds):
    """A figure of eight, flown at 170 to 450 pixels a second."""
    return 400 * math.sin(0.8 * seconds), 200 * math.sin(1.6 * seconds)


def distance_from_the_present(shown, link, fps, seed, seconds):
    """The mean distance in pixels from a ship as drawn to where it is at that moment."""

    class Sky(net.World):
        def setup(self):
            self.ship = box()
            net.attach(self.ship, shown())

        def on_tick(self, dt):
            self.ship.position = ship_at(self.tick * dt)

    match = Match(Sky, clients=1, link=link, seed=seed)
    match.run(WARM_UP, 1 / fps)
    ship = match.clients[0].world.ship
    errors = trace(match, lambda: math.dist(ship.position, ship_at(match.time)), seconds, 1 / fps)
    return sum(errors) / len(errors)
