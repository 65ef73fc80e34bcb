"""What a rollback costs beside one `Space.copy()`: `python -m tests.benchmarks.replay`."""

import contextlib
from statistics import median
from unittest import mock

from arcade_netsync._physics.rounding import Rounding
from arcade_netsync.testing import Match
from tests.benchmarks.tables import cpu_time, print_table, print_versions
from tests.games import Crates, wander

TICKS = 12


@contextlib.contextmanager
def without_rounding():
    with mock.patch.multiple(
        Rounding,
        round_and_place=lambda self, bodies, place: place(),
        place_shapes=lambda self, bodies, place: place(),
        round_results=lambda self, bodies, joints: None,
    ):
        yield


def measure(**attributes):
    """The client's own restore and replay, with the game's step function and sprites."""
    match = Match(type("Scene", (Crates,), attributes), clients=1, link=None)
    client = match.clients[0]._client
    predictor, simulation = client.session.predictor, client.simulation
    replays, unrounded, copies = [], [], []
    match.run(2)
    for round_ in range(60):
        if attributes.get("sleep_after") is None:
            wander(match, 0.4, seed=round_)
        client.session.receiver.screen.to_simulated()
        start, taken = predictor.save().states, client.players.first.taken[predictor.tick]

        def replay(start=start, taken=taken):
            predictor.roll_back(predictor.tick, start)
            for tick in range(predictor.tick + 1, predictor.tick + 1 + TICKS):
                simulation.roster.inputs[simulation.me] = taken
                simulation.run_tick(tick)

        simulation.replaying = True
        replay()  # The first one starts from cold caches, which would count against rounding.
        for _ in range(3):
            replays.append(cpu_time(replay))
            with without_rounding():
                unrounded.append(cpu_time(replay))
        predictor.roll_back(predictor.tick, start)
        simulation.replaying = False
        copies += [cpu_time(simulation.world.space.copy) for _ in range(3)]
    ours, copy = median(replays), median(copies)
    added = median(a / b for a, b in zip(replays, unrounded, strict=True)) - 1
    return f"{ours * 1000:.2f} ms", f"{copy * 1000:.2f} ms", f"{ours / copy:.2f}", f"{added:.0%}"


if __name__ == "__main__":
    print_versions()
    print_table(
        f"Restoring 25 bodies and replaying {TICKS} ticks",
        ["Scene", "Restore and replay", "`Space.copy()`", "Ratio", "Rounding adds"],
        [
            ("top-down, being shoved", *measure()),
            ("piled up under gravity", *measure(gravity=900)),
            ("top-down, asleep", *measure(sleep_after=0.3)),
        ],
    )
