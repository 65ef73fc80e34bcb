"""A shared ball is on the time of the player that it reaches, and a server's ball gets advice."""

import math
from itertools import pairwise

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests import duels
from tests.games import LAG, Controls, Walk, add_thing, box, trace


class Ring(net.World):
    """Players stand in a circle. The ball goes from each to the one `skip` places on."""

    controls = Controls
    count, skip, speed, turned = 2, 1, 500, 0

    def setup(self):
        self.players, self.heard = [], []
        self.ball = box(12)
        self.ball.target = -1
        net.attach(self.ball, net.Predicted(self.fly, state=["target"], everyone=True))

    @net.prefab
    def player(self):
        self.players.append(sprite := box(40))
        net.attach(sprite, net.Predicted(), net.Interpolated())
        return sprite

    def on_join(self, peer):
        angle = math.tau * len(self.players) / self.count + math.radians(self.turned)
        place = 350 * math.cos(angle), 350 * math.sin(angle)
        self.spawn(self.player(), owner=peer, position=place)

    def fly(self, ball, controls, dt):
        if ball.target >= 0:
            player = self.players[ball.target]
            way = arcade.Vec2(*player.position) - ball.position
            ball.position += way.normalize() * self.speed * dt
            if net.check_for_collision(ball, player):
                self.bounced(ball, ball.target)
                ball.target = (ball.target + self.skip) % self.count

    @net.effect
    def bounced(self, ball, player):
        self.heard.append(math.dist(ball.position, self.players[player].position))


def lateness(track, true_track, place):
    """Frames by which each arrival at a place is drawn after the server's."""

    def arrivals(frames):
        gaps = [math.dist(each, place) for each in frames]
        return [n for n in range(1, len(gaps) - 1) if gaps[n - 1] > gaps[n] <= gaps[n + 1] < 60]

    true = arrivals(true_track)
    return [
        min((n - m for m in true), key=abs) for n in arrivals(track) if 40 < n < len(track) - 40
    ]


@pytest.mark.parametrize(
    ("count", "skip", "speed", "turned"),
    [(2, 1, 700, 0), (2, 1, 200, 90), (3, 1, 500, 20), (4, 1, 400, 0), (4, 2, 700, 35)],
)
def test_it_arrives_on_each_players_own_time(count, skip, speed, turned):
    game = type("Game", (Ring,), dict(count=count, skip=skip, speed=speed, turned=turned))
    match = Match(game, count, LAG)
    worlds = [match.server.world, *(each.world for each in match.clients)]
    match.server.world.ball.target = 0
    match.run(2)
    frames = trace(match, lambda: [each.ball.position for each in worlds], 4400 / speed)
    true, *drawn = zip(*frames, strict=True)
    for viewer, track in enumerate(drawn):
        for number in range(0, count, skip):
            found = lateness(track, true, match.server.world.players[number].position)
            # Our own player is drawn about 6 frames ahead of the server, and others 11 behind.
            low, high = (-8, -4) if number == viewer else (9, 13)
            assert found and all(low <= each <= high for each in found), (viewer, number, found)
        assert max(math.dist(*pair) for pair in pairwise(track)) < 1.95 * speed / 60


def test_its_effects_wait_until_it_is_drawn_there():
    match = Match(Ring, 2, LAG)
    match.server.world.ball.target = 0
    match.run(5.5)
    for client in match.clients:
        assert len(client.world.heard) == 4
        assert max(client.world.heard) < 45


def test_pong_plays_as_it_does_offline():
    found = duels.pong(0.15, seconds=15)
    assert found["turns"] >= 6
    assert max(found["own_gap"], found["rival_gap"]) <= 12
    assert found["ghosts"] == 0 and found["ball_jump"] <= 1.6 and found["own_frames"] <= 1.5


def test_air_hockey_plays_as_it_does_offline():
    found = duels.hockey(0.08, settings={"input_delay": 0.05}, hosted=True, seconds=15)
    assert found["turns"] >= 6
    assert max(found["own_gap"], found["rival_gap"], found["rival_astray"]) <= 12
    assert found["rival_jump"] <= 1.6


class Obvious(Walk):
    """A ball that the server moves, towards a player who stands in its way."""

    edge = 450

    def touches(self, ball):
        return any(net.check_for_collision(ball, each) for each in self.players)

    def on_tick(self, dt):
        super().on_tick(dt)
        for ball in self.things:
            if ball.change_x > 0 and self.touches(ball):
                ball.change_x *= -1
            if not -100 < ball.center_x < self.edge:
                self.put_back(ball)

    def put_back(self, ball):
        ball.change_x = abs(ball.change_x)
        net.teleport(ball, (0, 300))


def replace(world, ball):
    ball.kill()
    world.spawn(world.thing(), position=(0, 300)).change_x = 480


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"edge": 900},
        {"put_back": replace},
        {"touches": lambda self, ball: net.check_for_collision_with_list(ball, self.players)},
        {"touches": lambda s, b: net.check_for_collision_with_list(s.players[0], s.things)},
    ],
    ids=["put back", "bounces late", "replaced", "list of players", "list of balls"],
)
@pytest.mark.parametrize("link", [None, LAG], ids=["perfect", "slow"])
def test_the_author_of_a_servers_ball_is_told_once_in_the_first_rally(changes, link, caplog):
    match = Match(type("Game", (Obvious,), changes), clients=1, link=link)
    add_thing(match, (0, 300), (480, 0))
    match.run(1.3)
    [advice] = caplog.messages
    assert advice.startswith("thing reaches player")
    assert "everyone=True" in advice
    match.run(5)
    assert caplog.messages == [advice]


def test_rocks_that_are_dodged_or_put_back_get_no_advice(caplog):
    game = type("Game", (Obvious,), {"touches": lambda *given: Obvious.touches(*given) and False})
    match = Match(game, clients=1, link=LAG)
    for x in (0, 200):
        add_thing(match, (x, 300), (480, 0))
    match.run(4)
    assert caplog.messages == []
