"""Air hockey for two, against a bot until a second player joins. Later joiners watch.

Run it with `python -m arcade_netsync_demo.hockey`. The arrow keys or WASD move your mallet.
"""

import math
import random
from collections import deque
from collections.abc import Callable

import arcade
import pymunk
from arcade import key
from arcade.types import Color
from pymunk import Vec2d

import arcade_netsync as net

from .style import DIM, GOLD, INK, NIGHT, Writer, load_fonts

SIZE = 900, 620
# Each mallet waits this many seconds for its keys, so that the rival's screen has them in time.
INPUT_DELAY = 0.05
# Pixels from the centre spot: to an end, to a side and to a goal post. Then a corner's cut.
END, SIDE, POST, CORNER = 400, 240, 85, 60
PUCK, MALLET, RAIL = 18, 30, 40
# Pixels a second.
MALLET_SPEED, PUCK_SPEED = 380, 800
GOALS_TO_WIN = 7
# Ticks for which the puck is out of play after a goal, and after a game.
AFTER_GOAL, AFTER_GAME = 70, 240
# The left and the right player: which way their own goal lies, and their colour.
WAYS, COLORS = (-1, 1), (Color(235, 80, 75), Color(60, 135, 245))
# Collision categories. The centre line and the goals' mouths stop only mallets.
PUCKS, MALLETS, RAILS = 1, 2, 4


class Controls(net.Input):
    x: float = net.axis((key.LEFT, key.A), (key.RIGHT, key.D), stick="leftx")
    y: float = net.axis((key.DOWN, key.S), (key.UP, key.W), stick="lefty")


class Disc(arcade.SpriteCircle):
    def __init__(self, space: pymunk.Space, radius: int, mass: float, category: int) -> None:
        super().__init__(radius, NIGHT)
        self.body = pymunk.Body(mass, math.inf)
        shape = pymunk.Circle(self.body, radius)
        shape.elasticity, shape.filter = 0.9, pymunk.ShapeFilter(categories=category)
        space.add(self.body, shape)


class Puck(Disc):
    # Ticks until it is served, and its velocity in the last tick.
    serve_in = 0
    last_x = last_y = 0.0


class Bot:
    """Guards its goal, and strikes from behind the puck. It looks only now and then."""

    def __init__(self, peer: net.Peer) -> None:
        self.peer, self.dice = peer, random.Random(peer.id)
        self.target, self.next_look = Vec2d(0, 0), 0

    def steer(self, world: "Hockey", side: int, controls: Controls) -> None:
        own = world.mallets[side].body.position
        if world.tick >= self.next_look:
            self.next_look = world.tick + self.dice.randint(6, 14)
            self.target = self.choose(own, world.puck, WAYS[side])
        push = (self.target - own) / 25
        controls.x, controls.y = push / max(push.length, 1)

    def choose(self, own: Vec2d, puck: Puck, way: int) -> Vec2d:
        error = Vec2d(self.dice.gauss(0, 9), self.dice.gauss(0, 9))
        soon: Vec2d = puck.body.position + puck.body.velocity * 0.12 + error
        # Backing off frees a puck that is pinned to a rail.
        crowding = own.get_distance(puck.body.position) < 60 and self.dice.random() < 0.5
        if puck.serve_in or soon.x * way < -PUCK or crowding:
            return Vec2d(way * (END - 80), soon.y / 3)
        if (own.x - soon.x) * way < 5 and abs(soon.x) < END - 70:
            return soon + Vec2d(way * 80, math.copysign(55, own.y - soon.y))
        return soon


