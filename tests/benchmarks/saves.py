"""What saves cost, and whether they survive kills and junk.

python -m tests.benchmarks.saves [cost | kills [COUNT] | junk [COUNT]]
"""

import itertools
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import arcade
import pymunk

import arcade_netsync as net
from arcade_netsync.testing import Match

from ..saving.kills import kill_while_saving
from ..saving.loading_junk import load_junk

TICK = 1 / 60
PINNED = Path(__file__).parents[1] / "saving" / "format-1.save"
# The fuzzer's caps: bytes of address space, and seconds for one file.
MEMORY, SECONDS = 2 << 30, 10


class Herd(net.World):
    """Each sprite has two fields and three plain attributes, one of them a list."""

    def setup(self):
        self.sprites = arcade.SpriteList()

    @net.prefab
    def sprite(self, number):
        sprite = arcade.SpriteSolidColor(16, 16)
        sprite.number, sprite.hunger, sprite.route = number, 0.5, [1, 2, 3]
        self.sprites.append(sprite)
        net.attach(sprite, net.Interpolated(), net.ServerAuthoritative(health=100, mood="calm"))
        return sprite

    def fill(self, count):
        for number in range(count):
            self.spawn(self.sprite(number), position=(number % 100 * 40.0, number // 100 * 40.0))


class Crates(Herd):
    """Each has a body, and none touches another."""

    def setup(self):
        super().setup()
        self.space = pymunk.Space()

    @net.prefab
    def sprite(self, number):
        self.sprites.append(sprite := arcade.SpriteSolidColor(16, 16))
        body = pymunk.Body(1, 100)
        self.space.add(body, pymunk.Circle(body, 8))
        net.attach(sprite, net.Interpolated(), body=body)
        return sprite


class Tiles(Herd):
    """They are the unattached scenery of one level."""

    @net.prefab
    def level(self, count):
        for number in range(count):
            self.sprites.append(tile := arcade.SpriteSolidColor(16, 16, number, 0))
            tile.properties["tile_id"] = 1
        return arcade.Sprite()

    def fill(self, count):
        self.spawn(self.level(count))


def frame_time(match):
    """This thread's own CPU, so that neither other programs nor the disk count."""
    start = time.thread_time()
    match.step()
    return time.thread_time() - start


def measure(world, count, folder, saves):
    """The most that a save adds to one tick, all that it adds, the load, and the bytes."""
    file = Path(folder) / f"{world.__name__}{count}.save"
    with Match(world, 0, save=file) as match:
        match.server.world.fill(count)
        match.run(0.2)
        usual = [frame_time(match) for _ in range(9)]
        by_phase = [statistics.median(usual[phase::3]) for phase in range(3)]
        longest, totals, frames = [], [], itertools.cycle(by_phase)
        for _ in range(saves):
            file.unlink(missing_ok=True)
            match.server.world.net.save()
            extra = [frame_time(match) - next(frames)]
            while not file.exists():
                assert match.server.problems == []
                extra.append(frame_time(match) - next(frames))
                time.sleep(0.001)
            longest.append(max(extra))
            totals.append(sum(extra))
    loads = []
    for _ in range(2):
        start = time.thread_time()
        loaded = Match(world, 0, save=shutil.copy(file, f"{file}.copy"))
        loads.append(time.thread_time() - start)
        assert len(loaded.server.world.sprites) == count
        loaded.close()
    return max(longest), min(totals), min(loads), file.stat().st_size


def cost(folder):
    print("| Sprites | Longest hold-up, in ticks | Save | Load | File |\n|---|---|---|---|---|")
    for world in (Crates, Tiles, Herd):
        small = held, save, load, size = measure(world, 2000, folder, 5)
        print(
            f"| {world.__name__}, 2,000 | {held / TICK:.2f} | {save * 1000:.0f} ms "
            f"| {load * 1000:.0f} ms | {size / 1000:.0f} kB |",
            flush=True,
        )
    large = measure(Herd, 20_000, folder, 3)
    times = " | ".join(f"{b / a:.1f}x" for a, b in zip(small[1:], large[1:], strict=True))
    print(f"| Herd, 20,000 | {large[0] / TICK:.2f} | {times} |")


def kills(folder, count=200):
    whole = kill_while_saving(folder, count)
    print(f"After {whole} of {count} kills, the save and the one before it both opened.")


def junk(folder, count=3000):
    import resource
    import signal

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))

    def seeds():
        for seed in range(count):
            Path(folder, "seed").write_text(str(seed))
            signal.alarm(SECONDS)  # It ends the process, as a crash in pymunk would.
            yield seed
        signal.alarm(0)

    print(dict(load_junk(folder, PINNED, seeds())))


if __name__ == "__main__":
    name, *numbers = sys.argv[1:] or ["cost"]
    with tempfile.TemporaryDirectory() as folder:
        {"cost": cost, "kills": kills, "junk": junk}[name](folder, *map(int, numbers))
