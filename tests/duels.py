"""Does a duel of two players look as it does offline? Measured on drawn positions only.

`tests.benchmarks.duels` prints them as a table, and the tests run short ones.

`pong`, `hockey` and `sumo` take each player's round trip in seconds, and add 5 ms of jitter and 1%
loss. A round trip of None is offline play: the same rules and bots, on one World with no client.
With `hosted`, the first player has no link to the server. `settings` go to the match.

Each returns a dict of the worse screen's measures, with both screens' under "screens":

    own_gap, rival_gap       Pixels between ball and player as the ball turns, 95th centile.
                             In sumo, between the bodies as that player's is knocked or lurches.
    air_turns                The share of all turns with over 12 px of air.
    sink                     Pixels by which the two overlap, 95th centile of touches.
    ghosts                   Times a minute that the ball is seen out, and then comes back.
    lost_touches             Own touches a minute that were on screen, and not on the server.
    ball_jump, rival_jump    The longest move in a frame, as a ratio to the server's longest.
    ball_jolts, rival_jolts  Summed change of velocity, as a ratio to the server's.
    rival_astray             Pixels from the drawn rival to its true path, 99th centile.
    corrections              A second.
    own_frames               Frames by which one's own sprite obeys a key later than offline.
    rival_ms                 Milliseconds by which the other screen shows that later than offline.

In sumo the "ball" is the player's own body. Check "turns" too: a ball that never bounces has no
gap. "points" and "key_changes", which is a second, also say how lively the match was.
"""

import math
import random
from itertools import groupby, pairwise
from statistics import mean

import arcade
import pymunk
from pymunk import Vec2d

import arcade_netsync as net

SIDES = -1, 1
# Frames after a point that are left out, since sprites are put back then.
RESTART = 45


class Controls(net.Input):
    x: float = net.axis(arcade.key.LEFT, arcade.key.RIGHT)
    y: float = net.axis(arcade.key.DOWN, arcade.key.UP)


class Duel(net.World):
    """What the three games share. The server counts points and touches."""

    controls = Controls
    build = ""
    # Pixels a frame by which a velocity must change, within three frames, to count as a turn.
    least_turn = 2

    def setup(self):
        self.players, self.ball = {}, None
        self.points, self.touches, self.started = 0, {-1: 0, 1: 0}, False

    def on_join(self, peer):
        side = SIDES[len(self.players)]
        self.spawn(self.player(side), owner=peer, position=(side * self.home, 0))

    def steered(self):
        if self.build == "everyone":
            return [net.Predicted(self.move, everyone=True)]
        return [net.Predicted(self.move), net.Interpolated()]

    def disc(self, radius, mass, elasticity, category=1):
        sprite = arcade.SpriteCircle(radius, arcade.color.RED)
        sprite.body = pymunk.Body(mass, math.inf)
        shape = pymunk.Circle(sprite.body, radius)
        shape.elasticity, shape.filter = elasticity, pymunk.ShapeFilter(categories=category)
        self.space.add(sprite.body, shape)
        return sprite


class Pong(Duel):
    """Builds: the ball moves in `on_tick` and bounces by Arcade's check ("tick") or by the
    library's ("tick-net"); it is "shared"; it is shared and "everyone" predicts the paddles."""

    home = 360

    def setup(self):
        super().setup()
        self.ball = ball = arcade.SpriteSolidColor(14, 14)
        ball.vx, ball.vy, ball.wait = 0.0, 0.0, 0
        if self.build.startswith("tick"):
            net.attach(ball, net.Interpolated())
        else:
            net.attach(ball, net.Predicted(self.fly, state=["vx", "vy", "wait"], everyone=True))

    @net.prefab
    def player(self, side):
        paddle = self.players[side] = arcade.SpriteSolidColor(16, 90)
        net.attach(paddle, *self.steered())
        return paddle

    def move(self, paddle, controls, dt):
        paddle.center_y = max(-255, min(255, paddle.center_y + controls.y * 360 * dt))

    def fly(self, ball, controls, dt):
        if ball.wait:
            ball.wait -= 1
            return
        ball.position = ball.center_x + ball.vx * dt, ball.center_y + ball.vy * dt
        if abs(ball.center_y) > 293:
            ball.vy = -math.copysign(ball.vy, ball.center_y)
        touch = arcade.check_for_collision if self.build == "tick" else net.check_for_collision
        for side, paddle in self.players.items():
            if ball.vx * side > 0 and touch(ball, paddle):
                ball.vx = -side * min(abs(ball.vx) * 1.05, 700)
                ball.vy = max(-50, min(50, ball.center_y - paddle.center_y)) * 8
                self.touches[side] += self.is_server

    def on_tick(self, dt):
        ball = self.ball
        if self.build.startswith("tick"):
            self.fly(ball, None, dt)
        if abs(ball.center_x) > 407 or (self.started and not ball.vx):
            self.points += 1
            ball.vx, ball.vy, ball.wait = 480.0 * SIDES[self.points % 2], 150.0, 30
            net.teleport(ball, (0, 0))

    @staticmethod
    def gap(ball, paddle):
        return max(abs(ball.x - paddle.x) - 15, abs(ball.y - paddle.y) - 52)

    @staticmethod
    def to_wall(ball):
        return 293 - abs(ball.y)

    @staticmethod
    def is_out(ball):
        return abs(ball.x) > 375

    @staticmethod
    def plan(side, me, rival, ball, velocity, dice):
        """Where to go, and for how many frames to believe it. A far ball is judged badly."""
        if velocity.x * side <= 0:
            return Vec2d(me.x, ball.y / 3), dice.randint(12, 24)
        way = abs(me.x - ball.x)
        y = ball.y + velocity.y * min(way / abs(velocity.x), 120)
        y = abs((y - 293) % 1172 - 586) - 293
        return Vec2d(me.x, y + dice.gauss(0, 18 + way / 7)), dice.randint(12, 24)


