"""No module imports itself through others, not even for type checking or inside a function."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_there_is_no_import_circle():
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts): file
        for file in (ROOT / "arcade_netsync").rglob("*.py")
    }
    imports = {name: set() for name in files}
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                module = resolve_name(relative, name.rpartition(".")[0])
                for alias in node.names:
                    options = f"{module}.{alias.name}", module, f"{module}.__init__"
                    imports[name].update([each for each in options if each in files][:1])
    assert "arcade_netsync._game.world" in imports["arcade_netsync._app.manager"]
    graphlib.TopologicalSorter(imports).prepare()  # Raises CycleError, which lists the circle.
