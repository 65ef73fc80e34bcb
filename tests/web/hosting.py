"""A game that is served on loopback, and guests who do what a page does, with no browser."""

import contextlib
import http.client
import importlib
import io
import json
import socket
import sys
import time
import zipfile

from websockets.client import ClientProtocol
from websockets.uri import parse_uri

import arcade_netsync as net
from arcade_netsync._game.rules import Rules
from arcade_netsync._game.settings import Config
from arcade_netsync._transport.identity import Identity
from arcade_netsync._transport.page_network import PageNetwork
from arcade_netsync._transport.pipe import QUIET, Pipe, send_at_once
from tests.programs.running import PATIENCE, ROOT

FRAME = 1 / 60


@contextlib.contextmanager
def write_game(folder, files):
    """`hello.py` as `my_game.py`, with any lines that `files` has for it. Yields its World."""
    source = (ROOT / "docs/hello.py").read_text() + files.get("my_game.py", "")
    for name, data in {**files, "my_game.py": source}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield importlib.import_module("my_game").Arena
    finally:
        sys.path.remove(str(folder))
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(folder)):
                del sys.modules[name]


class PageSocket:
    """A `Tunnel` with a browser's headers."""

    failure = None

    def __init__(self, port, origin=None, headers=None):
        protocol = ClientProtocol(parse_uri(f"ws://127.0.0.1:{port}/play"), logger=QUIET)
        request = protocol.connect()
        origin = f"http://127.0.0.1:{port}" if origin is None else origin
        for name, value in {"Origin": origin, **(headers or {})}.items():
            request.headers.pop(name, None)
            if value:
                request.headers[name] = value
        protocol.send_request(request)
        send_at_once(stream := socket.create_connection(("127.0.0.1", port), PATIENCE))
        self.pipe, self.now = Pipe(stream, protocol), 0.0
        self.pipe.flush()

    def receive(self, now):
        self.now = now
        return [(data, now) for data in self.pipe.receive(now, 1 << 18)]

    def send(self, data, delay=0.0):
        self.pipe.send(data, self.now)

    def close(self):
        self.pipe.close()


class Hosted(contextlib.ExitStack):
    """A server and its guests. They run only in `run` and `until`."""

    def __init__(self, world, settings):
        super().__init__()
        self.world, self.guests, self.sockets = world, [], []
        settings = {"web": ":0", **settings}
        self.server = self.enter_context(net.NetworkManager.serve(world, "127.0.0.1:0", **settings))
        self.port = self.server._serving.website.port

    @property
    def peers(self):
        return self.server.world.net.peers

    def get(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as to:
            to.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
            response = to.getresponse()
            response.body = response.read()
            return response

    @property
    def facts(self):
        return json.loads(self.get("/match.json").body)

    def names_in(self, archive):
        return sorted(zipfile.ZipFile(io.BytesIO(self.get(f"/{archive['url']}").body)).namelist())

    @property
    def game_files(self):
        return self.names_in(self.facts["game"])

    def open_socket(self, origin=None, headers=None):
        self.sockets.append(opened := PageSocket(self.port, origin, headers))
        self.callback(opened.close)
        return opened

    def answer_to(self, origin=None, headers=None):
        """The status that a request for a WebSocket gets."""
        opened = self.open_socket(origin, headers)
        self.until(lambda: opened.receive(0) or opened.pipe.greeting)
        return int(opened.pipe.greeting.split()[1])

    def browser(self, secret=None, headers=None, **settings):
        network = PageNetwork(lambda: self.open_socket(headers=headers))
        identity = Identity(secret, lasting=True) if secret else Identity()
        parts = Rules(self.world), Config.of(settings), network, ("127.0.0.1", self.port)
        return self._settled(net.NetworkManager._join(*parts, identity=identity))

    def desktop(self, **settings):
        return self._settled(net.NetworkManager.join(self.world, self.server.address, **settings))

    def freeze(self, guest):
        """As when its page is reloaded: it says no goodbye."""
        self.guests.remove(guest)

    def run(self, seconds, step=FRAME):
        for _ in range(round(seconds / step)):
            for manager in (self.server, *self.guests):
                manager.update(step)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            self.run(FRAME)
            time.sleep(0.003)  # The thread that accepts connections needs real time.

    def _settled(self, guest):
        self.guests.append(self.enter_context(guest))
        self.until(lambda: guest.status != "connecting")
        return guest
