"""A player's secret, and the file that keeps it.

The file is one line: `PREFIX`, the format's number, and the secret as 64 hexadecimal digits. Only
the standard library reads it. How the secret is proved is up to each form of `Security`.
"""

import contextlib
import hmac
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .._errors import NetworkError

PREFIX, FORMAT = "arcade-netsync-identity", 1
SECRET_BYTES = 32
# Programs on one machine that one file makes into different players.
MAX_WINDOWS = 64
# Names another folder than the system's for the file that `run` keeps.
FOLDER_VARIABLE = "ARCADE_NETSYNC_DATA"

# Bytes that are read of the file, however it was spaced.
_LONGEST_FILE = 4096
_LINE = re.compile(rf"{PREFIX}\s+(\d{{1,9}})\s+(.*)", re.DOTALL)


@dataclass(frozen=True)
class Identity:
    """What a client proves to be the same player as before.

    Attributes:
        lasting: Whether it comes from a file, so that it can outlive the program.
    """

    secret: bytes = field(default_factory=lambda: secrets.token_bytes(SECRET_BYTES), repr=False)
    lasting: bool = False


@contextlib.contextmanager
def claimed_identity(file: str | os.PathLike[str] | None) -> Iterator[Identity]:
    """The first of the file's identities that no other program uses. With no file, a new one."""
    if file is None:
        yield Identity()
        return
    path = Path(file).expanduser()
    secret = load_secret(path)
    with _first_free_window(path) as window:
        own = secret if window == 1 else hmac.digest(secret, b"window %d" % window, "sha256")
        yield Identity(own, lasting=True) if window else Identity()


def default_identity_file() -> Path:
    import platformdirs

    usual = platformdirs.user_data_path("arcade_netsync", appauthor=False)
    return Path(os.environ.get(FOLDER_VARIABLE) or usual, "player.identity")


def load_secret(path: Path) -> bytes:
    """The secret in a file, which is created if missing."""
    try:
        if not path.exists():
            _create(path)
        with path.open("rb") as file:
            return _parse(file.read(_LONGEST_FILE), path)
    except OSError as error:
        raise NetworkError(f"Cannot use the identity file {path}: {error.strerror}.") from None


def _create(path: Path) -> None:
    """It appears whole or not at all, also when two windows open at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)  # Only its owner can read it.
    try:
        with open(descriptor, "w", encoding="ascii") as file:
            file.write(f"{PREFIX} {FORMAT} {secrets.token_hex(SECRET_BYTES)}\n")
            file.flush()
            os.fsync(descriptor)
        try:
            os.link(draft, path)
        except OSError:  # The other window was first, or this disk has no links.
            if not path.exists():
                os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _parse(data: bytes, path: Path) -> bytes:
    # Editors and shells add byte order marks, spaces and other line ends, or save as UTF-16.
    wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = data.decode("utf-16" if wide else "utf-8-sig", "replace").strip().lower()
    line = _LINE.fullmatch(text)
    if line and int(line[1]) > FORMAT:
        raise NetworkError(
            f"The identity file {path} is of format {line[1]}, and this release reads up to "
            f"{FORMAT}. Upgrade arcade_netsync."
        )
    digits = "".join(line[2].split()) if line else ""
    if not re.fullmatch(f"[0-9a-f]{{{2 * SECRET_BYTES}}}", digits):
        raise NetworkError(
            f"{path} is not an identity file, or is damaged. It was left as it is. Restore it, or "
            "remove it to play as a new player."
        )
    return bytes.fromhex(digits)


@contextlib.contextmanager
def _first_free_window(path: Path) -> Iterator[int]:
    """The system frees a lock when its program ends, so one that crashed gets its number back.

    Managers in one program share a lock. The server tells those apart. With all taken, it is 0.
    """
    import filelock

    for window in range(1, MAX_WINDOWS + 1):
        name = f"{path.resolve()}.{window}.lock"
        lock = filelock.FileLock(name, thread_local=False, is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            continue
        except (OSError, NotImplementedError):  # The folder is read-only, or has no locks.
            yield window
            return
        try:
            yield window
        finally:
            lock.release()
        return
    yield 0
