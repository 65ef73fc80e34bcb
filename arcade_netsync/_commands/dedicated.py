"""The loop of a server with no window, on the wall clock."""

import json
import logging
import time
from typing import Any

from .._app.manager import NetworkManager
from .._app.stopping import stop_signals

log = logging.getLogger("arcade_netsync")

# Seconds between status lines.
STATUS_INTERVAL = 10.0
# Seconds between frames while nobody is connected. Its ticks then run in batches.
IDLE_FRAME = 0.1


class _StatusLine:
    """Logs a server's load and traffic every `STATUS_INTERVAL`."""

    def __init__(self, manager: NetworkManager[Any], now: float) -> None:
        self._manager = manager
        self._since, self._busy, self._before = now, 0.0, manager.stats

    def add_frame(self, now: float, spent: float, players: int) -> None:
        self._busy += spent
        if (span := now - self._since) < STATUS_INTERVAL:
            return
        stats, before = self._manager.stats, self._before
        log.info(
            "players %d, tick load %.0f%%, out %.1f kB/s, in %.1f kB/s, dropped %d",
            players,
            100 * self._busy / span,
            (stats.bytes_sent - before.bytes_sent) / span / 1000,
            (stats.bytes_received - before.bytes_received) / span / 1000,
            stats.dropped - before.dropped,
        )
        self._since, self._busy, self._before = now, 0.0, stats


def serve_until_stopped(manager: NetworkManager[Any], exit_when_empty: float | None = None) -> None:
    """Run until a signal comes, or nobody has been in the match for `exit_when_empty` seconds."""
    server, publicity = manager._server, manager._publicity
    assert server is not None and publicity is not None
    last = occupied = time.perf_counter()
    status, ready = _StatusLine(manager, last), False
    with stop_signals() as stop:
        while not stop and manager.connected:
            now = time.perf_counter()
            manager.update(now - last)
            last, spent = now, time.perf_counter() - now
            status.add_frame(now, spent, len(server.sessions))
            if server.sessions or not ready:
                occupied = now
            elif exit_when_empty is not None and now - occupied >= exit_when_empty:
                log.info("Nobody has been here for %g s.", exit_when_empty)
                break
            if not ready and publicity.settled:
                ready = True
                _print_ready_line(manager)
            time.sleep(max((IDLE_FRAME if server.idle else server.until_next_tick) - spent, 0))
    log.info("Shutting down.")


def _print_ready_line(manager: NetworkManager[Any]) -> None:
    """For the script that started us. The log goes to standard error, so this stands alone."""
    names = "address", "fingerprint", "code", "public_address", "web_url", "problems"
    facts = {name: getattr(manager, name) for name in names}
    print(json.dumps({"event": "ready", **facts}), flush=True)
