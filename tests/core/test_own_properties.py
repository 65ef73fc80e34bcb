"""Poses are read past Arcade's properties, but never past a game's own."""

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match


class Spinner(arcade.Sprite):
    """Its angle is the stored one until it has a spin."""

    spin = None

    @property
    def angle(self):
        return self._angle if self.spin is None else self.spin

    @angle.setter
    def angle(self, value):
        arcade.Sprite.angle.fset(self, value)


class Fairground(net.World):
    def setup(self):
        self.spinner = Spinner()
        net.attach(self.spinner, net.Interpolated())


def test_an_angle_that_the_game_works_out_reaches_clients():
    with Match(Fairground, clients=1) as match:
        match.server.world.spinner.spin = 90.0
        match.run(0.5)
        assert match.clients[0].world.spinner.angle == pytest.approx(90, abs=0.5)
