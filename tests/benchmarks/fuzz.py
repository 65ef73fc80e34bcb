"""Fuzz one side's parsers with atheris, under a memory cap and a time limit.

python -m tests.benchmarks.fuzz server|client|relay|peers|finder|tunnel|proxy|codes [RUNS [SEED]]
"""

import logging
import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["arcade_netsync", "websockets", "http.client"],
    # These run all the same, but parse nothing, and tracing them is slow.
    exclude=[
        "arcade_netsync._client.drawing.smoothing",
        "arcade_netsync._client.prediction.clocks",
        "arcade_netsync._client.prediction.inputs",
        "arcade_netsync._replication.sampling",
        "arcade_netsync._transport.link",
    ],
):
    import arcade_netsync._transport.gate
    import arcade_netsync._transport.websocket  # noqa: F401

from tests.connecting import targets as connecting
from tests.robustness import targets as playing
from tests.robustness.targets import mutated

# The module that has each target and its samples.
MODULES = {name: module for module in (playing, connecting) for name in module.TARGETS}


def mutate(data, max_size, seed):
    dice = random.Random(seed)
    if data and dice.random() < 0.5:
        return mutated(data, dice)[:max_size]
    return atheris.Mutate(data, max_size)


def main(direction, runs="500000", seed="1"):
    logging.disable(logging.WARNING)
    corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{direction}-"))
    for number, sample in enumerate(MODULES[direction].samples(direction)):
        (corpus / str(number)).write_bytes(sample)
    # atheris itself leaks each NumPy comparison's result, over 2 GB in a million runs.
    limits = [
        f"-runs={runs}",
        "-max_len=1164",
        f"-rss_limit_mb={2048 if MODULES[direction] is playing else 512}",
        "-timeout=10",
        f"-seed={seed}",
    ]
    flags = [sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", *limits]
    atheris.Setup(flags, MODULES[direction].TARGETS[direction](), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4 or sys.argv[1] not in MODULES:
        sys.exit(__doc__)
    main(*sys.argv[1:])
