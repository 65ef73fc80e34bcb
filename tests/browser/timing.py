"""Times a guest's `update`. A page runs this too, so both are timed by the same code."""

import statistics
import time


class Stopwatch:
    def __init__(self, manager):
        self.spans, self._update = [], manager.update
        manager.update = self.update

    def update(self, delta_time):
        start = time.perf_counter()
        self._update(delta_time)
        self.spans.append((delta_time, time.perf_counter() - start))

    def summary(self):
        """Of the frames that came on time, since a late one has more ticks to run."""
        usual = [1000 * span for delta_time, span in self.spans if 0.012 < delta_time < 0.022]
        low, middle, high = statistics.quantiles(usual, n=4)
        return {"frames": len(usual), "of": len(self.spans), "ms": [low, middle, high]}


def play_on_the_desktop(address, seconds):
    import json

    from arcade_netsync_demo.rules import Shooter

    import arcade_netsync as net

    with net.NetworkManager.join(Shooter, address) as manager:
        watch, last, end = Stopwatch(manager), time.perf_counter(), None
        while end is None or last < end:
            time.sleep(max(last + 1 / 60 - time.perf_counter(), 0))
            now = time.perf_counter()
            manager.controls.x = (-1, 1)[int(now) % 2]
            manager.update(now - last)
            last = now
            if end is None and manager.connected:
                end = now + seconds
                watch.spans.clear()
                print("playing")
        print(json.dumps(watch.summary()))
