"""Every Python block in the docs runs, or is an excerpt of a file that does."""

import re
import runpy
from pathlib import Path

import pytest

import arcade_netsync as net
from arcade_netsync._commands.flags import launcher_parser
from arcade_netsync._game.settings import Config

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCKS = [
    pytest.param(*found.groups(), id=f"{page.relative_to(ROOT)}:{number}")
    for page in PAGES
    for number, found in enumerate(
        re.finditer(r"(?:<!-- from (\S+) -->\n)?```python\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def bare(code):
    return "".join(f"\n{line.strip()}" for line in code.splitlines() if line.strip()) + "\n"


@pytest.mark.parametrize(("source", "code"), BLOCKS)
def test_a_block_runs_or_is_a_true_excerpt(source, code, tmp_path, monkeypatch):
    if source is None:
        assert "assert " in code
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(ROOT / "docs")
        exec(code, {"__name__": __name__})
        return
    rest = bare((ROOT / source).read_text("utf-8"))
    for part in re.split(r"^ *\.\.\.\n", code, flags=re.M):
        assert bare(part) in rest
        rest = rest[rest.index(bare(part)) + 1 :]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!http)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_every_page_is_in_the_index_and_in_the_sites_menu():
    names = {path.relative_to(ROOT / "docs").as_posix() for path in PAGES[1:]} - {"index.md"}
    assert names - set(re.findall(r"\]\(([^)#]+)", page("index.md"))) == set()
    assert names - set((ROOT / ".mkdocs.yml").read_text("utf-8").split()) == set()


def test_the_api_reference_says_what_the_docstrings_say():
    """If this fails, run `python docs/make_api.py`."""
    assert page("reference/api.md") == runpy.run_path(str(ROOT / "docs" / "make_api.py"))["page"]()


def test_the_api_reference_has_a_line_for_every_public_name():
    listed = set()
    for name in re.findall(r"^- `([\w.]+).*?`:\s+\S", page("reference/api.md"), re.M):
        if name.startswith("net."):
            outer, name = name.removeprefix("net."), ""
        listed.add(outer + name)
    surface = (Path(__file__).parent / "surface.txt").read_text().splitlines()
    names = {line.partition("(")[0] for line in surface if not line.startswith("Settings.")}
    assert names - listed == set()


def test_every_flag_is_listed():
    flags = set(re.findall(r"--[a-z-]+", launcher_parser(None, False).format_usage()))
    assert len(flags) > 10
    assert flags - set(re.findall(r"`(--[a-z-]+)", page("reference/settings.md"))) == set()


def test_every_setting_is_listed_with_its_default():
    rows = dict(
        re.findall(
            r"^\| `(\w+)` \| ([^|]+) \| (?:server|client|both|either) \|",
            page("reference/settings.md"),
            re.M,
        )
    )
    assert list(rows) == list(net.Settings.__annotations__)
    for name, text in rows.items():
        if isinstance(default := getattr(Config, name), int | float):
            assert text == (str(default) if isinstance(default, bool) else f"{default:g}")


def test_the_architecture_names_only_files_that_exist():
    files = [file.as_posix() for file in (ROOT / "arcade_netsync").rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", page("reference/architecture.md"))
    assert len(named) > 50
    assert [name for name in named if not any(f.endswith(f"/{name}") for f in files)] == []
