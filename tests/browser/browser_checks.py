"""Real games in a real browser. `.ci/web` runs these, and the ordinary suite does not."""

import contextlib
import math
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import arcade
import arcade_netsync_demo
import pytest
from arcade_netsync_demo.rules import Shooter
from PIL import Image

import arcade_netsync as net
from arcade_netsync._web.start import Start
from tests.browser import timing
from tests.browser.driving import LOADING, SLOWER, WEB, Chromium, Tab, link_of, picture_of_desktop
from tests.programs.running import ROOT, spied, started

# The program that pip installs. `demo_in_turns` serves the demo as `-m` would.
DEMO_COMMAND = Path(sys.executable).with_name("netsync-demo")
SLOWED = "-m", "tests.browser.slowing", SLOWER
ME = "view.manager.world.net.me.id"
PLACE = "view.manager.world.net.player.position"
CORRECTIONS = "view.manager.stats.corrections"
UNDRAWN = "view.window.remove_handler('on_draw', view.on_draw)"
LAGGY = "view.manager.link = net.Link(rtt=0.15)"


@pytest.fixture(scope="module")
def running_chromium():
    print(f"\nWhere a match is slowed, it is by {SLOWER} times.")
    with Chromium() as chromium:
        yield chromium


@pytest.fixture
def browser(running_chromium, monkeypatch):
    monkeypatch.setattr("tests.programs.running.PATIENCE", LOADING)
    yield running_chromium
    for page in running_chromium.context.pages:
        if page.url.startswith("http"):
            page.close()


def hold(tab, key, condition):
    tab.keyboard.down(key)
    tab.until(condition)
    tab.keyboard.up(key)


def megabytes(tab):
    sizes, tab.received = tab.received, {}
    return sum(sizes.values()) / 1e6


def test_hello_beside_a_desktop_player_through_a_hidden_tab_and_a_reload(browser, display):
    seen = "[each.position for each in view.manager.world.players]"
    with spied(seen, "docs/hello.py", "--host", *WEB, "--password", "pw", env=display) as host:
        tab = Tab(browser, link_of(host), size=(1000, 600))
        assert link_of(host) == "http://10.77.0.1:7780/"
        tab.until(lambda: 0 < float(tab.page.get_attribute("#progress", "value") or 0) < 1)
        tab.picture("loading")
        tab.ask_to_join("Ada", "wrong")
        tab.wait_for_message("Wrong password.")
        tab.join("Ada", "pw")
        print(f"\nhello.py, first visit: {megabytes(tab):.1f} MB")
        box = tab.page.locator("#stage canvas").bounding_box()
        assert box == {"x": 100, "y": 0, "width": 800, "height": 600}

        hold(tab, "ArrowLeft", lambda: tab.look(PLACE)[0] < 350)
        host.focus()
        host.xdotool("keydown", "Up", "sleep", 0.4, "keyup", "Up")
        tab.until(lambda: tab.look(seen) == host.state and host.state[0][1] > 300)
        picture = Image.open(tab.picture("hello")).convert("RGB")
        picture_of_desktop(display, "hello")
        for x, y in host.state:
            assert picture.getpixel((100 + x, 600 - y)) == (0, 255, 255)

        seat = tab.look(f"[{ME}, {PLACE}]")
        with browser.hiding(tab):
            time.sleep(20)  # Longer than the server waits for a silent client.
        assert tab.look(f"[{ME}, {PLACE}]") == seat and "'Ada' left" not in host.output

        tab.page.reload()
        tab.wait_for_play()
        print(f"hello.py, second visit: {(again := megabytes(tab)):.3f} MB")
        assert tab.look(f"[{ME}, {PLACE}]") == seat
        assert again < 0.1

        host.process.send_signal(signal.SIGTERM)
        tab.wait_for_message("The server has shut down.")
        tab.picture("ended")
        assert tab.errors == []


# Notes for each click whether its ray crosses the bot's body, a circle, where that is drawn.
WATCH_CLICKS = """
from pymunk import Vec2d
clicks = []
def on_mouse_press(x, y, *_):
    start = Vec2d(*view.game.net.player.position)
    direction, to_bot = (Vec2d(x, y) - start).normalized(), view.game.players[0].position - start
    clicks.append(abs(direction.cross(to_bot)) < 24)
view.window.push_handlers(on_mouse_press=on_mouse_press)
"""


