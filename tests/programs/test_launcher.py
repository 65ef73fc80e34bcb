"""`run`, through `hello.py`, and `netsync-load`."""

import os
import signal
import sys

import pyglet
import pytest

from tests.programs.running import PATIENCE, spied, started

HELLO = "docs/hello.py"
PLAYERS = "[sprite.position for sprite in view.manager.world.players]"
NO_DISPLAY = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
LOAD = "-c", "from arcade_netsync._commands.load import main; main()"


def server(*flags):
    return started(HELLO, "--server", "127.0.0.1:0", *flags, env=NO_DISPLAY)


def test_hello_plays_alone_on_loopback(display):
    with spied(f"{PLAYERS}, view.manager.address", HELLO, env=display) as game:
        game.until(lambda state: state[0] == [[400, 300]])
        game.focus()
        game.xdotool("keydown", "Right")
        game.until(lambda state: state[0][0][0] > 500)
        assert game.state[1].startswith("127.0.0.1:")


EAGER = """
import arcade, arcade_netsync as net
from docs.hello import Arena, ArenaView

class Eager(ArenaView):
    def on_show_view(self):
        self.window.dispatch_event("on_key_press", arcade.key.RIGHT, 0)

net.run(Arena, Eager)
"""


def test_a_key_that_goes_down_before_the_first_frame_is_held(display, tmp_path):
    (tmp_path / "eager.py").write_text(EAGER)
    with spied(PLAYERS, tmp_path / "eager.py", env=display) as game:
        game.until(lambda players: players and players[0][0] > 400)


BRIEF = """
import sys; sys.path.insert(0, "docs")
import time, pyglet, arcade_netsync as net
from hello import Arena, ArenaView

class Brief(ArenaView):
    def on_update(self, delta_time):
        super().on_update(delta_time)
        if self.manager.connected:
            self.window.close()
            time.sleep(0.05)
            pyglet.clock.tick()  # What else was due in this frame.

net.run(Arena, Brief)
"""


def test_a_game_may_close_its_window_in_the_frame_that_changes_the_caption(display, tmp_path):
    (tmp_path / "brief.py").write_text(BRIEF)
    with started(tmp_path / "brief.py", env=display) as game:
        assert game.process.wait(PATIENCE) == 0, game.output


QUITTER = """
import sys; sys.path.insert(0, "docs")
import arcade, arcade_netsync as net
from hello import Arena, ArenaView

class Quitter(ArenaView):
    frames = 0

    def on_update(self, delta_time):
        super().on_update(delta_time)
        self.frames += 1
        if self.frames == 20:
            self.window.dispatch_event("on_key_press", arcade.key.ESCAPE, 0)

    def on_key_press(self, symbol, modifiers):
        arcade.close_window()

net.run(Arena, Quitter, menu=net.Menu(play_at_once=True))
"""


def test_escape_opens_no_menu_in_a_window_that_the_game_has_closed_with_it(display, tmp_path):
    (tmp_path / "quitter.py").write_text(QUITTER)
    with started(tmp_path / "quitter.py", env=display) as game:
        assert game.process.wait(PATIENCE) == 0, game.output


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_hello_joins_a_server_which_says_goodbye_on_a_signal(display, stop):
    flags = "--name", "Ada", "--lag", "150", "--jitter", "20", "--loss", "5"
    with (
        server() as host,
        spied(PLAYERS, HELLO, "--join", host.address, *flags, env=display) as game,
    ):
        game.until(lambda players: players == [[400, 300]])
        host.wait_for("'Ada' joined from 127.0.0.1")
        host.process.send_signal(stop)
        assert host.process.wait(PATIENCE) == 0
        assert game.process.wait(PATIENCE) == 1
        assert game.output.count("The server has shut down.") == 1
        assert "Traceback" not in game.output + host.output


SIGNALLED = """
import ctypes, signal, arcade_netsync as net
from docs.hello import Arena, ArenaView

class Signalled(ArenaView):
    sent = False

    def on_update(self, delta_time):
        super().on_update(delta_time)
        if self.manager.connected and not self.sent:
            self.sent = True
            {action}

net.run(Arena, Signalled)
"""


@pytest.mark.parametrize(
    "action",
    [
        "ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()",
        "ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))()",
        "while True: signal.raise_signal(signal.SIGTERM)",
        pytest.param(
            "while True: signal.raise_signal(signal.SIGINT)",
            marks=pytest.mark.skipif(
                pyglet.version.startswith("3."), reason="pyglet 3 takes Ctrl-C for itself"
            ),
        ),
    ],
)
def test_a_signal_ends_a_window_from_a_callback_of_c_or_a_loop(display, tmp_path, action):
    (tmp_path / "signalled.py").write_text(SIGNALLED.format(action=action))
    with started(tmp_path / "signalled.py", env={**display, "PYTHONPATH": "."}) as game:
        assert game.process.wait(PATIENCE / 3) == 0
        assert "Traceback" not in game.output


def test_a_port_in_use_ends_with_one_line():
    with server() as first, started(HELLO, "--server", first.address, env=NO_DISPLAY) as second:
        assert second.process.wait(PATIENCE) == 1
        assert len(second.output.splitlines()) == 1
        assert "is already in use" in second.output


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--lag", "fast"], "not a number from 0 to 5000"),
        (["--join", "a:b"], "must be a number"),
        (["--join", ""], "Joining needs the server's address"),
        (["--play", "absent"], "Cannot read absent"),
        (["--server", "127.0.0.1:0", "--key-file", "README.md"], "is not a server key"),
    ],
)
def test_a_bad_flag_is_explained(flags, complaint):
    with started(HELLO, *flags, env=NO_DISPLAY) as game:
        assert game.process.wait(PATIENCE) != 0
        assert complaint in game.output
        assert "Traceback" not in game.output


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_load_command_reports_and_the_server_prints_its_status():
    with server("--password", "pw") as host:
        flags = HELLO, host.address, "--bots", "3", "--seconds"
        with started(*LOAD, *flags, "1", env=NO_DISPLAY) as load:
            assert load.process.wait(PATIENCE) == 1
            assert "x The server needs a password." in load.output
        with started(*LOAD, *flags, "50", "--password", "pw", env=NO_DISPLAY) as load:
            load.wait_for("3/3 connected")
            host.wait_for(r"players 3, tick load \d+%, out [\d.]+ kB/s")
            load.process.terminate()
            assert load.process.wait(PATIENCE) == 0
            assert "3 of 3 bots were connected" in load.output
