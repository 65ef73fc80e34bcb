"""The one Pyodide that pages load, and a host's own copy of it."""

import json
from pathlib import Path

from .._errors import NetworkError

VERSION = "314.0.8"
DISTRIBUTION = f"https://cdn.jsdelivr.net/pyodide/v{VERSION}/full/"
# What pip is told, to choose wheels for that version.
PLATFORM = "pyemscripten_2026_0_wasm32"
PIP_OPTIONS = "--only-binary=:all:", "--python-version=3.14", f"--platform={PLATFORM}"
# What Arcade, pymunk and this library import of Pyodide's packages.
PACKAGES = "numpy", "pillow", "cffi", "msgpack", "attrs", "typing-extensions"
LOCK_FILE = "pyodide-lock.json"
CORE_FILES = "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", LOCK_FILE


def files_of_copy(folder: Path) -> list[Path]:
    """Those that a page needs, and no others. Raises NetworkError if one is missing."""
    try:
        if f'"{VERSION}"' not in (folder / CORE_FILES[0]).read_text("utf-8"):
            raise _refusal(folder, "it holds another version")
        packages = json.loads((folder / LOCK_FILE).read_bytes())["packages"]
        needed = list(PACKAGES)
        for name in needed:
            needed += [each for each in packages[name]["depends"] if each not in needed]
        names = [*CORE_FILES, *(Path(packages[name]["file_name"]).name for name in needed)]
    except OSError as error:
        raise _refusal(folder, f"{Path(error.filename).name} cannot be read there") from None
    except (ValueError, LookupError, TypeError):
        raise _refusal(folder, f"its {LOCK_FILE} is damaged") from None
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise _refusal(folder, f"it lacks {', '.join(missing)}")
    return [folder / name for name in names]


def _refusal(folder: Path, cause: str) -> NetworkError:
    return NetworkError(
        f"Cannot serve Pyodide from {folder}: {cause}. Unpack the full release of Pyodide "
        f"{VERSION}, and name the folder that has {LOCK_FILE} in it.",
        kind="cannot_host",
    )
