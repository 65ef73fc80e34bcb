"""Times a guest's `update`. A page runs this too, so both are timed by the same code."""

import statistics
import time


class Stopwatch:
    """Drives the guest to and fro, firing. Each frame is one tick."""

    def __init__(self, manager):
        self.spans = []
        self._manager = manager

    def frame(self):
        manager = self._manager
        manager.read_input = False
        manager.controls.x, manager.controls.fire = (-1, 1)[manager.world.tick // 60 % 2], True
        manager.controls.aim = 600, 360
        start = time.perf_counter()
        manager.update(1 / 60)
        self.spans.append(time.perf_counter() - start)

    def summary(self):
        return {"median": statistics.median(self.spans), "mean": statistics.fmean(self.spans)}
