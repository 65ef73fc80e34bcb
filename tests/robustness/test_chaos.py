"""A few of the random games. `python -m tests.benchmarks.chaos` plays a thousand."""

import pytest

from tests.robustness.chaos import play


# The later seeds run out of budget, or tie and reverse things at awkward moments.
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 9, 12, 54, 118, 505, 531, 543, 770, 851])
def test_a_random_game_ends_with_no_difference_and_no_correction_at_rest(seed):
    assert play(seed) == []
