"""The ready-made menu, in real windows. Those that host or search do so in the lab."""

import os
import re
import signal

import pytest

import arcade_netsync as net
from tests.connecting.lab import RELAY
from tests.programs.running import PATIENCE, ROOT, eventually, spied, started

STEP_8 = ROOT / "docs" / "tutorial" / "step8.py"
SEEN = """{
    "menu": hasattr(view, "ui"),
    "size": view.window.size,
    "places": {
        getattr(w, "text", ""): (w.center_x, view.window.height - w.center_y)
        for w in (view.ui.walk_widgets() if hasattr(view, "ui") else ())
    },
    "players": hasattr(view, "manager") and {
        net.owner(each).name: each.position
        for each in view.manager.world.players if net.owner(each)
    },
}"""
SMALL_GAME = """
import sys; sys.path.insert(0, "docs")
import arcade, arcade_netsync as net
from hello import Arena, ArenaView

class View(ArenaView):
    def on_key_press(self, symbol, modifiers):
        if symbol == arcade.key.Q:
            self.manager.close()

net.run(Arena, View, size=(640, 360), menu=True)
"""
GAME_WITH_OVERLAY = """
import arcade, arcade_netsync as net

class View(arcade.View):
    def __init__(self, manager):
        super().__init__()
        self.manager = manager

    def on_draw(self):
        net.draw_overlay(self.manager)

net.run(net.World, View, size=(300, 400))
"""


class Player:
    """Someone at a window, who goes by the words on it."""

    def __init__(self, program):
        self.program, self.until, self.xdotool = program, program.until, program.xdotool

    def sees(self, pattern):
        def found(state):
            return next((text for text in state["places"] if re.search(pattern, text)), None)

        return self.until(found)

    def click(self, pattern, beside=0):
        self.program.focus()
        text = self.sees(pattern)
        x, y = self.program.state["places"][text]
        self.program.point(x + beside, y)
        self.xdotool("click", "1")

    def fill(self, caption, text):
        self.click(f"^{caption}$", beside=250)
        self.xdotool("type", text)
        self.sees(re.escape(text))

    def press(self, *keys):
        self.program.focus()
        self.xdotool("key", *keys)

    def walks(self, key, until):
        """A key that goes down in a match's very first frame is missed, so press it again."""

        def step():
            self.xdotool("keydown", key, "sleep", "0.3", "keyup", key)
            return until()

        eventually(step)

    def plays_with(self, *names):
        self.until(lambda state: state["players"] and set(names) <= set(state["players"]))


def open_step_8(lab, machine, display, *flags, left=0):
    env = {**display, "PYTHONPATH": os.pathsep.join([str(STEP_8.parent), str(ROOT)])}
    program = lab.python(machine, "-m", "tests.programs.spy", SEEN, STEP_8, *flags, env=env)
    program.xdotool("windowmove", program.window, left, 0)
    return Player(program)


def test_two_homes_host_and_join_by_a_copied_code(lab, display):
    lab = lab("cone", "symmetric", delay=10)
    lab.relay()
    ada = open_step_8(lab, "a", display, "--relay", RELAY, "--name", "Ada")
    bob = open_step_8(lab, "b", display, left=800)
    ada.click("^Host$")
    code = ada.sees(r"^\w{5}-\w{5}$")
    ada.click("^Copy$")
    ada.sees("Copied")
    ada.click("Start playing")
    bob.fill("Your name", "Bob")
    bob.fill("Relay", RELAY)
    bob.press("Tab", "ctrl+v")
    bob.sees(code)
    bob.press("Return")
    bob.plays_with("Ada", "Bob")
    x = bob.program.state["players"]["Bob"][0]
    ada.plays_with("Ada", "Bob")
    bob.walks("d", until=lambda: ada.program.state["players"]["Bob"][0] > x + 50)
    ada.press("Escape")
    ada.sees(code)
    ada.click("^Quit$")
    assert ada.program.process.wait(PATIENCE) == 0
    bob.sees("The server has shut down.")
    bob.click("^Join$")
    bob.sees("No such code")


def test_a_saved_match_is_continued_and_then_set_aside(lab, display, tmp_path):
    lab, file = lab("cone", "cone"), tmp_path / "game.save"
    ada = open_step_8(lab, "a", display, "--name", "Ada", "--save", file)
    ada.click("^Play alone$")
    ada.plays_with("Ada")
    start = ada.program.state["players"]["Ada"][0]
    ada.walks("d", until=lambda: ada.program.state["players"]["Ada"][0] > start + 50)
    ada.press("Escape")
    ada.click("^Quit$")
    assert ada.program.process.wait(PATIENCE) == 0
    ada = open_step_8(lab, "a", display, "--name", "Ada", "--save", file)
    ada.sees("Host the saved match")
    ada.click("^Continue$")
    ada.plays_with("Ada")
    assert ada.program.state["players"]["Ada"][0] > start + 50
    ada.press("Escape")
    ada.click("^Start over$")
    ada.sees("kept as game.save.2")
    ada.sees("^Play alone$")
    assert not file.exists()


