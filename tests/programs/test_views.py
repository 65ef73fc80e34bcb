"""A match behind Views that do not update it, and `--two`."""

import re
import subprocess

import pytest

import arcade_netsync as net
from docs.hello import Arena
from tests.programs.running import PATIENCE, eventually, spied, started

GAME = """
import sys; sys.path.insert(0, "docs")
import arcade, arcade_netsync as net
from hello import Arena, ArenaView

update, frames = net.NetworkManager.update, []

def counted(manager, delta_time):
    if manager.world.net.me is not None and delta_time:
        frames.append(arcade.clock.GLOBAL_CLOCK.ticks)
        assert frames[-2:] != frames[-1:] * 2, "updated twice in a frame"
    update(manager, delta_time)

net.NetworkManager.update = counted

class Still(ArenaView):
    def on_update(self, delta_time):
        pass

    def on_key_press(self, symbol, modifiers):
        self.window.show_view(VIEWS[chr(symbol)](self.manager))

class Playing(Still):
    on_update = ArenaView.on_update

class Drawing(Still):
    def on_draw(self):
        self.manager.update(self.window.delta_time)

class Tiring(Still):
    left = 5

    def on_update(self, delta_time):
        self.left -= 1
        if self.left > 0:
            self.manager.update(delta_time)

VIEWS = {"s": Still, "p": Playing, "d": Drawing, "t": Tiring}
net.run(Arena, Playing, size=(200, 200))
"""
SEEN = """{
    "view": type(view).__name__,
    "players": len(view.manager.world.players),
    "tick": view.manager.world.tick,
    "time": view.window.time,
}"""


@pytest.fixture
def game(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    return tmp_path / "game.py"


def show(program, name):
    program.until(lambda state: state["players"])
    program.focus()
    program.xdotool("key", name[0].lower())
    program.until(lambda state: state["view"] == name)


def ticks_in_a_second(program):
    before = program.state
    after = program.until(lambda state: state["time"] > before["time"] + 1 and state)
    return (after["tick"] - before["tick"]) / (after["time"] - before["time"])


def test_a_match_goes_on_behind_any_view_of_a_host_or_a_guest(display, game):
    with (
        spied(SEEN, game, "--host", "127.0.0.1:0", env=display) as host,
        spied(SEEN, game, "--join", host.address, env=display) as guest,
    ):
        guest.until(lambda state: state["players"] == 2)
        show(guest, "Still")
        for name in "Still", "Drawing", "Tiring", "Playing":
            show(host, name)
            assert 30 < ticks_in_a_second(guest) < 90


@pytest.mark.parametrize("flags", [[], ["--host", "127.0.0.1:0"]])
def test_a_game_with_nobody_else_stops_behind_its_pause_screen(display, game, flags):
    with spied(SEEN, game, *flags, env=display) as player:
        show(player, "Still")
        assert ticks_in_a_second(player) == 0
        show(player, "Playing")
        assert ticks_in_a_second(player) > 0


def test_a_friend_can_join_a_host_who_waits_behind_a_pause_screen(display, game):
    with spied(SEEN, game, "--host", "127.0.0.1:0", env=display) as host:
        show(host, "Still")
        with net.NetworkManager.join(Arena, host.address) as friend:
            eventually(
                lambda: friend.update(0.05) or len(friend.world.players) == 2 or friend.error
            )
            assert friend.error is None


PAIR = """
import sys; sys.path.insert(0, "docs")
import argparse, os, arcade_netsync as net
from hello import Arena, ArenaView

parser = argparse.ArgumentParser(add_help=False)
parser.add_argument("--level")

class Telling(ArenaView):
    told = False

    def on_update(self, delta_time):
        super().on_update(delta_time)
        manager, window = self.manager, self.window
        if len(manager.world.players) == 2 and "..." not in window.caption and not self.told:
            self.told = True
            rtt, level = manager.link and manager.link.rtt, parser.parse_known_args()[0].level
            print(f"{window.caption}: {os.getpid()} {window.get_location()[0]} {rtt} {level}")

    def on_key_press(self, symbol, modifiers):
        self.window.close()

net.run(Arena, Telling, size=(300, 200), parser=parser, menu=True)
"""


def has_ended(process_id):
    state = subprocess.run(["ps", "-o", "stat=", "-p", process_id], capture_output=True).stdout
    return state[:1] in (b"", b"Z")


@pytest.mark.parametrize(
    ("flags", "rtt", "ending"),
    [([], "0.15", "host"), (["--lag", "0"], "0.0", "guest"), (["--lag", "80"], "0.08", "kill")],
)
def test_two_opens_a_host_and_a_guest_that_close_together(display, tmp_path, flags, rtt, ending):
    (tmp_path / "pair.py").write_text(PAIR)
    flags = *flags, "--level", "3", "--record", tmp_path / "match"
    with started(
        tmp_path / "pair.py", "--two", *flags, env=display | {"PYTHONUNBUFFERED": "1"}
    ) as two:
        _, left, *host = two.wait_for(r"\(host\): (.*)\n")[1].split()
        guest_id, right, *guest = two.wait_for(r"\(guest, \d+ ms\): (.*)\n")[1].split()
        assert (host, guest) == (["None", "3"], [rtt, "3"])
        assert int(right) >= int(left) + 300
        if ending == "kill":
            two.process.kill()
        else:
            two.xdotool("search", "--onlyvisible", "--name", ending, "windowfocus", "--sync")
            two.xdotool("key", "q")
            assert two.process.wait(PATIENCE) == 0
        eventually(lambda: has_ended(guest_id))
        assert not re.search("Traceback|shut down|Lost", two.output)


FORGETFUL = """
import sys; sys.path.insert(0, "docs")
import random, arcade_netsync as net
from hello import Arena, ArenaView

class Shaky(Arena):
    def move(self, sprite, controls, dt):
        sprite.center_x += random.random()

net.run(Shaky, ArenaView, size=(300, 200))
"""


def test_two_checks_determinism(display, tmp_path):
    (tmp_path / "shaky.py").write_text(FORGETFUL)
    with started(tmp_path / "shaky.py", "--two", env=display) as two:
        assert two.process.wait(PATIENCE) == 1
        assert "UsageError" in two.output


def test_two_is_a_mode_of_its_own():
    with started("docs/hello.py", "--two", "--join", "127.0.0.1") as two:
        assert two.process.wait(PATIENCE) == 2
        assert "--two hosts and joins by itself" in two.output
