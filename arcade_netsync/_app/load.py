"""What the `netsync-load` script of an earlier editable install starts."""

from .._commands.load import main

__all__ = ["main"]
