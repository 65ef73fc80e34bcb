"""Bytes and CPU time with many sprites and players: `python -m tests.benchmarks.crowd`."""
