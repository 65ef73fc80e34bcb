"""Finding the game's folder, and how its program starts, so that a page can start it likewise."""

import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from types import FrameType, ModuleType

from .._errors import NetworkError

_LAUNCHER = f"{__package__.rpartition('.')[0]}._commands.launcher"
_INSTALLED = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Start:
    """Where a game is, and what to run.

    Attributes:
        package: The name under which `folder` is imported, if it is a package.
        module: The name of `file`'s module. Empty for a script.
        function: What to call in that module. If empty, the file runs as the main program.
    """

    folder: Path
    package: str
    file: Path
    module: str = ""
    function: str = ""


def find_start(world_class: type) -> Start:
    """That of the program which called `run`. Without one, the World's own file is run."""
    home = sys.modules.get(world_class.__module__)
    world_file = _file_of(home)
    if home is None or world_file is None:
        raise NetworkError(
            f"Browsers need the game's source, and {world_class.__name__} is in no .py file.",
            kind="cannot_host",
        )
    callers = _callers_of_run()
    main = sys.modules["__main__"]
    script = None if main.__package__ else _file_of(main)
    if callers and script is not None and _holds(script.parent, world_file):
        return Start(script.parent, "", script)
    package, *inner = (home.__package__ or "").split(".")
    folder = world_file.parents[len(inner)]
    for frame in callers:
        module = sys.modules.get(frame.f_globals.get("__name__", ""))
        if module is None or vars(module) is not frame.f_globals:  # As a debugger's __main__.
            continue
        if (file := _file_of(module)) and _holds(folder, file):
            function = frame.f_code.co_name.replace("<module>", "")
            return Start(folder, package, file, _name_of(module, function), function)
    return Start(folder, package, world_file, _name_of(home, ""))


def _callers_of_run() -> list[FrameType]:
    """The outermost first. None unless `run` is running."""
    frames, frame = [], inspect.currentframe()
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    frames.reverse()
    names = [each.f_globals.get("__name__") for each in frames]
    return frames[: names.index(_LAUNCHER)] if _LAUNCHER in names else []


def _file_of(module: ModuleType | None) -> Path | None:
    file = Path(getattr(module, "__file__", None) or "")
    return file.resolve() if file.suffix in (".py", ".pyw") and file.is_file() else None


def _name_of(module: ModuleType, function: str) -> str:
    return module.__spec__.name if module.__spec__ and (module.__package__ or function) else ""


def _holds(folder: Path, file: Path) -> bool:
    """An environment in the game's folder is not part of the game."""
    return file.is_relative_to(folder) and _INSTALLED.isdisjoint(file.relative_to(folder).parts)