class Hockey(Duel):
    """Builds: a "shared" puck between interpolated mallets, or "everyone" predicts the mallets."""

    home = 300

    def setup(self):
        super().setup()
        self.space = pymunk.Space()
        self.space.damping = 0.8
        for s in SIDES:
            self.wall((-440, s * 280), (440, s * 280), 40)
            for t in SIDES:
                self.wall((s * 440, t * 120), (s * 440, t * 280), 40)
                self.wall((s * 440, t * 160), (s * 320, t * 280), 40)
            self.wall((s * 440, -120), (s * 440, 120), 40, mask=2)
        self.wall((0, -280), (0, 280), 1, mask=2)
        self.ball = self.disc(18, 1, 0.9)
        self.ball.body.position = -120, 150
        net.attach(self.ball, net.Predicted(self.glide, everyone=True), body=self.ball.body)

    def wall(self, a, b, radius, mask=3):
        wall = pymunk.Segment(self.space.static_body, a, b, radius)
        wall.elasticity, wall.filter = 1, pymunk.ShapeFilter(categories=4, mask=mask)
        self.space.add(wall)

    @net.prefab
    def player(self, side):
        mallet = self.players[side] = self.disc(30, 8, 0.9, category=2)
        net.attach(mallet, *self.steered(), body=mallet.body)
        return mallet

    def move(self, mallet, controls, dt):
        wanted = Vec2d(controls.x, controls.y).normalized() * 380
        mallet.body.force = (wanted - mallet.body.velocity) * 8 * 15

    def glide(self, puck, controls, dt):
        if puck.body.velocity.length > 800:
            puck.body.velocity = puck.body.velocity.scale_to_length(800)

    def on_tick(self, dt):
        puck = self.ball.body
        for side, mallet in self.players.items():
            self.touches[side] += self.gap(puck.position, mallet.body.position) <= 0
        if abs(puck.position.x) > 430:
            self.points += 1
            puck.velocity = 0, 0
            net.teleport(self.ball, (math.copysign(100, puck.position.x), 0))

    @staticmethod
    def gap(puck, mallet):
        return puck.get_distance(mallet) - 48

    @staticmethod
    def to_wall(puck):
        x, y = abs(puck.x), abs(puck.y)
        return min(222 - y, 382 - x, (600 - x - y) / math.sqrt(2) - 58)

    @staticmethod
    def is_out(puck):
        return abs(puck.x) > 430

    @staticmethod
    def plan(side, me, rival, puck, velocity, dice):
        soon = puck + velocity * 8 + Vec2d(dice.gauss(0, 10), dice.gauss(0, 10))
        if soon.x * side < -30 or (me.get_distance(puck) < 65 and dice.random() < 0.6):
            soon = Vec2d(side * 300, puck.y / 3)
        elif (me.x - soon.x) * side < 5 and abs(soon.x) < 330:  # Get behind it first.
            soon += Vec2d(side * 80, math.copysign(50, me.y - soon.y))
        return soon, dice.randint(9, 18)