def test_the_overlay_says_which_way_is_in_use(lab, display, tmp_path):
    def open_game(machine, *flags):
        seen = "view.manager._overlay._path.text, view.manager.code"
        return lab.python(machine, "-m", "tests.programs.spy", seen, game, *flags, env=display)

    lab, game = lab("cone", "no-udp"), tmp_path / "game.py"
    game.write_text(GAME_WITH_OVERLAY)
    lab.relay()
    host = open_game("a", "--host", "--relay", RELAY)
    code = host.until(lambda state: state[1])
    assert host.state[0] == "path: UDP, direct"
    guest = open_game("b", "--join", f"{code}@{RELAY}")
    guest.until(lambda state: state[0] == "path: WebSocket tunnel")
    host.until(lambda state: state[0] == "path: UDP, through the relay")


def test_a_game_on_the_local_network_is_picked_from_the_list(lab, display):
    lab = lab("cone", "cone")
    ada = open_step_8(lab, "a", display, "--name", "Ada", "--password", "sesame")
    bob = open_step_8(lab, "a2", display, "--name", "Bob", left=800)
    ada.click("List my match: no")
    ada.click("Open a port: no")
    ada.sees("Open a port: yes")
    ada.click("^Host$")
    ada.sees("Turn on UPnP")
    ada.sees("^192.168.1.2:7777$")
    bob.click("^Find games$")
    bob.click(r"Ada's game \(1/64, password\)")
    bob.sees("needs a password")
    bob.xdotool("type", "sesam\r")
    bob.sees("Wrong password.")
    bob.xdotool("type", "e\r")
    bob.plays_with("Ada", "Bob")


def test_the_docs_own_menu_hosts_finds_and_joins(lab, display):
    lab, seen = (
        lab("cone", "cone"),
        "view.label.text if hasattr(view, 'label') else len(view.manager.world.players)",
    )
    env = {**display, "PYTHONPATH": os.pathsep.join([str(ROOT / "docs"), str(ROOT)])}
    ada, bob = (
        Player(lab.python(name, "-m", "tests.programs.spy", seen, "docs/own_menu.py", env=env))
        for name in ("a", "a2")
    )
    bob.until(lambda text: text)
    ada.press("h")
    ada.until(lambda players: players == 1)
    bob.until(lambda text: "1: Hello (1 playing)" in text)
    bob.press("1")
    bob.until(lambda players: players == 2)


def test_the_menu_makes_room_in_a_small_window_and_returns_when_a_match_ends(display, tmp_path):
    (tmp_path / "game.py").write_text(SMALL_GAME)
    with spied(SEEN, tmp_path / "game.py", env=display) as program:
        player = Player(program)
        player.click("Play alone")
        # A window that grows as it opens can miss a click in its first frame.
        player.until(lambda state: not state["menu"] or player.xdotool("click", "1", "sleep", "1"))
        player.until(lambda state: state["players"] and state["size"] == [640, 360])
        player.press("Escape")
        player.until(lambda state: state["menu"] and state["size"] == [750, 540])
        player.xdotool("keydown", "Right", "sleep", "0.3", "keyup", "Right", "key", "Escape")
        assert list(player.until(lambda state: state["players"]).values()) == [[400, 300]]
        player.walks("Up", until=lambda: program.state["players"]["Player 1"][1] > 300)
        player.press("q")
        player.until(lambda state: state["menu"])
        with started("docs/hello.py", "--server", "127.0.0.1:0") as server:
            player.fill("Code or address", server.address)
            player.click("^Join$")
            player.until(lambda state: state["players"])
            server.process.send_signal(signal.SIGTERM)
            player.sees("The server has shut down.")
        assert "Traceback" not in program.output


def test_a_menu_that_is_misused_says_how():
    with pytest.raises(net.UsageError, match="no parentheses"):
        net.Menu(buttons={"Credits": None})
    with pytest.raises(net.UsageError, match=r"Pass this Menu to net\.run"):
        net.Menu().show()
    with pytest.raises(net.UsageError, match="menu must be True, False or"):
        net.run(net.World, None, menu=net.Menu)
