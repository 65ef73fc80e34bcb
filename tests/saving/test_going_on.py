"""A loaded match goes on as the unbroken one does."""

import pytest

from .comparing import assert_go_on_alike
from .yard import Yard


def test_falling_crates_timers_and_plain_attributes_saved_and_loaded_twice(saves, caplog):
    unbroken = saves.start(Yard, seed=3)
    unbroken.run(1.3)
    loaded = saves.fork(unbroken)
    assert_go_on_alike(unbroken, loaded, 70)
    unbroken.step()
    again = saves.fork(loaded)
    assert_go_on_alike(unbroken, again, 90)
    assert len(again.server.world.rolls) > 15
    assert "save" not in caplog.text


@pytest.mark.parametrize("seconds", [0, 0.26, 2.5])
def test_a_late_joiner_gets_the_loaded_match(saves, seconds):
    unbroken = saves.start(Yard)
    unbroken.run(seconds)
    loaded = saves.fork(unbroken)
    for match in (unbroken, loaded):
        match.join()
        match.server.world.net.paused = True
        match.run(1)
    # No client has a joint that was made outside a prefab.
    assert loaded.differences() == unbroken.differences()
    assert all("lacks a DampedSpring" in each for each in loaded.differences())
    assert loaded.clients[0].world.score == loaded.server.world.score > 0
