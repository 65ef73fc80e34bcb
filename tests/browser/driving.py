"""A real Chromium, and the desktop programs that it plays with. `.ci/web` sets all of that up."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

from PIL import ImageGrab
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from tests.programs.running import PATIENCE, eventually

HOME = Path(os.environ["NETSYNC_WEB_HOME"])
WEB = "--web", "--web-pyodide", HOME / "pyodide"
# Seconds. With no graphics card and a busy machine, a page can take that long to start.
LOADING = 240
# How many times slower a match's clocks run where frames must come on time: enough for drawing
# with no graphics card, and more on a busy machine.
SLOWER = max(3, round(2 * os.getloadavg()[0] / os.cpu_count()))
SLOWING = Path(__file__).with_name("slowing.py").read_text()
FLAGS = (
    *("--headless", "--no-first-run", "--remote-debugging-port=0", "--no-proxy-server"),
    *("--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--ignore-certificate-errors",
    "--host-resolver-rules=MAP *.test 10.77.0.1",
)
_LOOK = """
import arcade, json, arcade_netsync as net
view = arcade.get_window().current_view
"""


class Chromium(contextlib.ExitStack):
    """One browser, with a new profile."""

    def __init__(self):
        super().__init__()
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this through .ci/web."
        profile = self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        command = [shutil.which("chromium"), *FLAGS, f"--user-data-dir={profile}"]
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        process = self.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self.callback(process.terminate)
        note = Path(profile, "DevToolsActivePort")
        self._port = int(eventually(lambda: note.exists() and note.read_text().split())[0])
        self._driver = self.enter_context(sync_playwright())
        self._connect()

    @contextlib.contextmanager
    def hiding(self, tab):
        """Put another tab in front. Playwright must let go, since it keeps every tab visible."""
        url = tab.page.url
        self.context.browser.close()
        [target] = [each for each in self._ask("GET", "list") if each["url"] == url]
        self._ask("PUT", "new?about:blank")
        question = {"id": 1, "method": "Runtime.evaluate"}
        question["params"] = {"expression": "document.hidden"}

        def is_hidden():
            with connect(target["webSocketDebuggerUrl"], proxy=None) as debugger:
                debugger.send(json.dumps(question))
                return json.loads(debugger.recv(PATIENCE))["result"]["result"]["value"]

        eventually(is_hidden)
        yield
        assert is_hidden()
        self._connect()
        tab.take(next(page for page in self.context.pages if page.url == url))

    def _connect(self):
        url = f"http://127.0.0.1:{self._port}"
        self.context = self._driver.chromium.connect_over_cdp(url).contexts[0]

    def _ask(self, method, what):
        with contextlib.closing(HTTPConnection("127.0.0.1", self._port, PATIENCE)) as connection:
            connection.request(method, f"/json/{what}")
            return json.load(connection.getresponse())


def link_of(host):
    return host.wait_for(r"Browsers join at (\S+)")[1]


def picture_of_desktop(env, name):
    (HOME / "pictures").mkdir(exist_ok=True)
    ImageGrab.grab(xdisplay=env["DISPLAY"]).save(HOME / "pictures" / f"{name}-desktop.png")


class Tab:
    """One tab. `errors` has what its console called errors, and `received` each download's size."""

    def __init__(self, browser, url, size=(800, 600)):
        self.errors, self.received, self._size = [], {}, size
        self.take(browser.context.new_page())
        self.page.goto(url)

    def take(self, page):
        self.page, self.keyboard, self.mouse = page, page.keyboard, page.mouse
        page.bring_to_front()
        page.set_default_timeout(LOADING * 1000)
        page.set_viewport_size({"width": self._size[0], "height": self._size[1]})
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        self._watch_downloads(page.context.new_cdp_session(page))

    @property
    def message(self):
        return self.page.text_content("#message")

    def ask_to_join(self, name, password=None):
        self.page.fill("#name", name)
        if password is not None:
            self.page.fill("#password", password)
        self.page.click("#join")

    def join(self, name, password=None):
        self.ask_to_join(name, password)
        self.wait_for_play()

    def wait_for_play(self):
        self.page.wait_for_function("() => panel.hidden || message.className == 'bad'", polling=200)
        assert self.page.is_hidden("#panel"), self.page.inner_text("#panel")

    def wait_for_message(self, words):
        self.until(lambda: words in self.message, LOADING)

    def run(self, code):
        """Python in the page, with the game's View as `view`."""
        program = "code => pyodide.runPython(code, {globals: window.scope ??= pyodide.toPy({})})"
        return self.page.evaluate(program, _LOOK + code)

    def look(self, expression):
        return json.loads(self.run(f"json.dumps({expression})"))

    def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, (self.message, self.errors)
            self.wait(0.1)
        return found

    def wait(self, seconds):
        self.page.wait_for_timeout(seconds * 1000)

    def slow_down(self):
        self.run(f"{SLOWING}\nslow_down({SLOWER})\nview.window._update_rate = {SLOWER} / 60")

    def point_at(self, x, y):
        """In the pixels of the game's window, from its bottom left."""
        box, (width, height) = self.page.locator("#stage canvas").bounding_box(), self.size
        across, down = x / width, 1 - y / height
        self.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])

    @property
    def size(self):
        return self.look("view.window.size")

    def picture(self, name):
        (HOME / "pictures").mkdir(exist_ok=True)
        self.page.screenshot(path=(file := HOME / "pictures" / f"{name}-browser.png"))
        return file

    def _watch_downloads(self, session):
        urls = {}

        def begin(event):
            urls[event["requestId"]] = event["request"]["url"]

        def finish(event):
            self.received[urls.get(event["requestId"], "")] = event["encodedDataLength"]

        session.on("Network.requestWillBeSent", begin)
        session.on("Network.loadingFinished", finish)
        session.send("Network.enable")
