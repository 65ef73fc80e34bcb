"""What Python asks of the page. `_web/page/page.js` is the other side."""

from collections.abc import Sequence
from typing import Any, Protocol


class JsSocket(Protocol):
    """A WebSocket to the host."""

    def take(self) -> Any:
        """What has arrived, as a JavaScript array of buffers."""

    def send(self, data: bytes) -> None: ...

    def close(self) -> None: ...


class Page(Protocol):
    """The document around the canvas. All that it is given stays text."""

    host: str
    port: int
    # This browser's identity on this site, as hexadecimal digits.
    secret: str
    start: Sequence[str]

    def open_socket(self) -> JsSocket: ...

    def show_title(self, title: str) -> None: ...

    def show_status(self, status: str) -> None: ...

    def show_ending(self, words: str, kind: str) -> None: ...

    def show_menu(self) -> None: ...
