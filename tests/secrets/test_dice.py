"""The server's own dice are its secret."""

import copy
import random
from collections import Counter
from dataclasses import astuple, dataclass

import pymunk
import pytest

import arcade_netsync as net
from arcade_netsync._server.secret_dice import SecretBits, SecretRandom
from arcade_netsync.testing import Match
from tests.games import LAG, Crates, Walk, box, run_until


@dataclass
class Roll:
    pass


class Casino(Walk):
    def setup(self):
        super().setup()
        self.rolls = {}

    def roll(self, where):
        self.rolls.setdefault(where, []).append(self.net.random.getrandbits(64))

    def on_join(self, peer):
        super().on_join(peer)
        self.roll("on_join")

    def on_tick(self, dt):
        self.roll("on_tick")

    @net.on_server(Roll)
    def on_roll(self, message, peer):
        self.roll("a handler")


def play(seed):
    match = Match(Casino, clients=1, link=LAG, seed=seed)
    match.clients[0].world.net.send(Roll())
    match.run(0.3)
    return match


def test_a_client_that_knows_the_matchs_seed_has_none_of_the_servers_rolls():
    match = play(7)
    rolls, client = match.server.world.rolls, match.clients[0]._client.simulation
    assert set(rolls) == {"on_join", "on_tick", "a handler"}
    guesses = set()
    for tick in range(match.server.world.tick + 1):
        dice = random.Random(f"{client.seed} {tick} 0")
        guesses.update(dice.getrandbits(64) for _ in range(4))
    assert guesses.isdisjoint(roll for each in rolls.values() for roll in each)


def test_a_seed_repeats_them():
    first, again, other = (play(seed).server.world.rolls for seed in (1, 1, 2))
    assert first == again != other


def test_real_servers_roll_differently_though_clients_are_sent_the_same_seed(monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda bits: 5)
    rolls = set()
    for _ in range(2):
        server = net.NetworkManager.serve(Casino, "127.0.0.1:0")
        rolls.add(server.world.net.random.random())
        server.close()
    assert len(rolls) == 2


def untempered(word):
    """The Mersenne Twister's inner word, from a result."""
    for shift, mask in ((-18, 0xFFFFFFFF), (15, 0xEFC60000), (7, 0x9D2C5680), (-11, 0xFFFFFFFF)):
        found = word
        for _ in range(5):
            found = word ^ (found << shift if shift > 0 else found >> -shift) & mask
        word = found
    return word


def can_be_cloned(dice):
    clone = random.Random()
    clone.setstate((3, (*(untempered(dice.getrandbits(32)) for _ in range(624)), 624), None))
    return clone.getrandbits(32) == dice.getrandbits(32)


def test_many_results_do_not_give_the_next_away():
    assert can_be_cloned(random.Random(1))
    assert not can_be_cloned(Match(Walk, clients=0).server.world.net.random)


def test_they_are_fair_and_have_every_method():
    dice = Match(Walk, clients=0).server.world.net.random
    assert all(400 < n < 600 for n in Counter(dice.randint(1, 6) for _ in range(3000)).values())
    assert sum(dice.random() for _ in range(3000)) == pytest.approx(1500, rel=0.05)
    assert [dice.getrandbits(n) < 1 << n for n in (0, 1, 7, 8, 9, 1000)] == [True] * 6
    assert len(dice.randbytes(100)) == 100 and abs(dice.gauss(0, 1)) < 6


def test_a_key_and_a_count_are_all_their_state():
    bits = SecretBits.new()
    SecretRandom(bits).shuffle(list(range(52)))
    loaded = SecretBits(bits.key, bits.draws)
    assert SecretRandom(bits).random() == SecretRandom(loaded).random()


def test_a_game_that_seeds_or_copies_them_has_them_repeat_until_the_next_tick():
    match = Match(Walk, clients=0)
    world, usual = match.server.world, random.Random(5)
    assert copy.copy(world.net.random).random() == world.net.random.random()
    world.net.random.seed(5)
    assert world.net.random.random() == usual.random()
    match.run(0.1)
    assert not can_be_cloned(world.net.random)


class Bumpy(Crates):
    def setup(self):
        super().setup()
        self.rolls = {}
        if hasattr(self.space, "on_collision"):
            self.space.on_collision(1, None, begin=self.bump)
        else:
            self.space.add_wildcard_collision_handler(1).begin = self.bump

    def crate_places(self):
        return []

    def bump(self, arbiter, space, data):
        self.rolls[self.tick] = self.net.random.random()
        return True


def test_a_collision_handler_still_rolls_as_the_client_that_predicts_it_does():
    match = Match(Bumpy, clients=1, link=LAG)
    match.clients[0].controls.x = -1
    run_until(match, lambda: match.server.world.rolls)
    assert match.server.world.rolls.items() <= match.clients[0].world.rolls.items()


def test_a_collision_handler_rolls_in_secret_where_no_body_is_predicted():
    class Pinball(Bumpy):
        @net.prefab
        def ball(self):
            ball, body = box(), pymunk.Body(1, 1)
            shape = pymunk.Circle(body, 16)
            shape.collision_type = 1
            self.players.append(ball)
            net.attach(ball, net.Interpolated(), body=self.add_body(body, shape))
            return ball

    match = Match(Pinball, clients=0, seed=7)
    world = match.server.world
    world.spawn(world.ball(), position=(400, 20))
    run_until(match, lambda: world.rolls)
    [(tick, roll)] = world.rolls.items()
    assert roll != random.Random(f"7 {tick} 0").random()


def test_their_state_can_be_put_back():
    match = Match(Walk, clients=0)
    dice, world = match.server._server.simulation.secret_dice, match.server.world
    saved, roll = astuple(dice.bits), world.net.random.random()
    dice.bits = SecretBits(*saved)
    assert world.net.random.random() == roll
