"""`run`: a command line for any game."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from .._errors import NetworkError, RecordingError, UsageError
from .._game.settings import Config, Settings
from .._game.world import World
from .._transport.address import DEFAULT_PORT, parse_address, parse_server_address
from .._transport.link import Link
from .dedicated import serve_until_stopped
from .manager import NetworkManager

if TYPE_CHECKING:
    import arcade
    from typing_extensions import Unpack

log = logging.getLogger("arcade_netsync")

W = TypeVar("W", bound=World)

# Seconds that the arrow keys skip in a recording.
SKIP = 5.0


def run(
    world: type[W],
    view: Callable[[NetworkManager[W]], arcade.View],
    *,
    title: str | None = None,
    size: tuple[int, int] = (800, 600),
    resizable: bool = False,
    parser: argparse.ArgumentParser | None = None,
    **settings: Unpack[Settings],
) -> None:
    """Start a game the way its command line asks. `--help` lists the flags.

    With no flag it plays alone, on loopback. If a connection fails or ends, the program exits
    with the reason, unless the game has moved on to a View of its own by then.

    Args:
        world: The game's World class.
        view: Called with the manager to make the View, whose `on_update` calls `manager.update`.
        title: The window's title. By default the World's name.
        size: The window's width and height.
        resizable: Whether the player can resize the window.
        parser: The game's own flags, to accept and list beside these. Make it with
            `add_help=False`, and read them with its `parse_known_args`.
    """
    parser = _parser(parser)
    flags = parser.parse_args()
    Config.of(settings)
    chosen: Any = {**settings, **settings_from(flags, parser)}
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    if flags.server is not None or flags.host is not None:
        log.setLevel(logging.INFO)
    try:
        manager = _start(world, flags, chosen)
        with manager:
            if flags.server is not None or flags.host is not None:
                log.info(
                    "Listening on %s (UDP). Fingerprint: %s", manager.address, manager.fingerprint
                )
            if flags.server is not None:
                serve_until_stopped(manager)
            else:
                _open_window(manager, view, title or world.__name__, size, resizable)
    except (NetworkError, RecordingError) as error:
        sys.exit(str(error))


def add_connection_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--password", help="the server's password")
    parser.add_argument("--fingerprint", metavar="HEX", help="join only the server with this key")
    bad = parser.add_argument_group("simulate a bad network")
    bad.add_argument("--lag", type=_number(5000), default=0, metavar="MS", help="round trip to add")
    bad.add_argument(
        "--jitter", type=_number(5000), default=0, metavar="MS", help="plus or minus, each way"
    )
    bad.add_argument(
        "--loss", type=_number(100), default=0, metavar="PERCENT", help="lost each way"
    )


def settings_from(flags: argparse.Namespace, parser: argparse.ArgumentParser) -> dict[str, Any]:
    names = "name", "password", "fingerprint", "key_file", "record"
    found = {name: value for name in names if (value := getattr(flags, name, None)) is not None}
    if flags.lag or flags.jitter or flags.loss:
        found["link"] = Link(flags.lag / 1000, flags.jitter / 1000, flags.loss / 100)
    try:
        Config.of(found)
    except UsageError as error:
        parser.error(str(error))
    return found


def address_flag(parse: Callable[[str], object]) -> Callable[[str], str]:
    def check(text: str) -> str:
        try:
            parse(text)
        except UsageError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        return text

    return check


def _number(most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if 0 <= (value := float(text.strip().removesuffix("%").removesuffix("ms"))) <= most:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {most}")

    return parse


def _parser(own: argparse.ArgumentParser | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=own.prog if own else None,
        description="With no flag, play alone on this machine.",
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
    mode.add_argument(
        "--join",
        metavar="ADDR",
        type=address_flag(parse_server_address),
        help="join a server at host:port",
    )
    mode.add_argument(
        "--play",
        metavar="FILE",
        help="watch a recording: space pauses, arrows seek and set the speed",
    )
    parser.add_argument("--name", help="the name that other players see")
    parser.add_argument("--record", metavar="FILE", help="record the match to a new file")
    parser.add_argument("--key-file", metavar="FILE", help="keep the server's key in this file")
    add_connection_flags(parser)
    return parser


def _start(world: type[W], flags: argparse.Namespace, settings: Any) -> NetworkManager[W]:
    if flags.play is not None:
        return NetworkManager.play(world, flags.play)
    if flags.join is not None:
        return NetworkManager.join(world, flags.join, **settings)
    if flags.server is not None:
        return NetworkManager.serve(world, flags.server, **settings)
    return NetworkManager.host(
        world, "127.0.0.1:0" if flags.host is None else flags.host, **settings
    )


def _open_window(
    manager: NetworkManager[W],
    make_view: Callable[[NetworkManager[W]], Any],
    title: str,
    size: tuple[int, int],
    resizable: bool,
) -> None:
    import arcade

    window = arcade.Window(*size, title, resizable=resizable)
    view, shown = make_view(manager), [""]
    failures: list[NetworkError] = []

    def watch(delta_time: float) -> None:
        if manager.error is not None and window.current_view is view:
            failures.append(manager.error)
            window.close()
        elif (status := manager.status) != shown[0]:
            shown[0] = status
            window.set_caption(f"{title} ({status}...)" if status.endswith("ing") else title)

    def on_key_press(key: int, modifiers: int) -> None:
        playback, keys = manager.playback, arcade.key
        assert playback is not None
        if key == keys.SPACE:
            playback.paused = not playback.paused
        elif key in (keys.LEFT, keys.RIGHT):
            playback.seek(playback.time + (SKIP if key == keys.RIGHT else -SKIP))
        elif key in (keys.DOWN, keys.UP):
            playback.speed = min(max(playback.speed * (2 if key == keys.UP else 0.5), 1 / 8), 8)

    window.show_view(view)
    if manager.playback is not None:
        window.push_handlers(on_key_press)
    arcade.schedule(watch, 0.1)
    # The error is printed once, on the way out.
    log.addFilter(quiet := lambda record: record.levelno != logging.WARNING)
    try:
        arcade.run()
    except KeyboardInterrupt:
        pass
    finally:
        log.removeFilter(quiet)
        arcade.unschedule(watch)
    if failures:
        raise failures[0]
