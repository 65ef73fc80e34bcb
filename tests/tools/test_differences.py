"""`Match.differences()` is empty for a sound game, and names each way in which one is not."""

import pytest

from arcade_netsync.testing import Match
from tests.games import LAG, Crates, Walk, add_thing, box


def quietly_change_a_field(world):
    vars(world.things[0])["health"] = 3


FAULTS = {
    "a stray sprite": (Walk, lambda world: world.things.append(box()), "things"),
    "a missing sprite": (Walk, lambda world: world.things.pop(), "things"),
    "another order": (Walk, lambda world: world.things.reverse(), "things"),
    "a field": (Walk, quietly_change_a_field, "health"),
    "a place": (Walk, lambda world: setattr(world.things[0], "center_x", 77), "thing"),
    "gravity": (Crates, lambda world: setattr(world.space, "gravity", (0, 5)), "gravity"),
    "a shape": (Crates, lambda world: world.space.remove(*world.crates[0].body.shapes), "Poly"),
}


@pytest.mark.parametrize(("game", "spoil", "word"), FAULTS.values(), ids=FAULTS)
def test_a_difference_is_named(game, spoil, word):
    class Still(game):
        def crate_places(self):
            return [(300, 300)]

    match = Match(Still, clients=2, link=LAG)
    if game is Walk:
        add_thing(match, (10, 0))
        add_thing(match, (50, 0))
    match.run(1)
    assert match.differences() == []
    spoil(match.clients[1].world)
    found = match.differences()
    assert found
    assert word in found[0]