class Hockey(net.World):
    controls = Controls
    score = net.field((0, 0))

    def setup(self) -> None:
        self.space: pymunk.Space = pymunk.Space()
        self.space.damping = 0.8
        self.mallets: dict[int, Disc] = {}
        # The View puts its own here, so a World with no View stays silent.
        self.play: Callable[[str], object] = lambda name: None
        # On the server: who plays each side.
        self.seats: list[net.Peer | None] = [None, None]
        self.bot: Bot | None = None
        self.build_table()
        self.puck = puck = Puck(self.space, PUCK, 1, PUCKS)
        state = ["serve_in", "last_x", "last_y"]
        net.attach(puck, net.Predicted(self.glide, state=state, everyone=True), body=puck.body)

    def build_table(self) -> None:
        x, y = END + RAIL, SIDE + RAIL
        cut = CORNER + RAIL * (2 - math.sqrt(2))
        self.add_rail((0, -y), (0, y), 1, MALLETS)
        for way in WAYS:
            self.add_rail((-x, way * y), (x, way * y))
            self.add_rail((way * x, -y), (way * x, y), RAIL, MALLETS)
            for up in WAYS:
                self.add_rail((way * x, up * (POST + RAIL)), (way * x, up * y))
                self.add_rail((way * x, up * (y - cut)), (way * (x - cut), up * y))

    def add_rail(
        self,
        start: tuple[float, float],
        end: tuple[float, float],
        radius: float = RAIL,
        stops: int = PUCKS | MALLETS,
    ) -> None:
        rail = pymunk.Segment(self.space.static_body, start, end, radius)
        rail.elasticity, rail.filter = 1, pymunk.ShapeFilter(categories=RAILS, mask=stops)
        self.space.add(rail)

    @net.prefab
    def mallet(self, side: int) -> Disc:
        mallet = self.mallets[side] = Disc(self.space, MALLET, 8, MALLETS)
        # Every client predicts both mallets, so that they meet the puck in the same present.
        net.attach(mallet, net.Predicted(self.move, everyone=True), body=mallet.body)
        return mallet

    def move(self, mallet: Disc, controls: Controls, dt: float) -> None:
        heading, body = Vec2d(controls.x, controls.y), mallet.body
        wanted = heading * MALLET_SPEED / max(heading.length, 1)
        body.force = (wanted - body.velocity) * body.mass * 15

    def glide(self, puck: Puck, controls: None, dt: float) -> None:
        body = puck.body
        if body.velocity.length > PUCK_SPEED:
            body.velocity = body.velocity.scale_to_length(PUCK_SPEED)
        if body.velocity.get_distance((puck.last_x, puck.last_y)) > 120:
            self.net.once(self.play, "hit")
        if puck.serve_in:
            puck.serve_in -= 1
            if not puck.serve_in:  # To whoever let it in.
                net.teleport(puck, (math.copysign(110, body.position.x), 0))
        elif abs(body.position.x) > END + PUCK + 2:
            body.velocity, puck.serve_in = (0, 0), AFTER_GOAL
            if self.is_server:
                self.count_goal(scorer=0 if body.position.x > 0 else 1)
        puck.last_x, puck.last_y = body.velocity

    def count_goal(self, scorer: int) -> None:
        left, right = self.score
        self.score = (left, right + 1) if scorer else (left + 1, right)
        if self.winner is not None:
            self.puck.serve_in = AFTER_GAME

    @property
    def winner(self) -> int | None:
        return self.score.index(GOALS_TO_WIN) if GOALS_TO_WIN in self.score else None

    def on_leave(self, peer: net.Peer) -> None:
        if self.bot is not None and peer is self.bot.peer:
            self.bot = None
        if peer in self.seats:
            self.seats[self.seats.index(peer)] = None

    def on_tick(self, dt: float) -> None:
        self.fill_seats()
        if self.winner is not None and not self.puck.serve_in:
            self.score = 0, 0
        if self.bot is not None and self.bot.peer in self.seats:
            self.bot.steer(self, self.seats.index(self.bot.peer), self.bot.peer.controls)

    def fill_seats(self) -> None:
        """The two who have been here longest play. One who is alone gets the bot."""
        bot = self.bot.peer if self.bot else None
        people = [peer for peer in self.net.peers if peer is not bot]
        if bot is not None and len(people) != 1:
            self.net.kick(bot)
        elif bot is None and len(people) == 1:
            self.bot = Bot(self.net.add_bot("Bot"))
        for peer in people[:2] if len(people) > 1 else self.net.peers:
            if peer not in self.seats and None in self.seats:
                side = self.seats.index(None)
                self.seats[side] = peer
                self.spawn(self.mallet(side), owner=peer, position=(WAYS[side] * (END - 80), 0))
                self.start_game(side)

    def start_game(self, first_to_serve: int) -> None:
        self.score = 0, 0
        self.puck.body.velocity, self.puck.serve_in = (0, 0), AFTER_GOAL
        self.puck.last_x = self.puck.last_y = 0.0
        net.teleport(self.puck, (WAYS[first_to_serve] * (END + 2 * PUCK), 0))

    def player_of(self, side: int) -> net.Peer | None:
        """None for a moment, while a seat changes hands."""
        mallet = self.mallets.get(side)
        return net.owner(mallet) if mallet is not None and mallet.body.space else None


ICE, LINES, FRAME = Color(226, 238, 246), Color(150, 180, 208), Color(58, 68, 90)
SOUNDS = {"hit": "hit2", "goal": "coin2", "game": "upgrade1"}


