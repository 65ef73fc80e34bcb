"""Writes reference/api.md from the library's docstrings: `python docs/make_api.py`."""

import inspect
import operator
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arcade_netsync as net

PAGE = Path(__file__).parent / "reference" / "api.md"
OPENING = """# API reference

These names, from `import arcade_netsync as net`, are the whole public API. The constructors of
classes that only the library makes, such as `Peer`, are not part of it.
`help(net.World)` says more about any of them.

<!-- make_api.py writes this page from the docstrings. Change those, and run it. -->
"""
GROUPS = {
    "The rules": "prefab on_server on_client on_change effect on_absent on_return Recipe "
    "World WorldNet Peer Timer",
    "Sprites": "attach owner teleport zone field Predicted Interpolated Extrapolated "
    "ServerAuthoritative LagCompensated Interest Appearance Zone Component",
    "Controls": "Input axis held pressed pointer choice wheel",
    "Collisions and rewinding": "check_for_collision check_for_collision_with_list "
    "check_for_collision_with_lists Past Hit",
    "Running": "run Settings Menu NetworkManager LocalPlayer Playback GameFinder FoundGame",
    "Testing and seeing": "draw_overlay testing.Match Link Stats Correction Features",
    "Errors": "NetsyncError UsageError RecordingError NetworkError",
}
# Their constructors are not public.
MADE_BY_THE_LIBRARY = (
    "Correction FoundGame Hit LocalPlayer NetworkManager Past Peer Playback Recipe Stats Timer "
    "WorldNet"
)
WIDTH = 100


def summary(thing: Any) -> str:
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split())


def section(thing: Any, title: str) -> dict[str, str]:
    """The entries under a docstring's "Args" or "Attributes"."""
    found = re.search(rf"^{title}:\n((?:    .*\n?)+)", inspect.getdoc(thing), re.M)
    entries = re.findall(r"^    (\S+): (.*(?:\n {8}.*)*)", found[1] if found else "", re.M)
    return {name: " ".join(text.split()) for name, text in entries}


def parameters(function: Any) -> str:
    plain = [
        each.replace(annotation=inspect.Parameter.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(plain)).replace(str(1 / 60), "1/60")


def bullet(name: str, text: str, depth: int = 0) -> str:
    indent = "    " * depth
    # The name is kept whole, so that a search finds it.
    whole = f"`{name}`:".replace(" ", "\0")
    lines = textwrap.fill(
        f"{whole} {text}",
        WIDTH,
        initial_indent=f"{indent}- ",
        subsequent_indent=f"{indent}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace("\0", " ")


def entry(name: str, thing: Any, is_called: bool) -> Iterator[str]:
    yield bullet(name + parameters(thing) if is_called else name, summary(thing))
    for argument, text in section(thing, "Args").items():
        yield bullet(argument, text, depth=1)


def members(kind: type) -> Iterator[str]:
    attributes = section(kind, "Attributes")
    for name, text in attributes.items():
        yield bullet(f".{name}", text)
    for name, value in vars(kind).items():
        if not name.startswith("_") and name not in attributes:
            member = getattr(kind, name)
            if inspect.isroutine(member) or isinstance(value, property):
                yield from entry(f".{name}", member, callable(member))


def lines_for(name: str) -> Iterator[str]:
    thing = operator.attrgetter(name)(net)
    if thing is net.Settings:
        yield bullet("net.Settings", "The type of [the settings](settings.md).")
        return
    has_constructor = inspect.isfunction(vars(thing).get("__init__"))
    is_built = has_constructor and name not in MADE_BY_THE_LIBRARY.split()
    own = list(members(thing)) if inspect.isclass(thing) else []
    if own:
        yield f"\n### {thing.__name__}\n"
    yield from entry(f"net.{name}", thing, is_built or inspect.isfunction(thing))
    yield from own


def page() -> str:
    lines = [OPENING.rstrip()]
    for title, names in GROUPS.items():
        lines.append(f"\n## {title}\n")
        for name in names.split():
            lines.extend(lines_for(name))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
