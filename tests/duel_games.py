"""Pong, air hockey and sumo for two, each with a plan for a bot. `duels.py` measures them."""

import math

import arcade
import pymunk
from pymunk import Vec2d

import arcade_netsync as net

SIDES = -1, 1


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
