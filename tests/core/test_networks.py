"""Short runs of what `tests.benchmarks.networks` measures at length."""

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests import scenarios
from tests.games import BAD_WIFI, LAG, Walk

FRAME_RATES = [30, 60, 144]


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_constant_speed_stays_even_on_bad_wifi(fps):
    motion = scenarios.watch_constant_speed(BAD_WIFI, fps, seed=1, seconds=15)
    assert motion.even >= 0.995 * motion.frames
    assert motion.backwards == motion.own_still == 0


def test_spikes_cause_no_long_freeze():
    assert scenarios.longest_freeze(60, seed=1, seconds=15) <= 0.1


@pytest.mark.parametrize("clock_rate", [0.99, 1.01])
def test_a_wrong_clock_is_followed(clock_rate):
    settled, lag = scenarios.settling_with_clock(clock_rate, 60, seed=1, seconds=40)
    assert settled <= 3
    assert lag == pytest.approx(0.175, abs=0.03)


def test_a_step_in_the_round_trip_settles_and_the_delay_comes_back():
    (_, before), (up, _), (down, after) = scenarios.settling_with_rtt_steps(60, seed=1)
    assert max(up, down) <= 3
    assert after == pytest.approx(before, abs=0.02)


def test_the_delay_grows_with_jitter_and_shrinks_again():
    match = Match(Walk, clients=1, link=net.Link(0.2, 0.08, 0.1))
    client = match.clients[0]
    match.run(10)
    assert client.stats.interpolation_delay > 0.17
    client.link = LAG
    match.run(16)
    assert client.stats.interpolation_delay == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("link", [LAG, BAD_WIFI])
def test_dead_reckoning_is_five_times_closer_to_the_present(link):
    reckoned, interpolated = (
        scenarios.distance_from_the_present(shown, link, 60, seed=1, seconds=8)
        for shown in (net.Extrapolated, net.Interpolated)
    )
    assert 5 * reckoned <= interpolated
