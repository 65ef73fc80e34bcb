"""The menu's View: play, host or join. The match that is being played goes on behind it."""

from collections.abc import Callable
from typing import Any

import arcade
from arcade import gui

from ..._app.manager import NetworkManager
from ..._app.matches import Matches
from ..._discovery.finder import FoundGame, GameFinder
from ..._errors import NetsyncError
from ..._transport.address import is_loopback, parse_address
from .form import Form
from .options import Menu
from .panels import GamesPanel, InvitationPanel
from .widgets import BAD, DIM, NIGHT

# Pixels. A smaller window grows to this while the menu shows.
SMALLEST = 750, 540
_AFRESH = "Start over"


class MenuView(gui.UIView):
    """Starts matches, and passes the window back and forth between itself and the game.

    Attributes:
        address: The field for a code or an address.
        message: The line that says what is going on, or what went wrong.
    """

    def __init__(
        self,
        title: str,
        options: Menu,
        matches: Matches,
        make_view: Callable[[NetworkManager[Any]], arcade.View],
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        arcade.resources.load_liberation_fonts()
        self.background_color = NIGHT
        self._title, self._matches, self._make_view = title, matches, make_view
        # The View that we covered, which draws and updates the match. None until it has been shown.
        self._game: arcade.View | None = None
        # Whether the game takes over as soon as the match has loaded.
        self._entering = False
        self._finder: GameFinder | None = None
        self._panel: GamesPanel | InvitationPanel | None = None
        self._told: list[str] = []
        # Whether the hosted match has asked a relay, and the router.
        self._asked = bool(matches.settings.get("relay")), bool(matches.settings.get("open_port"))
        # What the game had before the menu opened.
        self._read_input = True
        self._small_size: tuple[int, int] | None = None
        own = {text: self._after_leaving(action) for text, action in options._buttons.items()}
        self._play_label = options._play_label
        if matches.settings.get("save") is not None:
            own = {_AFRESH: self._after_leaving(lambda: self._attempt(self._start_afresh)), **own}
        self._form = Form(
            title,
            matches.settings,
            join=lambda: self._attempt(self._join),
            find=lambda: self._attempt(self._find),
            host=lambda: self._attempt(self._host),
            resume=self._show_game,
            more={options._play_label: lambda: self._attempt(self._play_alone), **own},
        )
        self.address, self.message = self._form.address, self._form.message
        self.ui.add(self._form)

    def open(self) -> None:
        """Take the window over from the game."""
        if self.window.closed or self.window.current_view is self:
            return
        if (manager := self._matches.manager) is not None:
            self._game = self.window.current_view
            self._read_input, manager.read_input = manager.read_input, False
        self.message.say("")
        self._show_own_match()
        self.window.show_view(self)

    def end_match(self) -> None:
        """Come up, and say why the match is over."""
        manager = self._matches.manager
        self.open()
        self._leave()
        if manager is not None and manager.error is not None:
            self.message.say(str(manager.error), BAD)

    def on_show_view(self) -> None:
        super().on_show_view()  # type: ignore[no-untyped-call]
        width, height = self.window.size
        roomy = max(width, SMALLEST[0]), max(height, SMALLEST[1])
        if roomy != (width, height) and not self.window.fullscreen:
            self._small_size = width, height
            self.window.set_size(*roomy)

    def on_hide_view(self) -> None:
        super().on_hide_view()  # type: ignore[no-untyped-call]
        self._show_panel(None)
        self._form.type_in(None)
        if self._matches.manager is not None:
            self._matches.manager.read_input = self._read_input
        if self._small_size is not None:
            self.window.set_size(*self._small_size)
            self._small_size = None

    def on_update(self, delta_time: float) -> None:
        manager = self._matches.manager
        if self._game is not None:
            self._game.on_update(delta_time)
        elif manager is not None:
            manager.update(delta_time)
        if self._finder is not None:
            self._finder.update(delta_time)
        if self._panel is not None:
            self._panel.refresh()
            self._tell(self._panel.problems)
        playing = manager is not None and manager.connected
        self._form.resume.disabled = not playing
        self._form.resume.say(
            "Start playing" if playing and not self._game else "Back to the match"
        )
        self._offer_save()
        if playing and self._entering:
            self._show_game()

    def on_draw_before_ui(self) -> None:
        if self._game is not None:
            self._game.on_draw()
            with self.window.default_camera.activate():
                arcade.draw_rect_filled(self.window.rect, NIGHT.replace(a=170))

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if symbol == arcade.key.ESCAPE and not self._form.resume.disabled:
            self._show_game()
        elif symbol == arcade.key.TAB:
            self._form.type_in_next()
        elif symbol in (arcade.key.ENTER, arcade.key.NUM_ENTER) and self._form.can_submit:
            self._attempt(self._join)
        return True  # No key is for the game, or for a recording's controls.

    def _offer_save(self) -> None:
        form, has_save = self._form, self._matches.has_save
        form.more[self._play_label].say("Continue" if has_save else self._play_label)
        form.host.say("Host the saved match" if has_save else "Host")
        if self._matches.settings.get("save") is not None:
            form.more[_AFRESH].disabled = not has_save

    def _start_afresh(self) -> None:
        kept = self._matches.set_save_aside()
        self.message.say(f"The next match is a new one. The old one is kept as {kept}.", DIM)

    def _tell(self, problems: list[str]) -> None:
        """Show a panel's problems when they change, so that they hide no later message."""
        if problems != self._told:
            self._told = problems
            self.message.say("\n".join(problems), BAD)

    def _attempt(self, action: Callable[[], object]) -> None:
        before = self._matches.manager
        try:
            action()
        except NetsyncError as error:
            self.message.say(str(error), BAD)
        manager = self._matches.manager
        if manager is not before:
            self._game, self._read_input = None, True
            if manager is not None:
                manager.read_input = False
            self._show_own_match()

    def _after_leaving(self, action: Callable[[], object]) -> Callable[[], None]:
        def run() -> None:
            self._leave()
            action()

        return run

    def _play_alone(self) -> None:
        self._matches.play_alone(**self._form.settings())
        self._entering = True

    def _join(self) -> None:
        self._matches.join(self.address.text, **self._form.settings())
        self._entering = True
        assert self._matches.manager is not None
        self.message.say(f"Connecting to {self._matches.manager.address}...", DIM)

    def _host(self) -> None:
        typed = self._form.settings()
        own_title = f"{typed['name']}'s game" if typed["name"] else self._title
        title = self._matches.settings.get("listed") or own_title
        self._asked = bool(typed["relay"]), self._form.open_port.on
        self._matches.host_where_possible(
            self.address.text,
            listed=title if self._form.listed.on else None,
            open_port=self._form.open_port.on,
            **typed,
        )
        assert self._matches.manager is not None
        # With nobody to invite, there is nothing to read first.
        only_here = is_loopback(parse_address(self._matches.manager.address)[0])
        self._entering = only_here and not any(self._asked) and not self._matches.manager.web_url
        self.message.say("Your match is on. During play, Esc brings you back here.", DIM)

    def _find(self) -> None:
        finder = GameFinder(self._matches.world, self._form.settings()["relay"])
        self._show_panel(GamesPanel(finder, self._choose))
        self._finder = finder
        self.message.say("Click a game to join it.", DIM)

    def _choose(self, game: FoundGame) -> None:
        self.address.text = game.address
        if game.needs_password and not self._form.password.text:
            self._form.type_in(self._form.password)
            self.message.say("That match needs a password. Type it, and press Enter.", DIM)
        else:
            self._attempt(self._join)

    def _leave(self) -> None:
        self._matches.leave()
        self._game, self._entering = None, False
        self._form.resume.disabled = True
        self._show_own_match()

    def _show_game(self) -> None:
        manager, self._entering = self._matches.manager, False
        if manager is not None:
            self.window.show_view(self._game or self._make_view(manager))

    def _show_own_match(self) -> None:
        """Show how to join the match that we host, if we do. A list of games stays otherwise."""
        manager = self._matches.manager
        if manager is not None and manager.server is not None and not self._matches.alone:
            self._show_panel(InvitationPanel(manager, *self._asked))
        elif isinstance(self._panel, InvitationPanel):
            self._show_panel(None)

    def _show_panel(self, panel: GamesPanel | InvitationPanel | None) -> None:
        if self._finder is not None:
            self._finder.close()
        self._finder, self._panel, self._told = None, panel, []
        self._form.show_beside(panel)