def test_the_tutorials_shots_hit_as_they_are_seen(browser, display):
    in_menu = "view._panel._details.text if hasattr(view, '_panel')"
    scores = f"{in_menu} else [each.score for each in view.game.players]"
    env = {**display, "PYTHONPATH": str(ROOT / "docs/tutorial")}
    with spied(scores, *SLOWED, "docs/tutorial/step8.py", "--host", *WEB, env=env) as host:
        host.focus()
        host.xdotool("keydown", "a", "sleep", 0.6 * SLOWER, "keyup", "a")
        tab = Tab(browser, link_of(host), size=(600, 450))
        tab.join("Ada")
        tab.slow_down()
        tab.run(f"{LAGGY}\n{WATCH_CLICKS}")
        tab.wait(2 * SLOWER)
        hits = []
        while len(hits) < 16:
            before, (x, y) = tab.look("[view.game.net.player.score, view.game.players[0].position]")
            tab.mouse.click(0.75 * (x + (0, 12, -12, 40)[len(hits) % 4]), 0.75 * (600 - y))
            if not hits:
                tab.picture("tutorial")
                picture_of_desktop(display, "tutorial")
            tick = tab.look("view.game.tick")
            tab.until(lambda tick=tick: tab.look("view.game.tick") > tick + 36)
            hits.append(tab.look("view.game.net.player.score") > before)
        seen = tab.look("clicks")
        agreeing = sum(one == other for one, other in zip(hits, seen, strict=True))
        print(f"\nTutorial at 150 ms: {agreeing} of {len(hits)} shots as seen, {sum(hits)} hits")
        assert hits == seen and 3 <= sum(hits) < len(hits)
        host.until(lambda state: state[-1] == sum(hits))
        host.xdotool("key", "Escape")
        host.until(lambda state: link_of(host) in state)
        tab.wait(SLOWER / 3)
        picture_of_desktop(display, "menu")
        assert tab.errors == []


def test_the_demo_beside_a_desktop_player(browser, display):
    hurt = "any(each.health < 100 for each in view.manager.world.tanks)"
    heard = f"[[each.text for each in view.scene.notices], {hurt}]"
    flags = "--host", "--bots", 0, "--name", "Bob", *WEB
    with spied(heard, *SLOWED, DEMO_COMMAND, *flags, env=display) as host:
        tab = Tab(browser, link_of(host), size=(900, 600))
        tab.join("Ada")
        tab.slow_down()
        print(f"\nThe demo, first visit: {megabytes(tab):.1f} MB")
        assert tab.size == [900, 600]
        tab.keyboard.press("Enter")
        tab.keyboard.type("Hi <b>")
        tab.keyboard.press("Enter")
        host.wait_for("Ada: Hi <b>")

        # They start in opposite corners. Along the far wall nothing stands between them.
        other = "view.manager.world.tanks[0].position"
        hold(tab, "w" if tab.look(other)[1] > 360 else "s", lambda: _is_level(tab, other))
        tab.point_at(*tab.look(f"view.camera.project({other})")[:2])
        tab.mouse.down()
        host.until(lambda state: state[1])
        tab.picture("demo")
        picture_of_desktop(display, "demo")
        tab.mouse.up()

        tab.page.set_viewport_size({"width": 400, "height": 400})
        tab.until(lambda: tab.size == [800, 800])
        assert tab.page.locator("#stage canvas").bounding_box()["width"] == 400
        tab.keyboard.press("Escape")
        tab.page.click("#leave")
        tab.wait_for_message("You have left the match.")
        host.wait_for("'Ada' left\n")
        assert tab.errors == []


def _is_level(tab, other):
    return abs(tab.look(f"{PLACE}[1] - {other}[1]")) < 15


@contextlib.contextmanager
def demo_in_turns(browser, monkeypatch):
    """A server and a page at 150 ms. The test updates both, so a busy machine makes none late."""
    demo = Path(arcade_netsync_demo.__file__).parent
    start = Start(demo, "arcade_netsync_demo", demo / "__main__.py", "arcade_netsync_demo.__main__")
    monkeypatch.setattr("arcade_netsync._web.website.find_start", lambda world: start)
    with net.NetworkManager.serve(Shooter, web=True, web_pyodide=WEB[-1]) as server:
        tab = Tab(browser, server.web_url)
        tab.ask_to_join("Ada")
        tab.until(lambda: server.update(1 / 60) or tab.page.is_hidden("#panel"), LOADING)
        tab.run(f"{LAGGY}\n{UNDRAWN}\nview.window._dispatch_updates = lambda delta_time: None")
        yield server, tab