class Sumo(Duel):
    """Builds: each player is "interpolated" for the other, or "everyone" predicts both."""

    home, least_turn = 110, 4

    def setup(self):
        super().setup()
        self.space = pymunk.Space()
        self.space.damping = 0.1

    @net.prefab
    def player(self, side):
        body = self.players[side] = self.disc(32, 1, 0.8)
        net.attach(body, *self.steered(), body=body.body)
        return body

    def move(self, wrestler, controls, dt):
        wrestler.body.force = Vec2d(controls.x, controls.y).normalized() * 1000

    def on_tick(self, dt):
        places = [each.body.position for each in self.players.values()]
        for side in self.players:
            self.touches[side] += len(places) == 2 and self.gap(*places) <= 0
        if any(map(self.is_out, places)):
            self.points += 1
            for side, wrestler in self.players.items():
                wrestler.body.velocity = 0, 0
                net.teleport(wrestler, (side * self.home, 0))

    @staticmethod
    def gap(one, other):
        return one.get_distance(other) - 64

    @staticmethod
    def to_wall(body):
        return math.inf

    @staticmethod
    def is_out(body):
        return body.length > 220

    @staticmethod
    def plan(side, me, rival, ball, velocity, dice):
        way = (rival - me).normalized()
        way = (way * 3 - velocity + velocity.projection(way)).normalized()  # Do not circle.
        if me.length > 160:
            way = -me.normalized()
        elif me.get_distance(rival) < 90 and dice.random() < 0.5:  # Step aside, or take a run-up.
            way = way.rotated(dice.choice([-2, 2, math.pi]))
        return me + way * 400, dice.randint(12, 24)


def places(world):
    """What is drawn: each side's player, and under 0 the ball."""
    drawn = {side: Vec2d(*sprite.position) for side, sprite in world.players.items()}
    return {**drawn, 0: Vec2d(*world.ball.position) if world.ball else Vec2d(0, 0)}


class Bot:
    """Plays with arrow keys from one screen, and holds them for at least a tenth of a second."""

    def __init__(self, world, controls, side, seed):
        self.world, self.controls, self.side = world, controls, side
        self.dice, self.frames = random.Random(f"{seed} {side}"), []
        self.think = self.hold = self.changes = 0
        self.keys = 0, 0

    def play(self):
        self.frames.append(now := places(self.world))
        me, self.think, self.hold = now[self.side], self.think - 1, self.hold - 1
        if self.think <= 0:
            watched = 0 if self.world.ball else self.side
            velocity = (now[watched] - self.frames[-4:][0][watched]) / 3
            self.goal, self.think = self.world.plan(
                self.side, me, now[-self.side], now[0], velocity, self.dice
            )
        way = self.goal - me
        keys = tuple(math.copysign(abs(d) > max(20, way.length * 0.38), d) for d in way)
        if keys != self.keys and self.hold <= 0:
            self.keys, self.hold, self.changes = keys, 6, self.changes + 1
            self.controls.x, self.controls.y = keys


def seat(game, round_trip, seed, settings, hosted):
    """The match, and each side's World and controls."""
    match = net.testing.Match(game, clients=0, seed=seed, **(settings or {}))
    if round_trip is None:
        world = match.server.world
        return match, {side: (world, world.net.add_bot(f"{side}").controls) for side in SIDES}
    link = net.Link(rtt=round_trip, jitter=0.005, loss=0.01) if round_trip else None
    clients = match.join(link=None if hosted else link), match.join(link=link)
    return match, {
        side: (each.world, each.controls) for side, each in zip(SIDES, clients, strict=False)
    }


def response(match, seats):
    """By side: mean frames from a key to a move of 3 px, on that screen and on the other."""
    counts = {side: [] for side in SIDES}
    for way in (1, -1, 1):
        tracks = {(side, seer): [] for side in SIDES for seer in (side, -side)}
        for frame in range(70):  # Each key falls at another place between two snapshots.
            for (side, seer), track in tracks.items():
                track.append(seats[seer][0].players[side].center_y * way)
                seats[side][1].y = way * (frame < 8)
            match.step()
        for side in SIDES:
            counts[side].append([crossing(tracks[side, seer]) for seer in (side, -side)])
    return {side: [mean(each) for each in zip(*counts[side], strict=False)] for side in SIDES}


def crossing(track):
    n = next(n for n, y in enumerate(track) if y > track[0] + 3)
    return n - (track[n] - track[0] - 3) / (track[n] - track[n - 1])


def centile(values, share):
    return sorted(values)[int(share * (len(values) - 1) + 0.5)] if values else 0.0


def runs(flags):
    """The first frame of each run of true flags, and the frame after its last."""
    at = 0
    for flag, run in groupby(flags):
        start, at = at, at + len(list(run))
        if flag:
            yield start, at


def turns(track, live, least):
    """Frames at which a sprite's motion changes by more than steering or a change of pace can."""
    steps = [b - a for a, b in pairwise(track)]
    change = [0.0] * len(track)
    for n in range(2, len(steps) - 2):
        before, after = steps[n - 2], steps[n + 1]
        if (after - before).length > max(least, 0.6 * max(before.length, after.length)):
            change[n] = (after - before).length + (steps[n] - steps[n - 1]).length
    return [
        n
        for n in range(4, len(track) - 4)
        if change[n] > max(change[n - 4 : n]) and change[n] >= max(change[n : n + 5])
        if all(live[n - 4 : n + 5]) and steps[n - 2].length + steps[n + 1].length
    ]


