"""Everything that a browser can ask for, by its exact path. No URL is ever opened as a file."""

import gzip
import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from . import engine, pyodide
from .game_files import GameFiles
from .start import Start

_PAGE = Path(__file__).with_name("page")
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".wasm": "application/wasm",
}
_COMPRESSIBLE = {*_TYPES, ".ttf", ".wav"}


class Download:
    """One file, which is read when it is first asked for.

    Attributes:
        lasts: Whether its path changes when it does, so that a browser may keep it.
    """

    def __init__(self, name: str, read: Callable[[], bytes], lasts: bool) -> None:
        self.lasts = lasts
        self.type = _TYPES.get(Path(name).suffix, "application/octet-stream")
        self.is_compressible = Path(name).suffix in _COMPRESSIBLE
        self._read = read
        self._bodies: dict[bool, bytes] = {}

    def body(self, gzipped: bool) -> bytes:
        if gzipped not in self._bodies:
            data = self._read()
            self._bodies[gzipped] = gzip.compress(data, 6, mtime=0) if gzipped else data
        return self._bodies[gzipped]


class Downloads(dict[str, Download]):
    """The page, what it loads, and `match.json`, which tells it what that is."""

    def __init__(
        self, start: Start, game: GameFiles, own_pyodide: Path | None, facts: dict[str, object]
    ) -> None:
        for file in _PAGE.iterdir():
            path = "" if file.name == "index.html" else file.name
            self[f"/{path}"] = Download(file.name, file.read_bytes, lasts=False)
        runtime = self._add_pyodide(own_pyodide) if own_pyodide else pyodide.DISTRIBUTION
        inside = f"{start.package}/" if start.package else ""
        packed = engine.zipped({inside + name: data for name, data in game.contents.items()})
        script = start.file.relative_to(start.folder).as_posix()
        match = {
            **facts,
            "pyodide": {"url": runtime, "version": pyodide.VERSION, "packages": pyodide.PACKAGES},
            "libraries": [
                self._add_archive("engine", engine.code_archive()),
                self._add_archive("pymunk", engine.pymunk_wheel(own_pyodide)),
            ],
            "game": self._add_archive("game", packed),
            "start": [inside + script, start.module, start.function],
            "samples": self._add_samples(game.words),
        }
        self["/match.json"] = Download("match.json", json.dumps(match).encode, lasts=False)

    def _add_archive(self, name: str, data: bytes) -> dict[str, object]:
        url = f"{name}-{hashlib.sha256(data).hexdigest()[:16]}.zip"
        self[f"/{url}"] = Download(url, lambda: data, lasts=True)
        return {"url": url, "size": len(data)}

    def _add_pyodide(self, folder: Path) -> str:
        files = pyodide.files_of_copy(folder)
        digest = hashlib.sha256((folder / pyodide.LOCK_FILE).read_bytes()).hexdigest()
        url = f"pyodide-{digest[:16]}/"
        for file in files:
            self[f"/{url}{file.name}"] = Download(file.name, file.read_bytes, lasts=True)
        return url

    def _add_samples(self, words: set[str]) -> dict[str, object]:
        """A page fetches the likely ones ahead, since a frame must wait for any other."""
        url, samples = f"arcade-{engine.VERSIONS['arcade']}/", engine.samples()
        for name, file in samples.items():
            self[f"/{url}{name}"] = Download(name, file.read_bytes, lasts=True)
        likely = [
            name
            for name, file in samples.items()
            if file.name in words or (file.stem in words and file.suffix == ".wav")
        ]
        return {"url": url, "names": sorted(samples), "likely": likely}
