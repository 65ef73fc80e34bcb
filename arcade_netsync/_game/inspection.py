"""All that reads a game's bytecode or source. It serves three warnings, and nothing else.

None can be had from what happens at run time with no false alarm. A recipe that is dropped may be
one that the game chose among, a method that has not been called yet may still be, and a field
that no sprite has may come with the last boss.
"""

import ast
import dis
import enum
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

# The instruction that throws away the value of a statement.
_DISCARD = dis.opmap["POP_TOP"]
# With one of these, a game may call a method whose name is nowhere in the code that has loaded.
_INDIRECT = {"push_handlers", "set_handlers", "getattr", "import_module", "import"}


class Evidence(enum.IntEnum):
    """How sure the source makes it that a sprite will have some field."""

    NONE = enum.auto()
    # The name is a string or a keyword somewhere, so the game may pass it on.
    POSSIBLE = enum.auto()
    DECLARED = enum.auto()


def discards_result_of(frame: FrameType, code_id: int, call_offset: int) -> bool:
    """Whether the frame is at the instruction right after that call, and that is a discard."""
    if id(frame.f_code) != code_id or frame.f_lasti <= call_offset:
        return False
    # Every other byte is an instruction, or zero where Python keeps a cache.
    since = frame.f_code.co_code[call_offset + 2 : frame.f_lasti + 1 : 2]
    return list(since.lstrip(b"\0")) == [_DISCARD]


def never_called(world_class: type, methods: set[str]) -> set[str]:
    """Those that no code of the game can call, as far as that is sure."""
    try:
        trees = [ast.parse(file.read_bytes()) for file in _game_files(world_class)]
    except (OSError, SyntaxError, TypeError, ValueError):  # A frozen program has no source.
        return set()
    used = {name for tree in trees for name in _names_used(tree)}
    return methods - used if used.isdisjoint(_INDIRECT) else set()


def evidence_of_field(world_class: type, name: str) -> Evidence:
    try:
        sources = (file.read_bytes() for file in _game_files(world_class))
        trees = [ast.parse(each) for each in sources if name.removesuffix("()").encode() in each]
    except (OSError, SyntaxError, TypeError, ValueError):
        return Evidence.POSSIBLE
    return max((_evidence_in(tree, name) for tree in trees), default=Evidence.NONE)


def _evidence_in(tree: ast.AST, name: str) -> Evidence:
    found, waiting = Evidence.NONE, [(tree, Evidence.POSSIBLE)]
    while waiting:
        node, weight = waiting.pop()
        match node:
            case ast.Compare():
                continue
            case ast.Call(func=ast.Attribute(attr=called) | ast.Name(id=called)):
                if called == "on_change":
                    continue
                declares = called in ("ServerAuthoritative", "Predicted")
                weight = Evidence.DECLARED if declares else weight
            case ast.keyword(arg=text) | ast.Constant(value=text) if text == name:
                found = max(found, weight)
            case ast.ClassDef(name=text) if name == f"{text}()":  # What a component saves.
                found = Evidence.DECLARED
        waiting += ((child, weight) for child in ast.iter_child_nodes(node))
    return found


def _game_files(world_class: type) -> set[Path]:
    """The World's own package, and every loaded module that is not installed."""
    installed = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    own_packages = "__main__", world_class.__module__.partition(".")[0]
    files = {Path(inspect.getfile(world_class))}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        if file.suffix != ".py" or package == "arcade_netsync":
            continue
        in_packages = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
        is_installed = in_packages or any(map(file.is_relative_to, installed))
        if package in own_packages or not is_installed:
            files.add(file)
    return files


def _names_used(tree: ast.AST) -> Iterator[object]:
    """Attributes, variables and strings, and "import" for a module that may load later."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.Name(id=name) | ast.Constant(value=str(name)):
                yield name
            case ast.FunctionDef():
                if any(isinstance(each, ast.Import | ast.ImportFrom) for each in ast.walk(node)):
                    yield "import"
