"""A short, seeded run of what `tests.benchmarks.fuzz` does at length."""

import random

import pytest

from tests.connecting.targets import TARGETS, samples
from tests.robustness.targets import mutated


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_dropped_and_the_rules_hold(name):
    dice, target, real = random.Random(1), TARGETS[name](), samples(name)
    for _ in range(4000):
        target(mutated(dice.choice(real), dice))
