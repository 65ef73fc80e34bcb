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

from pymunk import Vec2d

import arcade_netsync as net
from tests.duel_games import SIDES, Hockey, Pong, Sumo

# Frames after a point that are left out, since sprites are put back then.
RESTART = 45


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
