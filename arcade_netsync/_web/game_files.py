"""Choosing the files of a game that browsers get.

A game's folder may be someone's desktop, so a file must earn its place. Code does by being
imported. An asset does when the code, or a map, names it or a folder that it is in.
"""

import ast
import contextlib
import fnmatch
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._errors import NetworkError
from .._recording import format as recordings
from .._saving import file as saves
from .._transport import identity
from .start import Start

# Every guest downloads them all, and holds them in memory.
MAX_FILES, MAX_BYTES = 5000, 100_000_000

CODE = {".py", ".pyw"}
MEDIA = {
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp"),
    *(".wav", ".ogg", ".mp3", ".flac", ".ttf", ".otf", ".glsl", ".vert", ".frag"),
}
# These may name further files.
MAPS = {".tmx", ".tsx", ".tx", ".tmj", ".tsj", ".tj", ".world", ".json", ".xml"}
DATA = {".txt", ".csv", ".toml", ".yaml", ".yml"}

_NOT_THE_GAME = {"__pycache__", "node_modules", "site-packages", "dist-packages"}
_PRIVATE = re.compile(
    b"|".join(map(re.escape, (saves.MAGIC, recordings.MAGIC, identity.PREFIX.encode())))
    + b"|-----BEGIN [A-Z ]*PRIVATE KEY",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"([^"\n]{1,300}\.[A-Za-z]{2,5})"')
# A pattern needs this many plain letters besides its suffix, or it would take any picture.
_PLAIN_LETTERS = 2


class GameFiles:
    """Reads them all as it is made. Raises NetworkError if they are too many.

    Attributes:
        contents: By each one's path from the game's folder.
        words: Every part of a path that the code or a map might mean.
    """

    def __init__(self, start: Start, private: Iterable[str | os.PathLike[str]]) -> None:
        self.contents: dict[str, bytes] = {}
        self.words: set[str] = set()
        self._folder, self._package = start.folder, start.package
        self._private = {Path(each).expanduser().resolve() for each in private}
        self._patterns: set[str] = set()
        self._seen: set[Path] = set()
        self._size = 0
        for file in (start.file, *self._loaded_modules()):
            self._add(file)
        if start.file.relative_to(start.folder).as_posix() not in self.contents:
            raise NetworkError(
                f"{start.file} cannot be served: it is unreadable, or a dot file.",
                kind="cannot_host",
            )
        known = -1
        while known != len(self.contents):
            known = len(self.contents)
            self._add_what_is_named()

    def holding(self, secret: str) -> list[str]:
        """Those in which that text is written."""
        text = re.escape(secret.encode(errors="replace"))
        in_code, in_data = rb"[\"']%s[\"']" % text, rb"(?<!\w)%s(?!\w)" % text
        return [
            name
            for name, data in self.contents.items()
            if (suffix := Path(name).suffix.lower()) not in MEDIA
            and re.search(in_code if suffix in CODE else in_data, data)
        ]

    def _loaded_modules(self) -> Iterator[Path]:
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and name.partition(".")[0] != "arcade_netsync":
                path = Path(file).resolve()
                if path.is_relative_to(self._folder) and name != "__main__":
                    yield path

    def _add_what_is_named(self) -> None:
        """Folders that are not named are never even listed."""
        for folder in {(self._folder / name).parent for name in self.contents} | {self._folder}:
            for path in _children(folder):
                if self._is_named(path):
                    self._add_all(path)

    def _is_named(self, path: Path) -> bool:
        is_media = path.suffix.lower() in MEDIA
        if path.name in self.words or (is_media and path.stem in self.words):
            return True
        return any(fnmatch.fnmatchcase(path.name, pattern) for pattern in self._patterns)

    def _add_all(self, path: Path) -> None:
        if not path.is_dir():
            self._add(path)
        elif path not in self._seen and not path.is_symlink() and self._is_ours(path):
            self._seen.add(path)
            for child in _children(path):
                self._add_all(child)

    def _add(self, file: Path) -> None:
        suffix = file.suffix.lower()
        if file in self._seen or suffix not in CODE | MEDIA | MAPS | DATA:
            return
        self._seen.add(file)
        if not (file.is_file() and self._is_ours(file) and self._is_ours(file.resolve())):
            return
        try:
            with file.open("rb") as opened:
                data = opened.read(min(file.stat().st_size, MAX_BYTES - self._size) + 1)
        except OSError:
            return
        if _is_private(data, suffix):
            return
        self._keep(file.relative_to(self._folder).as_posix(), data)
        if suffix in CODE:
            self._read_code(file, data)
        elif suffix in MAPS:
            for text in set(_QUOTED.findall(data.decode(errors="replace"))):
                self._note(text)

    def _is_ours(self, path: Path) -> bool:
        if not path.is_relative_to(self._folder) or path in self._private:
            return False
        parts = path.relative_to(self._folder).parts
        is_hidden = any(part.startswith(".") or part in _NOT_THE_GAME for part in parts)
        return not is_hidden and not os.path.exists(path / "pyvenv.cfg")

    def _keep(self, name: str, data: bytes) -> None:
        self.contents[name] = data
        self._size += len(data)
        if len(self.contents) > MAX_FILES or self._size > MAX_BYTES:
            raise NetworkError(
                f"The game is too large for browsers: with {name}, it is over {MAX_FILES:,} files "
                f"or {MAX_BYTES // 1_000_000} MB. Move what it does not use out of {self._folder}.",
                kind="cannot_host",
            )

    def _read_code(self, file: Path, source: bytes) -> None:
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError):
            return
        for node in nodes:
            match node:
                case ast.Constant(value=str(text)):
                    self._note(text)
                case ast.JoinedStr(values=parts):
                    pieces = (
                        each.value if isinstance(each, ast.Constant) else "*" for each in parts
                    )
                    self._note("".join(map(str, pieces)))
                case ast.Import(names=names):
                    for each in names:
                        self._import(file, 0, each.name)
                case ast.ImportFrom(module=module, names=names, level=level):
                    for each in names:
                        self._import(file, level, f"{module or ''}.{each.name}")

    def _note(self, text: str) -> None:
        for part in re.split(r"[/\\:]", text):
            part, count = re.subn(r"\{[^{}]*\}|%\d*[sd]|\*+", "*", part)
            if not count:
                self.words.add(part)
            elif Path(part).suffix.lower() in MEDIA | MAPS | DATA:
                plain = Path(part).stem.replace("*", "")
                if len(plain) >= _PLAIN_LETTERS:
                    self._patterns.add(part)

    def _import(self, file: Path, level: int, name: str) -> None:
        parts = [each for each in name.split(".") if each and each != "*"]
        if level:
            path = file.parents[min(level, len(file.parents)) - 1]
        elif parts[0] == self._package:
            path, parts = self._folder, parts[1:]
        elif self._package or parts[0] == "arcade_netsync":
            return
        else:
            path = self._folder
        for part in parts:
            path /= part
            self._add(path.with_name(f"{part}.py"))
            self._add(path / "__init__.py")


def _children(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _is_private(data: bytes, suffix: str) -> bool:
    """Whether it is a key, a save or a recording under another name."""
    if suffix in CODE:
        return False
    # Without its zeros, UTF-16 reads as ASCII.
    return _PRIVATE.search(data[:4096].replace(b"\0", b"")) is not None
