"""A save on disk. A crash at any moment leaves it whole, and the one before it too."""

import itertools
import os
import shutil
import struct
import time
import zlib
from pathlib import Path
from typing import BinaryIO

from .._errors import NetworkError
from .._limits import MAX_SAVE_BYTES

FORMAT = 1
MAGIC = b"NETSYNC SAVE"
# The magic, the format, and the CRC-32 of all that follows.
_HEAD = struct.Struct(f"<{len(MAGIC)}sHI")
# Zlib's quickest, which is within a tenth of its best here.
_LEVEL = 1


class SaveFile:
    """Holds the file's lock from when it is made until `close`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        import filelock  # A browser has none.

        self.name = os.fspath(path)
        self._path = Path(os.path.realpath(os.path.expanduser(self.name)))
        self._previous = self._beside(".previous")
        self._lock = filelock.FileLock(self._beside(".lock"), timeout=0, thread_local=False)
        if self._path.is_dir():
            raise self.refusal("it is a folder. Name a file in it")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise self.refusal("another server is using it. Stop that one first") from None
        except OSError as error:
            raise self.refusal(f"its folder cannot be written ({error.strerror})") from None

    def read(self) -> bytes | None:
        """The image, or None if there is no save yet."""
        try:
            with self._path.open("rb") as file:
                head, body = file.read(_HEAD.size), file.read(2 * MAX_SAVE_BYTES)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.refusal(f"it cannot be read ({error.strerror})") from None
        if not MAGIC.startswith(head[: len(MAGIC)]):
            raise self.refusal("it is not a saved match, or its start is damaged")
        if len(head) < _HEAD.size:
            raise self.damage("it is cut short")
        _, number, checksum = _HEAD.unpack(head)
        if number > FORMAT:
            raise self.refusal(
                f"it has format {number}, which is newer than this arcade-netsync reads. Upgrade it"
            )
        if number < 1 or checksum != zlib.crc32(body):
            raise self.damage("its checksum is wrong")
        try:
            image = (inflater := zlib.decompressobj()).decompress(body, MAX_SAVE_BYTES + 1)
        except zlib.error:
            raise self.damage("it cannot be unpacked") from None
        if not inflater.eof or len(image) > MAX_SAVE_BYTES:
            raise self.damage("it is cut short or too large")
        return image

    def write(self, image: bytes) -> None:
        """Safe to call from another thread. Raises OSError."""
        body, draft = zlib.compress(image, _LEVEL), self._beside(".new")
        try:
            if self._path.exists():
                with self._path.open("rb") as old, draft.open("wb") as copy:
                    shutil.copyfileobj(old, copy)
                    _flush(copy)
                os.replace(draft, self._previous)
            with draft.open("wb") as file:
                file.write(_HEAD.pack(MAGIC, FORMAT, zlib.crc32(body)) + body)
                _flush(file)
            os.replace(draft, self._path)
        finally:
            draft.unlink(missing_ok=True)

    def set_aside(self) -> Path:
        """Give the save a name with the time in it, so that the next match is a new one."""
        stamp = time.strftime(".%Y-%m-%d-%H%M%S")
        names = (self._beside(stamp + "+" * count) for count in itertools.count())
        kept = next(name for name in names if not name.exists())
        try:
            return self._path.rename(kept)
        except OSError as error:
            raise self.refusal(f"it cannot be renamed ({error.strerror})") from None

    def close(self) -> None:
        self._lock.release()

    def refusal(self, cause: str) -> NetworkError:
        return NetworkError(f"Cannot use the save {self.name}: {cause}.", kind="bad_save")

    def damage(self, detail: str) -> NetworkError:
        advice = f". The save before it is {self._previous.name}" if self._previous.exists() else ""
        return self.refusal(f"it is damaged ({detail}){advice}")

    def _beside(self, suffix: str) -> Path:
        return self._path.with_name(self._path.name + suffix)


def _flush(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
