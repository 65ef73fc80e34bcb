"""The flags, the extra, and how a page starts the game's own program."""

import json
import os
import re
import subprocess
import sys

import pytest

import arcade_netsync as net
from arcade_netsync._web import engine, pyodide
from tests.programs.running import PATIENCE, ROOT


def python(*arguments, cwd=ROOT, **variables):
    command, env = [sys.executable, *map(str, arguments)], {**os.environ, **variables}
    options = {"capture_output": True, "text": True, "timeout": PATIENCE}
    return subprocess.run(command, cwd=cwd, env=env, **options)


def test_without_the_extra_the_line_to_install_is_given(monkeypatch):
    monkeypatch.setitem(engine.VERSIONS, "arcade", "9.9")
    monkeypatch.setattr(sys, "argv", ["game", "--server", "127.0.0.1:0", "--web"])
    with pytest.raises(SystemExit, match=r'pip install "arcade-netsync\[web\]"'):
        net.run(net.World, None)


def test_the_extra_pins_what_the_code_expects():
    pins = (ROOT / "pyproject.toml").read_text().partition("\nweb = ")[2].partition("\n")[0]
    assert all(f'"{name}=={version}"' in pins for name, version in engine.VERSIONS.items())


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--web", "--web needs --host or --server"),
        ("--join 127.0.0.1:1 --web", "--web needs --host or --server"),
        ("--server --web-url https://a.example", "need --web"),
        ("--server --web 99999", "from 0 to 65535"),
        ("--server --web --web-url a.example", "web_url is like"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(monkeypatch, capsys, flags, words):
    monkeypatch.setattr(sys, "argv", ["game", *flags.split()])
    with pytest.raises(SystemExit):
        net.run(net.World, None)
    assert words in capsys.readouterr().err


def test_a_wheel_that_cannot_be_fetched_is_explained(monkeypatch, tmp_path):
    (tmp_path / engine.PYMUNK_WHEEL).write_text("not the real one")
    refusal = subprocess.CompletedProcess([], 1, b"", b"Retrying\nERROR: no index\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: refusal)
    with pytest.raises(net.NetworkError, match=r"\(ERROR: no index\).*pip download"):
        engine.fetch_pymunk(tmp_path)


def test_a_guest_needs_none_of_the_packages_that_a_browser_lacks():
    missing = "OpenSSL cryptography filelock platformdirs zstandard ifaddr websockets truststore"
    program = f"""
import sys
sys.modules.update(dict.fromkeys("{missing} aiohttp async_upnp_client ssl".split()))
import arcade_netsync as net
from arcade_netsync._game.rules import Rules
from arcade_netsync._game.settings import Config
from arcade_netsync._transport.page_network import PageNetwork

class Tunnel:
    receive = lambda *_: []
    send = lambda self, data, delay: print(data)

guest = net.NetworkManager._join(Rules(net.World), Config(), PageNetwork(Tunnel), ("host", 80))
guest.update(0.02)
"""
    done = python("-c", program)
    assert (done.stdout, done.stderr) == ("b'\\x16'\n", "")


# Stands in for the server, and prints where it would have a page start.
RULES = """
import json, arcade_netsync as net
from arcade_netsync._web.start import find_start

class Game(net.World):
    pass

def report(*_, **__):
    start = find_start(Game)
    names = start.folder.name, start.package, start.file.name, start.module, start.function
    print(json.dumps(names))
    raise SystemExit

net.NetworkManager.serve = report

def main():
    net.run(Game, None)

if __name__ == "__main__":
    main()
"""


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("pack/rules.py", ["pack", "", "rules.py", "", ""]),
        ("play.py", ["project", "", "play.py", "", ""]),
        ("-m pack.rules", ["pack", "pack", "rules.py", "pack.rules", ""]),
        ("bin/command", ["pack", "pack", "rules.py", "pack.rules", "main"]),
        ("server.py", ["pack", "pack", "rules.py", "pack.rules", ""]),
    ],
)
def test_a_page_starts_the_game_as_the_host_did(tmp_path, command, start):
    calls = "import pack.rules\npack.rules.main()"
    files = {"pack/__init__.py": "", "pack/rules.py": RULES, "play.py": calls, "bin/command": calls}
    files["server.py"] = "import pack.rules\npack.rules.report()"
    folder = tmp_path / "project"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    path = os.pathsep.join(map(str, (folder, ROOT)))
    done = python(*command.split(), "--server", cwd=folder, PYTHONPATH=path)
    assert json.loads(done.stdout or "null") == start, done.stderr


def test_the_demo_imports_only_what_a_page_has():
    sources = "".join(file.read_text("utf-8") for file in (ROOT / "demo").rglob("*.py"))
    imported = set(re.findall(r"(?m)^(?:import|from) (\w+)", sources))
    assert imported - sys.stdlib_module_names <= {*engine.PACKAGES, *pyodide.PACKAGES, "pymunk"}
