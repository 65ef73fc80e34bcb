"""Writing a match to a file as it is played."""

import itertools
import logging
import os
from pathlib import Path

from .._errors import RecordingError
from .._game.rules import Rules
from .._replication.composer import compose
from .._replication.feed import Feed
from .._replication.records import Records
from .._replication.replica import News, Replica
from .._replication.table import Table
from .._server.dispatcher import large_value_notices
from .._types import Raw
from .._wire.connection import VALUES
from .._wire.handshake import Terms
from .._wire.packing import unpack
from .._wire.snapshots import Section
from . import format

log = logging.getLogger("arcade_netsync")

# Snapshots in one block, which is the most that a crash can cost.
_BLOCK_SNAPSHOTS = 5


class Recorder:
    """Collects entries, and writes them in blocks."""

    def __init__(self, file: str | os.PathLike[str], rules: Rules) -> None:
        self._path, self._rules = Path(file).expanduser(), rules
        self._first_path = self._path
        try:
            self._file = self._path.open("xb", buffering=0)
        except FileExistsError:
            raise RecordingError(
                f"{self._path} exists already. Record to a new file, or remove it."
            ) from None
        except OSError as error:
            raise RecordingError(f"Cannot record to {self._path}: {error.strerror}.") from None
        self._entries: list[Raw] = []
        self._index = self._written = 0
        self._begun = False

    def begin(self, terms: Terms, peer_id: int) -> None:
        if self._begun:
            self._go_on_in_another_file()
        header = format.Header.of(terms, peer_id, self._rules)
        self._begun = True
        self._write(format.preamble() + format.block(header.entry()))

    def news(self, news: News) -> None:
        if news.index >= self._written + _BLOCK_SNAPSHOTS:
            self._flush()
            self._written = news.index
        self._index = news.index
        self._entries.append(format.news_entry(news))

    def message(self, lane: int, data: bytes) -> None:
        self._entries.append([format.MESSAGE, self._index, lane, data])

    def close(self) -> None:
        self._flush()
        self._close_file()
        if not self._begun:  # No match was joined, and an empty file would block the next try.
            self._path.unlink(missing_ok=True)

    def _go_on_in_another_file(self) -> None:
        """A new server is at an earlier time, and a recording only goes forward."""
        self.close()
        self._index = self._written = 0
        first = self._first_path
        paths = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
        self._path = next(path for path in paths if not os.path.lexists(path))
        try:
            self._file = self._path.open("xb", buffering=0)
        except OSError as error:
            log.error("Recording to %s has stopped: %s.", self._path, error.strerror)
        else:
            log.warning("The match has a new server, so its recording goes on in %s.", self._path)

    def _flush(self) -> None:
        if self._entries:
            self._write(format.block(self._entries))
            self._entries = []

    def _write(self, data: bytes) -> None:
        if self._file.closed:
            return
        try:
            while data:  # A disk that is nearly full takes a part, and raises nothing.
                data = data[self._file.write(data) :]
        except OSError as error:  # A full disk ends the recording, not the match.
            log.error("Recording to %s has stopped: %s.", self._path, error.strerror)
            self._close_file()

    def _close_file(self) -> None:
        try:
            self._file.close()
        except OSError as error:  # A disk on the network may tell of a failed write only now.
            log.error("The end of %s may be missing: %s.", self._path, error.strerror)


class Observer:
    """Records on a server, as a client that sees everything and never loses a packet."""

    def __init__(self, recorder: Recorder) -> None:
        self.message = recorder.message
        self._recorder = recorder
        self._copy: tuple[Feed, Replica] | None = None
        self._large_versions: dict[tuple[int, int], int] = {}

    def after_snapshot(self, table: Table) -> None:
        self._copy = self._copy or (Feed(table, None, []), Replica(table.terms))
        (feed, replica), index = self._copy, table.index
        feed.look()
        draft = feed.draft(float("inf"), {})
        compose(table, [draft], Records(table))
        feed.sent(draft)
        for section in draft.sections:
            news = replica.read(index, Section.parse(unpack(section.data)))
            replica.apply(news)
            feed.acknowledge(index, section.covers)
            self._recorder.news(news)
        for notice in large_value_notices(table, feed, self._large_versions):
            self._recorder.message(VALUES, notice)
