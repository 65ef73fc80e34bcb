"""A sprite that leaves the match and returns may be heard of again before its leaving is."""

import random

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match


class Pool(net.World):
    def setup(self):
        self.boxes = arcade.SpriteList()

    @net.prefab
    def box(self, padding):
        box = arcade.SpriteSolidColor(4, 4)
        self.boxes.append(box)
        net.attach(box, net.Interpolated())
        return box


def fill_the_link(world, count):
    for seed in range(count):
        world.spawn(world.box(random.Random(seed).randbytes(400)))


def test_a_sprite_that_is_listed_again_reaches_the_client():
    with Match(Pool, 1, net.Link(0.15), send_budget=6000) as match:
        world = match.server.world
        box = world.spawn(world.box(b""))
        match.run(0.5)
        fill_the_link(world, 60)
        match.run(0.5)
        world.boxes.remove(box)
        match.run(0.5)
        world.boxes.append(box)
        fill_the_link(world, 20)
        match.run(2)
        fill_the_link(world, 1)  # It takes the first slot, whose news then waits behind all that.
        match.run(15)
        assert match.differences() == []
        assert len(match.clients[0].world.boxes) == 82


def churn(world, spare, dice):
    for _ in range(dice.choice([0, 0, 0, 1, 3])):
        world.spawn(world.box(dice.randbytes(dice.choice([0, 400]))))
    if world.boxes and dice.random() < 0.8:
        spare.append(dice.choice(world.boxes))
        world.boxes.remove(spare[-1])
    if spare and dice.random() < 0.7:
        world.boxes.append(spare.pop(dice.randrange(len(spare))))


@pytest.mark.parametrize("seed", [34, 54, 76])
def test_so_does_one_that_the_client_had_yet_to_build(seed):
    dice, spare = random.Random(seed), []
    with Match(Pool, 1, net.Link(0.15, loss=0.3), seed, send_budget=6000) as match:
        for _ in range(120):
            churn(match.server.world, spare, dice)
            match.step(0.05)
        match.run(4)
        match.clients[0].link = net.Link(0.05)
        match.run(12)
        assert match.differences() == []
