"""The command line of `run`, and the flags that the other commands share with it."""

import argparse
import contextlib
from collections.abc import Callable
from typing import Any

from .._errors import UsageError
from .._game.settings import Config
from .._transport.address import DEFAULT_PORT, WEB_PORT, parse_address
from .._transport.destination import parse_destination
from .._transport.link import Link

# Seconds: a week.
_LONGEST_WAIT = 604_800
# The flags that are settings, by the attribute that holds each. Those with a prefix may be the
# game's own flag too, which then wins.
_SETTINGS = {
    **{name: name for name in ("name", "password", "fingerprint", "key_file", "record")},
    **{f"netsync_{name}": name for name in ("relay", "listed", "open_port", "save", "migrate")},
    **{f"netsync_{name}": name for name in ("web", "web_url", "web_pyodide")},
}


def launcher_parser(
    own: argparse.ArgumentParser | None, starts_in_menu: bool
) -> argparse.ArgumentParser:
    default = "open the menu" if starts_in_menu else "play alone on this machine"
    parser = argparse.ArgumentParser(
        prog=own.prog if own else None,
        description=f"With no flag, {default}.",
        parents=[own] if own else [],
        conflict_handler="resolve",
    )
    mode = parser.add_mutually_exclusive_group()
    listen: dict[str, Any] = {
        "nargs": "?",
        "const": f":{DEFAULT_PORT}",
        "metavar": "ADDR",
        "type": address_flag(parse_address),
    }
    mode.add_argument("--host", help=f"play and let others join (port {DEFAULT_PORT})", **listen)
    mode.add_argument("--server", help="run a server with no window", **listen)
    mode.add_argument("--join", metavar="ADDR", help="join a server at host:port, or by its code")
    mode.add_argument(
        "--play",
        metavar="FILE",
        help="watch a recording: space pauses, arrows seek and set the speed",
    )
    _add_unless_taken(
        parser.add_argument_group("try it out", conflict_handler="error"),
        "two",
        action="store_const",
        const=True,
        help="open a host and a guest side by side, the guest with --lag or 150 ms",
    )
    parser.add_argument("--name", help="the name that other players see")
    parser.add_argument("--record", metavar="FILE", help="record the match to a new file")
    parser.add_argument("--key-file", metavar="FILE", help="keep the server's key in this file")
    lasting = parser.add_argument_group("make it last", conflict_handler="error")
    _add_unless_taken(
        lasting,
        "save",
        metavar="FILE",
        help="go on from this file if it exists, and keep saving to it",
    )
    _add_unless_taken(
        lasting,
        "migrate",
        action="store_const",
        const=True,
        help="let a guest take over when the host goes",
    )
    _add_hosting_flags(parser)
    _add_web_flags(parser)
    add_connection_flags(parser)
    return parser


def add_connection_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--password", help="the server's password")
    parser.add_argument("--fingerprint", metavar="HEX", help="join only the server with this key")
    bad = parser.add_argument_group("simulate a bad network")
    delay = number_flag(5000)
    bad.add_argument("--lag", type=delay, metavar="MS", help="round trip to add")
    bad.add_argument(
        "--jitter", type=delay, default=0, metavar="MS", help="plus or minus, each way"
    )
    bad.add_argument(
        "--loss", type=number_flag(100), default=0, metavar="PERCENT", help="lost each way"
    )


def settings_from(flags: argparse.Namespace, parser: argparse.ArgumentParser) -> dict[str, Any]:
    given = {setting: getattr(flags, name, None) for name, setting in _SETTINGS.items()}
    found = {setting: value for setting, value in given.items() if value is not None}
    if flags.lag or flags.jitter or flags.loss:
        found["link"] = Link((flags.lag or 0) / 1000, flags.jitter / 1000, flags.loss / 100)
    try:
        Config.of(found)
    except UsageError as error:
        parser.error(str(error))
    return found


def check_destination(text: str, relay: str | None, parser: argparse.ArgumentParser) -> None:
    try:
        parse_destination(text, relay or "")
    except UsageError as error:
        parser.error(str(error))


def address_flag(parse: Callable[[str], object]) -> Callable[[str], str]:
    def check(text: str) -> str:
        try:
            parse(text)
        except UsageError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        return text

    return check


def number_flag(most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with contextlib.suppress(ValueError):
            if 0 <= (value := float(text.strip().removesuffix("%").removesuffix("ms"))) <= most:
                return value
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {most}")

    return parse


def _seconds(text: str) -> float:
    return number_flag(_LONGEST_WAIT)(text.strip().removesuffix("s"))


def _add_hosting_flags(parser: argparse.ArgumentParser) -> None:
    options: dict[str, dict[str, Any]] = {
        "relay": {"metavar": "ADDR", "help": "the relay that gives and takes join codes"},
        "listed": {"metavar": "TITLE", "help": "let others find the match under this title"},
        "open_port": {"action": "store_const", "const": True, "help": "ask the router for a port"},
        "exit_when_empty": {
            "metavar": "SECONDS",
            "type": _seconds,
            "help": "with --server, exit once nobody has been in it for this long",
        },
    }
    group = parser.add_argument_group("find each other", conflict_handler="error")
    for name, details in options.items():
        _add_unless_taken(group, name, **details)


def _add_web_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("let browsers join", conflict_handler="error")
    _add_unless_taken(
        group,
        "web",
        nargs="?",
        const=True,
        metavar="ADDR",
        type=address_flag(parse_address),
        help=f"also serve the game to browsers (TCP port {WEB_PORT})",
    )
    _add_unless_taken(group, "web_url", metavar="URL", help="the page's link, behind a proxy")
    _add_unless_taken(group, "web_pyodide", metavar="FOLDER", help="serve this copy of Pyodide")


def _add_unless_taken(group: argparse._ArgumentGroup, name: str, **details: Any) -> None:
    """The game may have a flag of that name, which then wins."""
    group.set_defaults(**{f"netsync_{name}": None})
    with contextlib.suppress(argparse.ArgumentError):
        group.add_argument(f"--{name.replace('_', '-')}", dest=f"netsync_{name}", **details)
