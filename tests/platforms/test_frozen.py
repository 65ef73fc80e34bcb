"""`hello.py`, packed by PyInstaller for a friend, plays with the same file run from source."""

import subprocess
import sys

from tests.programs.running import ROOT, eventually, spied, started

HELLO = ROOT / "docs" / "hello.py"
PLAYERS = "[sprite.position for sprite in view.manager.world.players]"


def freeze(folder):
    command = [sys.executable, "-m", "PyInstaller", HELLO]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return folder / "dist" / "hello" / "hello"


def started_frozen(program, *flags, env):
    become = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
    return started("-c", become, program, *flags, env=env, cwd=program.parent)


def walk_right(friend, author, env):
    """Hold a key in the frozen game's window until the author's screen shows it."""
    author.until(lambda players: len(players) == 2)
    search = ["xdotool", "search", "--onlyvisible", "--name", "Arena"]
    [window] = eventually(
        lambda: set(subprocess.check_output(search, env=env, text=True).split()) - {author.window}
    )
    friend.xdotool("windowfocus", "--sync", window, "keydown", "Right")
    author.until(lambda players: sorted(x > 500 for x, _ in players) == [False, True])
    friend.xdotool("keyup", "Right")


def test_a_frozen_game_hosts_and_joins_a_source_install(display, tmp_path):
    """One test for both ways round, because freezing takes most of a minute."""
    program = freeze(tmp_path)
    assert list(program.parent.glob("*/arcade/resources/assets/images/items/coinGold.png"))
    with (
        started_frozen(program, "--host", "127.0.0.1:0", env=display) as friend,
        spied(PLAYERS, HELLO, "--join", friend.address, env=display) as author,
    ):
        walk_right(friend, author, display)
    with (
        spied(PLAYERS, HELLO, "--host", "127.0.0.1:0", env=display) as author,
        started_frozen(program, "--join", author.address, env=display) as friend,
    ):
        walk_right(friend, author, display)