class HockeyView(arcade.View):
    def __init__(self, manager: net.NetworkManager[Hockey]) -> None:
        super().__init__(background_color=NIGHT)
        load_fonts()
        self.manager, self.world, self.writer = manager, manager.world, Writer()
        self.camera = arcade.Camera2D(position=(0, 20))
        self.trail: deque[tuple[float, float]] = deque(maxlen=8)
        self.goals = 0
        sounds = {
            name: arcade.load_sound(f":resources:sounds/{file}.wav")
            for name, file in SOUNDS.items()
        }
        self.world.play = lambda name: sounds[name].play(volume=0.5)

    def on_update(self, delta_time: float) -> None:
        world = self.world
        self.manager.update(delta_time)
        # The server's score is cheered, since a predicted goal may yet be saved.
        if sum(world.score) == self.goals + 1:
            world.play("goal" if world.winner is None else "game")
        self.goals = sum(world.score)
        if world.puck.serve_in:
            self.trail.clear()
        elif abs(world.puck.center_x) < END:
            self.trail.append((world.puck.center_x, world.puck.center_y))

    def on_draw(self) -> None:
        self.clear()
        self.camera.match_window()
        self.camera.zoom = min(self.width / SIZE[0], self.height / SIZE[1])
        with self.camera.activate():
            self.draw_table()
            self.draw_pieces()
            self.draw_words()
        self.writer.end_frame()

    def draw_table(self) -> None:
        arcade.draw_rect_filled(arcade.XYWH(0, 0, 2 * END + 36, 2 * SIDE + 36), FRAME)
        top = [(-END, SIDE - CORNER), (CORNER - END, SIDE), (END - CORNER, SIDE)]
        top.append((END, SIDE - CORNER))
        arcade.draw_polygon_filled(top + [(-x, -y) for x, y in top], ICE)
        arcade.draw_line(0, -SIDE, 0, SIDE, LINES, 4)
        arcade.draw_circle_outline(0, 0, 70, LINES, 4)
        for way, color in zip(WAYS, COLORS, strict=True):
            start = 90 * way
            arcade.draw_arc_outline(way * END, 0, 2 * POST, 2 * POST, color, start, start + 180, 8)
            arcade.draw_rect_filled(arcade.XYWH(way * (END + 9), 0, 18, 2 * POST), color)

    def draw_pieces(self) -> None:
        world = self.world
        for age, place in enumerate(self.trail, 1):
            arcade.draw_circle_filled(*place, PUCK * age / 9, LINES.replace(a=14 * age))
        arcade.draw_circle_filled(*world.puck.position, PUCK, NIGHT)
        arcade.draw_circle_outline(*world.puck.position, PUCK - 5, FRAME, 2)
        for side, mallet in world.mallets.items():
            if (player := world.player_of(side)) is not None:
                knob = GOLD if player is world.net.me else INK
                arcade.draw_circle_filled(*mallet.position, MALLET, COLORS[side])
                arcade.draw_circle_filled(*mallet.position, MALLET - 8, NIGHT.replace(a=60))
                arcade.draw_circle_filled(*mallet.position, MALLET - 18, knob)

    def draw_words(self) -> None:
        world, write, top = self.world, self.writer.write, SIDE + 52
        players = [world.player_of(side) for side in (0, 1)]
        names = ["You" if p is world.net.me else p.name[:16] if p else "" for p in players]
        for side, way in enumerate(WAYS):
            write(str(world.score[side]), way * 45, top, COLORS[side], 32, "center", title=True)
            write(names[side], way * 100, top, INK, 16, "left" if side else "right", title=True)
        hint = f"The arrows or WASD move. First to {GOALS_TO_WIN} wins."
        if not self.manager.connected:
            hint = f"{self.manager.status}..."
        elif world.net.me not in players:
            hint = "You are watching. You play when a seat is free."
        write(hint, 0, -SIDE - 34, DIM, 13, "center")
        if (side_ahead := world.winner) is not None:
            won = players[side_ahead] is world.net.me
            banner = "You win" if won else f"{names[side_ahead]} wins"
            write(banner, 0, 0, GOLD, 36, "center", title=True, backed=True)


def main() -> None:
    menu = net.Menu(play_label="Play against the bot", play_at_once=True)
    net.run(
        Hockey,
        HockeyView,
        title="Air Hockey",
        size=SIZE,
        resizable=True,
        menu=menu,
        input_delay=INPUT_DELAY,
    )


if __name__ == "__main__":
    main()
