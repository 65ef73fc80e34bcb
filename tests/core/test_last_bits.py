"""`math.sin` differs in its last bit between systems, which must be no correction."""

import math

import pytest

from arcade_netsync.testing import Match
from tests.games import LAG, Walk


@pytest.mark.parametrize(("error", "corrected"), [(2e-16, False), (1e-3, True)])
def test_only_a_real_difference_is_corrected(error, corrected):
    class Orbit(Walk):
        def move(self, sprite, controls, dt):
            sprite.change_x = 3 * math.sin(self.tick / 10) * (1 + error * self.is_server)
            sprite.center_x += sprite.change_x

    match = Match(Orbit, clients=1, link=LAG)
    match.run(5)
    assert bool(match.clients[0].stats.corrections) == corrected
