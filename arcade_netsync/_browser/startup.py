"""Running the game's own program in a page, as far as its call of `run`."""

import importlib
import importlib.util
import logging
import os
import sys
from pathlib import Path

from .._commands.launch import Launch
from .._errors import UsageError
from .arcade_faults import mend_arcade
from .guest import BrowserGuest
from .page import Page


def start(page: Page, folder: str) -> BrowserGuest:
    """`folder` is where the page has unpacked the game."""
    file, module, function = page.start
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    mend_arcade()
    os.chdir(folder)
    sys.path.insert(0, folder)
    sys.argv[:] = [file]
    try:
        if function and module:
            getattr(importlib.import_module(module), function)()
        else:
            _run_as_main(Path(folder, file), module)
    except Launch as launch:
        return BrowserGuest(page, launch)
    except SystemExit as ending:
        raise UsageError(f"{file} exited before it called net.run ({ending.code}).") from None
    raise UsageError(f"{file} ended without calling net.run, which a browser needs.")


def _run_as_main(file: Path, name: str) -> None:
    """Not with runpy, which would take the module away again while the game still runs."""
    main = sys.modules["__main__"]
    main.__file__ = str(file)
    if name:
        main.__spec__ = importlib.util.find_spec(name)
        main.__package__ = name.rpartition(".")[0]
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(main))
