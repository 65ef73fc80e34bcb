"""The errors, split by whose fault they are."""

import difflib
from collections.abc import Iterable
from typing import Literal

# Characters: of an error that is shown to a player, and of what it quotes about a peer's mistake.
_LONGEST_ERROR, _LONGEST_QUOTE = 2000, 400

ErrorKind = Literal[
    "unreachable",
    "no_such_code",
    "wrong_server",
    "wrong_password",
    "wrong_token",
    "different_game",
    "full",
    "kicked",
    "dropped",
    "host_gone",
    "connection_lost",
    "cannot_host",
    "bad_save",
    "other",
]


class NetsyncError(Exception):
    """Base class of every error that the library raises."""


class UsageError(NetsyncError, ValueError):
    """A mistake in the game's code or settings. The message says what to change."""


class NetworkError(NetsyncError):
    """A server could not start, or a connection failed or ended. Show the message to the player.

    Attributes:
        kind: Which way it went wrong, as a plain word such as "kicked", "full", "wrong_password"
            or "host_gone". The page on errors lists them. More may be added.
    """

    kind: ErrorKind

    def __init__(self, *args: object, kind: ErrorKind = "other") -> None:
        super().__init__(*args)
        self.kind = kind

    def __str__(self) -> str:
        return printable(super().__str__(), _LONGEST_ERROR)


class RecordingError(NetsyncError):
    """A recording cannot be written or played."""

    def __str__(self) -> str:
        return printable(super().__str__(), _LONGEST_ERROR)


class TooManySprites(UsageError):
    """A spawn at the limit. During a join it refuses the player, and the match goes on."""


class Malformed(Exception):
    """A peer's mistake: the packet is dropped and counted. It never reaches the game."""

    def __str__(self) -> str:
        """It may quote the peer, as a message's `__post_init__` does, and ends up in logs."""
        return printable(super().__str__(), _LONGEST_QUOTE)


def server_only(call: str) -> UsageError:
    return UsageError(
        f"{call} works only on the server. Put it under `if self.is_server:`, "
        "or ask the server with a message."
    )


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or nothing."""
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.65)
    return f" Did you mean {close[0]!r}?" if close else ""


def printable(text: str, limit: int) -> str:
    """Text from a peer, with nothing left that could steer a terminal or forge a log line."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:limit]).strip()