def motion(frames, key, live):
    """The longest move in a frame, and the summed change of velocity."""
    steps = [
        b[key] - a[key] if ok else None
        for (a, b), ok in zip(pairwise(frames), live[1:], strict=False)
    ]
    jolts = sum((b - a).length for a, b in pairwise(steps) if a is not None and b is not None)
    return max(step.length for step in steps if step is not None), jolts


def judge(game, side, drawn, true, touches, live):
    """The measures of one screen."""
    minutes, ball = len(drawn) / 3600, side if issubclass(game, Sumo) else 0
    pairs = {side: (ball, -side if ball else side), -side: (ball, -side)}
    apart = {s: [game.gap(each[a], each[b]) for each in drawn] for s, (a, b) in pairs.items()}
    gaps = {side: [], -side: []}
    for moved in SIDES if ball else (0,):
        for n in turns([each[moved] for each in drawn], live, game.least_turn):
            least, who = min((min(apart[s][n - 2 : n + 3]), s) for s in SIDES)
            if min(game.to_wall(each[moved]) for each in drawn[n - 2 : n + 3]) > min(least, 25):
                gaps[moved or who].append(max(least, 0))
            elif least <= 0:
                gaps[who].append(0)
    sinks, lost = [], 0
    for s in (side,) if ball else SIDES:
        for start, end in runs(gap < -1 for gap in apart[s]):
            if live[start]:
                sinks.append(-min(apart[s][start:end]))
            if s == side and start > 40 and end < len(drawn) - 40 and live[max(start - 30, 0)]:
                lost += touches[start - 40][s] == touches[end + 40][s]
    ghosts = sum(
        end < len(drawn) and all(live[start : end + 1])
        for key in (SIDES if ball else (0,))
        for start, end in runs(game.is_out(each[key]) for each in drawn)
    )
    path = [each[-side] for each in true]
    astray = [
        min(math.dist(each[-side], place) for place in path[max(n - 40, 0) : n + 21])
        for n, each in enumerate(drawn[:-21])
        if all(live[max(n - 2, 0) : n + 21])
    ]
    every = gaps[side] + gaps[-side]
    found = {
        "own_gap": centile(gaps[side], 0.95),
        "rival_gap": centile(gaps[-side], 0.95),
        "air_turns": mean(gap > 12 for gap in every) if every else 0.0,
        "sink": centile(sinks, 0.95),
        "ghosts": ghosts / minutes,
        "lost_touches": lost / minutes,
        "rival_astray": centile(astray, 0.99),
        "turns": len(every),
    }
    for name, key in (("ball", ball), ("rival", -side)):
        ours, theirs = motion(drawn, key, live), motion(true, key, live)
        ratios = (max(a, 1) / max(b, 1) for a, b in zip(ours, theirs, strict=False))
        found[f"{name}_jump"], found[f"{name}_jolts"] = ratios
    return found


def duel(game, build, round_trip, seed, settings, hosted, seconds):
    game = type(game.__name__, (game,), {"build": build})
    offline = response(*seat(game, None, seed, None, False))[1][0]
    match, seats = seat(game, round_trip, seed, settings, hosted)
    match.run(3)
    delays = response(match, seats)
    server, true, touches, live = match.server.world, [], [], []
    server.started, points, restart = True, 0, 0
    bots = {side: Bot(*seats[side], side, seed) for side in SIDES}
    before = [each.stats.corrections for each in match.clients]
    for _ in range(seconds * 60):
        match.step()
        restart = RESTART if server.points != points else restart - 1
        points = server.points
        true.append(places(server))
        touches.append(dict(server.touches))
        live.append(restart <= 0)
        for bot in bots.values():
            bot.play()
    corrections = [
        each.stats.corrections - n for each, n in zip(match.clients, before, strict=False)
    ] or [0, 0]
    screens = [
        {
            **judge(game, side, bots[side].frames, true, touches, live),
            "corrections": count / seconds,
            "own_frames": delays[side][0] - offline,
            "rival_ms": (delays[-side][1] - offline) * 1000 / 60,
            "key_changes": bots[side].changes / seconds,
        }
        for side, count in zip(SIDES, corrections, strict=False)
    ]
    worse = {name: max(screen[name] for screen in screens) for name in screens[0]}
    return {**worse, "points": points, "screens": screens}


def pong(round_trip, seed=1, settings=None, build="shared", hosted=False, seconds=60):
    return duel(Pong, build, round_trip, seed, settings, hosted, seconds)


def hockey(round_trip, seed=1, settings=None, build="everyone", hosted=False, seconds=60):
    return duel(Hockey, build, round_trip, seed, settings, hosted, seconds)


def sumo(round_trip, seed=1, settings=None, build="everyone", hosted=False, seconds=60):
    return duel(Sumo, build, round_trip, seed, settings, hosted, seconds)
