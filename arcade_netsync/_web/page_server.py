"""The TCP port for browsers. A thread answers requests for files, so that no tick does.

Each connection has one request. One for the match itself is handed on, unread.
"""

import asyncio
import contextlib
import logging
import socket
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from aiohttp import web

from .._transport.address import Address, household
from .._transport.pipe import send_at_once
from .downloads import Download
from .origins import Origins
from .pyodide import DISTRIBUTION

# Connections at once. A browser opens six, so this is a class that all begin together.
MAX_CONNECTIONS = 192
# Seconds: for a request to begin, and for its whole answer.
SILENCE, LONGEST_DOWNLOAD = 60.0, 600.0
# Seconds of rest after each connection, so that a flood leaves the interpreter to the match.
_REST = 0.002
# Bytes that wait in memory for one slow reader.
_CHUNK = 128 * 1024
_PLAY = b"GET /play "
# aiohttp logs each bad request, with which a stranger could fill the host's terminal.
_QUIET = logging.Logger("arcade_netsync.web", logging.CRITICAL)

_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'unsafe-eval' {DISTRIBUTION}; "
        f"connect-src 'self' ws: wss: {DISTRIBUTION}; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Vary": "Accept-Encoding",
}
_WRONG_NAME = "The game is not served under this name. Its host can allow that with --web-url.\n"


class PageServer:
    """Runs from when it is made until `close`. It owns `door`, a listening socket."""

    def __init__(
        self,
        door: socket.socket,
        downloads: Mapping[str, Download],
        origins: Origins,
        hand_on: Callable[[socket.socket, Address], None],
    ) -> None:
        self._door, self._downloads = door, downloads
        self._origins, self._hand_on = origins, hand_on
        # Each connection's household, the oldest first.
        self._visits: dict[asyncio.Task[None], str] = {}
        # Windows' default loop would tie each socket to itself, so that none could be handed on.
        self._loop = asyncio.SelectorEventLoop()
        # Compressing Pyodide can take seconds, in which connections must still be accepted.
        self._reader = ThreadPoolExecutor(1, "netsync-web-files")
        self._accepting = self._loop.create_task(self._accept())
        self._thread = threading.Thread(target=self._run, name="netsync-web", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._accepting.cancel)
        self._thread.join()

    def _run(self) -> None:
        with contextlib.closing(self._loop), self._reader, self._door:
            with contextlib.suppress(asyncio.CancelledError):
                self._loop.run_until_complete(self._accepting)
            while tasks := asyncio.all_tasks(self._loop):
                for task in tasks:
                    task.cancel()
                self._loop.run_until_complete(asyncio.wait(tasks))

    async def _accept(self) -> None:
        http = web.Server(self._answer, access_log=None, logger=_QUIET, lingering_time=0)
        self._door.setblocking(False)
        while True:
            with contextlib.suppress(OSError):  # The caller has gone, or no descriptor is left.
                stream, peer = await self._loop.sock_accept(self._door)
                self._make_room()
                visit = self._loop.create_task(self._visit(http, stream, peer))
                self._visits[visit] = household(peer)
                visit.add_done_callback(lambda done: self._visits.pop(done, None))
            await asyncio.sleep(_REST)

    def _make_room(self) -> None:
        """Whoever has the most connections loses their oldest."""
        if len(self._visits) >= MAX_CONNECTIONS:
            [(greediest, _)] = Counter(self._visits.values()).most_common(1)
            oldest = next(visit for visit, home in self._visits.items() if home == greediest)
            del self._visits[oldest]
            oldest.cancel()

    async def _visit(self, http: web.Server, stream: socket.socket, peer: Address) -> None:
        with contextlib.ExitStack() as ours, contextlib.suppress(OSError, asyncio.TimeoutError):
            ours.enter_context(stream)
            send_at_once(stream)
            is_for_match = await asyncio.wait_for(self._peek(stream), SILENCE) == _PLAY
            ours.pop_all()
            if is_for_match:
                return self._hand_on(stream, peer)
            await self._serve(http, stream)

    async def _serve(self, http: web.Server, stream: socket.socket) -> None:
        transport, _ = await self._loop.connect_accepted_socket(http, stream)
        deadline = self._loop.time() + LONGEST_DOWNLOAD
        try:
            # aiohttp closes the stream once the last byte has left.
            while stream.fileno() >= 0 and self._loop.time() < deadline:
                await asyncio.sleep(0.1)
        finally:
            if stream.fileno() >= 0:
                transport.abort()

    async def _peek(self, stream: socket.socket) -> bytes:
        """The request's first bytes, which stay unread."""
        readable = asyncio.Event()
        self._loop.add_reader(stream, readable.set)
        try:
            await readable.wait()
        finally:
            self._loop.remove_reader(stream)
        while (first := stream.recv(len(_PLAY), socket.MSG_PEEK)) and len(first) < len(_PLAY):
            await asyncio.sleep(0.1)
        return first

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if not self._origins.is_our_name(request.headers.get("Host", "")):
            return _refusal(403, _WRONG_NAME)
        download = self._downloads.get(request.path)
        if download is None or request.method not in ("GET", "HEAD"):
            return _refusal(404, "The game has no such file.\n")
        response = web.StreamResponse(headers={**_HEADERS, "Content-Type": download.type})
        keep = "max-age=31536000, immutable" if download.lasts else "no-store"
        response.headers["Cache-Control"] = keep
        zips = download.is_compressible and "gzip" in request.headers.get("Accept-Encoding", "")
        if zips:
            response.headers["Content-Encoding"] = "gzip"
        body = await self._loop.run_in_executor(self._reader, download.body, zips)
        response.content_length = len(body)
        response.force_close()
        await response.prepare(request)
        for start in range(0, len(body) if request.method == "GET" else 0, _CHUNK):
            await response.write(body[start : start + _CHUNK])
        return response


def _refusal(status: int, text: str) -> web.Response:
    response = web.Response(status=status, text=text, headers=_HEADERS)
    response.force_close()
    return response
