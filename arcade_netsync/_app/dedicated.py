"""The loop of a server with no window, on the wall clock."""

import contextlib
import logging
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

from .manager import NetworkManager

log = logging.getLogger("arcade_netsync")

# Seconds between status lines.
STATUS_INTERVAL = 10.0
# Seconds between frames while nobody is connected. Its ticks then run in batches.
IDLE_FRAME = 0.1


@contextlib.contextmanager
def stop_signals() -> Iterator[list[int]]:
    """A list that stays empty until SIGINT or SIGTERM. A tick is never cut off halfway."""
    received: list[int] = []
    names = (
        ("SIGINT", "SIGTERM", "SIGBREAK")
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = [signal.signal(n, lambda number, frame: received.append(number)) for n in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)


def serve_until_stopped(manager: NetworkManager[Any]) -> None:
    server = manager._server
    assert server is not None
    last = reported = time.perf_counter()
    busy, before = 0.0, manager.stats
    with stop_signals() as stop:
        while not stop and manager.connected:
            now = time.perf_counter()
            manager.update(now - last)
            last, spent = now, time.perf_counter() - now
            busy += spent
            if (span := now - reported) >= STATUS_INTERVAL:
                stats = manager.stats
                log.info(
                    "players %d, tick load %.0f%%, out %.1f kB/s, in %.1f kB/s, dropped %d",
                    len(server.sessions),
                    100 * busy / span,
                    (stats.bytes_sent - before.bytes_sent) / span / 1000,
                    (stats.bytes_received - before.bytes_received) / span / 1000,
                    stats.dropped - before.dropped,
                )
                reported, busy, before = now, 0.0, stats
            time.sleep(max((IDLE_FRAME if server.idle else server.until_next_tick) - spent, 0))
    log.info("Shutting down.")
