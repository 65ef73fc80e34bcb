"""What a manager holds for the `save` setting, for as long as its server runs."""

import contextlib
from collections.abc import Iterator

from .._game.rules import Rules
from .._game.settings import Config
from .._saving.autosave import Autosave
from .._saving.file import SaveFile
from .._saving.keeper import Keeper
from .._saving.rebuilding import Misfit
from .._server.server import Server


class Lasting(contextlib.ExitStack):
    """Locks the file and reads it. On leaving, it saves once more, if the server has started."""

    def __init__(self, rules: Rules, config: Config) -> None:
        super().__init__()
        self._rules = rules
        self._keeper: Keeper | None = None
        self._file = None if config.save is None else SaveFile(config.save)
        if self._file is not None:
            self.callback(self._file.close)

    @contextlib.contextmanager
    def loading(self) -> Iterator[Keeper | None]:
        """Start the server inside this, with what it gives."""
        if self._file is None:
            yield None
            return
        try:
            self._keeper = Keeper(self._rules, self._file.read())
            yield self._keeper
        except Misfit as error:
            raise self._file.refusal(str(error)) from error.__cause__

    def start_saving(self, server: Server, patience: float) -> Autosave | None:
        if self._file is None or self._keeper is None:
            return None
        autosave = Autosave(self._file, self._keeper, server.simulation, patience)
        self.callback(autosave.close)
        return autosave
