"""Imports run one way: between modules, and between the folders that the architecture lists."""

import ast
import graphlib
import re
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Nothing in the package imports these. Installed scripts do.
OLD_ENTRY_POINTS = {"arcade_netsync._app.load", "arcade_netsync._app.relay_command"}


def imports():
    """What each module imports of the package, for type checking and inside functions too."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts): file
        for file in (ROOT / "arcade_netsync").rglob("*.py")
    }
    found = {name: set() for name in files}
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                module = resolve_name(relative, name.rpartition(".")[0])
                for alias in node.names:
                    inner = f"{module}.{alias.name}"
                    options = inner, f"{inner}.__init__", module, f"{module}.__init__"
                    found[name].update([each for each in options if each in files][:1])
    assert "arcade_netsync._game.world" in found["arcade_netsync._app.manager"]
    return found


def folder_of(module):
    return "/".join(module.split(".")[1:-1])


def test_there_is_no_import_circle():
    graphlib.TopologicalSorter(imports()).prepare()  # Raises CycleError, which lists the circle.


def test_each_folder_imports_only_those_above_it_in_the_architecture():
    page = (ROOT / "docs" / "reference" / "architecture.md").read_text("utf-8")
    table = page[page.index("## Folders") :].split("\n## ")[0]
    order = re.findall(r"^\| `([\w/]+)` \|", table, re.M)
    used = {}
    for module, others in imports().items():
        if module not in OLD_ENTRY_POINTS:
            used.setdefault(folder_of(module), set()).update(map(folder_of, others))
    del used[""]
    assert sorted(order) == sorted(name for name in used if "pyinstaller" not in name)
    upward = [
        (name, other)
        for name in order
        for other in used[name] - {""}
        if order.index(other) > order.index(name)
    ]
    assert upward == []


def test_the_server_and_the_client_know_nothing_of_each_other():
    sides = {
        (module.split(".")[1], other.split(".")[1])
        for module, others in imports().items()
        for other in others
    }
    assert not sides & {("_server", "_client"), ("_client", "_server")}


def test_no_two_classes_have_one_name():
    names = Counter(
        name
        for file in (ROOT / "arcade_netsync").rglob("*.py")
        for name in re.findall(r"^class (\w+)", file.read_text("utf-8"), re.M)
    )
    assert [name for name, count in names.items() if count > 1] == []
