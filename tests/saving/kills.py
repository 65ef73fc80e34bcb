"""Killing a real server that saves in every tick. As a program, this is that server."""

import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import arcade_netsync as net
from arcade_netsync.testing import Match


class Ledger(net.World):
    """It has no sprites, so that it starts with no Arcade."""

    def setup(self):
        self.entries, self.total = [], 0
        self.ballast = random.randbytes(300_000)

    def on_tick(self, dt):
        self.entries.append(self.tick)
        self.total += self.tick
        self.net.save()


def kill_while_saving(folder, kills):
    """Each server goes on from the last one's file. Returns after how many kills all was whole."""
    file, dice, whole = Path(folder) / "ledger.save", random.Random(0), 0
    for _ in range(kills):
        command = [sys.executable, "-m", "tests.saving.kills", str(file)]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
        ) as run:
            try:
                assert run.stdout.readline().strip() == b"saving"
                time.sleep(dice.uniform(0, 0.03))
            finally:
                run.kill()
        whole += all(_is_whole(each, folder) for each in (file, f"{file}.previous"))
    return whole


def _is_whole(file, folder):
    with Match(Ledger, 0, save=shutil.copy(file, Path(folder) / "copy.save")) as match:
        world = match.server.world
        return world.total == sum(world.entries) and len(world.entries) == world.tick > 0


if __name__ == "__main__":
    from tests.saving import kills

    with net.NetworkManager.serve(kills.Ledger, "127.0.0.1:0", save=sys.argv[1]) as server:
        while not Path(f"{sys.argv[1]}.previous").exists():
            server.update(1 / 60)
        print("saving", flush=True)
        for _ in range(100_000):
            server.update(1 / 60)
