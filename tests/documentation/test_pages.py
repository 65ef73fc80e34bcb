"""Every Python block in the docs runs, or is an excerpt of a file that does."""

import re
from pathlib import Path

import pytest

import arcade_netsync as net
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


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"::: arcade_netsync\.(\w+)", page("reference/api.md"))
    assert sorted(listed) == sorted(net.__all__)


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
