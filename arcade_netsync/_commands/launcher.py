"""`run`: a command line for any game."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .._app.manager import NetworkManager
from .._app.matches import Matches
from .._errors import NetworkError, RecordingError, UsageError
from .._game.settings import Config, Settings
from .._game.world import World
from .._transport.identity import default_identity_file, load_secret
from .._ui.menu.options import Menu
from .._web.engine import require_extra
from .dedicated import serve_until_stopped
from .flags import check_destination, launcher_parser, settings_from
from .launch import Launch
from .two_windows import Side, start_side

if TYPE_CHECKING:
    import arcade
    from typing_extensions import Unpack

log = logging.getLogger("arcade_netsync")

W = TypeVar("W", bound=World)


def run(
    world: type[W],
    view: Callable[[NetworkManager[W]], arcade.View],
    *,
    title: str | None = None,
    size: tuple[int, int] = (800, 600),
    resizable: bool = False,
    parser: argparse.ArgumentParser | None = None,
    menu: bool | Menu = False,
    **settings: Unpack[Settings],
) -> None:
    """Start a game the way its command line asks. `--help` lists the flags.

    With no flag and no menu it plays alone, on loopback. If a connection fails or ends and there
    is no menu, the program exits with the reason, unless the game has moved on to another View.

    Args:
        world: The game's World class.
        view: Called with the manager to make the View, whose `on_update` calls `manager.update`.
            Behind a View that does not, a match with others in it goes on by itself.
        title: The window's title. By default the World's name.
        size: The window's width and height.
        resizable: Whether the player can resize the window.
        parser: The game's own flags, to accept and list beside these. Make it with
            `add_help=False`, and read them with its `parse_known_args`.
        menu: True, or a `Menu`, opens a menu from which players host and join. It comes back on
            Esc, unless the View's `on_key_press` returns True, and whenever a match ends.
    """
    if not isinstance(menu, bool | Menu):
        raise UsageError(f"menu must be True, False or a net.Menu(), not {menu!r}.")
    options = menu if isinstance(menu, Menu) else Menu() if menu else None
    title = title or world.__name__
    if sys.platform == "emscripten":
        raise Launch(world, view, title, size, resizable, options, settings)
    parser = launcher_parser(parser, starts_in_menu=bool(options and not options._play_at_once))
    flags = parser.parse_args()
    Config.of(settings)
    chosen: Any = {**settings, **settings_from(flags, parser)}
    _check_flags(flags, chosen, parser, has_menu=options is not None)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    if flags.server is None and flags.play is None and "identity_file" not in chosen:
        chosen["identity_file"] = _own_identity_file()
    matches = Matches(world, chosen)
    side: Side | None = None
    try:
        if flags.netsync_web:
            require_extra()  # Before a menu opens.
        if flags.server is not None:
            with NetworkManager.serve(world, flags.server, **chosen) as manager:
                _announce(manager)
                serve_until_stopped(manager, flags.netsync_exit_when_empty)
            return
        if flags.netsync_two:
            side = start_side(matches, flags)
            title = f"{title} ({side.title})"
        else:
            _start(matches, flags, or_alone=options is None or options._play_at_once)
        import arcade

        from .._ui.game_window import GameWindow

        window = arcade.Window(*size, title, resizable=resizable)
        if side is not None:
            side.place(window, resizable)
        GameWindow(window, matches, view, options).run(side.other_has_closed if side else None)
    except (NetworkError, RecordingError) as error:
        sys.exit(str(error))
    finally:
        if side is not None:
            side.close()
        matches.leave()
    if side is not None and side.status:
        sys.exit(1)


def _check_flags(
    flags: argparse.Namespace, settings: Any, parser: argparse.ArgumentParser, has_menu: bool
) -> None:
    """Refuse a flag that would otherwise do nothing."""
    if flags.join is not None:
        check_destination(flags.join, settings.get("relay"), parser)
    if flags.netsync_exit_when_empty is not None and flags.server is None:
        parser.error("--exit-when-empty needs --server")
    modes = flags.host, flags.server, flags.join, flags.play
    if flags.netsync_two and any(mode is not None for mode in modes):
        parser.error("--two hosts and joins by itself: leave out --host, --server, --join, --play")
    if flags.netsync_save is not None and (flags.play or flags.join) and not has_menu:
        parser.error("--save is for whoever hosts: leave it out with --join and --play")
    in_menu = has_menu and not flags.netsync_two
    can_host = in_menu or flags.host is not None or flags.server is not None
    if (flags.netsync_listed or flags.netsync_open_port) and not can_host:
        parser.error("--listed and --open-port need --host or --server")
    if flags.netsync_web and not (can_host and flags.join is None and flags.play is None):
        parser.error("--web needs --host or --server")
    if (flags.netsync_web_url or flags.netsync_web_pyodide) and not settings.get("web"):
        parser.error("--web-url and --web-pyodide need --web")


def _own_identity_file() -> Path | None:
    """A player who has none can still play."""
    path = default_identity_file()
    try:
        load_secret(path)
    except NetworkError as error:
        log.warning("%s Meanwhile, you are a new player each time that the game starts.", error)
        return None
    return path


def _start(matches: Matches, flags: argparse.Namespace, or_alone: bool) -> None:
    if flags.play is not None:
        matches.watch(flags.play)
    elif flags.join is not None:
        matches.join(flags.join)
    elif flags.host is not None:
        matches.host(flags.host)
        assert matches.manager is not None
        _announce(matches.manager)
    elif or_alone:
        matches.play_alone()


def _announce(manager: NetworkManager[Any]) -> None:
    log.setLevel(logging.INFO)
    log.info("Listening on %s (UDP). Fingerprint: %s", manager.address, manager.fingerprint)
