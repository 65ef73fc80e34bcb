"""What the `netsync-relay` script of an earlier editable install starts."""

from .._commands.relay_command import main

__all__ = ["main"]
