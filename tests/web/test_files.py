"""What a browser can download, and what it cannot."""

import gzip
import json
import os
import shutil
import socket

import pytest

import arcade_netsync as net
from arcade_netsync._web import game_files, page_server, pyodide
from tests.programs.running import ROOT

PINNED = ROOT / "tests/tools"


def test_what_the_game_imports_or_names_is_served_and_shown_and_nothing_else(host, caplog):
    lines = """
import helpers.maths
def later():
    from levels import second
    return "art/hero.png", "boom", f"walk{1}.png", f"{1}.png", "town.tmx", "words.txt"
"""
    served = {
        "my_game.py": lines,
        "helpers/__init__.py": "",
        "helpers/maths.py": "from . import more",
        "helpers/more.py": "",
        "levels/second.py": "",
        "art/hero.png": "",
        "art/deep/Villain.PNG": "",
        "boom.wav": "",
        "walk7.png": "",
        "words.txt": "",
        "town.tmx": '<tileset source="sets/grass.tsx"/>',
        "sets/grass.tsx": '<image source="../grass.png"/>',
        "grass.png": "",
    }
    others = ["homework.py", "selfie.png", "boom.txt", "photos/hero.png", "art/notes.docx"]
    match = host(served | dict.fromkeys(others, ""))
    assert match.game_files == sorted(served)
    assert [name for name in served if os.path.basename(name) not in caplog.text] == []
    assert "plain HTTP" in caplog.text and match.server.web_url in caplog.text
    assert match.facts["start"] == ["my_game.py", "", ""]


