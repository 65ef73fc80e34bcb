"""A few of the random games. `python -m tests.benchmarks.chaos` plays a thousand."""

import pytest

from tests.robustness.chaos import play


@pytest.mark.parametrize("seed", range(10))
def test_a_random_game_ends_with_nothing_wrong(seed):
    game = play(seed)
    assert game.faults == [], game.script