def test_alone_among_the_demos_crates_it_is_hardly_corrected(browser, monkeypatch):
    crates = "[each.body.position for each in view.manager.world.crates]"
    monkeypatch.setattr(Shooter, "bots", 0)
    with demo_in_turns(browser, monkeypatch) as (server, tab):

        def play(seconds):
            for _ in range(round(30 * seconds)):
                tab.run("view.on_update(1 / 60); view.on_update(1 / 60)")
                server.update(1 / 30)

        play(4)
        first, here, before = tab.look(f"[{crates}, {PLACE}, {CORRECTIONS}]")
        nearest = sorted(range(len(first)), key=lambda each: math.dist(first[each], here))
        for step in range(150):
            (x, y), places = tab.look(f"[{PLACE}, {crates}]")
            goal = places[nearest[step // 25]]
            keys = ["ad"[goal[0] > x], "sw"[goal[1] > y]]
            for key in keys:
                tab.keyboard.down(key)
            play(0.2)
            for key in keys:
                tab.keyboard.up(key)
        last, after, latest = tab.look(f"[{crates}, {CORRECTIONS}, str(view.manager.stats)]")
        moved = sum(one != other for one, other in zip(first, last, strict=True))
        print(f"\n30 s at 150 ms, {moved} crates pushed: {after - before} corrections")
        assert moved >= 3 and after - before <= 3, latest
        assert tab.errors == []


def test_the_demos_update_is_within_three_times_the_desktops(browser, monkeypatch):
    """Two guests of one match with three bots. They and the server take turns, a tick at a time."""
    with (
        demo_in_turns(browser, monkeypatch) as (server, tab),
        net.NetworkManager.join(Shooter, server.address, link=net.Link(rtt=0.15)) as desktop,
    ):
        tab.run(f"{Path(timing.__file__).read_text()}\nwatch = Stopwatch(view.manager)")
        watch = timing.Stopwatch(desktop)
        for seconds in (15, 20):  # The first run lets the browser compile what is hot.
            tab.run("watch.spans.clear()")
            watch.spans.clear()
            for _ in range(60 * seconds):
                tab.run("watch.frame()")
                server.update(1 / 60)
                watch.frame()
        ours, theirs = tab.look("watch.summary()"), watch.summary()
        for name in ours:
            times = f"{1000 * ours[name]:.2f} ms against {1000 * theirs[name]:.2f}"
            print(f"\nThe demo's update, {name}: {times}, or {ours[name] / theirs[name]:.2f} times")
        assert tab.look("view.manager.connected") and desktop.connected
        assert ours["mean"] <= 3 * theirs["mean"]


@contextlib.contextmanager
def nginx(folder):
    """With the lines that the docs give."""
    location = re.search(
        r"```nginx\n(.*?)```", (ROOT / "docs/reference/security.md").read_text(), re.S
    )[1]
    key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"
    certify = "openssl", "req", "-x509", *key, "-subj", "/CN=play.test", "-out", "cert.pem"
    subprocess.run(certify, cwd=folder, check=True, capture_output=True)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{
                listen 443 ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
                {location}
            }}
        }}""")
    command = "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.terminate()


def test_events_sound_and_endings_behind_tls(browser, tmp_path):
    public = "--web-url", "https://play.test/tanks/"
    program = "tests/browser/probe.py", "--server", WEB[0], "127.0.0.1:7780", *WEB[1:], *public
    with nginx(tmp_path), started(*program) as host:
        tab = Tab(browser, link_of(host))
        tab.join("<i>Ada</i>")
        assert tab.page.title() == "<b>Probe</b>"
        assert "from a browser at 10.77.0.1" in host.output

        tab.point_at(100, 250)
        tab.mouse.down(button="right")
        tab.mouse.up(button="right")
        tab.mouse.wheel(0, -120)
        tab.keyboard.down("KeyW")
        tab.keyboard.down("Shift")
        tab.keyboard.up("KeyW")
        tab.keyboard.up("Shift")
        tab.keyboard.press("Tab")
        key = arcade.key
        assert tab.look("view.events") == [
            ["click", 100, 250, arcade.MOUSE_BUTTON_RIGHT],
            *(["press", key.W], ["press", key.LSHIFT], ["release", key.W], ["release", key.LSHIFT]),
            *(["press", key.TAB], ["release", key.TAB]),
        ]
        on_server = "[view.manager.world.scrolled, view.manager.world.aim]"
        tab.until(lambda: tab.look(on_server) == [1, [100, 250]])

        tab.keyboard.press("p")
        tab.until(lambda: tab.look("view.ended") == 1)
        assert tab.look("view.sound.source.audio_buffer.duration") > 0
        tab.keyboard.press("l")
        tab.until(lambda: tab.look("view.ended") > 3)
        tab.run("view.playing.pause(); view.playing.play(); arcade.stop_sound(view.playing)")

        tab.keyboard.press("x")
        tab.wait_for_message("<img src=x> <i>Ada</i>")
        assert tab.errors == []

        tab.page.click("#again")
        tab.join("Ada")
        tab.keyboard.press("b")
        tab.wait_for_message("The game has stopped. ValueError: a fault of the game's")
        tab.picture("fault")
        host.wait_for("'Ada' left\n")


def test_another_sites_page_cannot_join_and_a_missing_pyodide_is_explained(browser, tmp_path):
    (tmp_path / "index.html").write_text("Another site")
    other_site = "-m", "http.server", "-d", tmp_path, 7781
    with started("docs/hello.py", "--server", *WEB) as host, started(*other_site) as site:
        site.wait_for("Serving")
        opens = """url => new Promise(done => {
            const socket = new WebSocket(url);
            socket.onopen = () => done(true);
            socket.onerror = () => done(false);
        })"""
        play = link_of(host).replace("http", "ws") + "play"
        assert not Tab(browser, "http://other.test:7781/").page.evaluate(opens, play)
        host.wait_for("A page from 'http://other.test:7781' was not let in")
        assert Tab(browser, link_of(host) + "match.json").page.evaluate(opens, play)

        tab = Tab(browser, "about:blank")
        tab.page.route("**/pyodide.mjs", lambda route: route.abort())
        tab.page.goto(link_of(host))
        tab.wait_for_message("could not be loaded from 10.77.0.1:7780")