def test_keys_saves_recordings_and_dot_files_are_kept_back_even_if_named(host, tmp_path):
    private = {
        "data/a.txt": (PINNED / "format-1.key").read_bytes(),
        "data/b.txt": (PINNED / "format-1.identity").read_bytes(),
        "data/c.txt": (PINNED / "format-1.identity").read_text().upper().encode("utf-16"),
        "data/d.json": (ROOT / "tests/saving/format-1.save").read_bytes(),
        "data/e.png": (PINNED / "format-3.netsync").read_bytes(),
        "data/.env.txt": "",
        "data/.git/logo.png": "",
        "data/env/pyvenv.cfg": "",
        "data/env/lib.py": "",
        ".secret.json": "",
        "../outside.png": "",
    }
    names = f"NAMES = {[*private, 'match.json', 'game.csv', 'server.txt']}"
    folder = tmp_path / "game"
    match = host(
        {"my_game.py": names, "data/ok.png": "", **private},
        save=folder / "match.json",
        record=folder / "game.csv",
        key_file=folder / "server.txt",
    )
    assert match.game_files == ["data/ok.png", "my_game.py"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_links_lead_neither_out_of_the_folder_nor_to_a_dot_file(host, tmp_path):
    (art := tmp_path / "game/art").mkdir(parents=True)
    (art / "out.png").symlink_to(tmp_path / "elsewhere/photo.png")
    (art / "folder").symlink_to(tmp_path / "elsewhere")
    (art / "dotted.txt").symlink_to(art / ".hidden.txt")
    (art / "loop").symlink_to(art)
    os.mkfifo(art / "pipe.wav")
    files = {"my_game.py": "ART = 'art'", "../elsewhere/photo.png": "", "art/.hidden.txt": ""}
    assert host(files).game_files == ["my_game.py"]


def test_no_url_reaches_a_file(host):
    match = host({".env": "hush", "../outside.txt": "hush"})
    samples = "/" + match.facts["samples"]["url"]
    paths = ["/my_game.py", "/.env", "/../outside.txt", "/%2e%2e/outside.txt", "//etc/passwd"]
    paths += [f"{samples}arcade/resources/assets/../../__init__.py", "/..\\outside.txt", "/%00"]
    assert {match.get(path).status for path in paths} == {404}
    assert match.get("/", "POST").status == 404


@pytest.mark.parametrize(
    ("files", "warned"),
    [
        ({"my_game.py": "PASSWORD = 'move'"}, "my_game.py"),
        ({"my_game.py": "FILE = 'options.toml'", "options.toml": "word = move"}, "options.toml"),
        ({}, None),  # A method has that name.
    ],
)
def test_a_password_in_what_is_served_gets_a_warning(host, caplog, files, warned):
    match = host(files, password="move")
    assert ("password is written" in caplog.text) is bool(warned)
    assert f"is written in {warned}," in caplog.text or not warned
    assert match.facts["needsPassword"] and b'"move"' not in match.get("/match.json").body


def test_a_game_that_is_too_large_is_refused(host, monkeypatch):
    monkeypatch.setattr(game_files, "MAX_BYTES", 10_000)
    with pytest.raises(net.NetworkError, match="too large for browsers: with music.ogg"):
        host({"my_game.py": "TUNE = 'music.ogg'", "music.ogg": bytes(20_000)})


def test_sample_art_is_left_out_of_the_first_download_but_can_be_fetched(host):
    match = host({"my_game.py": "COIN = ':resources:images/items/coinGold.png'"})
    facts, coin = match.facts, "arcade/resources/assets/images/items/coinGold.png"
    engine = match.names_in(facts["libraries"][0])
    assert "arcade_netsync/_browser/startup.py" in engine and "arcade/VERSION" in engine
    assert [name for name in engine if "resources/assets" in name or ".pyc" in name] == []
    assert facts["samples"]["likely"] == [coin]
    assert match.get(f"/{facts['samples']['url']}{coin}").body.startswith(b"\x89PNG")


def test_large_files_are_cached_under_names_that_change_with_them(host, tmp_path):
    first, same = host(), host()
    assert first.facts["game"] == same.facts["game"] != host({"my_game.py": "#"}).facts["game"]
    assert "immutable" in first.get("/" + first.facts["game"]["url"]).headers["Cache-Control"]
    assert first.get("/match.json").headers["Cache-Control"] == "no-store"


def test_the_page_cannot_be_framed_and_holds_no_title(host):
    match = host(listed="<script>alert(1)</script>")
    page = match.get("/", Accept_Encoding="gzip")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert gzip.decompress(page.body) == (ROOT / "arcade_netsync/_web/page/index.html").read_bytes()
    assert match.facts["title"] == "<script>alert(1)</script>"
    assert match.facts["pyodide"]["url"] == pyodide.DISTRIBUTION


def test_a_download_that_nobody_reads_holds_up_nothing_and_makes_room(host, monkeypatch):
    monkeypatch.setattr(page_server, "MAX_CONNECTIONS", 4)
    match = host()
    url = match.facts["libraries"][0]["url"]
    for number in range(12):
        stream = match.enter_context(socket.create_connection(("127.0.0.1", match.port), 5))
        request = f"GET /{url} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        stream.sendall([request, b"GE", b""][number % 3])
    assert match.get("/").status == 200
    assert match.browser().connected


@pytest.fixture
def copy(tmp_path):
    """A folder that is laid out as Pyodide's."""
    (folder := tmp_path / "pyodide").mkdir()
    needs = {name: [] for name in (*pyodide.PACKAGES, "six", "scipy")} | {"attrs": ["six"]}
    packages = {name: {"file_name": f"{name}.whl", "depends": on} for name, on in needs.items()}
    for name in (*pyodide.CORE_FILES, *(f"{name}.whl" for name in needs), "diary.txt"):
        (folder / name).write_text(f'"{pyodide.VERSION}"')
    (folder / pyodide.LOCK_FILE).write_text(json.dumps({"packages": packages}))
    return folder


def test_of_a_copy_of_pyodide_only_what_a_page_needs_is_served(host, copy):
    match = host(web_pyodide=copy)
    url = "/" + match.facts["pyodide"]["url"]
    assert match.get(url + "pyodide.asm.wasm").headers["Content-Type"] == "application/wasm"
    found = [match.get(url + name).status for name in ("six.whl", "scipy.whl", "diary.txt")]
    assert found == [200, 404, 404]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda folder: (folder / "six.whl").unlink(), "it lacks six.whl"),
        (lambda folder: (folder / "pyodide.mjs").write_text('"0.1.0"'), "another version"),
        (lambda folder: (folder / pyodide.LOCK_FILE).write_text("[]"), "is damaged"),
        (shutil.rmtree, "pyodide.mjs cannot be read"),
    ],
)
def test_a_wrong_copy_of_pyodide_is_explained(host, copy, damage, words):
    damage(copy)
    with pytest.raises(net.NetworkError, match=words):
        host(web_pyodide=copy)
