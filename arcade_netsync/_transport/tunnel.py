"""A real tunnel: a WebSocket that one short-lived thread opens, and that frames then poll."""

from __future__ import annotations

import heapq
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING

from .network import TunnelFailure

if TYPE_CHECKING:
    from .pipe import Pipe

# Bytes read in one frame, so that a flood cannot keep the game from ticking.
MAX_READ = 256 * 1024


class WebSocketTunnel:
    """A `Tunnel` to a ws:// or wss:// URL."""

    def __init__(self, url: str) -> None:
        self.failure: TunnelFailure | None = None
        self._opening: Future[Pipe | TunnelFailure] = Future()
        self._pipe: Pipe | None = None
        self._now = 0.0
        self._delayed: list[tuple[float, bytes]] = []
        threading.Thread(target=self._open, args=[url], name="netsync-tunnel", daemon=True).start()

    def receive(self, now: float) -> list[tuple[bytes, float]]:
        # On average a datagram has waited half a frame.
        half_frame, self._now = min(now - self._now, 0.1) / 2, now
        if self._pipe is None and self._opening.done():
            if isinstance(opened := self._opening.result(), TunnelFailure):
                self.failure = opened
            else:
                self._pipe = opened
        if self._pipe is None or self.failure is not None:
            return []
        datagrams = self._pipe.receive(now, MAX_READ)
        while self._delayed and self._delayed[0][0] <= now + half_frame:
            self.send(heapq.heappop(self._delayed)[1])
        if self._pipe.is_dead(now):
            from .websocket import why_ended

            self.failure = why_ended(self._pipe)
        return [(data, now - half_frame) for data in datagrams]

    def send(self, data: bytes, delay: float = 0.0) -> None:
        if delay:
            heapq.heappush(self._delayed, (self._now + delay, data))
        elif self._pipe is not None:
            self._pipe.send(data, self._now)

    def close(self) -> None:
        while self._delayed:
            self.send(heapq.heappop(self._delayed)[1])
        self._opening.add_done_callback(_close_pipe)

    def _open(self, url: str) -> None:
        try:
            # Imported here, so that it costs no frame, and nothing at all where UDP works.
            from .websocket import open_pipe
        except ImportError as error:
            self._opening.set_result(TunnelFailure(f"A package is missing ({error}).", True))
        else:
            self._opening.set_result(open_pipe(url))


def _close_pipe(opening: Future[Pipe | TunnelFailure]) -> None:
    if not isinstance(opened := opening.result(), TunnelFailure):
        opened.close()
