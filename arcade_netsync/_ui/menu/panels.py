"""What the menu's right half shows: how to invite friends, or the games to join."""

from collections.abc import Callable
from typing import Any

import arcade
from arcade import gui

from ..._app.manager import NetworkManager
from ..._discovery.finder import FoundGame, GameFinder
from ..._discovery.own_addresses import addresses_for_friends
from ..._transport.address import format_address, parse_address
from .widgets import CODE_FONT, COLUMN, GAP, GOLD, INK, Button, Label, buttons, row

# Pixels inside a panel.
WIDTH = COLUMN - 2 * GAP
# Games on one page of the list, and the characters that fit on each one's button.
PAGE, LINE_LENGTH = 5, 38
# A host's addresses that fit on the panel.
MOST_ADDRESSES = 5


class InvitationPanel(gui.UIBoxLayout):
    """A hosted match's code, large, or else its best address, and a button to copy that."""

    def __init__(self, manager: NetworkManager[Any], asks_relay: bool, asks_router: bool) -> None:
        super().__init__(space_between=GAP)
        self._manager, self._asks_relay, self._asks_router = manager, asks_relay, asks_router
        self._nearby, *self._other_addresses = _nearby_addresses(manager.address)
        self._shared = ""
        self._heading = self.add(Label(color=INK, size=13, width=WIDTH))
        self._large = self.add(Label(color=GOLD, size=34, width=WIDTH, font=CODE_FONT))
        self._copy = self.add(Button("Copy", self._copy_to_clipboard, WIDTH))
        if manager.web_url:
            self._copy_link = self.add(Button("Copy the link", self._copy_web_url, WIDTH))
        self._details = self.add(Label(size=11, width=WIDTH, height=112))

    @property
    def problems(self) -> list[str]:
        return self._manager.problems

    def refresh(self) -> None:
        manager = self._manager
        if manager.code:
            heading, shared = "Friends join with this code", manager.code
        elif manager.public_address:
            heading, shared = "Friends join at this address", manager.public_address
        elif (self._asks_relay or self._asks_router) and not manager.problems:
            heading, shared = f"Asking the {'relay' if self._asks_relay else 'router'}...", ""
        else:
            heading, shared = "Friends on this network join at", self._nearby
        if shared != self._shared:
            self._shared = shared
            self._large.update_font(font_size=34 if manager.code else 18)
            self._large.say(shared)
            self._copy.say("Copy")
        self._heading.say(heading)
        self._copy.disabled = not shared
        places = {"On this network": self._nearby, "On the internet": manager.public_address}
        lines = [f"{where}: {at}" for where, at in places.items() if at not in (None, shared)]
        if manager.web_url:
            is_plain = manager.web_url.startswith("http:")
            lines.insert(0, f"In a browser{' (not encrypted)' * is_plain}: {manager.web_url}")
        if self._other_addresses:
            lines.append(f"This machine is also at {', '.join(self._other_addresses)}")
        publicity = (manager.server or manager)._publicity
        players = publicity.count_players() if publicity else 0
        self._details.say("\n".join([*lines, f"Players: {players}"]))

    def _copy_to_clipboard(self) -> None:
        arcade.get_window().set_clipboard_text(self._shared)
        self._copy.say("Copied")

    def _copy_web_url(self) -> None:
        arcade.get_window().set_clipboard_text(self._manager.web_url or "")
        self._copy_link.say("Copied")


class GamesPanel(gui.UIBoxLayout):
    """A finder's games, a page at a time. A click on one chooses it."""

    def __init__(self, finder: GameFinder, choose: Callable[[FoundGame], None]) -> None:
        super().__init__(space_between=GAP // 2)
        self._finder, self._choose = finder, choose
        self._page = 0
        self._shown: tuple[list[FoundGame], int] | None = None
        self._heading = Label(color=INK, size=13, width=WIDTH)
        turns = {"Previous": lambda: self._turn(-1), "Next": lambda: self._turn(1)}
        self._previous, self._next = buttons(turns, WIDTH)
        self._pager = row(self._previous, self._next)

    @property
    def problems(self) -> list[str]:
        return self._finder.problems

    def refresh(self) -> None:
        games = self._finder.games
        last_page = max(len(games) - 1, 0) // PAGE
        self._page = min(self._page, last_page)
        self._heading.say(f"Games found: {len(games)}" if games else "Looking for games...")
        self._previous.disabled, self._next.disabled = self._page == 0, self._page == last_page
        page = games[self._page * PAGE :][:PAGE]
        if (page, last_page) != self._shown:
            self._shown = page, last_page
            self.clear()  # type: ignore[no-untyped-call]
            for widget in (self._heading, *map(self._button_for, page)):
                self.add(widget)
            if last_page:
                self.add(self._pager)

    def _turn(self, pages: int) -> None:
        self._page = max(self._page + pages, 0)

    def _button_for(self, game: FoundGame) -> Button:
        facts = f"{game.players}/{game.max_players}" + ", password" * game.needs_password
        if not game.compatible:
            facts = "another version"
        room = LINE_LENGTH - len(facts) - 3
        title = game.title if len(game.title) <= room else f"{game.title[: room - 3]}..."
        return Button(f"{title} ({facts})", lambda: self._choose(game), WIDTH)


def _nearby_addresses(listening: str) -> list[str]:
    """The addresses that others on the local network might type, the likeliest first."""
    host, port = parse_address(listening)
    hosts = (addresses_for_friends() or ["127.0.0.1"]) if host in ("0.0.0.0", "::") else [host]
    return [format_address((each, port)) for each in hosts[:MOST_ADDRESSES]]
