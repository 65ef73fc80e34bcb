"""Times a guest's `update`. A page runs this too, so both are timed by the same code."""

import json
import statistics
import time

from arcade_netsync_demo.rules import Shooter

import arcade_netsync as net


class Stopwatch:
    """Drives the guest to and fro, firing. Each frame is one tick, and late ones are caught up."""

    def __init__(self, manager, slower):
        self.spans = []
        self._manager, self._frame, self._owed = manager, slower / 60, 0.0

    def update(self, delta_time):
        manager = self._manager
        manager.read_input = False
        manager.controls.x, manager.controls.fire = (-1, 1)[manager.world.tick // 60 % 2], True
        manager.controls.aim = 600, 360
        self._owed += delta_time
        while self._owed >= self._frame:
            self._owed -= self._frame
            start = time.perf_counter()
            manager.update(1 / 60)
            self.spans.append(time.perf_counter() - start)

    def summary(self):
        return {"frames": len(self.spans), "median": statistics.median(self.spans)}


def play_on_the_desktop(slower, frames):
    with net.NetworkManager.join(Shooter, "127.0.0.1") as manager:
        watch, last, start = Stopwatch(manager, slower), time.perf_counter(), None
        while start is None or len(watch.spans) < frames:
            time.sleep(max(last + slower / 60 - time.perf_counter(), 0))
            now = time.perf_counter()
            watch.update(now - last)
            last = now
            if start is None and len(watch.spans) > 60 and manager.connected:
                start, watch.spans = time.thread_time(), []
                print("playing")
        print(json.dumps(watch.summary() | {"cpu": (time.thread_time() - start) / frames}))
