"""What a browser needs besides Pyodide and the game: Arcade, pymunk and this library.

What is pure Python comes from this machine's own install, so both sides run the same code.
"""

import functools
import hashlib
import importlib.metadata
import importlib.util
import io
import logging
import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from .._errors import NetworkError, printable
from . import pyodide

log = logging.getLogger("arcade_netsync")

# The `web` extra pins the same. `_browser` mends faults of just this Arcade.
VERSIONS = {"arcade": "4.0.0.dev8", "pymunk": "7.4.0"}
# The library needs no platformdirs there, but a game may ask it where to save, as the demo does.
PACKAGES = "arcade", "pyglet", "pytiled_parser", "arcade_netsync", "platformdirs"
# Pyodide's distribution has no pymunk, so the host gets this wheel and serves it.
PYMUNK_WHEEL = f"pymunk-{VERSIONS['pymunk']}-cp314-cp314-{pyodide.PLATFORM}.whl"
PYMUNK_SHA256 = "d8f36df8d680d67ec2662b011e575f6a9ee2c816432e98c069adaa2d714b2586"
# Seconds that pip may take for its 240 kB.
_PIP_TIMEOUT = 60
# Arcade's sample art, sounds and fonts, of which a page fetches only those that the game opens.
_SAMPLES = "arcade/resources/assets", "arcade/resources/system/fonts"
# What cannot run in a browser, or is never imported.
_LEFT_OUT = (
    *("arcade/lib", "arcade/examples", "arcade/__pyinstaller", "arcade_netsync/_web/page"),
    *(f"pyglet/libs/{system}" for system in ("darwin", "egl", "linux", "win32")),
)


def require_extra() -> None:
    """Raises NetworkError, with the line to install, unless this machine can serve browsers."""
    if getattr(sys, "frozen", False):
        raise NetworkError(
            "A packed program cannot serve browsers, since they need the game's source. "
            "Host from the .py file.",
            kind="cannot_host",
        )
    for package, wanted in VERSIONS.items():
        if (found := importlib.metadata.version(package)) != wanted:
            raise NetworkError(
                f"Serving browsers needs {package} {wanted}, and this is {found}. "
                'Install it with: pip install "arcade-netsync[web]"',
                kind="cannot_host",
            )


@functools.cache
def code_archive() -> bytes:
    found = (each for name in PACKAGES for each in _files_in(name, (*_LEFT_OUT, *_SAMPLES)))
    return zipped({name: file.read_bytes() for name, file in found})


def samples() -> dict[str, Path]:
    """By their names in the archive, which leaves them out."""
    return dict(each for folder in _SAMPLES for each in _files_in(folder, ()))


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes, so a browser's cache outlasts the host's restart."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name in sorted(files):
            writer.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def pymunk_wheel(folder: Path | None) -> bytes:
    """From that folder, or else from the user's cache, to which pip fetches it once."""
    if folder is not None and _is_pymunk(folder / PYMUNK_WHEEL):
        return (folder / PYMUNK_WHEEL).read_bytes()
    import platformdirs

    cache = platformdirs.user_cache_path("arcade_netsync", appauthor=False)
    return fetch_pymunk(cache).read_bytes()


def fetch_pymunk(folder: Path) -> Path:
    if _is_pymunk(wheel := folder / PYMUNK_WHEEL):
        return wheel
    log.warning("Fetching pymunk for browsers with pip. This happens only once.")
    arguments = "download", "--no-deps", *pyodide.PIP_OPTIONS, f"pymunk=={VERSIONS['pymunk']}"
    command = [sys.executable, "-m", "pip", *arguments, "--retries=1", "--dest", str(folder)]
    try:
        wheel.unlink(missing_ok=True)
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PIP_TIMEOUT
        )
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = said if done.returncode else "its checksum is not the expected one"
    except subprocess.TimeoutExpired:
        cause = "no answer"
    except OSError as error:
        cause = str(error)
    if not _is_pymunk(wheel):
        raise NetworkError(
            f"Browsers need {PYMUNK_WHEEL}, which pip could not fetch ({printable(cause, 200)}). "
            f'Where there is internet, run "pip {" ".join(arguments)}", and copy it to {folder}.',
            kind="cannot_host",
        )
    return wheel


def _is_pymunk(file: Path) -> bool:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest() == PYMUNK_SHA256
    except OSError:
        return False


def _files_in(folder: str, left_out: tuple[str, ...]) -> Iterator[tuple[str, Path]]:
    """`folder` starts with a package's name. That is not imported: Arcade would need a display."""
    package, _, inner = folder.partition("/")
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    root = Path(spec.origin).parent
    for parent, folders, files in os.walk(root / inner):
        name = Path(package, Path(parent).relative_to(root)).as_posix()
        kept = (each for each in folders if each != "__pycache__" and not each.startswith("."))
        folders[:] = [each for each in kept if f"{name}/{each}" not in left_out]
        yield from ((f"{name}/{each}", Path(parent, each)) for each in files if each[0] != ".")
