"""Shows PyInstaller where the package is, since it cannot follow an editable install."""

from pathlib import Path
from typing import Any

import arcade_netsync


def pre_find_module_path(api: Any) -> None:
    api.search_dirs = [str(Path(arcade_netsync.__file__).parents[1])]
