"""How many players of the demo one core carries: `python -m tests.benchmarks.battle`."""
