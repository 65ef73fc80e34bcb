"""The browser's own WebSocket, as a `Tunnel`."""

import heapq

from .page import JsSocket


class BrowserTunnel:
    """A browser never says why a WebSocket failed, so this one only falls silent."""

    failure = None

    def __init__(self, socket: JsSocket) -> None:
        self._socket = socket
        self._now = 0.0
        self._delayed: list[tuple[float, bytes]] = []

    def receive(self, now: float) -> list[tuple[bytes, float]]:
        # On average a datagram has waited half a frame.
        half_frame, self._now = min(now - self._now, 0.1) / 2, now
        while self._delayed and self._delayed[0][0] <= now + half_frame:
            self._socket.send(heapq.heappop(self._delayed)[1])
        return [(each.to_bytes(), now - half_frame) for each in self._socket.take() or ()]

    def send(self, data: bytes, delay: float = 0.0) -> None:
        if delay:
            heapq.heappush(self._delayed, (self._now + delay, data))
        else:
            self._socket.send(data)

    def close(self) -> None:
        for _, data in sorted(self._delayed):
            self._socket.send(data)
        self._socket.close()
