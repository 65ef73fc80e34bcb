"""`--two`: the program hosts, and runs a second copy of itself as the guest."""

from __future__ import annotations

import argparse
import contextlib
import os
import subprocess
import sys
from typing import TYPE_CHECKING, Any

from .._app.matches import Matches
from .._errors import UsageError
from .._transport.link import Link

if TYPE_CHECKING:
    import arcade

# Milliseconds of lag that the guest has, unless `--lag` says otherwise.
GUEST_LAG = 150
# Seconds that the guest has to close.
CLOSE_TIMEOUT = 3.0
# Pixels between the windows.
GAP = 16
# Tells the second copy where to join. Its command line is the first's, with the game's own flags.
_HOST_ADDRESS = "ARCADE_NETSYNC_TWO"


class Side:
    """One of the two windows."""

    title: str
    on_the_left: bool
    # The guest's exit status, if it closed first. It has told of any error itself.
    status: int | None = None

    def other_has_closed(self) -> bool:
        raise NotImplementedError

    def close(self) -> None:
        """Comes before the match closes."""

    def place(self, window: arcade.Window, resizable: bool) -> None:
        """Windows that cannot shrink overlap in the middle of a small screen."""
        screen, (width, height) = window.screen, window.size
        half = (screen.width - GAP) // 2
        if resizable and width > half:
            width, height = half, height * half // width
            window.set_size(width, height)
        left = max(half - width, 0)
        x = left if self.on_the_left else max(screen.width - left - width, 0)
        window.set_location(screen.x + x, screen.y + max((screen.height - height) // 2, 2 * GAP))


class Host(Side):
    """The copy that the user started. It has no lag, and is announced nowhere."""

    title, on_the_left = "host", True

    def __init__(self, matches: Matches) -> None:
        command = [sys.executable, *_program(), *sys.argv[1:]]
        matches.play_alone(link=None)
        matches.alone = False
        assert matches.manager is not None
        environment = {**os.environ, _HOST_ADDRESS: matches.manager.address}
        self._guest = subprocess.Popen(command, env=environment)

    def other_has_closed(self) -> bool:
        self.status = self._guest.poll()
        return self.status is not None

    def close(self) -> None:
        self._guest.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._guest.wait(CLOSE_TIMEOUT)
        self._guest.kill()


class Guest(Side):
    """The second copy. It leaves the name and the recording to the host."""

    on_the_left = False

    def __init__(self, matches: Matches, address: str, flags: argparse.Namespace) -> None:
        lag = GUEST_LAG if flags.lag is None else flags.lag
        self.title = f"guest, {lag:g} ms"
        self._host_process = os.getppid()
        own: dict[str, Any] = {"name": None, "record": None, "fingerprint": None}
        matches.join(address, link=Link(lag / 1000, flags.jitter / 1000, flags.loss / 100), **own)

    def other_has_closed(self) -> bool:
        """A host that closes ends this process itself, so this is for one that was killed."""
        return os.getppid() != self._host_process


def start_side(matches: Matches, flags: argparse.Namespace) -> Side:
    matches.settings["check_determinism"] = True
    address = os.environ.pop(_HOST_ADDRESS, None)
    return Host(matches) if address is None else Guest(matches, address, flags)


def _program() -> list[str]:
    """What Python was told to run, in a form that survives a change of the working folder."""
    if getattr(sys, "frozen", False):
        return []
    main = sys.modules["__main__"]
    file, spec = getattr(main, "__file__", None), getattr(main, "__spec__", None)
    if file is None:
        raise UsageError("--two needs a game that was started from a file, as `python game.py`.")
    if spec is None:
        return [file]
    # An installed command on Windows is an archive with a `__main__.py` in it.
    return [os.path.dirname(file)] if spec.name == "__main__" else ["-m", spec.name]
