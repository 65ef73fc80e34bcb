"""Short runs of the games that `tests.benchmarks.seen` plays at length."""

import pytest

from tests.sights import Trial, bullets, dodging, riding, watching


@pytest.mark.parametrize("measure", [bullets, dodging])
def test_hits_on_screen_count_and_misses_do_not(measure):
    assert measure(Trial(seconds=9)) == (1, 1)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_watcher_sees_the_ball_kicked_by_the_foot(seed):
    gap, jolts, *corrections = watching(Trial(seed, seconds=8))
    assert gap <= 5
    assert jolts <= 1.3
    assert corrections == [0, 0]


@pytest.mark.parametrize("velocity", [(0, 3), (3, 0), (-2, 2)])
def test_another_player_is_drawn_on_the_lift(velocity):
    assert riding(Trial(seconds=4), velocity) <= 5
