"""A few of the random games. `python -m tests.benchmarks.chaos` plays a thousand."""

import pytest

from tests.robustness.chaos import play


@pytest.mark.parametrize("seed", range(8))
def test_a_random_game_ends_with_no_difference_and_no_correction_at_rest(seed):
    assert play(seed, actions=120) == []
