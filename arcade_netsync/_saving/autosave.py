"""When a server saves: every half minute, on `net.save()`, and on closing."""

import logging
import threading
from collections.abc import Iterator

from .._server.simulation import ServerSimulation
from .encoding import TooLarge
from .file import SaveFile
from .keeper import Keeper

log = logging.getLogger("arcade_netsync")

# Seconds between saves, and after one that has failed.
_INTERVAL, _RETRY = 30, 5
# Seconds for which a tick waits for the disk, where the game has asked for a small save.
BRIEFLY = 0.004


class Autosave:
    """Takes an image a little in each frame, and leaves the disk to a thread.

    Attributes:
        problem: Why the last save failed, if it did.
    """

    def __init__(
        self, file: SaveFile, keeper: Keeper, simulation: ServerSimulation, patience: float
    ) -> None:
        self.problem: str | None = None
        self._file = file
        self._keeper = keeper
        self._simulation = simulation
        self._patience = patience
        self._due = self._after(_INTERVAL)
        # The image that is being written, and a newer one that waits for it.
        self._images: list[Iterator[bytes | None]] = []
        self._waiting: bytes | None = None
        self._writer: threading.Thread | None = None
        simulation.wants_save = False

    def update(self) -> None:
        """Call it after each of the server's frames."""
        image, self._keeper.asked_for = self._keeper.asked_for, None
        patience = self._patience if image is not None and not self._images else 0
        if image is None and self._simulation.tick >= self._due:
            image = self._keeper.take_image()
        if image is not None:
            self._images[1:], self._due = [image], self._after(_INTERVAL)
        if self._images:
            self._write_some()
        if self._waiting is not None:
            self._hand_over(patience)

    def wait_for_disk(self) -> None:
        if self._writer is not None:
            self._writer.join()

    def close(self) -> None:
        self.wait_for_disk()
        self._images = [self._keeper.take_image()]
        while self._images:
            self._write_some()
        if self._waiting is not None:
            self._store(self._waiting)  # No thread can start while Python shuts down.

    def _write_some(self) -> None:
        try:
            image = next(self._images[0])
        except TooLarge as error:
            self._fail(str(error))
        except BaseException:
            del self._images[0]
            raise
        else:
            if image is None:
                return
            self._waiting = image
        del self._images[0]

    def _hand_over(self, patience: float) -> None:
        if self._writer is not None:
            self._writer.join(patience)
            if self._writer.is_alive():
                return
        self._writer = threading.Thread(target=self._store, args=[self._waiting], name="save")
        self._waiting = None
        self._writer.start()
        self._writer.join(patience)

    def _store(self, image: bytes) -> None:
        try:
            self._file.write(image)
        except OSError as error:
            self._fail(error.strerror or str(error))
            self._due = min(self._due, self._after(_RETRY))
        else:
            self.problem = None

    def _fail(self, cause: str) -> None:
        problem = f"The match cannot be saved to {self._file.name}: {cause}."
        if problem != self.problem:
            log.warning("%s The last save is still whole.", problem)
        self.problem = problem

    def _after(self, seconds: float) -> int:
        return self._simulation.tick + round(seconds / self._simulation.dt)
