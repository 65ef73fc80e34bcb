"""A real Chromium, and the desktop programs that it plays with. `.ci/web` sets all of that up."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from PIL import ImageGrab
from playwright.sync_api import sync_playwright

from tests.programs.running import eventually

HOME = Path(os.environ["NETSYNC_WEB_HOME"])
WEB = "--web", "--web-pyodide", HOME / "pyodide"
# Seconds. With no graphics card and a busy machine, a page can take that long to start.
LOADING = 240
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


@contextlib.contextmanager
def chromium():
    """Its tabs are not kept in front, as Playwright's own would be, so one can be hidden."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this through .ci/web."
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [shutil.which("chromium"), *FLAGS, f"--user-data-dir={profile}"]
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                note = Path(profile, "DevToolsActivePort")
                port = eventually(lambda: note.exists() and note.read_text().split())[0]
                with sync_playwright() as driver:
                    url = f"http://127.0.0.1:{port}"
                    yield driver.chromium.connect_over_cdp(url, no_defaults=True).contexts[0]
            finally:
                process.terminate()


def link_of(host):
    return host.wait_for(r"Browsers join at (\S+)")[1]


def picture_of_desktop(env, name):
    (HOME / "pictures").mkdir(exist_ok=True)
    ImageGrab.grab(xdisplay=env["DISPLAY"]).save(HOME / "pictures" / f"{name}-desktop.png")


class Tab:
    """One tab. `errors` has what its console called errors, and `received` each download's size."""

    def __init__(self, browser, url, size=(800, 600)):
        self.page = page = browser.new_page()
        self.errors, self.received = [], {}
        page.set_default_timeout(LOADING * 1000)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("console", lambda line: line.type == "warning" and print(line.text[:300]))
        self.keyboard, self.mouse = page.keyboard, page.mouse
        self._session = browser.new_cdp_session(page)
        self._watch_downloads(self._session)
        page.goto(url)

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

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, (self.page.inner_text("#panel"), self.errors)
            self.wait(0.1)
        return found

    def wait(self, seconds):
        self.page.wait_for_timeout(seconds * 1000)

    @contextlib.contextmanager
    def hidden(self):
        window = self._session.send("Browser.getWindowForTarget")["windowId"]
        for state in ("minimized", "normal"):
            bounds = {"windowId": window, "bounds": {"windowState": state}}
            self._session.send("Browser.setWindowBounds", bounds)
            is_hidden = state == "minimized"
            self.until(lambda wanted=is_hidden: self.page.evaluate("document.hidden") == wanted)
            if is_hidden:
                yield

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
