"""Fuzzing the loader with saves that are wrong inside, but have a right checksum."""

import collections
import contextlib
import io
import logging
import random
import struct
import zlib
from pathlib import Path

import msgpack

import arcade_netsync as net
from arcade_netsync.testing import Match

from .yard import Yard

HEAD = 14
ODD = [None, True, 0, 1, -1, 2, 255, 2**31, 2**62, -(2**63), 0.0, -1.5, 1e300, float("inf")]
ODD += [float("nan"), "", "x", "__class__", "os:system", "builtins:type", ":Yard", b"", b"\0" * 200]
ODD += [[], [0], [0, 0], [1], [9, "subprocess:Popen"], [7, "range", 0, 2**62, 1], [11], [12]]


def mutated(whole, seed):
    dice = random.Random(seed)
    records = list(msgpack.Unpacker(io.BytesIO(zlib.decompress(whole[HEAD + 4 :]))))
    lists = [records]
    for each in lists:
        lists += (item for item in each if type(item) is list and item)
    for _ in range(dice.choice([1, 1, 2, 5])):
        if not (target := dice.choice(records if dice.random() < 0.2 else lists)):
            continue
        if type(target) is not list:
            continue
        place, other = dice.randrange(len(target)), dice.choice(lists) or [0]
        old, way = target[place], dice.randrange(6)
        if way == 0:
            del target[place]
        elif way == 1:
            target[place] = msgpack.unpackb(msgpack.packb(dice.choice(other)))
        elif way < 4 and type(old) in (int, float):
            target[place] = dice.choice([old + 1, old - 1, -old, old // 2, old % 2**40 * 1000])
        elif way < 4 and type(old) is bytes and old:
            at = dice.randrange(len(old))
            target[place] = old[:at] + dice.randbytes(1) + old[at + 1 :]
        else:
            target[place] = dice.choice(ODD)
    body = zlib.compress(b"".join(map(msgpack.packb, records)))
    return whole[:HEAD] + struct.pack("<I", zlib.crc32(body)) + body


def load_junk(folder, source, seeds):
    """Any other exception than a refusal comes out. The game itself may raise once it runs."""
    whole, file = Path(source).read_bytes(), Path(folder) / "junk.save"
    outcomes = collections.Counter()
    logging.disable()
    try:
        for seed in seeds:
            file.write_bytes(mutated(whole, seed))
            try:
                match = Match(Yard, 0, save=file)
            except net.NetworkError as error:
                assert error.kind == "bad_save"
                outcomes["refused"] += 1
                continue
            outcomes["opened"] += 1
            with contextlib.suppress(Exception), match:
                match.run(0.1)
    finally:
        logging.disable(logging.NOTSET)
    return outcomes
